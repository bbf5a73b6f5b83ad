// A resource with its defaults filled in. They are never written back to the spec.
import type { Labels } from '@flotilla/runtime';
import type { Interconnect, Spec } from './api.ts';
import type * as written from './entities.ts';
import { isDnsLabel, isPortName } from './names.ts';

/** Where an item stands in the spec, such as `spec.listeners[0]`, or would stand if it were not a default. */
export interface Origin {
  readonly field: string;
  readonly isDefault: boolean;
}

export interface Listener extends written.Listener, Origin {
  readonly link: 'client' | 'inter-router' | 'edge';
  /** Names its Service port, and its Route or Ingress. */
  readonly tag: string;
  readonly portName: string;
}

export interface Connector extends written.Connector, Origin {
  readonly link: Listener['link'];
}

export type Profile = written.SslProfile & Origin;

export type Router = NonNullable<Spec['deploymentPlan']['router']>;

export interface Mesh {
  readonly name: string;
  readonly namespace: string;
  readonly labels: Labels;
  /** As written, for the fields that have no default. */
  readonly spec: Spec;
  readonly hardened: boolean;
  readonly router: Router;
  readonly image: string;
  readonly discovery: 'Query' | 'Names';
  readonly size: number;
  readonly role: 'interior' | 'edge';
  readonly livenessPort: number;
  /** The name of the users Secret. Undefined with users off. */
  readonly users: string | undefined;
  /** For clients, for interior routers, then for edge routers. So are the connectors. */
  readonly listeners: readonly Listener[];
  readonly connectors: readonly Connector[];
  readonly profiles: readonly Profile[];
  readonly addresses: readonly (written.Address & Origin)[];
  readonly autoLinks: readonly (written.AutoLink & Origin)[];
  readonly linkRoutes: readonly (written.LinkRoute & Origin)[];
  readonly lifetimes: { readonly duration: string; readonly caDuration: string };
}

const CLIENT_LISTENERS = [{ port: 5672 }, { port: 8080, http: true, authenticatePeer: true, expose: true }];
const SECURE_CLIENT_LISTENERS = [...CLIENT_LISTENERS, { port: 5671, sslProfile: 'default' }];
const INTER_ROUTER_LISTENERS = [{ port: 55672 }];
const SECURE_INTER_ROUTER_LISTENERS = [
  { port: 55671, sslProfile: 'inter-router', saslMechanisms: 'EXTERNAL', authenticatePeer: true, expose: true },
];
const EDGE_LISTENERS = [{ port: 45672 }];
const HARDENED_PORTS = { client: 5671, 'inter-router': 55671, edge: 45671 };
/** What a listener of a hardened mesh has, unless it says otherwise. */
const HARDENED_SETTINGS = {
  client: { sslProfile: 'default' },
  'inter-router': { sslProfile: 'inter-router', saslMechanisms: 'EXTERNAL' },
  // A CA of their own, so that an edge router's certificate does not admit it as an interior router.
  edge: { sslProfile: 'edge-routers', saslMechanisms: 'EXTERNAL' },
};
const IMPLIED_PROFILES: written.SslProfile[] = [
  { name: 'default' },
  { name: 'inter-router', mutualAuth: true },
  { name: 'edge-routers', mutualAuth: true },
];
const ADDRESSES: written.Address[] = [
  { prefix: 'closest', distribution: 'closest' },
  { prefix: 'multicast', distribution: 'multicast' },
  { prefix: 'unicast', distribution: 'closest' },
  { prefix: 'exclusive', distribution: 'closest' },
  { prefix: 'broadcast', distribution: 'multicast' },
];

export type DefaultImages = Readonly<Record<Router, string>>;

export const DEFAULT_IMAGES: DefaultImages = {
  'qpid-dispatch': 'quay.io/interconnectedcloud/qdrouterd:1.13.0',
  'skupper-router': 'quay.io/skupper/skupper-router:3.4.2',
};

