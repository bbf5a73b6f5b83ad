// Where the command behaves as kubectl and the kubelet do. The real kubectl is the reference wherever it can be.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMap, Deployment, Pod, Secret } from '@flotilla/kube-client/kinds';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Certificate, Issuer } from '../../apps/interconnect/src/kinds.ts';
import { asStored } from '../../libs/runtime/src/preview/admission.ts';
import { withStoredData } from '../../libs/runtime/src/preview/applied-config.ts';
import { FaultProxy } from '../harness/fault-proxy.ts';
import { attempt, eventually, kubeconfigText, startCluster } from '../harness/index.ts';
import { flotilla, flotillaOnTerminal, folderWith, main, mesh, NEEDS_TLS } from './command.ts';

const CertificateRequest = { ...Certificate, kind: 'CertificateRequest', plural: 'certificaterequests' };
const ClusterIssuer = { ...Issuer, kind: 'ClusterIssuer', plural: 'clusterissuers', namespaced: false };
const hasUnshare = await attempt('unshare', ['-rm', 'true']).then(
  ({ code }) => code === 0,
  () => false,
);
let cluster, shop, accounts;

const asAdmin = (line, input = undefined) => flotilla(line, { env: cluster.env, input });
const headings = (text) => Array.from(text.matchAll(/^# (\w+ \w+ [^\s,]+)(?:$| \(for|, because)/gm), ([, one]) => one);
const secret = (name, body) => JSON.stringify(Secret.of({ metadata: { name, namespace: 'shop' }, ...body }));
const kubectlApply = (input) => attempt('kubectl', ['apply', '-f', '-'], { env: cluster.env, input });

/** The administrator's kubeconfig, with another user or namespace. */
function kubeconfig(user, namespace = undefined) {
  const config = JSON.parse(kubeconfigText(cluster.api.credentials));
  config.users[0].user = user;
  config.contexts[0].context.namespace = namespace;
  return JSON.stringify(config);
}

beforeAll(async () => {
  cluster = await startCluster();
  shop = cluster.in('shop');
  await cluster.installStandIns(Certificate, CertificateRequest, Issuer, ClusterIssuer);
  await cluster.installChart('interconnect');
  const operator = await cluster.startOperator('interconnect');
  await shop.createNamespace();
  await kubectlApply(secret('logins', { data: { app: btoa('before'), old: btoa('leaving') } }));
  await shop.patch(Secret, 'logins', { stringData: { added: 'by-hand' } });
  await shop.apply([
    mesh('orders', '{users: logins}'),
    mesh('billing'),
    mesh('waiting', `{${NEEDS_TLS}}`),
    mesh(
      'issued',
      '{listeners: [{port: 5671, sslProfile: tls}], sslProfiles: [{name: tls, generateCredentials: true}]}',
    ),
  ]);
  await eventually(() => shop.get(Deployment, 'orders'));
  await operator.settled();
  await operator.stop();
  const tokenOf = async (name) => {
    await cluster.kubectl('create', 'serviceaccount', name, '-n', 'shop');
    return [name, { token: (await cluster.credentialsOf(name, 'shop')).token }];
  };
  accounts = Object.fromEntries(await Promise.all(['pod', 'home', 'named'].map(tokenOf)));
  await cluster.kubectl('create', 'clusterrolebinding', 'staff', '--clusterrole=cluster-admin', '--group=staff');
});
afterAll(() => cluster?.stop());

/** Who asked and where, by the server's refusal. */
const outcome = ({ stderr }) =>
  /User "(.*?)" cannot get .* namespace "(.*?)"/.exec(stderr)?.slice(1).join(' in ') ??
  (/"absent" not found|there is no Interconnect absent/.test(stderr) ? 'allowed' : 'refused');

describe.concurrent('the connection', () => {
  test.skipIf(!hasUnshare).for([
    ['no kubeconfig', {}, 'pod in of-pod'],
    ['POD_NAMESPACE', { env: { POD_NAMESPACE: 'of-env' } }, 'pod in of-env'],
    ['a context with a namespace', { home: 'default' }, 'home in default'],
    ['a context with no namespace', { home: '' }, 'home in of-pod'],
    ['KUBECONFIG', { home: '', env: { KUBECONFIG: 'absent:named' } }, 'named in of-named'],
    ['a KUBECONFIG that is missing', { home: '', env: { KUBECONFIG: 'absent' } }, 'pod in of-pod'],
    ['no current context', { env: { KUBECONFIG: 'unselected' } }, 'pod in of-pod'],
  ])('in a pod with %s, it goes where kubectl goes', async ([, { home, env }, expected]) => {
    const { server, ca } = cluster.api.credentials;
    const named = kubeconfig(accounts.named, 'of-named');
    const cwd = folderWith({
      'serviceaccount/token': accounts.pod.token,
      'serviceaccount/ca.crt': ca,
      'serviceaccount/namespace': 'of-pod',
      named,
      unselected: JSON.stringify({ ...JSON.parse(named), 'current-context': '' }),
      ...(home !== undefined && { '.kube/config': kubeconfig(accounts.home, home) }),
    });
    const { hostname: KUBERNETES_SERVICE_HOST, port: KUBERNETES_SERVICE_PORT } = new URL(server);
    const pod = {
      HOME: cwd,
      KUBECONFIG: undefined,
      POD_NAMESPACE: undefined,
      KUBERNETES_SERVICE_HOST,
      KUBERNETES_SERVICE_PORT,
    };
    const folder = '/var/run/secrets/kubernetes.io';
    const script = `mount -t tmpfs none /var/run && mkdir -p ${folder} && cp -r serviceaccount ${folder} && exec "$@"`;
    const inPod = (...command) =>
      attempt('unshare', ['-rm', 'sh', '-c', script, 'sh', ...command, 'interconnect/absent'], {
        cwd,
        env: { ...cluster.env, ...pod, ...env },
      });
    const results = [await inPod('kubectl', 'get'), await inPod(process.execPath, main, 'status')];
    expect(results.map(outcome)).toEqual(Array(2).fill(`system:serviceaccount:shop:${expected}`));
  });

  test.for([
    ['--as=zoë', {}, 'zoë in default'],
    ['--as=ann --as-group=a --as-group=staff --as-uid=7', {}, 'allowed'],
    ['--as=ann', { as: 'bob', 'as-groups': ['staff'] }, 'allowed'],
    ['--as-group=a', { as: 'bob', 'as-groups': ['staff'] }, 'bob in default'],
    ['--as-group=staff', {}, 'refused'],
    ['--request-timeout=0', {}, 'allowed'],
    ['--request-timeout=1m30s', {}, 'allowed'],
    ['--request-timeout=1.5', {}, 'refused'],
  ])('%s over %j does what it does for kubectl', async ([flags, stored, expected]) => {
    const KUBECONFIG = cluster.writeFile('config', kubeconfig({ token: cluster.api.credentials.token, ...stored }));
    const env = { ...cluster.env, KUBECONFIG };
    const theirs = await attempt('kubectl', ['get', 'interconnect/absent', ...flags.split(' ')], { env });
    const ours = await flotilla(`status interconnect/absent ${flags}`, { env });
    expect([theirs, ours].map(outcome)).toEqual([expected, expected]);
  });

  test("--request-timeout holds for diff's own clients too", async (t) => {
    const proxy = await FaultProxy.start(cluster.api.credentials);
    t.onTestFinished(() => proxy.stop());
    proxy.inject({ resource: 'secrets', name: 'logins' }, { type: 'hang' });
    const line = `diff -f - --request-timeout=3 --kubeconfig=${proxy.kubeconfig}`;
    expect(await asAdmin(line, secret('logins', {}))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('got no answer within 3 s'),
    });
  });
});

describe.concurrent('a login plugin', () => {
  /** It asks for a code if it is told that it may. `runs` gives what it was told each time. */
  function plugin(interactiveMode) {
    const apiVersion = 'client.authentication.k8s.io/v1';
    const folder = folderWith({
      answer: JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token: cluster.api.credentials.token } }),
      runs: '',
    });
    const script = `cd ${folder}; echo "$KUBERNETES_EXEC_INFO" >>runs; echo Code: >&2
      case $KUBERNETES_EXEC_INFO in *'"interactive":true'*) read -r code && test "$code" = 123456 || exit 1;; esac; cat answer`;
    const exec = { apiVersion, command: 'sh', args: ['-c', script], interactiveMode };
    const lines = () => readFileSync(join(folder, 'runs'), 'utf8').split('\n').filter(Boolean);
    return {
      env: { ...cluster.env, KUBECONFIG: cluster.writeFile('config', kubeconfig({ exec }, 'shop')) },
      runs: () => lines().map((line) => JSON.parse(line).spec.interactive),
    };
  }

  test.for([
    ['Always', 'diff', [true], /Code:[^]*using the settings/],
    ['Never', 'status', [false], /Code:[^]*interconnect\/orders/],
  ])('with %s, `%s` on a terminal runs it once', async ([mode, line, interactive, shown]) => {
    const { env, runs } = plugin(mode);
    expect((await flotillaOnTerminal(line, { env, input: '123456\n' })).stdout).toMatch(shown);
    expect(runs()).toEqual(interactive);
  });

  test('in completion, it neither asks nor shows anything', async () => {
    const { env, runs } = plugin('IfAvailable');
    // Completion gives up on a slow cluster.
    await eventually(async () =>
      expect((await flotillaOnTerminal('__complete why interconnect/o', { env })).stdout.trim()).toBe(
        'interconnect/orders',
      ),
    );
    expect(runs()).not.toContain(true);
  });

  test('it does not get a terminal that -f - reads', async () => {
    const [willing, demanding] = [plugin('IfAvailable'), plugin('Always')];
    const input = `${secret('unread', {})}\n`;
    expect(await flotillaOnTerminal('diff -f -', { env: willing.env, input })).toMatchObject({ code: 0 });
    expect(willing.runs()).toEqual([false]);
    expect((await flotillaOnTerminal('diff -f -', { env: demanding.env, input })).stdout).toContain('taken by -f -');
  });
});

