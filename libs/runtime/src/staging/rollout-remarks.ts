// The conditions that tell how a resource stands in a staged rollout.
import type { Obj } from '@flotilla/kube-client';
import type { Remark } from '../authoring/conditions.ts';
import type { Problem } from '../authoring/plan.ts';
import { blocksRollout } from '../authoring/rollout.ts';
import { WAITING_TAKE_OVER, type Staged } from './stage-update.ts';

/** A Deployment's own default, for the kinds that have no deadline. */
const DEADLINE_MINUTES = 10;

export interface StagedWorkload extends Staged {
  readonly live: Obj | undefined;
}

/** `problems` are the plan's, which may know the pods' reasons. `wakeAt` is when a deadline passes. */
export function rolloutRemarks(
  workloads: readonly StagedWorkload[],
  problems: readonly Problem[],
  now: number,
): { remarks: Remark[]; wakeAt: number } {
  const pending: string[] = [];
  const failed: string[] = [];
  let wakeAt = Infinity;
  for (const { live, pending: token, startedAt } of workloads) {
    if (!live) continue;
    const title = `${live.kind} ${live.metadata.name}`;
    if (token === WAITING_TAKE_OVER.pending)
      pending.push(`${title} waits its turn to be taken over, which restarts it`);
    else if (token !== undefined)
      pending.push(`${title} waits its turn to restart for a change of the operator (update ${token})`);
    if (startedAt === undefined) continue;
    const deadline = startedAt + DEADLINE_MINUTES * 60_000;
    if (deadline <= now || blocksRollout(live, problems))
      failed.push(`${title} has not become healthy after a change of the operator, so no more workloads are restarted`);
    else wakeAt = Math.min(wakeAt, deadline);
  }
  const remarks = [
    { type: 'UpdatePending', reason: 'UpdatePending', message: pending.join('; ') },
    { type: 'RolloutHalted', reason: 'RolloutHalted', message: failed.join('; ') },
  ];
  return { remarks: remarks.filter(({ message }) => message !== ''), wakeAt };
}
