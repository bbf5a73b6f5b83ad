import { DaemonSet, Deployment, StatefulSet } from '@flotilla/kube-client/kinds';
import { describe, expect, it } from 'vitest';
import { conditionsFor, withConditions } from './conditions.ts';
import { reconciling, stalled, waiting } from './problems.ts';
import { rollout } from './rollout.ts';

const at = (second) => new Date(Date.UTC(2030, 0, 1, 0, 0, second));
const brief = (conditions) =>
  conditions.map(({ type, status, reason, message }) => `${type}=${status} ${reason}: ${message}`);

describe('conditions', () => {
  it.each([
    [[], ['Ready=True Reconciled: Up to date']],
    [[reconciling('R', 'r')], ['Ready=False R: r', 'Reconciling=True R: r']],
    [[reconciling('R', 'r'), waiting('W', 'w')], ['Ready=False W: w']],
    [
      [reconciling('R', 'r'), waiting('W', 'w'), stalled('S', 's')],
      ['Ready=False S: s; w', 'Stalled=True S: s; w'],
    ],
  ])('for %j', (problems, expected) => {
    expect(brief(conditionsFor(problems, 1, at(0)))).toEqual(expected);
  });

  it("move the transition time only with the status, and keep other writers' entries behind ours", () => {
    const first = withConditions({ conditions: [{ type: 'Theirs' }] }, conditionsFor([stalled('S', 's')], 1, at(1)), 1);
    const second = withConditions(first, conditionsFor([waiting('W', 'w')], 2, at(2)), 2);
    expect(second).toMatchObject({
      observedGeneration: 2,
      conditions: [{ type: 'Ready', reason: 'W', lastTransitionTime: '2030-01-01T00:00:01Z' }, { type: 'Theirs' }],
    });
    expect(withConditions(second, conditionsFor([], 2, at(3)), 2).conditions[0].lastTransitionTime).toBe(
      '2030-01-01T00:00:03Z',
    );
  });
});

describe('rollout', () => {
  const workload = (kind, status) =>
    kind.of({
      metadata: { name: 'w', generation: 2 },
      spec: { replicas: 2 },
      status: { observedGeneration: 2, ...status },
    });
  const done = { replicas: 2, updatedReplicas: 2, availableReplicas: 2 };
  const quota = [{ type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate', message: 'exceeded quota' }];

  it.each([
    ['no workload', undefined, /not been created/],
    ['an old generation', workload(Deployment, { ...done, observedGeneration: 1 }), /not been picked up/],
    ['an old pod left', workload(Deployment, { ...done, replicas: 3 }), /^reconciling/],
    ['a full quota', workload(Deployment, { conditions: quota }), /^waiting.*exceeded quota/],
    [
      'a paused Deployment',
      { ...workload(Deployment, { ...done, updatedReplicas: 0 }), spec: { replicas: 2, paused: true } },
      /^waiting.*it is paused/,
    ],
    ['a paused one that is up to date', { ...workload(Deployment, done), spec: { replicas: 2, paused: true } }, /^$/],
    ...[{ type: 'OnDelete' }, { rollingUpdate: { partition: 1 } }].map((updateStrategy) => [
      `a StatefulSet with ${JSON.stringify(updateStrategy)}`,
      { ...workload(StatefulSet, { replicas: 2, readyReplicas: 2 }), spec: { replicas: 2, updateStrategy } },
      /^waiting.*(OnDelete|partition 1)/,
    ]),
    ['a finished Deployment', workload(Deployment, done), /^$/],
    ['a finished StatefulSet', workload(StatefulSet, { replicas: 2, updatedReplicas: 2, readyReplicas: 2 }), /^$/],
    [
      'a DaemonSet one short',
      workload(DaemonSet, { desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 2 }),
      /3 of 3 pods updated and 2/,
    ],
  ])('%s', (_, stored, expected) => {
    expect(
      rollout(stored)
        .map(({ state, message }) => `${state} ${message}`)
        .join(),
    ).toMatch(expected);
  });
});

it('no control character gets into a message', () => {
  expect(conditionsFor([stalled('X', 'a\x1b\nb')], 1, new Date(0))[0].message).toBe('a\\u001b b');
});
