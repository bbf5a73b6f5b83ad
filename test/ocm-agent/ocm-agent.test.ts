import { secretData } from '@flotilla/runtime';
import {
  ClusterVersion,
  ConfigMap,
  Deployment,
  NetworkPolicy,
  Pod,
  PodDisruptionBudget,
  Secret,
  Service,
  ServiceMonitor,
} from '@flotilla/runtime/kinds';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { Api, type Cluster, eventually, type Objects, type OperatorProcess, startCluster } from '../harness/index.ts';
import {
  agent,
  childrenOfOriginal,
  ClusterProxy,
  FLEET_LOGIN,
  NotificationRecord,
  NS,
  OcmAgent,
  openShift,
  pullSecret,
  pullSecretWith,
  urlOf,
} from './objects.ts';

const CHILD_KINDS = [Secret, ConfigMap, Deployment, Service, ServiceMonitor, PodDisruptionBudget, NetworkPolicy];
const ORIGINAL = 'ocm-agent-operator';
const BUNDLE = 'trusted-ca-bundle';

let cluster: Cluster;
let agents: Objects;
let monitoring: Objects;
let operator: OperatorProcess;

beforeAll(async () => {
  cluster = await startCluster();
  [agents, monitoring] = [cluster.in(NS), cluster.in('openshift-monitoring')];
  await cluster.installStandIns(ClusterVersion, ClusterProxy, ServiceMonitor);
  await cluster.installChart('ocm-agent');
  await cluster.apply(openShift);
  operator = await cluster.startOperator('ocm-agent');
});
afterAll(() => cluster.stop());

// Agents share one namespace and two ConfigMaps, so each test must leave nothing behind.
afterEach(async () => {
  for (const { metadata } of await agents.list(OcmAgent)) await agents.delete(OcmAgent, metadata.name);
  await eventually(async () => {
    expect(await agents.list(OcmAgent)).toEqual([]);
    expect((await children()).filter(({ metadata }) => metadata.ownerReferences)).toEqual([]);
    expect(await receiver()).toBeUndefined();
  });
  for (const child of await children()) await agents.delete(child, child.metadata.name);
});

async function children() {
  const all = await Promise.all(CHILD_KINDS.map(({ apiVersion, kind }) => agents.list({ apiVersion, kind })));
  return all.flat().filter(({ metadata }) => metadata.name !== 'kube-root-ca.crt');
}
const uids = async () =>
  Object.fromEntries((await children()).map(({ kind, metadata }) => [`${kind} ${metadata.name}`, metadata.uid]));
const receiver = async () => (await monitoring.find(ConfigMap, 'ocm-agent'))?.data?.serviceURL;
const bundleOwners = async () =>
  (await agents.get(ConfigMap, BUNDLE)).metadata.ownerReferences
    ?.map(({ name, controller }) => [name, controller])
    .sort();
const podOf = async (name: string) => (await agents.get(Deployment, name)).spec?.template;
const becomes = (read: () => Promise<unknown>, value: unknown) =>
  eventually(async () => expect(await read()).toEqual(value));
const reports = (name: string, reason: string, text = '') =>
  eventually(async () =>
    expect(await agents.condition(OcmAgent, name)).toMatchObject({ reason, message: expect.stringContaining(text) }),
  );
const gauges = async () =>
  (await operator.metrics())
    .split('\n')
    .filter((line) => line.startsWith('ocm_agent_operator_'))
    .sort();

