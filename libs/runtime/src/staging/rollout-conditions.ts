// The condition that tells of a workload which halts a staged rollout.
import type { Obj } from '@flotilla/kube-client';
import type { PlannedCondition } from '../authoring/conditions.ts';
import type { Problem } from '../authoring/plan.ts';
import { Reason } from '../authoring/reasons.ts';
import { blocksRollout } from '../authoring/rollout.ts';
import type { RestartedWorkload } from './restarted-workload.ts';

/** A Deployment's own default, for the kinds that have no deadline. */
const DEADLINE_MS = 10 * 60_000;

export interface ReportedWorkload {
  readonly live?: Obj;
  /** Set if the rollout waits for it. */
  readonly holder?: RestartedWorkload;
  /** Whether its resource is paused, so that nothing can mark it as done. */
  readonly isPaused?: boolean;
  /** A halt lasts until the workload has soaked, or it would come and go with a crash loop. */
  readonly wasHalted?: boolean;
}

/** `problems` are the plan's, which may know the pods' reasons. `wakeAt` is when a deadline passes. */
export function rolloutConditions(
  workloads: readonly ReportedWorkload[],
  problems: readonly Problem[],
  now: number,
): { conditions: PlannedCondition[]; wakeAt: number } {
  const halts = workloads.flatMap((workload) => whyHalted(workload, problems, now) ?? []);
  const halted = { type: Reason.RolloutHalted, reason: Reason.RolloutHalted, message: halts.join('; ') };
  const deadlines = workloads.flatMap(({ holder }) => (holder ? deadlineOf(holder) : [])).filter((at) => at > now);
  return { conditions: halts.length > 0 ? [halted] : [], wakeAt: Math.min(...deadlines) };
}

function whyHalted(workload: ReportedWorkload, problems: readonly Problem[], now: number): string | undefined {
  const { live, holder, isPaused, wasHalted } = workload;
  if (!holder || holder.health === 'passed over') return undefined;
  const say = (what: string): string =>
    `${holder.title} ${what} after a change of the operator, so no more workloads are restarted`;
  if (holder.health === 'put back') return say('has been put back by hand');
  if (isPaused && holder.phase === 'started') return say('cannot prove healthy while this resource is paused');
  const fails = problems.some(({ failsStage, state }) => failsStage && state !== 'reconciling');
  if (holder.phase === 'started' && fails) return say('does not work');
  const isOverdue = deadlineOf(holder) <= now;
  if (holder.health === 'healthy' && !live)
    return isOverdue && holder.phase === 'started' ? say('cannot prove healthy while it is not updated') : undefined;
  const hasFailed = holder.health === 'unhealthy' && (isOverdue || (live && blocksRollout(live, problems)));
  return hasFailed || wasHalted ? say('has not stayed healthy') : undefined;
}

function deadlineOf({ startedAt, since }: RestartedWorkload): number {
  return (startedAt ?? since) + DEADLINE_MS;
}
