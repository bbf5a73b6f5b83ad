// The install step of the migration page, typed as it stands, and what OpenShift's Prometheus can then find.
import { Namespace, Service, ServiceMonitor } from '@flotilla/runtime/kinds';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { blocksOf } from '../docs/pages.ts';
import { eventually, root, run, startCluster } from '../harness/index.ts';
import { agent, NS } from './objects.ts';

const cluster = await startCluster();
afterAll(() => cluster.stop());

function typeIn(words: string): Promise<string> {
  const block = blocksOf('docs/ocm-agent/migration.md', 'sh').find((one) => one.includes(words));
  if (!block) throw new Error(`No command of the page has "${words}"`);
  return run('sh', ['-ec', block], { env: { ...cluster.env, REGISTRY: 'registry.example', ns: NS }, cwd: root });
}

beforeAll(async () => {
  await cluster.installStandIns(ServiceMonitor);
  const metadata = { name: 'ocm-agent-operator' };
  await cluster
    .in(NS)
    .apply([Service.of({ metadata, spec: { ports: [{ port: 8686 }] } }), ServiceMonitor.of({ metadata, spec: {} })]);
  await typeIn('helm install');
  await cluster.kubectl('wait', 'crd', '--all', '--for=condition=Established');
  await cluster.startOperator('ocm-agent', { namespace: 'flotilla' });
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
