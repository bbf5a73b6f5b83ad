// The commands that read and annotate a cluster. The tests share one fleet, and run in order.
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Pod, Secret } from '@flotilla/kube-client/kinds';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Interconnect } from '../../apps/interconnect/src/api.ts';
import { eventually, isWrite, kubeconfigText, root, startCluster } from '../harness/index.ts';
import { flotilla, flotillaOnTerminal, main, mesh, NEEDS_TLS } from './command.ts';

const IMAGE = 'registry.example/router:7';
let cluster, operator, shop;

const asAdmin = (line, input = undefined) => flotilla(line, { env: cluster.env, input });
const reasonOf = async (name) => (await shop.condition(Interconnect, name)).reason;

/** A user who may get, list and watch these, in one namespace or in all. */
async function viewer(name, resources, namespace = undefined) {
  await cluster.kubectl('create', 'clusterrole', name, '--verb=get,list,watch', `--resource=${resources}`);
  await cluster.kubectl('create', 'serviceaccount', name, '-n', 'default');
  const binding = namespace ? ['rolebinding', '-n', namespace] : ['clusterrolebinding'];
  await cluster.kubectl('create', ...binding, name, `--clusterrole=${name}`, `--serviceaccount=default:${name}`);
  const KUBECONFIG = cluster.writeFile(
    'kubeconfig',
    kubeconfigText(await cluster.credentialsOf(name, 'default'), 'shop'),
  );
  return (line) => flotilla(line, { env: { KUBECONFIG } });
}

async function workloadOf(name) {
  const { items } = JSON.parse(await cluster.kubectl('get', 'deployments,statefulsets', '-n', 'shop', '-o', 'json'));
  return items.find(({ metadata }) => metadata.name === name) ?? expect.fail(`${name} has no workload`);
}

async function makeReady(name) {
  const { apiVersion, kind, metadata } = await eventually(() => workloadOf(name));
  const status = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  await shop.patchStatus({ apiVersion, kind }, name, { ...status, observedGeneration: metadata.generation });
  await eventually(async () => (await reasonOf(name)) === 'Reconciled');
}

beforeAll(async () => {
  cluster = await startCluster();
  shop = cluster.in('shop');
  await cluster.installChart('interconnect', { values: { extraArgs: [`--router-image=${IMAGE}`] } });
  operator = await cluster.startOperator('interconnect', { args: ['--leader-elect=true'] });
  await shop.apply([
    mesh('fine', '{listeners: [{port: 5671, sslProfile: tls}], sslProfiles: [{name: tls, generateCredentials: true}]}'),
    mesh('crashing'),
    mesh('orders', `{${NEEDS_TLS}}`),
    mesh('wrong', '{listeners: [{port: 1, sslProfile: absent}]}'),
  ]);
  await makeReady('fine');
  const { selector, template } = (await eventually(() => workloadOf('crashing'))).spec;
  const metadata = { name: 'crashing-0', labels: { ...template.metadata.labels, ...selector.matchLabels } };
  await eventually(() => shop.apply(Pod.of({ metadata, spec: { containers: [{ name: 'router', image: IMAGE }] } })));
  const waiting = { reason: 'ImagePullBackOff', message: 'no such \u001b[2Jimage' };
  const container = { name: 'router', image: IMAGE, imageID: '', ready: false, restartCount: 0, state: { waiting } };
  await shop.patchStatus(Pod, 'crashing-0', { containerStatuses: [container] });
  await operator.settled();
});
afterAll(() => cluster?.stop());

test('status lists the fleet worst first, with the next certificate to expire', async () => {
  const { code, stdout, stderr } = await asAdmin('status -A');
  const rows = stdout.trimEnd().split('\n');
  expect(rows[1]).toMatch(/^shop +interconnect\/wrong +False +InvalidSpec +\d+s/);
  expect(stdout).toMatch(/interconnect\/orders +False +SecretMissing/);
  expect(rows.at(-1)).toMatch(/interconnect\/fine +True +Reconciled +\d+s +- +in \d+d +renewal in \d+d$/);
  expect(stderr).not.toContain('Could not see');
  expect(code).toBe(1);
  expect((await asAdmin('status interconnects fine -n shop')).code).toBe(0);
  expect(JSON.parse((await asAdmin('status -n shop -l a=b -o json')).stdout).resources).toEqual([]);
});

