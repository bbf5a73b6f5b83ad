// Kubernetes 1.21 is the last that can make a CRD as Contrail's operator did.
import { ConfigMap, Deployment, Pod, StatefulSet } from '@flotilla/kube-client/kinds';
import { afterAll, expect, test } from 'vitest';
import { effects, mend, operatorPods, preflight, subjects, takeOver } from './preflight.ts';
import { eventually, startCluster } from '../harness/index.ts';
import * as sdn from '../contrail-provisioner/sdn.ts';

const cluster = await startCluster({ kubernetes: '1.21' });
afterAll(() => cluster.stop());

test('preflight leads from a release before R2008 to a take-over', async () => {
  const ns = cluster.in('contrail');
  const { ProvisionManager, Config, Vrouter, Cassandra, Keystone, WORKLOAD } = sdn;
  await cluster.installStandIns(Config, Vrouter, Cassandra, Keystone);
  // The schema lacks every field, so only preserveUnknownFields keeps them.
  await cluster.api.request('POST', '/apis/apiextensions.k8s.io/v1beta1/customresourcedefinitions', {
    metadata: { name: 'provisionmanagers.contrail.juniper.net' },
    spec: {
      group: 'contrail.juniper.net',
      version: 'v1alpha1',
      names: { kind: ProvisionManager.kind, plural: ProvisionManager.plural },
      subresources: { status: {} },
      validation: { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object' } } } },
    },
  });
  const [resource] = await eventually(() => ns.update(sdn.provisionManager, 'contrail-operator'));
  const [bundle] = await sdn.authority();
  const children = await ns.update([...sdn.originalChildren(resource), bundle], 'contrail-operator');
  const initContainers = [{ name: 'init', image: 'registry:5000/contrail-operator-crdsloader:1' }];
  const original = operatorPods('contrail/sdn', { image: 'registry:5000/contrail-operator:1' }, {}, { initContainers });
  await ns.apply([...sdn.configAndKeystone, sdn.provisionerPod, original]);

  const before = await preflight(cluster, 'contrail-provisioner');
  expect(subjects(before)).toEqual([
    'crd CustomResourceDefinition provisionmanagers.contrail.juniper.net',
    'original Deployment contrail/sdn',
    'resource ProvisionManager contrail/prov',
  ]);

  // It is a build without that controller.
  const rebuilt = 'contrail-provisioner --keep-running contrail/sdn';
  const { findings } = await preflight(cluster, rebuilt);
  expect(findings[1].message).toContain('would put the old CRD back');
  await mend(cluster, findings);
  const after = await preflight(cluster, rebuilt);
  expect(after.findings).toEqual([]);
  expect(effects(after)).toContain(`restart StatefulSet contrail/${WORKLOAD}`);
  expect(effects(after)).toContain(`delete ConfigMap contrail/${sdn.PASSWORD_CONFIG_MAP}`);
  expect(JSON.stringify([before, after])).not.toMatch(/heron|aGVyb2/);
  expect((await ns.get(Deployment, 'sdn')).spec.replicas).toBe(1);
  expect((await ns.get(ProvisionManager, 'prov')).spec).toEqual(resource.spec);
  expect((await ns.get(ConfigMap, 'csr-signer-ca')).data['ca-bundle.crt']).toContain(bundle.data['ca-bundle.crt']);

  await takeOver(cluster, 'contrail-provisioner', after);
  await eventually(async () => expect((await ns.get(Pod, `${WORKLOAD}-0`)).metadata.labels.status).toBe('ready'));
  await eventually(async () => expect(await ns.find(ConfigMap, sdn.PASSWORD_CONFIG_MAP)).toBeUndefined());
  expect((await ns.get(StatefulSet, WORKLOAD)).metadata.uid).toBe(children.find(StatefulSet.is).metadata.uid);
});
