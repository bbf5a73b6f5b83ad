import { globSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Deployment, Namespace } from '@flotilla/runtime/kinds';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { OPERATORS } from '../../tools/generate/project.ts';
import { blocksOf } from '../docs/pages.ts';
import { type Cluster, parseManifests, root, run, scratchFolder, startCluster } from '../harness/index.ts';
import { artifactOf, buildChart, clone, flux, writeChart } from './flux.ts';
import { deployments, EVERYTHING, HELMS, ofKind, render, template } from './helm.ts';

const Crd = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
const Interconnect = { apiVersion: 'interconnectedcloud.github.io/v1alpha1', kind: 'Interconnect' };
const only = (...names) => Object.fromEntries(OPERATORS.map((name) => [name, { enabled: names.includes(name) }]));
const local = (name, rest = {}) => ({ name, version: '>=0.0.0-0', repository: `file://../${name}`, ...rest });

function addChart(repository, dependencies) {
  const folder = join(repository, 'charts/mine');
  mkdirSync(folder);
  writeChart(folder, { apiVersion: 'v2', name: 'mine', version: '1.0.0', dependencies });
  return folder;
}

let artifact: string;
beforeAll(async () => {
  artifact = await artifactOf(clone());
});

test('of the charts and deploy/, Flux drops the links and nothing else', () => {
  const files = (cwd) => globSync('**', { cwd, exclude: ['charts/*/charts'] }).filter((path) => lstatSync(join(cwd, path)).isFile());
  expect(files(artifact).toSorted()).toEqual(files(clone()).toSorted());
  expect(globSync('charts/*/charts/*', { cwd: artifact })).toEqual([]);
});

// Flux 2.7 has Helm 3, and 2.8 has Helm 4.
describe.concurrent.each(HELMS)('%s', (helm) => {
  test.for([
    ...OPERATORS.map((name) => [name, 'as it is', {}]),
    ['flotilla', 'with every option', EVERYTHING],
    ['flotilla', 'with one operator', only('openstack-keypair')],
    ['flotilla', 'with no operator', only()],
  ])('%s %s renders from the artifact as from a clone', async ([chart, , values]) => {
    const built = buildChart(artifact, `charts/${chart}`);
    expect(await render(built, values, { helm })).toEqual(await render(chart, values, { helm }));
  });

  test("a user's chart has ours under two aliases: in a clone, and under Flux if it names the library too", async () => {
    const aliases = ['east', 'west'].map((alias) => local('interconnect', { alias }));
    const values = { west: { crds: { enabled: false } } };
    const [cloned, underFlux] = [clone(), clone()];
    const mine = addChart(cloned, aliases);
    await run(helm, ['dependency', 'update', '--skip-refresh', mine]);
    addChart(underFlux, [...aliases, local('common')]);

    const objects = await render(buildChart(await artifactOf(underFlux), 'charts/mine'), values, { helm });
    expect(ofKind(objects, 'Deployment').map(({ metadata }) => metadata.name)).toEqual(['x-east', 'x-west']);
    expect(objects).toEqual(await render(mine, values, { helm }));
  });

  test.for(['interconnect', 'flotilla'])('the copies that `dependency build` leaves in %s hide no later change', async (name) => {
    const repository = clone();
    const chart = join(repository, 'charts', name);
    await run('git', ['init'], { cwd: repository });
    await run('git', ['add', '.'], { cwd: repository });
    await run(helm, ['dependency', 'build', '--skip-refresh', chart]);
    expect(globSync('charts/*.tgz', { cwd: chart })).not.toEqual([]);
    expect(await run('git', ['ls-files', '--others', '--modified', '--exclude-standard'], { cwd: repository })).toBe('');

    const names = join(repository, 'charts/common/templates/_names.tpl');
    writeFileSync(names, readFileSync(names, 'utf8').replace('part-of: flotilla', 'part-of: changed'));
    expect(await template(chart, {}, { helm })).not.toContain('part-of: flotilla');
    // Of two copies Helm may take either, so what counts is that it loads one.
    const folder = scratchFolder('package');
    await run(helm, ['package', chart, '--destination', folder]);
    const files = (await run('sh', ['-c', 'tar -xzOf *.tgz'], { cwd: folder }));
    expect(files).toContain('part-of: changed');
    expect(files).not.toContain('app.kubernetes.io/part-of: flotilla');
  });
});

