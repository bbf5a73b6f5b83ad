// The product as a user meets it, on the cluster of with-node.sh. Each test goes on from the one before.
import { X509Certificate } from 'node:crypto';
import { existsSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Deployment, Pod } from '@flotilla/kube-client/kinds';
import { issueCa } from '@flotilla/pki';
import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { chooseOperators, version } from '../../tools/workspace.ts';
import { Daemon, attempt, eventually, parseManifests, root, run, scratchFolder } from '../harness/index.ts';
import { cluster } from './cluster.ts';
import { REGISTRY, buildBaseImage, pushPauseImage, pushWorkloadImages } from './stand-ins.ts';

const [OPERATORS, MIRROR] = [`${REGISTRY}/team`, `${REGISTRY}/mirror`];
const NEXT = '99.0.0';
/** The mirror has the router image under the first of these tags, and not under the second. */
const [GOOD_TAG, BAD_TAG] = ['next', 'mistyped'];
const SOAK_SECONDS = 3;
const OCM = 'openshift-ocm-agent-operator';
const operators = chooseOperators();
const packages = scratchFolder();

const manifests = parseManifests(readFileSync(join(root, 'test/node/resources.yaml'), 'utf8'));
const resources = manifests.filter(({ kind }) => kind !== 'Secret');
const words = (line: string) => line.split(' ');
const kubectl = (line: string) => run('kubectl', words(line));
const helm = (line: string) => run('helm', [...words(line), '--namespace=flotilla'], { cwd: root });
const npm = (line: string, env = {}) => run('npm', words(`run ${line}`), { cwd: root, env });
const registries = `--set global.operatorRegistry=${OPERATORS},global.imageRegistry=${MIRROR}`;
const umbrellaValues = `${registries} --set interconnect.replicaCount=2,interconnect.stagedRestarts.soakSeconds=${SOAK_SECONDS}`;

const operatorPods = async () => (await cluster.list(Pod)).filter(({ metadata }) => !metadata.deletionTimestamp);
const readyOf = (resource) => cluster.in(resource.metadata.namespace ?? '').condition(resource, resource.metadata.name);
const untilReady = (resource) => expect.poll(() => readyOf(resource)).toMatchObject({ status: 'True' });
const leaderOf = async (operator: string) =>
  (await kubectl(`get lease flotilla-${operator} -n flotilla -o jsonpath={.spec.holderIdentity}`)).split('_')[0];

/** Every workload pod, with what tells whether it was replaced or restarted. */
async function workloadPods() {
  const pods = await cluster.list(Pod, { allNamespaces: true });
  return pods
    .filter(({ metadata }) => metadata.namespace !== 'flotilla')
    .map(({ metadata: { uid, deletionTimestamp }, status }) => ({
      uid,
      deletionTimestamp,
      containers: status?.containerStatuses?.map(({ containerID, restartCount }) => ({ containerID, restartCount })),
    }));
}

async function leaderMetrics(operator: string) {
  const { status } = await cluster.get(Pod, (await leaderOf(operator)) ?? '');
  return (await fetch(`http://${status?.podIP}:8080/metrics`)).text();
}

/** Waits until each operator's leader is of this version, and has reconciled what there is. */
async function untilLedBy(wanted: string) {
  for (const operator of operators) {
    await eventually(
      async () => {
        const metrics = await leaderMetrics(operator);
        expect(metrics).toMatch(new RegExp(`^flotilla_build_info{.*\\bversion="${wanted}"`, 'm'));
        if (operator !== 'openstack-keypair') expect(metrics).toMatch(/^flotilla_resources{.*state="ready".*} 1$/m);
      },
      { timeoutMs: 60_000, intervalMs: 500 },
    );
  }
}

beforeAll(async () => {
  const base = await buildBaseImage();
  await pushPauseImage();
  await npm(`package -- --output=${packages}`, { FLOTILLA_VERSION: NEXT });
  const listed = readFileSync(join(packages, 'images.txt'), 'utf8').trim().split('\n');
  const mirrored = listed
    .filter((name) => !name.startsWith('flotilla-'))
    .map((name) => name.replace(/^([^/]+\/)?/, `${MIRROR}/`));
  const nextRouter = mirrored.find((name) => name.includes('qdrouterd')).replace(/[^:]+$/, GOOD_TAG);
  await pushWorkloadImages([`${REGISTRY}/stand-in:1`, nextRouter, ...mirrored]);
  for (const FLOTILLA_VERSION of [NEXT, version()]) {
    await npm(`images -- --registry=${OPERATORS} --push --base-image=${base}`, { FLOTILLA_VERSION });
  }
  await kubectl('create namespace flotilla');
  await kubectl('label namespace flotilla pod-security.kubernetes.io/enforce=restricted');
});

