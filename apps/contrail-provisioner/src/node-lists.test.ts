import type { Obj } from '@flotilla/runtime';
import { ConfigMap } from '@flotilla/runtime/kinds';
import type { TestOutcome } from '@flotilla/runtime/testing';
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { Vrouter } from './kinds.ts';
import * as world from './fixtures.ts';

const { contrail, inCluster, lead, namedPod, plan, pod, storedChildren } = world;

const nameOf = (role: string) => `prov-provisionmanager-configmap-${role}nodes`;
const textOf = (outcome: TestOutcome, role: string) =>
  outcome.find(ConfigMap, nameOf(role))?.data?.[`${role}nodes.yaml`];
const listOf = (outcome: TestOutcome, role = 'vrouter') =>
  parse(textOf(outcome, role) ?? 'missing', { version: '1.1' });
const entry = (ipAddress: string, hostname: string, asn?: number) => ({ ipAddress, hostname, ...(asn && { asn }) });
const vrouter = (nodes: unknown, name = 'vrouter', more = {}) => contrail('Vrouter', name, { status: { nodes } }, more);
const node = (name: string, addresses: object[]) => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name },
  status: { addresses },
});

const A = entry('10.1.0.1', 'host-a');
const B = entry('10.1.0.2', 'host-b');
const pods = [namedPod('a', 'host-a'), namedPod('b', 'host-b'), namedPod('c', 'host-c')];

