import { waiting, type Applied, type Child, type Context, type Kind, type Obj, type Problem } from '@flotilla/runtime';
import {
  ClusterRoleBinding,
  ConfigMap,
  Deployment,
  HorizontalPodAutoscaler,
  Namespace,
  NetworkPolicy,
  Service,
  ServiceAccount,
  ServiceMonitor,
} from '@flotilla/runtime/kinds';
import type { Config } from './config/index.ts';
import type { Certificates } from './copies.ts';
import { consolePlugin, metricsService, service, serviceMonitor } from './exposure.ts';
import { ClusterRole, Console, ConsolePlugin } from './kinds.ts';
import { PLUGIN } from './names.ts';
import { networkPolicy } from './network-policy.ts';
import { managed } from './ownership.ts';
import { account, readerBinding, readerRole, tokenReviewBinding } from './rights.ts';
import type { Site } from './site.ts';
import { autoscaler, configMap, deployment, portOf } from './workload.ts';

interface Wanted {
  readonly wanted: readonly Child[];
  readonly problems: readonly Problem[];
}

/** `notes` hold what the stored console showed, so they are written before it changes. */
export function children(
  site: Site,
  config: Config,
  certificates: Certificates,
  notes: readonly Child[],
  context: Context,
): Wanted {
  const { namespace, names } = site;
  const settings = site.spec.consolePlugin;
  const home = namespaceIfMissing(namespace, context);
  const child = (kind: Kind, object: Obj, after: readonly Child[] = []): Applied =>
    managed(kind, object, [...home, ...after], context);

  // Without its certificates a new pod could not start, so the one that runs stays, and traffic keeps to its port.
  const heldBy = certificates.problems;
  const running = heldBy.length > 0 ? context.get(Deployment, names.app, namespace) : undefined;
  const port = portOf(running) ?? settings.advanced.port;
  const autoscaled = settings.autoscaler.status === 'Enabled';
  const initial = autoscaled || settings.unmanagedReplicas ? ['spec.replicas'] : undefined;

  const identity = child(ServiceAccount, account(site));
  const copies = certificates.copies.map((copy) => ('remove' in copy ? copy : child(copy.kind, copy.object)));
  const hasPolicy = site.restricted && site.spec.networkPolicy.enable;
  const policy = hasPolicy ? [child(NetworkPolicy, networkPolicy(site, context))] : [];
  const role = config.readsCollector ? child(ClusterRole, readerRole(site)) : undefined;
  // A running pod cannot use the new file before it is replaced, and a new one cannot without the copies. The policy
  // comes before the file, as a container that restarts reads that at once.
  const file = { ...child(ConfigMap, configMap(site, config), [...notes, ...policy, ...copies]), heldBy };
  const pods = {
    ...child(Deployment, deployment(site, config), [identity, ...policy, file, ...copies]),
    initial,
    heldBy,
  };
  const front = child(Service, service(site, port));
  // The OpenShift console sends users' tokens to that Service, so it must be ours first.
  const isPlugin = !site.standalone && context.serves(ConsolePlugin);
  const plugin = isPlugin ? child(ConsolePlugin, consolePlugin(site, port), [front]) : undefined;
  const registration = plugin && settings.advanced.register ? register(plugin, context) : undefined;

  const wanted = [
    ...home,
    identity,
    child(ClusterRoleBinding, tokenReviewBinding(site), [identity]),
    ...policy,
    ...(role ? [role, child(ClusterRoleBinding, readerBinding(site), [identity, role, ...policy])] : []),
    ...copies,
    file,
    pods,
    front,
    child(Service, metricsService(site)),
    ...(autoscaled ? [child(HorizontalPodAutoscaler, autoscaler(site), [pods])] : []),
    ...(context.serves(ServiceMonitor) ? [child(ServiceMonitor, serviceMonitor(site))] : []),
    ...(plugin ? [plugin] : []),
    ...(registration?.wanted ?? []),
  ];
  return { wanted, problems: [...heldBy, ...(registration?.problems ?? [])] };
}

/** Named only while it is missing, so that it is never relabelled. */
function namespaceIfMissing(name: string, context: Context): Child[] {
  if (context.peek(Namespace, name)) return [];
  return [{ apply: Namespace.of({ metadata: { name } }), owners: [], foreign: 'use' }];
}

/** Never undone: an administrator may have added the entry. */
function register(plugin: Child, context: Context): Wanted {
  const settings = context.get(Console, 'cluster');
  if (!settings) {
    const message = 'Console cluster (operator.openshift.io/v1) does not exist, so the plugin is not registered';
    return { wanted: [], problems: [waiting('ConsoleMissing', message, { kind: Console.kind, name: 'cluster' })] };
  }
  const plugins = settings.spec?.plugins ?? [];
  if (plugins.includes(PLUGIN)) return { wanted: [], problems: [] };
  const merge = { spec: { plugins: [...plugins, PLUGIN] } };
  return { wanted: [{ patch: settings, merge, after: [plugin] }], problems: [] };
}
