import type { Obj } from '@flotilla/runtime';
import { ConfigMap, StatefulSet } from '@flotilla/runtime/kinds';
import { describe, expect, it } from 'vitest';
import * as world from './fixtures.ts';
import { deletesOnlyItsOwn, replacesLinkLocalServices } from './image.ts';

const { approving, complaints, lead, ownPod, plan, released, storedChildren } = world;

const SETTINGS = 'prov-provisionmanager-configmap-globalvrouter';
const API_SERVER = 'prov-provisionmanager-configmap-apiserver';
const [SERVICES, OTHERS] = ['link-local services', 'others have registered'];
const ca = await world.newCa();
const base = [world.bundle(ca.certificate), world.caSecret(ca), lead()];
const waitingPod = ownPod('prov-0', '10.0.0.7');

const services = (linkLocalServicesEntries?: object[]) => ({
  globalVrouterConfiguration: { linkLocalServices: { linkLocalServicesEntries } },
});
const [NONE, NTP] = [services([]), services([{ linkLocalServiceName: 'ntp' }])];
const outside = (...apiServerIPList: string[]) => ({ configNodesConfiguration: { apiServerIPList } });
const OUTSIDE = outside('192.0.2.1');
const list = (tag: string, ...more: object[]) =>
  Object.assign({ containers: [{ name: 'provisioner', image: `provisioner:${tag}` }] }, ...more);
const map = (tag: string, more?: object) => ({ containers: { provisioner: { image: `provisioner:${tag}` } }, ...more });
const asked = (outcome) => [SERVICES, OTHERS].filter((loss) => complaints(outcome).join().includes(loss));

it.each([
  ['p:R2005', false, false],
  ['hub.example/p:2008.121', false, false],
  ['p:R2011.L2', true, false],
  ['p:R21.2', true, false],
  ['p:R21.3', true, true],
  ['registry:5000/p:21.4.L1.7', true, true],
  ['p:r22.1-rhel@sha256:abc', true, true],
  ['p:master.1175', true, false],
  ['p:21.40', true, false],
  ['p:20051', true, false],
  ['registry:2005/p', true, false],
  ['p@sha256:2005', true, false],
])('the image %s replaces link-local services: %s, and spares the machines of others: %s', (image, ...expected) => {
  const provisioner = { image, form: 'list' };
  expect([replacesLinkLocalServices(provisioner), deletesOnlyItsOwn(provisioner)]).toEqual(expected);
});

describe('the first pod', () => {
  it.each([
    ['no services are stated', list('R21.4'), [SERVICES]],
    ["the Go operator's empty object stands for them", list('R21.4', services()), [SERVICES]],
    ['the image is unknown', list('latest'), [SERVICES]],
    ['a later image has the map form', map('R21.4', OUTSIDE), [SERVICES, OTHERS]],
    ['an old image has an outside API', list('R2011', NONE, OUTSIDE), [OTHERS]],
    ['an unknown image has one', map('1', OUTSIDE), [OTHERS]],
    ['both hold', list('R2011', OUTSIDE), [SERVICES, OTHERS]],
  ])('waits for one approval when %s', async (_, service, losses) => {
    const of = world.resource(service);
    const outcome = await plan([...base, waitingPod], { of });
    expect([released(outcome), asked(outcome)]).toEqual([[], losses]);
    expect(released(await plan([...base, waitingPod], { of: approving(outcome, of) }))).toEqual(['prov-0']);
  });

  it.each([
    ['an empty list of services', list('R2011', NONE)],
    ['services, and an outside API', list('R21.3', NTP, OUTSIDE)],
    ['an image that leaves services alone', list('R2008')],
    ['the map form', map('1')],
  ])('starts with %s', async (_, service) => {
    const outcome = await plan([...base, waitingPod], { of: world.resource(service) });
    expect([released(outcome), complaints(outcome)]).toEqual([['prov-0'], []]);
  });

  it('is told of every cause in full', async () => {
    const outcome = await plan([waitingPod], { of: world.resource(list('R2011', OUTSIDE)) });
    expect(complaints(outcome)[0]).toMatch(/link-local.*R21\.3.*every node list is empty\)\. To go ahead/);
  });

  it('is not approved for another API', async () => {
    const outcome = await plan([...base, waitingPod], { of: world.resource(list('R2011', OUTSIDE)) });
    const of = approving(outcome, world.resource(list('R2011', outside('192.0.2.2'))));
    expect(released(await plan([...base, waitingPod], { of }))).toEqual([]);
  });

  it('does not start with the old image when the spec is corrected', async () => {
    const first = await plan(base, { of: world.resource(list('R2011', NONE, OUTSIDE)) });
    const ofVersion = (version: string) =>
      ownPod(`v${version}`, `10.0.0.${version}`, {}, 'Pending', { labels: { ...waitingPod.metadata.labels, version } });
    const objects = [...base, ...storedChildren(first), ofVersion('1'), ofVersion('2')];
    expect(released(await plan(objects, { of: world.resource(list('R21.4', NONE, OUTSIDE)) }))).toEqual(['v2']);
  });

  it('is not created before the approval if its init container has a command', async () => {
    const of = world.resource({ containers: [...list('R21.4').containers, { name: 'init', command: ['true'] }] });
    const outcome = await plan(base, { of });
    expect([outcome.find(StatefulSet), asked(outcome)]).toEqual([undefined, [SERVICES]]);
    expect((await plan(base, { of: approving(outcome, of) })).find(StatefulSet)).toBeDefined();
  });
});