test("the original's agents are taken over one at a time, in place, and their leftovers go", async () => {
  const paused = { annotations: { 'flotilla.io/paused': 'true' }, finalizers: ['ocmagent.managed.openshift.io'] };
  await operator.stop();
  const [classic] = await agents.update(
    [agent('classic', {}, paused), agent('fleet', { fleetMode: true }, paused)],
    'kubectl',
  );
  if (!classic) throw new Error('The agent was not stored');
  await agents.update(childrenOfOriginal(classic), ORIGINAL);
  const [login] = await agents.update(
    Secret.of({ metadata: { name: 'fleet-token' }, stringData: FLEET_LOGIN }),
    ORIGINAL,
  );
  const restarted = { 'kubectl.kubernetes.io/restartedAt': 'yesterday' };
  await agents.patch(Deployment, 'classic', { spec: { template: { metadata: { annotations: restarted } } } });
  await agents.patch(Service, 'classic', { metadata: { labels: { app: 'classic' } } });
  const before = await uids();
  const route = await monitoring.get(ConfigMap, 'ocm-agent');

  const writes = await operator.writesDuring(async () => {
    await operator.start();
    await reports('classic', 'Paused');
  });
  expect(writes.filter(({ resource }) => resource !== 'ocmagents/status' && resource !== 'events')).toEqual([]);

  const unpause = { metadata: { annotations: { 'flotilla.io/paused': null } } };
  await agents.patch(OcmAgent, 'classic', unpause);
  await reports('classic', 'RollingOut');
  const unwanted = [
    'Secret former-token',
    'PodDisruptionBudget classic-pdb',
    'NetworkPolicy classic-allow-obo-alertmanager',
  ];
  await eventually(async () => {
    const after = await uids();
    for (const [child, uid] of Object.entries(before))
      expect(after[child], child).toBe(unwanted.includes(child) ? undefined : uid);
  });
  expect(await agents.get(Secret, 'classic-token')).toMatchObject({
    metadata: { ownerReferences: [{ name: 'classic', controller: true }] },
    data: secretData({ access_token: 'Zmlyc3Q=' }),
  });
  expect((await agents.get(ConfigMap, 'classic-cm')).data).not.toHaveProperty('retired');
  expect((await agents.get(Service, 'classic')).metadata.labels?.app).toBeUndefined();
  const pod = await podOf('classic');
  expect(pod?.spec?.volumes?.map(({ name }) => name).sort()).toEqual(['classic-cm', 'classic-token', BUNDLE]);
  expect(pod?.metadata?.annotations).toMatchObject(restarted);
  await becomes(bundleOwners, [
    ['classic', undefined],
    ['fleet', undefined],
  ]);
  expect((await agents.get(ConfigMap, BUNDLE)).data).toEqual({ 'ca-bundle.crt': 'injected' });
  expect((await monitoring.get(ConfigMap, 'ocm-agent')).metadata.uid).toBe(route.metadata.uid);
  expect(await agents.find(Deployment, 'fleet')).toBeUndefined();

  await agents.patch(OcmAgent, 'fleet', unpause);
  await reports('fleet', 'RollingOut');
  await agents.patch(OcmAgent, 'fleet', { spec: { fleetMode: false } });
  await reports('fleet', 'CredentialsMissing', 'access_token');
  expect(await agents.get(Secret, 'fleet-token')).toEqual(login);
});

test('a login that the agent cannot use is named, and reaches no agent that has worked', async () => {
  await agents.apply(agent('relay'));
  await reports('relay', 'RollingOut');
  await operator.settled(500);
  const { generation } = (await agents.get(Deployment, 'relay')).metadata;
  const pods = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  await agents.patchStatus(Deployment, 'relay', { observedGeneration: generation, ...pods });
  await reports('relay', 'Reconciled');
  const files = () =>
    Promise.all([podOf('relay'), agents.get(ConfigMap, 'relay-cm'), agents.get(Secret, 'relay-token')]);
  const before = await files();

  await cluster.apply(pullSecretWith('not-base64'));
  await reports('relay', 'LoginMalformed', "The pull secret's token is not standard base64");
  await agents.patch(OcmAgent, 'relay', { spec: { agentConfig: { clusterID: 'internal' } } });
  await cluster.apply(pullSecretWith('Zmlyc3Q='));
  await reports('relay', 'LoginMalformed', 'clusterID is not a UUID');
  await agents.patch(OcmAgent, 'relay', { spec: { agentConfig: { clusterID: null } } });
  await reports('relay', 'Reconciled');
  expect(await files()).toEqual(before);
});

