// `flotilla backup` and `flotilla restore` with all five operators. The cases of a group run side by side, in namespaces.
import { spawn } from 'node:child_process';
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseCertificate } from '@flotilla/pki';
import { secretText } from '@flotilla/runtime';
import {
  ClusterVersion,
  ConfigMap,
  Deployment,
  Namespace,
  Pod,
  RoleBinding,
  Secret,
  StatefulSet,
} from '@flotilla/runtime/kinds';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { FlowCollector } from '../../apps/console-plugin/src/api.ts';
import { Interconnect } from '../../apps/interconnect/src/api.ts';
import { Certificate, Issuer } from '../../apps/interconnect/src/kinds.ts';
import { ManagedNotification } from '../../apps/ocm-agent/src/notification-apis.ts';
import { KeyPair } from '../../apps/openstack-keypair/src/api.ts';
import { skipWithoutOpenStack, startOpenStack } from '../../tools/local/openstack.ts';
import * as netobserv from '../console-plugin/netobserv.ts';
import * as sdn from '../contrail-provisioner/sdn.ts';
import { standInNodes } from '../docs/stand-in-nodes.ts';
import { FaultProxy } from '../harness/fault-proxy.ts';
import { attempt, eventually, kubeconfigText, parseManifests, scratchFolder, startCluster } from '../harness/index.ts';
import * as ocm from '../ocm-agent/objects.ts';
import { flotilla, flotillaOnTerminal, main, mesh, NEEDS_TLS } from './command.ts';

const skipNova = skipWithoutOpenStack('The restore of a KeyPair');
const OPERATORS = ['interconnect', 'contrail-provisioner', 'ocm-agent', 'openstack-keypair', 'console-plugin'];
const HARDENED = mesh('orders', '{hardened: true}');
const ClusterRole = { apiVersion: RoleBinding.apiVersion, kind: 'ClusterRole' };
const PAUSED = 'flotilla.io/paused';
const PAUSE = { [PAUSED]: 'true' };
const IMAGE = 'registry.example/qdrouterd:inherited';
const cleanUps = [];
let cluster, cloud, meshes;

beforeAll(async () => {
  // The command starts some sixty times.
  vi.stubEnv('NODE_COMPILE_CACHE', scratchFolder());
  cloud = skipNova ? undefined : startOpenStack();
  cluster = await startCluster();
  await cluster.installStandIns(sdn.Config, sdn.Vrouter, sdn.Keystone, ClusterVersion);
  await cluster.apply(ocm.openShift);
  const values = { 'openstack-keypair': { openstack: { allowedHosts: ['127.0.0.1'] } } };
  await cluster.installChart('flotilla', { values });
  [meshes] = await Promise.all(OPERATORS.map((name) => cluster.startOperator(name, { env: { no_proxy: '*' } })));
});
afterAll(async () => {
  await Promise.all(cleanUps.map((cleanUp) => cleanUp()));
  await Promise.all([cluster?.stop(), (await cloud)?.stop()]);
});

async function says(line, code, env = cluster.env) {
  const result = await flotilla(line, { env });
  expect(result.code, result.stdout + result.stderr).toBe(code);
  return result.stdout + result.stderr;
}

async function backUp(flags, env = cluster.env) {
  const file = join(scratchFolder(), 'backup.yaml');
  const said = await says(`backup ${flags} --file ${file}`, 0, env);
  const text = readFileSync(file, 'utf8');
  return { file, said, text, names: parseManifests(text).map(({ kind, metadata }) => `${kind}/${metadata.name}`) };
}

const restore = (file, flags = '', code = 0, env = cluster.env) =>
  says(`restore --file ${file} --timeout 0 ${flags}`, code, env);
const dataIn = async (ns, kind = Secret) =>
  Object.fromEntries((await ns.list(kind)).map(({ metadata, data }) => [metadata.name, data]));
