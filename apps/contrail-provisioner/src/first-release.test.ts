import type { Obj } from '@flotilla/runtime';
import { ConfigMap, Secret, StatefulSet } from '@flotilla/runtime/kinds';
import { describe, expect, it } from 'vitest';
import * as world from './fixtures.ts';

const { approving, complaints, contrail, lead, namedPod, ownPod, plan, released, resource, storedChildren } = world;

const RELEASED = 'flotilla.io/released';
const LIST = 'prov-provisionmanager-configmap-vrouternodes';
const ca = await world.newCa();
const base = [world.bundle(ca.certificate), world.caSecret(ca)];
const waitingPod = ownPod('prov-0', '10.0.0.7');
const vrouter = (name: string, nodes?: object) => contrail('Vrouter', name, { status: { nodes } });
const noted = (uid: string, ...peers: string[]) =>
  resource({}, undefined, { annotations: { [RELEASED]: JSON.stringify({ uid, peers }) } });
const noteOf = ({ children }) =>
  JSON.parse(children.find(({ merge }) => merge?.metadata.annotations)?.merge.metadata.annotations[RELEASED] ?? 'null');
const outside = resource({
  containers: [{ name: 'provisioner', image: 'provisioner:R21.4' }],
  globalVrouterConfiguration: { linkLocalServices: { linkLocalServicesEntries: [] } },
  configNodesConfiguration: { apiServerIPList: ['192.0.2.1'] },
});

describe('the first pod', () => {
  it.each([
    ['a peer has no status', resource(), [lead(), contrail('Vrouter', 'v')], /Vrouter v names no pods/],
    ['a peer has no nodes', resource(), [lead(), vrouter('v', {})], /Vrouter v names no pods/],
    ['all lists are empty', outside, [], /every node list is empty/],
  ])('waits for approval when %s', async (_, of, peers, cause) => {
    const objects = [...base, waitingPod, ...peers];
    const outcome = await plan(objects, { of });
    expect([released(outcome), noteOf(outcome)]).toEqual([[], null]);
    expect(complaints(outcome)).toEqual([expect.stringMatching(cause)]);
    expect(released(await plan(objects, { of: approving(outcome, of) }))).toEqual(['prov-0']);
  });

  it('waits though the resource has the note of another, from which it was copied', async () => {
    const note = JSON.stringify({ name: 'other', uid: 'other-uid', peers: [] });
    const of = resource({}, undefined, { annotations: { [RELEASED]: note } });
    expect(released(await plan([...base, waitingPod, lead(), vrouter('v')], { of }))).toEqual([]);
  });

  it('waits neither for a kind that is not installed, nor for the pod of a peer', async () => {
    const objects = [...base, waitingPod, lead(), vrouter('v', { gone: '10.1.0.1' })];
    expect(released(await plan(objects, { serves: [world.KINDS[0], world.KINDS[2]] }))).toEqual(['prov-0']);
  });
});

describe('a later pod', async () => {
  const doubtful = [...base, lead(), vrouter('v')];
  const first = await plan(doubtful);
  const lists = storedChildren(first).filter(ConfigMap.is);
  const ready = world.stored({ ...first.find(StatefulSet), status: { replicas: 1, readyReplicas: 1 } });
  const labels = { ...waitingPod.metadata.labels, status: 'ready' };

  it.each([
    ['the resource has the note', noted('prov-uid'), []],
    ['another pod has the label', resource(), [ownPod('old', '10.0.0.8', {}, 'Pending', { labels })]],
    ['another pod runs', resource(), [ownPod('old', '10.0.0.8', {}, 'Running')]],
    ['the StatefulSet has a ready pod', resource(), [ready]],
  ])('does not wait when %s', async (_, of, objects) => {
    const outcome = await plan([...doubtful, ...lists, waitingPod, ...objects], { of });
    expect(released(outcome)).toContain('prov-0');
    expect(noteOf(outcome)).toMatchObject({ uid: 'prov-uid', peers: ['Config/config', 'Vrouter/v'] });
  });
});

describe('with the peers "most" and "few"', async () => {
  const pods = ['a', 'b', 'c'].map((name) => namedPod(name, `host-${name}`));
  const [most, few] = [vrouter('most', { a: '10.1.0.1', b: '10.1.0.2' }), vrouter('few', { c: '10.1.0.3' })];
  const peers = ['Config/config', 'Vrouter/few', 'Vrouter/most'];
  const children = storedChildren(await plan([...base, lead(), waitingPod, ...pods, most, few]));
  const run = (of: Obj, ...objects: Obj[]) => plan([...base, lead(), ...objects], { of });
  const count = (outcome) => outcome.find(ConfigMap, LIST)?.data['vrouternodes.yaml'].match(/host-/g).length;
  const [running, restored] = [noted('prov-uid', ...peers), noted('earlier-uid', ...peers)];

  it('"few" stays in the note while its machine is held', async () => {
    const objects = [...children, waitingPod, ...pods, most];
    const outcome = await run(running, ...objects);
    expect([count(outcome), noteOf(outcome).peers]).toEqual([3, peers]);
    const approved = await run(approving(outcome, running), ...objects);
    expect([count(approved), noteOf(approved).peers]).toEqual([2, ['Config/config', 'Vrouter/most']]);
  });

  it('deleting a list does not get round its hold', async () => {
    const shrunk = [waitingPod, ...pods, vrouter('most', { c: '10.1.0.3' }), few];
    const of = world.patched(await run(running, ...children, ...shrunk), running);
    const outcome = await run(of, ...shrunk);
    expect(outcome.find(ConfigMap, LIST)).toBeUndefined();
    expect(noteOf(outcome).machines.Vrouter).toBe(3);
    expect(count(await run(approving(outcome, of), ...shrunk))).toBe(1);
    expect(count(await run(of, waitingPod, ...pods, most, few))).toBe(3);
  });

  it('a restore waits for "few", until it is back or its loss is approved', async () => {
    const objects = [...children, waitingPod, ...pods, most];
    const early = await run(restored, ...objects);
    expect([count(early), noteOf(early)]).toMatchObject([3, { uid: 'earlier-uid', peers }]);
    expect(noteOf(await run(restored, ...objects, few))).toMatchObject({ uid: 'prov-uid', peers });
    expect(count(await run(approving(early, restored), ...objects))).toBe(2);
  });

  it.each([
    ['a peer is missing', [...pods, most], 2],
    ['a peer names no pods', [...pods, most, vrouter('few')], 2],
    ["a peer's pod is missing", [pods[0], most, few], 1],
  ])('a list that is not stored is written only on approval while %s', async (_, objects, approved) => {
    const outcome = await run(running, ...objects);
    expect(outcome.find(ConfigMap, LIST)).toBeUndefined();
    expect(outcome.status).toMatchObject({ heldLists: [expect.stringContaining('its ConfigMap is missing')] });
    expect(count(await run(approving(outcome, running), ...objects))).toBe(approved);
    expect(count(await run(running, ...pods, most, few))).toBe(3);
  });

  it.each([
    ['from a backup', restored, 3],
    ['from git', resource(), 3],
    ['that was not restored', running, 0],
  ])('a resource %s, with no pod, keeps so many keys', async (_, of, keys) => {
    const outcome = await run(of, ...children, ...pods, most, few);
    expect(Object.keys(outcome.find(Secret, 'prov-secret-certificates').data ?? {})).toHaveLength(keys);
  });
});