test('after a restore from backup every child is owned again, and the last good token and the CAs survive', async () => {
  await agents.apply(agent('relay', { replicas: 2 }));
  await reports('relay', 'RollingOut');
  await agents.patch(ConfigMap, BUNDLE, { data: { 'ca-bundle.crt': 'injected' } }, 'injector');
  await operator.settled(500);
  await operator.stop();

  const saved = [...(await children()), await monitoring.get(ConfigMap, 'ocm-agent')];
  await agents.patch(OcmAgent, 'relay', { metadata: { finalizers: null } });
  await agents.delete(OcmAgent, 'relay');
  await monitoring.delete(ConfigMap, 'ocm-agent');
  await becomes(children, []);
  const restored = saved.map(({ metadata: { name, namespace, labels, annotations }, ...body }) => ({
    ...body,
    metadata: { name, namespace, labels, annotations },
    status: undefined,
  }));
  await agents.update([...restored, agent('relay')], 'backup-tool');
  await cluster.apply(pullSecret('not restored yet'));
  const { 'PodDisruptionBudget relay-pdb': budget, ...wanted } = await uids();
  expect(budget).toBeDefined();
  const route = await monitoring.get(ConfigMap, 'ocm-agent');

  await operator.start();
  await becomes(uids, wanted);
  const owner = (await agents.get(OcmAgent, 'relay')).metadata.uid;
  await eventually(async () => {
    for (const { metadata } of await children())
      expect(metadata.ownerReferences, metadata.name).toMatchObject([{ uid: owner }]);
  });
  expect((await agents.get(Secret, 'relay-token')).data).toEqual(secretData({ access_token: 'Zmlyc3Q=' }));
  expect((await agents.get(ConfigMap, BUNDLE)).data).toEqual({ 'ca-bundle.crt': 'injected' });
  expect((await monitoring.get(ConfigMap, 'ocm-agent')).metadata.uid).toBe(route.metadata.uid);
  await cluster.apply(pullSecretWith('Zmlyc3Q='));
});

test('an agent that is restored before the Secret that its user provided waits for it', async () => {
  const token = Secret.of({ metadata: { name: 'relay-token' }, stringData: { access_token: 'mine' } });
  await agents.apply([token, agent('relay')]);
  await reports('relay', 'RollingOut');
  const { annotations } = (await agents.get(OcmAgent, 'relay')).metadata;
  await agents.delete(OcmAgent, 'relay');
  await becomes(async () => Object.keys(await uids()), ['Secret relay-token']);
  await agents.delete(Secret, 'relay-token');

  await agents.apply(agent('relay', {}, { annotations }));
  await reports('relay', 'CredentialsMissing', 'was provided there');
  expect(await agents.find(Secret, 'relay-token')).toBeUndefined();
  await agents.apply(token);
  await reports('relay', 'RollingOut');
  expect((await agents.get(Secret, 'relay-token')).data).toEqual(secretData({ access_token: 'mine' }));
});

test('a provided Secret is waited for through its absence and a typo, until the spec asks for the pull secret', async () => {
  const token = Secret.of({ metadata: { name: 'relay-token' }, stringData: { access_token: 'mine' } });
  await agents.apply([token, agent('relay')]);
  await reports('relay', 'RollingOut');
  const pod = await podOf('relay');

  await agents.patch(OcmAgent, 'relay', { spec: { tokenSecret: 'relay-tokn' } });
  await reports('relay', 'CredentialsMissing', 'in Secret relay-token');
  await agents.patch(OcmAgent, 'relay', { spec: { tokenSecret: 'relay-token' } });
  await reports('relay', 'RollingOut');

  // Only the status is left to tell, as version 0.1.0 stored it.
  await operator.stop();
  await agents.patch(OcmAgent, 'relay', { metadata: { annotations: null } });
  await agents.delete(Secret, 'relay-token');
  await operator.start();
  await reports('relay', 'CredentialsMissing', 'was provided there');
  await agents.apply(agent('second', { tokenSecret: 'relay-token' }));
  await reports('second', 'CredentialsMissing', 'OcmAgent relay');
  expect(await agents.list(Secret)).toEqual([]);
  expect(await podOf('relay')).toEqual(pod);

  await agents.patch(OcmAgent, 'relay', { spec: { tokenSource: 'PullSecret' } });
  for (const name of ['relay', 'second']) await reports(name, 'RollingOut');
  expect((await agents.get(Secret, 'relay-token')).data).toEqual(secretData({ access_token: 'Zmlyc3Q=' }));

  await agents.delete(OcmAgent, 'relay');
  await eventually(async () =>
    expect((await agents.get(Secret, 'relay-token')).metadata.ownerReferences).toMatchObject([{ name: 'second' }]),
  );
});

