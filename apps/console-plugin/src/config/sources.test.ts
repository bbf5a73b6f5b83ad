import { describe, expect, test } from 'vitest';
import { configFor, OPENSHIFT } from '../fixtures.ts';
import { ConsolePlugin } from '../kinds.ts';

const TOKEN = '/var/run/secrets/tokens/netobserv-plugin';
const ca = (certFile) => ({ enable: true, caCert: { name: 'ca', certFile } });
const userCert = { name: 'client', certFile: 'c.crt', certKey: 'c.key' };
const usual = { url: 'http://loki:3100/', tenantID: 'netobserv' };
const trusting = { caPath: '/var/loki-certs-ca/x.pem', statusCaPath: '/var/loki-certs-ca/x.pem' };

describe('loki', () => {
  test.each([
    [{}, usual],
    [
      { monolithic: { url: 'https://a', tenantID: '', tls: { ...ca('x.pem'), userCert } } },
      { url: 'https://a', ...trusting },
    ],
    [{ monolithic: { url: 'https://a', tenantID: 'b', tls: ca('x.pem'), installDemoLoki: true } }, usual],
    [{ monolithic: { tls: { ...ca('x.pem'), enable: false, insecureSkipVerify: true } } }, usual],
    [
      { mode: 'Microservices', microservices: { tls: { ...ca('x.pem'), insecureSkipVerify: true } } },
      { ...usual, url: 'http://loki-query-frontend:3100/', skipTls: true, statusSkipTls: true },
    ],
    [
      { mode: 'Microservices', microservices: { querierUrl: usual.url, tls: ca('x.pem') } },
      { ...usual, ...trusting },
    ],
    [
      { mode: 'Manual', manual: { tls: ca('x.pem') } },
      { ...usual, ...trusting },
    ],
    [
      { mode: 'Manual', manual: { tls: ca('x.pem'), statusUrl: usual.url } },
      { ...usual, ...trusting },
    ],
    [
      { mode: 'Manual', manual: { tls: ca('x.pem'), statusUrl: 'https://s' } },
      { ...usual, caPath: trusting.caPath, statusUrl: 'https://s' },
    ],
    [
      { mode: 'Manual', manual: { tls: ca('x.pem'), statusTls: ca('s.pem') } },
      { ...usual, ...trusting, statusCaPath: '/var/loki-status-certs-ca/s.pem' },
    ],
    [
      { mode: 'Manual', manual: { statusUrl: usual.url, authToken: 'Forward' } },
      { ...usual, forwardUserToken: true },
    ],
    [
      { mode: 'Manual', manual: { statusUrl: 'https://s', authToken: 'Host' } },
      { ...usual, statusUrl: 'https://s', tokenPath: TOKEN },
    ],
    [
      { mode: 'Manual', manual: { statusTls: { ...ca('s.pem'), userCert, insecureSkipVerify: true } } },
      { ...usual, statusSkipTls: true },
    ],
    [
      { mode: 'Manual', manual: { statusTls: { enable: true, userCert } } },
      {
        ...usual,
        statusUserCertPath: '/var/loki-status-certs-user/c.crt',
        statusUserKeyPath: '/var/loki-status-certs-user/c.key',
      },
    ],
    [
      { mode: 'LokiStack', lokiStack: { name: 'flows' } },
      {
        url: 'https://flows-gateway-http.netobserv.svc.cluster.local.:8080/api/logs/v1/network/',
        tenantID: 'network',
        forwardUserToken: true,
        status: 'pending',
        caPath: '/var/loki-certs-ca/service-ca.crt',
        statusCaPath: '/var/loki-certs-ca/service-ca.crt',
      },
    ],
  ])('%j', async (loki, expected) => {
    expect((await configFor({ loki })).loki).toEqual({ ...expected, timeout: '30s', labels: expect.any(Array) });
  });

  test('labels follow the features, less the excluded ones', async () => {
    const { loki } = await configFor({
      loki: { advanced: { excludeLabels: ['DstK8S_Zone'] } },
      agent: { ebpf: { features: ['UDNMapping'] } },
      processor: { logTypes: 'All', addZone: true, multiClusterDeployment: true },
    });
    expect(loki.labels.slice(7)).toEqual(['FlowDirection', '_RecordType', 'K8S_ClusterName', 'SrcK8S_Zone', 'UdnId']);
  });
});

