// Each operator under the rights and variables that OLM gives, in each mode that its bundle supports.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ClusterVersion, Deployment, Secret, StatefulSet } from '@flotilla/runtime/kinds';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Csv, Subscription } from '../../apps/cli/src/preflight/kinds.ts';
import { FlowCollector } from '../../apps/console-plugin/src/api.ts';
import { ConsolePlugin, SecurityContextConstraints } from '../../apps/console-plugin/src/kinds.ts';
import { Interconnect } from '../../apps/interconnect/src/api.ts';
import { KeyPair } from '../../apps/openstack-keypair/src/api.ts';
import { OPERATORS } from '../../tools/generate/project.ts';
import { skipWithoutOpenStack, startOpenStack } from '../../tools/local/openstack.ts';
import { packBundles } from '../../tools/olm/index.ts';
import { flotilla } from '../cli/command.ts';
import { preflight, subjects } from '../cli/preflight.ts';
import { collector, NAMESPACE, ORIGINAL_CRD } from '../console-plugin/netobserv.ts';
import { eventually, root, scratchFolder, standInCrd, startCluster } from '../harness/index.ts';
import { install, pin, processOf, readBundle } from './installer.ts';

const skip = skipWithoutOpenStack('The tests of the keypair operator under OLM');
// It starts while the other operators are tested.
const cloud = skip ? undefined : startOpenStack();
const output = scratchFolder();
const [cluster] = await Promise.all([startCluster(), packBundles(OPERATORS, output, { registry: 'r.example', pin })]);
afterAll(() => Promise.all([cluster.stop(), cloud?.then((one) => one.stop())]));

const folderOf = (name) => join(output, `bundles/flotilla-${name}`);
const csvOf = (name) => readBundle(folderOf(name)).csv;
const mesh = (spec = {}) => ({
  apiVersion: Interconnect.apiVersion,
  kind: 'Interconnect',
  metadata: { name: 'mesh' },
  spec,
});
const command = (line) => flotilla(line, { env: cluster.env });

/** The operator's namespace, and its OperatorGroup's targets. */
const modesOf = (prefix) => [
  { mode: 'OwnNamespace', namespace: `${prefix}-own`, targets: [`${prefix}-own`] },
  { mode: 'SingleNamespace', namespace: `${prefix}-single`, targets: [`${prefix}-a`] },
  { mode: 'MultiNamespace', namespace: `${prefix}-multi`, targets: [`${prefix}-b`, `${prefix}-c`] },
  { mode: 'AllNamespaces', namespace: `${prefix}-all`, targets: [] },
];

/** Uninstalled when the test ends. The operator is not started. */
async function subscribe(name, subscription) {
  const made = await install(cluster, folderOf(name), subscription);
  const operator = await processOf(cluster, name, made.at(-1));
  onTestFinished(async () => {
    await operator.kill();
    for (const one of made) await cluster.in(one.metadata.namespace ?? 'default').delete(one, one.metadata.name);
  });
  return operator;
}

const refused = (operator) => cluster.audit().filter(({ user, code }) => user === operator.launch.user && code === 403);

function expectRelated(name, workload) {
  const { initContainers = [], containers } = workload.spec.template.spec;
  const related = csvOf(name).spec.relatedImages.map(({ image }) => image);
  for (const { image } of [...initContainers, ...containers]) expect(related).toContain(image);
}

const routersIn = (namespace) =>
  eventually(async () => {
    const objects = cluster.in(namespace);
    expect((await objects.condition(Interconnect, 'mesh')).reason).toBe('RollingOut');
    return (await objects.find(StatefulSet, 'mesh')) ?? objects.get(Deployment, 'mesh');
  });

beforeAll(() => cluster.apply([ORIGINAL_CRD, ...[Csv, Subscription, Interconnect].map(standInCrd)]));

