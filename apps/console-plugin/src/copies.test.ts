import { secretData } from '@flotilla/runtime';
import { ConfigMap, Deployment, Secret, Service } from '@flotilla/runtime/kinds';
import { describe, expect, test } from 'vitest';
import { deploymentWith, named, object, ORIGINALS, planFor } from './fixtures.ts';

const COPIED_FROM = 'flows.netobserv.io/copied-from';
const tls = (type, name) => ({ enable: true, caCert: { type, name, namespace: 'pki', certFile: 'ca.crt' } });
const manual = { tls: tls('configmap', 'prom'), alertManager: { url: 'https://am', tls: tls(undefined, 'am') } };
const spec = {
  loki: { monolithic: { tls: tls('configmap', 'prom') } },
  prometheus: { querier: { mode: 'Manual', manual } },
};
const bundle = object(
  ConfigMap,
  'pki/prom',
  { data: { 'ca.crt': 'a' }, binaryData: { der: 'Yg==' } },
  { labels: { team: 'pki' } },
);
const secret = object(Secret, 'pki/am', {
  type: 'kubernetes.io/service-account-token',
  data: { 'ca.crt': 'Yw==', token: 'ZA==' },
});
const HELD = ['ConfigMap console-plugin-config', 'Deployment netobserv-plugin'];

test('each source is copied once, with the named keys and none of its meaning', async () => {
  const outcome = await planFor(spec, { objects: [bundle, secret] });
  expect(named(outcome, 'apply').filter((name) => / (prom|am)$/.test(name))).toEqual(['ConfigMap prom', 'Secret am']);
  expect(outcome.find(ConfigMap, 'prom')).toMatchObject({ data: bundle.data, binaryData: undefined });
  expect(outcome.find(ConfigMap, 'prom').metadata).toEqual({
    name: 'prom',
    namespace: 'netobserv',
    labels: { app: 'netobserv-plugin', 'netobserv-managed': 'true' },
    annotations: { [COPIED_FROM]: 'pki/prom' },
  });
  expect(outcome.find(Secret, 'am').type).toBe('Opaque');
  expect(outcome.find(Secret, 'am').data).toEqual({ 'ca.crt': 'Yw==' });
  expect(outcome.find(Deployment).spec.template.spec.volumes.slice(2)).toEqual([
    { name: 'loki-certs-ca', configMap: { name: 'prom' } },
    { name: 'prom-certs-ca', configMap: { name: 'prom' } },
    { name: 'prom-am-certs-ca', secret: { secretName: 'am' } },
  ]);
});

test('an adopted copy keeps its type, which cannot change', async () => {
  const copy = object(Secret, 'am', { type: 'example.com/old' }, ORIGINALS);
  expect((await planFor(spec, { objects: [bundle, secret, copy] })).find(Secret, 'am').type).toBe('example.com/old');
});

test('beside NetObserv, a copy has a prefix', async () => {
  const outcome = await planFor(
    { ...spec, consolePlugin: { enable: false } },
    { objects: [bundle, secret], flags: { besideNetobserv: true } },
  );
  expect(outcome.find(Secret).metadata.name).toBe('netobserv-console-am');
  expect(outcome.find(Deployment).spec.template.spec.volumes.at(-1).secret.secretName).toBe('netobserv-console-am');
});

