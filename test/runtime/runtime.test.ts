// The runtime's promises, shown on the small operator in test/website.
import { crdOf } from '@flotilla/manifests/generate';
import { ConfigMap, Deployment, Secret, Service } from '@flotilla/runtime/kinds';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { FaultProxy } from '../harness/fault-proxy.ts';
import { eventually, startCluster } from '../harness/index.ts';
import { Website } from '../website/operator.ts';

const Event = { apiVersion: 'events.k8s.io/v1', kind: 'Event' };
let cluster;
let proxy;
let running = [];

beforeAll(async () => {
  cluster = await startCluster();
  await cluster.apply(crdOf(Website));
  proxy = await FaultProxy.start(cluster.api.credentials);
});
afterEach(async () => {
  await Promise.all(running.map((operator) => operator.kill()));
  running = [];
  proxy.heal();
});
afterAll(async () => {
  await proxy?.stop();
  await cluster?.stop();
});

const site = (spec = {}, metadata = {}) => ({
  apiVersion: Website.apiVersion,
  kind: 'Website',
  metadata: { name: 'a', ...metadata },
  spec: { html: 'hello', ...spec },
});
const brief = (requests) => requests.map(({ verb, resource }) => `${verb} ${resource}`).sort();

async function start(namespace, args = [], options = { server: proxy.server, ca: proxy.ca }, name = namespace) {
  const operator = await cluster.startOperator(name, {
    entry: 'test/website/main.ts',
    args: [`--watch-namespaces=${namespace}`, ...args],
    ...options,
  });
  running.push(operator);
  return operator;
}

async function settledSite(namespace, args = []) {
  const ns = cluster.in(namespace);
  await ns.apply(site());
  const operator = await start(namespace, args);
  await eventually(() => ns.condition(Website, 'a', 'Ready'));
  await operator.settled();
  return { ns, operator };
}

test('with every watch held back, each child is still written once, and a restart writes nothing', async () => {
  proxy.holdEvents({});
  const { operator } = await settledSite('lagging');
  expect(brief(operator.writes())).toEqual([
    'patch configmaps',
    'patch deployments',
    'patch secrets',
    'patch services',
    'patch websites',
    'patch websites/status',
  ]);
  proxy.heal();
  expect(await operator.writesDuring(() => operator.restart())).toEqual([]);
  expect(await operator.stop()).toBe(0);
});

test('what changed while it was down is pruned, but not a stranger that hangs from the same resource', async () => {
  const { ns, operator } = await settledSite('pruning');
  await operator.kill();
  const { ownerReferences } = (await ns.get(Service, 'a')).metadata;
  await ns.apply(ConfigMap.of({ metadata: { name: 'stranger', ownerReferences } }));
  await ns.patch(Website, 'a', { spec: { reachable: false } });
  await operator.start();
  await eventually(async () => expect(await ns.find(Service, 'a')).toBeUndefined());
  await operator.settled();
  expect(await ns.find(ConfigMap, 'stranger')).toBeDefined();
  expect((await ns.get(Website, 'a')).status.url).toBeUndefined();
});

test('a paused resource gets nothing but the condition that says so', async () => {
  const { ns, operator } = await settledSite('paused');
  const pause = (value) => ns.patch(Website, 'a', { metadata: { annotations: { 'flotilla.io/paused': value } } });
  const writes = await operator.writesDuring(async () => {
    await pause('true');
    await eventually(async () => expect((await ns.condition(Website, 'a', 'Ready')).reason).toBe('Paused'));
    await ns.delete(Service, 'a');
  });
  expect(brief(writes)).toEqual(['patch websites/status']);
  expect(await operator.metrics()).toMatch(/^flotilla_resource_not_ready\{.*name="a",state="paused".*\} 1$/m);
  await pause(null);
  await eventually(() => ns.get(Service, 'a'));
});

test('a resource does not count as ready while its first reconcile runs', async () => {
  await cluster.in('first').apply(site());
  proxy.inject({ verb: 'patch', resource: 'configmaps' }, { type: 'hang' });
  const operator = await start('first');
  await eventually(async () =>
    expect(await operator.metrics()).toMatch(/^flotilla_resources\{.*state="reconciling"\} 1$/m),
  );
  expect(await operator.metrics()).toMatch(/^flotilla_resources\{.*state="ready"\} 0$/m);
});

