import { secretData, secretText } from '@flotilla/runtime';
import { Deployment, Secret } from '@flotilla/runtime/kinds';
import { runPlan } from '@flotilla/runtime/testing';
import { describe, expect, it } from 'vitest';
import { controller, ours, plan, resource, secret, settled, theirs } from './fixtures.ts';
import { Certificate, Issuer } from './kinds.ts';

const [CA, LEAF, USERS] = ['mesh-selfsigned', 'mesh-p-credentials', 'mesh-users'];
const spec = { sslProfiles: [{ name: 'p' }] };
const stored = (await plan(spec)).objects.filter(Secret.is).map(ours);
const storedAs = (name) => stored.find(({ metadata }) => metadata.name === name);
const childOf = ({ children }, name) =>
  children.find(({ apply }) => apply?.kind === 'Secret' && apply.metadata.name === name);
const reasons = ({ status }) => status.conditions[0].reason;
const UNTOUCHED = { generated: true, initial: expect.arrayContaining(['data']) };

describe('a users Secret that the spec names', () => {
  const at = (seconds) => new Date(Date.UTC(2030, 0, 1, 0, 0, seconds));
  const named = { users: 'vault' };

  it('is awaited for 15 seconds, while the other children are made', async () => {
    const first = await plan(named, { now: at(0) });
    expect([first.find(Secret, 'vault'), reasons(first), first.wakeUps]).toEqual([
      undefined,
      'AwaitingUsers',
      [at(15)],
    ]);
    expect(first.find(Deployment)).toBeDefined();
    expect((await plan(named, { now: at(14) }, first.status)).find(Secret, 'vault')).toBeUndefined();
    expect(secretText((await plan(named, { now: at(15) }, first.status)).find(Secret, 'vault'), 'guest')).toHaveLength(
      32,
    );
    expect((await plan({ users: 'other' }, { now: at(15) }, first.status)).find(Secret, 'other')).toBeUndefined();
  });

  it.each([
    ['up', (workload) => workload],
    ['down', (workload) => ({ ...workload, status: undefined })],
  ])('is never generated for routers that are %s with other logins', async (_, as) => {
    const objects = (await settled({})).map((one) => (Deployment.is(one) ? as(one) : one));
    const first = await plan(named, { objects, now: at(0) });
    const later = await plan(named, { objects, now: at(59) }, first.status);
    expect([later.find(Secret, 'vault'), later.find(Deployment), reasons(later)]).toEqual([
      undefined,
      undefined,
      'SecretMissing',
    ]);
    const delivered = await plan(named, { objects: [...objects, secret('vault')] }, later.status);
    expect(JSON.stringify(delivered.find(Deployment))).toContain('"vault"');
  });

  it.each([
    ['someone else made it', secret('vault'), 'SecretMissing'],
    ['the operator made it', ours(secret('vault')), 'generated'],
  ])('is generated again after its deletion, or not, if %s', async (_, vault, expected) => {
    const objects = await settled(named, { objects: [vault] });
    let { status } = await plan(named, { objects, now: at(0) });
    const without = objects.filter((one) => one !== vault);
    ({ status } = await plan(named, { objects: without, now: at(1) }, status));
    const later = await plan(named, { objects: without, now: at(59) }, status);
    expect(later.find(Secret, 'vault') ? 'generated' : reasons(later)).toBe(expected);
  });

  it.each([
    ['the workload is deleted meanwhile', 'typo', (objects) => objects.filter((one) => !Deployment.is(one))],
    ['the slip is undone after the former one was deleted', 'vault', (objects) => objects.slice(1)],
  ])('is not generated after a slip if %s', async (_, users, change) => {
    const objects = await settled(named, { objects: [secret('vault')] });
    let { status } = await plan(named, { objects, now: at(0) });
    ({ status } = await plan({ users: 'typo' }, { objects, now: at(1) }, status));
    ({ status } = await plan({ users }, { objects: change(objects), now: at(2) }, status));
    const later = await plan({ users }, { objects: change(objects), now: at(59) }, status);
    expect([later.find(Secret, users), reasons(later)]).toEqual([undefined, 'SecretMissing']);
  });

  it('gives a warning for a name that cannot log in', async () => {
    const { status } = await plan(named, { objects: [secret('vault', { ann: 'a', '.bob': 'b' })] });
    expect(status.warnings).toEqual([expect.stringContaining('.bob')]);
  });
});

it.each([
  ['someone else made it', secret(USERS), 'SecretMissing'],
  ['the operator made it', storedAs(USERS), 'generated'],
])('the default users Secret is generated again after its deletion, or not, if %s', async (_, users, expected) => {
  const objects = await settled({}, { objects: [users] });
  const { status } = await plan({}, { objects });
  const later = await plan({}, { objects: objects.slice(1) }, status);
  expect(later.find(Secret, USERS) ? 'generated' : reasons(later)).toBe(expected);
});

