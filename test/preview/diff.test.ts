// `diff` against a real API server and Nova: what it announces is what the operator then does.
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual, stripVTControlCharacters } from 'node:util';
import * as kinds from '@flotilla/runtime/kinds';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { FlowCollector } from '../../apps/console-plugin/src/api.ts';
import { ClusterRole, ConsolePlugin } from '../../apps/console-plugin/src/kinds.ts';
import { Interconnect } from '../../apps/interconnect/src/api.ts';
import { Route } from '../../apps/interconnect/src/kinds.ts';
import { KeyPair } from '../../apps/openstack-keypair/src/api.ts';
import { refusalsOf } from '../../libs/runtime/src/preview/admission.ts';
import { comparisonOf, diffLines } from '../../libs/runtime/src/preview/diff-report.ts';
import { nameOf } from '../../libs/runtime/src/preview/display.ts';
import { bundleOperator } from '../../tools/bundle.ts';
import { SOURCE } from '../console-plugin/netobserv.ts';
import * as sdn from '../contrail-provisioner/sdn.ts';
import {
  attempt,
  eventually,
  freePort,
  isWrite,
  kubeconfigText,
  parseManifests,
  root,
  startCluster,
} from '../harness/index.ts';
import { faults, skipWithoutOpenStack, startOpenStack } from '../../tools/local/openstack.ts';
import { mesh, STORED_SPEC } from '../interconnect/objects.ts';
import { ClusterProxy, NS, OcmAgent, pullSecretWith } from '../ocm-agent/objects.ts';
import * as scenarios from './scenarios.ts';

const OPERATORS = ['interconnect', 'ocm-agent', 'console-plugin', 'contrail-provisioner', 'openstack-keypair'];
const PEERS = [sdn.Config, sdn.Vrouter, sdn.Cassandra, sdn.Keystone, kinds.ClusterVersion, ClusterProxy];
// prettier-ignore
const WRITTEN = [
  kinds.Namespace, kinds.Pod, kinds.Secret, kinds.ConfigMap, kinds.Service, kinds.ServiceAccount, kinds.Deployment,
  kinds.DaemonSet, kinds.StatefulSet, kinds.Role, kinds.RoleBinding, kinds.ClusterRoleBinding, kinds.Ingress,
  kinds.NetworkPolicy, kinds.PodDisruptionBudget, kinds.HorizontalPodAutoscaler, kinds.ServiceMonitor, Route,
  ClusterRole, ConsolePlugin, Interconnect, OcmAgent, FlowCollector, sdn.ProvisionManager, KeyPair,
];
const NO_CHANGES = { code: 0, stdout: '' };
const noOpenStack = skipWithoutOpenStack("The test of the keypair operator's diff");

let cluster, cloud;
const bundles = new Map(OPERATORS.map((name) => [name, bundleOperator(name)]));

beforeAll(async () => {
  cloud = noOpenStack ? undefined : startOpenStack();
  cluster = await startCluster();
});
afterAll(async () => {
  await cluster?.stop();
  await (await cloud)?.stop();
});

const flagsOf = (name) => (name === 'openstack-keypair' ? ['--allowed-hosts=127.0.0.1'] : []);
const diff = async (name, args = [], input = undefined) =>
  attempt(process.execPath, [await bundles.get(name), 'diff', ...flagsOf(name), ...args], { env: cluster.env, input });
