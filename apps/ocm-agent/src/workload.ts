// The Deployment and the files that its pods read at start, which change together or not at all.
import { isProblem, workloadProblems, type Applied, type Child, type Context, type Problem } from '@flotilla/runtime';
import { ConfigMap, Deployment, PodDisruptionBudget, Secret } from '@flotilla/runtime/kinds';
import type { OcmAgent } from './api.ts';
import { clusterIdOf, proxyOf } from './cluster.ts';
import type { Credentials } from './credentials.ts';
import { appLabel, configName } from './names.ts';
import { mountedSecrets, podSpec } from './pod.ts';
import { releaseSecrets } from './token-owner.ts';
import { caBundleOf } from './trusted-ca.ts';

const DIGEST = 'flotilla.io/config-digest';

export interface Workload {
  readonly children: readonly Child[];
  readonly problems: readonly Problem[];
  readonly availableReplicas: number;
}

export function workloadOf(agent: OcmAgent, credentials: Credentials, context: Context): Workload {
  const { name } = agent.metadata;
  const running = context.getOwn(Deployment, name);
  const mounted = mountedSecrets(running);
  const [clusterId, ca] = [clusterIdOf(agent, context), caBundleOf(context)];
  // While the Deployment is held, no Secret is pruned: not one that it mounts under a former name either.
  const heldBy = [...(credentials.usable ? [] : credentials.problems), ...[clusterId, ca].filter(isProblem)];

  // A held Deployment's next pod must find its files as the last one did, but one that was deleted is made again.
  const storedConfig = context.peek(ConfigMap, configName(agent));
  const storedToken = context.peek(Secret, agent.spec.tokenSecret);
  const isTokenMounted = storedToken && mounted.includes(storedToken.metadata.name);
  const config = { apply: configMap(agent, clusterId), heldBy: running && storedConfig ? heldBy : [] };
  const token: Applied[] = credentials.secret
    ? [{ apply: credentials.secret, foreign: 'use', heldBy: isTokenMounted ? heldBy : [] }]
    : [];
  const released = releaseSecrets(agent, mounted, context);

  const bundle = isProblem(ca) ? undefined : ca;
  const annotations = { [DIGEST]: context.digest([storedConfig, storedToken, bundle]) };
  const deployment = Deployment.of({
    metadata: { name, labels: appLabel(agent) },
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
  return {
    children: [config, ...token, ...released, { apply: deployment, after, heldBy }],
    problems: [...credentials.problems, ...(running || heldBy.length === 0 ? workloadProblems(running, context) : [])],
    availableReplicas: running?.status?.availableReplicas ?? 0,
  };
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
