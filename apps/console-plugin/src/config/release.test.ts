import { expect, test } from 'vitest';
import { configFor } from '../fixtures.ts';

const agent = { ebpf: { features: ['TLSTracking'] } };

async function tlsIn(tag, metrics = {}) {
  const flags = { standaloneImage: `example.com/console${tag}` };
  const { prometheus, frontend } = await configFor({ agent, processor: { metrics } }, { flags });
  const labelled = prometheus.metrics.filter(({ enabled, labels }) => enabled && labels.includes('TLSVersion'));
  return {
    metrics: labelled.map(({ name }) => name),
    column: frontend.columns.find(({ filter }) => filter === 'tls_curve').field,
    fields: frontend.fields.map(({ name }) => name).filter((name) => /TLS(Curve|Group)/.test(name)),
  };
}

test.each([':v1.11.3-community', ':v1.9.2', ':main', ''])(
  'with the image tag "%s", flows are those of 1.11',
  async (tag) => {
    expect(await tlsIn(tag)).toEqual({
      metrics: expect.arrayContaining(['netobserv_node_ingress_bytes_total']),
      column: 'TLSCurve',
      fields: ['TLSCurve'],
    });
  },
);

test.each([
  [':v1.12.0-community', {}],
  [':v1.11.4-community', {}],
  [':v1.12.0@sha256:1234', {}],
  [':2.0', {}],
  [':v1.11.3-community', { additionalIncludeList: ['namespace_tls_flows_total'] }],
  [':main', { includeList: ['node_ingress_bytes_total', 'namespace_tls_flows_total'] }],
])('with the image tag "%s" and the metrics %j, flows are those of 1.12', async (tag, metrics) => {
  expect(await tlsIn(tag, metrics)).toEqual({
    metrics: ['netobserv_namespace_tls_flows_total'],
    column: 'TLSGroup',
    fields: ['TLSGroup'],
  });
});

test('a later backend is told its mode', async () => {
  const flags = { standaloneImage: 'example.com/console:v1.11.5-community' };
  expect((await configFor({}, { flags })).consoleMode).toBe('Standalone');
  expect((await configFor({})).consoleMode).toBeUndefined();
});
