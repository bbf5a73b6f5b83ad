// Contrail's config API: where it is, and the file that tells each pod.
import { invalid, waiting, type Applied, type Context, type Problem } from '@flotilla/runtime';
import type { ProvisionManager } from './api.ts';
import { configMapChild, yamlMapping } from './files.ts';
import { Config } from './kinds.ts';
import { encryption, FEEDS } from './names.ts';
import { CLUSTER_LABEL, clusterOf, nodesOf } from './peers.ts';
import { numberOf } from './values.ts';

export interface ConfigApi {
  readonly addresses: readonly string[];
  readonly port: number;
  readonly usesKeystone: boolean;
  /** Set while the lead Config has addresses but is not active. */
  readonly outage?: Problem;
}

const DEFAULT_PORT = 8082;

export function findConfigApi(resource: ProvisionManager, context: Context): ConfigApi | Problem {
  const {
    apiServerIPList = [],
    apiServerPort,
    authMode,
  } = resource.spec.serviceConfiguration.configNodesConfiguration ?? {};
  if (apiServerIPList.length > 0) return configApi(apiServerIPList, apiServerPort, authMode);

  const cluster = clusterOf(resource);
  if (cluster) return fromLead(cluster, resource, context);
  const reason = 'is required, unless spec.serviceConfiguration.configNodesConfiguration names API servers';
  return invalid(`metadata.labels.${CLUSTER_LABEL}`, reason);
}

/** Sorted. None if the API is that of the cluster's own Config. */
export function outsideAddresses({ spec }: ProvisionManager): string[] {
  return [...new Set(spec.serviceConfiguration.configNodesConfiguration?.apiServerIPList)].sort();
}

function fromLead(cluster: string, { metadata }: ProvisionManager, context: Context): ConfigApi | Problem {
  const [lead] = context.list(Config, { namespace: metadata.namespace, labels: { [CLUSTER_LABEL]: cluster } });
  if (!lead) return waiting('ConfigNotFound', `No Config has the label ${CLUSTER_LABEL}=${cluster}`);

  const title = `Config ${lead.metadata.name} of cluster ${cluster}`;
  // The image splits a server at its first colon, so it cannot reach an IPv6 address.
  const addresses = nodesOf(lead).flatMap(({ address }) => (address && !address.includes(':') ? [address] : []));
  if (addresses.length === 0) return waiting('ConfigNotReady', `${title} has no IPv4 address in status.nodes`);

  const { apiPort, authMode } = lead.spec?.serviceConfiguration ?? {};
  const outage = lead.status?.active === true ? undefined : waiting('ConfigNotReady', `${title} is not active`);
  return { ...configApi(addresses, apiPort, authMode), outage };
}

function configApi(addresses: readonly string[], port: unknown, authMode: unknown): ConfigApi {
  return { addresses, port: numberOf(port) ?? DEFAULT_PORT, usesKeystone: authMode === 'keystone' };
}

export function apiServerFiles(resource: ProvisionManager, api: ConfigApi, ips: readonly string[]): Applied {
  const apiPort = String(api.port);
  const apiServerList = [...new Set(api.addresses)].map((address) => `${address}:${apiPort}`).sort();
  const file = (ip: string): string => yamlMapping({ apiPort, apiServerList, encryption: encryption(ip) });
  return configMapChild(
    resource,
    FEEDS.apiServer,
    Object.fromEntries(ips.map((ip) => [FEEDS.apiServer.key(ip), file(ip)])),
  );
}
