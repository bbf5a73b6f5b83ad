// Adds to a decision what follows from the restarts that wait or are under way: the mark on a workload that has soaked,
// the conditions, and the baseline.
import type { Condition } from '@flotilla/kube-client';
import { storedCondition } from '../../authoring/conditions.ts';
import { isPaused } from '../../authoring/controller.ts';
import { Reason } from '../../authoring/reasons.ts';
import { hasPods } from '../../authoring/rollout.ts';
import { baselineOf, withBaseline, type Baseline } from '../../staging/baseline.ts';
import { comingRestarts, withNextRestart } from '../../staging/coming-restarts.ts';
import { openRequest } from '../../staging/restart-request.ts';
import { holdsUntil, restartedOf, soakedAt, type RestartedWorkload } from '../../staging/restarted-workload.ts';
import { rolloutConditions, type ReportedWorkload } from '../../staging/rollout-conditions.ts';
import { workloadTitle } from '../../staging/update-record.ts';
import { canStoreRecord } from '../../vanished-fields/observed-spec.ts';
import { isWorkload } from '../../workloads/workload.ts';
import type { DiffedWorkload } from './decide-child.ts';
import type { Decision } from './decide.ts';
import type { ReconcileScope } from './scope.ts';

export interface Followed extends Decision {
  /** Whether the plan got as far as every workload, and none has a write left. */
  readonly areWorkloadsStored: boolean;
  /** Whether a workload has been restarted that this reconcile could not check. */
  readonly hasUnchecked: boolean;
}

export function followRollout(decision: Decision, scope: ReconcileScope): Followed {
  const { rollouts, windows } = scope.dependencies;
  const unstaged = { ...decision, areWorkloadsStored: areAllStored(decision), hasUnchecked: false };
  return rollouts || windows ? followStages(followWaits(unstaged), scope) : unstaged;
}

function followWaits(decision: Followed): Followed {
  const { resource, planned, diff, run, areWorkloadsStored } = decision;
  const sources = [...run.reads.digests.values()].flat();
  const { conditions, next, wakeAt } = comingRestarts(diff.workloads, sources, run.window, run.now);
  const { report } = planned;
  const withState =
    report && resource && canStoreRecord(resource)
      ? (all: readonly Condition[]) => {
          const baseline = nextBaseline(decision, areWorkloadsStored);
          return report(withNextRestart(withBaseline(all, baseline, resource.metadata.generation), next));
        }
      : report;
  return {
    ...decision,
    planned: { ...planned, report: withState },
    conditions: [...decision.conditions, ...conditions],
    retryAt: Math.min(decision.retryAt, wakeAt),
  };
}

function followStages(decision: Followed, scope: ReconcileScope): Followed {
  const { resource, diff, problems, run, areWorkloadsStored } = decision;
  const { rollouts } = scope.dependencies;
  if (!rollouts) return decision;

  const checked = withHolders(diff.workloads, scope, rollouts.stages.soakMs, run.now);
  const isInvolved = !areWorkloadsStored || checked.some(({ holder }) => holder);
  const unchecked = (isInvolved ? rollouts.holdersOf(scope.state.reader, run.owner.mark) : []).filter(
    ({ title }) => !checked.some(({ live, isStored }) => isStored && live && workloadTitle(live) === title),
  );
  const wasHalted = storedCondition(resource?.status, Reason.RolloutHalted) !== undefined;
  // With nobody left waiting, a later failure is none of the rollout's business.
  const isReported = ({ phase }: RestartedWorkload): boolean => phase === 'started' || wasHalted || rollouts.isUnderWay;
  const reported: ReportedWorkload[] = [
    ...checked.map((one) => ({
      ...one,
      wasHalted,
      holder: one.holder && isReported(one.holder) ? one.holder : undefined,
    })),
    ...(rollouts.isUnderWay ? unchecked : []).map((holder) => ({ holder, isPaused: resource && isPaused(resource) })),
  ];
  const { conditions, wakeAt } = rolloutConditions(reported, problems, run.now);

  const soakEnd = ({ holder }: ReportedWorkload): number =>
    holder ? soakedAt(holder, rollouts.stages.soakMs) : Infinity;
  // The write carries the version that was seen to soak, so it fails if a lagging watch has hidden a failure.
  const soaked = problems.some(({ failsStage }) => failsStage) ? [] : checked.filter((one) => soakEnd(one) <= run.now);
  const marks = soaked.flatMap(({ markDone }) => markDone ?? []);
  return {
    ...decision,
    diff: diff.writes.length === 0 ? { ...diff, writes: marks } : diff,
    conditions: [...decision.conditions, ...conditions],
    retryAt: Math.min(decision.retryAt, wakeAt, ...reported.map(soakEnd).filter((at) => at > run.now)),
    hasUnchecked: unchecked.some(({ phase }) => phase === 'started'),
  };
}

function areAllStored({ planned: { children }, diff }: Decision): boolean {
  const named = children?.filter((child) =>
    'apply' in child ? isWorkload(child.apply) : 'keep' in child && isWorkload(child.keep),
  );
  return named !== undefined && diff.workloads.filter(({ isStored }) => isStored).length >= named.length;
}

/** Only a workload that is stored as it is wanted can prove anything. */
function withHolders(
  workloads: readonly DiffedWorkload[],
  { state, dependencies: { fieldManager: manager, revision } }: ReconcileScope,
  soakMs: number,
  now: number,
): (DiffedWorkload & { readonly holder?: RestartedWorkload })[] {
  return workloads.map((workload) => {
    if (!workload.live || !workload.isStored) return workload;
    const title = workloadTitle(workload.live);
    const holder = restartedOf(workload.live, { manager, revision, now }, state.soaking?.get(title));
    if (!holder || holdsUntil(holder, soakMs) <= now) {
      if (state.soaking?.delete(title) && state.soaking.size === 0) state.soaking = undefined;
      return workload;
    }
    (state.soaking ??= new Map()).set(title, holder);
    return { ...workload, holder };
  });
}

function nextBaseline({ resource, diff }: Decision, areWorkloadsStored: boolean): Baseline {
  if (!areWorkloadsStored) return baselineOf(resource);
  const waiting = diff.workloads.flatMap(({ live, pending }) =>
    live && pending ? [[workloadTitle(live), pending] as const] : [],
  );
  const request = openRequest(resource);
  const workloads = diff.workloads.filter(({ live }) => live && hasPods(live)).length;
  const restarted = request === undefined ? baselineOf(resource).restarted : { request, workloads };
  return {
    ...(restarted && { restarted }),
    generation: resource?.metadata.generation,
    ...(waiting.length > 0 && { waiting: Object.fromEntries(waiting) }),
  };
}
