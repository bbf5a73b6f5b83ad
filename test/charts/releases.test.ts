// Upgrades between any values, installs by a team, and releases that meet, on one control plane.
import { Deployment, ServiceMonitor } from '@flotilla/runtime/kinds';
import * as fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { commonValues } from '../../tools/generate/common-values.ts';
import { OPERATORS } from '../../tools/generate/project.ts';
import { blocksOf } from '../docs/pages.ts';
import { eventually, kubeconfigText, parseManifests, root, run, startCluster } from '../harness/index.ts';
import { EVERYTHING, HELMS } from './helm.ts';
import { differences, drift } from './stored.ts';
import { choicesFor, GLOBAL_CHOICES, NAMESPACES } from './value-changes.ts';

const SEED = Number(process.env.CHART_SEED ?? 1);
const STEPS = Number(process.env.CHART_STEPS ?? 2);
const PrometheusRule = { ...ServiceMonitor, kind: 'PrometheusRule', plural: 'prometheusrules' };

const cluster = await startCluster({ controllers: ['clusterrole-aggregation'] });
afterAll(() => cluster.stop());
beforeAll(async () => {
  await cluster.installStandIns(ServiceMonitor, PrometheusRule);
  for (const name of NAMESPACES) await cluster.createNamespace(name);
});

test.each([
  [{ a: { properties: {} } }, { a: {} }, 1],
  [{ a: [1] }, { a: [1, 2] }, 1],
  [{ a: '1.5Gi' }, { a: '1536Mi' }, 1],
  [{ a: null }, { a: {} }, 1],
  [{ a: null, b: [{}] }, { b: [{ defaulted: 1 }], status: {} }, 0],
])('rendered %j and stored %j differ in %i places', (rendered, stored, count) => {
  expect(differences(rendered, stored)).toHaveLength(count);
});

test('the upgrades below change every common value', () => {
  const changed = new Set(choicesFor('interconnect').flat().flatMap(Object.keys));
  const unchanged = Object.keys(commonValues('interconnect', {})).filter((name) => !changed.has(name));
  expect(unchanged).toEqual(['global', 'enabled', 'common']);
});

describe.each(HELMS)('%s', (helm) => {
  const inOperators = (args: string[], values = {}) =>
    run(helm, [...args, '--namespace=operators'], { env: cluster.env, cwd: root, input: JSON.stringify(values) });
  const oneOf = (choices: object[][], odds: number) =>
    fc
      .tuple(...choices.map((alternatives) => fc.option(fc.constantFrom(...alternatives), { nil: {}, freq: odds })))
      .map((chosen) => Object.assign({}, ...chosen));
  const suite = (odds: number) =>
    fc.record(
      Object.fromEntries([['global', oneOf(GLOBAL_CHOICES, odds)], ...OPERATORS.map((name) => [name, oneOf(choicesFor(name), odds)])]),
    );

  // Each step is a pair of values for each operator.
  test(`upgrades between random values (CHART_SEED=${SEED}), and the server stores what was rendered`, { timeout: 600_000 }, async () => {
    const seed = SEED + 1000 * HELMS.indexOf(helm);
    const random = (odds: number, numRuns: number) => fc.sample(suite(odds), { seed, numRuns, unbiased: true });
    for (const values of [EVERYTHING, ...(await random(1000, 1)), ...(await random(2, STEPS)), {}]) {
      const args = ['upgrade', '--install', 'all', 'charts/flotilla', '--reset-values', '--values=-'];
      await inOperators(args, values);
      const rendered = parseManifests(await inOperators(['get', 'manifest', 'all']));
      expect(await drift(cluster, rendered), JSON.stringify(values)).toEqual([]);
    }
    await inOperators(['uninstall', 'all']);
  });

  test('changes the strategy, and nameOverride under a fixed name', async () => {
    const args = ['upgrade', '--install', 'old', 'charts/interconnect', '--values=-'];
    const fixed = { fullnameOverride: 'fixed', crds: { enabled: false } };
    await inOperators(args, fixed);
    await inOperators(args, { ...fixed, leaderElection: { enabled: false }, nameOverride: 'renamed' });
    expect((await cluster.get(Deployment, 'fixed', 'operators')).spec.strategy).toEqual({ type: 'Recreate' });
    await inOperators(['uninstall', 'old']);
  });
});

