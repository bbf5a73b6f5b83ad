// The client and the operator against real Keystone and Nova. Each test has a user, and so a proxy, of its own.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { issueCa, issueLeaf, parseSigner } from '@flotilla/pki';
import { Secret } from '@flotilla/runtime/kinds';
import { Compute, parseCloud } from 'openstack-client-ts';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { KeyPair } from '../../apps/openstack-keypair/src/api.ts';
import { generateKey } from '../../apps/openstack-keypair/src/private-key.ts';
import { eventually, freePort, root, run, scratchFolder, startCluster } from '../harness/index.ts';
import { PYTHON } from '../../tools/local/openstack-install.ts';
import {
  faults,
  installOpenStack,
  isNovaWrite,
  skipWithoutOpenStack,
  startOpenStack,
} from '../../tools/local/openstack.ts';
import { sdkFiles, withRegions } from './sdk-forms.ts';

const skip = skipWithoutOpenStack('The tests of the OpenStack client and the keypair operator');
const [A, B] = await Promise.all([1, 2].map(async () => (await generateKey('ed25519')).publicKey));
const hardwareType = 'sk-ssh-ed25519@openssh.com';
const REFUSED = `${hardwareType} ${btoa(`\0\0\0\x1a${hardwareType}\0\0\0\x20${'k'.repeat(32)}\0\0\0\x04ssh:`)}`;

let cloud, ca, tls;
beforeAll(async () => {
  if (skip) return;
  const validity = { notBefore: new Date(Date.now() - 60_000), notAfter: new Date(Date.now() + 3_600_000) };
  const authority = await issueCa({ commonName: 'test', ...validity });
  const names = {
    commonName: 'cloud',
    dnsNames: [],
    ipAddresses: ['127.0.0.1'],
    usages: ['server auth', 'client auth'],
  };
  const leaf = await issueLeaf(parseSigner(authority.certificate, authority.key).signer, { ...names, ...validity });
  [ca, tls] = [authority.certificate, { cert: leaf.certificate, key: leaf.key }];
  cloud = await startOpenStack();
});
afterAll(() => cloud?.stop());

const logins = (user) => user.proxy.requests.filter(({ service }) => service === 'keystone').length;
const novaAnswers = (reply) => (request, forward) => (request.service === 'nova' ? reply : forward());

