// Restart windows in the operators that test/cli/restart.test.ts leaves out, under the chart's default of `manual`.
import { ClusterVersion, ConfigMap, Deployment, ServiceMonitor, StatefulSet } from '@flotilla/runtime/kinds';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { FlowCollector } from '../../apps/console-plugin/src/api.ts';
import { flotilla } from './command.ts';
import { collector } from '../console-plugin/netobserv.ts';
import * as sdn from '../contrail-provisioner/sdn.ts';
import { eventually, startCluster } from '../harness/index.ts';
import { agent, NS, OcmAgent, openShift } from '../ocm-agent/objects.ts';

const authority = await sdn.authority();
const vrouter = (nodes) => sdn.contrail(sdn.Vrouter, 'vrouter', { status: { nodes } });
const peers = [...authority, ...sdn.configAndKeystone, sdn.provisionerPod, sdn.peerPod('w1', 'worker-1')];
let cluster;

beforeAll(async () => {
  cluster = await startCluster();
  await cluster.installStandIns(ClusterVersion, ServiceMonitor, sdn.Config, sdn.Vrouter, sdn.Cassandra, sdn.Keystone);
  await Promise.all([cluster.apply(openShift), cluster.in('netobserv').createNamespace()]);
  for (const name of ['ocm-agent', 'console-plugin', 'contrail-provisioner'])
    await cluster.installChart(name, { values: { restartWindow: 'manual' } });
});
afterAll(() => cluster?.stop());

/** As its controller would, once all pods are up. */
async function reportUp(ns, kind, name) {
  const { metadata, spec } = await ns.get(kind, name);
  const counts = ['replicas', 'updatedReplicas', 'readyReplicas', 'availableReplicas'];
  const status = Object.fromEntries(counts.map((key) => [key, spec.replicas]));
  await ns.patchStatus(kind, name, { ...status, observedGeneration: metadata.generation });
}

const conditionOf = async (ns, kind, name, type) =>
  (await ns.get(kind, name)).status.conditions.find((one) => one.type === type) ?? false;

test.concurrent.for([
  ['ocm-agent', NS, [OcmAgent, 'a'], [Deployment, 'a'], [agent('a')], { replicas: 2 }],
  [
    'console-plugin',
    'netobserv',
    [FlowCollector, 'cluster'],
    [Deployment, 'netobserv-plugin'],
    [collector({})],
    { consolePlugin: { replicas: 2 } },
  ],
  [
    'contrail-provisioner',
    'contrail',
    [sdn.ProvisionManager, 'prov'],
    [StatefulSet, sdn.WORKLOAD],
    [...peers, vrouter({ w1: '10.1.0.1' }), sdn.provisionManager],
    { commonConfiguration: { replicas: 2 } },
  ],
])('%s: an upgrade waits, also if it is found together with a scaling', async (subject) => {
  const [name, namespace, resource, workload, objects, spec] = subject;
  const ns = cluster.in(namespace);
  const ready = () =>
    eventually(async () => {
      await reportUp(ns, ...workload);
      expect(await conditionOf(ns, ...resource, 'Ready')).toMatchObject({ status: 'True' });
    });
  const first = await cluster.startOperator(name);
  await ns.apply(objects);
  await ready();
  await first.stop();
  const { template } = (await ns.get(...workload)).spec;

  await ns.patch(...resource, { spec });
  const operator = await cluster.startOperator(name, { args: ['--child-labels={"team":"a"}'] });
  await eventually(() => conditionOf(ns, ...resource, 'UpdatePending'));
  await ready();
  await operator.settled();
  expect(await operator.writesDuring(() => operator.restart())).toEqual([]);
  expect((await ns.get(...workload)).spec).toMatchObject({ replicas: 2 });
  expect((await ns.get(...workload)).spec.template).toEqual(template);

  const restart = await flotilla(`restart ${resource[0].kind}/${resource[1]} -n ${namespace}`, { env: cluster.env });
  expect(restart).toMatchObject({ code: 0 });
  expect((await ns.get(...workload)).spec.template.metadata.labels.team).toBe('a');
  await operator.stop();
});

test("while a take-over waits, the original's provisioner is still told of new machines", async () => {
  const ns = cluster.in('take-over');
  const [resource] = await ns.apply(sdn.provisionManager);
  await ns.update(sdn.originalChildren(resource), 'contrail-operator');
  await ns.apply([...peers, sdn.peerPod('w2', 'worker-2'), vrouter({ w1: '10.1.0.1' })]);
  await reportUp(ns, StatefulSet, sdn.WORKLOAD);
  const untouched = async () => [
    (await ns.get(StatefulSet, sdn.WORKLOAD)).spec,
    await ns.get(ConfigMap, `${sdn.PREFIX}-configmap-apiserver`),
    await ns.get(ConfigMap, sdn.PASSWORD_CONFIG_MAP),
  ];
  const before = await untouched();

  await cluster.startOperator('contrail-provisioner');
  await eventually(() => conditionOf(ns, sdn.ProvisionManager, 'prov', 'UpdatePending'));
  await ns.apply(vrouter({ w1: '10.1.0.1', w2: '10.1.0.2' }));
  await eventually(async () => {
    const { data } = await ns.get(ConfigMap, `${sdn.PREFIX}-configmap-vrouternodes`);
    expect(data['vrouternodes.yaml']).toMatch(/worker-1.*worker-2/s);
  });
  expect(await untouched()).toEqual(before);
  expect(await conditionOf(ns, sdn.ProvisionManager, 'prov', 'Ready')).toMatchObject({ status: 'True' });
});