test('repairs are counted, repeats of an event form one series, and series go with the resource', async () => {
  const { ns, operator } = await settledSite('drift');
  for (const page of ['one', 'two']) {
    await ns.patch(ConfigMap, 'a', { data: { 'index.html': page } });
    await eventually(async () => expect((await ns.get(ConfigMap, 'a')).data['index.html']).toBe('hello'));
    await operator.settled(300);
  }
  const repairs = (await ns.list(Event)).filter(({ note }) => note === 'Repaired ConfigMap a');
  expect(repairs.map(({ series }) => series?.count)).toEqual([2]);
  expect(await operator.metrics()).toContain('flotilla_drift_repairs_total{controller="website",kind="ConfigMap"} 2');
  expect(await operator.metrics()).toContain('resource_namespace="drift"');
  await ns.delete(Website, 'a');
  await eventually(async () => expect(await operator.metrics()).not.toContain('resource_namespace="drift"'));
});

test("a token is the user's once made, even when the Secret is applied again", async () => {
  const { ns, operator } = await settledSite('initial');
  await ns.patch(Secret, 'a', { data: { EXTRA: 'eA==' } });
  const { data } = await ns.get(Secret, 'a');
  await operator.kill();
  await start('initial', ['--child-labels={"team":"web"}', '--workload-pull-secrets=pull']);
  await eventually(async () => {
    const { spec } = await ns.get(Deployment, 'a');
    expect(spec.template).toMatchObject({
      metadata: { labels: { team: 'web' } },
      spec: { imagePullSecrets: [{ name: 'pull' }] },
    });
    expect(spec.selector.matchLabels).toEqual({ website: 'a' });
  });
  expect(await ns.get(Secret, 'a')).toMatchObject({ data, metadata: { labels: { team: 'web' } } });
});

test('an immutable field that must change stalls the resource, and is tried again only by its back-off', async () => {
  const { ns, operator } = await settledSite('immutable');
  await ns.patch(ConfigMap, 'a', { immutable: true });
  await ns.patch(Website, 'a', { spec: { html: 'new' } });
  await eventually(async () =>
    expect((await ns.condition(Website, 'a', 'Stalled')).message).toMatch(/ConfigMap a.*immutable/),
  );
  for (let nudge = 0; nudge < 20; nudge += 1)
    await ns.patch(Website, 'a', { metadata: { labels: { nudge: `${nudge}` } } });
  await operator.settled();
  expect(operator.writes().filter(({ code }) => code === 422).length).toBeLessThan(5);
  await ns.delete(ConfigMap, 'a');
  await eventually(async () => expect((await ns.get(ConfigMap, 'a')).data['index.html']).toBe('new'));
});

test('a resource moves between shards untouched, also while the old shard is behind', async () => {
  const { ns, operator: old } = await settledSite('shards', ['--watch-label-selector=!flotilla.io/shard']);
  const next = await start('shards', ['--watch-label-selector=flotilla.io/shard=b'], {}, 'shard-b');
  const { spec: before, metadata } = await ns.get(Deployment, 'a');
  const oldWrites = await old.writesDuring(async () => {
    proxy.holdEvents({ resource: 'websites' });
    expect(
      await next.writesDuring(() => ns.patch(Website, 'a', { metadata: { labels: { 'flotilla.io/shard': 'b' } } })),
    ).toEqual([]);
    // The old shard sees these children change, and still believes in the old spec.
    await ns.patch(Website, 'a', { spec: { html: 'moved', reachable: false } });
    await eventually(async () => expect(await ns.find(Service, 'a')).toBeUndefined());
    await old.settled();
    proxy.heal();
  });
  expect(oldWrites).toEqual([]);
  expect((await ns.get(ConfigMap, 'a')).data['index.html']).toBe('moved');
  expect(await ns.get(Deployment, 'a')).toMatchObject({ spec: before, metadata: { uid: metadata.uid } });
  await eventually(async () => expect(await old.metrics()).not.toContain('resource_namespace="shards"'));
});
