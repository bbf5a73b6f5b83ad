// Other projects' kinds, with the fields that we use.
import { defineKind, type ObjectOf } from '@flotilla/runtime';
import { Pod } from '@flotilla/runtime/kinds';

export const RouterPod = Pod.pick(
  'metadata.deletionTimestamp',
  'status.phase',
  'status.podIP',
  'status.startTime',
  'status.conditions',
  'status.initContainerStatuses',
  'status.containerStatuses',
);
export type RouterPod = ObjectOf<typeof RouterPod>;

/** What one router or Gateway says of a route. */
export interface Verdict {
  readonly conditions?: readonly {
    readonly type: string;
    readonly status: string;
    readonly reason?: string;
    readonly message?: string;
  }[];
}

export const Route = defineKind<{
  readonly spec: {
    readonly host?: string;
    readonly to: { readonly kind: string; readonly name: string };
    readonly port: { readonly targetPort: number };
    readonly tls: { readonly termination: string; readonly insecureEdgeTerminationPolicy: string };
  };
  readonly status?: { readonly ingress?: readonly (Verdict & { readonly host?: string })[] };
}>({ apiVersion: 'route.openshift.io/v1', kind: 'Route', plural: 'routes', namespaced: true });
export type Route = ObjectOf<typeof Route>;

interface GatewayRoute {
  readonly spec: {
    readonly parentRefs: readonly object[];
    readonly hostnames: readonly string[];
    readonly rules: readonly object[];
  };
  readonly status?: { readonly parents?: readonly Verdict[] };
}

const gatewayApi = { apiVersion: 'gateway.networking.k8s.io/v1', namespaced: true };
const tlsRoute = { ...gatewayApi, kind: 'TLSRoute', plural: 'tlsroutes' };

export const HTTPRoute = defineKind<GatewayRoute>({ ...gatewayApi, kind: 'HTTPRoute', plural: 'httproutes' });
export const TLSRoute = defineKind<GatewayRoute>(tlsRoute);
/** Before Gateway API 1.5. */
export const AlphaTLSRoute = defineKind<GatewayRoute>({
  ...tlsRoute,
  apiVersion: 'gateway.networking.k8s.io/v1alpha2',
});

export const PodMonitor = defineKind<{
  readonly spec: { readonly selector: object; readonly podMetricsEndpoints: readonly object[] };
}>({
  apiVersion: 'monitoring.coreos.com/v1',
  kind: 'PodMonitor',
  plural: 'podmonitors',
  namespaced: true,
  metadataOnly: true,
});

export const SecurityContextConstraints = defineKind({
  apiVersion: 'security.openshift.io/v1',
  kind: 'SecurityContextConstraints',
  plural: 'securitycontextconstraints',
  namespaced: false,
});

const certManager = { apiVersion: 'cert-manager.io/v1', namespaced: true, metadataOnly: true };

export const Issuer = defineKind<{
  readonly spec: { readonly selfSigned: object } | { readonly ca: { readonly secretName: string } };
}>({ ...certManager, kind: 'Issuer', plural: 'issuers' });

export const Certificate = defineKind<{
  readonly spec: {
    readonly secretName: string;
    readonly commonName: string;
    readonly duration: string;
    readonly issuerRef: { readonly name: string };
    readonly isCA?: boolean;
    readonly privateKey?: { readonly rotationPolicy: string };
    readonly dnsNames?: readonly string[];
    readonly ipAddresses?: readonly string[];
    readonly usages?: readonly string[];
  };
  readonly status?: { readonly renewalTime?: string };
}>({ ...certManager, kind: 'Certificate', plural: 'certificates' });
