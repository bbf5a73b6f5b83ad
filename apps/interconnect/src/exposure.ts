// How listeners are reached from outside the cluster: by Routes, Ingresses or Gateway API's routes.
import { waiting, type Child, type Context, type Kind, type Labels, type Obj, type Problem } from '@flotilla/runtime';
import { Ingress, Service } from '@flotilla/runtime/kinds';
import type { Spec, Status } from './api.ts';
import { when, type Finding } from './findings.ts';
import { AlphaTLSRoute, HTTPRoute, Route, TLSRoute, type Verdict } from './kinds.ts';
import type { Listener, Mesh } from './mesh.ts';
import { MAX_HOST, MAX_LABEL, shortened } from './names.ts';

type ExposureKind = NonNullable<Spec['exposure']['kind']>;

export interface Entrance {
  readonly listener: Listener;
  readonly child: Child;
  /** Undefined until the cluster has assigned one. */
  readonly host: string | undefined;
  /** The hosts under which OpenShift's routers say that they serve it. */
  readonly aliases?: readonly string[];
  readonly problems: readonly Problem[];
}

export interface Exposure {
  readonly kind: ExposureKind | undefined;
  readonly entrances: readonly Entrance[];
  readonly children: readonly Child[];
}

/** On a Route whose host the spec chose, not the cluster. */
const CHOSEN_HOST = 'flotilla.io/chosen-host';

export const exposedListeners = ({ listeners, spec }: Mesh): Listener[] =>
  spec.exposure.kind === 'None' ? [] : listeners.filter(({ expose }) => expose);

export function exposure(mesh: Mesh, last: Status | undefined, context: Context): Exposure {
  const listeners = exposedListeners(mesh);
  const kind = listeners.length > 0 ? kindOf(mesh, last, context) : undefined;
  const entrances = listeners.map((listener, index) => {
    if (kind === 'Route') return route(mesh, listener, context);
    const host = chosenHost(mesh, listener) ?? (index === 0 ? mesh.name : shortened(objectName(mesh, listener)));
    return kind === 'Gateway' ? gatewayRoute(mesh, listener, host, context) : ingress(mesh, listener, host);
  });
  if (last?.exposedBy !== kind) awaitFormerApi(mesh, last?.exposedBy, context);
  return { kind, entrances, children: entrances.map(({ child }) => child) };
}

/** Pruning passes over an API that is down. Reading it does not, so no mesh is Ready while it is still published. */
function awaitFormerApi({ namespace }: Mesh, former: string | undefined, context: Context): void {
  const kinds = former === 'Route' ? [Route] : former === 'Gateway' ? [HTTPRoute, TLSRoute, AlphaTLSRoute] : [];
  for (const kind of kinds) context.peekOwn(kind, { namespace });
}

export function exposureRefusals(mesh: Mesh): Finding[] {
  const {
    exposure: { kind, gateways },
    ingressDomain = '',
  } = mesh.spec;
  const composed = exposedListeners(mesh).flatMap((listener) =>
    listener.exposeHost ? [] : (chosenHost(mesh, listener) ?? []),
  );
  const isTooLong = (host: string): boolean =>
    host.length > MAX_HOST || ingressDomain.split('.').some(({ length }) => length > MAX_LABEL);
  return [
    ...when(
      kind === 'Gateway' && !gateways,
      'spec.exposure.gateways',
      'is required when spec.exposure.kind is Gateway',
    ),
    ...when(
      composed.some(isTooLong),
      'spec.ingressDomain',
      `is too long: a host has at most ${MAX_HOST} characters, and ${MAX_LABEL} between two dots`,
    ),
  ];
}

function kindOf(mesh: Mesh, last: Status | undefined, context: Context): ExposureKind {
  const {
    exposure: { kind },
    ingressClassName,
  } = mesh.spec;
  if (kind) return kind;
  if (!context.serves(Route)) return 'Ingress';
  if (!ingressClassName || last?.exposedBy === 'Route') return 'Route';
  const hasRoutes = exposedListeners(mesh).some((listener) => context.getOwn(Route, objectName(mesh, listener)));
  return hasRoutes ? 'Route' : 'Ingress';
}

const objectName = ({ name }: Mesh, { tag }: Pick<Listener, 'tag'>): string => `${name}-${tag}`;

/** The kind and name of the mesh's object that publishes the listener with this tag, if there is one. */
export function storedEntrance(mesh: Mesh, tag: string, context: Context): string | undefined {
  const name = objectName(mesh, { tag });
  const kinds: readonly Kind[] = [Route, Ingress, HTTPRoute, TLSRoute, AlphaTLSRoute];
  const found = kinds.find((kind) => {
    const stored = context.peek(kind, name);
    return stored !== undefined && context.owns(stored);
  });
  return found && `${found.kind} ${name}`;
}

