// When a workload of the original operator is adopted. That restarts it, so it goes in the same stages as an upgrade.
// A turn lasts for one reconcile. If the workload is not written in it, it takes another, and what was adopted stays so.
import { APPLIED_HASH } from '@flotilla/apply';
import type { Obj } from '@flotilla/kube-client';
import { arePodsHealthy, hasPods, isDown, isPausedWorkload } from '../authoring/rollout.ts';
import { rollsPods } from '../workloads/template-changes.ts';
import { isRestartRequested } from './restart-request.ts';
import { startOf, type Deadline, type Start } from './restart-time.ts';
import { STAGED_UPDATE } from './update-record.ts';
import type { Staged } from './update-writes.ts';
import type { Staging } from './workload-change.ts';

/**
 * The label's value while a take-over waits. Then come the generation that the resource had when it began to, and under a
 * window, the end in seconds of the certificates that the pods hold.
 */
const WAITING = 'waiting.';
const MARK = /^waiting\.(\d+)(?:\.(\d{1,12}))?$/;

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
  if (isEditedSince(live, staging)) return 'exempt';
  if (takeOverStart(live, staging).time > now) return 'waits';
  if (!coordinator) return 'exempt';
  if (isPausedWorkload(live)) return 'waits';
  // One that has waited does not jump the queue when it loses a pod, as in a drain, while others still serve.
  if (hasWaited(live) ? isDown(live) : !arePodsHealthy(live)) return 'exempt';
  return coordinator.claim(live) ? 'staged' : 'waits';
}

/** We renew no certificate until the take-over, and what others renew does not reach the pods. So each end is a deadline. */
export function takeOverStart(live: Obj, { window, now, certificates = [] }: Staging): Start {
  const deadlines: Deadline[] = certificates.map(({ kind = 'Secret', secret, expires }) => ({
    title: `${kind} ${secret}`,
    expires: +expires,
  }));
  const { expires } = markOf(live);
  if (expires < Infinity) deadlines.push({ title: 'before the last renewal', expires });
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
export function waitingMark(live: Obj, { resource, window, certificates = [] }: Staging): object {
  const ends = certificates.flatMap(({ renewal, expires }) => (window && renewal ? +expires : []));
  const seconds = Math.ceil(Math.min(markOf(live).expires, ...ends) / 1000);
  const mark = `${WAITING}${resource?.metadata.generation ?? 0}${seconds < Infinity ? `.${seconds}` : ''}`;
  return { metadata: { labels: { [STAGED_UPDATE]: mark } } };
}

function markOf(live: Obj): { generation: number; expires: number } {
  const [, generation = Infinity, seconds = Infinity] = MARK.exec(live.metadata.labels?.[STAGED_UPDATE] ?? '') ?? [];
  return { generation: Number(generation), expires: Number(seconds) * 1000 };
}

/** A restore starts the generations anew, and is no edit. */
function isEditedSince(live: Obj, { resource }: Staging): boolean {
  return (resource?.metadata.generation ?? 0) > markOf(live).generation;
}