const imageOf = ({ spec }) => spec.template.spec.containers[0].image;
const gone = (ns, kind, name) => eventually(async () => !(await ns.find(kind, name)));
const noted = (ns, kind, name, key = 'flotilla.io/generated-secrets') =>
  eventually(async () => (await ns.get(kind, name)).metadata.annotations?.[key] !== undefined);

async function pause(ns, kind, name, value = 'true') {
  await ns.patch(kind, name, { metadata: { annotations: { [PAUSED]: value } } });
  if (value) await eventually(async () => (await ns.condition(kind, name)).reason === 'Paused');
}

async function withMesh(namespace) {
  const ns = cluster.in(namespace);
  await ns.apply(HARDENED);
  await eventually(() => ns.get(StatefulSet, 'orders'));
  await noted(ns, Interconnect, 'orders');
  return ns;
}

async function withInherited(namespace) {
  const ns = await withMesh(namespace);
  await ns.patchStatus(Interconnect, 'orders', { inheritedImage: IMAGE });
  await eventually(async () => expect(imageOf(await ns.get(StatefulSet, 'orders'))).toBe(IMAGE));
  return ns;
}

/** A user with the role `edit` in one namespace. No controller gathers that role's parts here, so each is bound. */
async function editorOf(namespace) {
  const [ns, apiGroup] = [cluster.in(namespace), 'rbac.authorization.k8s.io'];
  const roles = (await cluster.list(ClusterRole)).filter(({ metadata: { labels = {} } }) =>
    ['view', 'edit'].some((level) => labels[`${apiGroup}/aggregate-to-${level}`]),
  );
  const subjects = [{ kind: 'ServiceAccount', name: 'default', namespace }];
  const bind = ({ kind, metadata: { name } }) =>
    RoleBinding.of({ metadata: { name }, roleRef: { apiGroup, kind, name }, subjects });
  await ns.apply(roles.map(bind));
  const credentials = await cluster.credentialsOf('default', namespace);
  return { KUBECONFIG: cluster.writeFile('kubeconfig', kubeconfigText(credentials, namespace)) };
}

async function proxied() {
  const proxy = await FaultProxy.start(cluster.api.credentials);
  cleanUps.push(() => proxy.stop());
  return { proxy, env: { KUBECONFIG: proxy.kubeconfig } };
}

