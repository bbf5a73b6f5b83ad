import { describe, expect, test } from 'vitest';
import { configFor, planFor } from '../fixtures.ts';

const frontendFor = async (spec, world) => (await configFor(spec, world)).frontend;
const agent = (features, privileged = false) => ({ agent: { ebpf: { features, privileged } } });

test.each([
  [agent(['PacketDrop']), 'subnetLabels'],
  [agent(['PacketDrop', 'EbpfManager']), 'pktDrop subnetLabels'],
  [agent(['PacketDrop'], true), 'pktDrop multiNetworks subnetLabels'],
  [
    agent(['TLSTracking', 'IPSec', 'UDNMapping', 'PacketTranslation', 'NetworkEvents', 'FlowRTT', 'DNSTracking']),
    'pktDrop dnsTracking flowRTT networkEvents packetTranslation udnMapping multiNetworks ipsec tlsTracking subnetLabels',
  ],
  [
    {
      processor: {
        advanced: { secondaryNetworks: [{}] },
        addZone: true,
        multiClusterDeployment: true,
        subnetLabels: { openShiftAutoDetect: false },
      },
    },
    'multiNetworks multiCluster zones',
  ],
  [{ processor: { subnetLabels: { openShiftAutoDetect: false, customLabels: [{}] } } }, 'subnetLabels'],
])('features of %j', async (spec, features) => {
  expect((await frontendFor(spec)).features.join(' ')).toBe(features);
});

test.each([
  ['Conversations', ['newConnection', 'heartbeat', 'endConnection']],
  ['EndedConversations', ['endConnection']],
  ['All', ['flowLog', 'newConnection', 'heartbeat', 'endConnection']],
])('record types of %s', async (logTypes, recordTypes) => {
  expect((await frontendFor({ processor: { logTypes } })).recordTypes).toEqual(recordTypes);
});

test('zero, false and an empty list are settings, not gaps', async () => {
  const spec = {
    agent: { ebpf: { sampling: 0 } },
    consolePlugin: { quickFilters: [], portNaming: { enable: false, portNames: { 80: 'no' } } },
  };
  expect(await frontendFor(spec)).toMatchObject({
    sampling: 0,
    quickFilters: [],
    portNaming: { enable: false, portNames: { 80: 'no' } },
  });
});

test('the tables are whole, and refer only to each other', async () => {
  const { columns, filters, fields, scopes, quickFilters } = await frontendFor({
    ...agent([], true),
    processor: { addZone: true, multiClusterDeployment: true },
  });
  const [columnIds, filterIds, fieldIds, scopeIds] = [columns, filters, fields, scopes].map(
    (table) => new Set(table.map(({ id, name }) => id ?? name)),
  );
  expect([columnIds.size, filterIds.size, fieldIds.size, scopeIds.size]).toEqual([92, 70, 68, 7]);
  const unknown = (ids, names) => names.flat().filter((name) => name !== undefined && !ids.has(name));
  expect(
    unknown(
      filterIds,
      [...columns, ...scopes].map((entry) => entry.filters ?? entry.filter),
    ),
  ).toEqual(['type']); // The record type is chosen in the query options, not in the filter menu.
  expect(
    unknown(
      filterIds,
      quickFilters.map(({ filter }) => Object.keys(filter)),
    ),
  ).toEqual([]);
  expect(
    unknown(fieldIds, [
      ...columns.map((column) => column.fields ?? column.field),
      ...scopes.map(({ labels }) => labels),
    ]),
  ).toEqual([]);
  expect(scopes.filter(({ shortName }) => !/^[A-Za-z]{2,4}$/.test(shortName))).toEqual([]);
});

test('columns and filters link to their documentation, each under the key that the backend reads', async () => {
  const { columns, filters } = await frontendFor({});
  const links = [...columns.map(({ docURL }) => docURL), ...filters.map(({ docUrl }) => docUrl)].filter(Boolean);
  expect(links.map((link) => new URL(link).protocol)).toEqual(Array(15).fill('https:'));
});

describe('without Loki', () => {
  const spec = (includeList) => ({
    ...agent([], true),
    loki: { enable: false },
    processor: { multiClusterDeployment: true, metrics: { includeList } },
  });

  test.each([
    [
      undefined,
      [
        'cluster',
        'network',
        'host clusters',
        'namespace clusters networks',
        'owner clusters clusters+namespaces namespaces networks networks+namespaces',
      ],
      'resource.',
    ],
    [
      ['namespace_egress_packets_total', 'node_flows_total'],
      ['cluster', 'namespace clusters'],
      'network, host, owner, resource.',
    ],
    [[], [], 'cluster, network, host, namespace, owner, resource.'],
  ])('includeList %j leaves the scopes that one traffic metric answers', async (includeList, staying, dropped) => {
    const { scopes } = await frontendFor(spec(includeList));
    expect(scopes.map(({ id, groups = [] }) => [id, ...groups].join(' '))).toEqual(staying);
    expect(
      (await planFor(spec(includeList))).events.find(({ reason }) => reason === 'ScopesDropped').message,
    ).toContain(`scopes: ${dropped}`);
  });
});