describe('prometheus', () => {
  const manual = { url: 'https://p', tls: ca('p.pem'), alertManager: { url: 'https://am', tls: ca('am.pem') } };
  const own = { url: 'https://p', caPath: '/var/prom-certs-ca/p.pem' };
  const thanos = 'https://thanos-querier.openshift-monitoring.svc.cluster.local.';

  test.each([
    [
      'Auto',
      OPENSHIFT,
      {
        url: `${thanos}:9091/`,
        devUrl: `${thanos}:9092/`,
        forwardUserToken: true,
        caPath: '/var/prom-certs-ca/service-ca.crt',
      },
    ],
    ['Auto', [ConsolePlugin], own],
    ['Manual', OPENSHIFT, { ...own, alertManager: { url: 'https://am', caPath: '/var/prom-am-certs-ca/am.pem' } }],
  ])('%s, case %#', async (mode, serves, expected) => {
    const { prometheus } = await configFor({ prometheus: { querier: { mode, manual, timeout: '0' } } }, { serves });
    expect(prometheus).toEqual({ ...expected, timeout: '0', tokenPath: TOKEN, metrics: expect.any(Array) });
  });

  test("a standalone console on OpenShift queries with its own token, since it has no user's", async () => {
    const { prometheus } = await configFor({ consolePlugin: { standalone: true } }, { serves: OPENSHIFT });
    expect(prometheus).toMatchObject({ tokenPath: TOKEN, caPath: '/var/prom-certs-ca/service-ca.crt' });
    expect(prometheus).not.toHaveProperty('forwardUserToken');
  });
});

test('a disabled source is empty', async () => {
  expect((await configFor({ loki: { enable: false } })).loki).toEqual({});
  expect((await configFor({ prometheus: { querier: { enable: false } } })).prometheus).toEqual({});
});

describe('metrics', () => {
  const everything = {
    privileged: true,
    features: ['PacketDrop', 'DNSTracking', 'FlowRTT', 'NetworkEvents', 'IPSec', 'TLSTracking'],
  };
  const enabled = async (spec) =>
    (await configFor(spec)).prometheus.metrics
      .filter((metric) => metric.enabled)
      .map(({ name }) => name.replace(/^netobserv_|_total$|_seconds$/g, ''));
  const plain =
    'node_egress_bytes node_ingress_bytes node_ingress_packets workload_egress_bytes workload_ingress_bytes node_to_node_ingress_flows';
  const featured = `${plain} node_drop_packets node_ipsec_flows namespace_network_policy_events`;

  test.each([
    [{}, `${plain} namespace_flows namespace_ingress_packets`],
    [
      { agent: { ebpf: everything } },
      `${featured} namespace_flows namespace_ingress_packets namespace_drop_packets namespace_rtt namespace_dns_latency namespace_tls_flows`,
    ],
    [
      { agent: { ebpf: everything }, loki: { enable: false } },
      `${featured} workload_flows workload_ingress_packets workload_egress_packets workload_drop_bytes workload_drop_packets workload_rtt workload_dns_latency workload_tls_flows`,
    ],
    [
      {
        processor: {
          filters: [{ sampling: 2 }],
          metrics: { additionalIncludeList: ['node_flows_total', 'node_rtt_seconds'] },
        },
      },
      `${plain} namespace_flows namespace_ingress_packets node_flows workload_sampling`,
    ],
    [
      {
        agent: { ebpf: { flowFilter: { rules: [{ sampling: 5 }] } } },
        processor: { metrics: { includeList: ['node_sampling'] } },
      },
      'node_sampling',
    ],
    [{ processor: { filters: [{ sampling: 1 }], metrics: { includeList: ['node_sampling'] } } }, ''],
    [{ processor: { metrics: { includeList: [], additionalIncludeList: ['node_flows_total'] } } }, ''],
  ])('%j', async (spec, names) => {
    expect(new Set(await enabled(spec))).toEqual(new Set(names.split(' ').filter(Boolean)));
  });

  test.each([
    [true, 'namespace_flows'],
    [false, 'workload_flows'],
  ])(
    'with Loki %s, the first counter that fits a count of flows is %s, not one of some flows only',
    async (enable, first) => {
      const metrics = { additionalIncludeList: ['node_tls_flows_total', 'node_network_policy_events_total'] };
      const names = await enabled({ loki: { enable }, agent: { ebpf: everything }, processor: { metrics } });
      expect(names.find((name) => /_flows$|_events$/.test(name))).toBe(first);
    },
  );

  test('all 40 are listed, the cheapest first, with the labels that the features add', async () => {
    const { metrics } = (await configFor({ agent: { ebpf: everything }, processor: { multiClusterDeployment: true } }))
      .prometheus;
    expect(new Set(metrics.map(({ name }) => name)).size).toBe(40);
    const [node, namespace, workload] = metrics
      .filter(({ valueField }) => valueField === 'DnsLatencyMs')
      .map(({ labels }) => labels.join(' '));
    const inNamespace = 'K8S_ClusterName SrcK8S_Namespace DstK8S_Namespace K8S_FlowLayer SrcSubnetLabel DstSubnetLabel';
    expect(node).toBe('K8S_ClusterName SrcK8S_HostName DstK8S_HostName DnsFlagsResponseCode');
    expect(namespace).toBe(`${inNamespace} DnsFlagsResponseCode`);
    expect(workload).toBe(
      `${inNamespace} SrcK8S_NetworkName DstK8S_NetworkName SrcK8S_OwnerName DstK8S_OwnerName SrcK8S_OwnerType DstK8S_OwnerType SrcK8S_Type DstK8S_Type DnsFlagsResponseCode`,
    );
  });
});
