import { issueCa, useQuickKeys } from '@flotilla/pki';
import { secretData } from '@flotilla/runtime';
import { ConfigMap, Secret } from '@flotilla/runtime/kinds';
import { expect, it } from 'vitest';
import { object, OPENSHIFT, planFor, stored } from './fixtures.ts';

useQuickKeys();
const now = new Date('2030-01-01T00:00:00Z');
const day = (days) => new Date(+now + days * 86_400_000);
const endingOn = async (days) =>
  (await issueCa({ commonName: 'any', notBefore: day(-9), notAfter: day(days) })).certificate;
const [expired, good] = [await endingOn(-1), await endingOn(1)];

const statusTls = {
  enable: true,
  caCert: { type: 'configmap', name: 'roots', certFile: 'roots.pem' },
  userCert: { type: 'secret', name: 'login', certFile: 'client.pem', certKey: 'client.key' },
};
const spec = { loki: { mode: 'Manual', manual: { statusUrl: 'https://loki:3100/', statusTls } } };

async function planWith({ served = good, client = good, roots = good }, setting) {
  const inputs = [
    object(Secret, 'netobserv-plugin-cert', { data: secretData({ 'tls.crt': served }) }),
    object(Secret, 'login', { data: secretData({ 'client.pem': client, 'client.key': 'k', 'unused.crt': expired }) }),
    object(ConfigMap, 'roots', { data: { 'roots.pem': roots } }),
  ];
  const world = { serves: OPENSHIFT, now, ...setting };
  const children = stored(await planFor(spec, { ...world, objects: inputs }));
  return planFor(spec, { ...world, objects: [...inputs, ...children] });
}

it.each([
  ['none', {}, []],
  ['its own', { served: expired }, ['Secret netobserv/netobserv-plugin-cert']],
  ['its login, whatever follows it', { client: expired + good }, ['Secret netobserv/login']],
  ['its only CA', { roots: expired }, ['ConfigMap netobserv/roots']],
  ['one of two CAs', { roots: expired + good }, []],
])('the certificate that has expired is %s', async (_, certificates, expected) => {
  const { problems } = await planWith(certificates);
  expect(problems.filter(({ reason }) => reason === 'CertificateExpired').map(({ message }) => message)).toEqual(
    expected.map((title) => `The certificate in ${title} expired at 2029-12-31T00:00:00Z`),
  );
});

it.each([
  [{}, ['login', 'netobserv-plugin-cert', 'roots']],
  [{ certificateNamespaces: ['loki'] }, ['roots']],
])('with the flags %j, there are series for what may be read, in its namespace', async (flags, names) => {
  const { gauges } = await planWith({}, { flags });
  expect(gauges.map(({ labels, value }) => [labels.resource_namespace, labels.secret, value * 1000]).sort()).toEqual(
    names.map((name) => ['netobserv', name, +day(1)]),
  );
});
