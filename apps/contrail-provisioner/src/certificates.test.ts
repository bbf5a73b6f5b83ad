import { chainsTo, issueLeaf, keyFits, parseBundle, parseSigner, type KeyPair } from '@flotilla/pki';
import { secretText } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import type { TestOutcome } from '@flotilla/runtime/testing';
import { describe, expect, it } from 'vitest';
import * as world from './fixtures.ts';

const { bundle, caSecret, complaints, day, lead, newCa, ownPod, plan, released } = world;

const NAME = 'prov-secret-certificates';
const IP = '10.0.0.7';
const [ca, otherCa, endingCa, expiredCa] = await Promise.all([newCa(), newCa(), newCa(20), newCa(-1)]);
const base = [lead(), ownPod('prov-0', IP)];
const authority = (pair = ca) => [bundle(pair.certificate), caSecret(pair)];

function leafOf({ certificate, key }: KeyPair, days: number, names = {}) {
  const parsed = parseSigner(certificate, key);
  if ('fault' in parsed) throw new Error(parsed.fault);
  const validity = { notBefore: day(-300), notAfter: day(days) };
  return issueLeaf(parsed.signer, {
    commonName: 'any',
    ipAddresses: [IP],
    dnsNames: ['prov-0'],
    usages: [],
    ...validity,
    ...names,
  });
}
const holding = ({ certificate, key }: KeyPair, more = {}) =>
  world.stored(world.secret(NAME, { [`server-${IP}.crt`]: certificate, [`server-key-${IP}.pem`]: key, ...more }));
function pairOf(outcome: TestOutcome) {
  const secret = outcome.find(Secret, NAME);
  return { certificate: secretText(secret, `server-${IP}.crt`), key: secretText(secret, `server-key-${IP}.pem`) };
}
const good = await leafOf(ca, 31);

describe('a new pair', () => {
  it.each([
    [{ hostNetwork: true, nodeName: 'node-a', hostname: 'x' }, 'node-a'],
    [{ nodeName: 'node-a', hostname: 'x' }, 'x'],
    [{ nodeName: 'node-a' }, 'prov-0'],
  ])('for a pod with %j names %s, for ten years', async (spec, name) => {
    const outcome = await plan([lead(), ownPod('prov-0', IP, spec), ...authority()]);
    expect(parseBundle(pairOf(outcome).certificate)).toMatchObject([
      { commonName: IP, ipAddresses: [IP], dnsNames: [name], notAfter: new Date('2040-01-01T00:00:00Z') },
    ]);
    expect(released(outcome)).toEqual(['prov-0']);
  });

  it('ends with a CA that is about to expire, and is then left alone', async () => {
    const first = await plan([...base, ...authority(endingCa)]);
    expect(parseBundle(pairOf(first).certificate)).toMatchObject([{ notAfter: day(20) }]);
    for (const objects of [authority(endingCa), [bundle(endingCa.certificate)]]) {
      const next = await plan([...base, ...objects, ...world.storedChildren(first)], { now: day(19) });
      expect(pairOf(next)).toEqual(pairOf(first));
      expect(complaints(next)).toEqual([]);
      expect(next.wakeUps).toContainEqual(day(20));
    }
  });

  it.each([
    ['ConfigMap csr-signer-ca does not exist', [caSecret(ca)]],
    ['Secret contrail-ca-certificate does not exist', [bundle(ca.certificate)]],
    ['ConfigMap csr-signer-ca has no unexpired CA', [bundle('text'), caSecret(ca)]],
    ['ConfigMap csr-signer-ca lacks the CA', [bundle(otherCa.certificate), caSecret(ca)]],
    ['Secret contrail-ca-certificate .* does not fit', [bundle(ca.certificate), caSecret({ ...ca, key: otherCa.key })]],
    ['Secret contrail-ca-certificate expired', [bundle(ca.certificate + expiredCa.certificate), caSecret(expiredCa)]],
  ])('is not issued when %s', async (message, objects) => {
    const outcome = await plan([...base, ...objects]);
    expect(complaints(outcome)).toEqual([expect.stringMatching(message)]);
    expect(outcome.find(Secret, NAME)?.data).toBeUndefined();
    expect(outcome.objects).toHaveLength(9);
    expect(released(outcome)).toEqual([]);
  });

  it('is not issued when a Manager keeps another CA in the bundle, and the message says so', async () => {
    const theirs = bundle(otherCa.certificate);
    const ownerReferences = [
      { apiVersion: 'contrail.juniper.net/v1alpha1', kind: 'Manager', name: 'm', uid: 'm', controller: true },
    ];
    const outcome = await plan([
      ...base,
      caSecret(ca),
      { ...theirs, metadata: { ...theirs.metadata, ownerReferences } },
    ]);
    expect(complaints(outcome)).toEqual([expect.stringMatching(/lacks the CA.*Manager m overwrites/)]);
  });

  it("is not issued into another resource's Secret", async () => {
    const outcome = await plan([
      ...base,
      ...authority(),
      world.secret(NAME, { [`server-${IP}.crt`]: good.certificate }),
    ]);
    expect(outcome.find(Secret, NAME)?.data).toBeUndefined();
    expect(released(outcome)).toEqual([]);
    expect(outcome.gauges).toBeUndefined();
  });
});

