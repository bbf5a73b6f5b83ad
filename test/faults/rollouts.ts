// Stands in for the workload controllers and the kubelet, as a test cluster has no node.
import { valueAt } from '@flotilla/json';
import type { Obj } from '@flotilla/kube-client';
import { DaemonSet, Deployment, StatefulSet } from '@flotilla/kube-client/kinds';
import { OWNER } from '@flotilla/owner-refs';
import type { Cluster } from '../harness/index.ts';
import type { TestEnvironment } from './environment.ts';
import { upTo } from './reference.ts';

export const FLEET = 8;
/** The charts' default, once the first workload is healthy. */
export const MOST_AT_ONCE = 5;

export const templateOf = (workload: Obj): unknown => valueAt(workload, ['spec', 'template']);

/** The Deployments, DaemonSets and StatefulSets that an operator made. */
export async function workloadsIn(cluster: Cluster): Promise<Obj[]> {
  const kinds = [Deployment, DaemonSet, StatefulSet];
  const lists = await Promise.all(kinds.map((kind) => cluster.list<Obj>(kind, { allNamespaces: true })));
  return lists.flat().filter(({ metadata }) => metadata.annotations?.[OWNER] !== undefined);
}

/** Reports each changed workload as rolled out or, if its pods do not `start`, as past its progress deadline. */
export async function finishRollouts(cluster: Cluster, starts: (workload: Obj) => boolean = () => true): Promise<void> {
  for (const workload of await workloadsIn(cluster)) {
    const { name, namespace = '', generation } = workload.metadata;
    if (valueAt(workload, ['status', 'observedGeneration']) === generation) continue;
    const status = { observedGeneration: generation, ...statusOf(workload, starts(workload)) };
    await cluster.in(namespace).patchStatus(workload, name, status, 'kube-controller-manager');
  }
}

export async function healthyFleet(env: TestEnvironment): Promise<Obj[]> {
  const { first, metadata } = env.subject;
  await env.operator.start();
  await env.home.apply(upTo(FLEET).map((nth) => env.manifest(first, { name: `${metadata.name}-${nth}` })));
  await env.until(async () => (await workloadsIn(env.cluster)).length === FLEET);
  await env.quiet();
  await finishRollouts(env.cluster);
  await env.quiet();
  return workloadsIn(env.cluster);
}

function statusOf(workload: Obj, started: boolean): object {
  const wanted = Number(valueAt(workload, ['spec', 'replicas']) ?? 1);
  const ready = started ? wanted : 0;
  if (workload.kind === DaemonSet.kind) {
    const scheduled = { desiredNumberScheduled: 1, currentNumberScheduled: 1, updatedNumberScheduled: 1 };
    return { ...scheduled, numberReady: ready, numberAvailable: ready };
  }
  const counts = { replicas: wanted, updatedReplicas: wanted, readyReplicas: ready, availableReplicas: ready };
  if (workload.kind === StatefulSet.kind) return counts;
  const progress = started
    ? { status: 'True', reason: 'NewReplicaSetAvailable' }
    : { status: 'False', reason: 'ProgressDeadlineExceeded' };
  return { ...counts, conditions: [{ type: 'Progressing', ...progress }] };
}