describe.concurrent('why', () => {
  beforeAll(async () => {
    const { metadata, spec } = await shop.get(Deployment, 'orders');
    const controlledBy = (apiVersion, kind, { name, uid }) => [{ apiVersion, kind, name, uid, controller: true }];
    const [set] = await shop.apply({
      apiVersion: 'apps/v1',
      kind: 'ReplicaSet',
      metadata: { name: 'orders-1', ownerReferences: controlledBy('apps/v1', 'Deployment', metadata) },
      spec: { replicas: 0, selector: spec.selector, template: spec.template },
    });
    const pod = (metadata) => Pod.of({ metadata, spec: { containers: [{ name: 'c', image: 'i' }] } });
    await eventually(() =>
      shop.apply([
        pod({ name: 'orders-1-a', ownerReferences: controlledBy('apps/v1', 'ReplicaSet', set.metadata) }),
        pod({ name: 'orphan', labels: spec.selector.matchLabels }),
        pod({ name: 'stranger' }),
        ...Object.entries({ left: 'Interconnect/shop/gone', shared: 'keypair-credentials' }).map(([name, owner]) =>
          ConfigMap.of({ metadata: { name, annotations: { 'flotilla.io/owner': owner } } }),
        ),
      ]),
    );
  });

  test.for([
    ['deploy orders -n shop', 'orders'],
    ['Deployments.v1.apps/orders -A', 'orders'],
    ['po/orders-1-a -n shop', 'orders'],
    ['pod/orphan -n shop', 'orders'],
    ['secret/billing-users -n shop', 'billing'],
  ])('%s goes to the mesh %s', async ([args, name]) => {
    expect(JSON.parse((await asAdmin(`why ${args} -o json`)).stdout)).toMatchObject({ kind: 'Interconnect', name });
  });

  test.for([
    ['pod/stranger', 'Pod shop/stranger belongs to no resource of the five operators'],
    ['cm/left', 'belongs to Interconnect shop/gone, which no longer exists'],
    ['cm/shared', 'the openstack-keypair operator keeps it for all'],
    ['svc/absent', 'there is no Service absent in shop'],
    ['node/a', '"node" is not one of the kinds'],
  ])('%s is refused', async ([name, message]) => {
    expect(await asAdmin(`why ${name} -n shop`)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  });

  const condition = (type, status, reason, message) => ({ type, status, reason, message });

  test("a Secret that cert-manager should issue leads to the Certificate's Issuer", async () => {
    const { spec } = (await shop.list(Certificate)).find(
      ({ spec }) => spec.secretName.startsWith('issued') && !spec.isCA,
    );
    const conditions = [condition('Ready', 'False', 'ErrGetKeyPair', 'no CA')];
    await shop.patchStatus(Issuer, spec.issuerRef.name, { conditions });
    const { stdout, stderr } = await asAdmin(`why secret/${spec.secretName} -n shop`);
    expect(stderr).toContain('belongs to Interconnect shop/issued');
    expect(stdout).toContain(`by Certificate ${spec.secretName}. Issuer ${spec.issuerRef.name}: ErrGetKeyPair: no CA`);
    expect(stdout).not.toContain('Create Secret');
  });

  test("and to the latest request of a user's own Certificate", async () => {
    const spec = { secretName: 'orders-tls', issuerRef: { kind: 'ClusterIssuer', name: 'company' } };
    await shop.apply([
      Certificate.of({ metadata: { name: 'mine' }, spec }),
      { apiVersion: Issuer.apiVersion, kind: 'ClusterIssuer', metadata: { name: 'company' } },
    ]);
    await shop.patchStatus(ClusterIssuer, 'company', { conditions: [condition('Ready', 'True')] });
    await shop.patchStatus(Certificate, 'mine', {
      conditions: [condition('Ready', 'False', 'DoesNotExist', 'Issuing')],
    });
    for (const revision of ['9', '10']) {
      const annotations = {
        'cert-manager.io/certificate-name': 'mine',
        'cert-manager.io/certificate-revision': revision,
      };
      const metadata = { name: `mine-${revision}`, annotations };
      await shop.apply({ apiVersion: Certificate.apiVersion, kind: 'CertificateRequest', metadata });
      await shop.patchStatus(CertificateRequest, metadata.name, {
        conditions: [condition('Denied', 'True', 'Policy', 'no')],
      });
    }
    const { stdout } = await asAdmin('why interconnect/waiting -n shop');
    expect(stdout).toMatch(/Secret orders-tls +✗.*\n.*Certificate mine +✗ DoesNotExist.*\n.*mine-10 +✗ Policy: no/);
    expect(stdout).toContain('kubectl describe certificaterequest.cert-manager.io/mine-10 -n shop');
    expect((await asAdmin('why secret/orders-tls -n shop')).stderr).toContain('CertificateRequest mine-10: Policy: no');
  });
});

describe('diff -f with a Secret', () => {
  const changed = secret('logins', { stringData: { app: 'afterwards' }, data: { old: btoa('leaving') } });
  const RESTART = ['change Deployment shop/orders', 'restart Deployment shop/orders'];

  test('names what it restarts, and not what an upgrade would restart anyway', async () => {
    const { code, stdout, stderr } = await asAdmin('diff -f - --set interconnect.router-image=next', changed);
    expect([code, headings(stdout)], stderr).toEqual([1, RESTART]);
    expect(stdout).toMatch(/because\n# +the data of Secret shop\/logins [^\n]*\n# 1 workload/);
    expect(stdout + stderr).not.toMatch(new RegExp(`afterwards|${btoa('afterwards')}`));
  });

  test('beside a resource, both count', async () => {
    const { stdout } = await asAdmin(
      'diff -f - -n shop',
      `${changed}\n---\n${mesh('billing', '{deploymentPlan: {size: 2}}')}`,
    );
    expect(headings(stdout)).toEqual(expect.arrayContaining([...RESTART, 'change Deployment shop/billing']));
  });

  test('keeps the keys that kubectl apply keeps', async () => {
    const same = secret('logins', { data: { app: `${btoa('before')}\n`, old: btoa('leaving') } });
    expect(await asAdmin('diff -f -', same)).toMatchObject({
      code: 0,
      stdout: '',
      stderr: expect.stringContaining('No workload would restart'),
    });
    const without = secret('logins', { data: { app: btoa('before') } });
    expect(headings((await asAdmin('diff -f -', without)).stdout)).toEqual(RESTART);
  });

  test.for([
    [{ data: { a: 'YQ==', b: 'Yg==' } }, { data: { a: 'Yw==' } }],
    [{ stringData: { a: 'a', b: 'b' } }, { stringData: { a: 'c' } }],
    [{ data: { a: 'YQ==' }, type: 'example.com/a' }, { type: 'example.com/a' }],
  ])('%j and then %j are merged as by kubectl', async ([first, second]) => {
    await kubectlApply(secret('merged', first));
    const live = await shop.patch(Secret, 'merged', { stringData: { other: 'other' } });
    const { data, type } = withStoredData(asStored(JSON.parse(secret('merged', second))), live);
    expect(await kubectlApply(secret('merged', second))).toMatchObject({ code: 0 });
    const stored = await shop.get(Secret, 'merged');
    expect({ data, type }).toEqual({ data: stored.data, type: stored.type });
    await shop.delete(Secret, 'merged');
  });

  test("an edit of the operator's own ConfigMap is put back", async () => {
    const { data } = await shop.get(ConfigMap, 'billing-sasl-config');
    const edited = ConfigMap.of({
      metadata: { name: 'billing-sasl-config' },
      data: { [Object.keys(data)[0]]: 'edited' },
    });
    const { stdout } = await asAdmin('diff -f - -n shop', JSON.stringify(edited));
    expect(headings(stdout)).toEqual(['change ConfigMap shop/billing-sasl-config']);
  });

  test('someone who may not read all that a plan reads is not told that nothing restarts', async () => {
    await cluster.kubectl('create', 'clusterrole', 'half', '--verb=get,list,watch', '--resource=secrets,interconnects');
    await cluster.kubectl('create', 'clusterrolebinding', 'half', '--clusterrole=half', '--user=half');
    expect(await asAdmin('diff -f - --as=half', changed)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('forbidden'),
    });
  });

  test('putting back what the pods started with restarts nothing', async () => {
    const { data } = await shop.get(Secret, 'logins');
    await shop.patch(Secret, 'logins', { stringData: { app: 'meanwhile' } });
    const result = await asAdmin('diff -f -', secret('logins', { data }));
    await shop.patch(Secret, 'logins', { data });
    expect(result).toMatchObject({ code: 0, stdout: '' });
  });

  test('a change that the server would refuse restarts nothing', async () => {
    expect(await asAdmin('diff -f -', secret('logins', { type: 'example.com/other' }))).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('its type cannot change'),
    });
  });
});

