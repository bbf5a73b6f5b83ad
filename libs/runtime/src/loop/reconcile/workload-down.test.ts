import { Deployment } from '@flotilla/kube-client/kinds';
import { expect, test } from 'vitest';
import { stalled, waiting } from '../../authoring/problems.ts';
import { workloadDown } from './workload-down.ts';

const resource = { apiVersion: 'example.com/v1', kind: 'Toy', metadata: { name: 'a', namespace: 'ns' } };
const up = (availableReplicas, replicas) =>
  Deployment.of({ metadata: { name: 'a' }, spec: { replicas }, status: { availableReplicas } });
const paused = waiting('Paused', '');

test.each([
  ['no workload', [], [paused], []],
  ['one pod of three', [up(1, 3)], [paused], []],
  ['scaled to zero', [up(0, 0)], [paused], []],
  ['a successor that is starting', [up(1, 1), up(0, 1)], [paused], []],
  ['no pod, under a pause', [up(0, 3)], [paused], ['Paused']],
  [
    'no pod, and a worse problem',
    [up(0, 3)],
    [stalled('Conflict', ''), waiting('UnhealthyPods', '')],
    ['UnhealthyPods'],
  ],
])('%s', (_, workloads, problems, reasons) => {
  expect(workloadDown(resource, workloads, problems).map(({ labels }) => labels.reason)).toEqual(reasons);
});