test("a Secret that is applied over the operator's becomes the user's, while a stray edit is undone", async () => {
  const names = ['server', 'client', 'stated', 'stray'];
  const token = (name: string) =>
    Secret.of({ metadata: { name: `${name}-token` }, stringData: { access_token: 'mine' } });
  const dataOf = async (name: string) => (await agents.get(Secret, `${name}-token`)).data;
  await agents.apply(names.map((name) => agent(name)));
  for (const name of names) await reports(name, 'RollingOut');

  await agents.apply(token('server'));
  await cluster.kubectl('apply', '-n', NS, '-f', cluster.writeFile('token.json', JSON.stringify(token('client'))));
  await agents.patch(OcmAgent, 'stated', { spec: { tokenSource: 'Provided' } });
  await reports('stated', 'CredentialsMissing', "holds the cluster's token");
  for (const name of ['stated', 'stray']) await agents.patch(Secret, `${name}-token`, token(name));
  await becomes(() => dataOf('stray'), secretData({ access_token: 'Zmlyc3Q=' }));
  await operator.settled();

  for (const name of names) await agents.delete(OcmAgent, name);
  await becomes(
    async () => Object.keys(await uids()),
    ['Secret client-token', 'Secret server-token', 'Secret stated-token'],
  );
  for (const name of names.slice(0, 3)) expect(await dataOf(name), name).toEqual(secretData({ access_token: 'mine' }));
});

test('classic agents pass the alerts on, and share one CA bundle to the last', async () => {
  await agents.apply([agent('a'), agent('b'), agent('c')]);
  await becomes(receiver, urlOf('a'));
  await becomes(
    bundleOwners,
    ['a', 'b', 'c'].map((name) => [name, undefined]),
  );
  const { uid } = (await agents.get(ConfigMap, BUNDLE)).metadata;

  await monitoring.patch(ConfigMap, 'ocm-agent', {
    metadata: { annotations: null },
    data: { serviceURL: urlOf('a'), stray: 'key' },
  });
  await becomes(async () => (await monitoring.get(ConfigMap, 'ocm-agent')).data, { serviceURL: urlOf('a') });

  await reports('a', 'RollingOut');
  await agents.delete(OcmAgent, 'a');
  await becomes(() => agents.find(OcmAgent, 'a'), undefined);
  expect(await receiver()).toBe(urlOf('b'));

  await agents.patch(OcmAgent, 'b', { spec: { fleetMode: true } });
  await becomes(receiver, urlOf('c'));
  await agents.delete(OcmAgent, 'c', 'Foreground');
  await becomes(receiver, undefined);
  await becomes(bundleOwners, [['b', undefined]]);
  expect((await agents.get(ConfigMap, BUNDLE)).metadata.uid).toBe(uid);
});

test('a switch to fleet mode waits for credentials, which then outlive the agent', async () => {
  await agents.apply(agent('relay'));
  await reports('relay', 'RollingOut');
  const classic = await podOf('relay');

  await agents.patch(OcmAgent, 'relay', { spec: { fleetMode: true } });
  await reports('relay', 'CredentialsMissing', 'OA_OCM_CLIENT_ID');
  expect(await podOf('relay')).toEqual(classic);
  expect((await agents.get(ConfigMap, 'relay-cm')).data).toHaveProperty('clusterID');
  expect(await agents.find(NetworkPolicy, 'relay-allow-muo-communication')).toBeDefined();

  await agents.patch(Secret, 'relay-token', { stringData: FLEET_LOGIN });
  await reports('relay', 'RollingOut');
  expect((await podOf('relay'))?.spec?.containers[0]?.command).toContain('--fleet-mode');
  expect((await agents.get(ConfigMap, 'relay-cm')).data).not.toHaveProperty('clusterID');
  expect(await agents.find(NetworkPolicy, 'relay-allow-muo-communication')).toBeUndefined();

  await agents.delete(OcmAgent, 'relay');
  await becomes(async () => Object.keys(await uids()), ['Secret relay-token']);
  expect((await agents.get(Secret, 'relay-token')).data).toMatchObject(secretData(FLEET_LOGIN));
});

