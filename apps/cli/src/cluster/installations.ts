// Which operator serves a resource, and whether it is running.
import { ConfigMap, Deployment, Lease, Secret } from '@flotilla/kube-client/kinds';
import type { Obj, Operator } from '@flotilla/runtime';
import { isConfig } from '@flotilla/runtime/internal';
import { sourcesOf, type ReadSource } from '../container-env.ts';
import {
  containerOf,
  isDeploymentOf,
  OPERATOR_LABELS,
  settingsOf,
  setupOf,
  unknownNotes,
  type Settings,
} from '../settings.ts';
import { HIDDEN, visible, type Cluster, type Found, type Hidden } from './cluster.ts';
import { rivalries } from './olm.ts';

/** For a clock that differs from the operator's. */
export const SKEW_MS = 5000;

export interface Service {
  /** Undefined if the user may not see enough to tell. */
  readonly served: boolean | undefined;
  /** Why it is not served, or may not be. */
  readonly cause?: string;
  /** Of the installation whose namespaces and selector cover the resource. */
  readonly settings?: Settings;
}

export function operatorDeployments(cluster: Cluster): Promise<Obj[] | Hidden> {
  const labelSelector = Object.entries(OPERATOR_LABELS).map((pair) => pair.join('='));
  return cluster.list({ kind: Deployment, labelSelector: labelSelector.join() });
}

/** As `settingsOf`, with the ConfigMaps that the Deployment's variables come from. They are read only if needed. */
export async function settingsIn(
  cluster: Cluster,
  operator: Operator,
  deployment: Deployment | undefined,
  overrides?: readonly string[],
): Promise<Settings> {
  const settings = settingsOf(operator, deployment, overrides);
  if (settings.unknown.size === 0 && settings.lease !== undefined) return settings;
  const sources = new Map<string, ReturnType<ReadSource>>();
  for (const { kind, name } of sourcesOf(containerOf(deployment))) {
    const { namespace } = deployment?.metadata ?? {};
    const object = await cluster.get({ kind: kind === 'Secret' ? Secret : ConfigMap, name, namespace });
    if (object !== HIDDEN) sources.set(`${kind} ${name}`, object && isConfig(object) ? (object.data ?? {}) : 'absent');
  }
  return settingsOf(operator, deployment, overrides, ({ kind, name }) => sources.get(`${kind} ${name}`));
}

/** Returns the `Service` of each of these resources, as things stand now. */
export async function serviceOf(cluster: Cluster, resources: readonly Found[]): Promise<(found: Found) => Service> {
  const deployments = resources.length === 0 ? [] : await operatorDeployments(cluster);
  if (deployments === HIDDEN) return () => ({ served: undefined });
  const groups = Map.groupBy(resources, ({ operator }) => operator);
  const judges = new Map<Operator, (resource: Obj) => Service>();
  await Promise.all(
    Array.from(groups, async ([operator, [first]]) => {
      if (first) judges.set(operator, await judgeFor(cluster, first, deployments));
    }),
  );
  return ({ operator, resource }) => judges.get(operator)?.(resource) ?? { served: undefined };
}

async function judgeFor(
  cluster: Cluster,
  { api, operator }: Found,
  deployments: readonly Obj[],
): Promise<(resource: Obj) => Service> {
  const own = deployments.filter((object) => isDeploymentOf(operator, object));
  if (own.length === 0) {
    // It may run outside the cluster.
    const leases = await cluster.list({ kind: Lease, fieldSelector: `metadata.name=flotilla-${operator.name}` });
    const cause = `the cluster has no Deployment of the ${operator.name} operator`;
    return () => (visible(leases).some(isHeld) ? { served: true } : { served: false, cause });
  }
  const installations = await Promise.all(
    own.map(async (deployment) => {
      const settings = await settingsIn(cluster, operator, deployment);
      const only = setupOf(settings).controllers.find((controller) => controller.api === api)?.namespace;
      const live = await liveness(cluster, deployment, settings.lease);
      for (const note of unknownNotes(settings)) cluster.doubt(note);
      // Any of the operator's own flags may be the one that names its only namespace.
      if (settings.unknown.keys().some((name) => only !== undefined || !/^--(?!watch-)/.test(name)))
        return { covers: () => true, service: { settings, ...(live.served ? { served: undefined } : live) } };
      const namespaces = only === undefined ? settings.namespaces : [only];
      const { selector: labelSelector } = settings;
      const matching =
        labelSelector && (await cluster.list({ ...cluster.queryOf(api), labelSelector, metadataOnly: true }));
      const uids = matching && matching !== HIDDEN ? new Set(matching.map(({ metadata }) => metadata.uid)) : undefined;
      const covers = ({ metadata: { namespace, uid } }: Obj): boolean =>
        (namespace === undefined || namespaces.length === 0 || namespaces.includes(namespace)) &&
        (uids?.has(uid) ?? true);
      return { covers, service: { settings, ...live } };
    }),
  );
  for (const note of rivalries(installations.map(({ service }) => service.settings))) cluster.doubt(note);
  const cause = `no ${operator.name} operator watches this namespace and these labels`;
  return (resource) => {
    const services = installations.filter(({ covers }) => covers(resource)).map(({ service }) => service);
    const possible = services.filter(({ served }) => served !== false);
    return possible.find(({ served }) => served) ?? possible[0] ?? services[0] ?? { served: false, cause };
  };
}

/** The Lease tells best. Without it, the Deployment's own status does. */
async function liveness(cluster: Cluster, deployment: Deployment, name: string | undefined): Promise<Service> {
  const { metadata, spec, status } = deployment;
  const down = (what: string): Service => ({
    served: false,
    cause: `Deployment ${metadata.namespace ?? ''}/${metadata.name} ${what}`,
  });
  const lease = name === undefined ? HIDDEN : await cluster.get({ kind: Lease, name, namespace: metadata.namespace });
  if (lease && lease !== HIDDEN && isHeld(lease)) return { served: true };
  if (spec?.replicas === 0) return down('is scaled to 0');
  if (lease && lease !== HIDDEN) return down('has no leader: nobody holds its Lease');
  if (status?.availableReplicas) return { served: true };
  if (status?.observedGeneration !== undefined) return down('has no available pod');
  // With no Lease at all, it may be running outside the cluster, as under `npm start`.
  return lease ? { served: undefined } : { ...down('has never had a leader'), served: undefined };
}

export function isHeld(lease: Obj): boolean {
  const { holderIdentity, renewTime, leaseDurationSeconds = 0 } = (Lease.is(lease) ? lease.spec : undefined) ?? {};
  return Boolean(holderIdentity) && Date.now() < Date.parse(renewTime ?? '') + leaseDurationSeconds * 1000 + SKEW_MS;
}
