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

export function plan({ spec, status }: FlowCollector, flags: Flags, context: Context): Outcome<Status> {
  const stack = lokiStackHealth(spec, context);
  const { plugin, ...outcome } = planConsole(spec, stack, flags, context);
  const components = { ...status?.components, plugin };
  return { ...outcome, status: { components, integrations: integrations(status?.integrations, stack) } };
}

function planConsole(spec: Spec, stack: StackHealth | undefined, flags: Flags, context: Context): Result {
  const unused = whyUnused(spec, flags);
  if (unused !== undefined) {
    const plugin = { state: 'Unused', reason: 'ComponentUnused', message: `No console is deployed: ${unused}` };
    return { children: exactly([], spec.namespace, flags, context), plugin };
  }

  const site = siteOf(spec, flags, context);
  if (!site.standalone && !context.serves(ConsolePlugin)) {
    return { children: exactly([], spec.namespace, flags, context), problems: [NO_PLUGIN_API] };
  }

  const config = configure(site, stack, flags.configOverrides, context);
  const { plugin, problems: unready } = readiness(site, flags, context);
  const obstacles = [...config.refusals, ...collisions(site, config.mounts), ...namespaceEnding(spec, context)];
  if (obstacles.length > 0) return { problems: obstacles, plugin };

  const certificates = copyCertificates(site, config.mounts, flags, context);
  const { wanted, problems: missing } = children(site, config, certificates, context);
  return {
    children: exactly(wanted, site.namespace, flags, context),
    problems: [...missing, ...(stack?.problems ?? []), ...unready],
    events: config.warnings,
    plugin,
  };
}

function namespaceEnding({ namespace }: Spec, context: Context): Problem[] {
  if (!context.peek(Namespace, namespace)?.metadata.deletionTimestamp) return [];
  return [
    waiting('NamespaceTerminating', `Namespace ${namespace} is being deleted, and is made again once it is gone`),
  ];
}