const as = (credentials) => `--kubeconfig=${cluster.writeFile('kubeconfig', kubeconfigText(credentials, 'default'))}`;
const headings = (text) => Array.from(text.matchAll(/^# (\w+ \w+ [^\s,]+)(?:$| \(for|, because)/gm), ([, one]) => one);

async function snapshot() {
  const lists = await Promise.all(WRITTEN.map((kind) => cluster.list(kind, { allNamespaces: true })));
  // Kubernetes adds one to each new namespace, in its own time.
  const isDefaultAccount = ({ kind, metadata }) => kind === 'ServiceAccount' && metadata.name === 'default';
  return new Map(
    lists
      .flat()
      .filter((object) => !isDefaultAccount(object))
      .map((object) => [nameOf(object), object]),
  );
}

/** What happened between two snapshots, in the words of `diff`, worked out without it. */
function happened(changes, manager) {
  const isOurs = ({ metadata }) =>
    metadata.managedFields?.some((entry) => entry.manager === manager && entry.operation === 'Apply');
  const content = ({ metadata, ...body }) => ({
    ...body,
    status: undefined,
    metadata: { ...metadata, resourceVersion: undefined, managedFields: undefined },
  });
  return changes.flatMap(({ before, after }) => {
    if (!before) return `create ${nameOf(after)}`;
    const restarts = isDeepStrictEqual(before.spec?.template, after?.spec?.template)
      ? []
      : [`restart ${nameOf(before)}`];
    if (!after) return [`delete ${nameOf(before)}`, ...restarts];
    if (isDeepStrictEqual(content(before), content(after))) return [];
    return [`${isOurs(after) && !isOurs(before) ? 'adopt' : 'change'} ${nameOf(after)}`, ...restarts];
  });
}

/** The unified diffs alone, without the addresses and ports that the server allocates. */
const hunks = (text) =>
  text.replace(/^#.*\n/gm, '').replace(/^(\+ +(?:- )?)(?:(?:clusterIP: )?10\.96\.[\d.]+|nodePort: \d+)$/gm, '$1*');

/** Runs `diff` with the operator's own rights, then the operator, and compares. Returns what was announced. */
async function tellsTheTruth(
  name,
  { meanwhile = () => undefined, afterwards = () => undefined, undoCalls = () => undefined } = {},
) {
  const account = as(await cluster.credentialsOf(`${name}-controller`, 'operators'));
  const [before, audited] = [await snapshot(), cluster.audit().length];
  const announced = await diff(name, [account]);
  expect(announced.code, announced.stderr).toBe(1);
  expect(await snapshot()).toEqual(before);
  const writes = cluster.audit().slice(audited).filter(isWrite);
  expect(writes).not.toEqual([]);
  expect(writes.filter(({ uri }) => !uri.includes('dryRun=All'))).toEqual([]);
  await meanwhile();

  const operator = await cluster.startOperator(name, { args: flagsOf(name) });
  try {
    await operator.settled(500);
    await eventually(async () => expect(await diff(name, [account])).toMatchObject(NO_CHANGES));
  } finally {
    await operator.kill();
  }
  const after = await snapshot();
  for (const object of after.values()) undoCalls(object);
  const changes = [...new Set([...before.keys(), ...after.keys()])].map((id) => ({
    before: before.get(id),
    after: after.get(id),
  }));
  const manager = `flotilla-${name}`;
  expect.soft(headings(announced.stdout).sort()).toEqual(happened(changes, manager).sort());
  const real = diffLines(comparisonOf({ changes, results: [], digests: new Map(), manager }));
  expect.soft(hunks(announced.stdout)).toBe(hunks(real.map((line) => `${line}\n`).join('')));
  await afterwards();
  return announced.stdout;
}

/** `diff -f` of a Secret or ConfigMap alone announces what plain `diff` does once kubectl has applied it. */
async function foretells(name, object) {
  const input = JSON.stringify(object);
  const announced = await diff(name, ['-f', '-'], input);
  expect(await attempt('kubectl', ['apply', '-f', '-'], { env: cluster.env, input })).toMatchObject({ code: 0 });
  const { code, stdout } = await diff(name);
  expect(announced).toMatchObject({ code, stdout });
  return headings(stdout);
}

describe('before our CRD is installed', () => {
  test('it asks for a file, and shows what the file would get', async () => {
    expect(await diff('interconnect')).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('-f FILE'),
    });
    const { code, stdout, stderr } = await diff('interconnect', ['-f', '-', '-n', 'not-yet'], JSON.stringify(mesh({})));
    expect(code, stderr).toBe(1);
    expect(headings(stdout)).toContain('create Deployment not-yet/mesh');
    expect(stdout).toMatch(/# No workload would restart.\n$/);
  });

  test('a cluster that cannot be reached is an error that names it', async () => {
    const port = await freePort();
    const nowhere = as({ ...cluster.api.credentials, server: `https://127.0.0.1:${port}` });
    for (const args of [[], ['-f', '-']]) {
      const result = await diff('interconnect', [nowhere, ...args], JSON.stringify(mesh({})));
      expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(`127.0.0.1:${port}`) });
    }
  });
});

