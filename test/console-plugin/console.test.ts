// One cluster with our CRD, and rights on the Secrets of two namespaces only. There can be just one FlowCollector.
import { readFileSync } from 'node:fs';
import {
  ClusterRoleBinding,
  ConfigMap,
  Deployment,
  HorizontalPodAutoscaler,
  NetworkPolicy,
  Pod,
  Secret,
  Service,
  ServiceAccount,
} from '@flotilla/kube-client/kinds';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { FlowCollector } from '../../apps/console-plugin/src/api.ts';
import { ClusterRole, PrometheusRule } from '../../apps/console-plugin/src/kinds.ts';
import { ROUTES } from '../../apps/console-plugin/src/routes.ts';
import { eventually, startCluster } from '../harness/index.ts';
import { collector, COPYING, NAMESPACE, SOURCE } from './netobserv.ts';

const CHILDREN = [
  [ServiceAccount, 'netobserv-plugin'],
  [ClusterRoleBinding, 'netobserv-token-review-plugin'],
  [ClusterRole, 'netobserv-plugin-flowcollector'],
  [ClusterRoleBinding, 'netobserv-plugin-flowcollector'],
  [ConfigMap, 'console-plugin-config'],
  [Secret, 'loki-ca'],
  [NetworkPolicy, 'netobserv-plugin'],
  [Deployment, 'netobserv-plugin'],
  [Service, 'netobserv-plugin'],
  [Service, 'netobserv-plugin-metrics'],
];

let cluster, home, operator;

const children = () => Promise.all(CHILDREN.map(([kind, name]) => home.get(kind, name)));
const config = async () => (await home.get(ConfigMap, 'console-plugin-config')).data['config.yaml'];

function reaches(plugin) {
  return eventually(async () => {
    const { metadata, status } = await cluster.get(FlowCollector, 'cluster');
    expect(status).toMatchObject({ observedGeneration: metadata.generation, components: { plugin } });
  });
}

beforeAll(async () => {
  cluster = await startCluster();
  home = cluster.in(NAMESPACE);
  await Promise.all([home.createNamespace(), cluster.apply(SOURCE), cluster.installStandIns(PrometheusRule)]);
  const configOverrides = { frontend: { columns: { SrcASN: { name: 'Source ASN' }, SrcMac: null } } };
  const standaloneImage = { digest: `sha256:${'1'.repeat(64)}` };
  await cluster.installChart('console-plugin', {
    values: { certificateNamespaces: ['pki', NAMESPACE], configOverrides, standaloneImage, netObservRelease: '2.0.2' },
  });
  operator = await cluster.startOperator('console-plugin');
});
afterAll(() => cluster?.stop());

test('a whole manifest passes strict validation, is stored intact, and gets its children', async () => {
  const file = new URL('whole-flowcollector.yaml', import.meta.url);
  const manifest = parse(readFileSync(file, 'utf8'));
  await cluster.update(manifest, 'test');
  await reaches({ state: 'InProgress' });
  expect((await cluster.get(FlowCollector, 'cluster')).spec).toEqual(manifest.spec);
  expect((await home.get(HorizontalPodAutoscaler, 'netobserv-plugin')).spec.metrics).toMatchObject([{ type: 'Pods' }]);
});

test('the NetworkPolicy is stored before the Deployment, and is back at once if it is deleted', async () => {
  const written = operator.requests().flatMap(({ verb, resource }) => (verb === 'patch' ? [resource] : []));
  expect(written.filter((one) => /^(networkpolicies|deployments)$/.test(one))[0]).toBe('networkpolicies');
  await home.delete(NetworkPolicy, 'netobserv-plugin');
  const { spec } = await eventually(() => home.get(NetworkPolicy, 'netobserv-plugin'));
  expect(spec.ingress[0].from).toEqual([
    { podSelector: {} },
    { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'ops' } } },
  ]);
});

test("the chart's configOverrides add and remove entries of the file", async () => {
  const ids = parse(await config()).frontend.columns.map(({ id }) => id);
  expect(ids.filter((id) => /ASN|.Mac/.test(id))).toEqual(['DstMac', 'SrcASN']);
});

