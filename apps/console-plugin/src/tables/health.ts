import type { Feature } from './types.ts';

export type GroupBy = 'Node' | 'Namespace' | 'Workload';

export interface Variant {
  /** From a spec, it may be one that is not known. */
  readonly groupBy?: string;
  readonly thresholds: { readonly info?: string; readonly warning?: string; readonly critical?: string };
}

export interface HealthTemplate {
  readonly name: string;
  /** Its part of a recording rule's name. */
  readonly stem: string;
  readonly summary: string;
  /** What the value is, as the start of a sentence. */
  readonly measure: string;
  readonly needs?: Feature | 'kernelDrops';
  /** The variants that are recorded unless the spec says otherwise. */
  readonly defaults?: readonly Variant[];
  /** The one grouping that it has, beside the whole cluster. */
  readonly only?: GroupBy;
  readonly nodeLabel?: string;
  /** A rise over a baseline, which may pass 100%. */
  readonly trend?: true;
  /** Opens the matching flows. Without `filterDestination`, it filters on the side that the rule is about. */
  readonly link?: { readonly extraFilter: string; readonly backAndForth: boolean; readonly filterDestination?: true };
}

const EXTERNAL_DEFAULTS: readonly Variant[] = [
  { groupBy: 'Node', thresholds: { warning: '200' } },
  { groupBy: 'Namespace', thresholds: { info: '100', warning: '500' } },
];

export const HEALTH_TEMPLATES: readonly HealthTemplate[] = [
  {
    name: 'PacketDropsByKernel',
    stem: 'packet_drops_kernel',
    summary: 'Packets dropped in the kernel',
    measure: "The share of packets that the kernel's network stack discards",
    needs: 'kernelDrops',
    defaults: [
      { groupBy: 'Namespace', thresholds: { info: '10', warning: '20' } },
      { groupBy: 'Node', thresholds: { info: '5', warning: '15' } },
    ],
  },
  {
    name: 'PacketDropsByDevice',
    stem: 'packet_drops_device',
    summary: 'Packets dropped at network interfaces',
    measure: 'The share of packets that interfaces count as dropped, often because a queue is full',
    only: 'Node',
    nodeLabel: 'instance',
  },
  {
    name: 'IPsecErrors',
    stem: 'ipsec_errors',
    summary: 'IPsec failures',
    measure: 'The share of flows that IPsec fails to encrypt or decrypt',
    needs: 'ipsec',
  },
  {
    name: 'DNSErrors',
    stem: 'dns_errors',
    summary: 'DNS queries that fail',
    measure: 'The share of DNS responses with an error other than NXDOMAIN, such as SERVFAIL or REFUSED',
    needs: 'dnsTracking',
    link: { extraFilter: 'dns_flag_response_code!="NoError,NXDomain"', backAndForth: false, filterDestination: true },
  },
  {
    name: 'DNSNxDomain',
    stem: 'dns_nxdomain',
    summary: 'DNS queries for names that do not exist',
    measure: 'The share of DNS responses that are NXDOMAIN, which search domains inflate unless names end in a dot',
    needs: 'dnsTracking',
    defaults: [{ groupBy: 'Namespace', thresholds: { info: '10', warning: '80' } }],
    link: { extraFilter: 'dns_flag_response_code="NXDomain"', backAndForth: false, filterDestination: true },
  },
  {
    name: 'NetpolDenied',
    stem: 'netpol_denied',
    summary: 'Traffic denied by network policy',
    measure: 'The share of traffic that a network policy turns away',
    needs: 'networkEvents',
    defaults: [{ groupBy: 'Namespace', thresholds: { info: '5', warning: '10' } }],
  },
  {
    name: 'LatencyHighTrend',
    stem: 'tcp_latency_increase_p90',
    summary: 'TCP round trips getting slower',
    measure: 'How far the 90th percentile of TCP round-trip time is above its baseline',
    needs: 'flowRTT',
    defaults: [{ groupBy: 'Namespace', thresholds: { info: '100' } }],
    trend: true,
  },
  {
    name: 'ExternalEgressHighTrend',
    stem: 'external_egress',
    summary: 'More traffic leaving the cluster',
    measure: 'How far the rate of bytes sent to outside addresses is above its baseline',
    defaults: EXTERNAL_DEFAULTS,
    trend: true,
    link: { extraFilter: 'dst_subnet_label="",EXT:', backAndForth: true },
  },
  {
    name: 'ExternalIngressHighTrend',
    stem: 'external_ingress',
    summary: 'More traffic entering the cluster',
    measure: 'How far the rate of bytes received from outside addresses is above its baseline',
    defaults: EXTERNAL_DEFAULTS,
    trend: true,
    link: { extraFilter: 'src_subnet_label="",EXT:', backAndForth: true },
  },
  {
    name: 'Ingress5xxErrors',
    stem: 'ingress_5xx_errors',
    summary: 'Server errors at the ingress router',
    measure: 'The share of HTTP responses through the router that have a 5xx status',
    defaults: [{ groupBy: 'Namespace', thresholds: { info: '5', warning: '10' } }],
    only: 'Namespace',
  },
  {
    name: 'IngressHTTPLatencyTrend',
    stem: 'ingress_http_latency_increase_avg',
    summary: 'HTTP responses getting slower at the ingress router',
    measure: 'How far the mean response time through the router is above its baseline',
    defaults: [{ groupBy: 'Namespace', thresholds: { info: '100', warning: '200' } }],
    only: 'Namespace',
    trend: true,
  },
  {
    name: 'TLSInsecureVersion',
    stem: 'tls_insecure_version',
    summary: 'Outdated versions of TLS in use',
    measure: 'The share of TLS flows that use SSL, TLS 1.0 or TLS 1.1',
    needs: 'tlsTracking',
    link: { extraFilter: 'tls_version="TLS 1.0","TLS 1.1","SSL 2.0","SSL 3.0"', backAndForth: true },
  },
];
