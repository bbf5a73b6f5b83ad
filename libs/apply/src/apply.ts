import { valueAt, withValueAt } from '@flotilla/json';
import {
  ApiError,
  hasCode,
  refOf,
  type Client,
  type FieldSet,
  type KindInfo,
  type ManagedFields,
  type Obj,
} from '@flotilla/kube-client';
import { controllerOf, OWNER, type Owner } from '@flotilla/owner-refs';
import { blockingFields } from './blocking-fields.ts';
import { appliedFields, fieldsAt, isAppliedBy, isLeaf, ownedPart, union } from './field-sets.ts';
import { replacing } from './local-apply.ts';
import { additionsIn } from './restored-fields.ts';
import { APPLIED_HASH, type Wanted } from './wanted.ts';

const HASH_FIELD = ['f:metadata', 'f:annotations', `f:${APPLIED_HASH}`];

export interface Target {
  readonly client: Client;
  readonly kind: KindInfo;
  readonly manager: string;
  readonly owner: Owner;
}

/** An apply that carries a resourceVersion creates the object if the name is free, and gets a 409 if it is not. */
export function createChild({ client, kind }: Target, { object }: Wanted): Promise<Obj> {
  return client.apply(kind, { ...object, metadata: { ...object.metadata, resourceVersion: '1' } });
}

export interface Updated {
  readonly stored: Obj;
  /** The paths of other writers' fields that were removed, because the apply was invalid with them. */
  readonly removed: readonly string[];
}

/** Brings `seen` in line. Fails with a 409 if it has changed since. */
export async function updateChild(target: Target, wanted: Wanted, seen: Obj): Promise<Updated> {
  const { client, kind, manager, owner } = target;
  const adopting =
    !appliedFields(seen, manager) || (seen.metadata.managedFields ?? []).some((entry) => isInherited(entry, owner));
  // The cache holds neither other managers' fields nor every body.
  const whole = adopting || wanted.initial.length > 0 ? await fetchUnchanged(target, seen) : seen;
  const live = adopting ? await takeOverFields(target, wanted, whole) : whole;

  // Leaving out an initial field that is still ours would delete it, so its live value goes back.
  const ours = appliedFields(live, manager);
  const body = wanted.initial.reduce<object>(
    (rest, path) => withValueAt(rest, path, ownedPart(fieldsAt(ours, path), valueAt(live, path))),
    wanted.lasting,
  );
  const applied = { ...wanted.lasting, ...body };
  const applyOver = ({ metadata: { uid, resourceVersion } }: Obj): Promise<Obj> =>
    client.apply(kind, { ...applied, metadata: { ...wanted.lasting.metadata, uid, resourceVersion } });
  try {
    return { stored: await applyOver(live), removed: [] };
  } catch (error) {
    if (!hasCode(error, 422) || error.message.includes('immutable')) throw error;
    const current = await fetchUnchanged(target, live);
    const blocking = await blockingFields(current, applied, manager, (next) => isValid(target, current, next));
    if (blocking.length === 0) throw error;
    const claimed = await claimFields(
      target,
      current,
      blocking.map(({ steps }) => steps),
    );
    return { stored: await applyOver(claimed), removed: blocking.map(({ path }) => path) };
  }
}

async function isValid({ client, kind }: Target, live: Obj, next: object): Promise<boolean> {
  try {
    await client.patch(refOf(kind, live), replacing(live, next), { dryRun: true });
    return true;
  } catch (error) {
    if (hasCode(error, 422)) return false;
    throw error;
  }
}

/** Makes these fields ours alone, so that the next apply, which leaves them out, removes them. */
function claimFields(target: Target, live: Obj, paths: readonly (readonly string[])[]): Promise<Obj> {
  const others = (live.metadata.managedFields ?? [])
    .filter((entry) => !isAppliedBy(entry, target.manager))
    .map((entry) => ({ ...entry, fieldsV1: paths.reduce(without, entry.fieldsV1 ?? {}) }));
  return setManagedFields(target, live, paths.map(setOf), others);
}