describe('with the charts installed, and no operator running', () => {
  beforeAll(async () => {
    await cluster.createNamespace('operators');
    await Promise.all(OPERATORS.map((name) => cluster.helm('install', name, `charts/${name}`, '-n', 'operators')));
    await cluster.installStandIns(...PEERS, Route, ConsolePlugin, kinds.ServiceMonitor);
  });

  test('interconnect: adoption', async () => {
    await scenarios.interconnect(cluster);
    const announced = await tellsTheTruth('interconnect');
    expect(headings(announced)).toEqual(
      expect.arrayContaining(['adopt Service messaging/mesh', 'delete Route messaging/mesh-9999']),
    );
    expect(announced).toContain('#   spec.containers[mesh].env[POD_COUNT] is removed\n');
    for (const secret of ['eightish', btoa('eightish')]) expect(announced).not.toContain(secret);
  });

  test('interconnect: a changed Secret restarts the routers, and is named', async () => {
    await cluster.in('messaging').patch(kinds.Secret, 'mesh-users', { stringData: { ann: 'another' } });
    const announced = await tellsTheTruth('interconnect');
    expect(announced).toMatch(
      /# restart Deployment messaging\/mesh, because\n# {3}the data of Secret messaging\/mesh-users is not what.*\n# 1 workload would restart.\n$/,
    );
    expect(announced).not.toMatch(/[0-9a-f]{64}/);
  });

  test('-f takes the place of the stored resource and of its Secret', async () => {
    const args = ['-f', '-', '-n', 'messaging'];
    const stored = await cluster.kubectl('get', '-n', 'messaging', 'interconnects,secrets,deployments', '-o', 'yaml');
    expect(await diff('interconnect', args, stored)).toMatchObject(NO_CHANGES);

    const larger = mesh({ ...STORED_SPEC, deploymentPlan: { ...STORED_SPEC.deploymentPlan, size: 3 } });
    const users = kinds.Secret.of({ metadata: { name: 'mesh-users' }, stringData: { ann: 'a third' } });
    const both = await diff(
      'interconnect',
      args,
      JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [larger, users] }),
    );
    expect(headings(both.stdout), both.stderr).toContain('restart Deployment messaging/mesh');

    const announced = await diff('interconnect', args, JSON.stringify(larger));
    expect(announced.stdout).toContain('\n-  replicas: 1\n+  replicas: 3\n');
    await cluster.in('messaging').patch(Interconnect, 'mesh', { spec: larger.spec });
    expect(await tellsTheTruth('interconnect')).toBe(announced.stdout);

    const bad = await diff('interconnect', args, JSON.stringify(mesh({ listners: [] })));
    expect(bad).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('spec.listners: unknown field') });
  });

  test('a paused resource has no changes, unless the pause is ignored; colour is only on request', async () => {
    await scenarios.interconnect(cluster, 'paused', { annotations: { 'flotilla.io/paused': 'true' } });
    const only = '--watch-namespaces=paused';
    const [paused, plain, coloured] = await Promise.all(
      [[], ['--ignore-pause'], ['--ignore-pause', '--color=always']].map((args) =>
        diff('interconnect', [only, ...args]),
      ),
    );
    expect(paused).toMatchObject({ ...NO_CHANGES, stderr: expect.stringMatching(/paused\/mesh: waiting: Paused/) });
    expect(headings(plain.stdout)).toContain('adopt Deployment paused/mesh');
    expect(coloured.stdout).toContain('\u001b[32m+');
    expect(stripVTControlCharacters(coloured.stdout)).toBe(plain.stdout);
  });

  test.each([
    ['a dry run', ['get', 'list'], 1, /compared locally/],
    ['a read', ['list'], 2, /forbidden/],
  ])('a user who may not do %s is told so', async (_, verbs, code, message) => {
    const name = verbs.join('-');
    const rules = [{ apiGroups: ['*'], resources: ['*'], verbs }];
    await cluster.apply([
      kinds.ServiceAccount.of({ metadata: { name } }),
      { apiVersion: kinds.Role.apiVersion, kind: 'ClusterRole', metadata: { name }, rules },
      kinds.ClusterRoleBinding.of({
        metadata: { name },
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
        subjects: [{ kind: 'ServiceAccount', name, namespace: 'default' }],
      }),
    ]);
    const result = await diff('interconnect', [as(await cluster.credentialsOf(name, 'default')), '--ignore-pause']);
    expect(result).toMatchObject({ code, stderr: expect.stringMatching(message) });
    expect(result.stdout).not.toContain('No workload would restart');
  });

  test.each([
    ['DELETE', 'roles'],
    ['UPDATE', 'interconnects'],
  ])('a %s of %s that a policy would refuse is reported', async (operation, resource) => {
    const type = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: resource } };
    const resourceRules = [{ apiGroups: ['*'], apiVersions: ['*'], operations: [operation], resources: [resource] }];
    const namespace = `refuses-${resource}`;
    const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': namespace } };
    const team = cluster.in(namespace);
    const [{ apiVersion, kind, metadata }] = await team.apply(mesh({}));
    const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
    const annotations = { 'flotilla.io/owner': `Interconnect/${namespace}/${metadata.name}` };
    await team.apply(kinds.Role.of({ metadata: { name: 'leftover', ownerReferences, annotations } }));
    const validations = [{ expression: 'false', message: 'not here' }];
    await cluster.apply([
      {
        ...type,
        kind: 'ValidatingAdmissionPolicy',
        spec: { matchConstraints: { resourceRules, namespaceSelector }, validations },
      },
      {
        ...type,
        kind: 'ValidatingAdmissionPolicyBinding',
        spec: { policyName: resource, validationActions: ['Deny'] },
      },
    ]);
    await eventually(async () =>
      expect(await diff('interconnect', [`--watch-namespaces=${namespace}`])).toMatchObject({
        stderr: expect.stringContaining('not here'),
      }),
    );
    await team.get(kinds.Role, 'leftover');
    await team.delete(Interconnect, metadata.name);
  });

  test('a change that waits for approval is shown as held', async () => {
    const note = JSON.stringify({ name: 'mesh', uid: 'former', secrets: ['mesh-users'] });
    const metadata = { name: 'mesh', namespace: 'restored', annotations: { 'flotilla.io/generated-secrets': note } };
    expect(await diff('interconnect', ['-f', '-'], JSON.stringify({ ...mesh({}), metadata }))).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^# held for Interconnect restored\/mesh: ApprovalNeeded: .*mesh-users/),
    });
  });

  test('ocm-agent: adoption', async () => {
    await scenarios.ocmAgent(cluster);
    expect(await tellsTheTruth('ocm-agent')).toContain('# adopt ConfigMap openshift-monitoring/ocm-agent');
  });

  test('ocm-agent: the pull secret restarts the agent whose token is made from it', async () => {
    const announced = await foretells('ocm-agent', pullSecretWith('c2Vjb25k'));
    expect(announced.filter((one) => one.startsWith('restart'))).toEqual([`restart Deployment ${NS}/classic`]);
  });

  test('console-plugin: adoption', async () => {
    await scenarios.consolePlugin(cluster);
    const announced = await tellsTheTruth('console-plugin');
    expect(announced).toContain('# restart Deployment netobserv/netobserv-plugin');
    expect(announced).not.toContain('flowlogs-pipeline-config');
  });

  test('console-plugin: a Secret of another namespace changes its copy', async () => {
    const announced = await foretells('console-plugin', {
      ...SOURCE,
      data: { ...SOURCE.data, 'ca.crt': btoa('next') },
    });
    expect(announced).toContainEqual(expect.stringMatching(/^change Secret netobserv\//));
  });

  test("contrail-provisioner: adoption, without showing the password in the original's ConfigMap", async () => {
    await scenarios.contrailProvisioner(cluster);
    const announced = await tellsTheTruth('contrail-provisioner');
    expect(announced).toContain(`# delete ConfigMap contrail/${sdn.PASSWORD_CONFIG_MAP}`);
    expect(announced).not.toContain('heron');
  });

  test("contrail-provisioner: Keystone's password reaches the provisioner", async () => {
    const admin = kinds.Secret.of({
      metadata: { name: 'admin', namespace: 'contrail' },
      stringData: { password: 'ibis' },
    });
    expect(await foretells('contrail-provisioner', admin)).toContainEqual(expect.stringMatching(/^change Secret/));
  });

  test.skipIf(noOpenStack)('openstack-keypair: adoption, and an error while Nova is down', async () => {
    const user = await (await cloud).addUser();
    await scenarios.openstackKeypair(cluster, user);
    const keys = await user.keys();
    const announced = await tellsTheTruth('openstack-keypair', {
      meanwhile: async () => expect([user.proxy.writes, await user.keys()]).toEqual([[], keys]),
      afterwards: async () => expect(Object.keys(await user.keys()).sort()).toEqual(['kept-x7k2p', 'lost-b4n8r']),
      // This is recorded once the import has been made, and `diff` makes no call.
      undoCalls({ kind, metadata }) {
        if (kind === 'KeyPair' && metadata.name === 'lost')
          delete metadata.annotations['kupenstack.io/private-key-secret'];
      },
    });
    expect(announced.match(/^# call .*/gm)).toEqual([expect.stringContaining('keys/lost: import keypair lost-b4n8r')]);

    user.proxy.intercept = faults.down;
    expect(await diff('openstack-keypair')).toMatchObject({ code: 2, stderr: expect.stringContaining('incomplete') });
    const secret = (name) =>
      JSON.stringify(kinds.Secret.of({ metadata: { name, namespace: 'keys' }, data: { a: '' } }));
    expect(await diff('openstack-keypair', ['-f', '-'], secret('unread'))).toMatchObject(NO_CHANGES);
    expect(await diff('openstack-keypair', ['-f', '-'], secret('cloud'))).toMatchObject({ code: 2 });
  });

  test.each(OPERATORS)('%s: whatever the server refuses of a spoilt example is refused without it', async (name) => {
    const { apis } = (await import(`../../apps/${name}/src/operator.ts`)).operator;
    const examples = globSync(join(root, 'apps', name, 'examples/**/*.yaml')).map((file) => readFileSync(file, 'utf8'));
    let tried = 0;
    for (const example of parseManifests(examples)) {
      const api = apis.find(({ kind }) => kind === example.kind);
      if (!api) continue;
      const path = `${await cluster.api.path(api, 'default')}?dryRun=All&fieldValidation=Strict`;
      const metadata = { name: api === FlowCollector ? 'cluster' : 'spoilt' };
      for (const spec of spoilt(example.spec)) {
        const object = { ...example, metadata, spec };
        if (refusalsOf(api, object).length > 0) continue;
        tried += 1;
        // A name that is taken is found only after validation.
        await cluster.api
          .request('POST', path, object)
          .catch((error) => expect.soft(error.code, error.message).toBe(409));
      }
    }
    expect(tried).toBeGreaterThan(0);
  });
});

/** `value` with one part of it replaced, removed, repeated or added to. */
function* spoilt(value) {
  yield* [undefined, '', 'Not valid!', 'x'.repeat(300), -1, 0, 0.5, 9002, 2 ** 31, true, [], {}];
  if (Array.isArray(value)) {
    yield [...value, ...value];
    for (const item of spoilt(value[0])) if (value.length > 0) yield value.with(0, item ?? null);
  } else if (typeof value === 'object') {
    yield { ...value, misspelt: 'a' };
    for (const key of Object.keys(value)) for (const inner of spoilt(value[key])) yield { ...value, [key]: inner };
  }
}
