// A provisioner acts on its lists as soon as it starts, and Contrail may know machines that no stored list records.
// So the first pod waits for lists that can be trusted. The resource then gets a note, and later pods do not wait.
import { parseJson, type Child, type Context, type Obj } from '@flotilla/runtime';
import type { StatefulSet } from '@flotilla/runtime/kinds';
import * as z from 'zod';
import type { OwnPod } from './handshake.ts';

const RELEASED = 'flotilla.io/released';

const storedNote = z.object({ uid: z.string(), peers: z.array(z.string()) });

export interface History {
  /** Whether a provisioner of this resource has ever been let start. */
  readonly released: boolean;
  /** The peers, such as `Vrouter/workers`, whose machines it has been given. */
  readonly peers: readonly string[];
  /** The note was written for another uid, so the resource came from a backup, and its peers may be yet to come. */
  readonly restored: boolean;
  readonly note?: z.infer<typeof storedNote>;
}

export function historyOf(resource: Obj, pods: readonly OwnPod[], workload: StatefulSet | undefined): History {
  const text = resource.metadata.annotations?.[RELEASED];
  const note = storedNote.safeParse(parseJson(text ?? 'null')).data;
  const runs =
    (workload?.status?.readyReplicas ?? 0) > 0 ||
    pods.some(({ pod }) => pod.metadata.labels?.status === 'ready' || pod.status?.phase === 'Running');
  const restored = note !== undefined && note.uid !== (resource.metadata.uid ?? '');
  return { released: text !== undefined || runs, peers: note?.peers ?? [], restored, note };
}

interface Lists {
  /** Why they may lack machines. */
  readonly doubts: readonly string[];
  readonly areEmpty: boolean;
}

export function mayRelease({ released }: History, { doubts, areEmpty }: Lists, context: Context): boolean {
  const causes = [...doubts, ...(areEmpty ? ['every node list is empty'] : [])];
  if (released || causes.length === 0) return true;
  return context.approve({
    id: `first release: ${causes.join(', ')}`,
    loses: `The first provisioner would start, and delete from Contrail the machines that its lists lack (held because ${causes.join(', and ')})`,
  });
}

interface Present {
  readonly peers: readonly string[];
  readonly holdsLists: boolean;
  readonly lacksPods: boolean;
}

/** A peer stays in the note while its machines may be held. A restore is over once the peers and pods are back. */
export function noteRelease(resource: Obj, history: History, present: Present, after: readonly Child[]): Child[] {
  if (!history.released) return [];
  const { holdsLists, lacksPods } = present;
  const uid = (holdsLists || lacksPods ? history.note?.uid : undefined) ?? resource.metadata.uid ?? '';
  const peers = [...new Set([...present.peers, ...(holdsLists ? history.peers : [])])].sort();
  const annotations = { [RELEASED]: JSON.stringify({ uid, peers }) };
  return [{ patch: resource, merge: { metadata: { annotations } }, after }];
}
