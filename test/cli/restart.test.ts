// Restart windows under the chart's default of `manual`, and the commands that go with them.
import { issueCa, issueLeaf, parseSigner } from '@flotilla/pki';
import { secretData, secretText } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Interconnect } from '../../apps/interconnect/src/api.ts';
import { bundle } from '../../tools/bundle.ts';
import { attempt, eventually, startCluster } from '../harness/index.ts';
import { flotilla, folderWith, mesh, NEEDS_TLS } from './command.ts';

const DAY_MS = 86_400_000;
const inDays = (days) => new Date(Date.now() + days * DAY_MS);
const CLOSED = `${inDays(3).toUTCString().slice(0, 3)} 02:00-04:00 UTC`;
const OPEN = 'Mon-Sun 00:00-24:00 Europe/Berlin';
let cluster, operator, ca;

const start = (tag) => cluster.startOperator('interconnect', { args: [`--router-image=registry.example/r:${tag}`] });

/** The mesh `orders` in a namespace of its own. It has a certificate for that many days. */
async function orders(namespace, window, { days = 30, spec = `{${NEEDS_TLS}}` } = {}) {
  const team = cluster.in(namespace);
  const kubectl = (...args) => cluster.kubectl(...args, '-n', namespace);
  const one = {
    annotate: (text) => kubectl('annotate', '--overwrite', 'interconnect/orders', `flotilla.io/${text}`),
    edit: (spec) => kubectl('patch', 'interconnect/orders', '--type=merge', '-p', JSON.stringify({ spec })),
    run: (line) => flotilla(`${line} -n ${namespace}`, { env: cluster.env }),
    workload: async () => JSON.parse(await kubectl('get', 'deployments,statefulsets', '-o', 'json')).items[0],
    template: async () => (await one.workload()).spec.template,
    events: () => kubectl('get', 'events'),
    condition: async (type) => (await team.get(Interconnect, 'orders')).status?.conditions.find((c) => c.type === type),
    async issue(lifetime, host = 'orders.example') {
      const request = { commonName: 'orders', dnsNames: [host], usages: ['server auth'] };
      const pair = await issueLeaf(ca.signer, { ...request, notBefore: inDays(-1), notAfter: inDays(lifetime) });
      const data = secretData({ 'tls.crt': pair.certificate, 'tls.key': pair.key, 'ca.crt': ca.certificate });
      await team.apply(Secret.of({ metadata: { name: 'orders-tls' }, data }));
    },
    /** As its controller would, once all pods are up. */
    async report({ apiVersion, kind, metadata, spec }) {
      const counts = ['replicas', 'updatedReplicas', 'readyReplicas', 'availableReplicas'];
      const status = Object.fromEntries(counts.map((key) => [key, spec.replicas]));
      await team.patchStatus({ apiVersion, kind }, 'orders', { ...status, observedGeneration: metadata.generation });
    },
    ready: () =>
      eventually(async () => {
        await one.report(await one.workload());
        return (await one.condition('Ready')).status === 'True';
      }),
    pending: () => eventually(async () => (await one.condition('UpdatePending')) ?? false),
    async restartedFrom(template) {
      await eventually(async () => expect(await one.template()).not.toEqual(template));
      await eventually(async () => expect(await one.condition('UpdatePending')).toBeUndefined());
    },
  };
  await one.issue(days);
  await team.apply(mesh('orders', spec));
  if (window) await one.annotate(`restart-window=${window}`);
  await one.ready();
  return { ...one, first: await one.template() };
}

beforeAll(async () => {
  const { certificate, key } = await issueCa({ commonName: 'CA', notBefore: inDays(-1), notAfter: inDays(900) });
  ca = { certificate, ...parseSigner(certificate, key) };
  cluster = await startCluster();
  await cluster.installChart('interconnect', { values: { restartWindow: 'manual' } });
  operator = await start('1');
});
afterAll(() => cluster?.stop());