describe('deploy/flux, on a server with the CRDs of Flux', () => {
  const objects = parseManifests(readFileSync(join(root, 'deploy/flux/flotilla.yaml'), 'utf8'));
  const specOf = (name) => objects.find(({ metadata }) => metadata.name === name).spec;
  const build = (name) => flux('build', 'kustomization', name, '--dry-run', '--kustomization-file=deploy/flux/flotilla.yaml', `--path=${join(artifact, specOf(name).path)}`);
  let cluster: Cluster;
  const kubectl = (input, ...args) => run('kubectl', [...args, '--server-side', '-f', '-'], { input, env: cluster.env });
  const applyStrictly = (input) => kubectl(input, 'apply', '--validate=strict', '--warnings-as-errors');
  let release;

  /** Helm, as helm-controller calls it for our HelmRelease. */
  function sync(commit) {
    const { chart, releaseName, targetNamespace, install, values } = release;
    const options = [`--create-namespace=${install.createNamespace}`, `--take-ownership=${!install.disableTakeOwnership}`];
    const args = ['upgrade', '--install', releaseName, buildChart(artifact, chart.spec.chart, commit), '-n', targetNamespace];
    return run('helm', [...args, ...options, '--force-conflicts', '--values=-'], { input: JSON.stringify(values), env: cluster.env });
  }

  beforeAll(async () => {
    cluster = await startCluster();
    await cluster.createNamespace('flux-system');
    await cluster.apply(ofKind(parseManifests(await flux('install', '--export')), Crd.kind));
    await cluster.kubectl('wait', '--for=condition=Established', 'customresourcedefinitions', '--all');
    release = parseManifests(await build('flotilla-operators'))[0].spec;
  });
  afterAll(() => cluster.stop());

  test("the manual's command applies objects that the server accepts, with no unknown field and no warning", async () => {
    const command = blocksOf('docs/gitops.md', 'sh').find((block) => block.includes('deploy/flux/flotilla.yaml'));
    await run('sh', ['-ec', command], { cwd: root, env: cluster.env });
    expect((await cluster.kubectl('get', 'gitrepositories,kustomizations', '-n', 'flux-system', '-o', 'name')).trim().split('\n')).toHaveLength(3);
    await applyStrictly(readFileSync(join(root, 'deploy/flux/flotilla.yaml'), 'utf8'));
    await applyStrictly(await build('flotilla-operators'));
  });

  test('the resources come after the operators, and Flux never deletes one, nor rolls a CRD back', () => {
    expect(specOf('flotilla-operators')).toMatchObject({ wait: true });
    expect(specOf('flotilla-resources')).toMatchObject({ dependsOn: [{ name: 'flotilla-operators' }], prune: false, deletionPolicy: 'Orphan' });
    const careful = { disableTakeOwnership: true, strategy: { name: 'RetryOnFailure' } };
    expect(release).toMatchObject({ install: careful, upgrade: careful, chart: { spec: { reconcileStrategy: 'Revision' } } });
  });

  test('the release installs, shows no drift, restarts nothing at the next commit, and leaves the mesh at uninstall', async () => {
    const notes = await sync('aaaaaaaaaaaa');
    expect(notes.match(/rollout status/g)).toHaveLength(OPERATORS.length);
    await cluster.kubectl('wait', '--for=condition=Established', 'customresourcedefinitions', '--all');
    await applyStrictly(await build('flotilla-resources'));
    const operators = () => cluster.in('flotilla').list(Deployment);
    const before = deployments(await operators());
    expect(before).toHaveLength(OPERATORS.length);

    await sync('bbbbbbbbbbbb');
    expect(deployments(await operators())).toEqual(before);
    const manifest = await cluster.helm('get', 'manifest', 'flotilla', '-n', 'flotilla');
    expect(await kubectl(manifest, 'diff', '--field-manager=flux', '--force-conflicts')).toBe('');

    const crds = (await cluster.list(Crd)).length;
    await cluster.helm('uninstall', 'flotilla', '-n', 'flotilla');
    expect(await operators()).toEqual([]);
    expect(await cluster.list(Crd)).toHaveLength(crds);
    for (const kept of [await cluster.get(Interconnect, 'mesh', 'default'), await cluster.get(Namespace, 'flotilla')])
      expect(kept.metadata.deletionTimestamp).toBeUndefined();
  });
});
