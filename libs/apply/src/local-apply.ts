// Server-side apply, worked out here from the object's own `managedFields`. A dry run cannot show an adoption, because
// it would need the change of field managers that comes first to be stored.
import { isList, isRecord, valueAt } from '@flotilla/json';
import type { FieldSet, Obj, Patch } from '@flotilla/kube-client';
import { isAppliedBy, isLeaf, stepsIn, union } from './field-sets.ts';

/** `live` after `manager` has applied `applied` to it, without the server's defaults. */
export function applyLocally(live: Obj, applied: Obj, manager: string): Obj {
  const entries = live.metadata.managedFields ?? [];
  const fieldsOf = (ours: boolean): FieldSet | undefined => {
    const sets = entries
      .filter((entry) => isAppliedBy(entry, manager) === ours)
      .flatMap(({ fieldsV1 }) => fieldsV1 ?? []);
    return sets.length > 0 ? sets.reduce(union) : undefined;
  };
  const merged = mergeRecord({ ...live }, { ...applied }, fieldsOf(true), fieldsOf(false));
  return { ...live, ...Object.fromEntries(Object.keys(live).map((key) => [key, undefined])), ...merged };
}

/** A patch that sets all that an apply can set. Unlike an update, it needs no right that the operator lacks. */
export function replacing(old: Obj, next: object): Patch {
  const paths = [
    ...Object.keys({ ...old, ...next })
      .filter((key) => key !== 'metadata' && key !== 'status')
      .map((key) => [key]),
    ...['labels', 'annotations', 'ownerReferences', 'finalizers'].map((key) => ['metadata', key]),
  ];
  const json = paths.flatMap((steps): object[] => {
    const [path, value] = [`/${steps.join('/')}`, valueAt(next, steps)];
    if (value !== undefined) return [{ op: 'add', path, value }];
    return valueAt(old, steps) === undefined ? [] : [{ op: 'remove', path }];
  });
  return { json };
}

/** Undefined if the value goes: it was ours alone, and is no longer applied. */
function merge(live: unknown, applied: unknown, ours: FieldSet | undefined, theirs: FieldSet | undefined): unknown {
  if (applied === undefined && !ours) return live;
  // The server's defaults below it, which nobody owns, go with it.
  if (applied === undefined && !theirs) return undefined;
  const owned = ours ?? theirs;
  // A leaf is an atomic value, which is replaced whole.
  if (owned && isLeaf(owned) && (!theirs || isLeaf(theirs))) return applied ?? live;
  if (isList(live) && owned) {
    const items = mergeList(live, isList(applied) ? applied : [], ours, theirs);
    return items.length > 0 ? items : undefined;
  }
  if (!isRecord(live) || (applied !== undefined && !isRecord(applied))) return applied;
  return mergeRecord(live, applied ?? {}, ours, theirs);
}

function mergeRecord(
  live: Record<string, unknown>,
  applied: Record<string, unknown>,
  ours?: FieldSet,
  theirs?: FieldSet,
): Record<string, unknown> {
  const keys = new Set([...Object.keys(live), ...Object.keys(applied)]);
  const fields = Array.from(
    keys,
    (key) => [key, merge(live[key], applied[key], ours?.[`f:${key}`], theirs?.[`f:${key}`])] as const,
  );
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

/** Applied items come in their own order, and each item that stays for others keeps its place among them. */
function mergeList(
  live: readonly unknown[],
  applied: readonly unknown[],
  ours?: FieldSet,
  theirs?: FieldSet,
): unknown[] {
  const stepOf = stepsIn({ ...ours, ...theirs });
  const [liveByStep, appliedSteps] = [Map.groupBy(live, stepOf), new Set(applied.map(stepOf))];
  const result = applied.map((item) => {
    const step = stepOf(item);
    const before = liveByStep.get(step)?.[0];
    return step !== undefined && before !== undefined ? merge(before, item, ours?.[step], theirs?.[step]) : item;
  });
  live.forEach((item, index) => {
    const step = stepOf(item);
    if (step !== undefined && appliedSteps.has(step)) return;
    const [our, their] = [ours, theirs].map((fields) => (step === undefined ? undefined : fields?.[step]));
    // To have changed a field in our item is not to own the item.
    const rest = merge(item, undefined, our, their && (isLeaf(their) || '.' in their) ? their : undefined);
    if (rest !== undefined) result.splice(index, 0, rest);
  });
  return result;
}
