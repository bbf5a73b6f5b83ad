import { describe, expect, it } from 'vitest';
import { plan, SUPPLIED } from './fixtures.ts';

const peer = { host: 'peer', port: 1 };
const link = { address: 'q', direction: 'in' };
const profile = (more) => ({ sslProfiles: [{ name: 'p', ...more }] });
const tls = { port: 1, sslProfile: 'p' };
const two = { deploymentPlan: { size: 2 } };
const warningsOf = async (spec) => {
  const { status, children } = await plan(spec);
  expect(children).toBeDefined();
  return (status.warnings ?? []).filter((text) => !text.includes('asks for no login'));
};

it.each([
  ['addresses[0]', { addresses: [{ prefix: 'a', egressPhase: 1 }] }],
  ['addresses[0]', { addresses: [{ prefix: 'a', ingressPhase: 0 }] }],
  ['addresses[0]', { addresses: [{ prefix: 'a', waypoint: true, enableFallback: true }] }],
  ['addresses[0]', { addresses: [{ prefix: 'a', ingressPhase: 0, egressPhase: 1, enableFallback: true }] }],
  ['addresses[0]', { addresses: [{ pattern: './' }] }],
  ['addresses[1]', { addresses: [{ prefix: 'a.b' }, { pattern: '/a/b/#' }] }],
  ['addresses[0].prefix', { addresses: [{ prefix: 'a, ]b' }] }],
  ['autoLinks[0]', { autoLinks: [link] }],
  ['autoLinks[0].phase', { autoLinks: [{ ...link, containerId: 'b', phase: 10 }] }],
  ['autoLinks[0].connection', { autoLinks: [{ ...link, connection: 'typo' }] }],
  ['autoLinks[0].connection', { autoLinks: [{ ...link, connection: 'b' }], connectors: [{ ...peer, name: 'b' }] }],
  ['linkRoutes[0]', { linkRoutes: [{ prefix: '/', direction: 'in' }] }],
  ['linkRoutes[0].connection', { linkRoutes: [{ prefix: 'a', direction: 'in', connection: 'typo' }] }],
  ['listeners[0].sslProfile', { listeners: [tls], ...profile({ caCert: 'ca' }) }],
  [
    'listeners[0].sslProfile',
    { listeners: [{ ...tls, saslMechanisms: 'EXTERNAL' }], ...profile({ credentials: 'own' }) },
  ],
  ['listeners[0].saslMechanisms', { listeners: [{ port: 1, saslMechanisms: 'EXTERNAL' }] }],
  ['listeners[0]', { listeners: [{ port: 1, authenticatePeer: true }], users: 'none' }],
  ['listeners[0]', { listeners: [{ port: 1, authenticatePeer: true, saslMechanisms: 'ANONYMOUS' }] }],
  ['listeners[0].cost', { listeners: [{ port: 1, cost: 2 }] }],
  ['listeners[0].host', { listeners: [{ port: 1, host: 'localhost' }] }],
  ['listeners[1].host', { listeners: [{ port: 1 }, { port: 2, host: 'amqp.example' }] }],
  ['listeners[0].host', { listeners: [{ port: 1, host: '0.0.0.0' }], deploymentPlan: { ipFamilies: ['IPv6'] } }],
  ['interRouterListeners[0]', { ...two, users: 'none', interRouterListeners: [{ port: 1, authenticatePeer: true }] }],
  ['interRouterListeners[0].sslProfile', { ...two, interRouterListeners: [tls], ...profile({ credentials: 'own' }) }],
  ['interRouterListeners[0].http', { interRouterListeners: [{ port: 1, http: true }] }],
  ['edgeConnectors', { edgeConnectors: [peer] }],
  ['connectors[0].sslProfile', { connectors: [{ ...peer, sslProfile: 'p' }], ...profile({ credentials: 'own' }) }],
  [
    'connectors[0].saslPasswordSecret',
    { connectors: [{ ...peer, allowPlaintextPassword: true, saslPasswordSecret: { name: 'a', key: 'b' } }] },
  ],
  ['sslProfiles[0].protocols', profile({ credentials: 'own', protocols: 'TLS1.2' })],
])('warns of spec.%s, and runs the mesh (%#)', async (field, spec) => {
  expect((await warningsOf(spec)).map((text) => text.split(':')[0])).toEqual([`spec.${field}`]);
});

it.each([
  {},
  { users: 'none' },
  two,
  { ...two, interRouterListeners: [{ port: 1, authenticatePeer: true }] },
  { ...two, secureDefaults: true, sslProfiles: SUPPLIED },
  {
    listeners: [
      { port: 1, host: '${POD_IP}' },
      { port: 2, host: '::' },
    ],
  },
  {
    addresses: [
      { prefix: 'a' },
      { pattern: 'a' },
      { prefix: 'b', ingressPhase: 0, egressPhase: 0, enableFallback: true },
    ],
  },
  { autoLinks: [{ ...link, connection: 'b' }], connectors: [{ ...peer, name: 'b', routeContainer: true }] },
])('has no warning for case %#', async (spec) => {
  expect(await warningsOf(spec)).toEqual([]);
});

describe('a listener with no login', () => {
  const listeners = [{ port: 5672 }];

  it.each([
    [{ listeners }, ['listeners[0]: port 5672']],
    [{ listeners, users: 'none' }, ['listeners[0]: port 5672']],
    [
      { interRouterListeners: [{ port: 1 }], edgeListeners: [{ port: 2 }] },
      ['interRouterListeners[0]: port 1', 'edgeListeners[0]: port 2'],
    ],
    [{ listeners: [{ port: 5672, authenticatePeer: false }] }, []],
    [{ listeners: [{ port: 5672, authenticatePeer: true }] }, []],
    [{ listeners, hardened: true, sslProfiles: SUPPLIED }, []],
    [{ users: 'none' }, []],
  ])('is pointed out in %j', async (spec, expected) => {
    const events = (await plan(spec)).events.filter(({ reason }) => reason === 'OpenListener');
    expect(events.map(({ message }) => /^spec\.(.*) asks/.exec(message)[1])).toEqual(expected);
  });

  it('is not announced again', async () => {
    const { status, events } = await plan({ listeners });
    expect(events.filter(({ sent }) => !sent)).toHaveLength(1);
    expect((await plan({ listeners }, {}, status)).events.filter(({ sent }) => !sent)).toEqual([]);
  });
});
