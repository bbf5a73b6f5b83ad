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

const SELF_SIGNED_CA = `-----BEGIN CERTIFICATE-----
MIIBODCB66ADAgECAhQiELVQB91B6zLyJcz1K/gDfmPUnTAFBgMrZXAwEjEQMA4G
A1UEAwwHY29uc29sZTAeFw0yNjEyMzExMDIzMDBaFw0yNzAxMzAxMDIzMDBaMBIx
EDAOBgNVBAMMB2NvbnNvbGUwKjAFBgMrZXADIQDmk27u6YRT4HiVG17cVOs273t8
rjcl60bPwpILCysR0KNTMFEwHQYDVR0OBBYEFOgIJR9hUy2dWquDoozqpFf44cVS
MB8GA1UdIwQYMBaAFOgIJR9hUy2dWquDoozqpFf44cVSMA8GA1UdEwEB/wQFMAMB
Af8wBQYDK2VwA0EAP1urdq/BsbCsn+xzEck2rwfnf7vtYhKmfkK42pROwA6c7v5g
/7RK+Pxj3WRoT/88XaLLzt18yWBSXVV4NZmbBA==
-----END CERTIFICATE-----`;

it.each([
  ['counts if it is served', { 'tls.key': 'a key' }, true],
  ['does not if it is only trusted', {}, false],
])('an expired certificate that is marked as a CA %s', async (_, key, counts) => {
  const secret = object(Secret, 'netobserv-plugin-cert', { data: secretData({ 'tls.crt': SELF_SIGNED_CA, ...key }) });
  const now = new Date('2027-02-01T00:00:00Z');
  const { problems } = await planFor({}, { objects: [objects[0], secret], serves: OPENSHIFT, now });
  expect(problems.some(({ reason }) => reason === 'CertificateExpired')).toBe(counts);
});

it('reads no Secret outside certificateNamespaces', async () => {
  const flags = { certificateNamespaces: ['loki'] };
  expect((await planFor({}, { objects, serves: OPENSHIFT, flags })).gauges).toBeUndefined();
});
