// deploy/argocd under the real Argo CD. Each test goes on from the one before.
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Deployment, Secret, ServiceAccount, StatefulSet } from '@flotilla/runtime/kinds';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { parseDocument } from 'yaml';
import { OPERATORS } from '../../tools/generate/project.ts';
import { blocksOf } from '../docs/pages.ts';
import { eventually, root, run, scratchFolder, startCluster } from '../harness/index.ts';
import { Application, ArgoCd } from './argo-cd.ts';

const APPLICATIONS = ['flotilla', 'flotilla-operators', 'flotilla-resources'];
const AGENTS = 'openshift-ocm-agent-operator';
const Crd = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
const OcmAgent = { apiVersion: 'ocmagent.managed.openshift.io/v1alpha1', kind: 'OcmAgent' };
const Interconnect = { apiVersion: 'interconnectedcloud.github.io/v1alpha1', kind: 'Interconnect' };
const MESH = 'deploy/argocd/resources/mesh.yaml';
const SPARE = 'deploy/argocd/resources/spare.yaml';
const VALUES = 'deploy/argocd/applications/values.yaml';

const repository = scratchFolder('repository');
const cluster = await startCluster();
const applications = cluster.in('argocd');
const argo = new ArgoCd();
const ending = new AbortController();
const patiently = (check) => eventually(check, { timeoutMs: 150_000, intervalMs: 500 });
const git = (...args) =>
  run('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd: repository });

function edit(file, path, value) {
  const document = parseDocument(readFileSync(join(repository, file), 'utf8'));
  document.setIn(path, value);
  writeFileSync(join(repository, file), document.toString());
}

async function commit() {
  await git('add', '.');
  await git('commit', '--no-gpg-sign', '--message=change');
  const refresh = { metadata: { annotations: { 'argocd.argoproj.io/refresh': 'normal' } } };
  for (const { metadata } of await applications.list(Application))
    await applications.patch(Application, metadata.name, refresh);
}

/** Passes once the Applications have compared the last commit, and every object in them is as it says. */
async function expectState(health, names = APPLICATIONS) {
  const revision = (await git('rev-parse', 'HEAD')).trim();
  await patiently(async () => {
    for (const name of names) {
      const { spec, status } = await applications.get(Application, name);
      const outOfSync = status.resources.filter((each) => each.status !== 'Synced' && !each.requiresPruning);
      expect(outOfSync, name).toEqual([]);
      expect(status, `${name}: ${JSON.stringify([status.conditions, status.operationState?.message])}`).toMatchObject({
        sync: { status: 'Synced', revision, comparedTo: { source: spec.source } },
        health: { status: health },
      });
    }
  });
}

/** No pod runs here, so this reports every workload as rolled out. */
async function reportRollouts() {
  while (!ending.signal.aborted) {
    const lists = [Deployment, StatefulSet].map((kind) => cluster.list(kind, { allNamespaces: true }).catch(() => []));
    for (const { apiVersion, kind, metadata, spec, status } of (await Promise.all(lists)).flat()) {
      if (status.observedGeneration === metadata.generation) continue;
      const counts = ['replicas', 'updatedReplicas', 'readyReplicas', 'availableReplicas'].map((field) => [
        field,
        spec.replicas,
      ]);
      const rolledOut = { observedGeneration: metadata.generation, ...Object.fromEntries(counts) };
      await cluster
        .in(metadata.namespace)
        .patchStatus({ apiVersion, kind }, metadata.name, rolledOut)
        .catch(() => undefined);
    }
    await sleep(300);
  }
}

/** Types the manual's command that has these words, for one Application. */
function typeIn(words, name = 'flotilla-resources') {
  const command = blocksOf('docs/gitops.md', 'sh').find((block) => block.includes(words));
  return run('sh', ['-ec', command.replace('flotilla-resources', name)], { cwd: repository, env: cluster.env });
}
const confirm = (name) => typeIn('deletion-approved', name);
const isStaying = async (kind, name, namespace) =>
  !(await cluster.get(kind, name, namespace)).metadata.deletionTimestamp;

beforeAll(async () => {
  for (const folder of ['charts', 'deploy'])
    cpSync(join(root, folder), join(repository, folder), { recursive: true, verbatimSymlinks: true });
  cpSync(join(root, 'apps/ocm-agent/examples/agent.yaml'), join(repository, 'deploy/argocd/resources/agent.yaml'));
  writeFileSync(
    join(repository, SPARE),
    readFileSync(join(repository, MESH), 'utf8').replace('name: mesh', 'name: spare'),
  );
  edit('deploy/argocd/flotilla.yaml', ['spec', 'source', 'repoURL'], `file://${repository}`);
  await git('init');
  await argo.start(cluster);
  await commit();
});
beforeEach(({ onTestFailed }) => onTestFailed(() => console.error(argo.logs())));
afterAll(async () => {
  ending.abort();
  await argo.stop();
  await cluster.stop();
});

test("the manual's commands make the suite Synced and Healthy, with the operators before the resources", async () => {
  await typeIn('deploy/argocd/flotilla.yaml');
  await patiently(async () => expect(await cluster.in('flotilla').list(Deployment)).toHaveLength(OPERATORS.length));
  await expectState('Progressing', ['flotilla-operators']);
  expect(await applications.find(Application, 'flotilla-resources')).toBeUndefined();

  await cluster.controlPlane.restartControllers();
  await Promise.all(
    ['interconnect', 'ocm-agent'].map((name) => cluster.startOperator(name, { namespace: 'flotilla' })),
  );
  void reportRollouts();
  await expectState('Healthy');
  expect(await cluster.condition(Interconnect, 'mesh')).toMatchObject({ status: 'True' });
});

test('it stays so after an upgrade, and after an operator with kept objects is switched off', async () => {
  edit('charts/interconnect/Chart.yaml', ['appVersion'], '9.9.9');
  edit(VALUES, ['operators', 'values', 'interconnect'], { leaderElection: { enabled: false } });
  edit(VALUES, ['operators', 'values', 'console-plugin'], { enabled: false });
  await commit();
  await expectState('Healthy');

  const operators = await cluster.in('flotilla').list(Deployment);
  expect(operators.map(({ metadata }) => metadata.name)).not.toContain('flotilla-console-plugin');
  const { spec } = await cluster.get(Deployment, 'flotilla-interconnect', 'flotilla');
  expect(spec).toMatchObject({
    strategy: { type: 'Recreate' },
    template: { spec: { containers: [{ image: expect.stringMatching(/:9.9.9$/) }] } },
  });
  await cluster.get({ apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole' }, 'netobserv-token-review');
  await cluster.get(Crd, 'flowcollectors.flows.netobserv.io');
});

test('a mesh that waits for a Secret is Degraded, until the Secret is there', async () => {
  const login = { sslProfile: 'default', saslUsername: 'a', saslPasswordSecret: { name: 'broker', key: 'password' } };
  edit(MESH, ['spec', 'connectors'], [{ host: 'broker.test', port: 5672, ...login }]);
  await commit();
  await expectState('Degraded', ['flotilla-resources']);
  const { status } = await applications.get(Application, 'flotilla-resources');
  expect(status.resources.find(({ kind }) => kind === 'Interconnect').health.message).toContain('Secret broker');

  await cluster.apply(Secret.of({ metadata: { name: 'broker' }, stringData: { password: 'secret' } }));
  await expectState('Healthy');
});

test('a resource that leaves git stays until its pruning is confirmed, and the question can be declined', async () => {
  const manifest = readFileSync(join(repository, SPARE));
  async function remove() {
    rmSync(join(repository, SPARE));
    await commit();
    await patiently(async () => {
      const { operationState } = (await applications.get(Application, 'flotilla-resources')).status;
      expect(operationState.message).toMatch(/waiting for pruning confirmation of .*Interconnect.spare/);
    });
    expect(await isStaying(Interconnect, 'spare')).toBe(true);
  }
  const { uid } = (await cluster.get(Interconnect, 'spare')).metadata;
  await remove();
  writeFileSync(join(repository, SPARE), manifest);
  await commit();
  await expectState('Healthy');
  await typeIn('Terminating');
  await patiently(async () =>
    expect((await applications.get(Application, 'flotilla-resources')).operation).toBeUndefined(),
  );
  expect((await cluster.get(Interconnect, 'spare')).metadata.uid).toBe(uid);

  await remove();
  await confirm('flotilla-resources');
  await patiently(async () => expect(await cluster.find(Interconnect, 'spare')).toBeUndefined());
  await expectState('Healthy');
});

test("deleting the resources' Application waits, in spite of the earlier confirmation, and can be declined", async () => {
  const { uid } = (await applications.get(Application, 'flotilla-resources')).metadata;
  // A confirmation counts for the whole of its second.
  await sleep(1000);
  await applications.delete(Application, 'flotilla-resources');
  await patiently(() => argo.heldDeletionsOf('flotilla-resources') > 0);
  await typeIn('finalizers');
  await patiently(async () =>
    expect((await applications.get(Application, 'flotilla-resources')).metadata.uid).not.toBe(uid),
  );
  await expectState('Healthy');
  expect(await isStaying(Interconnect, 'mesh')).toBe(true);
});

test('deleting the parent asks twice, removes the resources while their operators still run, and keeps the CRDs', async () => {
  expect((await cluster.get(OcmAgent, 'ocm-agent', AGENTS)).metadata.finalizers).not.toEqual([]);
  const crds = (await cluster.list(Crd)).length;
  await applications.delete(Application, 'flotilla');
  await patiently(() => argo.heldDeletionsOf('flotilla') > 0);
  expect(await isStaying(Application, 'flotilla-resources', 'argocd')).toBe(true);

  const before = argo.heldDeletionsOf('flotilla-resources');
  await confirm('flotilla');
  await patiently(() => argo.heldDeletionsOf('flotilla-resources') > before);
  expect(await isStaying(Interconnect, 'mesh')).toBe(true);
  expect(await isStaying(Application, 'flotilla-operators', 'argocd')).toBe(true);

  await confirm('flotilla-resources');
  await patiently(async () =>
    expect((await applications.list(Application)).map(({ metadata }) => metadata.name)).toEqual([]),
  );
  for (const kind of [OcmAgent, Interconnect, Deployment, StatefulSet])
    expect(await cluster.list(kind, { allNamespaces: true })).toEqual([]);
  expect(await cluster.list(Crd)).toHaveLength(crds);
  await cluster.get(ServiceAccount, 'ocm-agent', AGENTS);
});