describe.concurrent('each operator', () => {
  test('a mesh moves with its CA and passwords, and a second restore minds only what a person changed', async () => {
    const supplied = Secret.of({ metadata: { name: 'orders-tls' }, stringData: { 'tls.key': 'mine' } });
    const [shop, store] = [await withMesh('shop'), cluster.in('store')];
    await shop.apply([supplied, mesh('front', `{deploymentPlan: {discovery: Names}, ${NEEDS_TLS}}`)]);
    const before = await dataIn(shop);
    const { file, said, names } = await backUp('-n shop');
    expect(said).toContain('Secret shop/orders-tls, for Interconnect shop/front');
    expect(said).not.toContain(before['orders-users'].guest);
    expect(names).not.toContain('Secret/orders-tls');

    cleanUps.push(standInNodes(cluster, 'store'));
    expect(await says(`restore -n store --file ${file} --timeout 1s`, 1)).toMatch(
      /front is restored, but not Ready after 1 s/,
    );
    await store.apply(Secret.of({ ...supplied, stringData: { 'tls.key': 'mine', 'tls.crt': 'mine' } }));
    const leaf = async () => secretText(await store.get(Secret, 'orders-default-credentials'), 'tls.crt');
    await eventually(async () => parseCertificate(await leaf()).dnsNames.includes('orders.store.svc'));
    const again = await says(`restore -n store --file ${file}`, 0);
    expect(again).toContain('Secret store/orders-default-credentials has been updated since');
    expect(again).toContain('Interconnect store/orders is Ready');
    const { 'orders-users': users, 'orders-selfsigned': ca } = before;
    expect(await dataIn(store)).toMatchObject({ 'orders-users': users, 'orders-selfsigned': ca });

    await store.patch(Secret, 'orders-users', { stringData: { guest: 'changed by hand' } });
    await store.patch(Interconnect, 'orders', { spec: { deploymentPlan: { size: 2 } } });
    await store.delete(Interconnect, 'front');
    const refused = await restore(file, '-n store', 1);
    expect(refused).toContain('Secret store/orders-users exists, and differs from the backup in data.guest');
    expect(refused).toContain('Interconnect store/orders exists, and differs from the backup in spec.deploymentPlan');
    expect(await store.find(Interconnect, 'front')).toBeDefined();
    expect(secretText(await store.get(Secret, 'orders-users'), 'guest')).toBe('changed by hand');
  });

  test.skipIf(skipNova)('a KeyPair keeps its key, and its copy leaves its keypair alone', async () => {
    const [ns, twin, user] = [cluster.in('keys'), cluster.in('keys-twin'), await (await cloud).addUser()];
    const credentials = Secret.of({ metadata: { name: 'cloud' }, stringData: { 'clouds.yaml': user.cloudsYaml() } });
    const spec = { keyType: 'ed25519', cloudCredentialsRef: { secretName: 'cloud', cloudName: 'openstack' } };
    const keyPair = (name) => KeyPair.of({ metadata: { name }, spec });
    const ready = (where, name) => eventually(async () => (await where.condition(KeyPair, name)).status === 'True');
    await ns.apply([credentials, keyPair('deploy'), keyPair('former')]);
    await Promise.all([ready(ns, 'deploy'), ready(ns, 'former'), twin.apply(credentials)]);
    const [{ status }, former] = [await ns.get(KeyPair, 'deploy'), await ns.get(KeyPair, 'former')];
    await ns.delete(KeyPair, 'former');
    await gone(ns, KeyPair, 'former');
    const { file, said, names } = await backUp('-n keys');
    const secrets = [status, former.status].map(({ privateKey }) => `Secret/${privateKey.secret}`);
    expect(names).toEqual([...secrets, 'KeyPair/deploy']);
    expect(said).toContain('Secret keys/cloud, for KeyPair keys/deploy');

    await says(`restore -n keys-twin --file ${file}`, 0);
    const copy = (await twin.get(KeyPair, 'deploy')).status;
    expect(copy.publicKey).toBe(status.publicKey);
    expect(copy.keyPairName).not.toBe(status.keyPairName);

    // A manifest that comes before the restore gets another key.
    const early = cluster.in('keys-early');
    await early.apply([credentials, keyPair('deploy')]);
    await noted(early, KeyPair, 'deploy');
    expect(await restore(file, '-n keys-early', 1)).toContain('in its generated Secrets');

    await ns.patch(KeyPair, 'deploy', { spec: { deletionPolicy: 'Retain' } });
    await ns.delete(KeyPair, 'deploy');
    await ns.delete(Secret, status.privateKey.secret);
    await says(`restore --file ${file}`, 0);
    const { keyPairName, publicKey, privateKey } = status;
    expect((await ns.get(KeyPair, 'deploy')).status).toMatchObject({ keyPairName, publicKey, privateKey });

    // An operator that does not see the first KeyPair would give its keypair to the copy too.
    const operators = cluster.in('operators');
    const { metadata } = (await operators.list(Deployment)).find((one) => one.metadata.name.endsWith('keypair'));
    const path = '/spec/template/spec/containers/0/args';
    await operators.patch(Deployment, metadata.name, [{ op: 'add', path, value: ['--watch-namespaces=apart'] }]);
    expect(await restore(file, '-n apart', 2)).toContain('the operator of apart does not watch it');
  });

  test('a ProvisionManager keeps machines whose peer is lost, and its twin is not released', async () => {
    const [ns, RELEASED, LIST] = [cluster.in('sdn'), 'flotilla.io/released', `${sdn.PREFIX}-configmap-vrouternodes`];
    const workers = sdn.contrail(sdn.Vrouter, 'workers', { status: { active: true, nodes: { w1: '10.1.0.1' } } });
    const peers = [...(await sdn.authority()), ...sdn.configAndKeystone, sdn.peerPod('w1', 'worker-1'), workers];
    await ns.apply([...peers, sdn.provisionerPod, sdn.provisionManager]);
    await noted(ns, sdn.ProvisionManager, 'prov', RELEASED);
    await noted(ns, sdn.ProvisionManager, 'prov');
    const keys = (await ns.get(Secret, sdn.CERTIFICATES)).data;
    const { file, said, names } = await backUp('-n sdn');
    expect(names.filter((name) => name.startsWith('Secret'))).toEqual([`Secret/${sdn.CERTIFICATES}`]);
    for (const input of ['Secret sdn/contrail-ca-certificate', 'Secret sdn/admin', 'Vrouter sdn/workers'])
      expect(said).toContain(input);

    expect(await restore(file, '-n sdn-twin')).toContain('its copy is restored paused');
    const twin = await cluster.in('sdn-twin').get(sdn.ProvisionManager, 'prov');
    expect(twin.metadata.annotations).not.toHaveProperty([RELEASED]);
    expect(twin.metadata.annotations).toHaveProperty([PAUSED], 'true');

    await ns.delete(sdn.ProvisionManager, 'prov');
    await Promise.all([ns.delete(sdn.Vrouter, 'workers'), ns.delete(Pod, `${sdn.WORKLOAD}-0`)]);
    // Git is first, and its manifest lacks the note.
    await ns.apply({ ...sdn.provisionManager, metadata: { ...sdn.provisionManager.metadata, annotations: PAUSE } });
    await restore(file);
    expect((await ns.get(sdn.ProvisionManager, 'prov')).metadata.annotations[RELEASED]).toContain('Vrouter/workers');
    await pause(ns, sdn.ProvisionManager, 'prov', null);
    await eventually(async () =>
      expect((await ns.condition(sdn.ProvisionManager, 'prov')).message).toContain('worker-1'),
    );
    expect((await ns.get(ConfigMap, LIST)).data['vrouternodes.yaml']).toContain('worker-1');
    expect((await ns.get(Secret, sdn.CERTIFICATES)).data).toEqual(keys);
    await restore(file);
  });

  test("an OcmAgent comes back with its records, and the file lacks the cluster's token", async () => {
    const ns = cluster.in(ocm.NS);
    const item = { hostedClusterID: 'a', firingNotificationSentCount: 1, resolvedNotificationSentCount: 0 };
    const group = { notificationName: 'limited', resendWait: 1, notificationRecordItems: [item] };
    const status = { managementCluster: 'm', notificationRecordByName: [group] };
    const sent = { notificationRecords: [{ name: 'full', serviceLogSentCount: 3 }] };
    const template = ManagedNotification.of({ metadata: { name: 'storage' }, spec: { notifications: [] } });
    const record = { ...ocm.NotificationRecord, metadata: { name: 'm' }, status };
    await ns.apply([ocm.agent('agent'), record, { ...template, status: sent }]);
    await eventually(() => ns.get(Deployment, 'agent'));
    const { file, said, names } = await backUp(`-n ${ocm.NS}`);
    expect(names).not.toContain('Secret/agent-token');
    expect(said).toContain('Secret openshift-config/pull-secret');
    expect(await restore(file, '-n outside', 2)).toContain(`runs it only in ${ocm.NS}`);

    await Promise.all([ns.delete(ocm.OcmAgent, 'agent'), ns.delete(record, 'm'), ns.delete(template, 'storage')]);
    await ns.apply(template);
    await restore(file);
    await eventually(() => ns.get(Deployment, 'agent'));
    expect((await ns.get(record, 'm')).status).toEqual(status);
    expect((await ns.get(template, 'storage')).status).toEqual(sent);
    await ns.patchStatus(record, 'm', { managementCluster: 'later' });
    expect(await restore(file)).toContain('m has been updated since');
    expect((await ns.get(record, 'm')).status.managementCluster).toBe('later');
  });

  test('a FlowCollector goes with the namespace of its console, and keeps the image that NetObserv ran', async () => {
    const ns = cluster.in(netobserv.NAMESPACE);
    const collector = netobserv.collector({ loki: { enable: false } });
    const [owner] = await cluster.apply({
      ...collector,
      metadata: { name: 'cluster', annotations: { [PAUSED]: 'true' } },
    });
    await cluster.update(netobserv.originals(owner).console, 'manager');
    await cluster.patch(FlowCollector, 'cluster', { metadata: { annotations: null } });
    await noted(ns, Deployment, 'netobserv-plugin', 'flotilla.io/inherited-image');
    const { file, names } = await backUp('-n netobserv');
    expect(names).toContain('FlowCollector/cluster');
    expect(await restore(file, '-n elsewhere', 2)).toContain('FlowCollector cluster has no namespace');

    await cluster.delete(FlowCollector, 'cluster');
    await gone(ns, Deployment, 'netobserv-plugin');
    await restore(file, '-n netobserv');
    const { spec } = await eventually(() => ns.get(Deployment, 'netobserv-plugin'));
    expect(spec.template.spec.containers[0].image).toBe(netobserv.IMAGE);
    await restore(file);
  });
});

