// Reads the trees in `managedFields`: `f:` steps into a field, `k:` into a keyed list item, `v:` into a set's value.
import { isList, isRecord } from '@flotilla/json';
import type { FieldSet, ManagedFields, Obj } from '@flotilla/kube-client';

export function isAppliedBy(entry: ManagedFields, manager: string): boolean {
  return entry.manager === manager && entry.operation === 'Apply' && !entry.subresource;
}

export function appliedFields(object: Obj, manager: string): FieldSet | undefined {
  return object.metadata.managedFields?.find((entry) => isAppliedBy(entry, manager))?.fieldsV1;
}

export const isLeaf = (fields: FieldSet): boolean => Object.keys(fields).length === 0;

/**
 * Whether `fields` still covers all that is wanted. Whoever changes or removes a field takes it from us, so values need
 * no comparing, and the server's defaults and normal forms do not matter. Reordering a keyed list takes nothing, so
 * order is checked where `live` is at hand.
 */
export function covers(fields: FieldSet | undefined, wanted: unknown, live?: unknown): boolean {
  // An empty map has no field to own, so it is enough that it is there.
  if (!fields)
    return (
      isRecord(wanted) &&
      isRecord(live) &&
      Object.keys(wanted).every((key) => covers(undefined, wanted[key], live[key]))
    );
  if (isList(wanted)) return isLeaf(fields) || coversList(fields, wanted, live);
  if (!isRecord(wanted) || isLeaf(fields)) return true;
  return Object.keys(wanted).every((key) =>
    covers(fields[`f:${key}`], wanted[key], isRecord(live) ? live[key] : undefined),
  );
}

function coversList(fields: FieldSet, wanted: readonly unknown[], live: unknown): boolean {
  const keyed = keyedSteps(fields);
  let previous = -1;
  return wanted.every((item) => {
    if (!isRecord(item)) return `v:${JSON.stringify(item)}` in fields;
    // A key may include a default that the item leaves out, such as `protocol: TCP`.
    const match = keyed.find(({ step, key }) => hasKey(item, key) && covers(fields[step], item, item));
    if (!match) return false;
    const position = isList(live) ? live.findIndex((other) => isRecord(other) && hasKey(other, match.key)) : -1;
    if (position < 0 || !isList(live)) return true;
    const inOrder = position >= previous;
    previous = position;
    return inOrder && covers(fields[match.step], item, live[position]);
  });
}

/** The fields that name an item of a keyed list, with their values. */
type Key = readonly (readonly [string, unknown])[];

function keyedSteps(fields: FieldSet): { step: string; key: Key }[] {
  return Object.keys(fields).flatMap((step) => {
    const key: unknown = step.startsWith('k:') && JSON.parse(step.slice(2));
    return isRecord(key) ? { step, key: Object.entries(key) } : [];
  });
}

function hasKey(item: Record<string, unknown>, key: Key): boolean {
  return key.every(([name, value]) => item[name] === undefined || item[name] === value);
}

/** Returns the function that gives the step which names an item of a list in `fields`, if any does. */
export function stepsIn(fields: FieldSet): (item: unknown) => string | undefined {
  const keyed = keyedSteps(fields);
  return (item) => (isRecord(item) ? keyed.find(({ key }) => hasKey(item, key))?.step : `v:${JSON.stringify(item)}`);
}

/** The part of a value that `fields` covers. */
export function ownedPart(fields: FieldSet | undefined, value: unknown): unknown {
  if (!fields) return undefined;
  if (isLeaf(fields)) return value;
  if (isList(value)) {
    const stepOf = stepsIn(fields);
    return value.map((item) => ownedPart(fields[stepOf(item) ?? ''], item)).filter((part) => part !== undefined);
  }
  if (!isRecord(value)) return value;
  const parts = Object.entries(value).map(([key, inner]) => [key, ownedPart(fields[`f:${key}`], inner)] as const);
  return Object.fromEntries(parts.filter(([, part]) => part !== undefined));
}

export function fieldsAt(fields: FieldSet | undefined, path: readonly string[]): FieldSet | undefined {
  return path.reduce((inner, key) => inner?.[`f:${key}`], fields);
}

export function union(a: FieldSet, b: FieldSet): FieldSet {
  // A leaf that gains children stays a member of the set by way of the step ".".
  if (isLeaf(a) !== isLeaf(b)) return { ...a, ...b, '.': {} };
  const both = Object.entries(b).map(([step, inner]) => [step, a[step] ? union(a[step], inner) : inner] as const);
  return { ...a, ...Object.fromEntries(both) };
}