afterEach(async ({ task }) => {
  if (task.result?.state !== 'fail') return;
  const logs = 'logs -n flotilla -l app.kubernetes.io/part-of=flotilla --prefix --tail=15 --max-log-requests=20';
  for (const line of ['get pods -A', 'get events -A --field-selector=type=Warning', logs]) {
    console.log((await attempt('kubectl', words(line))).stdout);
  }
});

test.each(operators)('the image of %s holds only its bundle and licences, for a numeric user', async (operator) => {
  const image = `${OPERATORS}/flotilla-${operator}:${version()}`;
  expect(JSON.parse(await run('buildah', ['inspect', '--type=image', image])).OCIv1.config).toMatchObject({
    User: '65532:65532',
    Labels: { 'org.opencontainers.image.title': `flotilla-${operator}`, 'org.opencontainers.image.version': version() },
  });
  const container = (await run('buildah', ['from', '--pull=never', image])).trim();
  const top = (await run('buildah', ['mount', container])).trim();
  const files = readdirSync(join(top, 'app'));
  expect(files.filter((name) => !name.startsWith('chunk-')).sort()).toEqual([
    'LICENSE',
    'THIRD-PARTY-NOTICES.txt',
    'main.mjs',
    'sbom.cdx.json',
  ]);
  expect(files.reduce((sum, name) => sum + statSync(join(top, 'app', name)).size, 0)).toBeLessThan(3 * 2 ** 20);
  expect(existsSync(join(top, 'bin/sh'))).toBe(false);
  await run('buildah', ['rm', container]);
});

test('one chart runs in a restricted namespace, under a uid such as OpenShift assigns', async () => {
  await expect(kubectl(`run plain -n flotilla --image=${REGISTRY}/stand-in:1`)).rejects.toThrow('violates PodSecurity');
  await helm(`install one charts/interconnect --wait ${registries} --set podSecurityContext.runAsUser=1000680000`);
  expect(await kubectl('exec -n flotilla deployment/one-interconnect -- node -p process.getuid()')).toBe(
    '1000680000\n',
  );

  await cluster.apply(manifests.slice(0, 1));
  await untilReady(manifests[0]);
});

test("the umbrella takes over from that chart, and the router's pod stays", async () => {
  const before = await workloadPods();
  await helm('uninstall one --wait');
  await helm(`install flotilla charts/flotilla --wait --take-ownership ${umbrellaValues}`);

  const deployments = await cluster.list(Deployment);
  expect(deployments.map(({ metadata }) => metadata.name)).toEqual(operators.map((name) => `flotilla-${name}`));
  await expect.poll(() => leaderOf('interconnect')).toMatch(/^flotilla-interconnect-/);
  expect(await workloadPods()).toEqual(before);
});

test("the provisioner's init container waits until the handshake is done", async () => {
  await cluster.apply(manifests);
  const provisioner = () => cluster.in('work').get(Pod, 'sdn-provisionmanager-statefulset-0');
  const ca = await issueCa({ commonName: 'ca', notBefore: new Date(), notAfter: new Date(Date.now() + 1e10) });
  const bundle = { 'ca-bundle.crt': ca.certificate };
  await cluster
    .in('work')
    .apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'csr-signer-ca' }, data: bundle });

  // Without the CA's key there is no certificate, so the pod is held.
  const held = { initContainerStatuses: [{ state: { running: {} } }], podIP: expect.any(String) };
  await expect.poll(provisioner).toMatchObject({ status: held });
  expect((await provisioner()).metadata.labels).not.toHaveProperty('status');

  const stringData = { ...bundle, 'ca-priv-key.pem': ca.key };
  await cluster
    .in('work')
    .apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'contrail-ca-certificate' }, stringData });

  // There are no peers, so every list is empty, and a first pod needs approval to act on that.
  const sdn = resources.find(({ kind }) => kind === 'ProvisionManager');
  const approval = await eventually(async () => /flotilla\.io\/approve=[\w-]+/.exec((await readyOf(sdn)).message)[0]);
  expect((await provisioner()).metadata.labels).not.toHaveProperty('status');
  await kubectl(`annotate provisionmanager sdn -n work ${approval}`);
  await expect.poll(provisioner).toMatchObject({
    metadata: { labels: { status: 'ready' } },
    status: { initContainerStatuses: [{ state: { terminated: { exitCode: 0 } } }] },
  });
});

