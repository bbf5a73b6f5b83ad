import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Deployment, Namespace, Secret, ServiceAccount, ServiceMonitor } from '@flotilla/runtime/kinds';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { loadOperator, OPERATORS } from '../../tools/generate/project.ts';
import { type Cluster, eventually, root, run, standInCrd, startCluster } from '../harness/index.ts';
import { deployments, EVERYTHING, HELMS, ofKind, render } from './helm.ts';

const Crd = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
const Interconnect = { apiVersion: 'interconnectedcloud.github.io/v1alpha1', kind: 'Interconnect' };
const PrometheusRule = { ...ServiceMonitor, kind: 'PrometheusRule', plural: 'prometheusrules' };
const AGENTS = 'openshift-ocm-agent-operator';
const FLOW_COLLECTORS = 'flowcollectors.flows.netobserv.io';
const SCHEMA = 'spec.versions.0.schema.openAPIV3Schema';
const mesh = readFileSync(join(root, 'apps/interconnect/examples/mesh.yaml'), 'utf8');

/** The flags that docs/migrating.md gives. */
const takeOver = (helm: string) => (helm === 'helm' ? ['--take-ownership', '--force-conflicts'] : ['--take-ownership']);

const allApis = async () => (await Promise.all(OPERATORS.map(loadOperator))).flatMap(({ apis }) => apis);

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster();
  await cluster.createNamespace('operators');
});
afterAll(() => cluster.stop());

const helmRun = (helm: string, ...args: string[]) => run(helm, [...args, '-n', 'operators'], { env: cluster.env, cwd: root });
const uids = (objects: { metadata: { name: string; uid?: string } }[]) => objects.map(({ metadata }) => [metadata.name, metadata.uid]);

describe.each(HELMS)('%s, over what the originals left', (helm) => {
  afterAll(() => cluster.kubectl('delete', 'customresourcedefinitions', '--all'));

  test('refuses by default, takes over when told to, and keeps everything at uninstall', async () => {
    const apis = await allApis();
    const account = ServiceAccount.of({ metadata: { name: 'ocm-agent', namespace: AGENTS } });
    await cluster.update([...apis.map(standInCrd), account], 'original');
    await cluster.apply(mesh);
    const state = async () => [
      uids(await cluster.list(Crd)),
      uids([await cluster.get(ServiceAccount, 'ocm-agent', AGENTS)]),
      (await cluster.list(Interconnect)).map(({ metadata, spec }) => [metadata.uid, spec]),
    ];
    const before = await state();
    const foreign = async () => [await cluster.get(Crd, FLOW_COLLECTORS), await cluster.get(Namespace, AGENTS)];
    const untouched = await foreign();

    await expect(helmRun(helm, 'install', 'all', 'charts/flotilla')).rejects.toThrow('invalid ownership metadata');
    await helmRun(helm, 'install', 'all', 'charts/flotilla', ...takeOver(helm));
    for (const crd of await cluster.list(Crd)) {
      if (crd.metadata.name !== FLOW_COLLECTORS) expect(crd).toHaveProperty(`${SCHEMA}.description`);
    }
    expect(await foreign()).toEqual(untouched);

    await helmRun(helm, 'upgrade', 'all', 'charts/flotilla', '--set=global.commonLabels.upgraded=yes');
    expect(await cluster.list(Crd, { labels: { upgraded: 'yes' } })).toHaveLength(apis.length - 1);
    await helmRun(helm, 'uninstall', 'all');
    expect(await state()).toEqual(before);
  });
});

describe("the guides' take-overs", () => {
  beforeAll(async () => {
    await cluster.installStandIns(ServiceMonitor);
    await cluster.update((await allApis()).map(standInCrd), 'original');
  });
  afterAll(() => cluster.kubectl('delete', 'customresourcedefinitions', '--all'));

  test.each(OPERATORS.filter((name) => existsSync(join(root, 'apps', name, 'src/original.ts'))))("the command of %s installs over the original's CRD", async (name) => {
    const page = readFileSync(join(root, 'docs', name, 'guide.md'), 'utf8').replaceAll('\\\n', '');
    const command = /^helm install .*--take-ownership.*/m.exec(page)?.[0] ?? 'echo "The page has no such command"; false';
    const output = await run('sh', ['-c', command], { env: cluster.env, cwd: root });
    const { apis } = await loadOperator(name);
    const crds = await cluster.list(Crd, { labels: { 'app.kubernetes.io/name': name } });
    expect(crds).toHaveLength(name === 'console-plugin' ? 0 : apis.length);
    for (const crd of crds) expect(crd).toHaveProperty(`${SCHEMA}.description`);
    await cluster.helm('uninstall', name, `--namespace=${/^NAMESPACE: (.*)/m.exec(output)?.[1]}`);
  });
});

