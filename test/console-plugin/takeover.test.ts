// One cluster that has the original's CRD, from the day of the migration on. Each test starts where the last ended.
import { ConfigMap, Deployment, Namespace, Secret, Service } from '@flotilla/kube-client/kinds';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { FlowCollector } from '../../apps/console-plugin/src/api.ts';
import { ConsolePlugin } from '../../apps/console-plugin/src/kinds.ts';
import { eventually, startCluster } from '../harness/index.ts';
import { collector, condition, COPYING, IMAGE, NAMESPACE, ORIGINAL_CRD, originals, SOURCE } from './netobserv.ts';

let cluster, home, operator, adopted, pipeline, namespace;

const reread = (objects) => Promise.all(objects.map((object) => home.find(object, object.metadata.name)));
const change = (spec) => cluster.patch(FlowCollector, 'cluster', { spec });
const status = async () => (await cluster.get(FlowCollector, 'cluster')).status;
const image = async () => (await home.get(Deployment, 'netobserv-plugin')).spec.template.spec.containers[0].image;
const reaches = (expected) =>
  eventually(async () => expect((await status()).components.plugin).toMatchObject(expected));

beforeAll(async () => {
  cluster = await startCluster();
  home = cluster.in(NAMESPACE);
  await cluster.apply(ORIGINAL_CRD);
  await cluster.installStandIns(ConsolePlugin);
  const spec = { ...COPYING, consolePlugin: { unmanagedReplicas: true, advanced: { register: false } } };
  const before = { components: { agent: { state: 'Ready' } }, conditions: [condition('WaitingEBPFAgents', 'False')] };
  const [owner] = await cluster.update([collector(spec, before), SOURCE], 'manager');
  adopted = await cluster.update(originals(owner).console, 'manager');
  await cluster.update(originals(owner).shared, 'manager');
  pipeline = await cluster.update(originals(owner).pipeline, 'manager');
  namespace = await cluster.patch(Namespace, NAMESPACE, { metadata: { labels: { team: 'network' } } });
  await cluster.patch(FlowCollector, 'cluster', { metadata: { annotations: { 'flotilla.io/paused': 'true' } } });
  await cluster.installChart('console-plugin');
  operator = await cluster.startOperator('console-plugin');
});
afterAll(() => cluster?.stop());

test('while paused, nothing is taken over', async () => {
  await eventually(async () => expect((await cluster.condition(FlowCollector, 'cluster')).reason).toBe('Paused'));
  expect(await reread(adopted)).toEqual(adopted);
});

test("the console's objects are adopted in place, and lose what is no longer wanted", async () => {
  await cluster.patch(FlowCollector, 'cluster', { metadata: { annotations: null } });
  await reaches({ state: 'InProgress', desiredReplicas: 4 });
  const uids = (objects) => objects.map(({ metadata }) => metadata.uid);
  expect(uids(await reread(adopted))).toEqual(uids(adopted));
  expect(Object.keys((await home.get(ConfigMap, 'console-plugin-config')).data)).toEqual(['config.yaml']);
  expect((await home.get(Service, 'netobserv-plugin')).spec.ports).toMatchObject([{ port: 9001 }]);
  expect((await home.get(Deployment, 'netobserv-plugin')).spec.template.spec.nodeSelector).toBeUndefined();
  expect((await home.get(Secret, 'loki-ca')).data).toEqual({ 'ca.crt': SOURCE.data['ca.crt'] });
  expect(await image()).toBe(IMAGE);
  expect(await reread(pipeline)).toEqual(pipeline);
  expect(await cluster.get(Namespace, NAMESPACE)).toEqual(namespace);
});

test('a CRD that prunes observedGeneration causes no writes at rest, nor on a restart', async () => {
  await operator.settled();
  expect(await operator.writesDuring(() => operator.restart(), 2000)).toEqual([]);
  const stored = await status();
  expect(stored.observedGeneration).toBeUndefined();
  expect(stored.components.agent).toEqual({ state: 'Ready' });
  expect(stored.conditions).toContainEqual(condition('WaitingEBPFAgents', 'False'));
});

