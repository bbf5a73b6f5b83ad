import { ClusterVersion, ServiceMonitor } from '@flotilla/kube-client/kinds';
import { OcmAgent } from '../../../apps/ocm-agent/src/api.ts';
import { operator } from '../../../apps/ocm-agent/src/operator.ts';
import { secret } from '../../../libs/runtime/testing/objects.ts';
import type { Fleet } from '../../../libs/runtime/testing/fleet.ts';
import type { Simulation } from '../../../libs/runtime/testing/simulation.ts';
import { endsAsCleanRun } from '../../../libs/runtime/testing/promises/rest.ts';
import { readyIsTrue } from '../../../libs/runtime/testing/promises/status.ts';
import { whyNotServing } from '../promises/certificates.ts';
import { staysClosed } from '../promises/openings.ts';
import { keepsRecords } from '../promises/records.ts';
import { OCM_STEPS } from '../steps/ocm.ts';
import { ESCAPES, manifest, namespaces } from './manifests.ts';

const NAMESPACE = 'openshift-ocm-agent-operator';
const pullSecret = JSON.stringify({ auths: { 'cloud.openshift.com': { auth: 'the-token-of-the-cluster' } } });

export const agents: Fleet<Simulation> = {
  operator,
  sizes: [2, 2, 3],
  namespace: NAMESPACE,
  optionalKinds: [ServiceMonitor, ClusterVersion],
  newField: 'allowedNamespaces',
  inputs: [
    ...namespaces(NAMESPACE, 'openshift-config', 'openshift-monitoring'),
    manifest(ClusterVersion, { name: 'version' }, { spec: { clusterID: 'cluster-1' } }),
    secret('pull-secret', 'openshift-config', { '.dockerconfigjson': pullSecret }),
    secret('agent-1-token', NAMESPACE, { access_token: 'the-token-of-the-team' }),
  ],
  resources: [0, 1, 2].map((index) => {
    const name = `agent-${index}`;
    const agentConfig = { ocmBaseUrl: 'https://ocm.example', services: ['service_logs'] };
    const spec = { agentConfig, ocmAgentImage: 'registry.example/agent:1', replicas: 1, tokenSecret: `${name}-token` };
    return manifest(OcmAgent, { name }, { spec });
  }),
  irreplaceable: () => [],
  edits: [
    { title: 'two pods', spec: { replicas: 2 }, keepsPods: true },
    { title: 'another image', spec: { ocmAgentImage: 'registry.example/agent:2' } },
    { title: 'alerts from one more namespace', spec: { allowedNamespaces: ['team'] }, keepsPods: true },
    { title: 'no service logs', spec: { agentConfig: { services: ['clusters_mgmt'] } } },
    { title: "agent-0's token Secret", spec: { tokenSecret: 'agent-0-token' }, isWrong: true },
    // The CRD's pattern lets this through, as the server in memory would any.
    {
      title: 'control characters in its URL',
      spec: { agentConfig: { ocmBaseUrl: `https://${ESCAPES}` } },
      isWrong: true,
    },
  ],
  steps: OCM_STEPS,
  promises: {
    'ready-is-true': readyIsTrue({ whyNot: whyNotServing }),
    // Alertmanager is pointed at the oldest agent.
    'ends-as-clean-run': endsAsCleanRun(/(?<="serviceURL":"http:..)agent-\d/),
    'stays-closed': staysClosed,
    'keeps-records': keepsRecords,
  },
  without: ['approveLate', 'addToSecret', 'sealSecret', 'putBack', 'restoreElsewhere'],
};
