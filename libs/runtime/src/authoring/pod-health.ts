// Why a workload's pods do not run, in the kubelet's and the scheduler's own words.
import type { ObjectOf } from '@flotilla/kube-client';
import { ConfigMap, Pod, Secret, StatefulSet } from '@flotilla/kube-client/kinds';
import type { Context } from './context.ts';
import type { Problem } from './plan.ts';
import { someOf, waiting } from './problems.ts';
import { Reason } from './reasons.ts';
import { rollout, type Workload } from './rollout.ts';

/**
 * The fields of a pod that `workloadProblems` reads. A controller that calls it must have in its `uses` this kind, `Pod`,
 * or a pick of at least these fields, narrowed by no label that the workload's selector lacks.
 */
export const PodHealth = Pod.pick(
  'status.phase',
  'status.conditions',
  'status.initContainerStatuses',
  'status.containerStatuses',
);
type PodHealth = ObjectOf<typeof PodHealth>;
type ContainerStatus = NonNullable<NonNullable<PodHealth['status']>['containerStatuses']>[number];

const STUCK = /BackOff$|^Err|Error$|^InvalidImageName$/;
const STARTING: readonly (string | undefined)[] = ['ContainerCreating', 'PodInitializing'];
const PODS_NAMED = 3;
const MAX_DETAIL = 300;

/** Like `rollout`, but a workload that is not ready gives its pods' reasons at once, as `UnhealthyPods`. */
export function workloadProblems(workload: Workload | undefined, context: Context): Problem[] {
  const problems = rollout(workload);
  if (!workload || problems.length === 0) return problems;
  const issues = podIssues(workload, context);
  const advice = adviceOnOutdated(workload, context);
  if (issues.length === 0) return problems.map((problem) => ({ ...problem, message: problem.message + advice }));
  const rest = issues.length > PODS_NAMED ? [`and ${issues.length - PODS_NAMED} more`] : [];
  const list = [...issues.slice(0, PODS_NAMED), ...rest].join('; ');
  const object = { kind: workload.kind, name: workload.metadata.name };
  return [
    ...problems.filter(({ state }) => state !== 'reconciling'),
    waiting(Reason.UnhealthyPods, `${object.kind} ${object.name} has unhealthy pods: ${list}${advice}`, object),
  ];
}

/**
 * One line for each pod of the workload that cannot be scheduled, pulled, mounted or kept running. To find a missing
 * mount it peeks at the Secrets and ConfigMaps that the workload mounts, so those kinds must be in `uses` too.
 */
export function podIssues(workload: Workload, context: Context): string[] {
  return podsOf(workload, context).flatMap((pod) => {
    const isStarting = containersOf(pod).some(({ state }) => STARTING.includes(state?.waiting?.reason));
    const cause = podIssue(pod) ?? (isStarting ? missingMounts(workload, context)[0] : undefined);
    return cause === undefined ? [] : [`${pod.metadata.name}: ${cause}`];
  });
}

/** What the pod's own status gives as the reason that it does not run. */
export function podIssue(pod: PodHealth): string | undefined {
  const unscheduled = pod.status?.conditions?.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
  if (unscheduled) return detailed(unscheduled.reason ?? 'Unschedulable', unscheduled.message);
  return containersOf(pod).flatMap(containerIssue)[0];
}

function podsOf({ metadata, spec }: Workload, context: Context): PodHealth[] {
  return context
    .list(PodHealth, { namespace: metadata.namespace, labels: spec?.selector.matchLabels })
    .filter(isCurrent);
}

/** With the gate MaxUnavailableStatefulSet, or under OrderedReady, a broken pod outlasts the repair of its template. */
function adviceOnOutdated(workload: Workload, context: Context): string {
  const status = StatefulSet.is(workload) ? workload.status : undefined;
  if (!status?.updateRevision || status.observedGeneration !== workload.metadata.generation) return '';
  const unready = podsOf(workload, context).filter(
    (pod) => !pod.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True'),
  );
  // While a pod of the new template is not ready either, the roll waits for that one.
  const isOutdated = ({ metadata }: PodHealth): boolean =>
    ![undefined, status.updateRevision].includes(metadata.labels?.['controller-revision-hash']);
  if (unready.length === 0 || !unready.every(isOutdated)) return '';
  const names = someOf(
    unready.map(({ metadata }) => metadata.name),
    PODS_NAMED,
  );
  return `. Kubernetes may not replace a pod of an earlier template that is not ready: if this lasts, delete ${names}`;
}

/** An evicted pod lingers long after it has been replaced. */
function isCurrent({ metadata, status }: PodHealth): boolean {
  return !metadata.deletionTimestamp && status?.phase !== 'Failed' && status?.phase !== 'Succeeded';
}

function containersOf({ status }: PodHealth): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

function containerIssue({ state, lastState }: ContainerStatus): string[] {
  const exit = ({ reason = 'Error', exitCode }: { reason?: string; exitCode: number }): string =>
    `${reason}, exit code ${exitCode}`;
  if (state?.terminated?.exitCode) return [exit(state.terminated)];
  const { reason = '', message } = state?.waiting ?? {};
  if (!STUCK.test(reason)) return [];
  // The message of a crash loop only counts the delay.
  return [
    detailed(reason, reason === 'CrashLoopBackOff' ? lastState?.terminated && exit(lastState.terminated) : message),
  ];
}

/** The kubelet tells of these only in Events, which we do not watch. */
function missingMounts({ metadata, spec }: Workload, context: Context): string[] {
  const sources = (spec?.template.spec?.volumes ?? []).flatMap(({ secret, configMap, projected }) => [
    { secret: secret && { ...secret, name: secret.secretName }, configMap },
    ...(projected?.sources ?? []),
  ]);
  return sources
    .flatMap(({ secret, configMap }) => [
      { kind: Secret, ...secret },
      { kind: ConfigMap, ...configMap },
    ])
    .filter(({ kind, name, optional }) => name && !optional && !context.peek(kind, name, metadata.namespace))
    .map(({ kind, name = '' }) => `FailedMount: ${kind.kind} ${name} does not exist`);
}

function detailed(reason: string, detail: string | undefined): string {
  return detail ? `${reason}: ${detail.slice(0, MAX_DETAIL).toWellFormed()}` : reason;
}
