// What the stored routers listen on and dial, read back from their config, whether we or qdr-operator wrote it.
import * as z from 'zod';
import { listener, type Link, type Listener } from './entities.ts';
import { CONFIG_VARIABLE, HEALTH_LISTENER } from './router-config.ts';
import { routerOf, type Workload } from './workload.ts';

const listeners = z.array(listener).default([]);

export const runningConfig = z.object({
  listeners,
  interRouterListeners: listeners,
  edgeListeners: listeners,
  /** The peers that are dialled by TLS without a check of their name. */
  unverified: z.array(z.string()).default([]),
});
export type RunningConfig = z.output<typeof runningConfig>;

/** By lower-case name, since old routers spell some differently. */
type Attributes = Readonly<Partial<Record<string, string>>>;

export const peerOf = ({ host, port }: { readonly host?: string; readonly port?: string | number }): string =>
  `${host?.trim() ?? ''}:${port ?? ''}`;

export const configText = (workload: Workload): string | undefined =>
  routerOf(workload)?.env?.find(({ name }) => name === CONFIG_VARIABLE)?.value;

/** Undefined if none of the workloads has a config. */
export function configOf(workloads: readonly Workload[]): RunningConfig | undefined {
  const text = workloads.map(configText).find(Boolean);
  if (text === undefined) return undefined;
  const ports = entities(text, 'listener').filter(({ name }) => name !== HEALTH_LISTENER);
  const listenersFor = (link: Link): Listener[] => ports.filter((one) => linkOf(one) === link).flatMap(asListed);
  return {
    listeners: listenersFor('client'),
    interRouterListeners: listenersFor('inter-router'),
    edgeListeners: listenersFor('edge'),
    unverified: entities(text, 'connector')
      .filter(({ sslprofile, verifyhostname = 'true' }) => sslprofile !== undefined && !isOn(verifyhostname))
      .map(({ host, port }) => peerOf({ host, port })),
  };
}

function entities(config: string, type: string): Attributes[] {
  const found: Record<string, string>[] = [];
  let open: Record<string, string> | undefined;
  for (const line of config.split('\n').map((one) => one.trim())) {
    const colon = line.indexOf(':');
    if (line === `${type} {`) found.push((open = {}));
    else if (line === '}') open = undefined;
    else if (open && colon > 0) open[line.slice(0, colon).toLowerCase()] = line.slice(colon + 1).trim();
  }
  return found;
}

const isOn = (value = ''): boolean => /^(true|yes|on)$/i.test(value);

const linkOf = ({ role }: Attributes): Link => (role === 'inter-router' || role === 'edge' ? role : 'client');

/** The entry of a spec that lets in the same peers. */
function asListed(attributes: Attributes): Listener[] {
  const { name, host, port, role, http, metrics = 'true' } = attributes;
  const parsed = listener.safeParse({
    name,
    host: host === '0.0.0.0' || host === '::' ? undefined : host,
    port: Number(port),
    ...(role === 'route-container' && { routeContainer: true }),
    ...(isOn(http) && { http: true, metrics: isOn(metrics) }),
    sslProfile: attributes.sslprofile,
    saslMechanisms: attributes.saslmechanisms,
    authenticatePeer: isOn(attributes.authenticatepeer),
    ...(isOn(attributes.requiressl) && { requireSsl: true }),
  });
  return parsed.success ? [parsed.data] : [];
}
