import { globSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { writeSchemas } from './editor-schemas.ts';
import { scratchFolder } from './local/processes.ts';
import { chooseOperators, root } from './workspace.ts';

const folder = scratchFolder();
await writeSchemas(chooseOperators(), folder);

const read = (file: string) => readFileSync(join(root, file), 'utf8');
const ajv = new Ajv({ strictKeywords: true });
for (const file of readdirSync(folder)) ajv.addSchema(JSON.parse(readFileSync(join(folder, file), 'utf8')), file);
const errors = (file: string, object) => (ajv.validate(file, object) ? '' : JSON.stringify(ajv.errors));
const fileOf = ({ kind, apiVersion }) => `${kind.toLowerCase()}_${apiVersion.split('/')[1]}.json`;

const crds = globSync('charts/*/generated/crds/*.yaml', { cwd: root }).map((file) => parse(read(file)).spec);
const examples = globSync('apps/*/examples/**/*.yaml', { cwd: root })
  .flatMap((file) => parseAllDocuments(read(file)).map((document) => document.toJS()))
  .filter(Boolean);
const ours = examples.filter(({ apiVersion }) => crds.some(({ group }) => apiVersion.startsWith(`${group}/`)));

test('each version of each CRD has a schema that compiles', () => {
  const files = crds.flatMap(({ names, versions }) => versions.map(({ name }) => `${names.singular}_${name}.json`));
  expect(readdirSync(folder).sort()).toEqual([...files, 'flotilla.json'].sort());
  for (const file of files) expect(errors(file, {})).toContain('required');
});

test('every example passes, and other kinds pass flotilla.json', () => {
  expect(ours.length).toBeGreaterThan(10);
  expect(ours.map((one) => errors(fileOf(one), one)).filter(Boolean)).toEqual([]);
  const secret = { apiVersion: 'v1', kind: 'Secret', data: {} };
  expect([...examples, secret].map((one) => errors('flotilla.json', one)).filter(Boolean)).toEqual([]);
});

test.each([
  ['Interconnect', { spec: { deploymentPlan: { sise: 2 } } }, 'sise'],
  ['Interconnect', { spec: { listeners: [{ port: 5672, expos: true }] } }, 'expos'],
  ['Interconnect', { spec: { deploymentPlan: { size: 'two' } } }, 'should be integer'],
  ['Interconnect', { spec: { deploymentPlan: { role: 'egde' } } }, 'allowed values'],
  ['Interconnect', { metadata: { name: 'a', namepsace: 'b' } }, 'namepsace'],
  ['KeyPair', { spec: { publickey: 'x' } }, 'publickey'],
  ['OcmAgent', { spec: { replica: 1 } }, '"replica"'],
  ['ManagedNotification', { spec: { notification: [] } }, '"notification"'],
  ['ManagedFleetNotification', { sepc: {} }, 'sepc'],
  ['ProvisionManager', { spec: { commonConfiguration: { replica: 1 } } }, '"replica"'],
  ['FlowCollector', { spec: { consolePlugin: { enabel: true } } }, 'enabel'],
])('a %s with %j is refused', (kind, mistake, cause) => {
  const example = ours.find((one) => one.kind === kind);
  const wrong = { ...example, ...mistake, spec: { ...example.spec, ...mistake.spec } };
  for (const file of [fileOf(wrong), 'flotilla.json']) expect(errors(file, wrong)).toContain(cause);
});

test("a FlowCollector may have NetObserv's other fields", () => {
  const example = ours.find(({ kind }) => kind === 'FlowCollector');
  expect(errors(fileOf(example), { ...example, spec: { ...example.spec, notOurs: {} } })).toBe('');
});
