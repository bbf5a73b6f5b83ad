// docs/troubleshooting.md: `Conflict`, "Pausing" and "Approving a change".
import { conditionOf, isPaused, SECOND, titleOf } from '../objects.ts';
import { FOREIGN } from '../steps/children.ts';
import type { UserPromise } from './promise.ts';
import type { Simulation } from '../simulation.ts';

/** A reconcile that had begun may finish. */
const GRACE_MS = 2 * SECOND;

/** The operator writes no child of a resource that is paused, nor of one that is gone. */
export const pauseHolds: UserPromise<Simulation> = ({ operatorName, api, clock }, broken) => {
  const stopped = new Map<string | undefined, { readonly since: number; readonly why: string }>();
  const seen = new Set<string | undefined>();
  return {
    onChange({ actor, object, after }) {
      const { uid, ownerReferences } = object.metadata;
      if (object.kind === api.kind) {
        if (actor === operatorName && conditionOf(object, 'Ready').status !== '') seen.add(uid);
        if (after && !isPaused(after)) stopped.delete(uid);
        // The first children of a new resource are made on the cache's word.
        else if (!stopped.has(uid) && seen.has(uid))
          stopped.set(uid, { since: clock.now(), why: after ? 'paused' : 'gone' });
      }
      const owner = ownerReferences?.find(({ controller }) => controller);
      const stop = owner && stopped.get(owner.uid);
      if (actor === operatorName && stop && ownerReferences?.length === 1 && clock.now() > stop.since + GRACE_MS)
        broken(`The operator wrote ${titleOf(object)}, though ${owner.name} is ${stop.why}`);
    },
  };
};

export const leavesOthersAlone: UserPromise<Simulation> = ({ operatorName }, broken) => ({
  onChange({ actor, before }) {
    if (actor === operatorName && before?.metadata.labels?.[FOREIGN])
      broken(`The operator wrote ${titleOf(before)}, which is someone else's`);
  },
});