function chosenHost({ name, namespace, spec }: Mesh, { exposeHost, tag }: Listener): string | undefined {
  return exposeHost ?? (spec.ingressDomain && `${shortened(`${name}-${tag}-${namespace}`)}.${spec.ingressDomain}`);
}

function metadataOf(mesh: Mesh, listener: Listener, defaults?: Labels): Obj['metadata'] {
  const { exposeLabels, exposeAnnotations } = listener;
  return {
    name: objectName(mesh, listener),
    labels: { ...exposeLabels, ...mesh.labels },
    annotations: (defaults ?? exposeAnnotations) && { ...defaults, ...exposeAnnotations },
  };
}

function route(mesh: Mesh, listener: Listener, context: Context): Entrance {
  const name = objectName(mesh, listener);
  const host = chosenHost(mesh, listener);
  const stored = context.getOwn(Route, name);
  // OpenShift never clears a host, and assigns one only to a new Route.
  if (!host && stored?.metadata.annotations?.[CHOSEN_HOST]) {
    return { listener, child: { remove: Route, name }, host: stored.spec.host, problems: [] };
  }
  const apply = Route.of({
    metadata: metadataOf(mesh, listener, host ? { [CHOSEN_HOST]: 'true' } : undefined),
    spec: {
      host,
      to: { kind: Service.kind, name: mesh.name },
      port: { targetPort: listener.port },
      tls: listener.sslProfile
        ? { termination: 'passthrough', insecureEdgeTerminationPolicy: 'None' }
        : { termination: 'edge', insecureEdgeTerminationPolicy: 'Redirect' },
    },
  });
  const problems = admission(Route, name, 'Admitted', stored?.status?.ingress, context);
  if (host) return { listener, child: { apply }, host, problems };
  // Adoption and restore can make the assigned host a field of ours, which leaving it out would delete.
  const aliases = stored?.status?.ingress?.flatMap((entry) => entry.host ?? []).sort();
  return { listener, child: { apply, initial: ['spec.host'] }, host: stored?.spec.host, aliases, problems };
}

function ingress(mesh: Mesh, listener: Listener, host: string): Entrance {
  const backend = { service: { name: mesh.name, port: { number: listener.port } } };
  const passthrough = listener.sslProfile ? { 'nginx.ingress.kubernetes.io/ssl-passthrough': 'true' } : undefined;
  const apply = Ingress.of({
    metadata: metadataOf(mesh, listener, passthrough),
    spec: {
      ingressClassName: mesh.spec.ingressClassName,
      rules: [{ host, http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } }],
    },
  });
  return { listener, child: { apply }, host, problems: [] };
}

const usesAlphaTls = (context: Context): boolean => context.serves(AlphaTLSRoute) && !context.serves(TLSRoute);

function gatewayRoute(mesh: Mesh, listener: Listener, host: string, context: Context): Entrance {
  const tlsRoute = usesAlphaTls(context) ? AlphaTLSRoute : TLSRoute;
  const kind = listener.sslProfile ? tlsRoute : HTTPRoute;
  const metadata = metadataOf(mesh, listener);
  // The API's defaults are written out, since these lists are replaced whole.
  const backendRefs = [{ group: '', kind: Service.kind, name: mesh.name, port: listener.port, weight: 1 }];
  const matches = kind === HTTPRoute ? [{ path: { type: 'PathPrefix', value: '/' } }] : undefined;
  const parentRefs = (mesh.spec.exposure.gateways ?? []).map((one) => ({
    group: 'gateway.networking.k8s.io',
    kind: 'Gateway',
    ...one,
  }));
  const apply = kind.of({ metadata, spec: { parentRefs, hostnames: [host], rules: [{ matches, backendRefs }] } });
  const problems = admission(
    kind,
    metadata.name,
    'Accepted',
    context.getOwn(kind, metadata.name)?.status?.parents,
    context,
  );
  return { listener, child: { apply }, host, problems };
}

/** A route counts as refused when some router or Gateway says so, and none has taken it. */
function admission(
  kind: Kind,
  name: string,
  type: string,
  verdicts: readonly Verdict[] | undefined,
  context: Context,
): Problem[] {
  if (!context.serves(kind)) {
    return [
      waiting(
        'ApiMissing',
        `${kind.kind} ${name} cannot be made: the cluster has no ${kind.kind} API (${kind.apiVersion})`,
      ),
    ];
  }
  const answers = (verdicts ?? []).flatMap(({ conditions = [] }) => conditions.filter((one) => one.type === type));
  const refusal = answers.find(({ status }) => status === 'False');
  if (!refusal || answers.some(({ status }) => status === 'True')) return [];
  const cause = [refusal.reason, refusal.message].filter(Boolean).join(': ');
  return [waiting('RouteNotAdmitted', `${kind.kind} ${name} was not admitted: ${cause}`)];
}