test('moving from one chart to the umbrella keeps every resource and child, and writes to none', async () => {
  const app = cluster.in('move');
  await cluster.installChart('interconnect');
  const single = await cluster.startOperator('interconnect');
  await app.apply(mesh);
  await eventually(() => app.get(Deployment, 'mesh'));
  await single.settled();
  const kinds: (typeof Crd)[] = [Interconnect, Deployment, Secret, ServiceAccount];
  const state = () => Promise.all(kinds.map((kind) => app.list(kind)));
  const before = await state();

  await single.stop();
  await helmRun('helm', 'uninstall', 'interconnect');
  await cluster.installChart('flotilla', { args: takeOver('helm') });
  const umbrella = await cluster.startOperator('interconnect');
  await umbrella.settled();
  expect(umbrella.writes()).toEqual([]);
  expect(await state()).toEqual(before);

  await app.patch(Interconnect, 'mesh', { spec: { deploymentPlan: { size: 4 } } });
  await expect.poll(() => app.get(Deployment, 'mesh')).toHaveProperty('spec.replicas', 4);
  await umbrella.stop();
});

describe('the umbrella with every option', () => {
  beforeAll(async () => {
    await cluster.installStandIns(ServiceMonitor, PrometheusRule);
    await cluster.installChart('flotilla', { values: EVERYTHING, args: takeOver('helm') });
  });

  test('the server accepts every generated CRD, with no unknown field and no warning', async () => {
    const folders = OPERATORS.map((name) => `--filename=charts/${name}/generated/crds`);
    const strictly = ['--server-side', '--force-conflicts', '--dry-run=server', '--validate=strict', '--warnings-as-errors'];
    await cluster.kubectl('apply', ...strictly, ...folders);
    const crds = await cluster.list(Crd, { labels: { 'app.kubernetes.io/part-of': 'flotilla' } });
    expect(crds).toHaveLength((await allApis()).length);
    for (const { metadata } of crds) expect(await cluster.condition(Crd, metadata.name, 'Established')).toMatchObject({ status: 'True' });
  });

  test('every pod meets the restricted level, with no fixed uid', async () => {
    await cluster.apply(Namespace.of({ metadata: { name: 'strict', labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } } }));
    await cluster.createNamespace('strict');
    const admit = (spec: object) =>
      cluster.api.request('POST', '/api/v1/namespaces/strict/pods?dryRun=All', {
        metadata: { name: 'operator' },
        spec: { ...spec, serviceAccountName: 'default' },
      });
    const pods = deployments(await cluster.in('operators').list(Deployment)).map(({ template }) => template.spec);
    expect(pods).toHaveLength(OPERATORS.length + EVERYTHING.interconnect.shards.length);
    for (const pod of pods) await admit(pod);
    expect(JSON.stringify(pods)).not.toMatch(/runAsUser|runAsGroup|fsGroup/);
    await expect(admit({ ...pods[0], securityContext: {} })).rejects.toThrow('violates PodSecurity');
  });
});

test('with watchNamespaces, the operator works there on Roles alone', async () => {
  const team = cluster.in('team');
  await team.createNamespace();
  const values = { watchNamespaces: ['team'], crds: { enabled: false }, children: { labels: { owner: 'team' } } };
  expect(ofKind(await render('interconnect', values), 'ClusterRoleBinding')).toEqual([]);
  await cluster.installChart('interconnect', { namespace: 'narrow', values });
  const operator = await cluster.startOperator('interconnect', { namespace: 'narrow' });
  await team.apply(mesh);
  const routers = await eventually(() => team.get(Deployment, 'mesh'));
  expect(routers.spec?.template.metadata?.labels).toHaveProperty('owner', 'team');
  expect(routers.spec?.selector.matchLabels).not.toHaveProperty('owner');
  await operator.settled();
  expect(operator.requests().filter(({ code }) => code === 403)).toEqual([]);
});