test('a bad duration, which that CRD lets in, stalls and leaves the console as it is', async () => {
  const running = await reread(adopted);
  await change({ loki: { readTimeout: 'soon' } });
  await reaches({ state: 'Failure', message: expect.stringContaining('spec.loki.readTimeout') });
  expect(await reread(adopted)).toEqual(running);
  await change({ loki: { readTimeout: null } });
  await reaches({ state: 'InProgress' });
});

test.each([
  [{ execution: { mode: 'OnHold' } }, { execution: null }],
  [{ consolePlugin: { enable: false } }, { consolePlugin: { enable: null } }],
])("%j removes the console's objects, and none of the pipeline's", async (off, on) => {
  await change(off);
  await reaches({ state: 'Unused' });
  expect((await reread(adopted)).filter(Boolean)).toEqual([]);
  expect(await cluster.list(ConsolePlugin)).toEqual([]);
  expect(await reread(pipeline)).toEqual(pipeline);
  expect(await home.find(Secret, 'loki-ca')).toBeDefined();
  await change(on);
  await reaches({ state: 'InProgress' });
  expect(await image()).toBe(IMAGE);
});

test('with its API and all its objects gone, a plugin does not come back without its login', async () => {
  await operator.stop();
  await cluster.kubectl('delete', 'crd', 'consoleplugins.console.openshift.io');
  for (const object of adopted) await home.delete(object, object.metadata.name);
  await operator.start();
  await reaches({ state: 'Failure', reason: 'ConsolePluginAPIMissing' });
  expect((await reread(adopted)).filter(Boolean)).toEqual([]);
  await cluster.installStandIns(ConsolePlugin);
  await reaches({ state: 'InProgress' });
});

test('beside NetObserv, a ConsolePlugin that has gone back to it is left alone', async () => {
  await operator.stop();
  const theirs = await reread(adopted);
  await change({ consolePlugin: { enable: false } });
  await cluster.installChart('console-plugin', { values: { besideNetObserv: true } });
  operator = await cluster.startOperator('console-plugin');
  const backend = async () => (await cluster.get(ConsolePlugin, 'netobserv-plugin')).spec.backend.service.name;
  await eventually(async () => expect(await backend()).toBe('netobserv-console'));
  await eventually(() => home.get(Deployment, 'netobserv-console'));

  await operator.stop();
  await change({ consolePlugin: { enable: true } });
  await cluster.patch(
    ConsolePlugin,
    'netobserv-plugin',
    { spec: { backend: { service: { name: 'netobserv-plugin' } } } },
    'manager',
  );
  await operator.start();
  await eventually(async () =>
    expect((await cluster.condition(FlowCollector, 'cluster', 'ConsoleReady')).status).toBe('True'),
  );
  expect(await home.find(Deployment, 'netobserv-console')).toBeUndefined();
  expect(await home.find(Secret, 'netobserv-console-loki-ca')).toBeUndefined();
  expect(await backend()).toBe('netobserv-plugin');
  expect(await reread([...theirs, ...pipeline])).toEqual([...theirs, ...pipeline]);
});

test('in a hand-back, the console runs until its ConsolePlugin is gone', async () => {
  await change({ consolePlugin: { enable: false } });
  const plugin = () => cluster.get(ConsolePlugin, 'netobserv-plugin');
  await eventually(async () => expect((await plugin()).spec.backend.service.name).toBe('netobserv-console'));
  await eventually(() => home.get(Deployment, 'netobserv-console'));
  await cluster.patch(ConsolePlugin, 'netobserv-plugin', { metadata: { finalizers: ['example.com/slow'] } });

  await change({ consolePlugin: { enable: true } });
  await eventually(async () => expect((await plugin()).metadata.deletionTimestamp).toBeDefined());
  await operator.settled();
  const ours = async () =>
    (await Promise.all([Deployment, Service].map((kind) => home.find(kind, 'netobserv-console')))).filter(Boolean);
  expect(await ours()).toHaveLength(2);

  await cluster.patch(ConsolePlugin, 'netobserv-plugin', { metadata: { finalizers: null } });
  await eventually(async () => expect(await ours()).toEqual([]));
});