describe('preflight', () => {
  test('lists what fails the CRD, also where the operator will not watch', async () => {
    const loose = cluster.in('loose');
    await loose.apply(
      mesh({
        deploymentPlan: { serviceType: 'Loadbalancer' },
        linkRoutes: [{ prefix: 'a' }],
        listeners: [{ port: 0 }],
      }),
    );
    onTestFinished(() => loose.delete(Interconnect, 'mesh'));
    for (const line of ['interconnect', 'interconnect --set interconnect.watch-namespaces=other']) {
      const { findings } = await preflight(cluster, line);
      expect(findings.map(({ message }) => /spec\.[^:]+/.exec(message)?.[0]).sort()).toEqual([
        'spec.deploymentPlan.serviceType',
        'spec.linkRoutes[0].direction',
        'spec.listeners[0].port',
      ]);
    }
  });

  test('leaves Service Telemetry Framework in OLM once the placeholder is subscribed to', async () => {
    const [stf, packageName] = [cluster.in('stf'), 'amq7-interconnect-operator'];
    const constraint = { all: { constraints: [{ package: { packageName, versionRange: '>=1.10.0' } }] } };
    const properties = JSON.stringify({ properties: [{ type: 'olm.constraint', value: constraint }] });
    const subscription = (name, source) => Subscription.of({ metadata: { name }, spec: { name: packageName, source } });
    await stf.apply([
      Csv.of({ metadata: { name: 'telemetry.v1', annotations: { 'operatorframework.io/properties': properties } } }),
      subscription('vendor', 'redhat-operators'),
    ]);
    const found = async () => subjects(await preflight(cluster, 'interconnect'));
    expect(await found()).toEqual([
      'installer ClusterServiceVersion stf/telemetry.v1',
      'installer Subscription stf/vendor',
    ]);
    await stf.apply(subscription('placeholder', 'flotilla-stf'));
    expect(await found()).toEqual(['installer Subscription stf/vendor']);
    await stf.delete(Subscription, 'vendor');
  });
});

describe('interconnect', () => {
  beforeAll(() => cluster.update(readBundle(folderOf('interconnect')).others, 'olm'));

  test.for(modesOf('mesh'))('runs meshes in $mode', async (subscription) => {
    const operator = await subscribe('interconnect', subscription);
    await operator.start();
    const [first = 'anywhere', second] = subscription.targets;
    await cluster.in(first).apply(JSON.parse(csvOf('interconnect').metadata.annotations['alm-examples']));
    if (second) await cluster.in(second).apply(mesh());
    for (const namespace of second ? [first, second] : [first])
      expectRelated('interconnect', await routersIn(namespace));
    expect(refused(operator)).toEqual([]);
  });

  test("takes a Subscription's variables, and flotilla understands them", async () => {
    const env = { QDROUTERD_IMAGE: 'r.example/router:2', RESTART_WINDOW: 'manual', CHILD_LABELS: '{"team":"a"}' };
    const operator = await subscribe('interconnect', { namespace: 'set', targets: ['shop', 'store'], env });
    await operator.start();
    await cluster.in('shop').apply(mesh());
    await cluster.in('unwatched').apply(mesh());
    expect((await routersIn('shop')).spec.template).toMatchObject({
      metadata: { labels: { team: 'a' } },
      spec: { containers: [{ image: env.QDROUTERD_IMAGE }] },
    });
    await operator.settled();

    expect(await command('diff -n shop')).toMatchObject({ code: 0 });
    expect((await command('status -n shop')).stdout).toContain('RollingOut');
    expect((await command('why interconnect/mesh -n unwatched')).stdout).toContain('no interconnect operator watches');
    expect(await preflight(cluster, 'interconnect')).toMatchObject({
      safe: true,
      resources: 1,
      effects: [],
      notes: expect.arrayContaining(['This goes by the settings of Deployment set/flotilla-interconnect-olm.']),
    });

    const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
    const { generation } = (await routersIn('shop')).metadata;
    await cluster.in('shop').patchStatus(Deployment, 'mesh', { observedGeneration: generation, ...counts });
    await operator.stop();
    const later = await subscribe('interconnect', {
      namespace: 'set',
      targets: ['shop'],
      env: { ...env, CHILD_LABELS: '{}' },
    });
    await later.start();
    await eventually(async () => {
      const { reason } = await cluster.in('shop').condition(Interconnect, 'mesh', 'UpdatePending');
      expect(reason).toBe('OutsideRestartWindow');
    });
  });

  test.for([
    { namespace: 'wide', targets: [] },
    { namespace: 'narrow', targets: ['moved-a', 'moved-b'] },
  ])('stands by while a Helm release serves $targets', async (subscription) => {
    const values = { crds: { enabled: false }, watchNamespaces: subscription.targets };
    const helm = (...args) => cluster.helm(...args, '--namespace=helm');
    const file = cluster.writeFile('values', JSON.stringify(values));
    const release = () => helm('install', 'flotilla', 'charts/interconnect', '--create-namespace', `--values=${file}`);
    const [home = 'moved'] = subscription.targets;
    const operator = await subscribe('interconnect', subscription);
    await release();
    await cluster.in(home).apply(mesh());
    operator.spawn();
    await eventually(() =>
      expect(operator.log()).toContain('The Helm release helm/flotilla serves the same resources'),
    );
    const { stdout, stderr } = await command(`status -n ${home}`);
    expect(stdout + stderr).toContain('and Deployment helm/flotilla-interconnect serve the same resources');
    expect(operator.writes()).toEqual([]);

    await helm('uninstall', 'flotilla');
    await routersIn(home);
    await release();
    expect(await operator.process.exited).toBe(0);
    await helm('uninstall', 'flotilla');
  });
});