describe.concurrent("diff -f with other applications' files", () => {
  const changed = secret('logins', { stringData: { app: 'afterwards' } });
  const frozen = (data) => ConfigMap.of({ metadata: { name: 'frozen', namespace: 'default' }, immutable: true, data });
  const chart = (name) => ({ 'chart/Chart.yaml': 'name: c', 'chart/templates/s.yaml': `${secret(name, {})} {{ .a }}` });
  const diffOf = async (files, flags = '') => {
    const cwd = folderWith({ 'plain.json': secret('unread', {}), ...files });
    const { code, stdout } = await flotilla(`diff -f . -o json ${flags}`, { env: cluster.env, cwd });
    const { changes, notes, incomplete } = JSON.parse(stdout);
    return { code, incomplete, changes: changes.map(({ effect, name }) => `${effect} ${name}`), notes: notes.join() };
  };

  test('their faults hide no restart, and are not reported', async () => {
    await cluster.apply(frozen({ a: 'b' }));
    const files = {
      'logins.json': changed,
      'frozen.json': JSON.stringify(frozen({ a: 'c' })),
      'faulty.json': secret('faulty', { stringData: { a: 1 } }),
      'sealed.json': secret('sealed', { sops: {} }),
      ...chart('theirs'),
    };
    const result = await diffOf(files);
    expect(result).toMatchObject({ code: 1, changes: ['restart orders'] });
    expect(result.notes).not.toMatch(/frozen|faulty|sealed|chart/);
  });

  test.for([
    ['must be text', { 'a.json': secret('logins', { stringData: { app: 123456 } }) }],
    ['is also defined', { 'a.json': changed, 'b.json': secret('logins', {}) }],
    ['encrypted by SOPS', { 'a.json': secret('logins', { sops: {} }) }],
    ['cannot be built', { 'k/a.json': changed, 'k/kustomization.yaml': 'resources: [a.json, gone.yaml]' }],
    ['a Helm chart', chart('logins')],
  ])('a Secret of ours that is left out makes it incomplete: %s', async ([cause, files]) => {
    const notes = expect.stringContaining(cause);
    expect(await diffOf(files)).toEqual({ code: 2, incomplete: true, changes: [], notes });
  });

  test('--exclude leaves that out', async () => {
    expect(await diffOf(chart('logins'), '--exclude chart')).toMatchObject({ code: 0, incomplete: false });
  });

  test("someone with rights in one namespace learns that namespace's restarts", async () => {
    // That operator also reads in a namespace of its own.
    await cluster.apply(await cluster.helm('template', 'ocm-agent', 'charts/ocm-agent', '-n', 'default'));
    await cluster.kubectl('create', 'rolebinding', 'tenant', '-n', 'shop', '--clusterrole=cluster-admin', '--user=ten');
    const result = await eventually(async () => {
      const one = await diffOf({ 'logins.json': changed }, '--as=ten');
      expect(one).toMatchObject({ code: 1, changes: ['restart orders'] });
      return one;
    });
    expect(result.notes).toMatch(/Could not see.*interconnects.* in all namespaces/);
  });
});

