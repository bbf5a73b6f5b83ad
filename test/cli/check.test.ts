// The commands that need no cluster.
import { globSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { blocksOf } from '../docs/pages.ts';
import { attempt, root, run, scratchFolder } from '../harness/index.ts';
import { flotilla, folderWith, main, mesh, NEEDS_TLS } from './command.ts';

const env = { KUBECONFIG: '/nonexistent' };
const check = (files, flags = '-f .', input = undefined) =>
  flotilla(`check ${flags}`, { cwd: folderWith(files), env, input });
const secret = (name, value) =>
  `apiVersion: v1\nkind: Secret\nmetadata: {name: ${name}}\nstringData: {guest: ${value}}\n`;
const examples = (prefix) =>
  Object.fromEntries(
    globSync('apps/*/examples/*.yaml', { cwd: root }).map((file) => [prefix + file, readFileSync(join(root, file))]),
  );
const onPath = () => {
  const folder = scratchFolder();
  symlinkSync(main, join(folder, 'flotilla'));
  return { ...env, PATH: folder + delimiter + process.env.PATH };
};

describe.concurrent('check', () => {
  test("all five operators' examples pass, and differ in nothing from themselves", async () => {
    const { code, stdout } = await check({ ...examples('a/'), ...examples('b/') }, '-f a --base b -o json');
    expect(JSON.parse(stdout)).toMatchObject({ passed: true, changes: [] });
    expect(JSON.parse(stdout).resources).toBeGreaterThanOrEqual(5);
    expect(code).toBe(0);
  });

  test('passes over what is no manifest of ours', async () => {
    const { code, stdout } = await check({
      'deep/er/mesh.YML': `\uFEFF---\r\n${mesh('a').replaceAll('\n', '\r\n')}---\r\n`,
      'README.md': '# kind: apiVersion: [',
      'values.yaml': 'replicaCount: 2\n',
      'list.json': '[1, 2]',
      'tsconfig.json': '{ // a comment\n"a": {{ }',
      'latin.yaml': Buffer.from('name: é', 'latin1'),
      'web/kustomization.yaml': 'resources: [a]\n',
      'chart/Chart.yaml': 'apiVersion: v2\nname: chart\n',
      'chart/templates/mesh.yaml': mesh('{{ .Release.Name }}'),
      'node_modules/x/mesh.yaml': mesh('a'),
      'aws.yaml': 'apiVersion: ec2.aws.upbound.io/v1beta1\nkind: KeyPair\nmetadata: {name: a}\n',
      'sops.yaml': 'apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata: {a: "ENC[x]"}\nsops: {}\n',
    });
    expect(stdout).toContain('Checked 1 resource in 1 file: 0 errors, 0 warnings.');
    expect(code).toBe(0);
  });

  test('gives every fault with its file and line', async () => {
    const files = {
      'a/size.yaml': mesh('size', '\n  deploymentPlan:\n    size: three'),
      'a/twin.yaml': mesh('twin'),
      'a/b/twin.yaml': `# again\n${mesh('twin')}`,
      'broken.yaml': `${mesh('broken')}\tstatus: {}\n`,
      'group.yaml': mesh('group').replace('github.io', 'githb.io'),
      'kindless.yaml': mesh('kindless').replace('kind: Interconnect\n', ''),
      'profile.yaml': mesh('profile', '\n  listeners:\n  - port: 1\n    sslProfile: absent'),
    };
    const { code, stdout } = await check(files, '-f . -f a -f - -o json', mesh('piped', '{typo: 1}'));
    const errors = JSON.parse(stdout).findings.filter(({ severity }) => severity === 'error');
    expect(errors.map(({ file, line }) => `${file}:${line}`).sort()).toEqual([
      '<stdin>:4',
      'a/size.yaml:6',
      'a/twin.yaml:1',
      'broken.yaml:5',
      'group.yaml:1',
      'kindless.yaml:1',
      'profile.yaml:7',
    ]);
    expect(stdout).toContain('is also defined at a/b/twin.yaml:2');
    expect(code).toBe(1);
  });

  test('an input that only a cluster has does not fail it', async () => {
    const { code, stdout } = await check({ 'a.yaml': mesh('orders', `{${NEEDS_TLS}}`) });
    expect(stdout).toMatch(/^a.yaml:1: waiting: Interconnect default\/orders: .*orders-tls/m);
    expect(code).toBe(0);
  });

  test('nor does a certificate that is renewed every two seconds', async () => {
    const tls = 'listeners: [{port: 5671, sslProfile: default}], certificates: {duration: 3s}';
    expect((await check({ 'a.yaml': mesh('orders', `{${tls}}`) })).code).toBe(0);
  });

  test('text from a file stays text', async () => {
    const files = { 'a`b.yaml': mesh('a', '{"\\e[2J\\u202e``<img> @all\\n# x": 1}') };
    for (const format of ['text', 'json'])
      expect((await check(files, `-f . -o ${format}`)).stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
    expect((await check(files, '-f . -o markdown')).stdout).toContain(
      '\n- `` a`b.yaml:4 ``: ``` Interconnect default/a: spec.\\u001b[2J\\u202e``<img> @all # x: unknown field ```\n',
    );
  });
});

describe.concurrent('check --base', () => {
  const plan = (fields, more = '') => mesh('orders', `{deploymentPlan: {${fields}}, ${more}}`);
  const users = (password) => `${mesh('orders', '{users: mine}')}---\n${secret('mine', password)}`;
  const workload = expect.stringMatching(/^restart (Deployment|StatefulSet) orders$/);

  test.for([
    ['scaling', plan('size: 2'), plan('size: 3'), 0, ['change Interconnect orders']],
    ['a new mesh', secret('other', 'a'), plan(''), 0, ['create Interconnect orders', 'create Secret orders-users']],
    ['a new image', plan(''), plan('image: b'), 1, [workload]],
    [
      'a new image, with a Secret that only the cluster has',
      plan('', NEEDS_TLS),
      plan('image: b', NEEDS_TLS),
      1,
      [workload],
    ],
    ['a new password', users('hunter2hunter2'), users('hunter3hunter3'), 1, [workload]],
    ['a removed mesh', plan(''), '', 1, ['delete Interconnect orders', 'delete Secret orders-users']],
  ])('%s', async ([, before, after, exitCode, effects]) => {
    const files = { 'base/a.yaml': before, 'a.yaml': after };
    const { code, stdout } = await check(files, '-f . --base base --fail-on restart,delete -o json');
    const { changes, findings } = JSON.parse(stdout);
    expect(findings.filter(({ severity }) => severity === 'error')).toEqual([]);
    expect(changes.map(({ effect, kind, name }) => `${effect} ${kind} ${name}`)).toEqual(
      expect.arrayContaining(effects),
    );
    expect(stdout).not.toMatch(/hunter|aHVudGVy/);
    expect(code).toBe(exitCode);
  });

  test('a resource that is refused is not taken for a deleted one', async () => {
    const { code, stdout } = await check({ 'a/a.yaml': plan(''), 'b/a.yaml': plan('size: x') }, '-f b --base a');
    expect(stdout).not.toMatch(/^delete/m);
    expect(code).toBe(1);
  });

  test("the operator's own Deployment, if it is among the files, gives its settings", async () => {
    const chart = await run('helm', ['template', 'x', join(root, 'charts/interconnect')]);
    const upgraded = chart.replace(/--router-image=[^"]*/, '--router-image=b');
    const files = { 'a/chart.yaml': chart, 'a/a.yaml': plan(''), 'b/chart.yaml': upgraded, 'b/a.yaml': plan('') };
    expect((await check(files, '-f b --base a')).stdout).toMatch(/^restart \w+ default\/orders: .*image changes/m);
    expect((await check(files, '-f b --base a --set interconnect.router-image=c')).stdout).toContain(
      'No object would change',
    );
  });

  test('so does a ConfigMap that its arguments refer to', async () => {
    const chart = await run('helm', ['template', 'x', join(root, 'charts/interconnect'), '-n', 'operators']);
    const operator = chart
      .replace(/--router-image=[^"]*/, '--router-image=$(IMAGE)')
      .replace(/^( +)args:/m, '$1envFrom: [{configMapRef: {name: images}}]\n$&');
    const side = (folder, image) => ({
      [`${folder}/operator.yaml`]: operator,
      [`${folder}/images.yaml`]: `{apiVersion: v1, kind: ConfigMap, metadata: {name: images, namespace: operators}, data: {IMAGE: ${image}}}`,
      [`${folder}/a.yaml`]: plan(''),
    });
    const { stdout } = await check({ ...side('a', 'one'), ...side('b', 'two') }, '-f b --base a');
    expect(stdout).toMatch(/^restart \w+ default\/orders: .*image changes/m);
  });

  test("the manual's CI recipe fails a pull request that restarts a mesh", async () => {
    const cwd = folderWith({ 'clusters/prod/orders.yaml': plan('size: 2') }, join(scratchFolder(), 'repository'));
    const options = { cwd, env: { ...onPath(), BASE_REF: 'main' } };
    const commit = 'git add . && git -c user.name=a -c user.email=a@example.com commit -qm a';
    await run('bash', ['-c', `git init -qb main && ${commit} && git checkout -qb change`], options);
    const recipe = blocksOf('docs/cli.md', 'sh').find((block) => block.includes('BASE_REF'));
    const pullRequest = async (text) => {
      folderWith({ 'clusters/prod/orders.yaml': text }, cwd);
      return attempt('bash', ['-ec', `${commit}\n${recipe}`], options);
    };
    expect(await pullRequest(plan('size: 3'))).toMatchObject({ code: 0, stdout: expect.stringContaining('passed') });
    expect(await pullRequest(plan('image: b'))).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('**restart**'),
    });
  });
});

test.concurrent.for([
  ['', 'name a command'],
  ['statsu', 'there is no command "statsu"'],
  ['status --colour', "Unknown option '--colour'"],
  ['status -o markdown', '-o must be text or json'],
  ['status', 'KUBECONFIG names no file'],
  ['why mesh/a', 'is not one of the kinds'],
  ['pause interconnect', 'name a resource'],
  ['check -f absent', 'absent: no such file'],
  ['check -f .', 'there is no manifest to check'],
  ['check -f -', 'standard input holds no manifest'],
  ['check -f . --base .', 'there is no manifest to compare with'],
  ['check -f . --fail-on restart', '--fail-on needs --base'],
  ['check -f . --base . --fail-on reboot', '--fail-on takes'],
  ['check -f . --set interconnect.typo=1', 'unknown flag --typo'],
])('`flotilla %s` exits 2', async ([line, message]) => {
  expect(await flotilla(line, { env, cwd: scratchFolder(), input: '' })).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test.concurrent.for([
  ['flotilla re', 'resume reconcile restart restore'],
  ['flotilla check --fa', '--fail-on'],
  ['flotilla diff -o ', 'text json markdown'],
  ['flotilla preflight o', 'ocm-agent openstack-keypair'],
  ['flotilla why k', 'keypair/'],
])('bash completes `%s`', async ([line, expected]) => {
  const script = `source <(flotilla completion bash); COMP_LINE=$0 COMP_POINT=\${#0}; _flotilla flotilla; echo "\${COMPREPLY[*]}"`;
  expect(await run('bash', ['-c', script, line], { env: onPath() })).toBe(`${expected}\n`);
});