test.each([
  ['CertificateMissing', 'Secret pki/am', { objects: [bundle] }],
  ['CertificateMissing', 'nothing under ca.crt', { objects: [bundle, { ...secret, data: { 'ca.crt': '' } }] }],
  ['CertificateMissing', 'nothing under ca.crt', { objects: [bundle, { ...secret, data: undefined }] }],
  ['CertificateConflict', 'Secret netobserv/am', { objects: [bundle, secret, object(Secret, 'am')] }],
  [
    'CertificateConflict',
    'Secret netobserv/am',
    { objects: [bundle, secret, object(Secret, 'am', {}, { ...ORIGINALS, labels: { app: 'flowlogs-pipeline' } })] },
  ],
  [
    'CertificateNotAllowed',
    'both pki and netobserv',
    { objects: [bundle, secret], flags: { certificateNamespaces: ['pki'] } },
  ],
  [
    'CertificateNotAllowed',
    'both pki and netobserv',
    { objects: [bundle, secret], flags: { certificateNamespaces: ['netobserv'] } },
  ],
])('%s names %s, and holds the pods and their file', async (reason, text, setting) => {
  const outcome = await planFor(spec, setting);
  expect(outcome.status.components.plugin).toMatchObject({
    state: 'Failure',
    reason,
    message: expect.stringContaining(text),
  });
  expect(named(outcome, 'held')).toEqual(HELD);
  expect(outcome.find(Secret)).toBeUndefined();
});

test.each([
  ['pki/prom', true],
  ['elsewhere/prom', false],
])('while pods are held, the copy from %s that they mount is written: %s', async (origin, written) => {
  const copy = object(ConfigMap, 'prom', {}, { ...ORIGINALS, annotations: { [COPIED_FROM]: origin } });
  expect(named(await planFor(spec, { objects: [bundle, copy] }), 'apply').includes('ConfigMap prom')).toBe(written);
});

test('while pods are held, the Service keeps to the port that they listen on', async () => {
  const containers = [{ name: 'netobserv-plugin', readinessProbe: { tcpSocket: { port: 7000 } } }];
  const outcome = await planFor(spec, { objects: [deploymentWith({}, { template: { spec: { containers } } })] });
  expect(outcome.find(Service, 'netobserv-plugin').spec.ports).toMatchObject([{ targetPort: 7000 }]);
});

test("of a LokiStack, only the gateway's CA is copied, and no private key is needed", async () => {
  const objects = [object(ConfigMap, 'logging/loki-gateway-ca-bundle', { data: { 'service-ca.crt': 'a' } })];
  const outcome = await planFor({ loki: { mode: 'LokiStack', lokiStack: { namespace: 'logging' } } }, { objects });
  expect(outcome.find(Secret)).toBeUndefined();
  expect(outcome.find(Deployment).spec.template.spec.volumes.slice(2)).toEqual([
    { name: 'loki-certs-ca', configMap: { name: 'loki-gateway-ca-bundle' } },
  ]);
});

test('a copy that is no longer needed is removed, and nothing else with its labels', async () => {
  const labels = { ...ORIGINALS.labels, app: 'netobserv-plugin' };
  const copy = { ...ORIGINALS, labels, annotations: { [COPIED_FROM]: 'pki/x' } };
  const objects = [
    object(Secret, 'former', {}, copy),
    object(Secret, 'released', {}, { ...copy, labels: { ...labels, 'netobserv-managed': 'false' } }),
    object(ConfigMap, 'no-copy', {}, { ...ORIGINALS, labels }),
  ];
  expect(named(await planFor({}, { objects }), 'remove')).toEqual(['Secret former']);
});

const copyOf = (body, name = 'am') => {
  const labels = { ...ORIGINALS.labels, app: 'netobserv-plugin' };
  return object(Secret, name, body, { ...ORIGINALS, labels, annotations: { [COPIED_FROM]: `pki/${name}` } });
};

describe('a copy of a whole Secret', () => {
  test.each([
    [{ type: 'Opaque' }, [], ['ca.crt']],
    [{ type: 'kubernetes.io/tls' }, ['Secret am'], []],
    [{ type: 'Opaque', immutable: true }, ['Secret am'], []],
  ])('with %j: removes %j, and writes the keys %j', async (body, removed, keys) => {
    const outcome = await planFor(spec, { objects: [bundle, secret, copyOf({ ...body, data: secret.data })] });
    expect(named(outcome, 'remove')).toEqual(removed);
    expect(Object.keys(outcome.find(Secret)?.data ?? {})).toEqual(keys);
  });

  test('loses no key while the pods that may read it are held', async () => {
    const outcome = await planFor(spec, {
      objects: [secret, copyOf({ data: { 'ca.crt': 'eA==', 'old.crt': 'eQ==' } })],
    });
    expect(outcome.find(Secret).data).toEqual({ 'ca.crt': 'Yw==', 'old.crt': 'eQ==' });
  });
});