describe('a wrong edit', () => {
  it('keeps every Secret that the spec stops naming, and undoing it generates nothing', async () => {
    const slip = await plan({ users: 'none' }, { objects: stored });
    for (const name of [CA, LEAF, USERS]) expect(childOf(slip, name)).toMatchObject(UNTOUCHED);
    const undone = await plan(spec, { objects: stored });
    for (const name of [CA, LEAF]) expect(undone.find(Secret, name).data).toEqual(storedAs(name).data);
  });

  it.each([CA, USERS])('does not issue credentials into %s', async (credentials) => {
    const slip = {
      users: 'none',
      deploymentPlan: { issuer: 'company' },
      sslProfiles: [{ name: 'p', credentials, generateCredentials: true }],
    };
    const outcome = await plan(slip, {
      objects: [...stored, theirs(Secret.of({ metadata: { name: 'company' }, data: storedAs(CA).data }))],
    });
    expect(reasons(outcome)).toBe('SecretInUse');
    expect(childOf(outcome, credentials)).toMatchObject(UNTOUCHED);
  });

  it('does not have cert-manager issue credentials into a CA', async () => {
    const annotations = { 'cert-manager.io/certificate-name': 'old-ca' };
    const objects = [theirs(Secret.of({ metadata: { name: 'old-ca', annotations }, data: storedAs(CA).data }))];
    const sslProfiles = [{ name: 'p', credentials: 'old-ca', generateCredentials: true }];
    const outcome = await plan({ sslProfiles }, { objects, serves: [Issuer, Certificate] });
    expect([reasons(outcome), outcome.find(Certificate, 'old-ca')]).toEqual(['SecretInUse', undefined]);
  });
});

describe('a damaged CA', () => {
  const damaged = (key) =>
    stored.map((one) =>
      one === storedAs(CA) ? { ...one, data: { ...one.data, ...secretData({ [key]: 'junk' }) } } : one,
    );

  it.each(['tls.crt', 'ca.crt'])('is repaired with the same key if only %s is lost', async (key) => {
    expect((await plan(spec, { objects: damaged(key) })).find(Secret, CA).data).toEqual(storedAs(CA).data);
  });

  it('is replaced only by approval if its key is unusable', async () => {
    const objects = damaged('tls.key');
    const held = await plan(spec, { objects });
    expect(reasons(held)).toBe('ApprovalNeeded');
    for (const name of [CA, LEAF]) expect(childOf(held, name)).toMatchObject(UNTOUCHED);

    const [, token] = /flotilla\.io\/approve=([-\w]+)/.exec(held.status.conditions[0].message);
    const metadata = { ...resource.metadata, annotations: { 'flotilla.io/approve': token } };
    const approved = await runPlan(controller, { ...resource, metadata, spec }, { objects });
    expect(secretText(approved.find(Secret, CA), 'tls.key')).toContain('PRIVATE KEY');
  });
});

describe("another mesh's Secret", () => {
  const hub = { apiVersion: resource.apiVersion, kind: 'Interconnect', name: 'hub', uid: 'hub-uid', controller: true };
  const request = {
    apiVersion: Certificate.apiVersion,
    kind: 'Certificate',
    name: 'shared',
    uid: 'c',
    controller: true,
  };
  const us = { apiVersion: resource.apiVersion, kind: 'Interconnect', name: 'mesh', uid: 'mesh-uid' };
  const owned = (kind, ...ownerReferences) => theirs(kind.of({ metadata: { name: 'shared', ownerReferences } }));

  it.each([
    ['gains this mesh as an owner', [owned(Secret, hub)], [[hub, us]]],
    ['once', [owned(Secret, hub, us)], []],
    ['also if it hangs from a Certificate', [owned(Secret, request), owned(Certificate, hub)], [[request, us]]],
    ["but not if that is someone else's", [owned(Secret, request), owned(Certificate)], []],
    ['nor if nothing would delete it', [owned(Secret)], []],
  ])('%s', async (_, objects, expected) => {
    const { children } = await plan(
      { sslProfiles: [{ name: 'p', caCert: 'shared' }] },
      { objects, serves: [Certificate] },
    );
    expect(children.flatMap(({ merge }) => (merge ? [merge.metadata.ownerReferences] : []))).toEqual(expected);
  });
});

describe('an immutable Secret', () => {
  const day = (days) => new Date(Date.now() + days * 86_400_000);
  const sealed = (name) => stored.map((one) => (one === storedAs(name) ? { ...one, immutable: true } : one));

  it('serves until its certificate ends', async () => {
    const outcome = await plan(spec, { objects: sealed(LEAF), now: day(80) });
    expect(outcome.find(Secret, LEAF).data).toEqual(storedAs(LEAF).data);
  });

  it('goes on signing with the CA that it holds, when that is due', async () => {
    const outcome = await plan(spec, { objects: sealed(CA), now: day(1500) });
    expect(reasons(outcome)).toBe('SecretImmutable');
    expect(reasons(await plan(spec, { objects: sealed(CA), now: day(1200) }))).not.toBe('SecretImmutable');
    expect(childOf(outcome, CA)).toMatchObject(UNTOUCHED);
    expect(outcome.find(Secret, LEAF).data['ca.crt']).toBe(storedAs(CA).data['tls.crt']);
  });
});

it.each([
  ['is left alone as a copy', [], false],
  ['is taken back if the mesh has noted it', ['east-ca'], true],
])("a namesake's CA that the mesh does not generate %s", async (_, secrets, isTaken) => {
  const { metadata, ...body } = storedAs(CA);
  const annotations = { 'flotilla.io/owner': 'Interconnect/east/mesh' };
  const copy = theirs({ ...body, metadata: { name: 'east-ca', labels: metadata.labels, annotations } });
  const note = { 'flotilla.io/generated-secrets': JSON.stringify({ name: 'mesh', uid: 'former', secrets }) };
  const mesh = { ...resource, metadata: { ...resource.metadata, annotations: note }, spec };
  expect(childOf(await runPlan(controller, mesh, { objects: [copy] }), 'east-ca') !== undefined).toBe(isTaken);
});
