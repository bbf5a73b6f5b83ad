import { valueAt, withValueAt } from '@flotilla/json';
import { ApiError, refOf, type Client, type KindInfo, type ManagedFields, type Obj } from '@flotilla/kube-client';
import { appliedFields, fieldsAt, isAppliedBy, ownedPart, union } from './field-sets.ts';
import { controllerOf, OWNER, type Owner } from '@flotilla/owner-refs';
import type { Wanted } from './wanted.ts';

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

/** Brings `seen` in line. Fails with a 409 if it has changed since. */
export async function updateChild(target: Target, wanted: Wanted, seen: Obj): Promise<Obj> {
  const { client, kind, manager, owner } = target;
  const adopting =
    !appliedFields(seen, manager) || (seen.metadata.managedFields ?? []).some((entry) => isInherited(entry, owner));
  // The cache holds neither other managers' fields nor every body.
  const whole = adopting || wanted.initial.length > 0 ? await fetchUnchanged(target, seen) : seen;
  const live = adopting ? await takeOverFields(target, whole) : whole;

  // Leaving out an initial field that is still ours would delete it, so its live value goes back.
  const ours = appliedFields(live, manager);
  const body = wanted.initial.reduce<object>(
    (rest, path) => withValueAt(rest, path, ownedPart(fieldsAt(ours, path), valueAt(live, path))),
    wanted.lasting,
  );
  const { uid, resourceVersion } = live.metadata;
  return client.apply(kind, {
    ...wanted.lasting,
    ...body,
    metadata: { ...wanted.lasting.metadata, uid, resourceVersion },
  });
}

async function fetchUnchanged({ client, kind }: Target, seen: Obj): Promise<Obj> {
  const live = await client.get(refOf(kind, seen));
  if (live && live.metadata.resourceVersion === seen.metadata.resourceVersion) return live;
  throw new ApiError(409, 'Conflict', `${kind.kind} ${seen.metadata.name} has changed`);
}

/** Makes the former writer's fields ours. An apply removes only what is ours, so they would otherwise stay for ever. */
async function takeOverFields({ client, kind, manager, owner }: Target, live: Obj): Promise<Obj> {
  const entries = live.metadata.managedFields ?? [];
  const ours = appliedFields(live, manager);
  const isFormer = (entry: ManagedFields): boolean => isInherited(entry, owner) || (!ours && isCreator(entry, live));
  const former = entries.filter(isFormer);
  if (former.length === 0) return live;

  const fieldsV1 = [...(ours ? [ours] : []), ...former.map((entry) => entry.fieldsV1 ?? {})].reduce(union);
  const others = entries.filter((entry) => !isFormer(entry) && !isAppliedBy(entry, manager));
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
function isCreator({ fieldsV1, subresource }: ManagedFields, live: Obj): boolean {
  const reference = `k:${JSON.stringify({ uid: controllerOf(live)?.uid })}`;
  const wroteReference = fieldsAt(fieldsV1, ['metadata', 'ownerReferences'])?.[reference];
  return !subresource && (wroteReference ?? fieldsAt(fieldsV1, ['metadata', 'annotations', OWNER])) !== undefined;
}
