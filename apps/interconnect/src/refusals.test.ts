import { runPlan } from '@flotilla/runtime/testing';
import { expect, it } from 'vitest';
import { OPEN_LISTENERS, controller, plan, resource } from './fixtures.ts';

const peer = { host: 'peer', port: 1 };
const edge = { deploymentPlan: { role: 'edge' } };
const skupper = { deploymentPlan: { router: 'skupper-router' } };
const prefix = (prefix) => ({ addresses: [{ prefix }] });

it.each([
  ['deploymentPlan.placement', { deploymentPlan: { placement: 'Node' } }],
  ['deploymentPlan.serviceType', { deploymentPlan: { serviceType: 'ExternalName' } }],
  ['deploymentPlan.size', { deploymentPlan: { size: 0 } }],
  ['deploymentPlan.livenessPort', { deploymentPlan: { livenessPort: 65536 } }],
  ['deploymentPlan.livenessPort', { deploymentPlan: { livenessPort: 8080 } }],
  ['deploymentPlan.resources.limits.cpu', { deploymentPlan: { resources: { limits: { cpu: 'lots' } } } }],
  ['listeners', { listeners: [] }],
  ['listeners[0].port', { listeners: [{}] }],
  ['listeners[0].port', { listeners: [{ port: 0 }] }],
  ['listeners[0].port', { listeners: [{ port: 8888 }] }],
  ['listeners[0].port', { listeners: [{ port: 55672 }] }],
  ['edgeListeners[0].port', { listeners: [{ port: 1 }], edgeListeners: [{ port: 1 }] }],
  ['listeners[1].name', { listeners: [{ port: 1 }, { name: '1', port: 2 }] }],
  ['listeners[1].name', { listeners: [{ port: 1 }, { name: 'port-1', port: 2 }] }],
  ['listeners[0].name', { listeners: [{ name: 'default', port: 1, sslProfile: 'default' }] }],
  ['connectors[0].name', { listeners: [{ name: 'a', port: 1 }], connectors: [{ ...peer, name: 'a' }] }],
  ['connectors[0].name', { connectors: [{ ...peer, name: 'health-and-stats' }] }],
  ['connectors[0].host', { connectors: [{ host: '', port: 1 }] }],
  ['connectors[0].saslUsername', { connectors: [{ ...peer, saslUsername: 'DOMAIN\\user' }] }],
  ['connectors[0].saslPasswordSecret.key', { connectors: [{ ...peer, saslPasswordSecret: { name: 'a', key: '..' } }] }],
  ['edgeConnectors[0].sslProfile', { edgeConnectors: [{ ...peer, sslProfile: 'typo' }] }],
  ['interRouterListeners', { ...edge, interRouterListeners: [{ port: 1 }] }],
  ['edgeListeners', { ...edge, edgeListeners: [{ port: 1 }] }],
  ['interRouterConnectors', { ...edge, interRouterConnectors: [peer] }],
  ['addresses[0]', { addresses: [{ prefix: '' }] }],
  ['addresses[0]', { addresses: [{ prefix: 'a', pattern: 'b' }] }],
  ['linkRoutes[0]', { linkRoutes: [{ direction: 'in' }] }],
  ['linkRoutes[0].direction', { linkRoutes: [{ prefix: 'a' }] }],
  ['autoLinks[0]', { autoLinks: [{ address: 'a', direction: 'in', connection: 'b', containerId: 'c' }] }],
  ['addresses[0].pattern', { addresses: [{ pattern: 'a b' }] }],
  ...['a\nb', 'a\tb', 'a\u0085', 'a"', 'a\\', 'a#', '{a', 'a}', '${}', '${a b}', '${a}}', ' '].map((text) => [
    'addresses[0].prefix',
    prefix(text),
  ]),
  ['addresses', prefix('é'.repeat(61 * 1024))],
  ['sslProfiles[0].name', { sslProfiles: [{ name: 'a/b', credentials: 'own' }] }],
  ['sslProfiles[0].name', { sslProfiles: [{ name: '..', credentials: 'own' }] }],
  ['sslProfiles[0].name', { sslProfiles: [{ name: 'No_Secret_Name' }] }],
  ['sslProfiles[0].credentials', { sslProfiles: [{ name: 'p', credentials: '../own' }] }],
  [
    'sslProfiles[0].credentials',
    { sslProfiles: [{ name: 'p', credentials: 'mesh-selfsigned', generateCredentials: true }] },
  ],
  ['connectors[1]', { connectors: [peer, peer] }],
  ['interRouterConnectors[0]', { connectors: [peer], interRouterConnectors: [peer] }],
  ...['log/DEFAULT', 'self', 'listener/0.0.0.0:55672', 'router.config.address/4'].map((name) => [
    'listeners[0].name',
    { listeners: [{ name, port: 1 }] },
  ]),
  ['connectors[0].name', { listeners: [{ name: 'a', port: 1 }], connectors: [{ ...peer, name: 'a ' }] }],
  ['listeners[0].host', { listeners: [{ port: 1, host: 'amqp.example' }] }],
  ['listeners[0].requireSsl', { listeners: [{ port: 1, requireSsl: true }] }],
  ['deploymentPlan.discovery', { deploymentPlan: { placement: 'Every', discovery: 'Names' } }],
  ['deploymentPlan.env[0].name', { deploymentPlan: { env: [{ name: 'QDROUTERD_CONF' }] } }],
  ['deploymentPlan.volumes[0].name', { deploymentPlan: { volumes: [{ name: 'sasl-users' }] } }],
  ['deploymentPlan.volumeMounts[0].name', { deploymentPlan: { volumeMounts: [{ name: 'a', mountPath: '/a' }] } }],
  [
    'deploymentPlan.volumeMounts[0].mountPath',
    { deploymentPlan: { volumes: [{ name: 'a' }], volumeMounts: [{ name: 'a', mountPath: '/etc/sasl2/' }] } },
  ],
  ['networkPolicy.clients[0]', { networkPolicy: { clients: [{}] } }],
  ['networkPolicy.metrics[0]', { networkPolicy: { metrics: [{ podSelector: {}, ipBlock: { cidr: '::/0' } }] } }],
  ['networkPolicy.routers[0].ipBlock.cidr', { networkPolicy: { routers: [{ ipBlock: { cidr: '10.0.0.9' } }] } }],
  ['networkPolicy.clients[0].podSelector', { networkPolicy: { clients: [{ podSelector: { app: 'shop' } }] } }],
  ['deploymentPlan.serviceLabels', { deploymentPlan: { serviceLabels: { team: 'Two words' } } }],
  ['deploymentPlan.ipFamilies', { deploymentPlan: { ipFamilies: ['IPv6', 'IPv4'] } }],
  ['exposure.gateways', { exposure: { kind: 'Gateway' } }],
  ['ingressDomain', { ...OPEN_LISTENERS, ingressDomain: `${'a'.repeat(64)}.example` }],
  ['ingressDomain', { ...OPEN_LISTENERS, ingressDomain: `${'a.'.repeat(120)}example` }],
  [
    'connectors[0].saslPasswordSecret',
    { connectors: [{ host: 'b', port: 1, saslPasswordSecret: { name: 'a', key: 'b' } }] },
  ],
  ['users', { users: 'mesh-router-login' }],
  ['sslProfiles', { sslProfiles: [{ name: 'p', credentials: 'mesh-router-login', generateCredentials: true }] }],
  ['linkRoutes', { ...skupper, linkRoutes: [{ prefix: 'a', direction: 'in' }] }],
  ['addresses[0].waypoint', { ...skupper, addresses: [{ prefix: 'a', waypoint: true, enableFallback: false }] }],
  ['autoLinks[0].phase', { ...skupper, autoLinks: [{ address: 'a', direction: 'in', phase: 0 }] }],
  ['deploymentPlan.logLevel', { deploymentPlan: { router: 'skupper-router', logLevel: 'trace' } }],
  ['connectors[0].sslProfile', { ...skupper, connectors: [{ ...peer, sslProfile: 'default' }] }],
  ['users', { users: 'Not a name' }],
  ['users', { users: 'mesh-p-credentials', sslProfiles: [{ name: 'p' }] }],
  ['certificates.duration', { certificates: { duration: '90d' } }],
  ['certificates.caDuration', { certificates: { caDuration: '-1h' } }],
])('refuses spec.%s and touches nothing (%#)', async (field, spec) => {
  const { problems, children, status } = await plan(spec);
  expect(problems).toMatchObject([{ state: 'stalled', reason: 'InvalidSpec', field: `spec.${field}` }]);
  expect(children).toBeUndefined();
  expect(status).toMatchObject({ phase: 'Failed', pods: [], revNumber: '7' });
});