test.each(resources)('the $kind becomes Ready', untilReady);

test("the router's pod has its users, its SASL settings and every file that its config names", async () => {
  const inPod = (line: string) => kubectl(`exec -n work deployment/mesh -- ${line}`);
  expect(await inPod('cat /etc/qpid-dispatch/sasl-users/guest')).toMatch(/^\S{24,}$/);
  expect(await inPod('cat /etc/sasl2/qdrouterd.conf')).toContain('sasldb_path: /tmp/qdrouterd.sasldb');
  const paths = (await inPod('env')).match(/\/etc\/qpid-dispatch-certs\/\S+/g) ?? [];
  expect(paths.length).toBeGreaterThan(2);
  for (const path of paths) expect(await inPod(`cat ${path}`)).toContain('-----BEGIN');
});

test("the agent's pod can read its token and its settings", async () => {
  const read = (path: string) => kubectl(`exec -n ${OCM} deployment/agent -- cat ${path}`);
  expect(await read('/secrets/token/access_token')).toBe('a-token');
  expect(await read('/configs/agent-cm/ocmBaseURL')).toBe('https://ocm.example.com');
  expect(await read('/configs/agent-cm/services')).toBe('service_logs');
  expect(await read('/configs/agent-cm/clusterID')).toBe('00000000-0000-4000-8000-000000000000');
});

test("the console's pod has its config", async () => {
  const config = await kubectl('exec -n netobserv deployment/netobserv-plugin -- cat /opt/app-root/config.yaml');
  expect(parse(config)).toMatchObject({ server: { port: 9001 }, loki: { url: 'http://loki:3100/' } });
});

test("the provisioner's pod has its node lists, its API servers and a certificate for its address", async () => {
  const pod = 'sdn-provisionmanager-statefulset-0';
  const ip = (await cluster.in('work').get(Pod, pod)).status?.podIP;
  const read = (path: string) => kubectl(`exec -n work ${pod} -c provisioner -- cat ${path}`);
  for (const list of ['control', 'config', 'analytics', 'vrouter', 'database']) {
    expect(parse(await read(`/etc/provision/${list}/${list}nodes.yaml`))).toEqual([]);
  }
  expect(JSON.parse(await read('/etc/provision/globalvrouter/globalvrouter.json'))).toHaveProperty('encapPriority');
  const { apiServerList, encryption } = parse(await read(`/etc/provision/apiserver/apiserver-${ip}.yaml`));
  expect(apiServerList).toEqual(['192.0.2.10:8082']);
  const certificate = new X509Certificate(await read(encryption.cert));
  expect(certificate.checkIP(ip ?? '')).toBe(ip);
  expect(certificate.verify(new X509Certificate(await read(encryption.ca)).publicKey)).toBe(true);
  expect(await read(encryption.key)).toContain('BEGIN RSA PRIVATE KEY');
});

test('Prometheus finds all five by their annotations, and scrapes them', async () => {
  const cwd = scratchFolder();
  const annotation = '__meta_kubernetes_service_annotation_prometheus_io';
  const job = {
    job_name: 'annotated',
    scrape_interval: '2s',
    kubernetes_sd_configs: [{ role: 'endpoints', kubeconfig_file: process.env.KUBECONFIG }],
    relabel_configs: [{ source_labels: [`${annotation}_scrape`], regex: 'true', action: 'keep' }],
  };
  writeFileSync(join(cwd, 'prometheus.yml'), JSON.stringify({ scrape_configs: [job] }));
  const prometheus = new Daemon('prometheus', ['--web.listen-address=127.0.0.1:9090'], { cwd, log: join(cwd, 'log') });

  const query = encodeURIComponent('count by (operator) (flotilla_build_info and on (instance) up == 1)');
  const scraped = async () => {
    const { data } = await (await fetch(`http://127.0.0.1:9090/api/v1/query?query=${query}`)).json();
    return data.result.map(({ metric }) => metric.operator).sort();
  };
  await expect.poll(scraped).toEqual(operators);
  await prometheus.stop();
});

