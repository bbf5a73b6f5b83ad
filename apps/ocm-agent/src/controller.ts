import {
  defineController,
  invalid,
  isControlledBy,
  own,
  PodHealth,
  read,
  withConditions,
  type Context,
  type Controller,
  type PlannedEvent,
  type Outcome,
} from '@flotilla/runtime';
import {
  ConfigMap,
  Deployment,
  NetworkPolicy,
  PodDisruptionBudget,
  Secret,
  Service,
  ServiceMonitor,
} from '@flotilla/runtime/kinds';
import { isOrphanOfOriginal, ORIGINAL_MANAGER } from './adoption.ts';
import {
  ALERT_SERVICE,
  alertmanagerHandover,
  alertmanagerProblems,
  alertmanagerUses,
  takesAlerts,
} from './alertmanager.ts';
import { OcmAgent, type AgentStatus } from './api.ts';
import { clusterUses } from './cluster.ts';
import { credentialsOf, tokenWarnings } from './credentials.ts';
import { serviceUrl } from './names.ts';
import { networkPolicies, services } from './network.ts';
import { noteProvidedSecret } from './provided-secret.ts';
import { pullSecretUse } from './pull-secret.ts';
import { caBundleHandover, isCaBundle } from './trusted-ca.ts';
import { disruptionBudget, workloadOf } from './workload.ts';

const PULL_SECRET_INVALID = 'ocm_agent_operator_pull_secret_invalid';
const KNOWN_SERVICES = [ALERT_SERVICE, 'clusters_mgmt'];
const NO_ALERTS: PlannedEvent = {
  type: 'Warning',
  reason: 'AlertsNotAccepted',
  message: `spec.agentConfig.services lacks ${ALERT_SERVICE}, so this agent does not accept alerts and none are sent to it`,
};

export function agentController(namespace: string, domain: string): Controller {
  const only = { namespace };
  return defineController({
    for: OcmAgent,
    uses: [
      ...[Secret, ConfigMap, Deployment, Service, PodDisruptionBudget, NetworkPolicy].map((kind) =>
        own(kind, { only }),
      ),
      own(ServiceMonitor, { only, optional: true }),
      read(PodHealth, { only }),
      pullSecretUse,
      ...clusterUses,
      ...alertmanagerUses,
    ],
    gauges: {
      [PULL_SECRET_INVALID]: {
        help: "1 while the agent needs the cluster's pull secret and that is unusable, else 0.",
        labels: ['ocmagent_name'],
      },
    },
    inherit: {
      managers: [ORIGINAL_MANAGER],
      claims: (object, agent) => isControlledBy(object, agent) || isOrphanOfOriginal(object),
    },
    // The Go operator made one agent the controller of the bundle that all of them mount.
    disowns: isCaBundle,
    plan: (agent, context) =>
      agent.metadata.namespace === namespace ? planAgent(agent, namespace, domain, context) : refuseOutsider(namespace),
    finalizer: {
      name: 'ocmagent.managed.openshift.io',
      plan: (agent, context) =>
        agent.metadata.namespace === namespace
          ? { problems: [...alertmanagerHandover(agent, context), ...caBundleHandover(agent, context)] }
          : {},
    },
    // The Go operator's CRD refuses a status without these two, even that of a paused or stalled agent.
    report: (status, conditions, generation) =>
      withConditions({ ...availability(0), ...status }, conditions, generation),
  });
}

function planAgent(agent: OcmAgent, namespace: string, domain: string, context: Context): Outcome<AgentStatus> {
  const credentials = credentialsOf(agent, context);
  const workload = workloadOf(agent, credentials, context);
  const lacksPullSecret = credentials.source === 'PullSecret' && credentials.problems.length > 0;
  return {
    children: [
      ...noteProvidedSecret(agent, credentials),
      ...networkPolicies(agent),
      ...services(agent, context),
      ...workload.children,
      disruptionBudget(agent),
    ],
    problems: [...workload.problems, ...alertmanagerProblems(agent, namespace, context)],
    status: {
      ...availability(workload.availableReplicas),
      serviceURL: serviceUrl(agent, domain),
      tokenSource: credentials.source,
    },
    events: [
      ...tokenWarnings(agent, credentials),
      ...workload.events,
      ...unknownServices(agent),
      ...(agent.spec.fleetMode || takesAlerts(agent) ? [] : [NO_ALERTS]),
    ],
    gauges: [
      { name: PULL_SECRET_INVALID, labels: { ocmagent_name: agent.metadata.name }, value: lacksPullSecret ? 1 : 0 },
    ],
  };
}

/** An agent anywhere else would hand the cluster's token to whoever made it. */
function refuseOutsider(namespace: string): Outcome<AgentStatus> {
  return {
    problems: [invalid('metadata.namespace', `must be ${namespace}, the only namespace where agents run`)],
    status: { ...availability(0), serviceURL: undefined, tokenSource: undefined },
  };
}

function availability(availableReplicas: number): AgentStatus {
  return { availableReplicas, serviceStatus: availableReplicas > 0 ? 'Available' : 'Unavailable' };
}

function unknownServices({ spec }: OcmAgent): PlannedEvent[] {
  const unknown = spec.agentConfig.services.filter((service) => !KNOWN_SERVICES.includes(service));
  if (unknown.length === 0) return [];
  const message = `spec.agentConfig.services: the agent skips ${unknown.join(', ')}; it knows ${KNOWN_SERVICES.join(' and ')}`;
  return [{ type: 'Warning', reason: 'UnknownService', message }];
}