describe('entries', () => {
  it('are sorted as strings, without repeats, and leave out other clusters', async () => {
    const outcome = await plan([
      lead(),
      ...pods,
      vrouter({ c: '10.1.0.9', b: '10.1.0.10' }),
      vrouter({ a: '10.1.0.9', b: '10.1.0.10' }, 'labelled', inCluster('east')),
      vrouter({ a: '10.9.9.9' }, 'theirs', inCluster('west')),
      vrouter({ a: '10.8.8.8' }, 'elsewhere', { namespace: 'other' }),
    ]);
    expect(listOf(outcome)).toEqual([
      entry('10.1.0.10', 'host-b'),
      entry('10.1.0.9', 'host-a'),
      entry('10.1.0.9', 'host-c'),
    ]);
    expect(textOf(outcome, 'database')).toBe('[]\n');
  });

  it.each([
    ['its annotation', { hostNetwork: true, nodeName: 'n1' }, { hostname: 'noted' }, ['noted']],
    ["its Node's Hostname", { hostNetwork: true, nodeName: 'n1', hostname: 'x' }, { hostname: '' }, ['first']],
    ['a Node without one', { hostNetwork: true, nodeName: 'n2' }, {}, ['n2']],
    ['a Node that is gone', { hostNetwork: true, nodeName: 'n3' }, {}, ['n3']],
    ['nothing, if unscheduled', { hostNetwork: true, hostname: 'x' }, {}, []],
    ['spec.hostname', { nodeName: 'n1', hostname: 'x' }, {}, ['x']],
    ['its own name', { nodeName: 'n1' }, {}, ['a']],
  ])('name a machine by %s', async (_, spec, annotations, expected) => {
    const internal = { type: 'InternalIP', address: '10.1.0.1' };
    const nodes = [node('n1', [internal, { type: 'Hostname', address: 'first' }]), node('n2', [internal])];
    const outcome = await plan([lead(), vrouter({ a: '10.1.0.1' }), pod('a', { spec }, { annotations }), ...nodes]);
    expect(listOf(outcome)).toEqual(expected.map((hostname) => entry('10.1.0.1', hostname)));
  });

  it.each([
    ['64600', 64700, 64600],
    ['', 64700, 64700],
    [undefined, undefined, 64512],
    ['4200000000', undefined, 4200000000],
  ])('take the ASN from status %j and spec %j', async (reported, asnNumber, asn) => {
    const status = { nodes: { a: A.ipAddress }, ports: { asnNumber: reported } };
    const control = contrail('Control', 'control', { spec: { serviceConfiguration: { asnNumber } }, status });
    expect(listOf(await plan([lead(), control, ...pods]), 'control')).toEqual([{ ...A, asn }]);
  });

  it('keep any hostname as text, with nothing in the file that YAML 1.1 forbids or folds', async () => {
    const tricky = fc.constantFrom('no', '0777', '1:30', '~', 'a\n- b', '\x85\u2028\x7f\ufeff', '"\\', '😀');
    const property = fc.asyncProperty(fc.oneof(tricky, fc.string({ unit: 'binary', minLength: 1 })), async (name) => {
      const outcome = await plan([lead(), vrouter({ a: A.ipAddress }), namedPod('a', name)]);
      expect(listOf(outcome)).toEqual([entry(A.ipAddress, name)]);
      expect(textOf(outcome, 'vrouter')).toMatch(/^[\n\x20-\x7e\xa0-\u2027\u202a-\ufefe\uff00-\ufffd]*$/);
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });
});

describe('a published list', async () => {
  const both = { a: A.ipAddress, b: B.ipAddress };
  const before = storedChildren(await plan([lead(), vrouter(both), ...pods]));
  const after = (objects: Obj[], options = {}) => plan([lead(), ...before, ...objects], options);
  const restored = contrail('Vrouter', 'restored');

  it.each([
    ['nothing else changes', [vrouter({ a: A.ipAddress }), ...pods], [A]],
    [
      'another cluster lacks a status',
      [vrouter({ a: A.ipAddress }), contrail('Vrouter', 'theirs', {}, inCluster('west'))],
      [A],
    ],
    ['another kind lacks a status', [vrouter({ a: A.ipAddress }), contrail('Cassandra', 'db')], [A]],
    ['a pod is being replaced', [vrouter({ a: A.ipAddress }), pod('a', { spec: { hostname: 'other' } })], [A]],
  ])('loses half when an item goes, and %s', async (_, objects, expected) => {
    expect(listOf(await after(objects))).toEqual(expected);
  });

  it.each([
    ['pods are missing', [vrouter({ ...both, new: '10.1.0.3' })]],
    ['a pod is unscheduled', [vrouter(both), pod('a', { spec: { hostNetwork: true } })]],
    ['a pod has no address, and no known name', [vrouter({ a: A.ipAddress, new: '' })]],
    ['a pod has no address yet', [vrouter({ ...both, b: '' }), ...pods]],
    [
      'a new pod has an address, and no annotation yet',
      [vrouter(both), pod('a', { status: { podIP: A.ipAddress, phase: 'Pending' } })],
    ],
  ])('loses nothing when %s', async (_, objects) => {
    const outcome = await after([...objects, world.bundle((await world.newCa()).certificate)]);
    expect(listOf(outcome)).toEqual([A, B]);
    expect(world.complaints(outcome)).toEqual([]);
  });

  const half = [vrouter({ a: A.ipAddress }, 'half'), ...pods];
  it.each([
    ['the peer goes', pods, 'Vrouter vrouter was deleted or relabelled', []],
    ['the peer is labelled for another cluster', [vrouter(both, 'vrouter', inCluster('west'))], 'relabelled', []],
    ['a peer has no status', [...half, restored], 'Vrouter restored', [A]],
    ['a status has no nodes', [...half, contrail('Vrouter', 'v', { status: { active: true } })], 'Vrouter v', [A]],
    ['status.nodes is empty', [...half, vrouter({})], 'Vrouter vrouter', [A]],
    ['status.nodes is not a map', [...half, vrouter(['a'])], 'Vrouter vrouter', [A]],
  ])('is held until approval when %s', async (_, objects, cause, approved) => {
    const outcome = await after(objects);
    expect(listOf(outcome)).toEqual([A, B]);
    expect(outcome.status).toMatchObject({ heldLists: [expect.stringMatching(`^vrouternodes.yaml: .*${cause}`)] });
    expect(world.complaints(outcome)).toContainEqual(expect.stringMatching(/^ApprovalNeeded: .*host-b/));
    expect(listOf(await after(objects, { of: world.approving(outcome) }))).toEqual(approved);
  });

  it('does not lose more than was approved', async () => {
    const of = world.approving(await after([...half, restored]));
    expect(listOf(await after([restored], { of }))).toEqual([A, B]);
  });

  it.each([
    ['is being deleted', { definitions: [world.definitionOf(Vrouter, { deletionTimestamp: '2030-01-01T00:00:00Z' })] }],
    ['has gone, but is still in discovery', { definitions: [] }],
    ['is not served', { serves: [world.KINDS[0]], definitions: [world.definitionOf(Vrouter)] }],
  ])('loses nothing when the CRD %s', async (_, options) => {
    const outcome = await after([], options);
    expect(listOf(outcome)).toEqual([A, B]);
    expect(outcome.status).toMatchObject({
      heldLists: ['vrouternodes.yaml: the kind Vrouter is not served. It would lose the machines host-a, host-b'],
    });
  });

  it('gains entries while it is held', async () => {
    const outcome = await after([restored, vrouter({ c: '10.1.0.3' }), ...pods]);
    expect(listOf(outcome)).toEqual([A, B, entry('10.1.0.3', 'host-c')]);
  });

  it("is read in the Go operator's format, but for entries without a name", async () => {
    const text = '- ipAddress: 10.1.0.1\n  hostname: 0123\n  asn: 64600\n- ipAddress: 10.1.0.2\n  hostname: ""\n';
    const theirs = world.stored(world.configMap(nameOf('control'), { 'controlnodes.yaml': text }));
    const outcome = await plan([lead(), theirs, contrail('Control', 'control')]);
    expect(listOf(outcome, 'control')).toEqual([entry('10.1.0.1', '0123', 64600)]);
  });

  it.each(['{[', '- *nowhere', 'text', '', '- [1]\n- null'])('is replaced if it was edited into %j', async (text) => {
    const edited = world.stored(world.configMap(nameOf('vrouter'), { 'vrouternodes.yaml': text }));
    expect(listOf(await plan([lead(), edited, restored, vrouter({ a: A.ipAddress }), ...pods]))).toEqual([A]);
  });

  it('keeps a control node under its data address when its pod has gone', async () => {
    const control = (nodes?: object) => contrail('Control', 'control', nodes ? { status: { nodes } } : {});
    const onDataNetwork = pod('a', {}, { annotations: { hostname: 'host-a', dataSubnetIP: '172.16.0.1' } });
    const steps: [Obj[], object[]][] = [
      [[control({ a: A.ipAddress }), onDataNetwork], [entry('172.16.0.1', 'host-a', 64512)]],
      [[control()], [entry('172.16.0.1', 'host-a', 64512)]],
      [[control({ a: A.ipAddress })], [entry('172.16.0.1', 'host-a', 64512)]],
      [[control({ a: A.ipAddress }), pod('a')], [entry('172.16.0.1', 'host-a', 64512)]],
      [[control({ a: A.ipAddress }), ...pods], [{ ...A, asn: 64512 }]],
      [[control({ a: A.ipAddress })], [{ ...A, asn: 64512 }]],
    ];
    let children: Obj[] = [];
    for (const [objects, expected] of steps) {
      const outcome = await plan([lead(), ...children, ...objects]);
      expect(listOf(outcome, 'control')).toEqual(expected);
      children = storedChildren(outcome);
    }
  });
});

describe('2,000 vrouters', async () => {
  const machines = Array.from({ length: 2000 }, (_, i) => entry(`10.1.${i >> 8}.${i & 255}`, `worker-${i}`));
  const peer = vrouter(Object.fromEntries(machines.map(({ ipAddress }, i) => [`pod-${i}`, ipAddress])));
  const podsNamed = (rename = (name: string) => name) =>
    machines.map(({ hostname }, i) => namedPod(`pod-${i}`, rename(hostname)));
  const first = await plan([lead(), peer, ...podsNamed()]);
  const before = storedChildren(first);

  it('are all listed, also when every pod is missing', async () => {
    expect(listOf(first)).toEqual(machines.toSorted((a, b) => (a.ipAddress < b.ipAddress ? -1 : 1)));
    expect((await plan([lead(), peer, ...before])).objects).toEqual(first.objects);
  });

  it('change one child when one is renamed', async () => {
    const next = await plan([lead(), peer, ...before, ...podsNamed((name) => (name === 'worker-7' ? 'new' : name))]);
    const changed = next.objects.filter((object, i) => JSON.stringify(object) !== JSON.stringify(first.objects[i]));
    expect(changed.map(({ metadata }) => metadata.name)).toEqual([nameOf('vrouter')]);
  });

  it('leave the last good list, and hold new pods back, past 1 MiB', async () => {
    const ca = await world.newCa();
    const ready = [world.bundle(ca.certificate), world.caSecret(ca), world.ownPod('prov-0', '10.0.0.7')];
    const objects = [lead(), peer, ...before, ...ready, ...podsNamed((name) => name + 'é'.repeat(250))];
    const outcome = await plan(objects);
    expect(outcome.children).toContainEqual({ keep: ConfigMap, name: nameOf('vrouter') });
    expect(textOf(outcome, 'vrouter')).toBeUndefined();
    expect(world.complaints(outcome)).toEqual([expect.stringMatching(/^ListTooLarge: .*-vrouternodes.*1 MiB/)]);
    expect(world.released(outcome)).toEqual([]);
  });
});
