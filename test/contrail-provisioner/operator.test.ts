import { ConfigMap, Pod, Secret, StatefulSet } from '@flotilla/kube-client/kinds';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { type Cluster, eventually, type Objects, type OperatorProcess, startCluster } from '../harness/index.ts';
import * as sdn from './sdn.ts';

const {
  Cassandra,
  CERTIFICATES,
  Config,
  contrail,
  Keystone,
  peerPod,
  POD_IP,
  PREFIX,
  ProvisionManager,
  Vrouter,
  WORKLOAD,
} = sdn;

const authority = await sdn.authority();

const APPROVAL = /flotilla\.io\/approve=[\w-]+/;

// The last releases that Contrail's own operator runs on, and the one that the other tests use.
describe.each([
  ['1.21', '1.21'],
  ['1.24', '1.24'],
  ['of today', undefined],
])('on Kubernetes %s', (_, kubernetes) => {
  let cluster: Cluster;
  let operator: OperatorProcess;

  beforeAll(async () => {
    cluster = await startCluster({ kubernetes });
    await cluster.installStandIns(Config, Vrouter, Cassandra, Keystone);
    await cluster.installChart('contrail-provisioner');
    operator = await cluster.startOperator('contrail-provisioner');
  });
  afterAll(() => cluster.stop());

  const writesIn = ({ namespace }: Objects, writes = operator.writes()) =>
    writes.filter((write) => write.namespace === namespace && write.resource !== 'events');
  const childWrites = (...args: Parameters<typeof writesIn>) =>
    writesIn(...args).filter(({ resource }) => !resource.startsWith('provisionmanagers'));
  const keysOf = async (read: Promise<{ data?: object }>) => Object.keys((await read).data ?? {}).sort();
  const isReleased = async (ns: Objects) => (await ns.get(Pod, `${WORKLOAD}-0`)).metadata.labels?.status === 'ready';
  const saysThat = (ns: Objects, message: RegExp) =>
    eventually(async () => expect((await ns.condition(ProvisionManager, 'prov')).message).toMatch(message));

  async function approve(ns: Objects, loss: RegExp) {
    await saysThat(ns, loss);
    const { message } = await ns.condition(ProvisionManager, 'prov');
    await cluster.kubectl(
      'annotate',
      '--overwrite',
      '-n',
      ns.namespace,
      'provisionmanager/prov',
      ...APPROVAL.exec(message),
    );
  }

  async function hostnames(ns: Objects, role = 'vrouter') {
    const { data } = await ns.get(ConfigMap, `${PREFIX}-configmap-${role}nodes`);
    return parse(data?.[`${role}nodes.yaml`] ?? '').map(({ hostname }: { hostname: string }) => hostname);
  }
  const lists = (ns: Objects, expected: string[], role?: string) =>
    eventually(async () => expect(await hostnames(ns, role)).toEqual(expected));

  const workers = [peerPod('w1', 'worker-1'), peerPod('w2', 'worker-2')];
  const nodes = { w1: '10.1.0.1', w2: '10.1.0.2' };

  async function running(name: string, ...more: object[]) {
    const ns = cluster.in(name);
    await ns.apply([...authority, ...sdn.configAndKeystone, ...more, sdn.provisionerPod, sdn.provisionManager]);
    await eventually(() => isReleased(ns));
    await operator.settled();
    return ns;
  }

  test('a pod is labelled after all its files are stored, and each is written once', async () => {
    const ns = await running('handshake');
    const written = childWrites(ns).filter(({ name }) => name !== WORKLOAD);
    expect(written.map(({ code }) => code)).toEqual([...Array(8).fill(201), 200]);
    expect(written.at(-1)).toMatchObject({ resource: 'pods', name: `${WORKLOAD}-0` });
    expect(await operator.metrics()).toMatch(
      /^flotilla_certificate_expiry_timestamp_seconds\{.*"handshake".*\} \d{10}$/m,
    );
  });

  test("a pod is not labelled while its certificate Secret is someone else's", async () => {
    const ns = cluster.in('name-taken');
    const theirs = { apiVersion: 'v1', kind: 'Secret', metadata: { name: CERTIFICATES }, stringData: { theirs: 'x' } };
    await ns.apply([...authority, ...sdn.configAndKeystone, theirs, sdn.provisionerPod, sdn.provisionManager]);
    await saysThat(ns, new RegExp(CERTIFICATES));
    expect(await isReleased(ns)).toBe(false);
    expect(await keysOf(ns.get(Secret, CERTIFICATES))).toEqual(['theirs']);

    await ns.delete(Secret, CERTIFICATES);
    await eventually(() => isReleased(ns));
  });

  test("the Go operator's children are taken over one resource at a time, once there is a CA", async () => {
    const ns = cluster.in('adoption');
    const pause = (value: string | null) => ({ metadata: { annotations: { 'flotilla.io/paused': value } } });
    const [resource] = await ns.apply(sdn.provisionManager);
    await ns.patch(ProvisionManager, 'prov', pause('true'));
    await saysThat(ns, /Paused/);
    await ns.update(sdn.originalChildren(resource), 'any-name');
    await ns.apply([...sdn.configAndKeystone, sdn.provisionerPod, contrail(Vrouter, 'vrouter', { status: { nodes } })]);
    const original = await ns.get(StatefulSet, WORKLOAD);

    await ns.patch(ProvisionManager, 'prov', pause(null));
    await saysThat(ns, /contrail-ca-certificate.*csr-signer-ca/);
    expect(await ns.get(StatefulSet, WORKLOAD)).toEqual(original);
    expect(await ns.find(ConfigMap, sdn.PASSWORD_CONFIG_MAP)).toBeDefined();

    await ns.apply(authority);
    await eventually(async () => !(await ns.find(ConfigMap, sdn.PASSWORD_CONFIG_MAP)) && isReleased(ns));
    const { metadata, spec } = await ns.get(StatefulSet, WORKLOAD);
    expect(metadata).toMatchObject({ uid: original.metadata.uid, generation: 2 });
    expect(spec?.template.metadata?.labels?.version).toBe('4');
    expect(spec?.template.spec?.nodeSelector).toBeUndefined();
    expect(JSON.stringify(spec)).not.toContain(sdn.PASSWORD_CONFIG_MAP);
    expect(await keysOf(ns.get(ConfigMap, `${PREFIX}-configmap-apiserver`))).toEqual([`apiserver-${POD_IP}.yaml`]);
    expect(await keysOf(ns.get(Secret, CERTIFICATES))).toEqual([
      `server-${POD_IP}.crt`,
      `server-key-${POD_IP}.pem`,
      `status-${POD_IP}`,
    ]);
    expect(await hostnames(ns)).toEqual(['worker-1']);
    const order = childWrites(ns).map(({ name }) => name);
    expect(order.indexOf(sdn.PASSWORD_CONFIG_MAP)).toBeGreaterThan(order.lastIndexOf(WORKLOAD));
  });

  test('a restore from backup loses no machine and changes no key', async () => {
    const ns = await running('restore', ...workers, contrail(Vrouter, 'vrouter', { status: { nodes } }));
    const labels = { provisionmanager: 'prov' };
    const children = (
      await Promise.all([ConfigMap, Secret, StatefulSet].map((kind) => ns.list(kind, { labels })))
    ).flat();
    const pair = (await ns.get(Secret, CERTIFICATES)).data;

    await operator.kill();
    for (const [kind, name] of [
      [ProvisionManager, 'prov'],
      [Config, 'config'],
      [Vrouter, 'vrouter'],
      [Pod, 'w1'],
      [Pod, 'w2'],
    ]) {
      await ns.delete(kind, name);
    }
    for (const child of children) await ns.delete(child, child.metadata.name);
    const backup = children.map(({ status: _, metadata: { name, labels, annotations }, ...body }) => ({
      ...body,
      metadata: { name, labels, annotations },
    }));
    await ns.update(
      [...backup, contrail(Config, 'config'), contrail(Vrouter, 'vrouter'), sdn.provisionManager],
      'velero',
    );
    await operator.start();
    await saysThat(ns, /Config config/);

    await ns.apply(sdn.configAndKeystone);
    await eventually(async () => (await ns.get(StatefulSet, WORKLOAD)).metadata.ownerReferences !== undefined);
    await operator.settled();
    expect(await hostnames(ns)).toEqual(['worker-1', 'worker-2']);
    expect((await ns.get(Secret, CERTIFICATES)).data).toEqual(pair);
    expect((await ns.get(StatefulSet, WORKLOAD)).metadata.generation).toBe(1);
    expect((await ns.get(ProvisionManager, 'prov')).status).toMatchObject({
      heldLists: [expect.stringContaining('Vrouter vrouter')],
    });

    await ns.patchStatus(Vrouter, 'vrouter', { nodes });
    await eventually(async () =>
      expect((await ns.get(ProvisionManager, 'prov')).status).not.toHaveProperty('heldLists'),
    );
    await ns.patchStatus(Vrouter, 'vrouter', { nodes: { w1: null } });
    await lists(ns, ['worker-2']);
    await ns.patchStatus(Vrouter, 'vrouter', { nodes: null });
    await approve(ns, /worker-2/);
    await lists(ns, []);
  });

  test('a first pod waits for a peer that names no pods, one token frees it, and its replacement does not wait', async () => {
    const ns = cluster.in('first');
    const unscheduled = { ...sdn.provisionerPod, spec: { containers: sdn.provisionerPod.spec.containers } };
    await ns.apply([
      ...authority,
      ...sdn.configAndKeystone,
      ...workers,
      contrail(Vrouter, 'vrouter', { status: { nodes } }),
    ]);
    await ns.apply(sdn.provisionManager);
    await lists(ns, ['worker-1', 'worker-2']);
    await ns.patchStatus(Vrouter, 'vrouter', { nodes: null });
    await ns.apply(unscheduled);
    await saysThat(ns, /first provisioner/);
    await operator.settled();
    expect(await isReleased(ns)).toBe(false);

    await approve(ns, /worker-1, worker-2/);
    await eventually(() => isReleased(ns));
    expect(await hostnames(ns)).toEqual([]);
    await operator.settled();
    await ns.delete(Pod, `${WORKLOAD}-0`);
    await ns.apply(unscheduled);
    await eventually(() => isReleased(ns));

    // The token that is still on the resource does not approve the same loss again.
    await ns.patchStatus(Vrouter, 'vrouter', { nodes });
    await lists(ns, ['worker-1', 'worker-2']);
    await ns.patchStatus(Vrouter, 'vrouter', { nodes: null });
    await saysThat(ns, /worker-1, worker-2/);
    expect(await hostnames(ns)).toEqual(['worker-1', 'worker-2']);
  });

  test.runIf(kubernetes === undefined)(
    'a restart forgets neither who named a machine, nor what a list held',
    async () => {
      const numbers = [1, 2, 3, 4, 5, 6];
      const naming = (...some: number[]) => ({ nodes: Object.fromEntries(some.map((i) => [`w${i}`, `10.1.0.${i}`])) });
      const named = (...some: number[]) => some.map((i) => `worker-${i}`);
      const ns = await running(
        'records',
        ...numbers.map((i) => peerPod(`w${i}`, `worker-${i}`)),
        contrail(Vrouter, 'most', { status: naming(1, 2, 3, 4, 5) }),
        contrail(Vrouter, 'few', { status: naming(6) }),
      );
      await ns.patchStatus(Vrouter, 'most', { nodes: { w3: null, w4: null, w5: null } });
      await lists(ns, named(1, 2, 6));
      await operator.settled();
      expect(writesIn(ns, await operator.writesDuring(() => operator.restart()))).toEqual([]);

      await operator.kill();
      await ns.patchStatus(Vrouter, 'most', { nodes: { w2: null } });
      await ns.delete(Vrouter, 'few');
      await operator.start();
      await saysThat(ns, /worker-2, worker-6.*within the last hour, and Vrouter few was deleted/);
      expect(await hostnames(ns)).toEqual(named(1, 2, 6));
      await approve(ns, /worker-2, worker-6/);
      await lists(ns, named(1));
    },
  );

  test('link-local services are removed for an empty list, and never for an unset one', async () => {
    const ns = cluster.in('link-local');
    const state = (linkLocalServicesEntries?: object[]) =>
      ns.apply(
        contrail(ProvisionManager, 'prov', {
          spec: {
            serviceConfiguration: {
              ...sdn.provisionManager.spec.serviceConfiguration,
              containers: [{ name: 'provisioner', image: 'provisioner:R21.4' }],
              globalVrouterConfiguration: linkLocalServicesEntries && {
                linkLocalServices: { linkLocalServicesEntries },
              },
            },
          },
        }),
      );
    const hasService = async () =>
      JSON.stringify((await ns.get(ConfigMap, `${PREFIX}-configmap-globalvrouter`)).data).includes('ntp');
    await ns.apply([...authority, ...sdn.configAndKeystone, sdn.provisionerPod]);
    await state();
    await saysThat(ns, /link-local/);
    await operator.settled();
    expect(await isReleased(ns)).toBe(false);
    await state([]);
    await eventually(() => isReleased(ns));

    await state([{ linkLocalServiceName: 'ntp' }]);
    await eventually(hasService);
    await operator.settled();
    const writes = await operator.writesDuring(async () => {
      await state();
      await saysThat(ns, /link-local/);
    });
    expect(childWrites(ns, writes)).toEqual([]);
    await approve(ns, /link-local/);
    await eventually(async () => !(await hasService()));
    await eventually(async () =>
      expect((await ns.get(StatefulSet, WORKLOAD)).spec.template.metadata.labels.version).toBe('3'),
    );
  });

  test('a resource that is restored first waits for its Secret, and for a peer with few of the machines', async () => {
    const few = contrail(Vrouter, 'few', { status: { nodes: { w3: '10.1.0.3' } } });
    const most = [...workers, peerPod('w3', 'worker-3'), contrail(Vrouter, 'most', { status: { nodes } })];
    const before = await running('backed-up', ...most, few);
    const { annotations } = (await before.get(ProvisionManager, 'prov')).metadata;
    const { data, metadata } = await before.get(Secret, CERTIFICATES);

    const ns = cluster.in('restored');
    await ns.apply([...authority, ...sdn.configAndKeystone, ...most, sdn.provisionerPod]);
    await ns.update({ ...sdn.provisionManager, metadata: { ...sdn.provisionManager.metadata, annotations } }, 'velero');
    await saysThat(ns, new RegExp(CERTIFICATES));
    await operator.settled();
    expect(await ns.find(Secret, CERTIFICATES)).toBeUndefined();

    const owner = { 'flotilla.io/owner': 'ProvisionManager/restored/prov' };
    const restored = {
      name: CERTIFICATES,
      labels: metadata.labels,
      annotations: { ...metadata.annotations, ...owner },
    };
    await ns.update(Secret.of({ metadata: restored, data }), 'velero');
    await saysThat(ns, /Vrouter few does not exist/);
    await operator.settled();
    expect(await ns.find(ConfigMap, `${PREFIX}-configmap-vrouternodes`)).toBeUndefined();

    await ns.apply(few);
    await lists(ns, ['worker-1', 'worker-2', 'worker-3']);
    await eventually(() => isReleased(ns));
    expect((await ns.get(Secret, CERTIFICATES)).data).toEqual(data);
  });

  test('a bad spec is refused by name, by the server or else by the operator', async () => {
    const ns = cluster.in('bad-specs');
    const { metadata, spec } = sdn.provisionManager;
    const apply = (changes: object) => ns.apply({ ...sdn.provisionManager, ...changes });
    await expect(apply({ metadata: { ...metadata, name: 'a.b' } })).rejects.toThrow(/metadata\.name/);
    await expect(apply({ spec: { ...spec, commonConfiguration: { replicas: -1 } } })).rejects.toThrow(/replicas/);
    await apply({ spec: { serviceConfiguration: { containers: [{ name: 'init' }] } } });
    await saysThat(ns, /containers: must give the image/);
  });

  test('edits of the StatefulSet are repaired under the same version', async () => {
    const ns = await running('drift');
    const { spec } = await ns.get(StatefulSet, WORKLOAD);
    for (const template of [{ metadata: { labels: { version: '9' } } }, { spec: { hostNetwork: true } }]) {
      await ns.patch(StatefulSet, WORKLOAD, { spec: { template } });
      await eventually(async () => expect((await ns.get(StatefulSet, WORKLOAD)).spec).toEqual(spec));
    }
  });

  test('deleting the CRD of a peer, which deletes its objects first, loses no machine', async () => {
    const peers = Object.entries(nodes).map(([pod, ip]) =>
      contrail(Cassandra, pod, { status: { nodes: { [pod]: ip } } }),
    );
    const ns = await running('crd-deleted', ...workers, ...peers);
    const writes = await operator.writesDuring(async () => {
      await cluster.kubectl('delete', 'crd', 'cassandras.contrail.juniper.net');
      await eventually(async () => expect((await ns.get(ProvisionManager, 'prov')).status).toHaveProperty('heldLists'));
      await operator.restart();
    });
    expect(childWrites(ns, writes)).toEqual([]);
    expect(await hostnames(ns, 'database')).toEqual(['worker-1', 'worker-2']);
  });

  test.runIf(kubernetes === undefined)(
    'of 2,000 vrouters, one that changes costs one write, and a list past 1 MiB is not written',
    async () => {
      const ns = cluster.in('large');
      const numbers = Array.from({ length: 2000 }, (_, i) => i);
      await ns.createNamespace();
      for (let from = 0; from < numbers.length; from += 50) {
        const create = (i: number) =>
          cluster.api.request('POST', '/api/v1/namespaces/large/pods', peerPod(`w${i}`, `worker-${i}`));
        await Promise.all(numbers.slice(from, from + 50).map(create));
      }
      const status = { nodes: Object.fromEntries(numbers.map((i) => [`w${i}`, `10.1.${i >> 8}.${i & 255}`])) };
      await running('large', contrail(Vrouter, 'vrouter', { status }));
      expect((await hostnames(ns)).sort()).toEqual(numbers.map((i) => `worker-${i}`).sort());

      const rename = (i: number, hostname: string) =>
        ns.patch(Pod, `w${i}`, { metadata: { annotations: { hostname } } });
      const writes = await operator.writesDuring(async () => {
        await rename(7, 'renamed');
        await eventually(async () => (await hostnames(ns)).includes('renamed'));
      });
      expect(writesIn(ns, writes)).toMatchObject([
        { resource: 'configmaps', name: `${PREFIX}-configmap-vrouternodes` },
      ]);

      const lastGood = await hostnames(ns);
      await ns.apply([0, 1, 2, 3].map((i) => peerPod(`long${i}`, 'x'.repeat(250_000))));
      await ns.patchStatus(Vrouter, 'vrouter', {
        nodes: Object.fromEntries([0, 1, 2, 3].map((i) => [`long${i}`, `10.2.0.${i}`])),
      });
      await saysThat(ns, /vrouternodes.*1 MiB/);
      expect(await hostnames(ns)).toEqual(lastGood);
    },
    120_000,
  );
});
