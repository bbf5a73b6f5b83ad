// `render` from the bundles. It needs no server.
import { globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { bundle, bundleOperator } from '../../tools/bundle.ts';
import { attempt, parseManifests, root, scratchFolder } from '../harness/index.ts';

const folder = scratchFolder('render');
const bundles = new Map([['website', bundle('test/website/main.ts', join(folder, 'website'))]]);

async function render(name, args, input = undefined) {
  if (!bundles.has(name)) bundles.set(name, bundleOperator(name));
  const command = ['--max-old-space-size=128', await bundles.get(name), 'render', ...args];
  return attempt(process.execPath, command, { cwd: folder, input, env: { KUBECONFIG: join(folder, 'none') } });
}
const piped = (name, input, ...args) => render(name, ['-f', '-', ...args], input);
const names = ({ stdout }) => parseManifests(stdout).map(({ kind, metadata }) => `${kind} ${metadata.name}`);
const site = (name, spec = '{html: hello}') =>
  `---\napiVersion: example.flotilla.io/v1\nkind: Website\nmetadata:\n  name: ${name}\nspec: ${spec}\n`;
const example = (name, file) => readFileSync(join(root, 'apps', name, 'examples', file), 'utf8');

test.each(globSync('apps/*/examples/**/*.yaml', { cwd: root }))(
  '%s renders alike twice, with nothing secret',
  async (file) => {
    const [, name] = file.split('/');
    const flags = name === 'openstack-keypair' ? ['--default-credentials-namespaces=default'] : [];
    const [first, second] = await Promise.all([1, 2].map(() => render(name, [...flags, '-f', join(root, file)])));
    expect(first.code, first.stderr).toBe(0);
    expect(second).toEqual(first);
    const children = parseManifests(first.stdout);
    if (!file.includes('/more/')) expect(children).not.toEqual([]);
    const values = children.filter(({ kind }) => kind === 'Secret').flatMap(({ data = {} }) => Object.values(data));
    expect(values.filter((value) => value !== '***')).toEqual([]);
    expect(first.stdout + first.stderr).not.toMatch(
      /PRIVATE KEY|replace-me|(?<!sha256:|template-hash: )\b[0-9a-f]{64}\b/,
    );
  },
);

test('each bad resource gets its file, line, field and reason, and the good ones their children', async () => {
  const unrelated = '---\napiVersion: batch/v1\nkind: Job\nmetadata: {generateName: a-}\n';
  const resources = [
    site('typo', '\n  html: a\n  replica:'),
    site('label\n  labels: {ok: yes}'),
    site('good'),
    site('range', '\n  replicas: 21'),
    site('old').replace('/v1', '/v0'),
  ];
  writeFileSync(join(folder, 'sites.yaml'), resources.join('') + unrelated);
  const result = await render('website', ['-f', 'sites.yaml']);
  expect(result.code).toBe(1);
  expect(result.stderr.trimEnd().split('\n')).toEqual([
    'sites.yaml:8: Website default/typo: spec.replica: unknown field',
    'sites.yaml:14: Website default/label: metadata.labels.ok: must be text; put the value in quotes',
    'sites.yaml:27: Website default/range: spec.html: is required',
    expect.stringMatching(/^sites.yaml:28: Website default\/range: spec.replicas: .*20/),
    'sites.yaml:30: Website default/old: apiVersion: must be example.flotilla.io/v1',
  ]);
  expect(names(result)).toEqual(['ConfigMap good', 'Deployment good', 'Secret good', 'Service good']);
});

test.each([
  ['openstack-keypair', 'more/adopted.yaml', '  name: ops-shared\n', '', /:\d+: .* spec.adopt: needs spec.name/],
  ['openstack-keypair', 'more/imported.yaml', 'spec:\n', 'spec:\n  keyType: rsa\n', /spec.keyType: cannot be set/],
  [
    'console-plugin',
    'flowcollector.yaml',
    /^spec:.*/ms,
    'spec: {consolePlugin: {advanced: {port: 9002}}}',
    /advanced.port: /,
  ],
  ['ocm-agent', 'agent.yaml', / {2}namespace: .*\n/g, '', /metadata.namespace: must be openshift-ocm-agent-operator/],
])('%s refuses %s with %j replaced', async (name, file, old, next, message) => {
  const result = await piped(name, example(name, file).replace(old, next));
  expect(result).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(message) });
});

