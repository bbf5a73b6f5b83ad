import { stringify } from 'yaml';

/** Sorts keys, and quotes text that a YAML 1.1 or 1.2 reader would take for something else. */
export function toYaml(value: unknown): string {
  return stringify(value, { compat: 'yaml-1.1', sortMapEntries: true, aliasDuplicateObjects: false, lineWidth: 0 });
}
