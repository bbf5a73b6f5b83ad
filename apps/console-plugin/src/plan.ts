import { waiting, type Child, type Context, type Outcome, type Problem } from '@flotilla/runtime';
import { Namespace } from '@flotilla/runtime/kinds';
import type { FlowCollector, PluginStatus, Spec, Status } from './api.ts';
import { children } from './children.ts';
import { configure } from './config/index.ts';
import { collisions, copyCertificates, pipelineCopies } from './copies.ts';
import type { Flags } from './flags.ts';
import { releaseUnknown } from './image-release.ts';
import { imageUnfit } from './images.ts';
import { imageKept, imageNeeded, imageOutgrown, inheritedImage, noteImage } from './inherited-image.ts';
import { ConsolePlugin } from './kinds.ts';
import { loginOverridden, modeOf, noteLogin, pluginApiMissing } from './login.ts';
import { integrations, lokiStackHealth, type StackHealth } from './lokistack.ts';
import { BESIDE, IN_PLACE } from './names.ts';
import { lingeringPolicy, mayRestrict, policyRefusals } from './network-policy.ts';
import { exactly } from './ownership.ts';
import { readiness } from './readiness.ts';
import { noteRoutes, routesOf } from './routes.ts';
import { clusterVersion, namesOf, offeredImage, openShiftVersion, siteOf, whyUnused } from './site.ts';
import { storedConsole } from './stored.ts';

interface Result extends Omit<Outcome, 'status'> {
  /** `report` turns this into `Failure` if the reconcile ends with an error or a missing dependency. */
  readonly plugin?: PluginStatus;
}

export function plan(collector: FlowCollector, flags: Flags, context: Context): Outcome<Status> {
  const { spec, status } = collector;
  const stack = lokiStackHealth(spec, context);
  const { plugin, ...outcome } = planConsole(collector, stack, flags, context);
  const components = { ...status?.components, plugin };
  return { ...outcome, status: { components, integrations: integrations(status?.integrations, stack) } };
}

function planConsole(collector: FlowCollector, stack: StackHealth | undefined, flags: Flags, context: Context): Result {
  const { spec } = collector;
  const { namespace } = spec;
  const names = namesOf(flags);
  const stored = storedConsole(names, collector, context);
  // Under its other names: NetObserv's own console, or ours from a time beside it.
  const all = [stored, storedConsole(names === BESIDE ? IN_PLACE : BESIDE, collector, context)];
  const mode = modeOf(collector, all, flags, context);
  const offered = offeredImage(mode, stored, flags, context);
  const openShift = openShiftVersion(context);
  const inherited = inheritedImage(all, { namespace, mode, offered, openShift }, flags, context);
  const notes = [
    ...noteLogin(collector, all),
    ...(mode === 'standalone' ? noteRoutes(collector, stored) : []),
    ...noteImage(inherited, namespace, context),
  ];
  const only = (wanted: readonly Child[]): Child[] => {
    const outlasting = [
      ...lingeringPolicy(spec, names, stored, context),
      ...pipelineCopies(spec, wanted, flags, context),
    ];
    return exactly([...notes, ...wanted, ...outlasting], namespace, flags, context);
  };

  const unused = whyUnused(spec, flags);
  if (unused !== undefined) {
    const plugin = { state: 'Unused', reason: 'ComponentUnused', message: `No console is deployed: ${unused}` };
    return { children: only([]), plugin };
  }

  const noApi = mode === 'plugin' && !context.serves(ConsolePlugin) ? [pluginApiMissing(spec)] : [];
  if (noApi.length > 0) {
    // A console that still has its login stays, since the API may come back.
    const stays = spec.consolePlugin.standalone === undefined && all.some(({ hasLogin }) => hasLogin);
    if (!stays) return { children: only([]), problems: noApi };
    // The plugin could not start in the place of another console: nothing would issue its certificate.
    if (stored.mode !== 'plugin') return { problems: noApi };
  }

  const asked = siteOf(spec, mode, { offered, inherited, stored }, flags, context);
  const site = asked.standalone
    ? { ...asked, restricted: mayRestrict(asked, stored, context), routes: routesOf(collector, all) }
    : asked;
  const config = configure(site, stack, flags.configOverrides, context);
  const { plugin, problems: unready } = readiness(site, flags, context);
  const obstacles = [
    ...config.refusals,
    ...policyRefusals(site),
    ...collisions(site, config.mounts),
    ...loginOverridden(mode, flags),
    ...imageNeeded(site, mode, offered, flags),
    ...namespaceEnding(spec, context),
  ];
  if (obstacles.length > 0) return { problems: obstacles, plugin };

  const certificates = copyCertificates(site, config.mounts, flags, context);
  const { wanted, problems: missing } = children(site, config, certificates, notes, context);
  return {
    children: only(wanted),
    problems: [...noApi, ...missing, ...(stack?.problems ?? []), ...unready],
    events: [
      ...imageKept(site, mode, offered, flags),
      ...imageOutgrown(site, offered, openShift, flags),
      ...(site.standalone ? [] : imageUnfit(site.image, clusterVersion(context))),
      ...releaseUnknown(site.image, site.release),
      ...config.warnings,
    ],
    plugin,
  };
}

function namespaceEnding({ namespace }: Spec, context: Context): Problem[] {
  if (!context.peek(Namespace, namespace)?.metadata.deletionTimestamp) return [];
  return [
    waiting('NamespaceTerminating', `Namespace ${namespace} is being deleted, and is made again once it is gone`),
  ];
}
