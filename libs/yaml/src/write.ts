import { escapeControls } from '@flotilla/json';
import { Document, Scalar, visit } from 'yaml';

/**
 * Sorts keys, and quotes text that a YAML 1.1 or 1.2 reader would take for something else. Control characters are
 * escaped, so the result is safe to print.
 */
export function toYaml(value: unknown): string {
  const document = new Document(value, { compat: 'yaml-1.1', sortMapEntries: true, aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, node) {
      // No other style has escapes.
      if (typeof node.value === 'string' && escapeControls(node.value) !== node.value) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return escapeControls(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }));
}
