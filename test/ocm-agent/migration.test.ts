// The install step of the migration page, typed as it stands, and what OpenShift's Prometheus can then find.
import { ConfigMap, Namespace, Service, ServiceMonitor } from '@flotilla/runtime/kinds';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { blocksOf } from '../docs/pages.ts';
import { FaultProxy } from '../harness/fault-proxy.ts';
import { eventually, root, run, startCluster } from '../harness/index.ts';
import { agent, NS } from './objects.ts';

const cluster = await startCluster();
const proxy = await FaultProxy.start(cluster.api.credentials);
let operator;
afterAll(async () => {
  await cluster.stop();
  await proxy.stop();
});

function typeIn(words: string): Promise<string> {
  const block = blocksOf('docs/ocm-agent/guide.md', 'sh').find((one) => one.includes(words));
  if (!block) throw new Error(`No command of the page has "${words}"`);
  return run('sh', ['-ec', block], { env: { ...cluster.env, REGISTRY: 'registry.example' }, cwd: root });
}

beforeAll(async () => {
  await cluster.installStandIns(ServiceMonitor);
  const metadata = { name: 'ocm-agent-operator' };
  await cluster
    .in(NS)
    .apply([Service.of({ metadata, spec: { ports: [{ port: 8686 }] } }), ServiceMonitor.of({ metadata, spec: {} })]);
  await typeIn('helm install');
  await cluster.kubectl('wait', 'crd', '--all', '--for=condition=Established');
  operator = await cluster.startOperator('ocm-agent', { namespace: 'flotilla', server: proxy.server, ca: proxy.ca });
  await cluster.in(NS).apply(agent('relay'));
  await typeIn('delete service,servicemonitor');
});

test.for([
  [NS, 'relay-metrics'],
  ['flotilla', 'ocm-agent-controller'],
])("OpenShift's Prometheus can use the one ServiceMonitor in %s, %s", async ([namespace, name]) => {
  const monitors = async () => (await cluster.in(namespace).list(ServiceMonitor)).map(({ metadata }) => metadata.name);
  await eventually(async () => expect(await monitors()).toEqual([name]));
  const { metadata } = await cluster.get(Namespace, namespace);
  expect(metadata.labels).toHaveProperty(['openshift.io/cluster-monitoring'], 'true');
  const prometheus = '--as=system:serviceaccount:openshift-monitoring:prometheus-k8s';
  const found = await cluster.kubectl(
    'get',
    'services,endpoints,endpointslices,pods',
    '-oname',
    '-n',
    namespace,
    prometheus,
  );
  expect(found).toContain(`service/${name}`);
  expect(found).not.toContain('service/ocm-agent-operator');
});

test('a child that only its field manager vouches for is adopted after a failed apply and a kill', async () => {
  const [agents, name] = [cluster.in(NS), 'second-cm'];
  await agents.update(ConfigMap.of({ metadata: { name }, data: { retired: 'key' } }), 'ocm-agent-operator');
  const isApply = (request) => request.name === name && request.headers['content-type']?.includes('apply-patch');
  const outage = proxy.inject(isApply, { type: 'status', code: 500 });
  await agents.apply(agent('second'));
  await eventually(() => expect(outage.hits).toBeGreaterThan(0));
  await operator.kill();
  outage.remove();
  await operator.start();

  const { metadata, data } = await eventually(async () => {
    const stored = await agents.get(ConfigMap, name);
    expect(stored.metadata.ownerReferences).toMatchObject([{ name: 'second' }]);
    return stored;
  });
  expect(data).not.toHaveProperty('retired');
  expect(metadata.managedFields.map(({ manager }) => manager)).toEqual(['flotilla-ocm-agent']);
  expect(proxy.requests({ name, write: true }).filter((request) => !isApply(request))).toHaveLength(1);
});
