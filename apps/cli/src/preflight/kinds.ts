// Other products' kinds, with the fields that the checks read.
import { defineKind, type FullKind, type ObjectOf } from '@flotilla/kube-client';

const clusterWide = <Body extends object>(apiVersion: string, kind: string): FullKind<Body> =>
  defineKind({ apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: false });
const namespaced = <Body extends object>(apiVersion: string, kind: string): FullKind<Body> =>
  defineKind({ apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: true });

export const Crd = clusterWide<{
  spec: {
    scope: string;
    preserveUnknownFields?: boolean;
    conversion?: { strategy: string };
    versions: { name: string; served: boolean; storage: boolean }[];
  };
  status?: { storedVersions?: string[] | null };
}>('apiextensions.k8s.io/v1', 'CustomResourceDefinition');
export type Crd = ObjectOf<typeof Crd>;

export interface Webhook {
  name: string;
  failurePolicy?: string;
  clientConfig: { service?: { namespace: string; name: string } };
  rules?: { apiGroups?: string[]; resources?: string[] }[];
}
export const WEBHOOK_CONFIGURATIONS = ['Validating', 'Mutating'].map((type) =>
  clusterWide<{ webhooks?: Webhook[] }>('admissionregistration.k8s.io/v1', `${type}WebhookConfiguration`),
);

export const Subscription = namespaced<{
  spec?: { name?: string; source?: string };
  status?: { installedCSV?: string; currentCSV?: string };
}>('operators.coreos.com/v1alpha1', 'Subscription');
export type Subscription = ObjectOf<typeof Subscription>;

export const Csv = namespaced<{
  spec?: { customresourcedefinitions?: Partial<Record<'owned' | 'required', { name: string }[]>> };
}>('operators.coreos.com/v1alpha1', 'ClusterServiceVersion');
export type Csv = ObjectOf<typeof Csv>;

/** What OLM v1 and Package Operator make of a package. Each layer would make the next again. */
export const PACKAGE_LAYERS = [
  ...['ClusterExtension', 'ClusterObjectSet'].map((kind) => clusterWide('olm.operatorframework.io/v1', kind)),
  ...['ClusterPackage', 'ClusterObjectDeployment', 'ClusterObjectSet'].map((kind) =>
    clusterWide('package-operator.run/v1alpha1', kind),
  ),
];
