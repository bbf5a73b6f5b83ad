import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Interconnect } from './api.ts';
import { images, resource } from './fixtures.ts';
import { withDefaults } from './mesh.ts';
import { refusals } from './refusals.ts';
import { routerConfig } from './router-config.ts';

/** Undefined for a spec that is refused. */
function configOf(spec) {
  const parsed = Interconnect.parse({ ...resource, spec });
  const mesh = parsed.resource && withDefaults(parsed.resource, images);
  const config = mesh && routerConfig(mesh);
  return mesh && refusals(mesh, config).length === 0 ? config : undefined;
}

/** Reads a config as router 1.19 does: line by line into JSON, with quotes round each value and no escaping. */
function readAsRouter(config) {
  const json = config.split(/\r\n?|\n/).map((raw) => {
    const whole = raw.trim();
    const pattern = /^pattern\s*:\s*(\S+)/.exec(whole);
    if (pattern) return `"pattern": "${pattern[1]}",`;
    const line = whole.split('#')[0].trim();
    if (line === '}') return '"": ""}],';
    if (line.endsWith('{')) return line.replace(/^([\w-]+)\s*\{$/, '["$1", {');
    return line.replace(/^([\w-]+)\s*:\s*([^\s{].*)$/, (_, key, value) => `"${key}": "${value}",`);
  });
  const entities = JSON.parse(`[${json.join('\n').trim().replace(/,$/, '')}]`);
  return entities.map(([type, { '': _end, ...attributes }]) => [type, attributes]);
}

const entities = (spec, type) =>
  readAsRouter(configOf(spec)).flatMap(([found, attributes]) => (found === type ? [attributes] : []));

describe('what the router knows', () => {
  // From the entity schema of Qpid Dispatch 1.19: attributes that may be set at creation, and their types.
  const [text, integer, boolean] = [/./, /^\d+$/, /^(true|false)$/];
  const direction = /^(in|out)$/;
  const connection = {
    ...{ name: text, host: text, port: text, role: /^(normal|inter-router|route-container|edge)$/ },
    ...{ cost: integer, linkCapacity: integer, sslProfile: text, saslMechanisms: text },
  };
  const KNOWN = {
    router: { id: text, mode: /^(standalone|interior|edge)$/ },
    listener: {
      ...connection,
      ...{ authenticatePeer: boolean, http: boolean, healthz: boolean, metrics: boolean, websockets: boolean },
      httpRootDir: text,
    },
    connector: { ...connection, verifyHostname: boolean, saslUsername: text, saslPassword: /^file:\// },
    sslProfile: { name: text, ciphers: text, protocols: text, caCertFile: text, certFile: text, privateKeyFile: text },
    address: {
      ...{ prefix: text, pattern: text, distribution: /^(multicast|closest|balanced|unavailable)$/, waypoint: boolean },
      ...{ ingressPhase: integer, egressPhase: integer, priority: integer, enableFallback: boolean },
    },
    // `addr` is the deprecated name of `address`.
    autoLink: {
      addr: text,
      direction,
      phase: integer,
      containerId: text,
      connection: text,
      externalAddress: text,
      fallback: boolean,
    },
    linkRoute: {
      ...{ prefix: text, pattern: text, direction, containerId: text, connection: text },
      ...{ addExternalPrefix: text, delExternalPrefix: text },
    },
  };

  const common = {
    host: 'h',
    cost: 2,
    linkCapacity: 3,
    sslProfile: 'p',
    saslMechanisms: 'PLAIN',
    routeContainer: true,
  };
  const listener = (port) => [{ ...common, name: `l${port}`, port, http: true, authenticatePeer: true, expose: true }];
  const login = { saslUsername: 'u', saslPasswordSecret: { name: 's', key: 'k' } };
  const connector = (port) => [{ ...common, ...login, name: `c${port}`, port, verifyHostname: false }];
  const everything = {
    ...{ listeners: listener(1), interRouterListeners: listener(2), edgeListeners: listener(3) },
    ...{ connectors: connector(1), interRouterConnectors: connector(2), edgeConnectors: connector(3) },
    sslProfiles: [{ name: 'p', mutualAuth: true, ciphers: 'HIGH', protocols: 'TLSv1.2' }],
    addresses: [
      { prefix: 'a', distribution: 'closest', waypoint: true, enableFallback: true },
      { pattern: 'b', ingressPhase: 0, egressPhase: 0, priority: 0 },
    ],
    autoLinks: [
      { address: 'a', direction: 'in', connection: 'c1', externalAddress: 'e', phase: 0, fallback: true },
      { address: 'a', direction: 'out', containerId: 'b' },
    ],
    linkRoutes: [
      { prefix: 'a', direction: 'in', connection: 'c1', addExternalPrefix: 'x', delExternalPrefix: 'y' },
      { pattern: 'b', direction: 'out', containerId: 'b' },
    ],
  };

  it('is all that a spec with every field emits, with values of the right types', () => {
    const emitted = {};
    for (const [type, attributes] of readAsRouter(configOf(everything))) {
      emitted[type] = { ...emitted[type], ...attributes };
      for (const [key, value] of Object.entries(attributes)) expect(value, `${type}.${key}`).toMatch(KNOWN[type][key]);
    }
    const keys = (table) =>
      Object.entries(table).flatMap(([type, one]) => Object.keys(one).map((key) => `${type}.${key}`));
    expect(keys(emitted).sort()).toEqual(keys(KNOWN).sort());
  });

  it('comes in order, with cost only between routers and http only for clients', () => {
    const read = readAsRouter(configOf(everything));
    expect(read.map(([type, { role }]) => (role ? `${type} ${role}` : type)).join(', ')).toBe(
      'router, listener route-container, listener, listener inter-router, listener edge, sslProfile, address, address, ' +
        'autoLink, autoLink, linkRoute, linkRoute, connector route-container, connector inter-router, connector edge',
    );
    expect(entities(everything, 'listener').map(({ cost, http }) => [cost, http])).toEqual([
      [undefined, 'true'],
      [undefined, 'true'],
      ['2', undefined],
      ['2', undefined],
    ]);
  });
});

it.each([
  [{}, 'mesh-p-credentials', undefined],
  [{ credentials: 'own' }, 'own', undefined],
  [{ caCert: 'ca' }, undefined, 'ca/tls.crt'],
  [{ caCert: 'ca', generateCaCert: true }, undefined, 'ca/tls.crt'],
  [{ caCert: 'ca', generateCredentials: true }, 'mesh-p-credentials', 'ca/tls.crt'],
  [{ caCert: 'ca', mutualAuth: true }, 'mesh-p-credentials', 'mesh-p-credentials/ca.crt'],
  [{ generateCaCert: true }, 'mesh-p-credentials', 'mesh-p-ca/tls.crt'],
  [{ credentials: 'own', mutualAuth: true }, 'own', 'mesh-p-ca/tls.crt'],
  [{ credentials: 'own', caCert: 'own' }, 'own', 'own/ca.crt'],
])('finds the files of the profile %j', (profile, credentials, ca) => {
  const folder = '/etc/qpid-dispatch-certs/p';
  expect(entities({ sslProfiles: [{ name: 'p', ...profile }] }, 'sslProfile')).toEqual([
    {
      name: 'p',
      certFile: credentials && `${folder}/${credentials}/tls.crt`,
      privateKeyFile: credentials && `${folder}/${credentials}/tls.key`,
      caCertFile: ca && `${folder}/${ca}`,
    },
  ]);
});

it('either refuses a text or has the router read back the same entities', async () => {
  const pieces = [
    'a',
    'é',
    '/',
    ':',
    ',',
    ' ',
    '$',
    '${A}',
    '$&',
    '#',
    '"',
    '\\',
    '{',
    '}',
    '\n',
    '\r',
    '\n}\nlistener {\n',
  ];
  const texts = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 3 }).map((parts) => parts.join(''));
  const peer = { host: 'h', port: 1 };
  const link = { direction: 'in' };
  const places = [
    ...['name', 'host', 'saslMechanisms'].map((key) => ['edgeListeners', 'listener', { port: 1 }, key]),
    ...['name', 'host', 'saslMechanisms', 'saslUsername'].map((key) => ['connectors', 'connector', peer, key]),
    ...['ciphers', 'protocols'].map((key) => ['sslProfiles', 'sslProfile', { name: 'p' }, key]),
    ...['prefix', 'pattern'].map((key) => ['addresses', 'address', {}, key]),
    ...['address', 'connection', 'containerId', 'externalAddress'].map((key) => [
      'autoLinks',
      'autoLink',
      { ...link, address: 'a' },
      key,
    ]),
    ...['prefix', 'pattern'].map((key) => ['linkRoutes', 'linkRoute', link, key]),
    ...['addExternalPrefix', 'delExternalPrefix'].map((key) => [
      'linkRoutes',
      'linkRoute',
      { ...link, prefix: 'a' },
      key,
    ]),
  ];
  let accepted = 0;
  const property = fc.property(fc.constantFrom(...places), texts, ([list, type, item, key], text) => {
    const config = configOf({ [list]: [{ ...item, [key]: text }] });
    if (config === undefined) return;
    accepted++;
    const expected = readAsRouter(configOf({ [list]: [{ ...item, [key]: 'plain' }] }));
    expected.findLast(([found]) => found === type)[1][key === 'address' ? 'addr' : key] = text.trim();
    expect(readAsRouter(config)).toEqual(expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
  expect(accepted).toBeGreaterThan(400);
});