test("the chart's netObservRelease outranks the tag in front of a digest", async () => {
  expect(await config()).toContain('netobserv_node_dns_flows_total');
});

test("the console's account may get the FlowCollector, and do no more with it", async () => {
  const account = `--as=system:serviceaccount:${NAMESPACE}:netobserv-plugin`;
  await eventually(() => cluster.kubectl('get', 'flowcollector/cluster', account));
  await expect(cluster.kubectl('get', 'flowcollectors', account)).rejects.toThrow('cannot list');
  await expect(cluster.kubectl('label', 'flowcollector/cluster', 'a=b', account)).rejects.toThrow('cannot patch');
});

test("the CRD accepts a newer NetObserv's names, and an event lists those that are not known", async () => {
  const metrics = { includeList: ['namespace_tls_flows_total'], healthRules: [{ template: 'Later' }] };
  await cluster.update(
    collector({ agent: { ebpf: { features: ['SecondaryNetworks'] } }, processor: { metrics } }),
    'test',
  );
  await reaches({ state: 'InProgress' });
  expect(await config()).toContain('netobserv_namespace_tls_flows_total');
  await eventually(async () =>
    expect(await cluster.kubectl('get', 'events', '-n', 'default')).toMatch(/UnknownNames.*SecondaryNetworks.*Later/),
  );
});

test('the namespace may come and go from the spec, but not change', async () => {
  await cluster.update(collector(COPYING), 'test');
  await expect(cluster.update(collector({ namespace: 'other' }), 'test')).rejects.toThrow(
    'spec.namespace cannot be changed',
  );
  await reaches({ state: 'InProgress' });
});

test('Secrets are watched by name or label, never all of a namespace', () => {
  const reads = operator
    .requests()
    .filter(({ resource, verb }) => resource === 'secrets' && ['list', 'watch'].includes(verb));
  expect(reads.map(({ namespace }) => namespace)).toContain('pki');
  expect(reads.filter(({ uri, code }) => code !== 200 || !/(field|label)Selector=/.test(uri))).toEqual([]);
});

test('a missing source leaves the running console as it is, until it is back', async () => {
  const running = await children();
  await cluster.in('pki').delete(Secret, 'loki-ca');
  await reaches({ state: 'Failure', reason: 'CertificateMissing' });
  await cluster.patch(FlowCollector, 'cluster', { spec: { consolePlugin: { advanced: { port: 9100 } } } });
  await reaches({ state: 'Failure', message: expect.stringContaining('Secret pki/loki-ca') });
  expect(await children()).toEqual(running);

  await cluster.apply(SOURCE);
  await reaches({ state: 'InProgress' });
  expect(await config()).toContain('port: 9100');
});

test("someone else's object in a child's place is a failure until it is gone", async () => {
  await cluster.patch(FlowCollector, 'cluster', { spec: { execution: { mode: 'OnHold' } } });
  await reaches({ state: 'Unused' });
  const [theirs] = await home.apply(ConfigMap.of({ metadata: { name: 'console-plugin-config' }, data: { a: 'b' } }));
  await cluster.patch(FlowCollector, 'cluster', { spec: { execution: null } });
  await reaches({ state: 'Failure', message: expect.stringContaining('console-plugin-config') });
  expect(await home.get(ConfigMap, 'console-plugin-config')).toEqual(theirs);
  await home.delete(ConfigMap, 'console-plugin-config');
  await reaches({ state: 'InProgress' });
});

test('a child labelled netobserv-managed: "false" is left to its administrator', async () => {
  const label = (value) =>
    home.patch(Service, 'netobserv-plugin', { metadata: { labels: { 'netobserv-managed': value } } });
  const released = await label('false');
  await cluster.patch(FlowCollector, 'cluster', { spec: { consolePlugin: null } });
  await reaches({ state: 'InProgress' });
  expect(await home.get(Service, 'netobserv-plugin')).toEqual(released);
  await label('true');
  await eventually(async () =>
    expect((await home.get(Service, 'netobserv-plugin')).spec.ports).toMatchObject([{ port: 9001 }]),
  );
});

