// What an OpenShift cluster holds, and what the Go operator leaves in it.
import type { Obj } from '@flotilla/kube-client';

export const NS = 'openshift-ocm-agent-operator';
const apiVersion = 'ocmagent.managed.openshift.io/v1alpha1';
export const OcmAgent = { apiVersion, kind: 'OcmAgent' };
export const NotificationRecord = { apiVersion, kind: 'ManagedFleetNotificationRecord' };
export const ClusterProxy = {
  apiVersion: 'config.openshift.io/v1',
  kind: 'Proxy',
  plural: 'proxies',
  namespaced: false,
};
export const FLEET_LOGIN = {
  OA_OCM_CLIENT_ID: 'id',
  OA_OCM_CLIENT_SECRET: 'secret',
  OA_OCM_URL: 'https://ocm.example',
};

export const urlOf = (name: string): string => `http://${name}.${NS}.svc.cluster.local:8081/alertmanager-receiver`;

export const pullSecret = (text: string): object => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'pull-secret', namespace: 'openshift-config' },
  stringData: { '.dockerconfigjson': text },
});

export const pullSecretWith = (auth: string): object =>
  pullSecret(JSON.stringify({ auths: { 'cloud.openshift.com': { auth } } }));

export const openShift = [
  { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'openshift-monitoring' } },
  {
    apiVersion: ClusterProxy.apiVersion,
    kind: 'ClusterVersion',
    metadata: { name: 'version' },
    spec: { clusterID: '3f0c1a52-7be4-4d19-9a60-5c2e8d41b7aa' },
  },
  pullSecretWith('Zmlyc3Q='),
];

export const agent = (name: string, spec: object = {}, metadata: object = {}): object => ({
  ...OcmAgent,
  metadata: { name, ...metadata },
  spec: {
    agentConfig: { ocmBaseUrl: 'https://ocm.example', services: ['service_logs'] },
    ocmAgentImage: 'registry.example/agent:1',
    replicas: 1,
    tokenSecret: `${name}-token`,
    ...spec,
  },
});

/** A classic agent's children after years with the Go operator: some have lost their owner, and some are unwanted. */
export function childrenOfOriginal({ metadata: { name, uid } }: Obj): object[] {
  const ownerReferences = [{ ...OcmAgent, name, uid, controller: true, blockOwnerDeletion: true }];
  const owned = (child: string): object => ({ name: child, ownerReferences });
  const selector = { matchLabels: { app: name } };
  const template = {
    metadata: { labels: { app: name } },
    spec: {
      volumes: [{ name: 'former-token', secret: { secretName: 'former-token' } }],
      containers: [{ name, image: 'registry.example/agent:0', command: ['ocm-agent', 'serve', '--fleet-mode'] }],
    },
  };
  const [Secret, ConfigMap] = ['Secret', 'ConfigMap'].map((kind) => ({ apiVersion: 'v1', kind }));
  return [
    { ...Secret, metadata: { name: `${name}-token` }, stringData: { access_token: 'stale' } },
    { ...Secret, metadata: owned('former-token'), stringData: { access_token: 'stale' } },
    { ...ConfigMap, metadata: { name: `${name}-cm` }, data: { retired: 'key' } },
    { ...ConfigMap, metadata: owned('trusted-ca-bundle'), data: { 'ca-bundle.crt': 'injected' } },
    {
      ...ConfigMap,
      metadata: { name: 'ocm-agent', namespace: 'openshift-monitoring' },
      data: { serviceURL: urlOf(name) },
    },
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata: owned(name), spec: { selector, template } },
    { apiVersion: 'v1', kind: 'Service', metadata: owned(name), spec: { ports: [{ name: 'ocm-agent', port: 8081 }] } },
    {
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: owned(`${name}-pdb`),
      spec: { minAvailable: 1, selector },
    },
    {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata: owned(`${name}-allow-obo-alertmanager`),
      spec: { podSelector: selector },
    },
  ];
}
