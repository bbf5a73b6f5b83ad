import { Ingress } from '@flotilla/runtime/kinds';
import { describe, expect, it } from 'vitest';
import { ours, plan, SUPPLIED } from './fixtures.ts';
import { AlphaTLSRoute, HTTPRoute, Route, TLSRoute } from './kinds.ts';

const listeners = [
  { port: 1, http: true, expose: true },
  { port: 2, sslProfile: 'default', expose: true },
];
const base = { users: 'none', listeners, sslProfiles: SUPPLIED };
const gateway = { exposure: { kind: 'Gateway', gateways: [{ name: 'front' }] } };
const nginx = { ingressClassName: 'nginx' };
const ALL = [Route, HTTPRoute, TLSRoute, AlphaTLSRoute];
const exposed = ({ objects }) => objects.filter(({ kind }) => /Route|Ingress/.test(kind));
const stored = (kind, status?) => ours(kind.of({ metadata: { name: 'mesh-1' }, spec: {}, status }));

describe('the kind', () => {
  it.each([
    [{}, { serves: ALL }, undefined, ['Route', 'Route']],
    [nginx, { serves: ALL, objects: [stored(Ingress)] }, undefined, ['Ingress', 'Ingress']],
    [nginx, { serves: ALL, objects: [stored(Route)] }, undefined, ['Route', 'Route']],
    [nginx, { serves: ALL }, { exposedBy: 'Route' }, ['Route', 'Route']],
    [{ exposure: { kind: 'Ingress' } }, { serves: ALL }, { exposedBy: 'Route' }, ['Ingress', 'Ingress']],
    [{ exposure: { kind: 'None' } }, { serves: ALL }, undefined, []],
    [gateway, { serves: ALL }, undefined, ['HTTPRoute', 'TLSRoute']],
  ])('follows the spec, then what the mesh has (%#)', async (spec, world, status, kinds) => {
    expect(exposed(await plan({ ...base, ...spec }, world, status)).map(({ kind }) => kind)).toEqual(kinds);
  });

  it('is reported if its API is missing', async () => {
    const { problems } = await plan({ ...base, ...gateway }, { serves: [HTTPRoute] });
    expect(problems).toContainEqual(
      expect.objectContaining({ reason: 'ApiMissing', message: expect.stringContaining('TLSRoute mesh-2') }),
    );
  });

  it('may be the alpha TLSRoute', async () => {
    const world = { serves: [HTTPRoute, AlphaTLSRoute] };
    const route = (await plan({ ...base, ...gateway }, world)).find(AlphaTLSRoute);
    expect(route.spec).toMatchObject({
      parentRefs: [{ name: 'front' }],
      hostnames: ['mesh-2'],
      rules: [{ backendRefs: [{ name: 'mesh', port: 2 }] }],
    });
  });
});

it.each(['Route', 'Ingress', 'Gateway'])("a listener's labels and annotations reach its %s", async (kind) => {
  const own = { exposeLabels: { shard: 'a', application: 'other' }, exposeAnnotations: { timeout: '1h' } };
  const spec = { ...base, exposure: { ...gateway.exposure, kind }, listeners: [{ ...listeners[1], ...own }] };
  expect(exposed(await plan(spec, { serves: ALL }))).toMatchObject([
    { metadata: { labels: { shard: 'a', application: 'mesh' }, annotations: { timeout: '1h' } } },
  ]);
});

it.each([{}, { ingressDomain: 'apps.example' }])('long names give valid hosts that differ, under %j', async (spec) => {
  const long = [1, 2, 3].map((port) => ({ name: `${'x'.repeat(60)}${port}`, port, http: true, expose: true }));
  const hosts = exposed(await plan({ ...base, ...spec, listeners: long })).map(({ spec }) => spec.rules[0].host);
  expect(new Set(hosts).size).toBe(3);
  for (const host of hosts) expect(host).toMatch(/^[a-z][-a-z\d]{0,61}[a-z\d](\.apps\.example)?$/);
});

const verdict = (type, status) => ({ conditions: [{ type, status, reason: 'Taken', message: 'by another' }] });

it.each([
  [{}, stored(Route), []],
  [
    {},
    stored(Route, { ingress: [verdict('Admitted', 'False')] }),
    ['Route mesh-1 was not admitted: Taken: by another'],
  ],
  [{}, stored(Route, { ingress: [verdict('Admitted', 'False'), verdict('Admitted', 'True')] }), []],
  [
    gateway,
    stored(HTTPRoute, { parents: [verdict('Accepted', 'False')] }),
    ['HTTPRoute mesh-1 was not admitted: Taken: by another'],
  ],
])('a route that nobody admitted is a problem (%#)', async (spec, route, expected) => {
  const { problems } = await plan({ ...base, ...spec }, { serves: ALL, objects: [route] });
  expect(problems.flatMap(({ reason, message }) => (reason === 'RouteNotAdmitted' ? message : []))).toEqual(expected);
});