function without(fields: FieldSet, [step = '', ...rest]: readonly string[]): FieldSet {
  const { [step]: inner, ...others } = fields;
  if (!inner) return fields;
  const left = rest.length === 0 ? {} : without(inner, rest);
  return Object.keys(left).length === 0 ? others : { ...others, [step]: left };
}

function setOf(steps: readonly string[]): FieldSet {
  return steps.reduceRight<FieldSet>((inner, step) => ({ [step]: inner }), {});
}

async function fetchUnchanged({ client, kind }: Target, seen: Obj): Promise<Obj> {
  const live = await client.get(refOf(kind, seen));
  if (live && live.metadata.resourceVersion === seen.metadata.resourceVersion) return live;
  throw new ApiError(409, 'Conflict', `${kind.kind} ${seen.metadata.name} has changed`);
}

/**
 * Makes the former writer's fields ours. An apply removes only what is ours, so they would otherwise stay for ever. A
 * restore tool keeps those that people added.
 *
 * The original's entry may be all that shows the object to be ours, so it must last until the apply succeeds. It is left
 * with one field, our hash annotation, which that apply takes from it.
 */
async function takeOverFields(target: Target, wanted: Wanted, live: Obj): Promise<Obj> {
  const { manager, owner } = target;
  const entries = live.metadata.managedFields ?? [];
  const ours = appliedFields(live, manager);
  const changesHash = live.metadata.annotations?.[APPLIED_HASH] !== wanted.hash;
  const isFormer = (entry: ManagedFields): boolean =>
    isInherited(entry, owner)
      ? !(changesHash && isLeaf(without(entry.fieldsV1 ?? {}, HASH_FIELD)))
      : !ours && isCreator(entry, live);
  const former = entries.filter(isFormer).map((entry) => {
    const { fieldsV1 = {} } = entry;
    const added = wroteOurAnnotation(entry) ? additionsIn(fieldsV1, live, wanted, owner) : [];
    const kept = changesHash && isInherited(entry, owner) ? [...added, HASH_FIELD] : added;
    const left = kept.length > 0 ? [{ ...entry, fieldsV1: kept.map(setOf).reduce(union) }] : [];
    return { gained: added.reduce(without, fieldsV1), left };
  });
  if (former.length === 0) return live;

  const others = entries.filter((entry) => !isFormer(entry) && !isAppliedBy(entry, manager));
  return setManagedFields(
    target,
    live,
    former.map(({ gained }) => gained),
    [...others, ...former.flatMap(({ left }) => left)],
  );
}

/** Adds `gained` to our own entry, and puts `others` in place of the rest. */
function setManagedFields(
  { client, kind, manager }: Target,
  live: Obj,
  gained: readonly FieldSet[],
  others: readonly ManagedFields[],
): Promise<Obj> {
  const ours = appliedFields(live, manager);
  const fieldsV1 = [...(ours ? [ours] : []), ...gained].reduce(union);
  const merged = { manager, operation: 'Apply', apiVersion: live.apiVersion, fieldsType: 'FieldsV1', fieldsV1 };
  return client.patch(refOf(kind, live), {
    json: [
      { op: 'replace', path: '/metadata/managedFields', value: [merged, ...others] },
      { op: 'replace', path: '/metadata/resourceVersion', value: live.metadata.resourceVersion },
    ],
  });
}

function isInherited({ manager = '', subresource }: ManagedFields, owner: Owner): boolean {
  return !subresource && owner.inheritedManagers.includes(manager);
}

/** The original wrote the controller reference; a backup tool wrote our annotation. */
function isCreator(entry: ManagedFields, live: Obj): boolean {
  const reference = `k:${JSON.stringify({ uid: controllerOf(live)?.uid })}`;
  const wroteReference = fieldsAt(entry.fieldsV1, ['metadata', 'ownerReferences'])?.[reference] !== undefined;
  return !entry.subresource && (wroteReference || wroteOurAnnotation(entry));
}

function wroteOurAnnotation({ fieldsV1 }: ManagedFields): boolean {
  return fieldsAt(fieldsV1, ['metadata', 'annotations', OWNER]) !== undefined;
}