it.each(['1mesh', 'a.b'])('refuses the name %s, which no Service can have', async (name) => {
  const { problems } = await runPlan(controller, { ...resource, metadata: { ...resource.metadata, name }, spec: {} });
  expect(problems).toMatchObject([{ field: 'metadata.name' }]);
});

it('gives few and short messages, however many faults there are', async () => {
  const name = 'n'.repeat(1000);
  const { problems } = await plan({ connectors: Array.from({ length: 100 }, () => ({ ...peer, name })) });
  expect(problems).toHaveLength(21);
  expect(problems.at(-1).message).toContain('79 more');
  expect(Math.max(...problems.map(({ message }) => message.length))).toBeLessThan(500);
});

it('says when the other party to a clash is a default', async () => {
  const { problems } = await plan({ listeners: [{ port: 45672 }] });
  expect(problems[0].message).toBe(
    'spec.listeners[0].port: the port 45672 is already used by the default of spec.edgeListeners[0]',
  );
});

it.each([
  prefix('$coordinator'),
  prefix('${POD_NAMESPACE}/$(A)/$$'),
  prefix('x'.repeat(119 * 1024)),
  { addresses: [{ pattern: '#' }] },
  {
    networkPolicy: {
      clients: [
        { podSelector: {}, namespaceSelector: { matchExpressions: [{ key: 'a.example/b', operator: 'Exists' }] } },
      ],
    },
  },
  { connectors: [peer, { ...peer, name: 'second' }] },
  { ...edge, secureDefaults: true, interRouterListeners: [], edgeConnectors: [peer] },
  { sslProfiles: [{ name: 'Own_Secret', credentials: 'own' }] },
  { autoLinks: [{ address: 'a', direction: 'in' }] },
])('accepts case %#', async (spec) => {
  const { problems, children } = await plan(spec);
  expect(problems.filter(({ state }) => state === 'stalled')).toEqual([]);
  expect(children).toBeDefined();
});
