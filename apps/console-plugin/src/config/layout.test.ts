import { ConfigMap } from '@flotilla/runtime/kinds';
import { expect, test } from 'vitest';
import { configFor, object } from '../fixtures.ts';

const RCODE = 'DnsFlagsResponseCode';
const PIPELINES = {
  old: { node_ingress_bytes_total: ['TLSVersion'], namespace_dns_latency_seconds: [RCODE] },
  new: { namespace_tls_flows_total: ['TLSVersion', 'TLSGroup'], namespace_dns_flows_total: [RCODE] },
  silent: { node_ingress_bytes_total: ['SrcK8S_HostName'] },
};

function configWith(release, pipeline, { features = ['TLSTracking', 'DNSTracking'], metrics, name } = {}) {
  const defined = Object.entries(PIPELINES[pipeline] ?? {}).map(([name, labels]) => ({ name, labels }));
  const data = { 'config.json': JSON.stringify({ parameters: [{ encode: { prom: { metrics: defined } } }] }) };
  const objects = pipeline ? [object(ConfigMap, name ?? 'flowlogs-pipeline-config-dynamic', { data })] : [];
  const flags = { standaloneImage: `console:v${release}-community` };
  return configFor({ agent: { ebpf: { features } }, processor: { metrics } }, { flags, objects });
}

const enabledWith = (label, { prometheus }) =>
  prometheus.metrics.filter(({ enabled, labels }) => enabled && labels.includes(label)).map(({ name }) => name);

test.each([
  ['1.11.3', undefined, {}, 'TLSCurve', 'tls_curve'],
  ['1.11.4', undefined, {}, 'TLSGroup', 'tls_group'],
  ['1.12.0', 'silent', {}, 'TLSGroup', 'tls_group'],
  ['1.12.0', 'old', {}, 'TLSCurve', 'tls_group'],
  ['1.12.0', 'old', { name: 'flowlogs-pipeline-transformer-config-dynamic' }, 'TLSCurve', 'tls_group'],
  ['1.11.3', 'new', {}, 'TLSGroup', 'tls_curve'],
  ['1.11.3', undefined, { metrics: { additionalIncludeList: ['namespace_tls_flows_total'] } }, 'TLSGroup', 'tls_curve'],
])('console %s, pipeline %s, %j: the field is %s and its filter %s', async (release, pipeline, rest, field, filter) => {
  const config = await configWith(release, pipeline, rest);
  const { columns, filters, fields } = config.frontend;
  expect(columns.filter(({ id }) => /TLS(Curve|Group)/.test(id))).toMatchObject([{ id: field, field, filter }]);
  expect(filters.map(({ id }) => id)).toContain(filter);
  expect(fields.map(({ name }) => name).filter((name) => /TLS(Curve|Group)/.test(name))).toEqual([field]);
  expect(enabledWith('TLSVersion', config)[0]).toBe(
    field === 'TLSGroup' ? 'netobserv_namespace_tls_flows_total' : 'netobserv_node_egress_bytes_total',
  );
});

test.each([
  ['1.12.0', undefined, ['dns_latency_seconds']],
  ['1.12.0', 'new', []],
  ['2.0.2', undefined, ['dns_flows_total']],
  ['2.0.2', 'old', ['dns_latency_seconds', 'dns_latency_seconds_count']],
])('console %s, pipeline %s: response codes come from %j', async (release, pipeline, names) => {
  const config = await configWith(release, pipeline);
  expect(enabledWith(RCODE, config)).toEqual(names.map((name) => `netobserv_namespace_${name}`));
  expect(enabledWith('SrcK8S_Namespace', config)).toContain('netobserv_namespace_dns_latency_seconds');
});

test('an upgrade of the pipeline changes nothing for features that are off', async () => {
  const [before, after] = await Promise.all(['old', 'new'].map((one) => configWith('1.11.3', one, { features: [] })));
  expect(after).toEqual(before);
});

test('TLSInsecureVersion is described to the health page once it is recorded', async () => {
  const variants = [{ thresholds: { warning: '5' } }];
  const metrics = { healthRules: [{ template: 'TLSInsecureVersion', mode: 'Recording', variants }] };
  const { frontend } = await configWith('1.12.0', undefined, { metrics });
  expect(Object.keys(frontend.recordingAnnotations)).toContain('netobserv:health:tls_insecure_version:rate2m');
});

test.each([
  [{ autoDetect: false }, false],
  [{ autoDetect: true, openShiftAutoDetect: false }, true],
])('with subnetLabels %j, showing them is %s', async (subnetLabels, isShown) => {
  const { frontend } = await configFor({ processor: { subnetLabels } });
  expect(frontend.features.includes('subnetLabels')).toBe(isShown);
});