test("why goes down to the missing input and to the pod's reason", async () => {
  const orders = await asAdmin('why interconnect/orders -n shop');
  expect(orders.stdout).toMatch(/Inputs\n[^]*Secret orders-tls +✗ does not exist[^]*Create Secret orders-tls in shop/);
  expect(orders.code).toBe(1);
  const { stdout } = await asAdmin('why interconnect/crashing -n shop');
  expect(stdout).toMatch(/└─ Pod crashing-0 +✗ ImagePullBackOff: no such \\u001b\[2Jimage/);
  expect(stdout).toContain('kubectl describe pod/crashing-0 -n shop');
  expect(stdout).not.toContain('\u001b');
  expect(await asAdmin('why interconnect/absent -n shop')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('there is no'),
  });
});

test('someone who may view two kinds in one namespace is told what stays hidden', async () => {
  const asViewer = await viewer('narrow', 'interconnects,deployments', 'shop');
  const status = await asViewer('status');
  expect(status.stdout).toMatch(/interconnect\/fine +True +Reconciled .* unknown/);
  expect(status.stderr).toMatch(/Could not see.*keypairs.*secrets in shop/);
  const why = JSON.parse((await asViewer('why interconnect/orders -o json')).stdout);
  expect(why.inputs).toContainEqual(expect.objectContaining({ name: 'orders-tls', state: 'hidden' }));
  expect(why.unseen).toContain('secrets in shop');
  expect((await asViewer('status -A')).code).toBe(2);
  expect(cluster.audit().filter((request) => request.user.endsWith(':narrow') && isWrite(request))).toEqual([]);
});

test('pause, resume and reconcile return once the operator has acted', async () => {
  expect(await asAdmin('pause interconnect/fine -n shop')).toMatchObject({ code: 0 });
  expect(await reasonOf('fine')).toBe('Paused');
  expect(await asAdmin('reconcile interconnect/fine -n shop')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is paused'),
  });
  expect(await asAdmin('resume interconnect/fine -n shop')).toMatchObject({ code: 0 });
  expect(await reasonOf('fine')).toBe('Reconciled');
  expect(await asAdmin('reconcile interconnect/fine -n shop --timeout 10s')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('reconciled'),
  });
});

/** A restore of a mesh without its passwords. Resolves to the message that asks for approval. */
async function restoreAs(name) {
  const { metadata } = await shop.get(Interconnect, 'crashing');
  const annotations = JSON.parse(JSON.stringify(metadata.annotations).replaceAll('crashing', name));
  await shop.apply(mesh(`${name}, annotations: ${JSON.stringify(annotations)}`));
  await eventually(async () => (await reasonOf(name)) === 'ApprovalNeeded');
  return (await shop.condition(Interconnect, name)).message;
}
const tokenOn = async (name) => (await shop.get(Interconnect, name)).metadata.annotations['flotilla.io/approve'];

test('status and diff show a held change, and diff counts it as a difference', async () => {
  const message = await restoreAs('restored');
  expect((await asAdmin('status -n shop')).stdout).toMatch(/restored .* approval/);
  for (const format of ['text', 'json', 'markdown']) {
    expect(await asAdmin(`diff interconnect/restored -n shop -o ${format}`), format).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`Interconnect shop/restored: ApprovalNeeded: ${message}`),
    });
  }
});

test('without a terminal, approve shows the change and needs --yes', async () => {
  expect(await asAdmin('approve interconnect/fine -n shop')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('nothing to approve'),
  });
  expect(await asAdmin('approve interconnect/restored -n shop', 'y\n')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/holds this change:\n.*restored-users/),
    stderr: expect.stringMatching(/was not approved: .* add --yes/),
  });
  expect(await tokenOn('restored')).toBeUndefined();
  expect(await asAdmin('approve interconnect/restored -n shop --yes')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/holds this change:\n.*restored-users[^]*approved/),
  });
  await eventually(() => shop.get(Secret, 'restored-users'));
});

test('on a terminal, approve asks about each resource, and takes only a yes', async () => {
  const names = ['asked', 'asked-too'];
  for (const name of names) await restoreAs(name);
  const answer = (input, rest = '') =>
    flotillaOnTerminal(`approve interconnects ${names.join(' ')} -n shop ${rest}`, { env: cluster.env, input });

  // Nothing is the end of input. Output that is sent elsewhere must not hide what the question is about.
  for (const [input, rest] of [['n\n\n'], [''], ['no\nyes please\n', '>/dev/null']]) {
    expect(await answer(input, rest), input).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(
        /asked-users.*\s+Approve it\? \[y\/N\][^]*asked was not approved[^]*asked-too was not/,
      ),
    });
    expect(await Promise.all(names.map(tokenOn))).toEqual([undefined, undefined]);
  }
  expect(await answer('y\nYes\n')).toMatchObject({ code: 0 });
  for (const name of names) await eventually(() => shop.get(Secret, `${name}-users`));
});

