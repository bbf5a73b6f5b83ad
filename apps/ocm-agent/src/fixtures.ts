// Objects for the plans' tests.
import { secretData, type Obj } from '@flotilla/runtime';
import { ClusterVersion, ConfigMap, Namespace, Secret, ServiceMonitor } from '@flotilla/runtime/kinds';
import { runPlan, type PlanOptions, type TestOutcome } from '@flotilla/runtime/testing';
import { alertmanagerController } from './alertmanager.ts';
import { OcmAgent } from './api.ts';
import { ClusterProxy } from './cluster.ts';
import { agentController } from './controller.ts';
import { trustedCaController } from './trusted-ca.ts';

type Metadata = Partial<Obj['metadata']>;

export const NS = 'agents';
export const OPENSHIFT = [ClusterVersion, ClusterProxy, ServiceMonitor];
export const CONFIG = { ocmBaseUrl: 'https://api.openshift.com', services: ['service_logs'] };
export const FLEET_LOGIN = {
  OA_OCM_CLIENT_ID: 'id',
  OA_OCM_CLIENT_SECRET: 'secret',
  OA_OCM_URL: 'https://ocm.example',
};
export const PAUSED = { annotations: { 'flotilla.io/paused': 'true' } };
export const DELETING = { deletionTimestamp: '2026-06-01T00:00:00Z' };
export const BY_ORIGINAL = { managedFields: [{ manager: 'ocm-agent-operator', operation: 'Update' }] };

export const alertmanager = alertmanagerController(NS, 'cluster.local');
export const trustedCa = trustedCaController(NS);

export function agent(spec: object = {}, metadata: Metadata = {}): Obj & { spec: object } {
  const { name = 'relay' } = metadata;
  return {
    apiVersion: OcmAgent.apiVersion,
    kind: OcmAgent.kind,
    metadata: { name, namespace: NS, uid: `uid-${name}`, creationTimestamp: '2026-01-01T00:00:00Z', ...metadata },
    spec: { agentConfig: CONFIG, ocmAgentImage: 'agent:1', replicas: 2, tokenSecret: 'login', ...spec },
  };
}

export function ownedBy(name = 'relay', controller = true): Metadata {
  const { apiVersion, kind } = OcmAgent;
  return { ownerReferences: [{ apiVersion, kind, name, uid: `uid-${name}`, controller }] };
}

export const secret = (texts: Record<string, string>, metadata: Metadata = {}): Secret =>
  Secret.of({ metadata: { name: 'login', namespace: NS, ...metadata }, data: secretData(texts) });

export const configMap = (name: string, data: Record<string, string> = {}, metadata: Metadata = {}): ConfigMap =>
  ConfigMap.of({ metadata: { name, namespace: NS, ...metadata }, data });

export const pullSecret = (text: string): Secret =>
  secret({ '.dockerconfigjson': text }, { name: 'pull-secret', namespace: 'openshift-config' });

export const pullSecretWith = (auth: unknown): Secret =>
  pullSecret(JSON.stringify({ auths: { 'cloud.openshift.com': { auth } } }));

export const namespace = (name: string, metadata: Metadata = {}): Namespace =>
  Namespace.of({ metadata: { name, uid: `uid-${name}`, ...metadata } });

export const CLUSTER_ID = '3f0c1a52-7be4-4d19-9a60-5c2e8d41b7aa';
export const clusterVersion = ClusterVersion.of({ metadata: { name: 'version' }, spec: { clusterID: CLUSTER_ID } });
export const caBundle = configMap('trusted-ca-bundle', {}, ownedBy('relay', false));
export const HEALTHY = [clusterVersion, caBundle, pullSecretWith('dG9rZW4=')];

/** Plans an agent on OpenShift, unless `serves` says otherwise. Of two objects of one name, the later one counts. */
export function planAgent(
  resource: Obj,
  objects: readonly Obj[],
  serves: PlanOptions['serves'] = OPENSHIFT,
): Promise<TestOutcome> {
  const byName = new Map([resource, ...objects].map((object) => [`${object.kind} ${object.metadata.name}`, object]));
  const world = { objects: [...byName.values()], serves, shared: [alertmanager, trustedCa] };
  return runPlan(agentController(NS, 'cluster.local'), resource, world);
}

/** Each child as `verb Kind name`. One that is held counts as kept. */
export function actions({ children = [] }: TestOutcome): string[] {
  return children.map((child) => {
    if ('apply' in child)
      return `${child.heldBy?.length ? 'keep' : 'apply'} ${child.apply.kind} ${child.apply.metadata.name}`;
    if ('patch' in child) return `patch ${child.patch.kind} ${child.patch.metadata.name}`;
    return 'keep' in child ? `keep ${child.keep.kind} ${child.name}` : `remove ${child.remove.kind} ${child.name}`;
  });
}

export const reasons = ({ problems = [] }: TestOutcome): string[] => problems.map(({ reason }) => reason);
