// Paths of fields, such as `listeners[].port` or `labels.*`, and what a value or a structural schema says about them.
import { isList, isRecord, valueAt } from '@flotilla/json';

/** The steps for any item of a list, and for any key of a map. So the schema bounds the number of paths. */
export const ITEM = '[]';
export const KEY = '*';

const PRESERVE = 'x-kubernetes-preserve-unknown-fields';
const PLAIN_NAME = /^[\w$-]+$/;

export type Steps = readonly string[];

export const pathOf = (steps: Steps): string => steps.join('.').replaceAll(`.${ITEM}`, ITEM);
export const stepsOf = (path: string): Steps => path.replaceAll(ITEM, `.${ITEM}`).split('.');

/** Whether one leads to the other, or they are the same. */
export function overlap(a: Steps, b: Steps): boolean {
  return a.slice(0, b.length).every((step, index) => step === b[index] || step === KEY || b[index] === KEY);
}

function propertiesOf(schema: unknown): Record<string, unknown> | undefined {
  return isRecord(schema) && isRecord(schema.properties) ? schema.properties : undefined;
}

function propertyOf(schema: unknown, name: string): unknown {
  const properties = propertiesOf(schema);
  return properties && Object.hasOwn(properties, name) ? properties[name] : undefined;
}

/** The sorted paths of the fields that a value sets and its schema names, without those that lead to another. */
export function fieldsOf(value: unknown, schema: unknown): string[] {
  const leaves = new Set<string>();
  const parents = new Set<string>();
  const visit = (inner: unknown, node: unknown, path: string): void => {
    const prefix = path === '' ? '' : `${path}.`;
    const descend = (child: unknown, childNode: unknown, childPath: string): void => {
      parents.add(path);
      visit(child, childNode, childPath);
    };
    leaves.add(path);
    if (node === undefined) return;
    if (isList(inner)) {
      for (const item of inner) if (isRecord(item)) descend(item, valueAt(node, ['items']) ?? {}, path + ITEM);
    } else if (isRecord(inner)) {
      const isMap = !propertiesOf(node);
      // The keys of a map that has no schema for its values all give one path.
      const isOpaque = isMap && valueAt(node, ['additionalProperties']) === undefined;
      for (const name of Object.keys(inner).slice(0, isOpaque ? 1 : undefined)) {
        const child = inner[name];
        const property = propertyOf(node, name);
        if (isMap) descend(child, valueAt(node, ['additionalProperties']), prefix + KEY);
        else if (property !== undefined && PLAIN_NAME.test(name)) descend(child, property, prefix + name);
      }
    }
  };
  visit(value, schema, '');
  return [...leaves].filter((path) => path !== '' && !parents.has(path)).sort();
}

/** The shortest start of the path that the value lacks, if any. A list that has lost its items was not pruned. */
export function missingPart(value: unknown, steps: Steps): Steps | undefined {
  let found = [value];
  for (const [index, step] of steps.entries()) {
    found = found.flatMap((one): readonly unknown[] => {
      if (step === ITEM) return isList(one) ? one : [];
      if (!isRecord(one)) return [];
      return step === KEY ? Object.values(one) : Object.hasOwn(one, step) ? [one[step]] : [];
    });
    if (found.length === 0) return step === ITEM ? undefined : steps.slice(0, index + 1);
  }
  return undefined;
}

/** The path under which `fieldsOf` would list the field that these names lead to. Undefined if it would not. */
export function knownPath(schema: unknown, names: Steps): string | undefined {
  const steps: string[] = [];
  let node = schema;
  for (const name of names) {
    if (node === undefined) break;
    const isMap = !propertiesOf(node);
    node = isMap ? valueAt(node, ['additionalProperties']) : propertyOf(node, name);
    if (!isMap && (node === undefined || !PLAIN_NAME.test(name))) return undefined;
    steps.push(isMap ? KEY : name);
  }
  return pathOf(steps);
}

/** The part of a schema that a path leads to. Undefined if the server prunes that field. */
export function schemaAt(schema: unknown, steps: Steps): unknown {
  return steps.reduce((node, step) => {
    if (!isRecord(node)) return undefined;
    const named = step === KEY ? Object.values(propertiesOf(node) ?? {})[0] : propertyOf(node, step);
    const child = step === ITEM ? node.items : (named ?? node.additionalProperties);
    if (isRecord(child)) return child;
    return node[PRESERVE] === true || child === true ? { [PRESERVE]: true } : undefined;
  }, schema);
}

export const keeps = (schema: unknown, steps: Steps): boolean => schemaAt(schema, steps) !== undefined;

/** Whether `served` prunes any field that `known` names. */
export function isNarrower(served: unknown, known: unknown): boolean {
  if (served === undefined) return true;
  const items = valueAt(known, ['items']);
  const parts = items === undefined ? Object.entries(propertiesOf(known) ?? {}) : [[ITEM, items] as const];
  return parts.some(([step, inner]) => isNarrower(schemaAt(served, [step]), inner));
}