describe('what leaves a Secret', () => {
  const pem = (label) => `-----BEGIN ${label}-----\nAA==\n-----END ${label}-----\n`;
  const data = secretData({ cert: pem('CERTIFICATE'), key: pem('EC PRIVATE KEY'), 'tls.key': 'a', password: 'b' });
  const planWith = (files) => {
    const statusTls = { enable: true, userCert: { name: 'client', namespace: 'pki', ...files } };
    return planFor(
      { loki: { mode: 'Manual', manual: { statusTls } } },
      { objects: [object(Secret, 'pki/client', { data })] },
    );
  };

  test('a client certificate and its key', async () => {
    expect((await planWith({ certFile: 'cert', certKey: 'key' })).find(Secret).data).toEqual({
      cert: data.cert,
      key: data.key,
    });
  });

  test.each([{ certFile: 'password' }, { certFile: 'tls.key' }, { certFile: 'cert', certKey: 'password' }])(
    'nothing for %j',
    async (files) => {
      const outcome = await planWith(files);
      expect(outcome.find(Secret)).toBeUndefined();
      expect(outcome.problems[0]).toMatchObject({
        reason: 'NotACertificate',
        message: expect.stringContaining('pki/client'),
      });
    },
  );
});

describe("a copy that NetObserv's pipeline shares", () => {
  const pipeline = object(ConfigMap, 'flowlogs-pipeline-config', {}, ORIGINALS);
  const kafka = { sasl: { clientSecretReference: { type: 'secret', name: 'am', namespace: 'pki', file: 'token' } } };

  test.each([
    [[pipeline], ['ca.crt', 'token']],
    [[], ['ca.crt']],
  ])('case %#: has the keys that the pipeline reads only while there is one', async (objects, keys) => {
    const outcome = await planFor({ ...spec, kafka }, { objects: [bundle, secret, ...objects] });
    expect(Object.keys(outcome.find(Secret).data)).toEqual(keys);
  });

  test.each([
    [{ kafka }, []],
    [{}, ['Secret am']],
  ])('when the console is turned off, with %j, the removals are %j', async (rest, removed) => {
    const objects = [pipeline, copyOf({ data: secret.data })];
    const outcome = await planFor({ ...rest, consolePlugin: { enable: false } }, { objects });
    expect(named(outcome, 'remove')).toEqual(removed);
    expect(outcome.find(Secret)?.data).toEqual(removed.length > 0 ? undefined : secret.data);
  });
});

test.each([
  ['Secret netobserv/ca does not exist', 'secret', []],
  ['ConfigMap netobserv/ca does not exist', 'configmap', [object(Secret, 'ca', { data: { 'ca.crt': 'YQ==' } })]],
  ['has nothing under ca.crt', 'secret', [object(Secret, 'ca', { data: { 'tls.crt': 'YQ==' } })]],
  ["is only the console's copy of pki/ca", 'secret', [copyOf({ data: { 'ca.crt': 'YQ==' } }, 'ca')]],
])("pods that are up are held if, in the console's namespace, %s", async (text, type, objects) => {
  const slip = { loki: { monolithic: { tls: { enable: true, caCert: { type, name: 'ca', certFile: 'ca.crt' } } } } };
  const outcome = await planFor(slip, { objects: [deploymentWith({}), ...objects] });
  expect(named(outcome, 'held')).toEqual(HELD);
  expect(outcome.problems[0]).toMatchObject({ reason: 'CertificateMissing', message: expect.stringContaining(text) });
  expect(named(await planFor(slip, { objects }), 'held')).toEqual([]);
});