test('console-plugin runs beside NetObserv in AllNamespaces, standalone and on each OpenShift', async () => {
  const operator = await subscribe('console-plugin', { namespace: 'console', targets: [] });
  // NetObserv's own.
  const rules = [{ apiGroups: ['authentication.k8s.io'], resources: ['tokenreviews'], verbs: ['create'] }];
  const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', rules };
  await cluster.apply([
    { ...role, metadata: { name: 'netobserv-token-review' } },
    ...[ConsolePlugin, ClusterVersion, SecurityContextConstraints].map(standInCrd),
  ]);
  await operator.start();

  const images = csvOf('console-plugin').spec.relatedImages.slice(1);
  expect(images.length).toBeGreaterThan(2);
  for (const { name, image } of images) {
    const history = [{ state: 'Completed', version: /\d.*/.exec(name)?.[0] ?? '4.1.0' }];
    await cluster.apply([
      ClusterVersion.of({ metadata: { name: 'version' }, status: { history } }),
      collector({ consolePlugin: { enable: false, standalone: name === 'standalone' } }),
    ]);
    await eventually(async () => {
      const workload = await cluster.in(NAMESPACE).get(Deployment, 'netobserv-console');
      expect(workload.spec.template.spec.containers[0].image).toBe(image);
      expectRelated('console-plugin', workload);
    });
  }
  expect(refused(operator)).toEqual([]);
  expect(await preflight(cluster, 'console-plugin')).toMatchObject({ safe: true, values: [] });
  await cluster.delete(FlowCollector, 'cluster');
});

describe.skipIf(skip)('openstack-keypair', () => {
  beforeAll(() => Promise.all([cloud, cluster.update(readBundle(folderOf('openstack-keypair')).others, 'olm')]));

  test.for(modesOf('keys'))('makes and deletes keypairs in $mode', async (subscription) => {
    const user = await (await cloud).addUser();
    const env = {
      // In a pod, the Subscription's volume puts the file there.
      OS_CLIENT_CONFIG_FILE: cluster.writeFile('clouds.yaml', user.cloudsYaml()),
      OS_CLOUD: 'openstack',
      DEFAULT_CREDENTIALS_NAMESPACES: '*',
    };
    const operator = await subscribe('openstack-keypair', { ...subscription, env });
    await operator.start();
    const team = cluster.in(subscription.targets.at(-1) ?? 'anywhere');
    await team.apply(readFileSync(join(root, 'apps/openstack-keypair/examples/generated.yaml'), 'utf8'));
    await eventually(async () => expect((await team.condition(KeyPair, 'bastion')).status).toBe('True'));
    const { status } = await team.get(KeyPair, 'bastion');
    expect(await user.keys()).toEqual({ [status.keyPairName]: status.publicKey });
    await team.get(Secret, status.privateKey.secret);

    await team.delete(KeyPair, 'bastion');
    await eventually(async () => expect(await team.find(KeyPair, 'bastion')).toBeUndefined());
    expect(await user.keys()).toEqual({});
    expect(refused(operator)).toEqual([]);
  });
});
