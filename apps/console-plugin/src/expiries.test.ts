import { secretData } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import { expect, it } from 'vitest';
import { deploymentWith, object, OPENSHIFT, planFor } from './fixtures.ts';

const END = Date.parse('2027-01-30T09:41:45Z');
const CERTIFICATE = `-----BEGIN CERTIFICATE-----
MIIBNTCB6KADAgECAhQ1DWJGmrHJsqTo4NK4V3OAKTqukDAFBgMrZXAwEjEQMA4G
A1UEAwwHY29uc29sZTAeFw0yNjEyMzEwOTQxNDVaFw0yNzAxMzAwOTQxNDVaMBIx
EDAOBgNVBAMMB2NvbnNvbGUwKjAFBgMrZXADIQDzoQ3rXZ3W5sAHwfIuapTtTiw4
6c3WnFs38LIPZ/LBwaNQME4wHQYDVR0OBBYEFOFXGVibQkeXEJ0za+eMhJvhzveV
MB8GA1UdIwQYMBaAFOFXGVibQkeXEJ0za+eMhJvhzveVMAwGA1UdEwEB/wQCMAAw
BQYDK2VwA0EA5kqMjI9XSLM3HNQ3jRkTtTnTLwSGQlUSmsNNj/oCQxx9wVe+PiVJ
htLxQPahtkOvbPsLex/apjWp/wiEqm3IAg==
-----END CERTIFICATE-----`;
const volumes = [{ name: 'cert', secret: { secretName: 'netobserv-plugin-cert' } }];
const objects = [
  deploymentWith({}, { template: { spec: { containers: [], volumes } } }),
  object(Secret, 'netobserv-plugin-cert', { data: secretData({ 'tls.crt': CERTIFICATE }) }),
];

it.each([
  [-1000, false],
  [1000, true],
])('reports when a mounted certificate ends, and that it has (%i ms)', async (offset, hasExpired) => {
  const { problems, gauges } = await planFor({}, { objects, serves: OPENSHIFT, now: new Date(END + offset) });
  expect(problems.some(({ reason }) => reason === 'CertificateExpired')).toBe(hasExpired);
  expect(gauges).toMatchObject([{ labels: { secret: 'netobserv-plugin-cert' }, value: END / 1000 }]);
});

it('reads no Secret outside certificateNamespaces', async () => {
  const flags = { certificateNamespaces: ['loki'] };
  expect((await planFor({}, { objects, serves: OPENSHIFT, flags })).gauges).toBeUndefined();
});
