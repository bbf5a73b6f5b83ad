import { copyFileSync, cpSync, globSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Deployment, Job, PersistentVolumeClaim, Secret, StatefulSet } from '@flotilla/kube-client/kinds';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { chooseApps, chooseOperators, version } from '../../tools/workspace.ts';
import { drift } from '../charts/stored.ts';
import { shop } from '../database/fleet.ts';
import { Database } from '../database/operator.ts';
import {
  type Cluster,
  Daemon,
  attempt,
  eventually,
  kubeconfigText,
  parseManifests,
  root,
  run,
  scratchFolder,
  startCluster,
} from '../harness/index.ts';

const VERSION = '7.8.9-rc.1';
const REGISTRY = 'registry.example.com/team';
const MIRROR = 'mirror.example.com';
const operators = chooseOperators();
const output = scratchFolder();
const chart = (name: string) => join(output, 'charts', `${name}-${VERSION}.tgz`);
const listed = () => readFileSync(join(output, 'images.txt'), 'utf8').trim().split('\n');

let cluster: Cluster;
beforeAll(async () => {
  const args = ['run', 'package', '--', `--output=${output}`, `--registry=${REGISTRY}`];
  await run('npm', args, { cwd: root, env: { FLOTILLA_VERSION: VERSION } });
  cluster = await startCluster();
  await cluster.installChart(chart('flotilla'), { release: 'flotilla', values: { global: { imageRegistry: MIRROR } } });
});
afterAll(() => cluster.stop());

test("there is a chart for each operator and the suite, and each operator's names its image at this version", async () => {
  expect(readdirSync(join(output, 'charts'))).toHaveLength(operators.length + 1);
  for (const operator of operators) {
    expect(await cluster.helm('template', chart(operator))).toContain(`${REGISTRY}/flotilla-${operator}:${VERSION}`);
  }
});

test('the images to mirror are exactly those that the umbrella uses or passes to an operator', async () => {
  const deployments = await cluster.in('operators').list(Deployment);
  const containers = deployments.flatMap(({ spec }) => spec?.template.spec?.containers ?? []);
  const settings = containers.flatMap(({ image, args = [], env = [] }) => [
    image,
    ...args,
    ...env.map(({ value }) => value),
  ]);
  const used = settings.join(' ').match(/[a-z.]+\.[a-z]+\/[\w./-]+(:[\w.-]+)?/g) ?? [];
  const mirrored = listed().map((name) =>
    name.startsWith(REGISTRY) ? name : name.replace(/^([^/]+\/)?/, `${MIRROR}/`),
  );
  expect([...new Set(used)].sort()).toEqual(mirrored.sort());
});

test('every archive has our licence, and the commands have the notices of what they bundle', async () => {
  const member = (archive: string, path: string) => run('tar', ['-xzOf', archive, path], { cwd: output });
  const archives = globSync('**/*.tgz', { cwd: output });
  expect(archives).toHaveLength(operators.length + 4);
  for (const archive of archives) {
    const top = /^charts\/(.*?)-\d/.exec(archive)?.[1] ?? 'package';
    expect(await member(archive, `${top}/LICENSE`)).toBe(readFileSync(join(root, 'LICENSE'), 'utf8'));
  }
  for (const app of chooseApps()) {
    const notices = await member(`flotilla-${VERSION}.tgz`, `package/dist/apps/${app}/THIRD-PARTY-NOTICES.txt`);
    for (const name of ['zod', 'yaml'])
      expect(notices).toContain(readFileSync(join(root, 'node_modules', name, 'LICENSE'), 'utf8').trim());
  }
});

test('SHA256SUMS covers every file', async () => {
  const files = readdirSync(output, { recursive: true }).filter((path) => statSync(join(output, path)).isFile());
  const checked = (await run('sha256sum', ['--check', '--strict', 'SHA256SUMS'], { cwd: output })).match(/.+(?=: OK)/g);
  expect([...checked, 'SHA256SUMS'].sort()).toEqual(files.sort());
});

