// The Deployment and the files that its pods read at start, which change together or not at all.
import { isProblem, reconciling, workloadProblems } from '@flotilla/runtime';
import type { Applied, Child, Context, PlannedEvent, Problem } from '@flotilla/runtime';
import { ConfigMap, Deployment, PodDisruptionBudget, Secret } from '@flotilla/runtime/kinds';
import type { OcmAgent } from './api.ts';
import { clusterIdOf, proxyOf } from './cluster.ts';
import type { Credentials } from './credentials.ts';
import { loginProblems } from './login.ts';
import { appLabel, configName } from './names.ts';
import { mountedSecrets, podSpec } from './pod.ts';
import { releaseSecrets } from './token-owner.ts';
import { caBundleOf } from './trusted-ca.ts';

const DIGEST = 'flotilla.io/config-digest';
/** On a Deployment that was last written for a well-formed login. Its Secret may have been overwritten since. */
const WELL_FORMED = 'flotilla.io/well-formed-login';

export interface Workload {
  readonly children: readonly Child[];
  readonly problems: readonly Problem[];
  readonly events: readonly PlannedEvent[];
  readonly availableReplicas: number;
}

export function workloadOf(agent: OcmAgent, credentials: Credentials, context: Context): Workload {
  const { name } = agent.metadata;
  const running = context.getOwn(Deployment, name);
  const mounted = mountedSecrets(running);
  const [clusterId, ca] = [clusterIdOf(agent, context), caBundleOf(context)];
  const storedToken = context.peek(Secret, agent.spec.tokenSecret);
  const login = credentials.usable ? (credentials.secret ?? context.get(Secret, agent.spec.tokenSecret)) : undefined;
  const malformed = loginProblems(agent, isProblem(clusterId) ? undefined : clusterId, login, !!credentials.secret);
  const isSpared = malformed.length > 0 && hasWorked(running);
  // While the Deployment is held, no Secret is pruned: not one that it mounts under a former name either.
  const heldBy = [
    ...(credentials.usable ? [] : credentials.problems),
    ...[clusterId, ca].filter(isProblem),
    ...(isSpared ? malformed : []),
  ];

  // A held Deployment's next pod must find its files as the last one did, but one that was deleted is made again.
  const storedConfig = context.peek(ConfigMap, configName(agent));
  const isTokenMounted = storedToken && mounted.includes(storedToken.metadata.name);
  const config = { apply: configMap(agent, clusterId), heldBy: running && storedConfig ? heldBy : [] };
  const token: Applied[] = credentials.secret
    ? [{ apply: credentials.secret, foreign: 'use', heldBy: isTokenMounted ? heldBy : [] }]
    : [];
  const released = releaseSecrets(agent, mounted, context);

  const bundle = isProblem(ca) ? undefined : ca;
  const annotations = { [DIGEST]: context.digest([storedConfig, storedToken, bundle]) };
  const deployment = Deployment.of({
    metadata: {
      name,
      labels: appLabel(agent),
      ...(malformed.length === 0 && { annotations: { [WELL_FORMED]: 'true' } }),
    },
    spec: {
      replicas: agent.spec.replicas,
      selector: { matchLabels: appLabel(agent) },
      template: {
        metadata: { labels: appLabel(agent), annotations },
        spec: podSpec(agent, proxyOf(context), bundle !== undefined),
      },
    },
  });
  // Someone else's ConfigMap in that place is reported, and holds up no other child.
  const after = [...(storedConfig && !context.owns(storedConfig) ? [] : [config]), ...token, ...released];
  const progress = running || heldBy.length === 0 ? workloadProblems(running, context) : [];
  const told =
    agent.spec.fleetMode || heldBy.length > 0 ? [...malformed, ...progress] : asRolloutGoes(malformed, progress);
  return {
    children: [config, ...token, ...released, { apply: deployment, after, heldBy }],
    problems: [...credentials.problems, ...told],
    events: malformed.map(({ reason, message }) => ({ type: 'Warning', reason, message })),
    availableReplicas: running?.status?.availableReplicas ?? 0,
  };
}

/** A classic agent logs in before it answers a probe. So its rollout settles the matter: an image may have other rules. */
function asRolloutGoes(malformed: readonly Problem[], progress: readonly Problem[]): Problem[] {
  if (progress.some(({ state }) => state !== 'reconciling')) return [...malformed, ...progress];
  const doubts = malformed.map(({ reason, message, object }) => reconciling(reason, message, object));
  return progress.length > 0 ? [...progress, ...doubts] : [];
}

/** Whether it has come up with a well-formed login. The condition outlasts an outage of its pods. */
function hasWorked(deployment: Deployment | undefined): boolean {
  const { availableReplicas = 0, conditions = [] } = deployment?.status ?? {};
  const cameUp = availableReplicas > 0 || conditions.some(({ reason }) => reason === 'NewReplicaSetAvailable');
  return cameUp && deployment?.metadata.annotations?.[WELL_FORMED] !== undefined;
}

/** A budget over a single pod would block every drain of its node. */
export function disruptionBudget(agent: OcmAgent): Child {
  const name = `${agent.metadata.name}-pdb`;
  if (agent.spec.replicas <= 1) return { remove: PodDisruptionBudget, name };
  // By default, a pod that is not ready cannot be evicted while too few are ready: a crash loop would block the drain.
  const spec = {
    minAvailable: 1,
    selector: { matchLabels: appLabel(agent) },
    unhealthyPodEvictionPolicy: 'AlwaysAllow',
  };
  return { apply: PodDisruptionBudget.of({ metadata: { name }, spec }) };
}

function configMap(agent: OcmAgent, clusterID: string | Problem | undefined): ConfigMap {
  const { ocmBaseUrl, services } = agent.spec.agentConfig;
  return ConfigMap.of({
    metadata: { name: configName(agent) },
    data: { ocmBaseURL: ocmBaseUrl, services: services.join(','), ...(typeof clusterID === 'string' && { clusterID }) },
  });
}