export function withDefaults({ metadata: { name, namespace = '' }, spec }: Interconnect, images: DefaultImages): Mesh {
  const { hardened = false, deploymentPlan } = spec;
  const { size = 1, role = 'interior', livenessPort = 8888, placement } = deploymentPlan;
  const { router = 'qpid-dispatch', image = images[router] } = deploymentPlan;
  const { discovery = hardened && placement !== 'Every' ? 'Names' : 'Query' } = deploymentPlan;
  const { duration = '2160h', caDuration = '43800h' } = spec.certificates;
  const { users = `${name}-users` } = spec;
  const listeners = listenersOf(spec, role);
  const connectors: Connector[] = [
    ...located('connectors', spec.connectors).map((item) => ({ ...item, link: 'client' as const })),
    ...located('interRouterConnectors', spec.interRouterConnectors).map((item) => ({
      ...item,
      link: 'inter-router' as const,
    })),
    ...located('edgeConnectors', spec.edgeConnectors).map((item) => ({ ...item, link: 'edge' as const })),
  ];
  return {
    name,
    namespace,
    labels: { application: name, interconnect_cr: name },
    spec,
    hardened,
    router,
    image,
    discovery,
    size,
    role,
    livenessPort,
    users: /^(none|false)$/i.test(users) ? undefined : users,
    listeners,
    connectors,
    profiles: profilesOf(spec, [...listeners, ...connectors]).map((profile) => withSecrets(profile, name)),
    addresses: located('addresses', spec.addresses, ADDRESSES),
    autoLinks: located('autoLinks', spec.autoLinks),
    linkRoutes: located('linkRoutes', spec.linkRoutes),
    lifetimes: { duration, caDuration },
  };
}

function located<T>(list: keyof Spec, given: readonly T[] | undefined, defaults: readonly T[] = []): (T & Origin)[] {
  return (given ?? defaults).map((item, index) => ({ ...item, field: `spec.${list}[${index}]`, isDefault: !given }));
}

function listenersOf(spec: Spec, role: Mesh['role']): Listener[] {
  const list = (
    link: Listener['link'],
    field: 'listeners' | 'interRouterListeners' | 'edgeListeners',
    defaults: readonly written.Listener[],
  ): Listener[] => {
    const ports = spec.hardened ? [{ port: HARDENED_PORTS[link] }] : defaults;
    return located(field, spec[field], link === 'client' || role === 'interior' ? ports : []).map((item) => ({
      ...(spec.hardened ? harden(item, link) : item),
      link,
      tag: item.name !== undefined && isDnsLabel(item.name) ? item.name : String(item.port),
      portName: item.name !== undefined && isPortName(item.name) ? item.name : `port-${item.port}`,
    }));
  };
  const secure = spec.secureDefaults;
  return [
    ...list('client', 'listeners', secure ? SECURE_CLIENT_LISTENERS : CLIENT_LISTENERS),
    ...list('inter-router', 'interRouterListeners', secure ? SECURE_INTER_ROUTER_LISTENERS : INTER_ROUTER_LISTENERS),
    ...list('edge', 'edgeListeners', EDGE_LISTENERS),
  ];
}

/** Fills in only what is unset: hardening.ts refuses a listener that says otherwise. */
function harden(listener: written.Listener & Origin, link: Listener['link']): written.Listener & Origin {
  const settings: Partial<written.Listener> = HARDENED_SETTINGS[link];
  const { requireSsl = true, authenticatePeer = true } = listener;
  const { sslProfile = settings.sslProfile, saslMechanisms = settings.saslMechanisms } = listener;
  return { ...listener, requireSsl, authenticatePeer, sslProfile, saslMechanisms };
}

/** The image links a mesh's own routers through the port and profile of this one. */
export const meshListener = ({ listeners }: Mesh): Listener | undefined =>
  listeners.find(({ link }) => link === 'inter-router');

export const profileOf = ({ profiles }: Mesh, { sslProfile }: Listener | Connector): Profile | undefined =>
  profiles.find(({ name }) => name === sslProfile);

export const mechanismsOf = ({ saslMechanisms = '' }: Listener | Connector): string[] =>
  saslMechanisms.toUpperCase().split(/\s+/).filter(Boolean);

function profilesOf(spec: Spec, users: readonly (Listener | Connector)[]): Profile[] {
  const listed = located('sslProfiles', spec.sslProfiles);
  const implied = IMPLIED_PROFILES.filter(
    ({ name }) => users.some(({ sslProfile }) => sslProfile === name) && !listed.some((one) => one.name === name),
  );
  return [...listed, ...implied.map((profile) => ({ ...profile, field: 'spec.sslProfiles', isDefault: true }))];
}

function withSecrets(profile: Profile, meshName: string): Profile {
  const {
    name,
    credentials,
    caCert,
    mutualAuth = false,
    generateCredentials = false,
    generateCaCert = false,
  } = profile;
  const needsCredentials = !credentials && (!caCert || mutualAuth || generateCredentials);
  const needsCa = !caCert && (mutualAuth || generateCaCert);
  return {
    ...profile,
    ...(needsCredentials && { credentials: `${meshName}-${name}-credentials`, generateCredentials: true }),
    ...(needsCa && { caCert: `${meshName}-${name}-ca`, generateCaCert: true }),
  };
}