test.each([
  [[], undefined, 2, 'render needs -f FILE'],
  [['-f', 'missing.yaml'], undefined, 1, 'missing.yaml: no such file or folder'],
  [['-f', '-', '--api-versions=routes'], '', 2, '--api-versions: must be GROUP/VERSION'],
  [['-f', '-'], '# nothing\n', 1, 'there is no Website in the input'],
  [['-f', '-'], 'hello', 1, '<stdin>:1: not a Kubernetes object'],
  [['-f', '-'], 'apiVersion: v1\n', 1, '<stdin>:1: kind: is required'],
  [['-f', '-'], site('a').replace('Website', 'Webiste'), 1, '<stdin>:3: Webiste default/a: kind: must be Website'],
  [['-f', '-'], 'apiVersion: v1\nkind: secret\n', 1, '<stdin>:2: kind: must be Secret'],
  [['-f', '-'], 'apiVersion: v1\nkind: Secret.\n', 1, '<stdin>:2: kind: must be ASCII letters and digits'],
  [['-f', '-'], site('7'), 1, '<stdin>:5: Website: metadata.name: is required, and must be text'],
])('%j with input %j exits %i', async (args, input, code, message) => {
  expect(await render('website', args, input)).toMatchObject({
    code,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test('a missing dependency is named, and other objects in the input supply it', async () => {
  const broker = example('interconnect', 'more/broker.yaml');
  const secret = '---\napiVersion: v1\nkind: Secret\nmetadata: {name: broker-login}\nstringData: {password: sesame}\n';
  const [without, given] = await Promise.all([piped('interconnect', broker), piped('interconnect', broker + secret)]);
  expect(without).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('waiting: Secret broker-login does not exist'),
  });
  expect(given.code).toBe(0);
  expect(given.stderr).not.toContain('broker-login');
  expect(given.stdout).not.toMatch(/sesame|c2VzYW1l/);
});

test('--api-versions stands for the optional APIs', async () => {
  const manifest = example('interconnect', 'more/exposed.yaml').replace(/^ +ingressClassName.*$/m, '');
  const exposed = async (...args) =>
    names(await piped('interconnect', manifest, ...args))
      .map((name) => name.split(' ')[0])
      .filter((kind) => kind === 'Route' || kind === 'Ingress');
  expect(await exposed('-a', 'route.openshift.io/v1/Other')).toEqual(['Ingress']);
  expect(await exposed('-a', 'v1', '--api-versions=apps/v1,route.openshift.io/v1')).toEqual(['Route']);
});

test('subfolders are read only with -R', async () => {
  mkdirSync(join(folder, 'tree/deep'), { recursive: true });
  writeFileSync(join(folder, 'tree/top.yaml'), site('top'));
  writeFileSync(join(folder, 'tree/deep/low.yaml'), site('low'));
  expect(names(await render('website', ['-f', 'tree']))).not.toContain('Deployment low');
  expect(names(await render('website', ['-f', 'tree', '-R']))).toContain('Deployment low');
});

test('-f repeats, takes a folder and -, and the last object of a name counts', async () => {
  mkdirSync(join(folder, 'sites'));
  writeFileSync(join(folder, 'sites/a.yml'), site('a'));
  writeFileSync(join(folder, 'sites/b.json'), JSON.stringify(parseManifests(site('b'))[0]));
  writeFileSync(join(folder, 'sites/kustomization.yaml'), 'resources: [a.yml]\n');
  writeFileSync(join(folder, 'sites/README.md'), 'Not a manifest');
  const result = await render(
    'website',
    ['-f', 'sites', '-f', '-', '-n', 'web'],
    site('a', '{html: a, reachable: no}'),
  );
  const stderr = '<stdin>:2: Website web/a: warning: it replaces the duplicate at sites/a.yml:2\n';
  expect(result).toMatchObject({ code: 0, stderr });
  expect(names(result).filter((name) => /Deployment|Service/.test(name))).toEqual([
    'Deployment a',
    'Deployment b',
    'Service b',
  ]);
  expect(new Set(parseManifests(result.stdout).map(({ metadata }) => metadata.namespace))).toEqual(new Set(['web']));
});

test('children that were saved from a cluster, with all that it adds, change nothing but the uid', async () => {
  const { stdout } = await piped('website', site('a'));
  const [, fixed] = /uid: (.*)/.exec(stdout);
  const expected = stdout.replaceAll(fixed, 'real-uid');
  const stored = { resourceVersion: '7', creationTimestamp: '2026-01-01T00:00:00Z' };
  const children = parseManifests(expected.replace('TOKEN: "***"', 'TOKEN: YQ==')).map((child) => ({
    ...child,
    metadata: { ...child.metadata, ...stored, uid: child.kind, labels: { stale: 'label' } },
    ...(child.spec && { spec: { ...child.spec, added: 'by the server' }, status: {} }),
  }));
  const [resource] = parseManifests(site('a'));
  const metadata = { name: 'a', ...stored, uid: 'real-uid', annotations: { 'flotilla.io/paused': 'true' } };
  for (const owner of [resource, { ...resource, metadata, status: { url: 'old' } }]) {
    const list = stringify({ apiVersion: 'v1', kind: 'List', items: [owner, ...children], metadata: {} });
    expect(await piped('website', list)).toEqual({ code: 0, stdout: expected, stderr: '' });
  }
});

describe('in a heap of 128 MiB', () => {
  const configMaps = (count, body) =>
    Array.from(
      { length: count },
      (_, n) => `---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c${n}}\n${body}\n`,
    ).join('');
  const sites = (count, spec) => Array.from({ length: count }, (_, n) => site(`s${n}`, spec)).join('');

  test.each([
    ['resources', () => sites(500, `{html: ${'a'.repeat(16_000)}}`)],
    ['quoted text', () => site('a') + configMaps(5, `data: {a: "€${'a'.repeat(1_570_000)}"}`)],
    ['nested lists', () => site('a') + configMaps(6, `x: [${`${'['.repeat(90)}${']'.repeat(90)},`.repeat(270)}]`)],
  ])('it takes as much as it allows of %s', async (_, input) => {
    expect(await piped('website', input())).toMatchObject({ code: 0, stderr: '' });
  });

  test.each([
    ['larger than 8 MiB', () => '#'.repeat(2 ** 23 + 1)],
    ['more than 250000 lines', () => '\r\n'.repeat(4_000_000)],
    ['more than 500 resources', () => sites(501)],
    ['more than 5000 objects', () => configMaps(5001, '')],
    ['more than 1000 faults', () => '--- a\n'.repeat(100_000)],
    ['more than 100000 tokens', () => `a: "${'\\q'.repeat(700_000)}"`],
  ])('it refuses input that is, or has, %s', async (message, input) => {
    expect(await piped('website', input())).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });
});
