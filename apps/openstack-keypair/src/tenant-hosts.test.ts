import { afterEach, expect, test, vi } from 'vitest';
import { operator } from './operator.ts';
import { tenantHosts } from './tenant-hosts.ts';

vi.mock('node:os', async (original) => ({
  ...(await original()),
  networkInterfaces: () => ({ eth0: [{ address: '2600:1f14:0:105::7' }] }),
}));
afterEach(() => vi.unstubAllEnvs());

test.each([
  ['34.118.224.1', ['34.118.224.1/16', '2600:1f14:0:105::7/56']],
  ['api.example', ['2600:1f14:0:105::7/56']],
  [undefined, []],
])("with the API's Service at %s, the cluster's ranges are %j", (host, ranges) => {
  vi.stubEnv('KUBERNETES_SERVICE_HOST', host);
  expect(tenantHosts([]).internalRanges).toEqual(ranges);
});

test('a list replaces the default', () => {
  expect(tenantHosts([])).toMatchObject({
    allowedHosts: ['@default-cloud', '@public'],
    trustedCloud: expect.any(Function),
  });
  expect(tenantHosts(['a.test'])).toMatchObject({ allowedHosts: ['a.test'], trustedCloud: undefined });
});

test('the flag refuses an entry that could match no host', () => {
  const isValid = (entry) => operator.flags.safeParse({ allowedHosts: [entry] }).success;
  expect(['*', '@public', '*.a.test', 'a.test:5000', '[fd00::1]:5000', 'fd00::/8'].every(isValid)).toBe(true);
  expect(['@pubic', 'https://a.test', 'a.test:5000/v3'].filter(isValid)).toEqual([]);
});
