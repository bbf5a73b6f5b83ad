// A hardened mesh of real routers, on the cluster of with-node.sh. That cluster has no route out, so ROUTER_IMAGE is
// an archive as buildah names it, such as docker-archive:router.tar. For skupper-router, also set ROUTER to that name.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { secretText } from '@flotilla/runtime';
import rhea from 'rhea';
import { expect, onTestFinished, test } from 'vitest';
import { attempt, Daemon, eventually, root, run, scratchFolder } from '../harness/index.ts';
import { REGISTRY, pushPauseImage } from './stand-ins.ts';

const { ROUTER_IMAGE, ROUTER = 'qpid-dispatch' } = process.env;
const NAMESPACE = 'routers';
const CRD = 'crd/interconnects.interconnectedcloud.github.io';

const kubectl = (line: string, input?: string) => run('kubectl', [...line.split(' '), '-n', NAMESPACE], { input });
const get = async (what: string) => JSON.parse(await kubectl(`get ${what} -o json`));
const untilReady = () => kubectl('wait interconnect/mesh --for condition=Ready --timeout 4m');

async function startMesh(archive: string) {
  const image = `${REGISTRY}/router:1`;
  await pushPauseImage();
  await run('buildah', ['push', (await run('buildah', ['pull', '--quiet', archive])).trim(), `docker://${image}`]);
  await run('node', ['tools/build.ts', 'interconnect'], { cwd: root });
  if ((await attempt('kubectl', ['get', CRD])).code !== 0) {
    await kubectl(
      'create -f -',
      readFileSync(join(root, 'charts/interconnect/generated/crds/interconnects.yaml'), 'utf8'),
    );
    onTestFinished(async () => void (await kubectl(`delete ${CRD}`)));
    await kubectl(`wait ${CRD} --for condition=Established`);
  }
  await kubectl(`create namespace ${NAMESPACE}`);
  onTestFinished(async () => void (await kubectl(`delete namespace ${NAMESPACE}`)));
  await kubectl(`label namespace ${NAMESPACE} pod-security.kubernetes.io/enforce=restricted`);

  const flags = [`--watch-namespaces=${NAMESPACE}`, '--metrics-bind-address=0', '--health-probe-bind-address=0'];
  const log = join(scratchFolder(), 'operator.log');
  const operator = new Daemon('node', [join(root, 'dist/apps/interconnect/main.mjs'), ...flags], { log });
  onTestFinished(() => operator.stop());
  const spec = { hardened: true, deploymentPlan: { size: 3, image, router: ROUTER } };
  const mesh = {
    apiVersion: 'interconnectedcloud.github.io/v1alpha1',
    kind: 'Interconnect',
    metadata: { name: 'mesh' },
    spec,
  };
  await kubectl('create -f -', JSON.stringify(mesh));
  await untilReady();
}

/** Resolves to whether the router opens the connection. */
function isAdmitted(options): Promise<boolean> {
  return new Promise((resolve) => {
    const container = rhea.create_container();
    for (const event of ['disconnected', 'connection_error', 'protocol_error', 'error'])
      container.on(event, () => resolve(false));
    // A router may refuse by opening and closing at once, so only a link shows that the client is in.
    container.on('receiver_open', ({ connection }) => {
      resolve(true);
      connection.close();
    });
    container.connect({ ...options, reconnect: false }).open_receiver('probe');
  });
}

/** Sends 20 numbered messages a second from one client to another. Both reconnect. */
function startTraffic(options) {
  const [accepted, received] = [new Set(), new Set()];
  const connect = () => {
    const container = rhea.create_container();
    for (const event of ['disconnected', 'connection_error', 'error']) container.on(event, () => undefined);
    const connection = container.connect({ ...options, reconnect: 500 });
    onTestFinished(() => connection.close());
    return connection;
  };
  connect()
    .open_receiver('orders')
    .on('message', ({ message }) => received.add(message.body));
  const sender = connect().open_sender('orders');
  const numbers = new WeakMap();
  sender.on('accepted', ({ delivery }) => accepted.add(numbers.get(delivery)));
  let next = 0;
  const timer = setInterval(() => sender.sendable() && numbers.set(sender.send({ body: next }), next++), 50);
  onTestFinished(() => clearInterval(timer));
  return { accepted, received };
}

test(
  'a hardened mesh turns strangers away, and loses no accepted message in a roll',
  { timeout: 900_000 },
  async ({ skip }) => {
    if (!ROUTER_IMAGE) {
      console.log('Skipped the test with real routers, as ROUTER_IMAGE is not set');
      return skip();
    }
    await startMesh(ROUTER_IMAGE);
    const host = (await get('service/mesh')).spec.clusterIP;
    const ca = secretText(await get('secret/mesh-default-credentials'), 'ca.crt');
    const tls = { host, port: 5671, transport: 'tls', servername: `mesh.${NAMESPACE}.svc`, ca };
    const login = { username: 'guest@mesh', password: secretText(await get('secret/mesh-users'), 'guest') };
    const client = { ...tls, ...login };

    expect(await isAdmitted(client)).toBe(true);
    expect(await isAdmitted(tls), 'no SASL').toBe(false);
    expect(await isAdmitted({ ...tls, username: 'anonymous' }), 'ANONYMOUS').toBe(false);
    expect(await isAdmitted({ ...client, password: 'wrong' }), 'a wrong password').toBe(false);
    expect(await isAdmitted({ host, port: 5671, ...login }), 'plain text').toBe(false);
    expect(await isAdmitted({ host, port: 45671 }), 'the edge port').toBe(false);

    const before = (await get('pods')).items;
    const atPod = (index: number) => ({ ...client, host: before[index].status.podIP });
    const across = rhea.create_container().on('disconnected', () => undefined);
    const arrived = new Promise((resolve) => across.once('message', ({ message }) => resolve(message.body)));
    across.once('sendable', ({ sender }) => sender.send({ body: 'across' }));
    const ends = [across.connect(atPod(0)).open_receiver('link'), across.connect(atPod(2)).open_sender('link')];
    expect(await arrived).toBe('across');
    for (const { connection } of ends) connection.close();

    const { accepted, received } = startTraffic(client);
    await expect.poll(() => accepted.size).toBeGreaterThan(20);
    await kubectl('patch secret mesh-users -p {"stringData":{"alice":"her-password"}}');
    const uids = before.map(({ metadata }) => metadata.uid);
    await eventually(async () => (await get('pods')).items.every(({ metadata }) => !uids.includes(metadata.uid)), {
      timeoutMs: 300_000,
      intervalMs: 1000,
    });
    await untilReady();

    const afterRoll = accepted.size;
    await expect.poll(() => accepted.size).toBeGreaterThan(afterRoll + 20);
    expect([...accepted].filter((number) => !received.has(number))).toEqual([]);
    expect(await isAdmitted({ ...tls, username: 'alice@mesh', password: 'her-password' })).toBe(true);
  },
);
