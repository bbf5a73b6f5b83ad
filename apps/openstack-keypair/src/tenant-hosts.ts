// The hosts that a tenant's clouds.yaml may make the operator call.
import { isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import { loadCloud, type Cloud, type HostOptions } from 'openstack-client-ts';

const DEFAULT_CLOUD = '@default-cloud';
export const DEFAULT_HOSTS: readonly string[] = [DEFAULT_CLOUD, '@public'];

/** A list replaces the default, so that it can narrow as well as widen. */
export function tenantHosts(listed: readonly string[]): HostOptions {
  const allowedHosts = listed.length > 0 ? listed : DEFAULT_HOSTS;
  // Default credentials that are missing or unusable name no host.
  const trustedCloud = (): Promise<Cloud | undefined> => loadCloud().catch(() => undefined);
  return {
    allowedHosts,
    trustedCloud: allowedHosts.includes(DEFAULT_CLOUD) ? trustedCloud : undefined,
    internalRanges: clusterRanges(),
  };
}

/** Pods and Services may have addresses that look public. A pod is not told their ranges, but knows one of each. */
function clusterRanges(): string[] {
  const apiService = process.env.KUBERNETES_SERVICE_HOST;
  if (!apiService) return [];
  const own = Object.values(networkInterfaces()).flatMap((infos = []) => infos.map(({ address }) => address));
  return [apiService, ...own].filter(isIP).map((address) => `${address}/${isIP(address) === 4 ? 16 : 56}`);
}
