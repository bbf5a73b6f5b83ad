import { ConfigMap, Deployment, NetworkPolicy, Pod, PodDisruptionBudget, Service } from '@flotilla/runtime/kinds';
import { runPlan } from '@flotilla/runtime/testing';
import { describe, expect, test } from 'vitest';
import { absenceController } from './absence.ts';
import {
  actions,
  agent,
  CLUSTER_ID,
  clusterVersion,
  CONFIG,
  configMap,
  FLEET_LOGIN,
  HEALTHY,
  namespace,
  NS,
  ownedBy,
  planAgent,
  reasons,
  secret,
} from './fixtures.ts';

describe('children', () => {
  const always = [
    'ConfigMap relay-cm',
    'Deployment relay',
    'Service relay',
    'Service relay-metrics',
    'ServiceMonitor relay-metrics',
    'NetworkPolicy relay-allow-only-alertmanager',
  ];
  const classic = ['Secret login', 'NetworkPolicy relay-allow-muo-communication'];
  const fleet = ['NetworkPolicy relay-allow-rhobs-alertmanager', 'NetworkPolicy relay-allow-obo-alertmanager'];
  const budget = 'PodDisruptionBudget relay-pdb';

  test.each([
    ['a classic agent', {}, [], [...classic, budget]],
    ['a fleet agent', { fleetMode: true }, [secret(FLEET_LOGIN)], [...fleet, budget]],
    ['one replica', { replicas: 1 }, [], classic],
    ['no replica', { replicas: 0 }, [], classic],
    ['more namespaces', { allowedNamespaces: ['a'] }, [], [...classic, budget, 'NetworkPolicy relay-allow-extra']],
  ])('of %s', async (_, spec, objects, more) => {
    const outcome = await planAgent(agent(spec), [...HEALTHY, ...objects]);
    const made = outcome.objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`);
    expect(made.sort()).toEqual([...always, ...more].sort());
  });

  test('unwanted ones are removed by name, since a restored one has no owner to be found by', async () => {
    expect(actions(await planAgent(agent({ replicas: 1 }), HEALTHY))).toEqual(
      expect.arrayContaining([`remove ${budget}`, ...fleet.map((policy) => `remove ${policy}`)]),
    );
  });

  test('the budget lets a drain evict pods that are not ready', async () => {
    const { find } = await planAgent(agent(), HEALTHY);
    expect(find(PodDisruptionBudget)?.spec).toMatchObject({
      minAvailable: 1,
      unhealthyPodEvictionPolicy: 'AlwaysAllow',
    });
  });

  test('the ServiceMonitor selects the metrics Service alone', async () => {
    const { find } = await planAgent(agent(), HEALTHY);
    expect(find(Service, 'relay')?.metadata.labels).toBeUndefined();
    expect(find(Service, 'relay-metrics')?.metadata.labels).toEqual({ app: 'relay' });
  });

  test.each([
    [ownedBy(), true],
    [{}, false],
  ])('that label is taken off the other Service, if it is ours (%#)', async (owner, patched) => {
    const service = Service.of({ metadata: { name: 'relay', namespace: NS, labels: { app: 'relay' }, ...owner } });
    expect(actions(await planAgent(agent(), [...HEALTHY, service])).includes('patch Service relay')).toBe(patched);
  });

  test('each allowed namespace is one peer of one rule', async () => {
    const { find } = await planAgent(agent({ allowedNamespaces: ['b', 'a', 'b'] }), HEALTHY);
    const from = ['b', 'a'].map((name) => ({
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } },
    }));
    expect(find(NetworkPolicy, 'relay-allow-extra')?.spec?.ingress).toEqual([{ from }]);
  });

  test("someone else's ConfigMap does not hold the Deployment back", async () => {
    const waitsFor = async (metadata: object) => {
      const { children = [] } = await planAgent(agent(), [...HEALTHY, configMap('relay-cm', {}, metadata)]);
      const deployment = children.find((child) => 'apply' in child && Deployment.is(child.apply));
      return deployment?.after?.map((child) => 'apply' in child && child.apply.kind);
    };
    expect(await waitsFor(ownedBy())).toEqual(['ConfigMap', 'Secret']);
    expect(await waitsFor({})).toEqual(['Secret']);
  });
});

describe('the cluster ID', () => {
  const own = { agentConfig: { ...CONFIG, clusterID: 'mine' } };
  test.each([
    ['comes from the ClusterVersion', {}, undefined, CLUSTER_ID],
    ['is the UID of kube-system without that API', {}, [], 'uid-kube-system'],
    ['can be overridden', own, undefined, 'mine'],
    ['is not overridden by an empty string', { agentConfig: { ...CONFIG, clusterID: '' } }, undefined, CLUSTER_ID],
    ['is left out in fleet mode', { ...own, fleetMode: true }, undefined, undefined],
  ])('%s', async (_, spec, serves, clusterID) => {
    const objects = HEALTHY.filter((object) => !serves || object !== clusterVersion);
    const { find } = await planAgent(agent(spec), [...objects, namespace('kube-system')], serves);
    expect(find(ConfigMap)?.data).toEqual({ ocmBaseURL: CONFIG.ocmBaseUrl, services: 'service_logs', clusterID });
  });
});

describe('refusals', () => {
  test.each([
    ['spec.replicas', agent({ replicas: -1 })],
    ['spec.replicas', agent({ replicas: 2 ** 31 })],
    ['spec.ocmAgentImage', agent({ ocmAgentImage: '' })],
    ['spec.tokenSecret', agent({ tokenSecret: 'Not/Valid' })],
    ['spec.allowedNamespaces[0]', agent({ allowedNamespaces: ['a.b'] })],
    ['spec.resources.limits.cpu', agent({ resources: { limits: { cpu: 'lots' } } })],
    ...['ocm.example', 'ftp://ocm.example', 'https://', 'https://a b', 'https://a:port'].map(
      (ocmBaseUrl) => ['spec.agentConfig.ocmBaseUrl', agent({ agentConfig: { ...CONFIG, ocmBaseUrl } })] as const,
    ),
    ['spec.agentConfig.services[1]', agent({ agentConfig: { ...CONFIG, services: ['a', 'b,c'] } })],
    ['spec.agentConfig.services[0]', agent({ agentConfig: { ...CONFIG, services: [''] } })],
    ['spec', { ...agent(), spec: undefined }],
    ['metadata.name', agent({}, { name: '1st' })],
    ['metadata.name', agent({}, { name: 'a'.repeat(56) })],
    ['metadata.namespace', agent({}, { namespace: 'tenant' })],
  ])('%s (%#)', async (field, resource) => {
    const outcome = await planAgent(resource, HEALTHY);
    expect(outcome.problems).toMatchObject([{ state: 'stalled', field }]);
    expect(outcome.children).toBeUndefined();
    expect(outcome.status).toMatchObject({ availableReplicas: 0, serviceStatus: 'Unavailable' });
    expect(outcome.status).not.toHaveProperty('serviceURL', expect.any(String));
  });

  test('an unknown service is passed on, with a warning', async () => {
    const outcome = await planAgent(
      agent({ agentConfig: { ...CONFIG, services: ['service_log', 'clusters_mgmt'] } }),
      HEALTHY,
    );
    expect(outcome.find(ConfigMap)?.data?.services).toBe('service_log,clusters_mgmt');
    expect(outcome.events).toMatchObject([
      { type: 'Warning', message: expect.stringContaining('skips service_log;') },
      { type: 'Warning', reason: 'AlertsNotAccepted' },
    ]);
    expect((await planAgent(agent(), HEALTHY)).events).toEqual([]);
  });
});

test.each([
  ['all pods available', ownedBy(), 2, { availableReplicas: 2, serviceStatus: 'Available' }, []],
  ['one of two', ownedBy(), 1, { availableReplicas: 1, serviceStatus: 'Available' }, ['RollingOut']],
  ['none', ownedBy(), undefined, { availableReplicas: 0, serviceStatus: 'Unavailable' }, ['RollingOut']],
  [
    "someone else's Deployment",
    {},
    2,
    { availableReplicas: 0, serviceStatus: 'Unavailable' },
    ['Conflict', 'RollingOut'],
  ],
])('status with %s', async (_, owner, availableReplicas, status, expected) => {
  const deployment = Deployment.of({
    metadata: { name: 'relay', namespace: NS, generation: 1, ...owner },
    spec: { replicas: 2, selector: {}, template: {} },
    status: { observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas },
  });
  const outcome = await planAgent(agent(), [...HEALTHY, deployment]);
  expect(outcome.status).toMatchObject({
    ...status,
    serviceURL: 'http://relay.agents.svc.cluster.local:8081/alertmanager-receiver',
  });
  expect(reasons(outcome)).toEqual(expected);
});

test.each([
  ['no agent', [], 1],
  ['an agent elsewhere', [agent({}, { namespace: 'tenant' })], 1],
  ['an agent, even a bad one', [agent({ replicas: -1 })], 0],
])('the absence gauge with %s', async (_, objects, value) => {
  const { gauges } = await runPlan(absenceController(NS), undefined, { objects });
  expect(gauges).toEqual([{ name: 'ocm_agent_operator_ocm_agent_resource_absent', value }]);
});

test.each([
  ['all its inputs', HEALTHY, ['UnhealthyPods']],
  ['no cluster ID', HEALTHY.filter((object) => object !== clusterVersion), ['ClusterIDMissing', 'UnhealthyPods']],
])("an agent with %s gives its pods' reason for not being ready", async (_, objects, expected) => {
  const labels = { app: 'relay' };
  const spec = { selector: { matchLabels: labels }, template: {} };
  const deployment = Deployment.of({ metadata: { name: 'relay', namespace: NS, ...ownedBy() }, spec });
  const status = { containerStatuses: [{ state: { waiting: { reason: 'ImagePullBackOff' } } }] };
  const pod = Pod.of({ metadata: { name: 'relay-1', namespace: NS, labels }, status });
  const outcome = await planAgent(agent(), [...objects, deployment, pod]);
  expect(reasons(outcome).sort()).toEqual(expected);
  expect(JSON.stringify(outcome.status)).toContain('relay-1: ImagePullBackOff');
});