describe.concurrent('faults', () => {
  test('a backup is private, goes only into a file, and replaces a good one only with a whole one', async () => {
    const ns = await withMesh('private');
    const { file, text } = await backUp('-n private');
    const [link, { guest }] = [join(dirname(file), 'link'), (await dataIn(ns))['orders-users']];
    symlinkSync(file, link);
    const { proxy, env } = await proxied();
    for (const [match, code] of [
      [{ verb: 'get', name: 'orders-users' }, 403],
      [{ verb: 'list', resource: 'keypairs' }, 403],
      [{ verb: 'list', resource: 'configmaps' }, 500],
    ]) {
      const rule = proxy.inject(match, { type: 'status', code });
      await says(`backup -n private --file ${file}`, 2, env);
      rule.remove();
    }
    expect(await says(`backup -n misspelt --file ${file}`, 1)).toContain('nothing to back up');
    expect(readFileSync(file, 'utf8')).toBe(text);

    for (const path of ['-', '/dev/stdout']) {
      const { code, stdout } = await flotillaOnTerminal(`backup -n private --file ${path}`, { env: cluster.env });
      expect([code, stdout]).toEqual([2, expect.stringContaining('only into a regular file')]);
    }
    const log = join(scratchFolder(), 'log');
    await attempt(
      'sh',
      ['-c', `'${process.execPath}' '${main}' backup -n private --file /dev/stdout >${log}`],
      cluster,
    );
    expect(readFileSync(log, 'utf8')).not.toContain(guest);

    chmodSync(file, 0o644);
    await says(`backup -n private --file ${link}`, 0);
    expect([statSync(file).mode & 0o777, lstatSync(link).isSymbolicLink()]).toEqual([0o600, true]);
    expect(readdirSync(dirname(file))).toEqual(['backup.yaml', 'link']);

    const whole = readFileSync(file, 'utf8');
    await pause(ns, Interconnect, 'orders');
    await ns.delete(Secret, 'orders-selfsigned');
    expect(await says(`backup -n private --file ${file}`, 1)).toContain('lacks its Secret private/orders-selfsigned');
    expect(readFileSync(file, 'utf8')).toBe(whole);
    expect(readFileSync(`${file}.incomplete`, 'utf8')).toContain(guest);
    expect(statSync(`${file}.incomplete`).mode & 0o777).toBe(0o600);
    await ns.delete(Interconnect, 'orders');
  });

  test('nothing is written from a cut file, without a CRD, if one write would be refused, or over a rival', async () => {
    const ns = await withMesh('whole');
    const { file, text } = await backUp('-n whole');
    const { proxy, env } = await proxied();
    writeFileSync(`${file}.cut`, text.slice(0, text.lastIndexOf('---')));
    expect(await restore(`${file}.cut`, '-n target', 2, env)).toContain('is incomplete');

    const { guest } = (await dataIn(ns))['orders-users'];
    const message = `admission webhook "policy.example" denied the request: ${guest}`;
    proxy.inject({ verb: 'create', resource: 'secrets' }, { type: 'status', code: 400, message }, { times: 1 });
    const refused = await restore(file, '-n target', 2, env);
    expect(refused).toContain('"policy.example" denied');
    expect(refused).not.toContain(guest);
    const noCrd = proxy.inject({ apiVersion: Interconnect.apiVersion }, { type: 'status', code: 404 });
    expect(await restore(file, '-n target', 2, env)).toContain('install the interconnect chart first');
    expect(proxy.requests({ write: true })).toEqual([]);
    noCrd.remove();

    const target = cluster.in('target');
    const theirs = Secret.of({ metadata: { name: 'orders-users' }, stringData: { guest: 'theirs' } });
    const raced = proxy.afterWrite(1, () => target.apply(theirs), { resource: 'namespaces' });
    expect(await restore(file, '-n target', 2, env)).toContain('orders-users: someone else has written it meanwhile');
    await raced;
    expect(await target.list(Interconnect)).toEqual([]);
  });

  test('a mesh that git brought back first gets its keys and its record as the message says', async () => {
    const [ns, early] = await Promise.all([withInherited('first'), withMesh('early')]);
    const [{ file }, before] = [await backUp('-n first'), await dataIn(ns)];
    await pause(early, Interconnect, 'orders');
    await early.delete(Secret, 'orders-default-credentials');
    const said = await restore(file, '-n early', 1);
    expect(said).toContain('Not restored, as they go with what differs: Secret early/orders-default-credentials.');
    expect(said).toContain('pause its resource (flotilla pause), delete what differs');
    expect(await early.find(Secret, 'orders-default-credentials')).toBeUndefined();

    for (const [, name] of said.matchAll(/Secret early\/(\S+) exists/g)) await early.delete(Secret, name);
    await restore(file, '-n early');
    await pause(early, Interconnect, 'orders', null);
    await eventually(async () => expect(imageOf(await early.get(StatefulSet, 'orders'))).toBe(IMAGE));
    const { 'orders-users': users, 'orders-selfsigned': ca } = before;
    expect(await dataIn(early)).toMatchObject({ 'orders-users': users, 'orders-selfsigned': ca });
  });

  test('what kubectl or another backup has restored is not taken for this backup', async () => {
    const [ns, target] = [await withInherited('monday'), cluster.in('by-hand')];
    const monday = await backUp('-n monday');
    await ns.patch(Secret, 'orders-users', { stringData: { guest: 'rotated' } });
    await ns.patch(Interconnect, 'orders', { spec: { deploymentPlan: { size: 2 } } });
    const tuesday = await backUp('-n monday');
    const edited = cluster.writeFile('edited.yaml', monday.text.replaceAll('namespace: monday', 'namespace: by-hand'));
    await cluster.kubectl('create', 'namespace', 'by-hand');
    await cluster.kubectl('create', '-f', edited);
    await eventually(() => target.get(StatefulSet, 'orders'));
    expect(await restore(monday.file, '-n by-hand', 1)).toContain('differs from the backup in status.inheritedImage');

    await restore(tuesday.file, '-n tuesday');
    await eventually(() => cluster.in('tuesday').get(StatefulSet, 'orders'));
    expect(await restore(monday.file, '-n tuesday', 1)).toMatch(/in data\.guest.*in spec\.deploymentPlan/s);
  });

  test('a record in the status is back before the first plan, through failed writes, a kill and lost replies', async () => {
    const [ns, { proxy, env }, target] = [await withInherited('inherited'), await proxied(), cluster.in('killed')];
    const { file } = await backUp('-n inherited');
    const args = [main, 'restore', '-n', 'killed', '--file', file];
    const child = spawn(process.execPath, args, { env: { ...process.env, ...env }, stdio: 'ignore' });
    const seen = new Set();
    const isFirstTry = ({ write, path }) => write && !seen.has(path) && Boolean(seen.add(path));
    const lost = proxy.inject(isFirstTry, { type: 'lose-reply' }, { times: 2 });
    await proxy.afterWrite(1, () => child.kill('SIGKILL'), { resource: 'interconnects' });
    expect(await says(`backup -n killed --file ${file}`, 1)).toContain('did not finish');

    const rule = proxy.inject({ write: true, subresource: 'status' }, { type: 'status', code: 500 });
    expect(await restore(file, '-n killed', 2, env)).toMatch(/may be paused.*run it again/);
    rule.remove();
    const lostLater = proxy.inject(isFirstTry, { type: 'lose-reply' });
    seen.clear();
    await restore(file, '-n killed', 0, env);
    expect([lost.hits, rule.hits, lostLater.hits]).toEqual([2, 3, 2]);
    const workload = await eventually(() => target.get(StatefulSet, 'orders'));
    expect([imageOf(workload), workload.metadata.generation]).toEqual([IMAGE, 1]);
    expect((await dataIn(target))['orders-users']).toEqual((await dataIn(ns))['orders-users']);
    expect(Object.keys((await target.get(Interconnect, 'orders')).metadata.annotations).join()).not.toContain('paused');
  });

  test('a tenant backs up and restores its own namespace, with children that are about to be collected', async () => {
    const ns = await withMesh('tenant');
    const [env, before] = [await editorOf('tenant'), await dataIn(ns)];
    const { file, names } = await backUp('', env);
    expect(names).not.toContain('FlowCollector/cluster');
    await ns.delete(Interconnect, 'orders', 'Foreground');
    await restore(file, '', 0, env);
    await eventually(async () => (await ns.get(Secret, 'orders-users')).metadata.ownerReferences?.length === 1);
    await eventually(() => ns.get(StatefulSet, 'orders'));
    expect(await dataIn(ns)).toEqual(before);
  });
});

