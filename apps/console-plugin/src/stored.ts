// What the stored Deployment and ConfigMap say about a console, whoever wrote them.
import { isControlledBy, type Context, type Obj } from '@flotilla/runtime';
import { ConfigMap, Deployment } from '@flotilla/runtime/kinds';
import { parseDocument } from 'yaml';
import type { FlowCollector } from './api.ts';
import { CONFIG_FILE, PLUGIN, SERVING_CERT_DIRECTORY, type Names } from './names.ts';
import { isReleasedChild } from './ownership.ts';
import { releaseInFile } from './release.ts';

export type Mode = 'plugin' | 'standalone';

export interface StoredConsole {
  readonly deployment?: Deployment;
  readonly image?: string;
  /** The metadata alone. */
  readonly config?: Obj;
  /** Undefined if neither object shows it. */
  readonly mode?: Mode;
  readonly hasLogin: boolean;
  /** The release of NetObserv that its file is written for. */
  readonly release?: string;
  /** Whether its file has `consoleMode: Standalone`. */
  readonly hasStandaloneMode?: boolean;
}

export const ConfigSummary = ConfigMap.view(summarize);

export function storedConsole(names: Names, collector: FlowCollector, context: Context): StoredConsole {
  const { namespace } = collector.spec;
  const ifOurs = <T extends Obj>(object: T | undefined): T | undefined =>
    object && (isControlledBy(object, collector) || context.owns(object) || isReleasedChild(object, context))
      ? object
      : undefined;
  const deployment = ifOurs(context.get(Deployment, names.app, namespace));
  const config = ifOurs(context.peek(ConfigMap, names.config, namespace));
  const file = config && context.get(ConfigSummary, names.config, namespace);
  const mode = deployment && servesTls(deployment) ? 'plugin' : file?.mode;
  const containers = deployment?.spec?.template.spec?.containers ?? [];
  const image = (containers.find(({ name }) => name === PLUGIN) ?? containers[0])?.image;
  const hasLogin = mode === 'plugin' || file?.hasLogin === true;
  return { ...file, deployment, image, config, mode, hasLogin };
}

/** A Deployment that is not the plugin's counts, whatever has become of its file. */
export function isStandalone({ deployment, mode }: StoredConsole): boolean {
  return deployment ? mode !== 'plugin' : mode === 'standalone';
}

/** Only the plugin mounts a serving certificate. Older NetObserv releases call its Secret `console-serving-cert`. */
export function servesTls({ spec }: Deployment): boolean {
  const names = (spec?.template.spec?.volumes ?? []).map(({ secret }) => secret?.secretName ?? '');
  return names.some((name) => /^(netobserv-plugin|netobserv-console|console-serving)-cert$/.test(name));
}

/** An override of `null` leaves the backend's default, `auto`. */
export function demandsLogin(authCheck: unknown): boolean {
  return ['authenticated', 'admin', 'denyAll', 'auto', null].some((one) => one === authCheck);
}

/** A damaged file shows nothing, so that it is repaired like any other drift. */
function summarize({ data }: ConfigMap): Pick<StoredConsole, 'mode' | 'hasLogin' | 'release' | 'hasStandaloneMode'> {
  const text = data?.[CONFIG_FILE] ?? '';
  // The rest of the file can take most of a second to parse.
  const file = parseDocument(/^server:.*(\n .*){0,64}/m.exec(text)?.[0] ?? '');
  const [check, certificate] = ['authCheck', 'certPath'].map((key) => file.getIn(['server', key]));
  const release = releaseInFile(text);
  if (certificate === `${SERVING_CERT_DIRECTORY}/tls.crt`) return { mode: 'plugin', hasLogin: true, release };
  // From 1.11.5 on, NetObserv writes the mode in place of `authCheck: none`.
  const hasStandaloneMode = /^consoleMode: Standalone$/m.test(text);
  const mode = Boolean(check) || hasStandaloneMode ? 'standalone' : undefined;
  return { mode, hasLogin: demandsLogin(check), release, hasStandaloneMode };
}