test.concurrent('a renewed certificate waits for the window, also through a scaling', async () => {
  const one = await orders('renewal', CLOSED);
  await one.issue(90);
  expect(await one.pending()).toMatchObject({
    reason: 'OutsideRestartWindow',
    message: expect.stringMatching(/renewed certificate in Secret orders-tls.*opens at \S+T02:00:00Z/),
  });
  expect(await one.run('status')).toMatchObject({ code: 0, stdout: expect.stringMatching(/renewal in \d+d$/m) });
  expect((await one.run('diff')).stderr).toMatch(/unless an edit asks for it, \w+ renewal\/orders waits.*opens at/);
  await one.edit({ deploymentPlan: { size: 2 } });
  await eventually(async () => (await one.workload()).spec.replicas === 2);
  expect(await one.template()).toEqual(one.first);
  await one.annotate(`restart-window=${OPEN}`);
  await one.restartedFrom(one.first);
});

test.concurrent('a certificate for another name does not wait, nor an edit, which takes a renewal along', async () => {
  const one = await orders('edits');
  await one.issue(90, 'other.example');
  await one.restartedFrom(one.first);
  await one.ready();
  const second = await one.template();
  await one.issue(100, 'other.example');
  expect((await one.pending()).message).toMatch(/is manual.*flotilla restart`, or at .* expires at/);
  await one.edit({ addresses: [{ prefix: 'a', distribution: 'multicast' }] });
  await one.restartedFrom(second);
});

test.concurrent('a renewal waits for pods that were started before their certificates were recorded', async () => {
  const one = await orders('unrecorded');
  const { kind } = await one.workload();
  await cluster.kubectl('annotate', kind, 'orders', 'flotilla.io/update-record-', '-n', 'unrecorded');
  await eventually(async () => 'flotilla.io/update-record' in (await one.workload()).metadata.annotations);
  await one.ready();
  await one.issue(90);
  await one.pending();
  expect(await one.template()).toEqual(one.first);
});

test.concurrent("if a pause holds up a renewal's restart, the metric has the end of what the pods hold", async () => {
  const one = await orders('paused');
  const daysLeft = async () => {
    const [, end] = /^flotilla_certificate_expiry\S+"paused"\S+"orders-tls"\S+ (\d+)$/m.exec(await operator.metrics());
    return Math.round((end * 1000 - Date.now()) / DAY_MS);
  };
  await one.issue(90);
  await one.pending();
  await one.annotate('paused=true');
  await eventually(async () => (await one.condition('Ready')).reason === 'Paused');
  await eventually(async () => expect(await daysLeft()).toBe(30));
  await one.annotate('paused-');
  await eventually(async () => expect(await daysLeft()).toBe(90));
});

test.concurrent('a certificate that would expire first overrides the window', async () => {
  const one = await orders('expiry', CLOSED, { days: 1.5 });
  await one.issue(90);
  await one.restartedFrom(one.first);
  await eventually(async () => expect(await one.events()).toMatch(/RestartWindowOverridden.*Secret orders-tls/));
});

test.concurrent('no step of a change of CA waits', async () => {
  const one = await orders('new-ca', undefined, { spec: '{hardened: true, deploymentPlan: {size: 2}}' });
  const trusted = async () =>
    secretText(await cluster.in('new-ca').get(Secret, 'orders-inter-router-credentials'), 'ca.crt');
  const former = await trusted();
  const templates = new Set([JSON.stringify(one.first)]);
  await cluster.kubectl('delete', 'secret', 'orders-inter-router-ca', '-n', 'new-ca');
  await eventually(async () => {
    const workload = await one.workload();
    templates.add(JSON.stringify(workload.spec.template));
    await one.report(workload);
    return templates.size === 4;
  });
  expect(await trusted()).not.toContain(former);
});

test.concurrent('restart replaces the pods once, and removing its annotation does not', async () => {
  const one = await orders('request');
  expect(await one.run('restart interconnect/orders')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('restarted'),
  });
  const second = await one.template();
  expect(second).not.toEqual(one.first);
  await one.annotate('restart-');
  await one.run('reconcile interconnect/orders');
  expect(await one.template()).toEqual(second);
});

test('an upgrade waits under a window that cannot be read, holds up no other, and goes on request', async () => {
  const [held, free] = await Promise.all([orders('held', 'Sat 02:00-04:00 Mars'), orders('free', OPEN)]);
  await cluster.kubectl('delete', 'interconnect/orders', '-n', 'renewal');
  await operator.stop();
  operator = await start('2');
  await free.restartedFrom(free.first);
  const { message } = await held.pending();
  expect(message).toMatch(/--router-image.*registry.example\/r:2.*flotilla.io\/restart-window cannot be read/);
  expect(message).not.toContain('is removed');
  expect((await held.condition('InvalidRestartWindow')).message).toContain('"Mars" is not a time zone');
  expect((await held.condition('Ready')).nextRestart).toEqual({ cause: 'Upgrade', waitsFor: 'Request' });

  expect((await held.run('why interconnect/orders')).stdout).toMatch(/"Mars".*Correct the window.*To restart now/s);

  await held.issue(90);
  await eventually(async () => (await held.pending()).message.includes('renewed'));
  await operator.settled();
  const since = async () =>
    /^flotilla_restart_pending_since\S+"held"\S+ (\d+)$/m.exec(await operator.metrics())?.[1] ?? false;
  const before = await eventually(since);
  const restart = async () => {
    await operator.restart();
    expect(await eventually(since)).toBe(before);
  };
  expect(await operator.writesDuring(restart)).toEqual([]);
  expect(await operator.metrics()).toMatch(/^flotilla_updates_pending\S+ 0$/m);
  expect([await held.template(), (await held.condition('Ready')).status]).toEqual([held.first, 'True']);

  expect((await held.run('restart interconnect/orders')).code).toBe(0);
  expect((await held.template()).spec.containers[0].image).toBe('registry.example/r:2');
  expect(await held.condition('UpdatePending')).toBeUndefined();
});

test('check and render refuse a window that cannot be read', async () => {
  const text = mesh('orders').replace('}', ', annotations: {flotilla.io/restart-window: Sat 02:00-04:00 Mars}}');
  const cwd = folderWith({ 'a.yaml': text });
  const operator = await bundle('apps/interconnect/src/main.ts', cwd);
  const results = [
    await flotilla('check -f a.yaml', { cwd }),
    await attempt(process.execPath, [operator, 'render', '-f', 'a.yaml'], { cwd }),
  ];
  for (const { code, stdout, stderr } of results) {
    expect(stdout + stderr).toMatch(/a.yaml:3: .*flotilla.io\/restart-window.*"Mars" is not a time zone/);
    expect(code).not.toBe(0);
  }
});

test('restart says that a kind has no workload', async () => {
  await cluster.kubectl('apply', '-f', 'charts/openstack-keypair/generated/crds');
  await cluster.kubectl('wait', 'crd', '--all', '--for=condition=Established');
  await cluster.kubectl('apply', '-f', 'apps/openstack-keypair/examples/generated.yaml', '-n', 'held');
  const { code, stderr } = await flotilla('restart keypair/bastion -n held', { env: cluster.env });
  expect([code, stderr]).toEqual([1, expect.stringContaining('the kind KeyPair has no workload')]);
});

test('pause and resume take --all', async () => {
  const run = (line) => flotilla(line, { env: cluster.env });
  const paused = async () => (await cluster.kubectl('get', 'interconnects', '-A')).match(/Paused/g)?.length ?? 0;
  expect([(await run('pause --all -n free')).code, await paused()]).toEqual([0, 1]);
  expect((await run('pause interconnects --all -A')).code).toBe(0);
  expect(await paused()).toBeGreaterThan(1);
  expect([(await run('resume interconnects --all -A')).code, await paused()]).toEqual([0, 0]);
  for (const line of ['pause -A', 'pause interconnect/orders --all', 'pause --all -l a=b', 'restart --all'])
    expect((await run(line)).code, line).toBe(2);
});
