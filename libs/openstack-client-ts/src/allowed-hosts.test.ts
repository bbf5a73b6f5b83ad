import dns from 'node:dns/promises';
import { isIP } from 'node:net';
import { afterEach, expect, test, vi } from 'vitest';
import { judgeHost } from './allowed-hosts.ts';

afterEach(() => vi.restoreAllMocks());

const authUrl = 'https://id.corp.test:5000/v3';
const usual = {
  allowedHosts: ['@public'],
  trustedCloud: async () => ({ authUrl, computeUrl: 'https://nova.corp.test/v2.1' }),
};
const only = (...allowedHosts) => ({ allowedHosts });
const [PUBLIC, PRIVATE] = ['1.1.1.1', '10.0.0.1'];

// Only the verdict is asked for: nothing is resolved or dialled.
// prettier-ignore
test.each([
  ['public addresses', usual, 'https://a.test', [PUBLIC, '2606:4700::1111'], 'by address'],
  ['a private one', usual, 'https://a.test', [PRIVATE], 'refused'],
  ['a private one among public ones', usual, 'https://a.test', [PUBLIC, 'fd00::1'], 'refused'],
  ['a public one in an internal range', { ...usual, internalRanges: ['2606:4700:0:105::7/56'] }, 'https://a.test', ['2606:4700:0:1ff::1'], 'refused'],
  ['one just outside it', { ...usual, internalRanges: ['2606:4700:0:105::7/56'] }, 'https://a.test', ['2606:4700:0:200::1'], 'by address'],
  ['one in it that is listed', { ...only('@public', PUBLIC), internalRanges: ['1.1.9.9/16'] }, 'https://a.test', [PUBLIC], 'by address'],
  ['a private one, mapped into IPv6', usual, 'https://a.test', [`::ffff:${PRIVATE}`], 'refused'],
  ['no address', usual, 'https://a.test', [], 'refused'],
  ['the trusted Keystone', usual, 'https://id.corp.test:5000/v3/auth/tokens', undefined, 'allowed by name'],
  ['the trusted Nova', usual, 'https://nova.corp.test/v2.1/os-keypairs', undefined, 'allowed by name'],
  ['another port of its host', usual, 'https://id.corp.test:2379', [PRIVATE], 'refused'],
  ['a host in its catalog', usual, 'https://two.corp.test', undefined, 'allowed by name', authUrl],
  ['a host in a catalog from another path', usual, 'https://two.corp.test', [PRIVATE], 'refused', 'https://id.corp.test:5000/files/v3'],
  ['a listed name', only('*.corp.test'), 'https://a.corp.test', undefined, 'allowed by name'],
  ['a list of names, which resolves no other', only('*.corp.test'), 'https://a.test', undefined, 'refused'],
  ['a listed range', only('10.0.0.0/8'), 'https://a.test', [PRIVATE], 'by address'],
  ['a list without @public', only('10.0.0.0/8'), 'https://a.test', [PUBLIC], 'refused'],
  ['a listed address on another port', only('10.0.0.1:5000'), 'https://a.test', [PRIVATE], 'refused'],
  ['a star', only('*'), 'https://a.test', undefined, 'allowed by name'],
])('%s', async (_, options, url, resolved, expected, listedBy = undefined) => {
  const addresses = resolved?.map((address) => ({ address, family: isIP(address) }));
  const lookup = vi.spyOn(dns, 'lookup').mockResolvedValue(addresses);
  const verdict = await judgeHost({ url: new URL(url), listedBy }, options, new AbortController().signal);
  expect(verdict).toEqual(expected === 'by address' ? addresses : expected);
  expect(lookup).toHaveBeenCalledTimes(resolved ? 1 : 0);
});

test('a look-up that hangs ends with the request', async () => {
  vi.spyOn(dns, 'lookup').mockReturnValue(new Promise(() => undefined));
  const verdict = judgeHost({ url: new URL('https://a.test') }, usual, AbortSignal.timeout(10));
  await expect(verdict).rejects.toThrow('aborted');
});