test.each([
  ['tarball', join(output, `flotilla-${VERSION}.tgz`), () => VERSION],
  ['git', `git+file://${root}`, version],
])(
  'the commands that npm installs from the %s reconcile a cluster',
  { timeout: 300_000 },
  async (name, source, wanted) => {
    const cwd = scratchFolder();
    writeFileSync(join(cwd, 'package.json'), '{}');
    await run('npm', ['install', '--prefer-offline', '--no-audit', source], { cwd });
    expect(readdirSync(join(cwd, 'node_modules')).filter((entry) => !entry.startsWith('.'))).toEqual(['flotilla']);
    const command = (operator: string) => join(cwd, 'node_modules/.bin', `flotilla-${operator}`);
    for (const operator of operators)
      expect(await run(command(operator), ['--version'], { cwd })).toContain(wanted(operator));

    const args = ['--metrics-bind-address=0', '--health-probe-bind-address=0', `--watch-namespaces=${name}`];
    await cluster.in(name).apply(readFileSync(join(root, 'apps/interconnect/examples/mesh.yaml'), 'utf8'));
    const operator = new Daemon(command('interconnect'), args, { cwd, env: cluster.env, log: join(cwd, 'log') });
    await eventually(() => cluster.in(name).get(Deployment, 'mesh'));
    for (const bin of ['flotilla', 'kubectl-flotilla']) {
      const status = await attempt(join(cwd, 'node_modules/.bin', bin), ['status', '-n', name], {
        cwd,
        env: cluster.env,
      });
      expect(status.stdout).toContain('interconnect/mesh');
    }
    expect(await operator.stop('SIGTERM')).toBe(0);
  },
);

test('an operator is packed alone, at a version of its own', async () => {
  const alone = scratchFolder();
  const args = ['run', 'package', '--', 'interconnect', `--output=${alone}`, `--registry=${REGISTRY}`];
  await run('npm', args, { cwd: root, env: { FLOTILLA_VERSION: '2.0.0' } });
  const files = readdirSync(alone, { recursive: true }).filter((path) => !path.startsWith('bundles'));
  expect(files.sort()).toEqual([
    'SHA256SUMS',
    'charts',
    'charts/interconnect-2.0.0.tgz',
    'images.txt',
    'schemas',
    'schemas/flotilla.json',
    'schemas/interconnect_v1alpha1.json',
  ]);
  const image = `${REGISTRY}/flotilla-interconnect:2.0.0`;
  expect(await cluster.helm('template', join(alone, 'charts/interconnect-2.0.0.tgz'))).toContain(image);
  expect(readFileSync(join(alone, 'images.txt'), 'utf8').match(/.*flotilla-.*/g)).toEqual([image]);
});

