import { valueAt } from '@flotilla/json';
import type { Obj } from '@flotilla/kube-client';
import { DaemonSet, Deployment, StatefulSet } from '@flotilla/kube-client/kinds';
import type { Problem } from './plan.ts';
import { reconciling, waiting } from './problems.ts';
import { Reason } from './reasons.ts';

export type Workload = Deployment | DaemonSet | StatefulSet;

interface Progress {
  /** Whether its controller has ever written a status. */
  readonly isReported: boolean;
  readonly wanted: number;
  readonly updated: number;
  readonly available: number;
  readonly total: number;
}

/** Empty once the stored workload has observed its generation, with all its pods updated and available. */
export function rollout(workload: Workload | undefined): Problem[] {
  if (!workload) return [reconciling('RollingOut', 'The workload has not been created yet')];
  const object = { kind: workload.kind, name: workload.metadata.name };
  const title = `${object.kind} ${object.name}`;
  if ((workload.status?.observedGeneration ?? 0) < (workload.metadata.generation ?? 1)) {
    return [reconciling('RollingOut', `${title} has not been picked up by its controller yet`, object)];
  }
  if (arePodsHealthy(workload)) return [];

  const { wanted, updated, available, total } = progressOf(workload);
  const counts = `${title} has ${updated} of ${wanted} pods updated and ${available} available`;
  const failure = workload.status?.conditions?.find(
    ({ type, status }) =>
      (type === 'ReplicaFailure' && status === 'True') || (type === 'Progressing' && status === 'False'),
  );
  const stop = updated < wanted || total > updated ? whyNotRolling(workload) : undefined;
  const cause = [failure?.reason, failure?.message, stop].filter(Boolean).join(': ');
  return [
    failure || stop
      ? waiting(Reason.RolloutBlocked, `${counts}: ${cause}`, object)
      : reconciling('RollingOut', counts, object),
  ];
}

/** As by `kubectl rollout pause`. */
export function isPausedWorkload(workload: Obj): boolean {
  return valueAt(workload, ['spec', 'paused']) === true;
}

/** Why a new pod template would not reach all its pods. */
export function whyNotRolling(workload: Obj): string | undefined {
  if (isPausedWorkload(workload)) return 'it is paused, until `kubectl rollout resume`';
  const strategy = valueAt(workload, ['spec', 'updateStrategy']);
  if (valueAt(strategy, ['type']) === 'OnDelete')
    return 'its update strategy is OnDelete, so a pod is replaced only when someone deletes it';
  const partition = valueAt(strategy, ['rollingUpdate', 'partition']);
  return typeof partition === 'number' && partition > 0
    ? `its update strategy has the partition ${partition}, below which no pod is replaced`
    : undefined;
}

const asWorkload = (object: Obj): Workload | undefined =>
  Deployment.is(object) || DaemonSet.is(object) || StatefulSet.is(object) ? object : undefined;

export function isHealthy(workload: Obj): boolean {
  return rollout(asWorkload(workload)).length === 0;
}

/** Whether its last status shows all pods updated and available, though that may be of an earlier generation. */
export function arePodsHealthy(workload: Obj): boolean {
  const { isReported, wanted, updated, available, total } = progressOf(workload);
  return isReported && updated >= wanted && available >= wanted && total <= updated;
}

/** Whether it has pods of its present template, and not all of its pods are available. */
export function mayHaveFailingPods(workload: Obj): boolean {
  const { wanted, updated, available, total } = progressOf(workload);
  return updated > 0 && available < Math.max(wanted, total);
}

/** Whether its controller has reported fewer pods than it should have. */
export function lacksPods(workload: Obj): boolean {
  const { isReported, wanted, total } = progressOf(workload);
  return (
    isReported && (DaemonSet.is(workload) ? (workload.status?.currentNumberScheduled ?? Infinity) : total) < wanted
  );
}

export function hasPods(workload: Obj): boolean {
  return progressOf(workload).wanted > 0;
}

/** Whether none of its pods is available. */
export function isDown(workload: Obj): boolean {
  return progressOf(workload).available === 0;
}

/** Whether a restart stops its only pod before it starts the next. */
export function restartsWithGap(workload: Obj): boolean {
  const { type, rollingUpdate } = (Deployment.is(workload) && workload.spec?.strategy) || {};
  const surges = Deployment.is(workload) && type !== 'Recreate' && rollingUpdate?.maxSurge !== 0;
  return progressOf(workload).wanted === 1 && !surges;
}

/** Whether the workload reports a failure, or `problems` has one of its pods'. */
export function blocksRollout(workload: Obj, problems: readonly Problem[]): boolean {
  const all = [...rollout(asWorkload(workload)), ...problems];
  return all.some(({ reason }) => reason === Reason.RolloutBlocked || reason === Reason.UnhealthyPods);
}

/** Any other kind wants no pods. */
function progressOf(object: Obj): Progress {
  const workload = asWorkload(object);
  const isReported = Boolean(workload?.status?.observedGeneration);
  if (!workload || DaemonSet.is(workload)) {
    const {
      desiredNumberScheduled: wanted = 0,
      updatedNumberScheduled = 0,
      numberAvailable = 0,
    } = workload?.status ?? {};
    return { isReported, wanted, updated: updatedNumberScheduled, available: numberAvailable, total: 0 };
  }
  const { replicas = 0, updatedReplicas = 0, availableReplicas = 0, readyReplicas = 0 } = workload.status ?? {};
  // Before Kubernetes 1.22, a StatefulSet has no `minReadySeconds`, and does not count its available pods.
  const available = Deployment.is(workload) || workload.spec?.minReadySeconds ? availableReplicas : readyReplicas;
  return { isReported, wanted: workload.spec?.replicas ?? 1, updated: updatedReplicas, available, total: replicas };
}