describe.skipIf(skip)('the client', () => {
  const client = async (yaml, options = {}, more = {}) =>
    new Compute({ ...(await parseCloud(yaml, 'openstack')), ...more }, { proxyEnv: {}, ...options });
  const failure = (promise) => promise.then(expect.unreachable, ({ kind, message }) => `${kind}: ${message}`);

  test('imports, shows, lists and deletes on one token, and names each refusal', async () => {
    const user = await cloud.addUser();
    const nova = await client(user.cloudsYaml());
    await Promise.all([nova.importKeypair('ana@host.eu', A), nova.importKeypair('two words', B)]);
    expect(await nova.getKeypair('two words')).toMatchObject({
      publicKey: B,
      fingerprint: expect.stringMatching(/^..:/),
    });
    expect(await failure(nova.importKeypair('two words', B))).toMatch(/^conflict/);
    expect(await failure(nova.importKeypair('sk', REFUSED))).toMatch(/^invalid/);
    await user.setQuota(2);
    expect(await failure(nova.importKeypair('third', A))).toMatch(/^quota/);
    expect([await nova.deleteKeypair('ana@host.eu'), await nova.deleteKeypair('ana@host.eu')]).toEqual([true, false]);
    expect((await nova.listKeypairs()).map(({ name }) => name)).toEqual(['two words']);
    expect(logins(user)).toBe(1);
  });

  test('follows pages at the endpoint of the catalog', async () => {
    const user = await cloud.addUser();
    for (const name of 'abcdefg') await user.addServer(name, 'key');
    const servers = await (await client(user.cloudsYaml())).listServers();
    expect(servers.map(({ name }) => name).sort()).toEqual([...'abcdefg']);
    expect(user.proxy.requests.filter(({ path }) => path.includes('marker='))).toHaveLength(1);
  });

  test('logs in again before its token expires, and once after a 401', async () => {
    const user = await cloud.addUser();
    const nova = await client(user.cloudsYaml());
    await nova.listKeypairs();
    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_570_000);
    await nova.listKeypairs().finally(() => clock.mockRestore());
    expect(logins(user)).toBe(2);
    // At the start of a second, so that a login without delay would fall under the revocation too.
    await sleep(1000 - (Date.now() % 1000));
    await user.revokeTokens();
    await Promise.all([nova.listKeypairs(), nova.listServers()]);
    expect(logins(user)).toBe(3);
  });

  test('logs in less and less often while new tokens do not help, until Nova accepts one', async () => {
    const user = await cloud.addUser();
    const nova = await client(user.cloudsYaml());
    await nova.listKeypairs();
    const start = Date.now();
    const clock = vi.spyOn(Date, 'now');
    onTestFinished(() => clock.mockRestore());
    const loginsOfRefusalAt = async (seconds) => {
      const before = logins(user);
      clock.mockReturnValue(start + seconds * 1000);
      user.proxy.intercept = novaAnswers({ status: 401 });
      expect(await failure(nova.listKeypairs())).toMatch(/^unauthorized/);
      return logins(user) - before;
    };

    const loginTimes = [];
    for (const seconds of [0, 29, 30, 60, 119, 1000, 1599, 1600]) {
      if (await loginsOfRefusalAt(seconds)) loginTimes.push(seconds);
    }
    expect(loginTimes).toEqual([0, 30, 60, 1000, 1600]);

    user.proxy.intercept = faults.none;
    await nova.listKeypairs();
    expect(await loginsOfRefusalAt(1601)).toBe(1);
  });

  test('takes application credentials by id or name, and tells refusals from wrong addresses', async () => {
    const user = await cloud.addUser();
    const id = await user.create('application_credential', { name: 'ci', secret: '123' }, `/v3/users/${user.id}`);
    const identity = async (auth, settings) => (await client(user.cloudsYaml(auth, settings))).identity();
    for (const way of [{ application_credential_id: id }, { application_credential_name: 'ci' }]) {
      expect(await identity({ ...way, application_credential_secret: 123 })).toEqual({
        userId: user.id,
        region: 'RegionOne',
      });
    }
    const unknown = { application_credential_id: 'none', application_credential_secret: 'x' };
    expect(await failure(identity(unknown))).toBe('unauthorized: Keystone refused the credentials (404)');
    expect(await failure(identity({ password: 'wrong' }))).toBe('unauthorized: Keystone refused the credentials (401)');
    expect(await failure(identity({ auth_url: `${user.proxy.url}/keystone/x` }))).toMatch(/^unavailable.*auth_url/);
    expect(await failure(identity({ project_name: null }))).toMatch(/^misconfigured.*project_name/);
    expect(await failure(identity({}, { region_name: 'Mars' }))).toMatch(
      /RegionOne \(internal\), RegionOne \(public\)$/,
    );
  });

  test('reaches the user, project and endpoint that openstacksdk reaches', async () => {
    const [user, trustee] = [await cloud.addUser(), await cloud.addUser()];
    const trust = { trustor_user_id: user.id, trustee_user_id: trustee.id, project_id: user.projectId };
    const trustId = await user.create(
      'trust',
      { ...trust, impersonation: true, roles: [{ name: 'member' }] },
      '/v3/OS-TRUST',
    );
    const files = sdkFiles(user, trustee, trustId);
    const folder = scratchFolder();
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    let token;
    user.proxy.intercept = async (request, forward) => {
      const reply = await withRegions(user)(request, forward);
      const body = reply.body.replaceAll(user.addresses.keystone, `${user.proxy.url}/keystone`);
      token = JSON.parse(body).token ?? token;
      return { ...reply, body };
    };
    const script = `${root}/test/harness/openstack-sdk.py`;
    const env = { HOME: folder, no_proxy: '127.0.0.1', PYTHONWARNINGS: 'ignore' };
    const theirs = JSON.parse(await run(PYTHON, ['-s', script, await installOpenStack(), folder], { env }));

    const ours = {};
    for (const name of Object.keys(JSON.parse(files['clouds.yaml']).clouds)) {
      const parsed = await parseCloud(files['clouds.yaml'], name, (file) => files[file]);
      await new Compute(parsed, { proxyEnv: {} }).listKeypairs();
      ours[name] = {
        user_id: token.user.id,
        project_id: token.project.id,
        endpoint: `${user.proxy.url}/nova${user.proxy.requests.at(-1).path.replace('/os-keypairs', '')}`,
        timeout: parsed.timeoutMs ? parsed.timeoutMs / 1000 : null,
      };
    }
    expect(ours).toEqual(theirs);
    expect(theirs.regions.endpoint).toContain('/One/public/');
  });

  test('finds the version of an endpoint that names none, once', async () => {
    const user = await cloud.addUser();
    const nova = await client(user.cloudsYaml({}, { compute_endpoint_override: `${user.proxy.url}/nova` }));
    await nova.importKeypair('a', A);
    expect(await nova.listKeypairs()).toMatchObject([{ name: 'a' }]);
    const paths = user.proxy.requests.filter(({ service }) => service === 'nova').map(({ path }) => path);
    expect(paths).toEqual(['/', '/v2.1/os-keypairs', '/v2.1/os-keypairs']);
  });

  test('waits for as long as api_timeout says', async () => {
    const user = await cloud.addUser();
    user.proxy.intercept = () => new Promise(() => undefined);
    expect(await failure((await client(user.cloudsYaml({}, { api_timeout: 0.2 }))).identity())).toMatch('within 0.2 s');
  });

  test('trusts an intermediate authority, and with none named, what SSL_CERT_FILE or SSL_CERT_DIR holds', async () => {
    const cwd = scratchFolder();
    const issue = (name, issuer, ...more) =>
      run(
        'openssl',
        [
          'req',
          '-x509',
          '-newkey',
          'ec',
          '-pkeyopt',
          'ec_paramgen_curve:P-256',
          '-nodes',
          '-subj',
          `/CN=${name}`,
          '-keyout',
          `${name}.key`,
          '-out',
          `${name}.pem`,
          ...(issuer ? ['-CA', `${issuer}.pem`, '-CAkey', `${issuer}.key`] : []),
          ...more,
        ],
        { cwd },
      );
    await issue('root');
    await issue('middle', 'root');
    await issue('leaf', 'middle', '-addext', 'subjectAltName=IP:127.0.0.1');
    const read = (file) => readFileSync(join(cwd, file), 'utf8');
    const user = await cloud.addUser({ tls: { cert: read('leaf.pem'), key: read('leaf.key') } });
    expect(await (await client(user.cloudsYaml(), {}, { ca: read('middle.pem') })).listKeypairs()).toEqual([]);
    expect(await failure((await client(user.cloudsYaml(), {}, { ca })).identity())).toMatch('no authority in cacert');

    const script = `import { Compute, parseCloud } from 'openstack-client-ts';
      const nova = new Compute(await parseCloud(process.argv[1], 'openstack'), { proxyEnv: {} });
      console.log(await nova.identity().then(({ userId }) => userId, ({ message }) => message));`;
    const under = (env) =>
      run(process.execPath, ['--input-type=module', '-e', script, user.cloudsYaml()], { cwd: root, env });
    expect(await under({ SSL_CERT_FILE: join(cwd, 'middle.pem') })).toMatch(user.id);
    expect(await under({ SSL_CERT_DIR: cwd })).toMatch(user.id);
    expect(await under({})).toMatch('the system does not trust');
  });

  test('does not guess between regions', async () => {
    const user = await cloud.addUser();
    user.proxy.intercept = async (_, forward) => {
      const reply = await forward();
      const { token } = JSON.parse(reply.body);
      const { endpoints } = token.catalog.find(({ type }) => type === 'compute');
      endpoints.push({ interface: 'public', region_id: 'Two', url: `${user.proxy.url}/nova/v2.1` });
      return { ...reply, body: JSON.stringify({ token }) };
    };
    expect(await failure((await client(user.cloudsYaml())).identity())).toMatch(/region_name must choose.*Two/);
    expect((await (await client(user.cloudsYaml({}, { region_name: 'Two' }))).identity()).region).toBe('Two');
  });

  test('takes no odd reply for an absent keypair, and quotes none', async () => {
    const user = await cloud.addUser();
    const elsewhere = await cloud.addUser();
    const nova = await client(user.cloudsYaml());
    const next = [{ rel: 'next', href: 'http://x.invalid/?marker=same' }];
    for (const [reply, expected] of [
      [{ status: 404, body: 'PRIVATE' }, 'answered 404'],
      [{ status: 200, body: '{"keypair": "PRIVATE"}' }, 'not of the expected form'],
      [{ status: 307, headers: { location: `${elsewhere.proxy.url}/nova/v2.1` } }, 'not followed'],
      [{ status: 200, body: ' '.repeat(4 * 2 ** 20 + 1) }, 'larger than 4 MiB'],
      [{ status: 200, body: '['.repeat(100_001) }, '100000 objects'],
      ['drop', 'ECONNRESET'],
    ]) {
      user.proxy.intercept = novaAnswers(reply);
      const text = await failure(nova.getKeypair('a'));
      expect(text).toMatch(new RegExp(`^unavailable: .*${expected}`));
      expect(text).not.toContain('PRIVATE');
    }
    expect(elsewhere.proxy.requests).toEqual([]);
    user.proxy.intercept = novaAnswers({ status: 200, body: JSON.stringify({ servers: [], servers_links: next }) });
    expect(await failure(nova.listServers())).toMatch('leads nowhere');
    user.proxy.intercept = () => new Promise(() => undefined);
    expect(await failure((await client(user.cloudsYaml(), { timeoutMs: 100 })).identity())).toMatch('within 0.1 s');
  });

  test('keeps TLS settings to one cloud, also through a proxy', async () => {
    const [secure, plain] = [await cloud.addUser({ tls }), await cloud.addUser()];
    const list = async (...args) => (await client(...args)).listKeypairs();
    expect(await list(secure.cloudsYaml({}, { verify: false }))).toEqual([]);
    expect(await failure(list(secure.cloudsYaml()))).toMatch('the system does not trust');

    const seen = [];
    const proxy = createServer((request, response) => {
      seen.push(request.url);
      response.writeHead(502).end();
    }).on('connect', (request, socket) => {
      seen.push('tunnel');
      const upstream = connect(Number(new URL(secure.proxy.url).port), '127.0.0.1', () => {
        socket.write('HTTP/1.1 200 OK\r\n\r\n');
        socket.pipe(upstream).pipe(socket);
      });
      for (const end of [socket, upstream]) end.on('error', () => undefined);
    });
    const port = await freePort();
    await once(proxy.listen(port, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());
    const proxyEnv = { HTTPS_PROXY: `http://127.0.0.1:${port}`, HTTP_PROXY: `http://127.0.0.1:${port}` };
    expect(await list(secure.cloudsYaml(), { proxyEnv }, { ca })).toEqual([]);
    expect(await failure(list(plain.cloudsYaml(), { proxyEnv }))).toMatch('502');
    expect(await list(plain.cloudsYaml(), { proxyEnv: { ...proxyEnv, NO_PROXY: '127.0.0.0/8' } })).toEqual([]);
    expect(seen).toEqual(['tunnel', 'tunnel', `${plain.proxy.url}/keystone/v3/auth/tokens`]);
    expect(await failure(list(secure.cloudsYaml(), { proxyEnv }))).toMatch('the system does not trust');
  });
});

