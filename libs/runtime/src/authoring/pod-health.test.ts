import { Deployment, Pod, StatefulSet } from '@flotilla/kube-client/kinds';
import { expect, test } from 'vitest';
import { workloadProblems } from './pod-health.ts';

const volumes = [
  { secret: { secretName: 'there' } },
  { configMap: { name: 'spare', optional: true } },
  { secret: { secretName: 'gone' } },
];
const workload = (status) =>
  Deployment.of({
    metadata: { name: 'web' },
    spec: { selector: {}, template: { spec: { volumes } } },
    status: { observedGeneration: 1, ...status },
  });
const context = (status) => ({
  list: () => [Pod.of({ metadata: { name: 'web-1' }, status })],
  peek: (_, name) => (name === 'there' ? {} : undefined),
});
const waits = (waiting, lastState) => ({ containerStatuses: [{ state: { waiting }, lastState }] });

test.each([
  [waits({ reason: 'ImagePullBackOff', message: 'no such tag' }), 'web-1: ImagePullBackOff: no such tag'],
  [
    waits({ reason: 'CrashLoopBackOff' }, { terminated: { reason: 'OOMKilled', exitCode: 137 } }),
    'web-1: CrashLoopBackOff: OOMKilled, exit code 137',
  ],
  [{ initContainerStatuses: [{ state: { terminated: { exitCode: 2 } } }] }, 'web-1: Error, exit code 2'],
  [
    { conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message: '0/3 nodes' }] },
    'web-1: Unschedulable: 0/3 nodes',
  ],
  [waits({ reason: 'ContainerCreating' }), 'web-1: FailedMount: Secret gone does not exist'],
])('a workload that is not ready gives the reason of the pod %j', (status, cause) => {
  expect(workloadProblems(workload(), context(status))).toEqual([
    {
      state: 'waiting',
      reason: 'UnhealthyPods',
      message: `Deployment web has unhealthy pods: ${cause}`,
      object: { kind: 'Deployment', name: 'web' },
    },
  ]);
});

test('an evicted pod is no cause, and a ready workload has no problem', () => {
  const failing = waits({ reason: 'ErrImagePull' });
  expect(workloadProblems(workload(), context({ ...failing, phase: 'Failed' }))).toMatchObject([
    { reason: 'RollingOut' },
  ]);
  expect(
    workloadProblems(workload({ replicas: 1, updatedReplicas: 1, availableReplicas: 1 }), context(failing)),
  ).toEqual([]);
});

test.each([
  [{ old: {} }, 'RollingOut', true],
  [{ old: waits({ reason: 'ImagePullBackOff' }) }, 'UnhealthyPods', true],
  [{ old: { conditions: [{ type: 'Ready', status: 'True' }] } }, 'RollingOut', false],
  [{ old: {}, new: {} }, 'RollingOut', false],
])("a StatefulSet's pods %j give %s, and advice to delete the outdated one: %s", (pods, reason, advises) => {
  const set = StatefulSet.of({
    metadata: { name: 'web', generation: 3 },
    spec: { selector: {}, template: {} },
    status: { observedGeneration: 3, updateRevision: 'new' },
  });
  const list = () =>
    Object.entries(pods).map(([name, status]) =>
      Pod.of({ metadata: { name, labels: { 'controller-revision-hash': name } }, status }),
    );
  const [problem] = workloadProblems(set, { list });
  expect([problem.reason, problem.message.endsWith('if this lasts, delete old')]).toEqual([reason, advises]);
});