describe('a stored pair', async () => {
  it('is kept without the CA key, whoever issued it, while all other keys go', async () => {
    const secret = holding(good, { [`server-${IP}.csr`]: 'request', 'server-10.0.0.8.crt': 'old' });
    const outcome = await plan([...base, bundle(otherCa.certificate + ca.certificate), secret]);
    expect(outcome.find(Secret, NAME)?.data).toEqual(holding(good, { [`status-${IP}`]: 'Approved' }).data);
    expect(complaints(outcome)).toEqual([]);
    expect(released(outcome)).toEqual(['prov-0']);
    expect(outcome.wakeUps).toContainEqual(day(1));
  });

  it.each([
    ['its key does not fit', { ...good, key: ca.key }],
    ['it is not a certificate', { ...good, certificate: 'text' }],
    ['it lacks the address', await leafOf(ca, 99, { ipAddresses: ['10.0.0.70'] })],
    ['it lacks the name', await leafOf(ca, 99, { dnsNames: ['prov-1'] })],
    ['it is from another CA', await leafOf(otherCa, 99)],
    ['its CA has expired', await leafOf(expiredCa, 99)],
    ['it has 29 days left', await leafOf(ca, 29)],
  ])('is replaced when %s, and stays until that can be done', async (cause, pair) => {
    const objects = [...base, bundle(ca.certificate + expiredCa.certificate), holding(pair)];
    const { certificate, key } = pairOf(await plan([...objects, caSecret(ca)]));
    const chain = parseBundle(certificate);
    expect(chain).toMatchObject([{ dnsNames: ['prov-0'], notAfter: new Date('2040-01-01T00:00:00Z') }]);
    expect(chainsTo(chain, parseBundle(ca.certificate)) && chain.every((one) => keyFits(one, key))).toBe(true);

    const without = await plan(objects);
    expect(pairOf(without)).toEqual(pair);
    expect(complaints(without)).toEqual([
      'CANotFound: Secret contrail-ca-certificate does not exist',
      ...(cause === 'its CA has expired' ? [expect.stringMatching(/^CertificateExpired: /)] : []),
    ]);
  });

  it('has its end reported, also while the lead Config is gone', async () => {
    const labels = { resource_namespace: 'sdn', name: 'prov', secret: NAME };
    expect((await plan([holding(good, { 'server-10.0.0.8.crt': ca.certificate })])).gauges).toEqual([
      { name: 'flotilla_certificate_expiry_timestamp_seconds', labels, value: day(31).getTime() / 1000 },
    ]);
  });
});

describe('the handshake', () => {
  it('releases each running pod with an IPv4 address, after all files', async () => {
    const outcome = await plan([
      ...base,
      ...authority(),
      ownPod('starting'),
      ownPod('failed', '10.0.0.8', {}, 'Failed'),
      ownPod('done', '10.0.0.9', {}, 'Succeeded'),
      ownPod('six', 'fd00::1'),
      world.pod('stranger', { status: { podIP: '10.0.0.10' } }, { labels: { provisionmanager: 'prov' } }),
    ]);
    expect(released(outcome)).toEqual(['prov-0']);
    expect(Object.keys(outcome.find(Secret, NAME)?.data ?? {})).toHaveLength(3);
    expect(outcome.status).toHaveProperty('nodes', { 'prov-0': IP, six: 'fd00::1' });
    expect(complaints(outcome)).toEqual([expect.stringMatching(/^UnsupportedAddress: Pod six/)]);
    const files = outcome.objects.filter(({ kind }) => kind !== 'StatefulSet');
    const after = outcome.children?.find((child) => 'patch' in child)?.after ?? [];
    expect(after.map((child) => 'apply' in child && child.apply)).toEqual(files);
  });

  it('does not hold a certified pod back for one that cannot get a certificate', async () => {
    const outcome = await plan([...base, ownPod('prov-1', '10.0.0.8'), bundle(ca.certificate), holding(good)]);
    expect(released(outcome)).toEqual(['prov-0']);
  });

  it('gives a shared address to the pod that is not being deleted', async () => {
    const leaving = ownPod('old', IP, {}, 'Running', { deletionTimestamp: '2030-01-01T00:00:00Z' });
    expect(pairOf(await plan([...base, leaving, ...authority(), holding(good)]))).toEqual(good);
  });
});