describe.skipIf(skip)('the operator', () => {
  const openstack = { pollSeconds: 1, allowedHosts: ['127.0.0.1'], defaultCredentialsNamespaces: ['default'] };
  let cluster, operator, defaultFile, env;
  beforeAll(async () => {
    cluster = await startCluster();
    await cluster.installChart('openstack-keypair', { values: { openstack } });
    defaultFile = cluster.writeFile('clouds.yaml', 'clouds: {}');
    env = {
      OS_CLIENT_CONFIG_FILE: defaultFile,
      OS_CLOUD: 'openstack',
      no_proxy: '*',
      NODE_OPTIONS: '--max-old-space-size=192',
    };
    operator = await cluster.startOperator('openstack-keypair', { env });
  });
  afterAll(() => cluster?.stop());

  const ANNOTATION = 'kupenstack.io/external-keypair-name';
  const manifest = (name, spec, metadata) => ({
    apiVersion: KeyPair.apiVersion,
    kind: 'KeyPair',
    metadata: { name, ...metadata },
    spec,
  });
  const ref = { cloudCredentialsRef: { secretName: 'cloud', cloudName: 'openstack' } };

  const reaches = (ns, name, reason) =>
    eventually(async () => {
      const keyPair = await ns.get(KeyPair, name);
      expect(keyPair.status.conditions[0]).toMatchObject({ reason, observedGeneration: keyPair.metadata.generation });
      return keyPair;
    });
  const gone = (ns, kind, name) => eventually(async () => !(await ns.find(kind, name)));
  const events = async (ns) =>
    (await ns.list({ apiVersion: 'v1', kind: 'Event' })).map(({ reason, message }) => `${reason}: ${message}`);
  const told = (ns, text) =>
    eventually(async () => expect(await events(ns)).toContainEqual(expect.stringMatching(text)));

  /** A namespace with credentials of its own. Its KeyPairs go after the test, so that they are polled no longer. */
  async function tenant(namespace, options) {
    const [ns, user] = [cluster.in(namespace), await cloud.addUser(options)];
    const credentials = (text, more) =>
      ns.apply(Secret.of({ metadata: { name: 'cloud' }, stringData: { 'clouds.yaml': text, ...more } }));
    await credentials(user.cloudsYaml());
    onTestFinished(async () => {
      for (const { metadata } of await ns.list(KeyPair)) {
        await ns.patch(KeyPair, metadata.name, { spec: { deletionPolicy: 'Retain' } });
        await ns.delete(KeyPair, metadata.name);
      }
    });
    const apply = (name, spec, metadata) => ns.apply(manifest(name, { ...ref, ...spec }, metadata));
    const ready = (name, spec, metadata) => apply(name, spec, metadata).then(() => reaches(ns, name, 'Reconciled'));
    const polls = async (count) => {
      const listings = () => user.proxy.requests.filter(({ path }) => path === '/v2.1/os-keypairs').length;
      const goal = listings() + count;
      await eventually(() => listings() >= goal);
    };
    return { ns, user, credentials, apply, ready, polls };
  }

  test('the CRD keeps name and keyType as they were', async () => {
    const ns = cluster.in('immutable');
    await ns.apply([manifest('bare'), manifest('typed', { name: 'a', keyType: 'ed25519' })]);
    const edit = (name, spec) => ns.patch(KeyPair, name, { spec });
    await expect(edit('bare', { name: 'a' })).rejects.toThrow('spec.name is immutable');
    await expect(edit('bare', { keyType: 'ed25519' })).rejects.toThrow('spec.keyType is immutable');
    await expect(edit('typed', null)).rejects.toThrow('spec.name is immutable');
    await expect(edit('typed', { keyType: null })).rejects.toThrow('spec.keyType is immutable');
    await edit('typed', { keyType: null, publicKey: A });
  });

  test('a KeyPair without credentials has the finalizer, and goes at once', async () => {
    const ns = cluster.in('outsider');
    await ns.apply(manifest('a'));
    const { metadata, status } = await reaches(ns, 'a', 'CredentialsNotFound');
    expect([metadata.finalizers, status.usage]).toEqual([['kupenstack.io/finalizer'], { unknown: true }]);
    await ns.delete(KeyPair, 'a');
    await gone(ns, KeyPair, 'a');
  });

  test('a change in Nova wakes only the KeyPair that it concerns', async () => {
    const { ns, user, ready, polls } = await tenant('bystanders');
    const names = ['a', 'b', 'c', 'd', 'e', 'f'];
    await Promise.all(names.map((name) => ready(name, { name, publicKey: A })));
    const series = /^controller_runtime_reconcile_total{controller="keypair",result="success"} (\d+)$/m;
    const reconciles = async () => Number(series.exec(await operator.metrics())[1]);
    await polls(2);
    const before = await reconciles();
    await user.importKey('theirs', B);
    await user.deleteKey('a');
    await told(ns, /^Repaired/);
    await polls(2);
    expect(Object.keys(await user.keys()).sort()).toEqual([...names, 'theirs']);
    expect((await reconciles()) - before).toSatisfy((count) => count > 0 && count < names.length);
  });

  test('a key is replaced, and put back once if Nova refuses the next', async () => {
    const { ns, user, apply, ready, polls } = await tenant('replace');
    const first = await ready('a', { name: 'a@b.c', keyType: 'ed25519' });
    await apply('a', { name: 'a@b.c', publicKey: REFUSED });
    await reaches(ns, 'a', 'InvalidSpec');
    await eventually(async () => expect(await user.keys()).toEqual({ 'a@b.c': first.status.publicKey }));
    await operator.restart();
    await polls(2);
    expect(user.proxy.writes).toEqual(['POST', 'DELETE', 'POST', 'POST']);
    const { publicKey, privateKey, fingerprint } = first.status;
    expect((await reaches(ns, 'a', 'InvalidSpec')).status).toMatchObject({ publicKey, privateKey, fingerprint });

    const { status } = await ready('a', { name: 'a@b.c', publicKey: B });
    expect(await user.keys()).toEqual({ 'a@b.c': B });
    expect([status.privateKey, status.previousPublicKey]).toEqual([undefined, undefined]);
    expect(await ns.find(Secret, privateKey.secret)).toBeDefined();
  });

  test('a kill at each write to Nova, with its reply lost, leaks nothing', async () => {
    const { ns, user, apply } = await tenant('kills');
    let restarted;
    user.proxy.intercept = async (request, forward) => {
      if (!isNovaWrite(request)) return forward();
      await operator.kill();
      await forward();
      restarted = operator.start().catch(() => undefined); // the next write may kill it before it is seen ready
      return 'drop';
    };
    await apply('a', { keyType: 'ed25519' });
    const { status } = await reaches(ns, 'a', 'Reconciled');
    const { data } = await ns.get(Secret, status.privateKey.secret);
    expect(await user.keys()).toEqual({ [status.keyPairName]: atob(data['ssh-publickey']) });
    await apply('a', { publicKey: B });
    await reaches(ns, 'a', 'Reconciled');
    expect(await user.keys()).toEqual({ [status.keyPairName]: B });
    await ns.delete(KeyPair, 'a');
    await gone(ns, KeyPair, 'a');
    await restarted;
    expect(await user.keys()).toEqual({});
    expect(user.proxy.writes).toEqual(['POST', 'DELETE', 'POST', 'DELETE']);
  });

  test('a lasting failure writes status once, and clears by itself', async () => {
    const { ns, user, apply } = await tenant('quota');
    await user.setQuota(0);
    await apply('a', { publicKey: A });
    const { metadata } = await reaches(ns, 'a', 'QuotaExceeded');
    await eventually(() => user.proxy.writes.length >= 3);
    expect((await ns.get(KeyPair, 'a')).metadata.resourceVersion).toBe(metadata.resourceVersion);
    await user.setQuota(1);
    await reaches(ns, 'a', 'Reconciled');
    await told(ns, /^CreateFailed: .*quota/);
    await told(ns, /^Created/);
    expect(await operator.metrics()).toMatch(
      /flotilla_openstack_requests_total\{service="nova",method="POST",code="403"/,
    );
  });

  test('calls at rest do not grow with the KeyPairs, and a hung cloud holds up no other', async () => {
    const [hung, fine] = [await tenant('hung'), await tenant('fine')];
    hung.user.proxy.intercept = faults.hang;
    for (let n = 0; n < 20; n++) await hung.apply(`k${n}`, { publicKey: A });
    await Promise.all([...'abcdef'].map((name) => fine.ready(name, { publicKey: A })));
    expect(hung.user.proxy.requests.map(({ path }) => path)).toEqual(['/v3/auth/tokens', '/v2.1/os-keypairs']);

    const [before, began] = [fine.user.proxy.requests.length, performance.now()];
    await fine.polls(3);
    const requests = fine.user.proxy.requests.slice(before).map(({ method, path }) => `${method} ${path}`);
    expect(new Set(requests)).toEqual(new Set(['GET /v2.1/os-keypairs', 'GET /v2.1/servers/detail?limit=250']));
    expect(requests.length).toBeLessThanOrEqual(2 * ((performance.now() - began) / 1000 + 1));
  });

  test('Retain frees a KeyPair whose cloud is gone, and spares its Secret', async () => {
    const { ns, user, ready } = await tenant('retain');
    const { status } = await ready('a', { keyType: 'ed25519' });
    user.proxy.intercept = faults.down;
    await ns.delete(KeyPair, 'a');
    await told(ns, /^DeleteFailed/);
    await ns.patch(KeyPair, 'a', { spec: { deletionPolicy: 'Retain' } });
    await gone(ns, KeyPair, 'a');
    expect((await ns.get(Secret, status.privateKey.secret)).metadata.ownerReferences).toBeUndefined();
    expect(Object.keys(await user.keys())).toEqual([status.keyPairName]);
  });

  test('deletion leaves the Secret, and a new KeyPair of that name gets a new key', async () => {
    const { ns, user, ready } = await tenant('rotate');
    const first = await ready('a', { keyType: 'ed25519' });
    expect(first.spec.deletionPolicy).toBeUndefined();
    await ns.delete(KeyPair, 'a');
    await gone(ns, KeyPair, 'a');
    const { status } = await ready('a', { keyType: 'ed25519', deletionPolicy: 'Delete' });
    expect(status.publicKey).not.toBe(first.status.publicKey);
    expect(await user.keys()).toEqual({ [status.keyPairName]: status.publicKey });
    const { metadata } = await ns.get(Secret, first.status.privateKey.secret);
    expect([metadata.ownerReferences, metadata.labels['kupenstack.io/retired']]).toEqual([undefined, 'true']);
  });

  test('a Secret follows a policy that changed while the KeyPair was paused or the operator was down', async () => {
    const { ns, user, ready } = await tenant('late-policy');
    const policies = { paused: ['Delete', null], spared: ['Delete', null], doomed: [undefined, 'Delete'] };
    const secrets = {};
    for (const [name, [deletionPolicy]] of Object.entries(policies))
      secrets[name] = (await ready(name, { keyType: 'ed25519', deletionPolicy })).status.privateKey.secret;
    const pause = (value) =>
      ns.patch(KeyPair, 'paused', { metadata: { annotations: { 'flotilla.io/paused': value } } });
    await operator.kill();
    await pause('true');
    for (const [name, [, deletionPolicy]] of Object.entries(policies)) {
      await ns.patch(KeyPair, name, { spec: { deletionPolicy } });
      await ns.delete(KeyPair, name);
    }
    await operator.start();
    const isUnowned = async (name) => {
      const secret = await ns.find(Secret, secrets[name]);
      return secret !== undefined && !secret.metadata.ownerReferences;
    };
    await eventually(() => isUnowned('paused'));
    await pause(null);
    for (const name of Object.keys(policies)) await gone(ns, KeyPair, name);
    expect(await Promise.all(Object.keys(policies).map(isUnowned))).toEqual([true, true, false]);
    expect(await user.keys()).toEqual({});
  });

  test('an adopted keypair stays, also once adopt is removed', async () => {
    const { ns, user, ready } = await tenant('adopted');
    await user.importKey('ops', A);
    await ready('a', { name: 'ops', adopt: true });
    await ready('a', { name: 'ops' });
    await ns.delete(KeyPair, 'a');
    await gone(ns, KeyPair, 'a');
    expect(await user.keys()).toEqual({ ops: A });
  });

  test("Kupenstack's KeyPair without annotation or finalizer gets both, and its Secret follows the policy", async () => {
    const { ns, user } = await tenant('kupenstack');
    const { privateKey, publicKey } = await generateKey('rsa');
    await user.importKey('a-x7k2p', publicKey);
    await operator.kill();
    const status = { id: user.id, privateKey: { secret: 'a-9qwzd' }, usage: { inUse: false } };
    const [{ apiVersion, kind, metadata }] = await ns.update({ ...manifest('a', ref), status }, 'manager');
    const ownerReferences = [{ apiVersion, kind, name: 'a', uid: metadata.uid, controller: true }];
    const data = { privateKey: btoa(btoa(privateKey)) };
    await ns.update(Secret.of({ metadata: { name: 'a-9qwzd', ownerReferences }, immutable: true, data }), 'manager');
    await operator.start();
    expect(await reaches(ns, 'a', 'Reconciled')).toMatchObject({
      metadata: { annotations: { [ANNOTATION]: 'a-x7k2p' }, finalizers: ['kupenstack.io/finalizer'] },
      status,
    });
    for (const [deletionPolicy, owners] of [
      [null, 0],
      ['Delete', 1],
      ['Retain', 0],
    ]) {
      await ns.patch(KeyPair, 'a', { spec: { deletionPolicy } });
      await reaches(ns, 'a', 'Reconciled');
      const secret = await ns.get(Secret, 'a-9qwzd');
      expect([secret.data, secret.metadata.ownerReferences?.length ?? 0]).toEqual([data, owners]);
    }
    expect(user.proxy.writes).toEqual([]);
  });

  test.each([
    ['generated', 'keeps', undefined],
    ['chosen', 'keeps', 'chosen'],
    ['generated', 'lost', undefined],
  ])('a restore takes back a %s name that Nova %s, though the Secret comes second', async (kind, nova, name) => {
    const { ns, user, apply, ready } = await tenant(`${kind}-${nova}`);
    const spec = { name, keyType: 'ed25519' };
    const { metadata, status } = await ready('a', spec);
    const {
      metadata: { labels, annotations },
      ...secret
    } = await ns.get(Secret, status.privateKey.secret);
    await operator.kill();
    await ns.patch(KeyPair, 'a', { metadata: { finalizers: null } });
    await ns.delete(KeyPair, 'a');
    await ns.delete(Secret, status.privateKey.secret);
    if (nova === 'lost') await user.deleteKey(status.keyPairName);
    await operator.start();
    await eventually(async () => !(await ns.get(Secret, 'cloud')).metadata.finalizers);

    await apply('a', spec, { annotations: metadata.annotations });
    await reaches(ns, 'a', 'ApprovalNeeded');
    await ns.update({ ...secret, metadata: { name: status.privateKey.secret, labels, annotations } }, 'velero');
    const back = await reaches(ns, 'a', 'Reconciled');
    expect({ ...back.status, conditions: [] }).toEqual({ ...status, conditions: [] });
    const restored = await ns.get(Secret, status.privateKey.secret);
    expect(restored.metadata.labels['kupenstack.io/keypair-uid']).toBe(back.metadata.uid);
    expect(user.proxy.writes).toEqual(nova === 'lost' ? ['POST', 'POST'] : ['POST']);
  });

  test('a restore into another namespace has the same key, while the original is still there', async () => {
    const [old, copy] = [await tenant('original'), await tenant('copy')];
    await copy.credentials(old.user.cloudsYaml());
    const { metadata, status } = await old.ready('a', { keyType: 'ed25519' });
    const {
      metadata: { name, labels, annotations },
      ...body
    } = await old.ns.get(Secret, status.privateKey.secret);
    await copy.apply('a', { keyType: 'ed25519' }, { annotations: metadata.annotations });
    await reaches(copy.ns, 'a', 'ApprovalNeeded');
    const data = { ...body.data, known_hosts: btoa('host') };
    await copy.ns.update(
      { ...body, data, metadata: { name, labels: { ...labels, team: 'x' }, annotations } },
      'velero',
    );
    const back = await reaches(copy.ns, 'a', 'Reconciled');
    expect(back.status).toMatchObject({ publicKey: status.publicKey, privateKey: status.privateKey });
    expect(await copy.ns.get(Secret, name)).toMatchObject({ data, metadata: { labels: { team: 'x' } } });
    await old.ns.delete(KeyPair, 'a');
    await gone(old.ns, KeyPair, 'a');
    expect(await old.user.keys()).toEqual({ [back.status.keyPairName]: status.publicKey });
  });

  test('a key whose Secret was deleted on purpose is restored at once, and a lost one is replaced by approval', async () => {
    const { ns, user, apply, ready } = await tenant('secretless');
    const spec = { keyType: 'ed25519' };
    const [taken, lost] = [await ready('taken', spec), await ready('lost', spec)];
    await ns.delete(Secret, taken.status.privateKey.secret);
    const notes = await eventually(async () => {
      const { annotations } = (await reaches(ns, 'taken', 'Reconciled')).metadata;
      expect(annotations['kupenstack.io/public-key']).toBe(taken.status.publicKey);
      expect(annotations['flotilla.io/generated-secrets'] ?? '').toBe('');
      return annotations;
    });
    await operator.kill();
    for (const name of ['taken', 'lost']) {
      await ns.patch(KeyPair, name, { metadata: { finalizers: null } });
      await ns.delete(KeyPair, name);
    }
    await ns.delete(Secret, lost.status.privateKey.secret);
    await user.deleteKey(taken.status.keyPairName);
    await operator.start();

    await ready('taken', spec, { annotations: notes });
    expect((await user.keys())[taken.status.keyPairName]).toBe(taken.status.publicKey);
    await apply('lost', spec, { annotations: lost.metadata.annotations });
    const { message } = (await reaches(ns, 'lost', 'ApprovalNeeded')).status.conditions[0];
    const [, token] = /flotilla.io\/approve=([\w-]+)/.exec(message);
    await ns.patch(KeyPair, 'lost', { metadata: { annotations: { 'flotilla.io/approve': token } } });
    const { status } = await reaches(ns, 'lost', 'Reconciled');
    expect(await user.keys()).toMatchObject({
      [lost.status.keyPairName]: lost.status.publicKey,
      [status.keyPairName]: atob((await ns.get(Secret, status.privateKey.secret)).data['ssh-publickey']),
    });
  });

  test('a refused password is sent once for all KeyPairs and restarts, and again on request or when the Secret changes', async () => {
    const { ns, user, apply, credentials } = await tenant('refused');
    const clock = await tenant('refused-clock');
    await clock.ready('a', { publicKey: A });
    const text = user.cloudsYaml({ password: 'new' });
    await credentials(text);
    const names = ['a', 'b', 'c'];
    for (const name of names) await apply(name, { publicKey: A }).then(() => reaches(ns, name, 'AuthenticationFailed'));
    await clock.polls(2);
    expect(logins(user)).toBe(1);

    for (const name of names)
      await ns.patch(KeyPair, name, { metadata: { annotations: { 'flotilla.io/reconcile': '1' } } });
    await clock.polls(3);
    expect(logins(user)).toBe(2);

    // The new KeyPair is the first in the list, and has no record of its own.
    await operator.kill();
    await apply('0', { publicKey: A });
    await operator.start();
    const { status } = await reaches(ns, '0', 'AuthenticationFailed');
    expect(status.refusedLogins).toEqual((await ns.get(KeyPair, 'a')).status.refusedLogins);
    expect(logins(user)).toBe(2);

    await cloud.admin.api('PATCH', `/v3/users/${user.id}`, { user: { password: 'new' } });
    await credentials(`# it has been set\n${text}`);
    for (const name of names) expect((await reaches(ns, name, 'Reconciled')).status.refusedLogins).toBeUndefined();
  });

  test('credentials that may not list servers give a Ready KeyPair, and keep their token', async () => {
    const { user, ready, credentials, polls } = await tenant('narrow');
    const access_rules = [
      ['GET', ''],
      ['POST', ''],
      ['GET', '/*'],
    ].map(([method, rest]) => ({ service: 'compute', method, path: `/v2.1/os-keypairs${rest}` }));
    const id = await user.create(
      'application_credential',
      { name: 'keys', secret: 's', access_rules },
      `/v3/users/${user.id}`,
    );
    await credentials(user.cloudsYaml({ application_credential_id: id, application_credential_secret: 's' }));
    expect((await ready('a', { publicKey: A })).status.usage).toEqual({ unknown: true });
    await polls(3);
    expect(logins(user)).toBe(2);
  });

  test("a client certificate comes from the keys of the tenant's Secret", async () => {
    const { ns, user, apply, credentials } = await tenant('mutual', { tls: { ...tls, ca, requestCert: true } });
    const says = (pattern) =>
      eventually(async () => expect((await ns.condition(KeyPair, 'a')).message).toMatch(pattern));
    const { cert, key } = tls;
    const text = user.cloudsYaml(
      {},
      { cert: cluster.writeFile('me.pem', cert), key: cluster.writeFile('me.key', key) },
    );
    await credentials(text, { cacert: ca });
    await apply('a', { publicKey: A });
    await says('cert is set, but no file named cert');
    await credentials(text, { cacert: ca, cert, key: cert });
    await says('cert and key are not a certificate and its unencrypted key');
    await credentials(text, { cacert: ca, cert, key });
    await reaches(ns, 'a', 'Reconciled');
  });

  test('large replies of many clouds together are refused, and other KeyPairs go on', async () => {
    const keypair = { name: 'k', public_key: `\u20ac${'k'.repeat(3.5 * 2 ** 20)}` };
    const page = Buffer.from(JSON.stringify({ keypairs: [{ keypair }] }));
    const token = JSON.stringify({ token: { expires_at: '2100-01-01T00:00:00Z', user: { id: 'user' } } });
    const server = createServer(({ method }, response) => {
      response.writeHead(200, { 'x-subject-token': 't' }).end(method === 'POST' ? token : page);
    });
    const port = await freePort();
    await once(server.listen(port, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const { ns, user, apply, ready, credentials } = await tenant('large');
    // Each list takes 7 MiB of the heap.
    const names = Array.from({ length: 32 }, (_, n) => `c${n}`);
    const url = `http://127.0.0.1:${port}/v2.1`;
    const large = { auth: { auth_url: url, username: 'u', password: 'p' }, compute_endpoint_override: url };
    await credentials(user.cloudsYaml() + names.map((name) => `  ${name}: ${JSON.stringify(large)}\n`).join(''));
    for (const name of names)
      await apply(name, { name: 'k', publicKey: A, cloudCredentialsRef: { secretName: 'cloud', cloudName: name } });
    await eventually(async () => {
      const messages = (await ns.list(KeyPair)).map(({ status }) => status.conditions[0].message);
      expect(messages.filter((text) => /more than their share of \d+ MiB/.test(text)).length).toBeGreaterThan(28);
    });
    await ready('small', { publicKey: A });
  });

  test('credentials outlast the KeyPairs that need them', async () => {
    const { ns, user, ready } = await tenant('leaving');
    await ready('a', { publicKey: A });
    await ns.delete(Secret, 'cloud');
    await ns.delete(KeyPair, 'a');
    await gone(ns, Secret, 'cloud');
    expect(await user.keys()).toEqual({});
    await told(ns, /^Deleted/);
  });

  test('a foreground deletion spares the Secret, and deleting the namespace cleans Nova', async () => {
    const { ns, user, ready } = await tenant('closing');
    const [{ status }] = await Promise.all(['a', 'b'].map((name) => ready(name, { keyType: 'ed25519' })));
    const kubectl = (...args) => run('kubectl', ['-n', 'closing', ...args, '--wait=false'], { env: cluster.env });
    await kubectl('delete', 'keypair', 'a', '--cascade=foreground');
    await gone(ns, KeyPair, 'a');
    expect((await ns.get(Secret, status.privateKey.secret)).metadata.deletionTimestamp).toBeUndefined();
    await kubectl('delete', 'namespace', 'closing');
    await gone(ns, KeyPair, 'b');
    await gone(ns, Secret, 'cloud');
    expect(await user.keys()).toEqual({});
  });

  test('a project or domain outside auth wins, and no keypair is lost or left behind for it', async () => {
    const { ns, user, credentials, ready } = await tenant('outside');
    const { status } = await ready('a', { keyType: 'ed25519' });
    const before = [await user.keys(), (await ns.get(Secret, status.privateKey.secret)).data];
    const says = (pattern) =>
      eventually(async () => expect((await ns.condition(KeyPair, 'a')).message).toMatch(pattern));
    await credentials(user.cloudsYaml({}, { project_name: 'absent' }));
    await says('the value outside auth wins for project_name');
    await credentials(user.cloudsYaml({ project_name: 'absent' }, { project_name: user.login.project }));
    await reaches(ns, 'a', 'Reconciled');

    const { name, password } = user.login;
    const domain_id = await cloud.admin.create('domain', { name });
    const namesake = await cloud.admin.create('user', { name, password, domain_id });
    const { roles } = await cloud.admin.api('GET', '/v3/roles?name=member');
    await cloud.admin.api('PUT', `/v3/projects/${user.projectId}/users/${namesake}/roles/${roles[0].id}`);
    const inside = { user_domain_id: 'default', project_domain_id: 'default' };
    await credentials(user.cloudsYaml(inside, { user_domain_id: domain_id }));
    await says(new RegExp(`two values for user_domain_id.* another user than ${user.id}`));
    await ns.delete(KeyPair, 'a');
    await says(/two values.*deletionPolicy/);
    expect([await user.keys(), (await ns.get(Secret, status.privateKey.secret)).data]).toEqual(before);
    expect(user.proxy.writes).toHaveLength(1);

    await credentials(user.cloudsYaml(inside));
    await gone(ns, KeyPair, 'a');
    expect(await user.keys()).toEqual({});
  });

  test('the default credentials are read again, and the keypair follows them to another user', async () => {
    await cluster.apply(manifest('a', { publicKey: A }));
    await reaches(cluster, 'a', 'CredentialsNotFound');
    const [first, second] = [await cloud.addUser(), await cloud.addUser()];
    for (const user of [first, second]) {
      writeFileSync(defaultFile, user.cloudsYaml());
      await eventually(async () => (await reaches(cluster, 'a', 'Reconciled')).status.id === user.id);
    }
    expect(Object.values(await second.keys())).toEqual([A]);
    expect(await first.keys()).toEqual(await second.keys());
    await told(cluster, new RegExp(`^OwnerChanged: .*${first.id}`));
  });

  test("a tenant reaches neither the operator's files nor other hosts, and sees no reply", async () => {
    const { ns, user, apply, credentials } = await tenant('tenant', { tls });
    const says = (pattern) =>
      eventually(async () => expect((await ns.condition(KeyPair, 'a')).message).toMatch(pattern));
    await credentials(user.cloudsYaml({}, { cacert: cluster.writeFile('ca.pem', ca) }));
    await apply('a', { publicKey: A });
    await says('the system does not trust');
    await credentials(user.cloudsYaml({ password: null }), { cacert: ca });
    await says('password is missing');
    const bystander = createServer().on('connection', () => expect.unreachable());
    await once(bystander.listen(0, '127.0.0.2'), 'listening');
    onTestFinished(() => void bystander.close());
    const unlisted = `https://127.0.0.2:${bystander.address().port}`;
    await credentials(user.cloudsYaml({ auth_url: `${unlisted}/keystone` }), { cacert: ca });
    await says(/Keystone's host 127.0.0.2.* is not in allowedHosts.*openstack.allowedHosts/);
    expect(user.proxy.requests).toEqual([]);

    user.proxy.intercept = async (_, forward) => {
      const reply = await forward();
      return { ...reply, body: reply.body.replaceAll(user.proxy.url, unlisted) };
    };
    await credentials(user.cloudsYaml(), { cacert: ca });
    await says(/Nova's host 127.0.0.2.* is not in allowedHosts/);
    user.proxy.intercept = ({ body }) => ({
      status: 400,
      body: JSON.stringify({ error: { message: `PRIVATE ${body}` } }),
    });
    await credentials(user.cloudsYaml({}, { interface: 'internal' }), { cacert: ca });
    await says(/refused the credentials \(400\)/);
    user.proxy.intercept = faults.none;
    await credentials(user.cloudsYaml({}, { interface: 'public' }), { cacert: ca });
    await reaches(ns, 'a', 'Reconciled');
    await told(ns, /^Created/);
    expect([...(await events(ns)), operator.log()].join()).not.toMatch(new RegExp(`PRIVATE|${user.login.password}`));
  });

  test("with no list set, recorded keypairs go on, and tenants reach only the default cloud's hosts", async () => {
    const [home, abroad] = [await tenant('home'), await tenant('abroad')];
    const { user } = home;
    writeFileSync(defaultFile, user.cloudsYaml());
    await cluster.apply(manifest('kept', { name: 'kept', publicKey: A }));
    await reaches(cluster, 'kept', 'Reconciled');
    await operator.stop();
    await cluster.installChart('openstack-keypair', { values: { openstack: { pollSeconds: 1 } } });
    operator = await cluster.startOperator('openstack-keypair', { env });
    onTestFinished(async () => {
      await operator.stop();
      await cluster.installChart('openstack-keypair', { values: { openstack } });
      operator = await cluster.startOperator('openstack-keypair', { env });
    });

    await cluster.apply([manifest('kept', { name: 'kept', publicKey: B }), manifest('new', { publicKey: A })]);
    await reaches(cluster, 'kept', 'Reconciled');
    expect((await user.keys()).kept).toBe(B);
    await reaches(cluster, 'new', 'CredentialsNotFound');

    // Nova is on another port than Keystone, which only the catalog names.
    user.proxy.intercept = async (_, forward) => {
      const reply = await forward();
      return { ...reply, body: reply.body.replaceAll(`${user.proxy.url}/nova`, user.addresses.nova) };
    };
    await home.ready('own', { publicKey: A });
    await home.apply('own', { publicKey: A, cloudCredentialsRef: undefined });
    await reaches(home.ns, 'own', 'CredentialsNotFound');

    await abroad.apply('a', { publicKey: A });
    await reaches(abroad.ns, 'a', 'AuthenticationFailed');
    await abroad.credentials(user.cloudsYaml({}, { compute_endpoint_override: `${abroad.user.proxy.url}/nova/v2.1` }));
    await eventually(async () => expect((await abroad.ns.condition(KeyPair, 'a')).message).toMatch("Nova's host"));
    expect(abroad.user.proxy.requests).toEqual([]);
  });

  test("the guide's command frees our finalizers, and no others, once the operator is gone", async () => {
    const { ns, ready } = await tenant('uninstalled');
    await ready('a', { publicKey: A });
    await operator.stop();
    await ns.patch(Secret, 'cloud', { metadata: { finalizers: ['test.io/other', 'kupenstack.io/credentials'] } });
    const guide = readFileSync(`${root}/docs/openstack-keypair/guide.md`, 'utf8');
    await run('bash', ['-ec', /^free\(\)[^`]*/m.exec(guide)[0]], { env: cluster.env });
    expect((await ns.get(KeyPair, 'a')).metadata.finalizers).toBeUndefined();
    expect((await ns.get(Secret, 'cloud')).metadata.finalizers).toEqual(['test.io/other']);
  });
});