describe('built-in health rules', () => {
  async function health(spec) {
    const entries = Object.entries((await frontendFor(spec)).recordingAnnotations);
    return Object.fromEntries(
      entries.map(([name, value]) => [
        name.replace(/^netobserv:health:(.*):rate2m$/, '$1'),
        JSON.parse(value.netobserv_io_network_health),
      ]),
    );
  }
  const withRules = (healthRules, disableAlerts) => ({
    ...agent(['DNSTracking']),
    processor: { metrics: { healthRules, disableAlerts } },
  });
  const stems = (rules) => [...new Set(Object.keys(rules).map((name) => name.split(':')[0]))].join(' ');
  const always = 'external_egress external_ingress ingress_5xx_errors ingress_http_latency_increase_avg';

  test.each([
    [{}, always],
    [agent(['NetworkEvents', 'FlowRTT', 'IPSec']), `netpol_denied tcp_latency_increase_p90 ${always}`],
    [agent(['PacketDrop', 'DNSTracking'], true), `packet_drops_kernel dns_nxdomain ${always}`],
    [
      withRules([{ template: 'DNSNxDomain', variants: [{ thresholds: {} }] }], ['ExternalEgressHighTrend']),
      always.replace('external_egress ', ''),
    ],
  ])('of %j', async (spec, expected) => {
    expect(stems(await health(spec))).toBe(expected);
  });

  test('each links to the runbook of its template', async () => {
    const { recordingAnnotations } = await frontendFor(agent(['DNSTracking']));
    expect(Object.values(recordingAnnotations).filter(({ runbook_url }) => !runbook_url)).toEqual([]);
    expect(recordingAnnotations['netobserv:health:dns_nxdomain:namespace:src:rate2m'].runbook_url).toBe(
      'https://github.com/openshift/runbooks/blob/master/alerts/network-observability-operator/DNSNxDomain.md',
    );
  });

  test('a trend has an upper bound, and a link follows the side of its rule', async () => {
    const rules = await health({});
    const trafficLink = { extraFilter: 'dst_subnet_label="",EXT:', backAndForth: true, filterDestination: false };
    expect(rules['external_egress:node:src']).toEqual({
      recordingThresholds: { warning: '200' },
      unit: '%',
      nodeLabels: ['node'],
      upperBound: '1000',
      trafficLink,
    });
    expect(rules['external_egress:namespace:dst']).toMatchObject({
      upperBound: '2500',
      namespaceLabels: ['namespace'],
      trafficLink: { filterDestination: true },
    });
  });

  test("entries replace a template's default, variant by variant", async () => {
    const thresholds = { critical: '7.5', info: '' };
    const spec = withRules([
      { template: 'DNSErrors', variants: [{ thresholds }, { thresholds, mode: 'Recording', groupBy: 'Workload' }] },
      {
        template: 'ExternalEgressHighTrend',
        mode: 'Recording',
        variants: [
          { thresholds, groupBy: '' },
          { thresholds, groupBy: 'Node', mode: 'Alert' },
          { thresholds, groupBy: 'Zone' },
        ],
      },
      {
        template: 'PacketDropsByDevice',
        mode: 'Recording',
        variants: [
          { thresholds, groupBy: 'Node' },
          { thresholds, groupBy: 'Namespace' },
        ],
      },
    ]);
    const rules = await health(spec);
    expect(Object.keys(rules).filter((name) => /dns_errors|egress|device/.test(name))).toEqual([
      'packet_drops_device:node:src',
      'packet_drops_device:node:dst',
      'dns_errors:workload:src',
      'dns_errors:workload:dst',
      'external_egress',
    ]);
    expect(rules['dns_errors:workload:src']).toEqual({
      recordingThresholds: { critical: '7.5' },
      unit: '%',
      namespaceLabels: ['namespace'],
      workloadLabels: ['workload'],
      kindLabels: ['kind'],
      trafficLink: {
        extraFilter: 'dns_flag_response_code!="NoError,NXDomain"',
        backAndForth: false,
        filterDestination: true,
      },
    });
    expect(rules.external_egress.upperBound).toBe('100');
    expect(rules['packet_drops_device:node:dst'].nodeLabels).toEqual(['instance']);
    expect((await planFor(spec)).events.at(-1).message).toContain(
      'PacketDropsByDevice by Namespace, ExternalEgressHighTrend by Zone',
    );
  });
});