describe("the operator's Deployment", () => {
  const operators = () => cluster.in('operators');
  async function edit(change) {
    const [{ metadata, spec }] = await operators().list(Deployment);
    change(spec.template.spec.containers[0]);
    await operators().patch(Deployment, metadata.name, { spec });
  }

  test('variables are followed into a ConfigMap, and one that is not known stops the comparison', async () => {
    const { image } = (await shop.get(Deployment, 'orders')).spec.template.spec.containers[0];
    await edit((container) => {
      container.args.push('--router-image=$(OUR_ROUTER)');
      container.envFrom = [{ prefix: 'OUR_', configMapRef: { name: 'images' } }];
    });
    const cause = '--router-image is not known, as $(OUR_ROUTER) depends on ConfigMap images, which does not exist';
    expect(await asAdmin('diff')).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
    expect((await asAdmin('status -A')).stderr).toContain(cause);
    expect(await asAdmin(`diff --set interconnect.router-image=${image}`)).toMatchObject({ code: 0 });
    await operators().apply(ConfigMap.of({ metadata: { name: 'images' }, data: { ROUTER: image } }));
    expect(await asAdmin('diff')).toMatchObject({ code: 0, stderr: expect.not.stringContaining('warning') });
  });

  test('a resource of the files is compared only by the shard that serves it', async () => {
    await edit((container) => container.args.push('--watch-label-selector=!flotilla.io/shard'));
    const east = mesh('new').replace('name: new', 'name: new, labels: {flotilla.io/shard: east}');
    expect(await asAdmin('diff -f - -n shop', east)).toMatchObject({
      stdout: '',
      stderr: expect.stringContaining('Interconnect shop/new: warning: no operator watches'),
    });
  });

  test('another version is a warning', async () => {
    await edit((container) => (container.image = 'registry.example:5000/interconnect:0.1.0'));
    expect(await asAdmin('diff')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('warning: the operator has version 0.1.0, and this command'),
    });
  });
});
