import { isRecord } from '@flotilla/json';
import type { ManagerOptions } from '../loop/manager/manager.ts';
import { flagName } from '../flags/flags.ts';
import { decorationOf, type Settings } from '../flags/settings.ts';

type LoopSettings = Pick<
  ManagerOptions,
  'watchScope' | 'decoration' | 'workers' | 'settings' | 'stages' | 'windows' | 'readsEvents'
>;

/** What the command line means for the loop. `flags` are the operator's own. */
export function loopSettings(settings: Settings, flags: unknown, build: string, version: string): LoopSettings {
  const { childLabels, childAnnotations, workloadPullSecrets } = settings;
  const shaping = Object.entries({
    ...(isRecord(flags) ? flags : {}),
    childLabels,
    childAnnotations,
    workloadPullSecrets,
  });
  const named = shaping.map(([name, value]) => [flagName(name), value] as const);
  return {
    watchScope: { namespaces: settings.watchNamespaces, selector: settings.watchLabelSelector },
    decoration: decorationOf(settings),
    readsEvents: true,
    workers: settings.concurrent,
    settings: { version, build, ...Object.fromEntries(named) },
    windows: { fallback: settings.restartWindow },
    stages: settings.stagedRestarts
      ? {
          first: settings.stagedRestartsFirst,
          atOnce: settings.stagedRestartsAtOnce,
          soakMs: settings.stagedRestartsSoakSeconds * 1000,
        }
      : undefined,
  };
}
