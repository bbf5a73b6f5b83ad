import type { Context, Labels } from '@flotilla/runtime';
import { ClusterVersion } from '@flotilla/runtime/kinds';
import type { Spec } from './api.ts';
import type { Flags } from './flags.ts';
import { releaseOf } from './image-release.ts';
import { completedVersion, isRetagged, pluginImage, versionLabel } from './images.ts';
import { isOutgrown, outranks, type Inherited } from './inherited-image.ts';
import { SecurityContextConstraints } from './kinds.ts';
import { BESIDE, IN_PLACE, type Names } from './names.ts';
import type { Release } from './release.ts';
import type { Routes } from './routes.ts';
import type { Mode, StoredConsole } from './stored.ts';

/** One console: its spec, and what follows from the flags and the cluster. */
export interface Site {
  readonly spec: Spec;
  readonly namespace: string;
  readonly names: Names;
  readonly standalone: boolean;
  /** Whether a standalone console is closed to strangers. One that has run open stays so until that is approved. */
  readonly restricted: boolean;
  /** Undefined for the plugin. */
  readonly routes?: Routes;
  readonly openShift: boolean;
  readonly image: string;
  readonly release: Release;
  readonly inherited?: Inherited;
  readonly labels: Labels;
  readonly podLabels: Labels;
}

/** Why no console is wanted, if none is. */
export function whyUnused({ execution, consolePlugin, loki, prometheus }: Spec, flags: Flags): string | undefined {
  if (execution.mode === 'OnHold') return 'spec.execution.mode is OnHold';
  if (flags.besideNetobserv && consolePlugin.enable) {
    return 'spec.consolePlugin.enable is true, so the NetObserv operator runs the console';
  }
  if (!flags.besideNetobserv && !consolePlugin.enable) return 'spec.consolePlugin.enable is false';
  if (!loki.enable && !prometheus.querier.enable) return 'Loki and Prometheus are both disabled';
  return undefined;
}

export const namesOf = (flags: Flags): Names => (flags.besideNetobserv ? BESIDE : IN_PLACE);

export function clusterVersion(context: Context): ClusterVersion | undefined {
  return context.serves(SecurityContextConstraints) ? context.get(ClusterVersion, 'version') : undefined;
}

export const openShiftVersion = (context: Context): string => completedVersion(clusterVersion(context));

/** The image that the flags name for this mode and cluster. */
export function offeredImage(mode: Mode, { image: running }: StoredConsole, flags: Flags, context: Context): string {
  const image =
    mode === 'standalone' ? flags.standaloneImage : pluginImage(flags.consolePluginImages, clusterVersion(context));
  return running !== undefined && isRetagged(image, running) ? running : image;
}

export function siteOf(
  spec: Spec,
  mode: Mode,
  { offered, inherited, stored }: { offered: string; inherited: Inherited | undefined; stored: StoredConsole },
  flags: Flags,
  context: Context,
): Site {
  const names = namesOf(flags);
  const standalone = mode === 'standalone';
  const openShift = context.serves(SecurityContextConstraints);
  const isKept =
    inherited?.mode === mode &&
    outranks(inherited, offered, flags) &&
    !isOutgrown(inherited, openShiftVersion(context));
  const image = isKept ? inherited.image : offered;
  const identity = { app: names.app, version: versionLabel(image) };
  const labels = { ...identity, 'part-of': 'netobserv-operator' };
  // NetObserv's NetworkPolicy selects pods by `part-of`, and would shut the OpenShift console out of ours.
  const podLabels = flags.besideNetobserv ? identity : labels;
  const { namespace } = spec;
  const build = { image, release: releaseOf(image, inherited, stored, flags), inherited };
  return { spec, namespace, names, standalone, restricted: standalone, openShift, ...build, labels, podLabels };
}
