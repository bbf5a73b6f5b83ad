import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import * as pki from './index.ts';

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const at = (ms: number) => new Date(Date.UTC(2030, 0, 1) + ms);

/** Runs as the runtime does: again once `once` has its value. */
async function run(now: number, plan) {
  const wakeUps: Date[] = [];
  let pending;
  const context = {
    now: at(now),
    passed: (time: Date) => time <= at(now) || (wakeUps.push(time), false),
    once: (_, make) => (pending = make()),
  };
  const first = plan(context);
  const made = await pending;
  const pair = made ? plan({ ...context, once: () => made }) : first;
  return { pair, wakeUps, certificate: pki.parseCertificate(pair.certificate) };
}

const ca = await pki.issueCa({ commonName: 'ca', notBefore: at(0), notAfter: at(1000 * HOUR) });
const { signer } = pki.parseSigner(ca.certificate, ca.key);
const authority = { trusted: [signer.certificate], signer: () => signer };
const wanted = { name: 'web', commonName: 'web', dnsNames: ['a', 'b'], usages: [], lifetimeMs: 3 * HOUR };
const leafAt = (now, stored, changes = {}, from = authority) =>
  run(now, (context) => pki.ensureLeaf({ ...wanted, ...changes }, stored, from, context));
const { pair } = await leafAt(0, undefined);

describe.each([3 * SECOND, 3 * MINUTE, 3 * HOUR])('a lifetime of %i ms', (lifetimeMs) => {
  const due = (lifetimeMs / 3) * 2;
  const caAt = (now, stored) => run(now, (context) => pki.ensureCa({ ...wanted, lifetimeMs }, stored, context));

  it('is backdated, and renewed two thirds after its issue', async () => {
    for (const ensure of [caAt, (now, stored) => leafAt(now, stored, { lifetimeMs })]) {
      const first = await ensure(0, undefined);
      expect(first.certificate).toMatchObject({ notBefore: at(-5 * MINUTE), notAfter: at(lifetimeMs) });
      expect(await ensure(due - 1, first.pair)).toMatchObject({ pair: first.pair, wakeUps: [at(due)] });
      expect((await ensure(due, first.pair)).certificate.notAfter).toEqual(at(due + lifetimeMs));
    }
  });

  it('is renewed at the same time if it was not backdated', async () => {
    const old = await pki.issueLeaf(signer, { ...wanted, notBefore: at(0), notAfter: at(lifetimeMs) });
    expect(await leafAt(0, old, { lifetimeMs })).toMatchObject({ pair: old, wakeUps: [at(due)] });
  });
});

describe('a stored leaf', () => {
  it.each([
    [{ dnsNames: ['B', 'a'] }, true],
    [{ dnsNames: ['a'] }, false],
    [{ dnsNames: ['a'], mayHaveOthers: true }, true],
    [{ ipAddresses: ['fd00::1'] }, false],
    [{ dnsNames: ['a', 'b', 'c'], ipAddresses: ['fd00::1'], mayLack: ['c', 'fd00::1'] }, true],
    [{ dnsNames: ['a', 'c'], mayLack: ['c'] }, false],
  ])('under %j is kept: %s', async (changes, kept) => {
    expect((await leafAt(0, pair, changes)).pair === pair).toBe(kept);
  });

  it('gains the names that it may lack when it is renewed', async () => {
    const { certificate } = await leafAt(2 * HOUR, pair, { dnsNames: ['a', 'b', 'c'], mayLack: ['c'] });
    expect(certificate.dnsNames).toEqual(['a', 'b', 'c']);
  });

  it('with an address in any spelling is issued once, and kept under its other spellings', async () => {
    const spellings = ['::ffff:10.0.0.1', '::FFFF:a00:1', '64:ff9b::192.0.2.1', '1:2:3:4:5:6:7.8.9.10', 'fe80::1%eth0'];
    const random = await fc.sample(fc.ipV6(), { seed: 1, numRuns: 300 });
    const ipAddresses = [...spellings, '::', '1::', '10.0.0.1', ...random];
    const issued = await leafAt(0, undefined, { ipAddresses });
    expect(issued.certificate.ipAddresses[0]).toBe('0:0:0:0:0:FFFF:A00:1');
    for (const same of [ipAddresses, issued.certificate.ipAddresses])
      expect((await leafAt(0, issued.pair, { ipAddresses: same })).pair).toBe(issued.pair);
    expect((await leafAt(0, issued.pair, { ipAddresses: ipAddresses.slice(0, -1) })).pair).not.toBe(issued.pair);
  });

  it('is never issued for an address that is none', async () => {
    await expect(leafAt(0, undefined, { ipAddresses: ['10.0.0'] })).rejects.toThrow('"10.0.0" is not an IP address');
  });

  it('needs no signer until it is due', async () => {
    const missing = { ...authority, signer: () => ({ reason: 'NoKey' }) };
    expect((await leafAt(HOUR, pair, {}, missing)).pair).toBe(pair);
    expect((await leafAt(2 * HOUR, pair, {}, missing)).pair).toEqual({ reason: 'NoKey' });
  });
});
