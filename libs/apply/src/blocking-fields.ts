// Finds which of other writers' fields make an apply invalid. The server's error names the field that it stumbled on,
// which is often one of ours, so the search asks it by dry runs.
import { isList, isRecord } from '@flotilla/json';
import type { FieldSet, Obj } from '@flotilla/kube-client';
import { stepsIn, union } from './field-sets.ts';
import { applyLocally } from './local-apply.ts';

/** Narrowing a field down to a part of it stops after this many dry runs. */
const MAX_NARROWINGS = 16;

/** A field or list item that stays in an object although the apply does not set it. */
export interface ForeignField {
  /** For people, such as `spec.ports[port=5670,protocol=TCP]`. */
  readonly path: string;
  /** The same in the notation of `managedFields`. */
  readonly steps: readonly string[];
  /** The same as keys and indexes into the merged object. */
  readonly place: readonly (string | number)[];
  readonly value: unknown;
  readonly fields: FieldSet | undefined;
}

/**
 * A set of foreign fields without which applying `applied` over `live` is valid, and from which none can be spared. It
 * is empty if there is no such set, so that the fault is in `applied`. `live` must have all its `managedFields`.
 */
export async function blockingFields(
  live: Obj,
  applied: Obj,
  manager: string,
  isValid: (object: object) => Promise<boolean>,
): Promise<ForeignField[]> {
  const merged = applyLocally(live, applied, manager);
  const fields = (live.metadata.managedFields ?? []).map(({ fieldsV1 = {} }) => fieldsV1).reduce(union, {});
  const root = { path: '', steps: [], place: [], value: merged, fields };
  const foreign = notIn(root, applied).filter(({ path }) => !/^(status\b|metadata\.(?!annotations\.))/.test(path));
  const isEnough = (removed: readonly ForeignField[]): Promise<boolean> => isValid(without(merged, removed));
  if (foreign.length === 0 || !(await isEnough(foreign))) return [];

  /** The least of `some` that is enough together with `given`, where `given` alone is not. */
  async function fewest(given: ForeignField[], some: ForeignField[]): Promise<ForeignField[]> {
    if (some.length === 1) return some;
    const [left, right] = [some.slice(0, some.length >> 1), some.slice(some.length >> 1)];
    const ofRight = (await isEnough([...given, ...left])) ? [] : await fewest([...given, ...left], right);
    if (ofRight.length > 0 && (await isEnough([...given, ...ofRight]))) return ofRight;
    return [...(await fewest([...given, ...ofRight], left)), ...ofRight];
  }
  let blocking = await fewest([], foreign);

  // Someone's sidecar need not go just because one of its mounts must. A plain value is no such part: a port without
  // its name would be valid, and wrong.
  const trials = blocking.flatMap((whole) => nestedIn(whole).map((part) => ({ whole, part })));
  for (const { whole, part } of trials.slice(0, MAX_NARROWINGS)) {
    const narrowed = blocking.map((field) => (field === whole ? part : field));
    if (blocking.includes(whole) && (await isEnough(narrowed))) blocking = narrowed;
  }
  return blocking;
}

/** The fields of a map, or the items of a list that `managedFields` can name. */
function partsOf({ path, steps, place, value, fields }: ForeignField): ForeignField[] {
  const part = (name: string, step: string, key: string | number, inner: unknown): ForeignField => ({
    path: path + name,
    steps: [...steps, step],
    place: [...place, key],
    value: inner,
    fields: fields?.[step],
  });
  if (isRecord(value))
    return Object.entries(value).map(([key, inner]) => part(path ? `.${key}` : key, `f:${key}`, key, inner));
  const stepOf = stepsIn(fields ?? {});
  return (isList(value) ? value : []).flatMap((item, index) => {
    const step = stepOf(item);
    if (step === undefined || !fields?.[step]) return [];
    return [part(`[${step.slice(2).replaceAll('":', '=').replace(/[{}"]/g, '')}]`, step, index, item)];
  });
}

/** The outermost parts of a field that `applied` lacks. A list counts item by item. */
function notIn(field: ForeignField, applied: unknown): ForeignField[] {
  const byStep = Map.groupBy(isList(applied) ? applied : [], stepsIn(field.fields ?? {}));
  return partsOf(field).flatMap((part) => {
    const ours = isList(applied)
      ? byStep.get(part.steps.at(-1))?.[0]
      : isRecord(applied)
        ? applied[String(part.place.at(-1))]
        : undefined;
    if (ours !== undefined) return notIn(part, ours);
    const items = isList(part.value) ? partsOf(part) : [];
    return items.length > 0 ? items : [part];
  });
}

/** The maps inside a field, innermost first. */
function nestedIn(field: ForeignField): ForeignField[] {
  return partsOf(field).flatMap((part) => [...nestedIn(part), ...(isRecord(part.value) ? [part] : [])]);
}

function without(object: object, removed: readonly ForeignField[]): object {
  const places = new Set(removed.map(({ place }) => JSON.stringify(place)));
  const stays = (place: ForeignField['place']): boolean => !places.has(JSON.stringify(place));
  const copyRecord = (record: object, place: ForeignField['place']): object =>
    Object.fromEntries(
      Object.entries(record).flatMap(([key, inner]) =>
        stays([...place, key]) ? [[key, copy(inner, [...place, key])]] : [],
      ),
    );
  const copy = (value: unknown, place: ForeignField['place']): unknown => {
    if (isList(value))
      return value.flatMap((item, index) => (stays([...place, index]) ? [copy(item, [...place, index])] : []));
    return isRecord(value) ? copyRecord(value, place) : value;
  };
  return copyRecord(object, []);
}
