// An object as a backup holds it: with nothing that ties it to one cluster.
import { readNote, type Labels, type Obj, type Stored } from '@flotilla/runtime';
import { APPROVE, GENERATED_SECRETS, LAST_APPLIED } from '@flotilla/runtime/internal';
import { Secret } from '@flotilla/runtime/kinds';
import * as z from 'zod';

// Not under `flotilla.io/`, which an operator clears on a child that it takes back.
/** The uid of the object that was saved. It stays on the restored one, which a second restore knows by it. */
export const SOURCE = 'backup.flotilla.io/source-uid';
/** In the file alone: the number of its objects, and their digest. */
export const SEAL = 'backup.flotilla.io/seal';
/** On a resource that a restore has paused, until its status is written. */
export const UNFINISHED = 'backup.flotilla.io/paused-until-restored';

/** Owner references would have Kubernetes delete what is restored. `status` is the part that cannot be made again. */
export function manifestOf(object: Stored, status?: unknown): Stored {
  const { name, namespace, labels, annotations, uid } = object.metadata;
  const bare = { ...object, metadata: { name, namespace, labels, annotations }, status };
  // kubectl's copy of a Secret holds data that may have been replaced for a reason.
  const stale = Secret.is(object) && { [LAST_APPLIED]: undefined };
  return annotated(bare, { ...stale, [APPROVE]: undefined, [SEAL]: undefined, [SOURCE]: uid });
}

/** Undefined removes one. */
export function annotated<T extends Obj>(object: T, changes: Partial<Labels>): T {
  const all = Object.entries({ ...object.metadata.annotations, ...changes });
  const annotations = Object.fromEntries(all.flatMap(([key, value]) => (value === undefined ? [] : [[key, value]])));
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** Whether `live` is the very object that was saved, or was restored from it. */
export function descendsFrom(live: Obj, saved: Obj): boolean {
  const source = saved.metadata.annotations?.[SOURCE];
  return source !== undefined && [live.metadata.uid, live.metadata.annotations?.[SOURCE]].includes(source);
}

const secretsNote = z.object({ name: z.string(), secrets: z.array(z.string()) });

/** The Secrets that the resource would wait for after a restore. */
export function notedSecrets(resource: Obj): Obj[] {
  return (readNote(resource, GENERATED_SECRETS, secretsNote)?.value?.secrets ?? []).map((entry) => {
    const [name = '', namespace = resource.metadata.namespace] = entry.split('/').reverse();
    return Secret.of({ metadata: { name, namespace } });
  });
}
