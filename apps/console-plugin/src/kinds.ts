import { defineKind, type ObjectOf } from '@flotilla/runtime';
import { Pod, type Role } from '@flotilla/runtime/kinds';

/** What `podIssues` reads, and the annotations that tell which file a pod has. */
export const ConsolePod = Pod.pick(
  'metadata.annotations',
  'status.phase',
  'status.conditions',
  'status.initContainerStatuses',
  'status.containerStatuses',
);

export type ClusterRole = ObjectOf<typeof ClusterRole>;
export const ClusterRole = defineKind<Pick<Role, 'rules'>>({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  plural: 'clusterroles',
  namespaced: false,
});

interface Backend {
  readonly type: 'Service';
  readonly service?: { name: string; namespace: string; port: number; basePath?: string };
}

export const ConsolePlugin = defineKind<{
  readonly spec?: {
    readonly displayName?: string;
    readonly backend?: Backend;
    readonly proxy?: readonly { alias: string; authorization: string; endpoint: Backend }[];
    readonly i18n?: { loadType: string };
  };
}>({ apiVersion: 'console.openshift.io/v1', kind: 'ConsolePlugin', plural: 'consoleplugins', namespaced: false });

export const Console = defineKind<{ readonly spec?: { readonly plugins?: readonly string[] } }>({
  apiVersion: 'operator.openshift.io/v1',
  kind: 'Console',
  plural: 'consoles',
  namespaced: false,
});

/** Never read: that it is served is what makes a cluster OpenShift. */
export const SecurityContextConstraints = defineKind({
  apiVersion: 'security.openshift.io/v1',
  kind: 'SecurityContextConstraints',
  plural: 'securitycontextconstraints',
  namespaced: false,
});

export type LokiStack = ObjectOf<typeof LokiStack>;
export const LokiStack = defineKind<{
  readonly status?: {
    readonly conditions?: readonly { type: string; status: string; reason?: string; message?: string }[];
    /** Pod names by component and phase. */
    readonly components?: Readonly<Record<string, Readonly<Record<string, readonly string[] | null>> | null>>;
  };
}>({ apiVersion: 'loki.grafana.com/v1', kind: 'LokiStack', plural: 'lokistacks', namespaced: true });

interface RuleGroup {
  readonly rules?: readonly { readonly record?: string; readonly labels?: Readonly<Record<string, string>> }[];
}

export type PrometheusRule = ObjectOf<typeof PrometheusRule>;
export const PrometheusRule = defineKind<{ readonly spec?: { readonly groups?: readonly RuleGroup[] } }>({
  apiVersion: 'monitoring.coreos.com/v1',
  kind: 'PrometheusRule',
  plural: 'prometheusrules',
  namespaced: true,
});
