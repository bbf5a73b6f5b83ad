// What a restore would find in each object's place. Nothing here writes.
import { setTimeout as sleep } from 'node:timers/promises';
import { refOf, type KindInfo } from '@flotilla/kube-client';
import type { Obj, Stored } from '@flotilla/runtime';
import { kindsOf, nameOf } from '@flotilla/runtime/internal';
import { Namespace } from '@flotilla/runtime/kinds';
import { HIDDEN, type Cluster } from '../cluster/cluster.ts';
import { OPERATORS } from '../operators.ts';
import { progress } from '../output/terminal.ts';
import { defaultSetupOf } from '../settings.ts';
import { inBatches, isOfKind, RESOURCE_KINDS, SAVED_KINDS } from './common.ts';
import { namespacesOf } from './placement.ts';

/** For what is being deleted to go. The garbage collector can take half a minute to learn of a new kind. */
const LEAVING_MS = 60_000;
const POLL_MS = 300;

export interface Item {
  readonly kind: KindInfo;
  readonly saved: Stored;
  readonly live: Stored | undefined;
}

/** In the order in which to write them, with the namespaces first. */
export async function survey(cluster: Cluster, objects: readonly Stored[]): Promise<Item[]> {
  await requireKinds(cluster, objects);
  const wanted = [
    ...namespacesOf(objects).map((name) => ({ kind: Namespace, saved: Namespace.of({ metadata: { name } }) })),
    ...SAVED_KINDS.flatMap((kind) => objects.filter((one) => isOfKind(one, kind)).map((saved) => ({ kind, saved }))),
  ];
  const ownerKinds = OPERATORS.flatMap((operator) => kindsOf(defaultSetupOf(operator)));
  const deadline = Date.now() + LEAVING_MS;
  // All is read again after a wait, since what goes takes other objects along.
  for (;;) {
    const items = await inBatches(wanted, async ({ kind, saved }) => {
      const found = await cluster.get(refOf(kind, saved));
      if (found === HIDDEN && kind !== Namespace) throw new Error(`you may not read ${nameOf(saved)}`);
      // A tenant may not read its own namespace.
      const live = found === HIDDEN ? saved : found;
      return { kind, saved, live, leaves: live !== undefined && (await isLeaving(cluster, live, ownerKinds)) };
    });
    const leaving = items.find(({ leaves }) => leaves)?.saved;
    if (!leaving) return items;
    if (Date.now() > deadline) throw new Error(`${nameOf(leaving)} is being deleted: try again once it has gone`);
    progress(`Waiting for ${nameOf(leaving)} to be deleted`);
    await sleep(POLL_MS);
  }
}

async function requireKinds(cluster: Cluster, objects: readonly Obj[]): Promise<void> {
  const unknown = objects.find((object) => !SAVED_KINDS.some((kind) => isOfKind(object, kind)));
  if (unknown) throw new Error(`this version cannot restore ${nameOf(unknown)} of ${unknown.apiVersion}`);
  for (const { api, operator } of RESOURCE_KINDS) {
    if (objects.some((object) => api.is(object)) && !(await cluster.serves(api)))
      throw new Error(
        `the cluster has no CRD of ${api.kind} in ${api.apiVersion}: install the ${operator.name} chart first`,
      );
  }
}

/** Also if its owners are gone. It looks restored already, but the garbage collector is about to take it. */
async function isLeaving(cluster: Cluster, { metadata }: Obj, kinds: readonly KindInfo[], depth = 3): Promise<boolean> {
  const { deletionTimestamp, ownerReferences = [], namespace } = metadata;
  if (deletionTimestamp) return true;
  for (const reference of ownerReferences) {
    const kind = kinds.find((one) => isOfKind(reference, one));
    if (!kind || depth === 0) return false;
    const ref = { kind, name: reference.name, namespace: kind.namespaced ? namespace : undefined };
    const owner = await cluster.get(ref, { metadataOnly: true });
    if (owner === HIDDEN) return false;
    if (owner?.metadata.uid === reference.uid && !(await isLeaving(cluster, owner, kinds, depth - 1))) return false;
  }
  return ownerReferences.length > 0;
}
