import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { root, scratchFolder } from '../harness/index.ts';

const ours = parse(readFileSync(join(root, 'charts/ocm-agent/generated/crds/managednotifications.yaml'), 'utf8'));
const newer = structuredClone(ours);
const [version] = newer.spec.versions;
const fields = version.schema.openAPIV3Schema.properties.spec.properties.notifications.items.properties;
fields.severity.enum.push('Dire');
fields.audience = { type: 'string', anyOf: null };
fields.summary.pattern = null;
delete fields.references.items.pattern;
newer.spec.versions.push({ ...version, name: 'v1' }, { ...version, name: 'v0', served: false });
const LINES = [
  'v1alpha1 spec.notifications[].audience: ours drops it',
  'v1alpha1 spec.notifications[].severity: ours refuses "Dire"',
  'v1: ours does not serve this version',
];

function compare(files, args, input = '') {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  const options = { env: { ...process.env, INIT_CWD: folder }, input, encoding: 'utf8' };
  const { status, stdout, stderr } = spawnSync('node', [join(root, 'tools/run.js'), 'compare-crd', ...args], options);
  return { status, stdout, stderr, lines: stdout.match(/(?<=^ {2}).*/gm) ?? [] };
}

test('our own CRDs give nothing to list', () => {
  const { status, stdout } = compare({}, [join(root, 'charts/ocm-agent/generated')]);
  expect([status, stdout.match(/nothing to list/g).length]).toEqual([0, 4]);
});

test('every form of a newer CRD gives the same list', () => {
  const { apiVersion, kind, ...bare } = newer;
  const windows = `\uFEFF---\nkind: Namespace\n---\n${stringify(newer)}---\n`.replaceAll('\n', '\r\n');
  const files = {
    'a.YML': windows,
    'b.yaml': Buffer.from(windows, 'utf16le'),
    'c.json': JSON.stringify({ apiVersion, kind: `${kind}List`, items: [bare] }, undefined, '\t'),
    'template.yaml': '{{ a }}: [',
  };
  const list = stringify({ kind: 'List', items: [newer] });
  expect(compare(files, ['.', '-', '--no-limits'], list)).toMatchObject({
    status: 1,
    lines: [...LINES, ...LINES, ...LINES, ...LINES],
  });
});

test('what cannot be compared is named, and the rest is still listed', () => {
  const beta = { ...ours, apiVersion: 'apiextensions.k8s.io/v1beta1' };
  const files = {
    'beta.yaml': stringify({ ...beta, spec: { scope: 'Cluster', version: 'v1alpha1', validation: version.schema } }),
    'broken.yaml': 'a:\n\tb: 1',
    'cut.yaml': stringify({ ...ours, spec: {} }),
    'empty.yaml': '',
  };
  const { status, stderr, lines } = compare(files, Object.keys(files));
  expect(status).toBe(2);
  expect(stderr).toMatch(/^broken.yaml:2: .*tab.*\ncut.yaml:1: .*spec.versions: is required\nempty.yaml: holds no/);
  expect(lines).toEqual([
    'ours has the scope Namespaced, in place of Cluster',
    'ours drops fields that neither schema names',
    ...LINES.slice(0, 2),
    expect.stringContaining('references[]: ours has pattern'),
  ]);
});

test.each([
  ['other.yaml', 'None has the name of one of ours'],
  ['absent.yaml', 'absent.yaml: no such file or folder'],
])('%s is no success', (name, message) => {
  const files = { 'other.yaml': stringify({ ...ours, metadata: { name: 'others.example.com' } }) };
  expect(compare(files, [name])).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});
