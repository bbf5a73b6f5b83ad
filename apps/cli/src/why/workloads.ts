import { DaemonSet, Deployment, Pod, StatefulSet } from '@flotilla/kube-client/kinds';
import { rollout, type Obj } from '@flotilla/runtime';
import { podIssue, type Workload } from '@flotilla/runtime/internal';
import { HIDDEN, visible, type Cluster } from '../cluster/cluster.ts';
import { eventsOf } from '../cluster/events.ts';
import { conditionsOf } from '../cluster/state.ts';
import { counted } from '../output/words.ts';
import type { TreeNode } from './tree-node.ts';

/** Each costs a request. */
const PODS_WITH_EVENTS = 10;

export function isWorkload(object: Obj): object is Workload {
  return [Deployment, DaemonSet, StatefulSet].some((kind) => kind.is(object));
}

export async function workloadState(
  cluster: Cluster,
  workload: Workload,
): Promise<Pick<TreeNode, 'state' | 'detail' | 'pods'>> {
  const { kind, metadata, spec } = workload;
  const labels = Object.entries(spec?.selector.matchLabels ?? {}).map((pair) => pair.join('='));
  const listed = await cluster.list({ kind: Pod, namespace: metadata.namespace, labelSelector: labels.join() });
  const pods = visible(listed).filter((pod) => Pod.is(pod));
  const unready = pods.filter(
    (pod) => !conditionsOf(pod).some(({ type, status }) => type === 'Ready' && status === 'True'),
  );
  const nodes = pods.map(async (pod): Promise<TreeNode> => {
    const name = { kind: pod.kind, namespace: pod.metadata.namespace, name: pod.metadata.name };
    const restarts = (pod.status?.containerStatuses ?? []).reduce((sum, { restartCount }) => sum + restartCount, 0);
    const suffix = restarts > 0 ? ` (${counted(restarts, 'restart')})` : '';
    const place = unready.indexOf(pod);
    if (place < 0) return { ...name, state: 'ok', detail: `ready${suffix}` };
    const reason = podIssue(pod) ?? (place < PODS_WITH_EVENTS ? await lastWarning(cluster, pod) : undefined);
    const phase = pod.metadata.deletionTimestamp
      ? 'Terminating'
      : (pod.status?.reason ?? pod.status?.phase ?? 'Pending');
    return { ...name, state: 'unhealthy', detail: `${reason ?? `${phase}, not ready`}${suffix}` };
  });
  const [problem] = rollout(workload);
  const detail = problem?.message.replace(`${kind} ${metadata.name} `, '') ?? 'all pods are updated and available';
  return { state: problem ? 'unhealthy' : 'ok', detail, pods: await Promise.all(nodes) };
}

/** A failed mount or probe shows only in the pod's events. */
async function lastWarning(cluster: Cluster, pod: Obj): Promise<string | undefined> {
  const events = await eventsOf(cluster, pod);
  const warning = events === HIDDEN ? undefined : events.find(({ type }) => type === 'Warning');
  return warning && `${warning.reason}: ${warning.message}`;
}
