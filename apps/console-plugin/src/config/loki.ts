import { invalid, type Problem } from '@flotilla/runtime';
import type { Spec } from '../api.ts';
import { TOKEN_PATH } from '../names.ts';
import type { CertificateReference, Tls } from '../spec/sources.ts';
import type { Feature } from '../tables/types.ts';
import { address, badNames, joined, mounted, section, trust, type Section } from './tls.ts';

const CA_VOLUME = 'loki-certs-ca';
const STACK_FIELD = 'spec.loki.lokiStack';

export function lokiSource(spec: Spec, features: readonly Feature[], stackReady: boolean): Section {
  if (!spec.loki.enable) return section();
  const labels = labelsOf(spec, features);
  const refusals =
    labels.length > 0 ? [] : [invalid('spec.loki.advanced.excludeLabels', 'must leave at least one label')];
  return joined(
    withStatusTrust(spec, connection(spec, stackReady)),
    section({ timeout: spec.loki.readTimeout, labels }, refusals),
  );
}

export function lokiStackOf({ namespace: home, loki }: Spec): { name: string; namespace: string } {
  const { name, namespace = '' } = loki.lokiStack;
  return { name, namespace: namespace || home };
}

export function gatewayCa(spec: Spec): CertificateReference {
  const { name, namespace } = lokiStackOf(spec);
  return { type: 'configmap', name: `${name}-gateway-ca-bundle`, namespace, certFile: 'service-ca.crt' };
}

export function lokiStackRefusals(spec: Spec): Problem[] {
  return badNames(lokiStackOf(spec), STACK_FIELD);
}

/** The backend calls `/ready` and `/config` with TLS settings of their own, even at the address that it queries. */
function withStatusTrust({ loki }: Spec, source: Section): Section {
  const { statusUrl, caPath, skipTls } = source.settings;
  const isSetApart = statusUrl !== undefined || (loki.mode === 'Manual' && loki.manual.statusTls.enable);
  return isSetApart ? source : joined(source, section({ statusCaPath: caPath, statusSkipTls: skipTls }));
}

function connection(spec: Spec, stackReady: boolean): Section {
  const { monolithic, microservices, manual } = spec.loki;
  const server = (
    block: string,
    urlField: string,
    url: string,
    { tenantID, tls }: { tenantID: string; tls: Tls },
  ): Section =>
    joined(
      address(url, `spec.loki.${block}.${urlField}`),
      section({ tenantID }),
      trust(tls, { volume: CA_VOLUME, field: `spec.loki.${block}.tls`, home: spec.namespace }),
    );

  switch (spec.loki.mode) {
    case 'Monolithic':
      if (monolithic.installDemoLoki) return section({ url: 'http://loki:3100/', tenantID: 'netobserv' });
      return server('monolithic', 'url', monolithic.url, monolithic);
    case 'Microservices':
      return server('microservices', 'querierUrl', microservices.querierUrl, microservices);
    case 'Manual':
      return joined(
        server('manual', 'querierUrl', manual.querierUrl, manual),
        section({
          statusUrl: manual.statusUrl !== manual.querierUrl && manual.statusUrl,
          forwardUserToken: manual.authToken === 'Forward',
          tokenPath: manual.authToken === 'Host' && TOKEN_PATH,
        }),
        statusTrust(manual.statusTls, spec.namespace),
      );
    case 'LokiStack':
      return lokiStack(spec, stackReady);
  }
}

function statusTrust({ enable, insecureSkipVerify, caCert, userCert }: Tls, home: string): Section {
  if (!enable) return section();
  if (insecureSkipVerify) return section({ statusSkipTls: true });
  const field = 'spec.loki.manual.statusTls';
  const client = { certFile: 'statusUserCertPath', certKey: 'statusUserKeyPath' };
  return joined(
    mounted(caCert, { certFile: 'statusCaPath' }, { volume: 'loki-status-certs-ca', field: `${field}.caCert`, home }),
    mounted(userCert, client, { volume: 'loki-status-certs-user', field: `${field}.userCert`, home }),
  );
}

/** Given `status`, the backend never calls the query frontend, so that one's CA and private key are not copied. */
function lokiStack(spec: Spec, ready: boolean): Section {
  const refusals = lokiStackRefusals(spec);
  if (refusals.length > 0) return section({}, refusals);
  const { name, namespace } = lokiStackOf(spec);
  return joined(
    section({
      url: `https://${name}-gateway-http.${namespace}.svc.cluster.local.:8080/api/logs/v1/network/`,
      tenantID: 'network',
      forwardUserToken: true,
      status: ready ? 'ready' : 'pending',
    }),
    mounted(gatewayCa(spec), { certFile: 'caPath' }, { volume: CA_VOLUME, field: STACK_FIELD, home: namespace }),
  );
}

/** The fields that the pipeline indexes, which the backend may put in a stream selector. */
function labelsOf({ loki, processor }: Spec, features: readonly Feature[]): string[] {
  return [
    ...['SrcK8S_Namespace', 'SrcK8S_OwnerName', 'SrcK8S_Type', 'DstK8S_Namespace', 'DstK8S_OwnerName', 'DstK8S_Type'],
    ...['K8S_FlowLayer', 'FlowDirection'],
    ...(processor.logTypes === 'Flows' ? [] : ['_RecordType']),
    ...(features.includes('multiCluster') ? ['K8S_ClusterName'] : []),
    ...(features.includes('zones') ? ['SrcK8S_Zone', 'DstK8S_Zone'] : []),
    ...(features.includes('udnMapping') ? ['UdnId'] : []),
  ].filter((label) => !loki.advanced.excludeLabels.includes(label));
}
