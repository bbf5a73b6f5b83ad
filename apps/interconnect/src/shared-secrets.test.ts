import * as pki from '@flotilla/pki';
import { secretText } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import { runPlan } from '@flotilla/runtime/testing';
import { describe, expect, it } from 'vitest';
import { controller, plan, resource, settled, theirs } from './fixtures.ts';
import { Certificate, Issuer } from './kinds.ts';

const [CA, LEAF] = ['hub-selfsigned', 'hub-p-credentials'];
const hub = { ...resource, metadata: { ...resource.metadata, name: 'hub', uid: 'hub-uid' } };
const reference = ({ apiVersion, kind, metadata: { name, uid } }) => ({ apiVersion, kind, name, uid });
const withOwners = (ownerReferences) => (object) =>
  theirs({ ...object, metadata: { ...object.metadata, ownerReferences } });
const ofHub = withOwners([{ ...reference(hub), controller: true }]);
const leftToUs = withOwners([reference(resource)]);
const madeByHub = async (world) =>
  (await runPlan(controller, { ...hub, spec: { users: 'none', sslProfiles: [{ name: 'p' }] } }, world)).objects;

const issued = (await madeByHub({})).filter(Secret.is);
const named = (name) => issued.find(({ metadata }) => metadata.name === name);
const spec = {
  users: 'none',
  listeners: [{ port: 5671, sslProfile: 's' }],
  sslProfiles: [{ name: 's', credentials: LEAF }],
};
const day = (days) => new Date(Date.now() + days * 86_400_000);
const patched = ({ children }, field) => children.filter(({ merge }) => merge?.[field]);
const titles = (children) => children.map(({ patch }) => `${patch.kind} ${patch.metadata.name}`);
const certificateIn = (secret) => pki.parseCertificate(secretText(secret, 'tls.crt'));

describe("a mesh that serves another mesh's certificate", () => {
  it('becomes an owner of its signer too', async () => {
    const outcome = await plan(spec, { objects: issued.map(ofHub) });
    expect(titles(patched(outcome, 'metadata'))).toEqual([`Secret ${LEAF}`, `Secret ${CA}`]);
  });

  it('becomes an owner of all that cert-manager needs to renew it', async () => {
    const serves = [Issuer, Certificate];
    const requests = (await madeByHub({ serves })).filter((one) => Issuer.is(one) || Certificate.is(one));
    const secrets = [CA, LEAF].map((name) =>
      theirs(Secret.of({ metadata: { name, annotations: { 'cert-manager.io/certificate-name': name } } })),
    );
    const outcome = await plan(spec, { objects: [...requests.map(ofHub), ...secrets], serves });
    expect(titles(patched(outcome, 'metadata'))).toEqual([
      `Certificate ${LEAF}`,
      'Issuer hub-ca',
      `Certificate ${CA}`,
      `Issuer ${CA}`,
    ]);
  });

  const pausedHub = { ...hub, metadata: { ...hub.metadata, annotations: { 'flotilla.io/paused': 'true' } }, spec: {} };
  const copy = withOwners([{ apiVersion: 'example.com/v1', kind: 'Copy', name: 'c', uid: 'c', controller: true }]);
  it.each([
    ['not while the other may yet', 65, issued.map(ofHub), []],
    ['if the other has not', 70, issued.map(ofHub), [LEAF]],
    ['if the other is gone', 70, issued.map(leftToUs), [LEAF]],
    ['and its CA', 1400, issued.map(leftToUs), [LEAF, CA]],
    ['not while the other is paused', 70, [pausedHub, ...issued.map(ofHub)], []],
    ['not without its signer', 70, [leftToUs(named(LEAF))], []],
    ['not if it is a copy', 70, issued.map(copy), []],
    ['not if it is immutable', 70, issued.map((one) => leftToUs({ ...one, immutable: true })), []],
  ])('renews it: %s', async (_, days, objects, expected) => {
    const outcome = await plan(spec, { objects, now: day(days) });
    expect(titles(patched(outcome, 'data'))).toEqual(expected.map((name) => `Secret ${name}`));
  });

  it("keeps the names, and the CA's key", async () => {
    const outcome = await plan(spec, { objects: issued.map(leftToUs), now: day(1400) });
    const [leaf, ca] = patched(outcome, 'data').map(({ merge }) => merge);
    expect(certificateIn(leaf).dnsNames).toEqual(certificateIn(named(LEAF)).dnsNames);
    expect(pki.isIssuedBy(certificateIn(leaf), certificateIn(named(CA)))).toBe(true);
    expect(ca.data['tls.key']).toBe(named(CA).data['tls.key']);
    expect([leaf, ca].map((one) => certificateIn(one).notAfter > day(1480))).toEqual([true, true]);
  });

  it.each([
    ['if its mesh was restored with it', ofHub, [['hub.store.svc.cluster.local', 'hub', 'hub.store', 'hub.store.svc']]],
    ['but not if it is a copy', withOwners([]), []],
  ])('gives it the names of a new namespace %s', async (_, owned, expected) => {
    const moved = (object) => ({ ...object, metadata: { ...object.metadata, namespace: 'store' } });
    const outcome = await runPlan(controller, { ...moved(resource), spec }, { objects: issued.map(owned).map(moved) });
    expect(patched(outcome, 'data').map(({ merge }) => certificateIn(merge).dnsNames)).toEqual(expected);
  });

  it('is not Ready once it has expired', async () => {
    const objects = await settled(spec, { objects: [leftToUs(named(LEAF))] });
    const reasonOn = async (days) => (await plan(spec, { objects, now: day(days) })).status.conditions[0].reason;
    expect([await reasonOn(89), await reasonOn(91)]).toEqual(['Reconciled', 'CertificateExpired']);
  });
});

const own = { users: 'none', listeners: [{ port: 5671, sslProfile: 'default' }] };
const running = await settled(own);

it.each([
  ['paused', { 'flotilla.io/paused': 'true' }, own],
  ['refused by its plan', {}, { listeners: [{ port: 5672 }, { port: 5672 }] }],
  ['refused by its schema', {}, { listeners: 'all' }],
])('a mesh that is %s reports when the certificates of its routers expire', async (_, annotations, spec) => {
  const mesh = { ...resource, metadata: { ...resource.metadata, annotations }, spec };
  const { gauges, children } = await runPlan(controller, mesh, { objects: running });
  expect(children).toBeUndefined();
  expect(gauges.map(({ labels }) => labels.secret)).toEqual(['mesh-default-credentials', 'mesh-selfsigned']);
});

it('a mesh in another namespace keeps its CA, and gets a certificate for its new names', async () => {
  const annotations = { 'flotilla.io/owner': 'Interconnect/shop/mesh' };
  const moved = running.filter(Secret.is).map(({ metadata, ...body }) => ({
    ...body,
    metadata: { name: metadata.name, namespace: 'store', labels: metadata.labels, annotations },
  }));
  const mesh = { ...resource, metadata: { ...resource.metadata, namespace: 'store' }, spec: own };
  const outcome = await runPlan(controller, mesh, { objects: moved, serves: [Issuer, Certificate] });
  const ca = moved.find(({ metadata }) => metadata.name === 'mesh-selfsigned');
  expect(outcome.find(Secret, 'mesh-selfsigned').data).toEqual(ca.data);
  expect(certificateIn(outcome.find(Secret, 'mesh-default-credentials')).dnsNames).toContain('mesh.store.svc');
  expect(outcome.find(Certificate)).toBeUndefined();
});