describe('the libraries, installed outside the checkout', () => {
  const cwd = scratchFolder();
  const SHOP = {
    apiVersion: 'example.flotilla.io/v1',
    kind: 'Website',
    metadata: { name: 'shop', namespace: 'sites' },
    spec: { html: 'Open' },
  };
  const website = (args: string[], env = {}) =>
    attempt('node', ['main.ts', ...args], { cwd, env, input: JSON.stringify(SHOP) });

  beforeAll(async () => {
    const compilerOptions = {
      strict: true,
      module: 'nodenext',
      target: 'es2024',
      noEmit: true,
      allowImportingTsExtensions: true,
    };
    writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
    writeFileSync(join(cwd, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
    for (const file of ['main.ts', 'operator.ts']) copyFileSync(join(root, 'test/website', file), join(cwd, file));
    cpSync(join(root, 'test/database'), join(cwd, 'database'), {
      recursive: true,
      filter: (file) => !file.endsWith('.test.ts'),
    });
    copyFileSync(join(import.meta.dirname, 'outside.ts'), join(cwd, 'outside.ts'));
    const user = readFileSync(join(cwd, 'outside.ts'), 'utf8');
    writeFileSync(join(cwd, 'outside.ts'), user.replace('../website/', './').replace('../database/', './database/'));
    const archives = ['flotilla-runtime', 'openstack-client-ts'].map((name) => join(output, `${name}-${VERSION}.tgz`));
    await run('npm', ['install', '--prefer-offline', '--no-audit', ...archives], { cwd });
    // Admission looks for new kinds only every 30 seconds, once it has checked its first owner reference.
    const printed = await run('node', ['database/main.ts', 'manifests', '--operator-image=own.test/database:1'], {
      cwd,
    });
    await cluster.apply(parseManifests(printed));
  });

  test('they need no other package of ours, and their declarations pass a strict tsc', async () => {
    expect(readdirSync(join(cwd, 'node_modules/@flotilla'))).toEqual(['runtime']);
    await run(join(root, 'node_modules/.bin/tsc'), [], { cwd });
  });

  test('runPlan, the simulation and the OpenStack client run', async () => {
    expect(await run('node', ['outside.ts'], { cwd })).toBe('1 replica; Compute\n');
  });

  test('an operator renders, prints what installs it, works with those rights, and diffs', async () => {
    expect((await website(['render', '-f', '-'])).stdout).toContain('kind: Deployment');

    const printed = await website(['manifests', '--operator-image=own.test/website:1', '--image=nginx:$(TAG)']);
    const objects = parseManifests(printed.stdout);
    await cluster.apply(objects);
    expect(await drift(cluster, objects)).toEqual([]);

    const name = 'flotilla-website';
    const pod = (await cluster.get(Deployment, name, name)).spec.template.spec;
    await cluster.kubectl('label', 'namespace', name, 'pod-security.kubernetes.io/enforce=restricted');
    await cluster.api.request('POST', `/api/v1/namespaces/${name}/pods?dryRun=All`, { metadata: { name }, spec: pod });

    const env = {
      ...cluster.env,
      POD_NAMESPACE: name,
      KUBECONFIG: cluster.writeFile('website', kubeconfigText(await cluster.credentialsOf(name, name))),
    };
    const args = pod.containers[0].args.map((arg) => arg.replaceAll('$$', '$'));
    const ports = ['--metrics-bind-address=0', '--health-probe-bind-address=0'];
    const operator = new Daemon('node', ['main.ts', ...args, ...ports], { cwd, env, log: join(cwd, 'log') });
    await cluster.apply(SHOP);
    const servers = await eventually(() => cluster.get(Deployment, 'shop', 'sites'));
    expect(servers.spec.template.spec.containers[0].image).toBe('nginx:$(TAG)');
    expect(await operator.stop('SIGTERM')).toBe(0);
    expect(cluster.audit().filter(({ user, code }) => user.endsWith(name) && code === 403)).toEqual([]);

    expect(await website(['diff', '--image=httpd'], cluster.env)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('httpd'),
    });
  });

  test("the manual's operator runs its Job once, and a Database that is made again finds its data", async () => {
    const name = 'flotilla-database';
    const KUBECONFIG = cluster.writeFile('database', kubeconfigText(await cluster.credentialsOf(name, name)));
    const args = ['database/main.ts', '--metrics-bind-address=0', '--health-probe-bind-address=0'];
    const env = { ...cluster.env, POD_NAMESPACE: name, KUBECONFIG };
    const operator = new Daemon('node', args, { cwd, env, log: join(cwd, 'database.log') });
    const stores = cluster.in('stores');
    const state = async () => [
      (await stores.get(Secret, 'shop')).data,
      (await stores.get(PersistentVolumeClaim, 'shop')).metadata.uid,
    ];

    await cluster.apply(shop);
    await eventually(() => stores.get(StatefulSet, 'shop'));
    expect(await stores.list(Job)).toEqual([]);
    const up = { replicas: 1, readyReplicas: 1, availableReplicas: 1, updatedReplicas: 1, observedGeneration: 1 };
    await stores.patchStatus(StatefulSet, 'shop', up);
    const jobName = await eventually(async () => (await stores.list(Job))[0].metadata.name);
    const time = '2030-01-01T00:00:00Z';
    const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
    await stores.patchStatus(Job, jobName, { succeeded: 1, startTime: time, completionTime: time, conditions });
    await eventually(async () => expect((await stores.condition(Database, 'shop')).status).toBe('True'));
    expect(await stores.list(Job)).toEqual([]);

    const before = await state();
    await stores.delete(Database, 'shop');
    // The garbage collector takes up to 30 seconds to learn of a new kind.
    await cluster.kubectl('delete', 'statefulset', 'shop', '--namespace=stores', '--ignore-not-found');
    await cluster.apply(shop);
    await eventually(() => stores.get(StatefulSet, 'shop'));
    expect(await state()).toEqual(before);

    expect(await operator.stop('SIGTERM')).toBe(0);
    const requests = cluster.audit().filter(({ user }) => user.endsWith(name));
    expect(requests.filter(({ code }) => code === 403)).toEqual([]);
    expect(requests.filter(({ resource, code }) => resource === 'jobs' && code === 201)).toHaveLength(1);
  });

  test('with --watch-namespaces and --crds=false, nothing that it prints is cluster-scoped', async () => {
    const { stdout, stderr } = await website(['manifests', '-n', 'team', '--watch-namespaces=a,b', '--crds=false']);
    expect(new Set(parseManifests(stdout).map(({ metadata }) => metadata.namespace))).toEqual(
      new Set(['team', 'a', 'b']),
    );
    expect(stderr).toContain('without --operator-image');
  });
});