describe('a provisioner that runs', () => {
  const pods = [ownPod('prov-0', '10.0.0.7', {}, 'Running')];
  async function edit(before: object, after: object, keep = (_: Obj) => true) {
    const children = storedChildren(await plan(base, { of: world.resource(before) }));
    const running = await plan([...base, ...pods, ...children], { of: world.resource(before) });
    const objects = [...base, ...pods, ...storedChildren(running).filter(keep)];
    const of = world.patched(running, world.resource(after));
    return { running, objects, of, outcome: await plan(objects, { of }) };
  }

  it('is left alone though its spec would have held a first pod', async () => {
    const { running, outcome } = await edit(list('R2011', OUTSIDE), list('R2011', OUTSIDE));
    expect([complaints(running), complaints(outcome), released(outcome)]).toEqual([[], [], ['prov-0']]);
    expect(outcome.objects).toEqual(running.objects);
  });

  it.each([
    ['its services are unset', list('R21.4', NTP), list('R21.4'), [SERVICES]],
    ['they go with the list form', list('R21.4', NTP), map('R21.4'), [SERVICES]],
    ['its image starts to replace services', list('R2008'), list('R2011'), [SERVICES]],
    ['it gets the list form', map('1'), list('2'), [SERVICES]],
    ['its image stops sparing others', list('R21.4', NONE, OUTSIDE), list('latest', NONE, OUTSIDE), [OTHERS]],
    ['it gets an outside API', list('R2011'), list('R2011', OUTSIDE), [SERVICES, OTHERS]],
    ['it gets another', list('R2011', NONE, OUTSIDE), list('R2011', NONE, outside('192.0.2.2')), [OTHERS]],
  ])('keeps its template and settings until approval when %s', async (_, before, after, losses) => {
    const { objects, of, outcome } = await edit(before, after);
    expect([outcome.find(StatefulSet), outcome.find(ConfigMap, SETTINGS)]).toEqual([undefined, undefined]);
    expect(asked(await plan(objects, { of: world.patched(outcome, of) }))).toEqual(losses);

    const approved = await plan(objects, { of: approving(outcome, of) });
    expect(approved.find(StatefulSet)).toBeDefined();
    const next = await plan([...base, ...pods, ...storedChildren(approved)], { of: world.patched(approved, of) });
    expect(complaints(next)).toEqual([]);
  });

  it.each([
    ['its services become an empty list', list('R21.4', NTP), list('R21.4', NONE)],
    ['an empty list is unset', list('R21.4', NONE), list('R21.4')],
    ['its image changes, and removed services before', list('R2011'), list('R21.4')],
    ['its API gains an address', list('R2011', OUTSIDE), list('R2011', outside('192.0.2.1', '192.0.2.2'))],
  ])('is updated when %s', async (_, before, after) => {
    const { outcome } = await edit(before, after);
    expect([outcome.find(StatefulSet)?.kind, complaints(outcome)]).toEqual(['StatefulSet', []]);
  });

  const noStatefulSet = (object: Obj) => !StatefulSet.is(object);

  it.each([
    ['starts to replace services', list('R2008'), list('R2011'), [SERVICES]],
    ['stops sparing others', list('R21.4', NONE, OUTSIDE), list('R2011', NONE, OUTSIDE), [OTHERS]],
    ['is the same', list('R2011', OUTSIDE), list('R2011', OUTSIDE), []],
  ])('is judged as before once its StatefulSet is deleted, if its image %s', async (_, before, after, losses) => {
    const { outcome } = await edit(before, after, noStatefulSet);
    expect([asked(outcome), outcome.find(StatefulSet) === undefined]).toEqual([losses, losses.length > 0]);
  });

  it('vouches for no new resource of its name while its pods are still there', async () => {
    const of = world.resource(list('R2011', NONE, OUTSIDE));
    const outcome = await plan([...base, ...pods], { of });
    expect([asked(outcome), outcome.find(StatefulSet)]).toEqual([[OTHERS], undefined]);
    expect(asked(await plan([...base, ...pods], { of: world.patched(outcome, of) }))).toEqual([OTHERS]);
  });

  it('can have its pod replaced while an edit is held, but not for another API', async () => {
    const unset = (await edit(list('R21.4', NTP), list('R21.4'))).outcome;
    const moved = (await edit(list('R2011', NONE), list('R2011', NONE, OUTSIDE))).outcome;
    expect([released(unset), released(moved), moved.find(ConfigMap, API_SERVER)]).toEqual([['prov-0'], [], undefined]);
  });

  it('gets its deleted settings back, but not without the services that they had', async () => {
    const others = ({ metadata }: Obj) => metadata.name !== SETTINGS;
    expect((await edit(list('R21.4'), list('R21.4'), others)).outcome.find(ConfigMap, SETTINGS)).toBeDefined();
    expect(asked((await edit(list('R21.4', NTP), list('R21.4'), others)).outcome)).toEqual([SERVICES]);
  });
});
