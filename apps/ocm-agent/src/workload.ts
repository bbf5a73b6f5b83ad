// The Deployment and the files that its pods read at start, which change together or not at all.
import { rollout, type Child, type Context, type Obj, type Problem } from '@flotilla/runtime';
import { ConfigMap, Deployment, PodDisruptionBudget, Secret } from '@flotilla/runtime/kinds';
import type { OcmAgent } from './api.ts';
import { clusterIdOf, proxyOf } from './cluster.ts';
import { releaseFleetCredentials, type Credentials } from './credentials.ts';
import { appLabel, configName } from './names.ts';
import { podSpec } from './pod.ts';
import { caBundleOf } from './trusted-ca.ts';

const DIGEST = 'flotilla.io/config-digest';

export interface Workload {
  readonly children: readonly Child[];
  readonly problems: readonly Problem[];
  readonly availableReplicas: number;
}

export function workloadOf(agent: OcmAgent, credentials: Credentials, context: Context): Workload {
  const { name } = agent.metadata;
  const stored = context.get(Deployment, name);
  const running = stored && context.owns(stored) ? stored : undefined;
  const availableReplicas = running?.status?.availableReplicas ?? 0;

  const cluster = clusterIdOf(agent, context);
  const ca = caBundleOf(context);
  const missing = [...credentials.problems, ...cluster.problems, ...ca.problems];

  const config = configMap(agent, cluster.id);
  const released = releaseFleetCredentials(agent, mountedSecrets(running), context);
  const token: Child[] = credentials.secret ? [{ apply: credentials.secret, foreign: 'use' }] : [];

  if (!credentials.usable || cluster.problems.length > 0 || ca.problems.length > 0) {
    const files = [config, ...(credentials.secret ? [credentials.secret] : [])];
    const held = files.map((file) => unlessMounted(file, running, context));
    // While the Deployment is kept, no Secret is pruned: not one that it mounts under a former name either.
    return {
      children: [...held, ...released, { keep: Deployment, name }],
      problems: missing,
      availableReplicas,
    };
  }

  const configChild = { apply: config };
  const storedConfig = context.get(ConfigMap, configName(agent));
  // Someone else's ConfigMap in that place is reported, and holds up no other child.
  const after = [...(storedConfig && !context.owns(storedConfig) ? [] : [configChild]), ...token, ...released];
  const digest = context.digest([storedConfig, context.get(Secret, agent.spec.tokenSecret), ca.bundle]);
  const deployment = Deployment.of({
    metadata: { name, labels: appLabel(agent) },
    spec: {
      replicas: agent.spec.replicas,
      selector: { matchLabels: appLabel(agent) },
      template: {
        metadata: { labels: appLabel(agent), annotations: { [DIGEST]: digest } },
        spec: podSpec(agent, proxyOf(context), ca.bundle !== undefined),
      },
    },
  });
  return {
    children: [configChild, ...token, ...released, { apply: deployment, after }],
    problems: [...missing, ...rollout(running)],
    availableReplicas,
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

function configMap(agent: OcmAgent, clusterID: string | undefined): ConfigMap {
  const { ocmBaseUrl, services } = agent.spec.agentConfig;
  return ConfigMap.of({
    metadata: { name: configName(agent) },
    data: { ocmBaseURL: ocmBaseUrl, services: services.join(','), ...(clusterID && { clusterID }) },
  });
}

/** A held Deployment's next pod must find its files as the last one did. */
function unlessMounted(file: Obj, running: Deployment | undefined, context: Context): Child {
  const { name } = file.metadata;
  const [kind, isMounted] = Secret.is(file)
    ? [Secret, mountedSecrets(running).includes(name)]
    : [ConfigMap, running !== undefined];
  const stored = context.peek(kind, name);
  return isMounted && stored && context.owns(stored) ? { keep: kind, name } : { apply: file };
}

function mountedSecrets(deployment: Deployment | undefined): string[] {
  return deployment?.spec?.template.spec?.volumes?.flatMap(({ secret }) => secret?.secretName ?? []) ?? [];
}
