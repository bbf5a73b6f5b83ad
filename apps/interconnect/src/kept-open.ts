// Routers that were set up under laxer defaults. What today's would close stays as it runs until a person approves.
import type { Context } from '@flotilla/runtime';
import type { Spec, Status } from './api.ts';
import { CONNECTORS, LINKS, LISTENERS, type Connector, type Link, type Listener } from './entities.ts';
import { storedEntrance } from './exposure.ts';
import { tagOf, type Mesh } from './mesh.ts';
import { logsInToItself } from './router-login.ts';
import { configOf, configText, peerOf, runningConfig, type RunningConfig } from './running-config.ts';
import { storedWorkloads } from './workload.ts';

/** A port that a default would take from its peers, in one way or more. */
interface Closing {
  readonly link: Link;
  readonly port: number;
  readonly closes: boolean;
  readonly demandsLogin: boolean;
  /** The Route or Ingress that would go. */
  readonly entrance: string | undefined;
}

export interface KeptOpen {
  /** The spec, with what stays open spelled out. */
  readonly spec: Spec;
  /** For the status, so that the routers come back as they were if their workload is deleted meanwhile. */
  readonly running: RunningConfig;
}

/**
 * Undefined if the defaults cut nobody off, or may. That is asked only until the status says so once: whatever closes
 * after that, the user's own edit has closed.
 */
export function keptOpen(mesh: Mesh, last: Status | undefined, context: Context): KeptOpen | undefined {
  if (last?.workload?.safeDefaults) return undefined;
  const found = configOf(storedWorkloads(mesh, context)) ?? runningConfig.safeParse(last?.keptOpen).data;
  if (!found) return undefined;
  const running = withExposure(mesh, found, context);
  const closings = LINKS.flatMap((link) =>
    isLeftToDefaults(mesh, link) ? running.listeners[link].flatMap((one) => closingOf(mesh, link, one, context)) : [],
  );
  const peers = mesh.connectors.filter((one) => wouldBeVerified(one, running)).map(peerOf);
  if (closings.length === 0 && peers.length === 0) return undefined;
  // One id whatever is left to close, since the approval must last while it is carried out write by write.
  const isApproved = context.approve({ id: 'safe defaults', loses: explained(mesh, closings, peers, running) });
  return isApproved ? undefined : { spec: spelledOut(mesh, running), running };
}

/** Only a spec that the routers run counts. One that is refused or held may be undone, and the ports are then as before. */
export function hasSafeDefaults(mesh: Mesh, config: string, last: Status | undefined, context: Context): boolean {
  return (
    last?.workload?.safeDefaults === true || storedWorkloads(mesh, context).every((one) => configText(one) === config)
  );
}

/** `hardened` states its own ports, and an edge router has none for other routers. */
const isLeftToDefaults = ({ spec, hardened, role }: Mesh, link: Link): boolean =>
  !hardened && !spec[LISTENERS[link]] && (link === 'client' || role === 'interior');

const wouldBeVerified = (connector: Connector, { unverified }: RunningConfig): boolean =>
  connector.sslProfile !== undefined &&
  connector.verifyHostname === undefined &&
  unverified.includes(peerOf(connector));

/** Only what is published now counts as exposed. A Route that has gone is not made again. */
function withExposure(mesh: Mesh, running: RunningConfig, context: Context): RunningConfig {
  const marked = (link: Link): Listener[] =>
    running.listeners[link].map((one) => ({
      ...one,
      expose: storedEntrance(mesh, tagOf(one), context) ? true : undefined,
    }));
  return {
    ...running,
    listeners: { client: marked('client'), 'inter-router': marked('inter-router'), edge: marked('edge') },
  };
}

function closingOf(mesh: Mesh, link: Link, listener: Listener, context: Context): Closing[] {
  const { port } = listener;
  const wanted = mesh.listeners.find((one) => one.port === port);
  const closes = wanted === undefined;
  const demandsLogin = !listener.authenticatePeer && wanted?.authenticatePeer === true;
  // The port has moved to a list that the user wrote.
  if (wanted && !wanted.isDefault) return [];
  const entrance = storedEntrance(mesh, tagOf(listener), context);
  return closes || demandsLogin || entrance ? [{ link, port, closes, demandsLogin, entrance }] : [];
}

/** It gives the config that runs, so that nothing restarts before the approval. */
function spelledOut(mesh: Mesh, running: RunningConfig): Spec {
  const spec = { ...mesh.spec };
  const listed = LINKS.flatMap((link) => mesh.spec[LISTENERS[link]] ?? []);
  for (const link of LINKS) {
    const ports = running.listeners[link];
    const kept = ports.filter(({ port }) => !listed.some((one) => one.port === port));
    const withMetrics = (one: Listener): Listener => ({
      ...one,
      metrics:
        one.metrics ??
        (ports.some(({ port, metrics }) => port === one.port && metrics) && !mesh.hardened ? true : undefined),
    });
    spec[LISTENERS[link]] =
      isLeftToDefaults(mesh, link) && kept.length > 0 ? kept : spec[LISTENERS[link]]?.map(withMetrics);
    spec[CONNECTORS[link]] = spec[CONNECTORS[link]]?.map((one) =>
      wouldBeVerified(one, running) ? { ...one, verifyHostname: false } : one,
    );
  }
  return spec;
}

const inWords = (items: readonly (string | number)[]): string => new Intl.ListFormat('en-GB').format(items.map(String));

function explained(mesh: Mesh, closings: readonly Closing[], peers: readonly string[], running: RunningConfig): string {
  const ports = (holds: (closing: Closing) => boolean): string => {
    const numbers = closings.filter(holds).map(({ port }) => port);
    return numbers.length === 0 ? '' : `${numbers.length > 1 ? 'ports' : 'port'} ${inWords(numbers)}`;
  };
  const effects = [
    ['close', ports(({ closes }) => closes)],
    ['demand a login on', ports(({ demandsLogin }) => demandsLogin)],
    ['remove', inWords(closings.flatMap(({ entrance }) => entrance ?? []))],
    ['check the certificate and name of', inWords(peers)],
  ].filter(([, what]) => what !== '');
  const lists = LINKS.filter((link) => closings.some((one) => one.link === link)).map((link) => [
    LISTENERS[link],
    running.listeners[link].map((one) => ({ ...one, metrics: undefined })),
  ]);
  const ways = [
    ...(peers.length > 0 ? ['set verifyHostname: false on the connector'] : []),
    ...(lists.length > 0 ? [`list it in the spec: ${JSON.stringify(Object.fromEntries(lists))}`] : []),
  ];
  const splits = logsInToItself(mesh) && closings.some(({ link }) => link === 'inter-router');
  return [
    `The defaults would ${effects.map((effect) => effect.join(' ')).join('; ')}.`,
    ...(splits ? ['Old and new routers do not link during the restart.'] : []),
    `To keep any of it as it is, ${ways.join(', or ')}`,
  ].join(' ');
}