test("other people's objects are named, and untouched to the end", async () => {
  const theirs = await agents.apply([
    ...['relay', 'relay-cm', BUNDLE].map((name) => ConfigMap.of({ metadata: { name }, data: { their: 'data' } })),
    PodDisruptionBudget.of({ metadata: { name: 'relay-pdb' }, spec: { minAvailable: 3 } }),
    ConfigMap.of({
      metadata: { name: 'ocm-agent', namespace: monitoring.namespace },
      data: { serviceURL: urlOf('relay') },
    }),
  ]);
  await agents.apply(agent('relay'));
  await eventually(async () => {
    const { message } = await agents.condition(OcmAgent, 'relay');
    expect(message).toContain('relay-cm');
    expect(message).toContain('openshift-monitoring/ocm-agent');
    await agents.get(Deployment, 'relay');
  });

  await agents.delete(OcmAgent, 'relay');
  await becomes(() => agents.find(Deployment, 'relay'), undefined);
  for (const object of theirs)
    expect(await agents.get(object, object.metadata.name, object.metadata.namespace)).toEqual(object);
  await monitoring.delete(ConfigMap, 'ocm-agent');
});

test('the gauges follow the pull secret and the agents, and nothing quotes the Secret', async () => {
  const absent = (value: number) => `ocm_agent_operator_ocm_agent_resource_absent ${value}`;
  const invalid = (value: number) => `ocm_agent_operator_pull_secret_invalid{ocmagent_name="relay"} ${value}`;
  await becomes(gauges, [absent(1)]);
  await agents.apply(agent('relay'));
  await reports('relay', 'RollingOut');
  await becomes(gauges, [absent(0), invalid(0)]);

  await cluster.apply(pullSecret('{"auths": MARKER'));
  await reports('relay', 'PullSecretUnusable', 'pull-secret');
  await becomes(gauges, [absent(0), invalid(1)]);
  expect(operator.log() + (await cluster.kubectl('get', 'ocmagents,events', '-A', '-o', 'json'))).not.toContain(
    'MARKER',
  );

  await agents.delete(OcmAgent, 'relay');
  await becomes(gauges, [absent(1)]);
  await cluster.apply(pullSecretWith('Zmlyc3Q='));
});

test('a record item is removed when it expires, by one write, and only in the agent namespace', async () => {
  const item = (hostedClusterID: string, expiresInMs: number) => ({
    hostedClusterID,
    firingNotificationSentCount: 1,
    resolvedNotificationSentCount: 1,
    lastTransitionTime: new Date(Date.now() - 360 * 3_600_000 + expiresInMs).toISOString(),
  });
  const statusOf = (notificationRecordItems: object[]) => ({
    managementCluster: 'hub',
    notificationRecordByName: [{ notificationName: 'audit', resendWait: 0, notificationRecordItems }],
  });
  const [soon, inAYear] = [item('soon', 2000), item('later', 365 * 24 * 3_600_000)];
  const record = {
    ...NotificationRecord,
    metadata: { name: 'hub' },
    status: statusOf([soon, inAYear, { ...soon, hostedClusterID: 'too' }]),
  };
  const writes = await operator.writesDuring(async () => {
    await cluster.apply(record);
    await agents.apply(record);
    await becomes(async () => (await agents.get(NotificationRecord, 'hub')).status, statusOf([inAYear]));
  }, 500);
  expect(writes.filter(({ name }) => name === 'hub')).toMatchObject([
    { resource: 'managedfleetnotificationrecords/status', namespace: NS },
  ]);
  expect((await cluster.get(NotificationRecord, 'hub')).status).toEqual(record.status);
});

