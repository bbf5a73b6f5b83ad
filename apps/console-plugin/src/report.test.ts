import { ConfigMap, Pod } from '@flotilla/runtime/kinds';
import { describe, expect, test } from 'vitest';
import { configFor, deploymentWith, object, planFor } from './fixtures.ts';
import { LokiStack } from './kinds.ts';

const conditionOf = (status, wanted) => status.conditions.find(({ type }) => type === wanted);
const pod = (status, metadata = {}) =>
  object(Pod, 'web-1', { status }, { labels: { app: 'netobserv-plugin' }, ...metadata });
const waitingFor = (reason) => ({
  containerStatuses: [
    { state: { waiting: { reason } }, lastState: { terminated: { reason: 'OOMKilled', exitCode: 137 } } },
  ],
});
const unscheduled = {
  conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message: 'no nodes' }],
};
const up = deploymentWith({});
const down = deploymentWith({
  availableReplicas: 0,
  readyReplicas: 0,
  conditions: [{ type: 'Available', status: 'False' }],
});

test.each([
  ['no Deployment yet', [], 'InProgress', 'True', 'False'],
  ['an unavailable Deployment', [down, pod(waitingFor('ContainerCreating'))], 'InProgress', 'True', 'False'],
  ['an unfinished rollout', [deploymentWith({ replicas: 2 })], 'InProgress', 'True', 'False'],
  ['an unobserved generation', [deploymentWith({ observedGeneration: 0 })], 'InProgress', 'True', 'False'],
  ['a finished rollout', [up], 'Ready', 'False', 'True'],
  ['a crash, with pods left to serve', [up, pod(waitingFor('CrashLoopBackOff'))], 'Degraded', 'True', 'True'],
  ['no image', [down, pod(waitingFor('ImagePullBackOff'))], 'Degraded', 'True', 'False'],
  ['no node', [down, pod(unscheduled)], 'Degraded', 'True', 'False'],
  ['a bad pod on its way out', [up, pod(unscheduled, { deletionTimestamp: 'now' })], 'Ready', 'False', 'True'],
  [
    "the pipeline's bad pod",
    [up, pod(unscheduled, { labels: { app: 'flowlogs-pipeline' } })],
    'Ready',
    'False',
    'True',
  ],
])('%s', async (_, objects, state, waiting, ready) => {
  const { status } = await planFor({}, { objects });
  expect(status.components.plugin.state).toBe(state);
  expect([conditionOf(status, 'WaitingWebConsole').status, conditionOf(status, 'Ready').status]).toEqual([
    waiting,
    ready,
  ]);
});

test.each([
  ['WaitingWebConsole', {}, {}],
  ['ConsoleReady', { consolePlugin: { enable: false } }, { besideNetobserv: true }],
])("a pod's message cannot act on a terminal through %s", async (type, spec, flags) => {
  const name = flags.besideNetobserv ? 'netobserv-console' : 'netobserv-plugin';
  const conditions = [{ ...unscheduled.conditions[0], message: 'no \u001b[2Jnodes' }];
  const { metadata, ...body } = deploymentWith({}, { selector: { matchLabels: { app: name } } });
  const objects = [{ ...body, metadata: { ...metadata, name } }, pod({ conditions }, { labels: { app: name } })];
  const { status } = await planFor(spec, { objects, flags });
  expect(conditionOf(status, type).message).toContain('no \\u001b[2Jnodes');
});

test('unhealthy pods are counted and explained', async () => {
  const { status } = await planFor({}, { objects: [down, pod(waitingFor('CrashLoopBackOff'))] });
  expect(status.components.plugin).toMatchObject({
    reason: 'UnhealthyPods',
    desiredReplicas: 1,
    readyReplicas: 0,
    unhealthyPodCount: 1,
    podIssues: 'web-1: CrashLoopBackOff: OOMKilled, exit code 137',
  });
});

test.each([
  [[], 'web-1: FailedMount: Secret loki-ca does not exist'],
  [['pki'], undefined],
])(
  'with certificateNamespaces %j, a Secret that a pod waits for is reported as: %s',
  async (certificateNamespaces, issues) => {
    const volumes = [{ name: 'ca', secret: { secretName: 'loki-ca' } }];
    const objects = [
      deploymentWith({}, { template: { spec: { containers: [], volumes } } }),
      pod(waitingFor('ContainerCreating')),
    ];
    const { status } = await planFor({}, { objects, flags: { certificateNamespaces } });
    expect(status.components.plugin.podIssues).toBe(issues);
  },
);

