// Routers that were set up under laxer defaults. What today's would close stays as it runs until a person approves.
import type { Context } from '@flotilla/runtime';
import type { Status } from './api.ts';
import { explained, type Closing } from './closings.ts';
import type * as written from './entities.ts';
import { LINKS, LISTENERS, type Link } from './entities.ts';
import { storedEntrance } from './exposure.ts';
import { connections, listenersOf, tagOf, type Connector, type Listener, type Mesh } from './mesh.ts';
import { configOf, configText, peerOf, runningConfig, type RunningConfig } from './running-config.ts';
import { storedWorkloads } from './workload.ts';

interface Verdict {
  /** What runs, while the defaults would cut someone off and may not yet. */
  readonly open?: RunningConfig;
  /** For the status. Once it holds, nothing is asked again: whatever closes then, the user's own edit has closed. */
  readonly safeDefaults: boolean;
}

/** `config` is the router config that the spec gives under today's defaults. */
export function keptOpen(mesh: Mesh, config: string, last: Status | undefined, context: Context): Verdict {
  if (last?.workload?.safeDefaults) return { safeDefaults: true };
  // Only a spec that the routers run counts. One that is refused or held may be undone, and the ports are then as before.
  const isRunning = storedWorkloads(mesh, context).every((one) => configText(one) === config);
  // A new mesh has no routes to lose, and must not depend on their APIs being up.
  const isNew = isRunning && !last?.workload && !last?.keptOpen;
  const open = isNew ? undefined : awaitingApproval(mesh, last, context);
  return { open, safeDefaults: isRunning && !open };
}

function awaitingApproval(mesh: Mesh, last: Status | undefined, context: Context): RunningConfig | undefined {
  // With the copy in the status, the routers come back as they were if their workload is deleted meanwhile.
  const found = configOf(storedWorkloads(mesh, context)) ?? runningConfig.safeParse(last?.keptOpen).data;
  if (!found) return undefined;
  const running = withExposure(mesh, found, context);
  const closings = LINKS.filter((link) => isLeftToDefaults(mesh, link)).flatMap((link) =>
    running[LISTENERS[link]].flatMap((one) => closingOf(mesh, link, one, context)),
  );
  const peers = [...new Set(newlyVerified(mesh, running).map(peerOf))];
  if (closings.length === 0 && peers.length === 0) return undefined;
  // One id whatever is left to close, since the approval must last while it is carried out write by write.
  const isApproved = context.approve({ id: 'safe defaults', loses: explained(closings, peers, running) });
  return isApproved ? undefined : running;
}

/** The mesh with the running ports in place of the defaults. It gives the config that runs, so nothing restarts. */
export function withKeptOpen(mesh: Mesh, running: RunningConfig): Mesh {
  const listed = mesh.listeners.filter(({ isDefault }) => !isDefault);
  const defaultsFor = (link: Link): readonly written.Listener[] => {
    const kept = running[LISTENERS[link]].filter(({ port }) => !listed.some((one) => one.port === port));
    return isLeftToDefaults(mesh, link) && kept.length > 0 ? kept : mesh.listeners.filter((one) => one.link === link);
  };
  const defaults = {
    client: defaultsFor('client'),
    'inter-router': defaultsFor('inter-router'),
    edge: defaultsFor('edge'),
  };
  const withMetrics = (one: Listener): Listener =>
    !mesh.hardened && running.listeners.some(({ port, metrics }) => port === one.port && metrics)
      ? { ...one, metrics: one.metrics ?? true }
      : one;
  const unverified = new Set(newlyVerified(mesh, running));
  const listeners = listenersOf(mesh.spec, defaults).map(withMetrics);
  const connectors = mesh.connectors.map((one) => (unverified.has(one) ? { ...one, verifyHostname: false } : one));
  return { ...mesh, ...connections(mesh.name, mesh.spec, listeners, connectors) };
}

/** `hardened` states its own ports, and an edge router has none for other routers. */
const isLeftToDefaults = ({ spec, hardened, role }: Mesh, link: Link): boolean =>
  !hardened && !spec[LISTENERS[link]] && (link === 'client' || role === 'interior');

/** Several connectors may dial one peer. Those that say `verifyHostname: false` account for themselves. */
function newlyVerified({ connectors }: Mesh, { unverified }: RunningConfig): Connector[] {
  const running = Map.groupBy(unverified, (peer) => peer);
  const withTls = connectors.filter(({ sslProfile }) => sslProfile !== undefined);
  return [...Map.groupBy(withTls, peerOf)].flatMap(([peer, all]) => {
    const stated = all.filter(({ verifyHostname }) => verifyHostname === false);
    const isUnverified = (running.get(peer)?.length ?? 0) > stated.length;
    return isUnverified ? all.filter(({ verifyHostname }) => verifyHostname === undefined) : [];
  });
}

/** Only what is published now counts as exposed. A Route that has gone is not made again. */
function withExposure(mesh: Mesh, running: RunningConfig, context: Context): RunningConfig {
  const marked = (listeners: readonly written.Listener[]): written.Listener[] =>
    listeners.map((one) => ({ ...one, expose: storedEntrance(mesh, tagOf(one), context) ? true : undefined }));
  return {
    ...running,
    listeners: marked(running.listeners),
    interRouterListeners: marked(running.interRouterListeners),
    edgeListeners: marked(running.edgeListeners),
  };
}

function closingOf(mesh: Mesh, link: Link, listener: written.Listener, context: Context): Closing[] {
  const { port } = listener;
  const wanted = mesh.listeners.find((one) => one.port === port);
  // The port has moved to a list that the user wrote.
  if (wanted && !wanted.isDefault) return [];
  const closes = wanted === undefined;
  const demandsLogin = !listener.authenticatePeer && wanted?.authenticatePeer === true;
  const entrance = storedEntrance(mesh, tagOf(listener), context);
  return closes || demandsLogin || entrance ? [{ link, port, closes, demandsLogin, entrance }] : [];
}