test('an expired item that is not resolved stays until its template turns out to be a service log', async () => {
  const item = (hostedClusterID: string, resolvedNotificationSentCount: number) => ({
    hostedClusterID,
    firingNotificationSentCount: 1,
    resolvedNotificationSentCount,
    lastTransitionTime: '2020-01-01T00:00:00Z',
  });
  const group = {
    notificationName: 'oidc',
    resendWait: 0,
    notificationRecordItems: [item('limited', 0), item('lifted', 1)],
  };
  const items = async () =>
    (await agents.get(NotificationRecord, 'east')).status.notificationRecordByName[0].notificationRecordItems;
  const status = { managementCluster: 'east', notificationRecordByName: [group] };
  await agents.apply({ ...NotificationRecord, metadata: { name: 'east' }, status });
  await becomes(items, [item('limited', 0)]);

  const fleetNotification = { name: 'oidc', summary: 's', notificationMessage: 'm', severity: 'Info', resendWait: 0 };
  await agents.apply({
    ...NotificationRecord,
    kind: 'ManagedFleetNotification',
    metadata: { name: 'template' },
    spec: { fleetNotification },
  });
  await becomes(items, []);
});

test('a drain may evict pods that are not ready', async () => {
  await agents.apply(agent('relay', { replicas: 2 }));
  await eventually(() => agents.get(PodDisruptionBudget, 'relay-pdb'));
  const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'False' }] };
  const spec = { serviceAccountName: 'ocm-agent', containers: [{ name: 'agent', image: 'agent' }] };
  await agents.apply(Pod.of({ metadata: { name: 'crashing', labels: { app: 'relay' } }, spec, status }));
  const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'crashing' } };
  await cluster.api.request('POST', `/api/v1/namespaces/${NS}/pods/crashing/eviction`, eviction);
  await becomes(() => agents.find(Pod, 'crashing'), undefined);
});

test('outside its namespace the operator may read the pull secret and no other, and that is enough', async () => {
  expect(operator.requests().filter(({ code }) => code === 403)).toEqual([]);

  const api = new Api(await cluster.credentialsOf(operator.launch.user.replace(/.*:/, ''), 'operators'));
  const config = '/api/v1/namespaces/openshift-config';
  await expect(api.request('GET', `${config}/secrets/pull-secret`)).resolves.toHaveProperty('data');
  for (const path of [
    '/api/v1/secrets',
    `${config}/secrets`,
    `${config}/secrets/other`,
    '/api/v1/namespaces/operators/secrets',
    '/api/v1/namespaces/openshift-monitoring/configmaps',
    '/apis/apps/v1/namespaces/default/deployments',
  ]) {
    await expect(api.request('GET', path), path).rejects.toThrow('403');
  }
  await expect(api.request('DELETE', `${config}/secrets/pull-secret?dryRun=All`)).rejects.toThrow('403');
  api.disconnect();
});

test("shards agree on the two ConfigMaps, and neither fills a Secret that the other's agent provides", async () => {
  await operator.stop();
  const shards = await Promise.all(
    ['east', 'west'].map((name) => cluster.startOperator('ocm-agent', { args: [`--watch-label-selector=at=${name}`] })),
  );
  try {
    const at = (name: string) => ({ labels: { at: name } });
    await agents.apply([agent('a', {}, at('east')), agent('b', { tokenSource: 'Provided' }, at('west'))]);
    await agents.apply(agent('c', { tokenSecret: 'b-token' }, at('east')));
    await reports('c', 'CredentialsMissing', 'OcmAgent b');
    await reports('a', 'RollingOut');
    await becomes(async () => (await bundleOwners())?.length, 3);
    await becomes(receiver, urlOf('a'));
    await agents.delete(OcmAgent, 'a');
    await becomes(receiver, urlOf('b'));
    for (const shard of shards) await shard.settled();
    expect(await shards[0]?.writesDuring(() => Promise.resolve(), 1000)).toEqual([]);
  } finally {
    await Promise.all(shards.map((shard) => shard.stop()));
    await operator.start();
  }
});

// Last, since it leaves the operator without rights.
test('deletion ends when the rights in the agent namespace have gone first, as they do with that namespace', async () => {
  await agents.apply(agent('relay'));
  await reports('relay', 'RollingOut');
  await operator.stop();
  await cluster.kubectl('delete', 'rolebindings', '--all', '-n', NS);
  await agents.delete(OcmAgent, 'relay');
  operator.spawn();
  await becomes(() => agents.list(OcmAgent), []);
  expect(await receiver()).toBeUndefined();
});