test('an unused console is Ready, and other fields and conditions are left as found', async () => {
  const others = {
    components: { agent: { state: 'Ready' } },
    integrations: { loki: { state: 'Unused' } },
    namespace: 'n',
  };
  const stored = { ...others, conditions: [{ type: 'WaitingEBPFAgents', status: 'False' }] };
  const { status } = await planFor({ execution: { mode: 'OnHold' } }, { status: stored });
  expect(status).toMatchObject(others);
  expect(status.components.plugin).toMatchObject({ state: 'Unused', reason: 'ComponentUnused' });
  expect(status.conditions.map(({ type, status }) => `${type}=${status}`)).toEqual([
    'Ready=True',
    'WaitingWebConsole=Unknown',
    'WaitingEBPFAgents=False',
  ]);
});

test('under a CRD that drops status.components, a status that is otherwise current is left as it is', async () => {
  const { conditions } = (await planFor({}, { objects: [up] })).status;
  expect((await planFor({}, { objects: [up], status: { conditions } })).status).toEqual({ conditions });
  expect((await planFor({}, { objects: [down], status: { conditions } })).status).toHaveProperty('components.plugin');
});

test('a pause is no failure', async () => {
  const components = { plugin: { state: 'Ready' } };
  const { status } = await planFor({}, { status: { components }, annotations: { 'flotilla.io/paused': 'true' } });
  expect(status.components).toEqual(components);
  expect(conditionOf(status, 'Ready').reason).toBe('Paused');
});

test.each([
  [
    ['Ready', 'Other'],
    ['Ready', 'Other', 'ConsoleReady'],
  ],
  [
    ['Ready', 'ConsoleReady', 'Other'],
    ['Ready', 'ConsoleReady', 'Other'],
  ],
])('beside NetObserv, ConsoleReady is all that is written, and %j keep their order', async (before, after) => {
  const stored = { conditions: before.map((type) => ({ type, status: 'Unknown' })) };
  const { status } = await planFor(
    { consolePlugin: { enable: false } },
    { status: stored, flags: { besideNetobserv: true } },
  );
  expect(status).toEqual({
    conditions: after.map((type) =>
      expect.objectContaining({ type, status: type === 'ConsoleReady' ? 'False' : 'Unknown' }),
    ),
  });
});

describe('a LokiStack', () => {
  const spec = { loki: { mode: 'LokiStack' } };
  const ca = object(ConfigMap, 'loki-gateway-ca-bundle', { data: { 'service-ca.crt': 'a' } });
  const stack = (...conditions) => ({
    conditions: conditions.map((text) => ({ type: text.split('=')[0], status: text.split('=')[1] })),
  });
  const pods = (phases) => ({ ...stack('Ready=True'), components: { gateway: null, querier: phases } });

  test.each([
    [undefined, 'Failure', 'pending'],
    [{}, 'Ready', 'ready'],
    [stack('Ready=True', 'Degraded=False'), 'Ready', 'ready'],
    [stack('Ready=Unknown'), 'InProgress', 'pending'],
    [stack('Ready=False', 'StorageERROR=True'), 'Failure', 'pending'],
    [stack('Ready=True', 'Degraded=True'), 'Failure', 'pending'],
    [stack('Ready=True', 'Warning=True'), 'Degraded', 'ready'],
    [pods({ Ready: ['a'], Failed: [], Pending: null }), 'Ready', 'ready'],
    [pods({ Pending: ['a'] }), 'InProgress', 'pending'],
    [pods({ Unknown: ['a'] }), 'InProgress', 'pending'],
    [pods({ Failed: ['a'] }), 'Failure', 'pending'],
  ])('with status %j is %s', async (stored, state, told) => {
    const world = {
      serves: [LokiStack],
      objects: [up, ca, ...(stored ? [object(LokiStack, 'loki', { status: stored })] : [])],
    };
    const { status } = await planFor(spec, world);
    expect(status.integrations.loki.state).toBe(state);
    expect(status.components.plugin.state).toBe('Ready');
    expect(conditionOf(status, 'Ready').message.includes('LokiStack netobserv/loki')).toBe(told === 'pending');
    expect((await configFor(spec, world)).loki.status).toBe(told);
  });

  test('is missing if its API is, and forgotten in another mode', async () => {
    const { status } = await planFor(spec);
    expect(status.integrations.loki).toMatchObject({
      state: 'Failure',
      message: expect.stringContaining('loki.grafana.com'),
    });
    expect((await planFor({}, { status })).status.integrations).toBeUndefined();
  });
});
