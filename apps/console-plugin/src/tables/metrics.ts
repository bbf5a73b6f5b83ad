import type { Change } from '../release.ts';
import type { Feature, Layout } from './types.ts';

const GRAINS = ['node', 'namespace', 'workload'] as const;
type Grain = (typeof GRAINS)[number];

/** For what only some releases have. */
export interface Only {
  readonly pipeline?: Partial<Layout>;
  /** An earlier backend would misread it. */
  readonly backend?: Change;
}

export interface MetricDefinition extends Only {
  readonly name: string;
  readonly grain: Grain;
  readonly type: 'Counter' | 'counter' | 'Gauge' | 'Histogram';
  readonly valueField?: string;
  readonly direction?: 'Egress' | 'Ingress';
  readonly extraLabels?: readonly string[];
  readonly needs?: Feature | 'sampledByRule';
}

const DROP = {
  type: 'Counter',
  extraLabels: ['PktDropLatestState', 'PktDropLatestDropCause'],
  needs: 'pktDrop',
} as const;

const DNS_LATENCY = {
  name: 'dns_latency_seconds',
  type: 'Histogram',
  valueField: 'DnsLatencyMs',
  needs: 'dnsTracking',
} as const;
const DNS_COUNT = { type: 'Counter', needs: 'dnsTracking', backend: 'dnsFlows' } as const;
const RCODE = 'DnsFlagsResponseCode';

/**
 * The backend answers a query from the first enabled metric that fits, and any counter without a `valueField` fits a
 * count of flows. So plain flows come before the families that count only some, and within a family the grain with the
 * fewest series comes first.
 */
const FAMILIES: readonly (readonly Omit<MetricDefinition, 'grain'>[])[] = [
  [
    { name: 'egress_bytes_total', type: 'Counter', valueField: 'Bytes', direction: 'Egress' },
    { name: 'ingress_bytes_total', type: 'Counter', valueField: 'Bytes', direction: 'Ingress' },
    { name: 'egress_packets_total', type: 'Counter', valueField: 'Packets', direction: 'Egress' },
    { name: 'ingress_packets_total', type: 'Counter', valueField: 'Packets', direction: 'Ingress' },
    { name: 'sampling', type: 'Gauge', valueField: 'Sampling', needs: 'sampledByRule' },
    { name: 'flows_total', type: 'counter' },
  ],
  [{ name: 'rtt_seconds', type: 'Histogram', valueField: 'TimeFlowRttNs', needs: 'flowRTT' }],
  [
    { name: 'drop_packets_total', valueField: 'PktDropPackets', ...DROP },
    { name: 'drop_bytes_total', valueField: 'PktDropBytes', ...DROP },
  ],
  [
    { ...DNS_LATENCY, extraLabels: [RCODE], pipeline: { dnsFlows: false } },
    { ...DNS_LATENCY, pipeline: { dnsFlows: true } },
  ],
  [
    { ...DNS_COUNT, name: 'dns_flows_total', extraLabels: [RCODE, 'DnsName'], pipeline: { dnsFlows: true } },
    // An earlier backend derives this entry itself.
    {
      ...DNS_COUNT,
      name: 'dns_latency_seconds_count',
      valueField: 'DnsFlows',
      extraLabels: [RCODE],
      pipeline: { dnsFlows: false },
    },
  ],
  [
    {
      name: 'network_policy_events_total',
      type: 'counter',
      extraLabels: ['Type', 'Namespace', 'Name', 'Action', 'Direction'].map((part) => `NetworkEvents>${part}`),
      needs: 'networkEvents',
    },
  ],
  [
    {
      name: 'tls_flows_total',
      type: 'Counter',
      extraLabels: ['TLSVersion', 'TLSCipherSuite', 'TLSGroup'],
      needs: 'tlsTracking',
      pipeline: { tlsGroup: true },
    },
  ],
  [{ name: 'ipsec_flows_total', type: 'Counter', extraLabels: ['IPSecStatus'], needs: 'ipsec' }],
];

export const METRICS: readonly MetricDefinition[] = [
  ...FAMILIES.flatMap((family) =>
    GRAINS.flatMap((grain) => family.map((metric) => ({ ...metric, grain, name: `${grain}_${metric.name}` }))),
  ),
  { name: 'node_to_node_ingress_flows_total', grain: 'node', type: 'Counter' },
];

interface LabelSet extends Only {
  readonly labels: readonly string[];
  readonly needs?: Feature;
}

const pairs = (...labels: string[]): string[] => labels.flatMap((label) => [`Src${label}`, `Dst${label}`]);

const COMMON: readonly LabelSet[] = [
  { labels: ['K8S_ClusterName'], needs: 'multiCluster' },
  { labels: pairs('K8S_Zone'), needs: 'zones' },
  { labels: ['TLSVersion'], needs: 'tlsTracking', pipeline: { tlsGroup: false } },
];
const NAMESPACE: LabelSet = { labels: [...pairs('K8S_Namespace'), 'K8S_FlowLayer', ...pairs('SubnetLabel')] };

export const GRAIN_LABELS: Readonly<Record<Grain, readonly LabelSet[]>> = {
  node: [...COMMON, { labels: pairs('K8S_HostName') }],
  namespace: [...COMMON, NAMESPACE],
  workload: [
    ...COMMON,
    NAMESPACE,
    { labels: pairs('K8S_NetworkName'), needs: 'multiNetworks' },
    { labels: pairs('K8S_OwnerName', 'K8S_OwnerType', 'K8S_Type') },
  ],
};

/** What the pipeline produces when `includeList` is unset. */
export const DEFAULT_METRICS = {
  always: [
    'node_ingress_bytes_total',
    'node_egress_bytes_total',
    'node_ingress_packets_total',
    'node_drop_packets_total',
    'node_ipsec_flows_total',
    'node_to_node_ingress_flows_total',
    'workload_sampling',
    'workload_ingress_bytes_total',
    'workload_egress_bytes_total',
    'namespace_network_policy_events_total',
  ],
  withLoki: [
    'namespace_flows_total',
    'namespace_ingress_packets_total',
    'namespace_drop_packets_total',
    'namespace_rtt_seconds',
    'namespace_dns_latency_seconds',
    'namespace_dns_flows_total',
    'namespace_tls_flows_total',
  ],
  withoutLoki: [
    'workload_flows_total',
    'workload_ingress_packets_total',
    'workload_egress_packets_total',
    'workload_drop_bytes_total',
    'workload_drop_packets_total',
    'workload_rtt_seconds',
    'workload_dns_latency_seconds',
    'workload_dns_flows_total',
    'workload_tls_flows_total',
  ],
};