test('an upgrade to another version, and a rollback, restart no workload', async () => {
  const before = await workloadPods();
  expect(before).toHaveLength(resources.length);

  await helm(`upgrade flotilla ${packages}/charts/flotilla-${NEXT}.tgz --wait ${umbrellaValues}`);
  await untilLedBy(NEXT);
  expect(await workloadPods()).toEqual(before);

  await helm('rollback flotilla --wait');
  await untilLedBy(version());
  expect(await workloadPods()).toEqual(before);
});

describe('a new default image for four meshes', () => {
  const [mesh] = manifests;
  const names = [mesh.metadata.name, 'east', 'north', 'west'];
  const work = cluster.in('work');
  const upgradeTo = (tag: string) =>
    helm(`upgrade flotilla charts/flotilla --wait ${umbrellaValues},interconnect.routerImage.tag=${tag}`);
  const hasTag = (tag: string, podSpec) => podSpec.containers[0].image.endsWith(`:${tag}`);
  const meshesOn = async (tag: string) =>
    (await work.list(Deployment))
      .filter(({ spec }) => hasTag(tag, spec.template.spec))
      .map(({ metadata }) => metadata.name);
  const readyCondition = (name: string) => work.condition(mesh, name);
  const untilAllReady = async () => {
    for (const name of names) await expect.poll(() => readyCondition(name)).toMatchObject({ status: 'True' });
  };

  test('that cannot be pulled halts at the first, and a rollback leaves every pod as it was', async () => {
    await work.apply(names.slice(1).map((name) => ({ ...mesh, metadata: { name }, spec: {} })));
    await untilAllReady();
    const before = await workloadPods();

    await upgradeTo(BAD_TAG);
    await expect.poll(() => meshesOn(BAD_TAG)).toHaveLength(1);
    const [first] = await meshesOn(BAD_TAG);
    await expect.poll(async () => (await readyCondition(first)).message).toMatch(/ErrImagePull|ImagePullBackOff/);
    await expect.poll(() => leaderMetrics('interconnect')).toMatch(/^flotilla_rollout_halted{.*} 1$/m);
    expect(await meshesOn(BAD_TAG)).toEqual([first]);
    for (const name of names.filter((other) => other !== first))
      expect(await readyCondition(name)).toMatchObject({ status: 'True' });

    await helm('rollback flotilla --wait');
    await expect.poll(() => meshesOn(BAD_TAG)).toEqual([]);
    await untilAllReady();
    await expect.poll(workloadPods).toEqual(before);
  });

  test('that works reaches the others only after the first pod has stayed ready', async () => {
    await upgradeTo(GOOD_TAG);
    await expect.poll(() => meshesOn(GOOD_TAG)).toHaveLength(names.length);
    await untilAllReady();

    const [first, ...others] = (await work.list(Pod))
      .filter(({ spec }) => hasTag(GOOD_TAG, spec))
      .sort((a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp));
    const readyAt = Date.parse(first.status.conditions.find(({ type }) => type === 'Ready').lastTransitionTime);
    expect(others).toHaveLength(names.length - 1);
    for (const { metadata } of others)
      expect(Date.parse(metadata.creationTimestamp)).toBeGreaterThanOrEqual(readyAt + SOAK_SECONDS * 1000);
    await expect
      .poll(async () => (await workloadPods()).some(({ deletionTimestamp }) => deletionTimestamp))
      .toBe(false);
  });
});

test("when the leader's pod is deleted, another takes over and repairs drift", async () => {
  const leader = await leaderOf('interconnect');
  await kubectl(`delete pod ${leader} -n flotilla`);
  await kubectl('delete service mesh -n work');

  await expect.poll(() => kubectl('get service mesh -n work -o name')).toBe('service/mesh\n');
  const names = (await operatorPods()).map(({ metadata }) => metadata.name);
  expect(names).not.toContain(leader);
  expect(names).toContain(await leaderOf('interconnect'));
});

test("uninstalling leaves the users' resources and their pods", async () => {
  const before = await workloadPods();
  await helm('uninstall flotilla --wait');
  await expect.poll(() => cluster.list(Pod)).toEqual([]);

  for (const resource of resources) {
    const { metadata } = await cluster.get(resource, resource.metadata.name, resource.metadata.namespace);
    expect(metadata.deletionTimestamp).toBeUndefined();
  }
  expect(await workloadPods()).toEqual(before);
});
