import { podIssues, reconciling, rollout, waiting, type Context, type Problem } from '@flotilla/runtime';
import { Deployment } from '@flotilla/runtime/kinds';
import type { PluginStatus } from './api.ts';
import type { Flags } from './flags.ts';
import { mayUseSecrets } from './ownership.ts';
import type { Site } from './site.ts';
import { someOf } from './text.ts';

/** The reasons for not being ready that are the pods' own, and no failure of the operator's. */
export const POD_REASONS: readonly string[] = ['RollingOut', 'RolloutBlocked', 'UnhealthyPods'];

export function readiness(site: Site, flags: Flags, context: Context): { plugin: PluginStatus; problems: Problem[] } {
  const { names, namespace } = site;
  const stored = context.get(Deployment, names.app, namespace);
  const replicas = stored && {
    desiredReplicas: stored.spec?.replicas ?? 1,
    readyReplicas: stored.status?.readyReplicas ?? 0,
  };

  const issues = stored ? podIssues(mayUseSecrets(flags, namespace) ? stored : withoutVolumes(stored), context) : [];
  if (issues.length > 0) {
    const listed = someOf(issues, '; ');
    const cause = { reason: 'UnhealthyPods', message: `Deployment ${names.app} has unhealthy pods: ${listed}` };
    return {
      plugin: { state: 'Degraded', ...cause, ...replicas, unhealthyPodCount: issues.length, podIssues: listed },
      problems: isAvailable(stored) ? [] : [waiting(cause.reason, cause.message)],
    };
  }

  const unavailable = isAvailable(stored)
    ? []
    : [reconciling('RollingOut', `Deployment ${names.app} is not available`)];
  const [problem] = [...rollout(stored), ...unavailable];
  if (!problem)
    return { plugin: { state: 'Ready', reason: 'Ready', message: 'The console is ready', ...replicas }, problems: [] };
  const { reason, message } = problem;
  return { plugin: { state: 'InProgress', reason, message, ...replicas }, problems: [problem] };
}

function isAvailable(deployment: Deployment | undefined): boolean {
  const available = deployment?.status?.conditions?.find(({ type }) => type === 'Available');
  if (available) return available.status === 'True';
  return deployment !== undefined && (deployment.status?.availableReplicas ?? 0) >= (deployment.spec?.replicas ?? 1);
}

/** `podIssues` looks for the Secrets that are mounted, which `certificateNamespaces` may forbid. */
function withoutVolumes(deployment: Deployment): Deployment {
  return { ...deployment, spec: deployment.spec && { ...deployment.spec, template: {} } };
}