test('why gives the last restart and its cause', async () => {
  await shop.patch(Secret, 'fine-users', { stringData: { guest: 'hunter2hunter2' } });
  await eventually(async () =>
    /Last restart\n.*fine-users/.test((await asAdmin('why interconnect/fine -n shop')).stdout),
  );
  await makeReady('fine');
});

test('status --watch shows a change, and that the operator has gone', async (t) => {
  const watcher = spawn(process.execPath, [main, 'status', '-n', 'shop', '--watch'], {
    env: { ...process.env, ...cluster.env },
  });
  t.onTestFinished(() => void watcher.kill());
  let output = '';
  watcher.stdout.on('data', (chunk) => (output += chunk));
  await eventually(() => output.includes('interconnect/wrong'));
  await shop.delete(Interconnect, 'wrong');
  await eventually(() => /wrong .*Deleted/.test(output));
  await operator.settled();
  await operator.stop();
  await eventually(() => /fine +True +Reconciled \(no operator\)/.test(output));
});

test('with no operator, status and pause say so', async () => {
  expect(await asAdmin('status interconnect/fine -n shop')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/No operator serves interconnect\/fine: Deployment operators\/\S+ has no leader/),
  });
  expect(await asAdmin('pause interconnect/orders -n shop --timeout 1')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('No operator serves it'),
  });
});

test("diff takes the operator's settings from its Deployment, and shows no Secret's data", async () => {
  expect(await asAdmin('diff')).toMatchObject({ code: 0, stdout: '' });
  expect((await asAdmin('diff --set interconnect.router-image=b')).stdout).toContain(`-          image: ${IMAGE}`);
  await shop.patch(Secret, 'fine-users', { stringData: { guest: 'hunter3hunter3' } });
  for (const format of ['text', 'json', 'markdown']) {
    const { code, stdout } = await asAdmin(`diff -n shop -o ${format}`);
    expect(stdout).toMatch(/restart[^]*fine-users/);
    expect(stdout).not.toMatch(/hunter|aHVudGVy/);
    expect(code).toBe(1);
  }
  expect((await asAdmin('diff interconnect/crashing -n shop')).code).toBe(0);
  expect((await asAdmin('diff -f - -n shop', mesh('new'))).stdout).toContain('# create Secret shop/new-users');
});

test('diff without the right to write compares locally, and says so', async () => {
  const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] }];
  const asReader = await viewer('reader', 'pods');
  await cluster.kubectl('patch', 'clusterrole', 'reader', '--type=merge', '-p', JSON.stringify({ rules }));
  const [local, full] = [await asReader('diff'), await asAdmin('diff')];
  expect(local).toEqual({ code: 1, stdout: full.stdout, stderr: expect.stringContaining('compared locally') });
  expect(full.stderr).not.toContain('locally');
});

test('status, why and diff take all five kinds', async () => {
  const examples = new Map([
    ['console-plugin', 'flowcollector'],
    ['contrail-provisioner', 'outside-api'],
    ['ocm-agent', 'agent'],
    ['openstack-keypair', 'generated'],
  ]);
  for (const [name, example] of examples) {
    await cluster.apply(await cluster.helm('template', name, join(root, 'charts', name), '-n', 'operators'));
    await cluster.apply(readFileSync(join(root, 'apps', name, 'examples', `${example}.yaml`), 'utf8'));
  }
  const { resources } = JSON.parse((await asAdmin('status -A -o json')).stdout);
  const added = resources.filter(({ kind }) => kind !== 'Interconnect');
  expect(added.map(({ reason }) => reason)).toEqual(Array(4).fill('NoOperator'));
  for (const { kind, name, namespace = 'default' } of added) {
    const { code, stdout, stderr } = await asAdmin(`why ${kind}/${name} -n ${namespace}`);
    expect(stdout).toContain('Start the operator');
    expect(stderr).not.toContain('not known');
    expect(code).toBe(1);
  }
  const { changes } = JSON.parse((await asAdmin('diff -o json')).stdout);
  expect(changes).toContainEqual(expect.objectContaining({ effect: 'create', name: 'netobserv-plugin' }));
});
