import { SERVICE_CA, TOKEN_PATH } from '../names.ts';
import type { Site } from '../site.ts';
import type { Metric } from './metrics.ts';
import { address, joined, mounted, section, trust, type Section } from './tls.ts';

const THANOS = 'https://thanos-querier.openshift-monitoring.svc.cluster.local.';
const CA_VOLUME = 'prom-certs-ca';
const FIELD = 'spec.prometheus.querier';

export function prometheusSource(site: Site, metrics: readonly Metric[]): Section {
  const { enable, mode, timeout } = site.spec.prometheus.querier;
  if (!enable) return section();
  return joined(
    usesClusterMonitoring(site) ? clusterMonitoring(site) : manual(site),
    mode === 'Manual' ? alertManager(site) : section(),
    section({ timeout, tokenPath: TOKEN_PATH, metrics }),
  );
}

export function usesClusterMonitoring({ spec, openShift }: Site): boolean {
  return openShift && spec.prometheus.querier.mode === 'Auto';
}

function clusterMonitoring({ namespace: home, standalone }: Site): Section {
  const ca = { type: 'configmap', name: SERVICE_CA.name, certFile: SERVICE_CA.key } as const;
  return joined(
    // Port 9092 answers for one namespace at a time, to users who may not read the whole cluster's metrics.
    section({ url: `${THANOS}:9091/`, devUrl: `${THANOS}:9092/` }),
    // Told to forward a token that it lacks, the backend sends none, and drops `caPath` too.
    section({ forwardUserToken: !standalone }),
    mounted(ca, { certFile: 'caPath' }, { volume: CA_VOLUME, field: `${FIELD}.mode`, home }),
  );
}

function manual({ spec, namespace: home }: Site): Section {
  const { url, forwardUserToken, tls } = spec.prometheus.querier.manual;
  return joined(
    address(url, `${FIELD}.manual.url`),
    section({ forwardUserToken }),
    trust(tls, { volume: CA_VOLUME, field: `${FIELD}.manual.tls`, home }),
  );
}

function alertManager({ spec, namespace: home }: Site): Section {
  const { url, tls } = spec.prometheus.querier.manual.alertManager;
  const place = { volume: 'prom-am-certs-ca', field: `${FIELD}.manual.alertManager.tls`, home };
  const inner = joined(section({ url }), trust(tls, place));
  return { ...inner, settings: { alertManager: inner.settings } };
}
