// Resources that the API server has stored and that must harm nobody else. FLOTILLA_KUBERNETES=1.29 runs it on a server
// without validation ratcheting.
import { Deployment } from '@flotilla/runtime/kinds';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { Interconnect } from '../../apps/interconnect/src/api.ts';
import { flotilla } from '../cli/command.ts';
import { attempt, eventually, startCluster } from '../harness/index.ts';

const Crd = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
const CRD = 'interconnects.interconnectedcloud.github.io';
const { apiVersion, kind } = Interconnect;
const mesh = (name, spec = {}) => ({ apiVersion, kind, metadata: { name }, spec });

let cluster;
let operator;
beforeAll(async () => {
  cluster = await startCluster();
  await cluster.installChart('interconnect');
  operator = await cluster.startOperator('interconnect');
});
afterAll(() => cluster?.stop());

const stallsWith = (ns, name, message) =>
  eventually(async () => expect((await ns.condition(Interconnect, name, 'Stalled')).message).toMatch(message));

test('a resource above a lowered limit stalls, keeps its children, and can be paused and deleted', async () => {
  const ns = cluster.in('lowered');
  await ns.apply(mesh('mesh'));
  const before = await eventually(() => ns.get(Deployment, 'mesh'));
  const { versions } = (await cluster.get(Crd, CRD)).spec;
  const serve = (text) => cluster.patch(Crd, CRD, { spec: { versions: JSON.parse(text) } });
  const withSecrets = (count) =>
    mesh('mesh', { deploymentPlan: { imagePullSecrets: Array(count).fill({ name: 'registry' }) } });

  await operator.kill();
  await serve(JSON.stringify(versions).replaceAll('"maxItems":128', '"maxItems":16384'));
  await eventually(() => ns.apply(withSecrets(200)));
  await serve(JSON.stringify(versions));
  await operator.start();

  await stallsWith(ns, 'mesh', /^spec\.deploymentPlan\.imagePullSecrets: .*128/);
  expect((await ns.get(Deployment, 'mesh')).spec).toEqual(before.spec);
  await ns.patch(Interconnect, 'mesh', { metadata: { annotations: { 'flotilla.io/paused': 'true' } } });
  await ns.delete(Interconnect, 'mesh', 'Foreground');
  await eventually(async () => expect(await ns.find(Interconnect, 'mesh')).toBeUndefined());
});

test('before Kubernetes 1.30, the chart leaves the sizes of lists and maps to the operator', async () => {
  const crdFor = (version) => cluster.helm('template', 'charts/interconnect', `--kube-version=${version}`);
  expect(JSON.stringify(await crdFor('1.29.4'))).not.toMatch(/maxItems|maxProperties/);
  expect(JSON.stringify(await crdFor('1.30.0'))).toContain('maxItems: 128');
});

test('a value nested 8,000 deep stalls its own resource, and stops no watch and no command', async () => {
  const [tenant, other] = [cluster.in('deep'), cluster.in('other')];
  await tenant.createNamespace();
  const text = JSON.stringify(mesh('deep', { deploymentPlan: { affinity: { x: 0 } } }));
  const body = text.replace('"x":0', `"x":${'['.repeat(8000)}${']'.repeat(8000)}`);
  const path = await cluster.api.path(Interconnect, 'deep');
  await cluster.kubectl('create', '--raw', path, '-f', cluster.writeFile('deep', body));
  const refusal = 'spec.deploymentPlan.affinity.x: is nested more than 100 levels deep';
  await stallsWith(tenant, 'deep', refusal);

  await operator.restart();
  await other.apply(mesh('later'));
  await eventually(() => other.get(Deployment, 'later'));
  expect(operator.log()).not.toContain('Cannot watch');

  for (const line of ['status -A -o json', 'why interconnect/deep -n deep', 'diff -A']) {
    const { stdout, stderr } = await flotilla(line, { env: cluster.env });
    expect(stdout + stderr).toContain(refusal);
  }
});

test('control characters from a spec reach no condition, Event, log line, render or diff', async () => {
  const TEXT = 'a\x1b[2J\x07\x7f\x9b\u202e\n::notice::';
  const CONTROL = /[^\P{Cc}\n]|\p{Bidi_Control}|^::notice::/mu;
  const sound = mesh('sound', { deploymentPlan: { podAnnotations: { note: TEXT } } });
  const deep = JSON.parse('['.repeat(120) + ']'.repeat(120));
  const ns = cluster.in('text');
  await ns.update(mesh('wrong', { deploymentPlan: { affinity: { [TEXT]: deep } } }), 'test');
  await stallsWith(ns, 'wrong', String.raw`a\u001b[2J\u0007\u007f\u009b\u202e ::notice::`);
  const [{ note }] = await eventually(async () => {
    const events = await ns.list({ apiVersion: 'events.k8s.io/v1', kind: 'Event' });
    return events.length > 0 && events;
  });
  const outputs = [note, operator.log()];
  const preview = (command, resource) =>
    attempt(process.execPath, [operator.launch.main, command, '-n', 'text', '-f', '-'], {
      env: cluster.env,
      input: JSON.stringify(resource),
    });
  for (const command of ['diff', 'render'])
    outputs.push(
      (await preview(command, mesh('unknown', { [TEXT]: 1 }))).stderr,
      (await preview(command, sound)).stdout,
    );

  for (const output of outputs) {
    expect(output).toContain(String.raw`\u009b\u202e`);
    expect(output).not.toMatch(CONTROL);
  }
  const children = parseAllDocuments(outputs.at(-1)).map((document) => document.toJS());
  expect(children.find((child) => Deployment.is(child)).spec.template.metadata.annotations.note).toBe(TEXT);
});
