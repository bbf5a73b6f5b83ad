// An object as a backup holds it: with nothing that ties it to one cluster.
import { isPaused, readNote, type Labels, type Obj, type Stored } from '@flotilla/runtime';
import { APPROVE, GENERATED_SECRETS, LAST_APPLIED } from '@flotilla/runtime/internal';
import { Secret } from '@flotilla/runtime/kinds';
import * as z from 'zod';

// Not under `flotilla.io/`, which an operator clears on a child that it takes back.
/** `uid/resourceVersion` of the object that was saved. It stays on the restored one, which a second restore knows by it. */
export const SOURCE = 'backup.flotilla.io/source';
/** The number of the file's objects, and their digest. In a cluster, it shows that kubectl has applied the file. */
export const SEAL = 'backup.flotilla.io/seal';
/** On a resource that a restore has paused, until its status is written. */
export const UNFINISHED = 'backup.flotilla.io/paused-until-restored';

/** Owner references would have Kubernetes delete what is restored. `status` is the part that cannot be made again. */
export function manifestOf(object: Stored, status?: unknown): Stored {
  const { name, namespace, labels, annotations, uid = '', resourceVersion = '' } = object.metadata;
  const bare = { ...object, metadata: { name, namespace, labels, annotations }, status };
  // kubectl's copy of a Secret holds data that may have been replaced for a reason.
  const stale = Secret.is(object) && { [LAST_APPLIED]: undefined };
  const spent = { [APPROVE]: undefined, [SEAL]: undefined, [UNFINISHED]: undefined };
  return annotated(bare, { ...stale, ...spent, [SOURCE]: `${uid}/${resourceVersion}` });
}

/** Undefined removes one. */
export function annotated<T extends Obj>(object: T, changes: Partial<Labels>): T {
  const all = Object.entries({ ...object.metadata.annotations, ...changes });
  const annotations = Object.fromEntries(all.flatMap(([key, value]) => (value === undefined ? [] : [[key, value]])));
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** Whether `live` is the very object that was saved, or was restored from that version of it. */
export function descendsFrom({ metadata: { uid, annotations } }: Obj, saved: Obj): boolean {
  const source = saved.metadata.annotations?.[SOURCE];
  return source !== undefined && (source.split('/')[0] === uid || source === annotations?.[SOURCE]);
}

export const isHalfRestored = (live: Obj): boolean =>
  live.metadata.annotations?.[UNFINISHED] !== undefined && isPaused(live);

const secretsNote = z.object({ name: z.string(), secrets: z.array(z.string()) });

/** The Secrets that the resource would wait for after a restore. */
export function notedSecrets(resource: Obj): Obj[] {
  return (readNote(resource, GENERATED_SECRETS, secretsNote)?.value?.secrets ?? []).map((entry) => {
    const [name = '', namespace = resource.metadata.namespace] = entry.split('/').reverse();
    return Secret.of({ metadata: { name, namespace } });
  });
}