describe('a team that is admin of its own namespaces', () => {
  const [byAdministrator, byTeam] = blocksOf('docs/install.md', 'sh').filter((block) => /allowTeam|rbac.namespaced/.test(block));
  const typeIn = (block: string, env = {}) =>
    run('sh', ['-ec', block.replace(' --wait', '')], { env: { ...cluster.env, REGISTRY: 'own.test', ...env }, cwd: root });
  let asTeam;

  beforeAll(async () => {
    await cluster.kubectl('delete', 'crd', '--selector=app.kubernetes.io/part-of=flotilla');
    for (const namespace of ['team-a', 'team-a-staging']) {
      await cluster.createNamespace(namespace);
      await cluster.kubectl('create', 'rolebinding', 'admin', '-n', namespace, '--clusterrole=admin', '--serviceaccount=team-a:default');
    }
    asTeam = { KUBECONFIG: cluster.writeFile('team', kubeconfigText(await cluster.credentialsOf('default', 'team-a'))) };
    await typeIn(byAdministrator);
    await typeIn(byAdministrator.replaceAll('interconnect', 'openstack-keypair'));
    await eventually(() => typeIn('kubectl auth can-i patch keypairs --subresource=status -n team-a', asTeam));
  });

  test("the administrator's release runs nothing", async () => {
    expect(await cluster.list(Deployment, { allNamespaces: true })).toEqual([]);
  });

  test('installs the operators that need no cluster rights, and they work', async () => {
    await typeIn(byTeam.replaceAll('interconnect', 'openstack-keypair'), asTeam);
    expect(await typeIn(byTeam, asTeam)).not.toContain('WARNING');
    const operator = await cluster.startOperator('interconnect', { namespace: 'team-a', args: ['--leader-elect'] });
    await typeIn('kubectl apply -n team-a-staging -f apps/interconnect/examples/mesh.yaml', asTeam);
    await eventually(() => cluster.get(Deployment, 'mesh', 'team-a-staging'));
    await operator.settled();
    expect(operator.requests().filter(({ code }) => code === 403)).toEqual([]);
    expect(operator.log()).not.toContain('Helm release');
    await operator.stop();
  });

  test("a second release for the same resources is named in the notes, and in either operator's log", async () => {
    const install = (release: string, namespace: string, ...values: string[]) =>
      cluster.helm('install', release, 'charts/interconnect', '-n', namespace, '--set', ['crds.enabled=false', ...values].join());
    const warning = (release: string) => new RegExp(`release ${release} also runs .* would serve the same resources`);

    expect(await install('wide', 'operators', 'watchLabelSelector=tier=a')).toMatch(warning('team-a/interconnect'));
    const wide = await cluster.startOperator('interconnect');
    await expect.poll(() => wide.log()).toMatch(warning('team-a/interconnect'));

    const apart = await install('apart', 'operators', 'watchLabelSelector=tier=b', 'watchNamespaces={one}');
    expect(apart).not.toContain('same resources');
    expect(apart).toContain('operators/wide uses the same Lease');
    await expect.poll(() => wide.log()).toContain('operators/apart uses the same Lease');

    expect(await install('narrow', 'two', 'watchNamespaces={team-a-staging}')).toMatch(warning('team-a/interconnect'));
    const narrow = await cluster.startOperator('interconnect', { namespace: 'two' });
    await expect.poll(() => narrow.log()).toMatch(warning('team-a/interconnect'));
    await expect.poll(() => wide.log()).toMatch(warning('two/narrow'));
  });
});
