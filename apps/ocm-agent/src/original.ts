import type { Original } from '@flotilla/runtime';
import { ORIGINAL_MANAGER } from './adoption.ts';
import { OcmAgent } from './api.ts';

const SCRAPED = "or OpenShift's Prometheus loses the gauge behind the alert OCMAgentOperatorPullSecretInvalidSRE";

export const original: Original<{ agentNamespace: string }> = {
  name: ORIGINAL_MANAGER,
  pods: { names: [ORIGINAL_MANAGER], labels: { app: ORIGINAL_MANAGER }, lock: '8716512f.managed.openshift.io' },
  packages: [ORIGINAL_MANAGER],
  namespace: 'openshift-ocm-agent-operator',
  values({ agentNamespace }, resources) {
    const homes = resources.filter((one) => OcmAgent.is(one)).flatMap(({ metadata }) => metadata.namespace ?? []);
    const home = homes.includes(agentNamespace) ? undefined : homes[0];
    const value = home ?? agentNamespace;
    return [
      { name: 'agentNamespace', flag: 'agent-namespace', value, why: 'the operator serves no other namespace' },
      { name: 'agent.createPrometheusRole', value: true, why: SCRAPED },
      { name: 'monitoring.serviceMonitor.enabled', value: true, why: SCRAPED },
    ];
  },
};