test("with no operator, lost namespaces come back from one file, with cert-manager's CA", async () => {
  await cluster.installStandIns(Issuer, Certificate);
  await meshes.restart();
  const ns = cluster.in('issued');
  await ns.apply(HARDENED);
  const { metadata } = await eventually(() => ns.get(Certificate, 'orders-selfsigned'));
  const { name, uid } = metadata;
  const ownerReferences = [{ apiVersion: Certificate.apiVersion, kind: 'Certificate', name, uid, controller: true }];
  const annotations = { 'cert-manager.io/certificate-name': name };
  await meshes.kill();
  await ns.apply(Secret.of({ metadata: { name, annotations, ownerReferences }, stringData: { 'tls.key': 'ca' } }));
  await cluster.in('whole').patch(Interconnect, 'orders', { metadata: { annotations: { [PAUSED]: 'true' } } });
  const [issued, whole] = [await dataIn(ns), await dataIn(cluster.in('whole'))];
  const { file, names } = await backUp('-A');
  expect(names).toContain('FlowCollector/cluster');

  await Promise.all(['issued', 'whole'].map((namespace) => cluster.delete(Namespace, namespace)));
  expect(await restore(file, '', 2)).toContain('restore all with -A, or one of them with -n');
  expect(await says(`restore -n issued --file ${file} --timeout 1s`, 1)).toContain('is restored, but not Ready');
  expect([await dataIn(ns), await cluster.in('whole').find(Interconnect, 'orders')]).toEqual([issued, undefined]);
  await cluster.in('killed').delete(Interconnect, 'orders');
  await cluster.in('killed').apply(HARDENED);
  await restore(file, '-A');
  expect((await cluster.in('killed').get(Interconnect, 'orders')).status).toHaveProperty('inheritedImage');
  expect(await dataIn(cluster.in('whole'))).toEqual(whole);
  expect(await says(`restore -n whole --file ${file}`, 0)).toContain('Interconnect whole/orders is paused');
});