test("a user's recording rule reaches the file, from any namespace", async () => {
  const labels = { netobserv: 'true' };
  const annotations = { 'netobserv.io/network-health': '{"shop:errors": {"summary": "Failed orders"}}' };
  const spec = { groups: [{ rules: [{ record: 'shop:errors', labels }] }] };
  await cluster.in('shop').apply(PrometheusRule.of({ metadata: { name: 'orders', labels, annotations }, spec }));
  await eventually(async () => expect(await config()).toContain('Failed orders'));
});

test('a pod that crashes degrades the console', async () => {
  const spec = { containers: [{ name: 'web', image: 'web' }] };
  const container = {
    name: 'web',
    image: 'web',
    imageID: '',
    ready: false,
    restartCount: 3,
    state: { waiting: { reason: 'CrashLoopBackOff' } },
  };
  await home.apply(
    Pod.of({
      metadata: { name: 'web-1', labels: { app: 'netobserv-plugin' } },
      spec,
      status: { containerStatuses: [container] },
    }),
  );
  await reaches({ state: 'Degraded', unhealthyPodCount: 1, podIssues: 'web-1: CrashLoopBackOff' });
  await home.delete(Pod, 'web-1');
  await reaches({ state: 'InProgress' });
});

test('a console that runs open, as 0.2.0 left it, is closed only once that is approved', async () => {
  await operator.stop();
  await home.delete(NetworkPolicy, 'netobserv-plugin');
  const unmarked = { metadata: { annotations: { 'flotilla.io/access': null, [ROUTES]: null } } };
  await home.patch(Deployment, 'netobserv-plugin', unmarked);
  await home.patch(ConfigMap, 'console-plugin-config', unmarked);
  await operator.start();
  await reaches({ reason: 'ApprovalNeeded' });
  await operator.settled();
  expect(await home.find(NetworkPolicy, 'netobserv-plugin')).toBeUndefined();
  expect(await cluster.find(ClusterRoleBinding, 'netobserv-plugin-flowcollector')).toBeUndefined();

  const [approval] = /flotilla\.io\/approve=[\w-]+/.exec((await cluster.condition(FlowCollector, 'cluster')).message);
  await cluster.kubectl('annotate', 'flowcollector/cluster', approval);
  await reaches({ state: 'InProgress' });
  expect(await home.find(NetworkPolicy, 'netobserv-plugin')).toBeDefined();
  expect(parse(await config()).server.corsOrigin).toBe('');

  expect(await config()).not.toContain('consoleMode');
  expect((await cluster.get(FlowCollector, 'cluster')).metadata.annotations[ROUTES]).toBe('closed');
  await cluster.kubectl('annotate', '--overwrite', 'flowcollector/cluster', `${ROUTES}=open`);
  await eventually(() => cluster.get(ClusterRoleBinding, 'netobserv-plugin-flowcollector'));
  await eventually(async () => expect(await config()).toContain('consoleMode: Standalone'));
  await operator.settled();
});

test('after a restore from backup, every child is owned again and no pod rolls', async () => {
  await operator.stop();
  const backup = [...(await children()), await cluster.get(FlowCollector, 'cluster')];
  for (const object of backup.toReversed()) await home.delete(object, object.metadata.name);
  const restored = backup.map(({ status: _, metadata: { name, namespace, labels, annotations }, ...object }) => ({
    ...object,
    metadata: { name, namespace, labels, annotations },
  }));
  const owner = (await cluster.update(restored, 'velero')).at(-1);
  await operator.start();
  await reaches({ state: 'InProgress' });
  const owners = (await children()).map(({ metadata }) => metadata.ownerReferences?.map(({ uid }) => uid));
  expect(owners).toEqual(CHILDREN.map(() => [owner.metadata.uid]));
  expect((await home.get(Deployment, 'netobserv-plugin')).spec).toEqual(backup.find(Deployment.is).spec);
});
