import type { Context, Labels } from '@flotilla/runtime';
import { ClusterVersion } from '@flotilla/runtime/kinds';
import type { Spec } from './api.ts';
import type { Flags } from './flags.ts';
import { pluginImage, versionLabel } from './images.ts';
import { ConsolePlugin, SecurityContextConstraints } from './kinds.ts';
import { BESIDE, IN_PLACE, type Names } from './names.ts';

/** One console: its spec, and what follows from the flags and the cluster. */
export interface Site {
  readonly spec: Spec;
  readonly namespace: string;
  readonly names: Names;
  readonly standalone: boolean;
  readonly openShift: boolean;
  readonly image: string;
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

export function siteOf(spec: Spec, flags: Flags, context: Context): Site {
  const names = flags.besideNetobserv ? BESIDE : IN_PLACE;
  const standalone = spec.consolePlugin.standalone ?? !context.serves(ConsolePlugin);
  const openShift = context.serves(SecurityContextConstraints);
  const image = standalone
    ? flags.standaloneImage
    : pluginImage(flags.consolePluginImages, openShift ? context.get(ClusterVersion, 'version') : undefined);
  const identity = { app: names.app, version: versionLabel(image) };
  const labels = { ...identity, 'part-of': 'netobserv-operator' };
  // NetObserv's NetworkPolicy selects pods by `part-of`, and would shut the OpenShift console out of ours.
  const podLabels = flags.besideNetobserv ? identity : labels;
  return { spec, namespace: spec.namespace, names, standalone, openShift, image, labels, podLabels };
}
