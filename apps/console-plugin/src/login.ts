// A console that has had a login loses it only if the spec says `standalone: true`.
import { stalled, waiting, type Child, type Context, type Problem } from '@flotilla/runtime';
import type { FlowCollector, Spec } from './api.ts';
import type { Flags } from './flags.ts';
import { Console, ConsolePlugin } from './kinds.ts';
import { PLUGIN } from './names.ts';
import { demandsLogin, type Mode, type StoredConsole } from './stored.ts';

/** On the FlowCollector, where it outlasts the children and the namespace. A backup keeps it, unlike the status. */
const HAD_LOGIN = 'flotilla.io/had-login';
const NO_API = 'the cluster does not serve ConsolePlugin (console.openshift.io/v1)';

export function noteLogin(collector: FlowCollector, stored: readonly StoredConsole[]): Child[] {
  const merge = { metadata: { annotations: { [HAD_LOGIN]: 'true' } } };
  return !isNoted(collector) && stored.some(({ hasLogin }) => hasLogin) ? [{ patch: collector, merge }] : [];
}

export function modeOf(
  collector: FlowCollector,
  stored: readonly StoredConsole[],
  { configOverrides }: Flags,
  context: Context,
): Mode {
  const { standalone } = collector.spec.consolePlugin;
  if (standalone !== undefined) return standalone ? 'standalone' : 'plugin';
  if (context.serves(ConsolePlugin)) return 'plugin';
  const keepsLogin = demandsLogin(configOverrides.server?.authCheck);
  return keepsLogin || !hadLogin(collector, stored, context) ? 'standalone' : 'plugin';
}

export function pluginApiMissing({ consolePlugin }: Spec): Problem {
  return waiting(
    'ConsolePluginAPIMissing',
    consolePlugin.standalone === false
      ? `spec.consolePlugin.standalone is false, but ${NO_API}`
      : `The console has had a login, and ${NO_API}. To run it without one, set spec.consolePlugin.standalone: true`,
  );
}

export function loginOverridden(mode: Mode, { configOverrides }: Flags): Problem[] {
  if (mode === 'standalone' || configOverrides.server?.authCheck !== 'none') return [];
  const message =
    "configOverrides sets server.authCheck: none, which would take away the console's login. " +
    'Remove that, or set spec.consolePlugin.standalone: true';
  return [stalled('LoginRequired', message)];
}

function isNoted({ metadata }: FlowCollector): boolean {
  return metadata.annotations?.[HAD_LOGIN] !== undefined;
}

function hadLogin(collector: FlowCollector, stored: readonly StoredConsole[], context: Context): boolean {
  if (isNoted(collector) || stored.some(({ hasLogin }) => hasLogin)) return true;
  if (stored.some(({ mode }) => mode === 'standalone')) return false;
  // A registration is never taken back, so it is left even when the FlowCollector is made again from git.
  return context.get(Console, 'cluster')?.spec?.plugins?.includes(PLUGIN) ?? false;
}
