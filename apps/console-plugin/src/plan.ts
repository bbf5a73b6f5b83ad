import { waiting, type Context, type Outcome, type Problem } from '@flotilla/runtime';
import { Namespace } from '@flotilla/runtime/kinds';
import type { FlowCollector, PluginStatus, Spec, Status } from './api.ts';
import { children } from './children.ts';
import { configure } from './config/index.ts';
import { collisions, copyCertificates } from './copies.ts';
import type { Flags } from './flags.ts';
import { ConsolePlugin } from './kinds.ts';
import { integrations, lokiStackHealth, type StackHealth } from './lokistack.ts';
import { exactly } from './ownership.ts';
import { readiness } from './readiness.ts';
import { siteOf, whyUnused } from './site.ts';

const NO_PLUGIN_API = waiting(
  'ConsolePluginAPIMissing',
  'spec.consolePlugin.standalone is false, but the cluster does not serve ConsolePlugin (console.openshift.io/v1)',
);

interface Result extends Omit<Outcome, 'status'> {
  /** `report` turns this into `Failure` if the reconcile ends with an error or a missing dependency. */
  readonly plugin?: PluginStatus;
}

export function plan({ spec, status }: FlowCollector, flags: Flags, cluster: Context): Outcome<Status> {
  const stack = lokiStackHealth(spec, cluster);
  const { plugin, ...outcome } = planConsole(spec, stack, flags, cluster);
  const components = { ...status?.components, plugin };
  return { ...outcome, status: { components, integrations: integrations(status?.integrations, stack) } };
}

function planConsole(spec: Spec, stack: StackHealth | undefined, flags: Flags, cluster: Context): Result {
  const unused = whyUnused(spec, flags);
  if (unused !== undefined) {
    const plugin = { state: 'Unused', reason: 'ComponentUnused', message: `No console is deployed: ${unused}` };
    return { children: exactly([], spec.namespace, flags, cluster), plugin };
  }

  const site = siteOf(spec, flags, cluster);
  if (!site.standalone && !cluster.serves(ConsolePlugin)) {
    return { children: exactly([], spec.namespace, flags, cluster), problems: [NO_PLUGIN_API] };
  }

  const config = configure(site, stack, flags.configOverrides, cluster);
  const { plugin, problems: unready } = readiness(site, cluster);
  const obstacles = [...config.refusals, ...collisions(site, config.mounts), ...namespaceEnding(spec, cluster)];
  if (obstacles.length > 0) return { problems: obstacles, plugin };

  const certificates = copyCertificates(site, config.mounts, flags, cluster);
  const { wanted, problems: missing } = children(site, config, certificates, cluster);
  return {
    children: exactly(wanted, site.namespace, flags, cluster),
    problems: [...certificates.problems, ...missing, ...(stack?.problems ?? []), ...unready],
    events: config.warnings,
    plugin,
  };
}

function namespaceEnding({ namespace }: Spec, cluster: Context): Problem[] {
  if (!cluster.peek(Namespace, namespace)?.metadata.deletionTimestamp) return [];
  return [
    waiting('NamespaceTerminating', `Namespace ${namespace} is being deleted, and is made again once it is gone`),
  ];
}
