// When a workload of the original operator is adopted. That restarts it, so it goes in the same stages as an upgrade.
import { APPLIED_HASH } from '@flotilla/apply';
import type { Obj } from '@flotilla/kube-client';
import { arePodsHealthy, hasPods, isDown, isPausedWorkload } from '../authoring/rollout.ts';
import { rollsPods } from '../workloads/template-changes.ts';
import { isRestartRequested } from './restart-request.ts';
import { startOf, type Start } from './restart-time.ts';
import { STAGED_UPDATE } from './update-record.ts';
import type { Staged } from './update-writes.ts';
import type { Staging } from './workload-change.ts';

/** The label's value while a take-over waits, followed by the generation that the resource had when it began to. */
const WAITING = 'waiting.';

/** `staged` has a place in the open stage. `exempt` goes at once, and counts neither as a success nor as a failure. */
export type Turn = 'staged' | 'exempt' | 'waits';

/** The annotation comes with our first apply, so this still holds after a kill that follows the merge of `managedFields`. */
export function isTakeOver(live: Obj, { upToDate }: Pick<Staging, 'upToDate'>): boolean {
  return !upToDate && live.metadata.annotations?.[APPLIED_HASH] === undefined;
}

export function hasWaited(live: Obj): boolean {
  return live.metadata.labels?.[STAGED_UPDATE]?.startsWith(WAITING) ?? false;
}

/** It is pure but for `coordinator.claim`. */
export function turnOf(wanted: Obj, live: Obj, staging: Staging): Turn {
  const { coordinator, resource, now } = staging;
  if (!hasPods(live) || !rollsPods(wanted) || isRestartRequested(live, resource)) return 'exempt';
  if (hasWaited(live) && isEditedSince(live, staging)) return 'exempt';
  if (takeOverStart(live, staging).time > now) return 'waits';
  if (!coordinator) return 'exempt';
  if (isPausedWorkload(live)) return 'waits';
  // One that has waited does not jump the queue when it loses a pod, as in a drain, while others still serve.
  if (hasWaited(live) ? isDown(live) : !arePodsHealthy(live)) return 'exempt';
  return coordinator.claim(live) ? 'staged' : 'waits';
}

/** No certificate is renewed until the take-over, so the end of any is its deadline. */
export function takeOverStart(live: Obj, { window, now, certificates = [] }: Staging): Start {
  const deadlines = certificates.map(({ kind = 'Secret', secret, expires }) => ({
    title: `${kind} ${secret}`,
    expires: +expires,
  }));
  return startOf(isDown(live) ? undefined : window, now, deadlines);
}

export function waitingTakeOver(live: Obj, staging: Staging): Staged {
  const start = takeOverStart(live, staging);
  return { pending: 'take-over', waits: [{ cause: 'TakeOver', start: start.time > staging.now ? start : undefined }] };
}

/**
 * The merge patch that marks a workload as waiting, so that a later edit of the resource shows. It is not in the status,
 * which the original's CRD prunes. And it is no apply, which would adopt the workload.
 */
export function waitingMark({ resource }: Staging): object {
  return { metadata: { labels: { [STAGED_UPDATE]: `${WAITING}${resource?.metadata.generation ?? 0}` } } };
}

/** A restore starts the generations anew, and is no edit. */
function isEditedSince({ metadata }: Obj, { resource }: Staging): boolean {
  return (resource?.metadata.generation ?? 0) > Number(metadata.labels?.[STAGED_UPDATE]?.slice(WAITING.length));
}
