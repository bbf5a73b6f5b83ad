// Stand-ins for what the NetObserv operator and OpenShift bring to a cluster.
import type { Obj } from '@flotilla/kube-client';
import { FlowCollector } from '../../apps/console-plugin/src/api.ts';

export const NAMESPACE = 'netobserv';
export const COPIED_FROM = 'flows.netobserv.io/copied-from';

export const IMAGE = 'quay.io/netobserv/network-observability-console-plugin:v2.0.2-community';

const OPEN = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

/** Like the original's: its status has no `observedGeneration`, and must have complete conditions. */
export const ORIGINAL_CRD = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'flowcollectors.flows.netobserv.io' },
  spec: {
    group: 'flows.netobserv.io',
    scope: 'Cluster',
    names: { kind: 'FlowCollector', plural: 'flowcollectors' },
    versions: [
      {
        name: 'v1beta2',
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: {
          openAPIV3Schema: {
            type: 'object',
            properties: {
              spec: OPEN,
              status: {
                type: 'object',
                required: ['conditions'],
                properties: {
                  components: OPEN,
                  integrations: OPEN,
                  conditions: {
                    type: 'array',
                    items: {
                      ...OPEN,
                      required: ['type', 'status', 'reason', 'message', 'lastTransitionTime'],
                    },
                  },
                },
              },
            },
          },
        },
      },
    ],
  },
};

export function collector(spec: object, status?: object): object {
  return {
    apiVersion: FlowCollector.apiVersion,
    kind: FlowCollector.kind,
    metadata: { name: 'cluster' },
    spec,
    status,
  };
}

export function condition(type: string, status: string): object {
  return { type, status, reason: 'SetByNetObserv', message: '', lastTransitionTime: '2026-01-01T00:00:00Z' };
}

/** The console's objects and the flow pipeline's, which have the same owner and label. */
export function originals(owner: Obj): { console: object[]; shared: object; pipeline: object[] } {
  const { apiVersion, kind, metadata } = owner;
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
  const object = (type: string, name: string, body: object, annotations?: object): object => ({
    apiVersion: type === 'Deployment' ? 'apps/v1' : 'v1',
    kind: type,
    metadata: { name, namespace: NAMESPACE, labels: { 'netobserv-managed': 'true' }, annotations, ownerReferences },
    ...body,
  });
  const workload = (app: string, config: string): object[] => [
    object('ServiceAccount', app, {}),
    object('ConfigMap', config, { data: { 'config.yaml': 'old', stale: 'old' } }),
    object('Service', app, { spec: { selector: { app }, ports: [{ port: 9555 }] } }),
    object('Deployment', app, {
      spec: {
        replicas: 4,
        selector: { matchLabels: { app } },
        template: {
          metadata: { labels: { app } },
          spec: { nodeSelector: { stale: 'yes' }, containers: [{ name: app, image: IMAGE }] },
        },
      },
    }),
  ];
  const copy = (type: string, name: string): object =>
    object(type, name, { data: { 'ca.crt': 'b2xk' } }, { [COPIED_FROM]: `pki/${name}` });
  return {
    console: workload('netobserv-plugin', 'console-plugin-config'),
    shared: { ...copy('Secret', 'loki-ca'), type: SOURCE.type, data: { ...SOURCE.data, 'ca.crt': 'b2xk' } },
    pipeline: [
      ...workload('flowlogs-pipeline', 'flowlogs-pipeline-config'),
      copy('Secret', 'kafka-ca'),
      copy('ConfigMap', 'exporter-ca'),
    ],
  };
}

/** A spec whose Loki is trusted by a Secret in another namespace, and that Secret. */
export const COPYING = {
  loki: { monolithic: { tls: { enable: true, caCert: { name: 'loki-ca', namespace: 'pki', certFile: 'ca.crt' } } } },
};
export const SOURCE = {
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'loki-ca', namespace: 'pki' },
  type: 'kubernetes.io/tls',
  data: { 'ca.crt': 'bmV3', 'tls.crt': 'Y2VydA==', 'tls.key': 'a2V5' },
};
