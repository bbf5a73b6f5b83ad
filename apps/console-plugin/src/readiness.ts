import { reconciling, rollout, waiting, type Context, type Problem } from '@flotilla/runtime';
import { Deployment } from '@flotilla/runtime/kinds';
import type { PluginStatus } from './api.ts';
import { PodHealth } from './kinds.ts';
import type { Site } from './site.ts';
import { someOf } from './text.ts';

/** The reasons for not being ready that are the pods' own, and no failure of the operator's. */
export const POD_REASONS: readonly string[] = ['RollingOut', 'RolloutBlocked', 'UnhealthyPods'];

const STUCK = /BackOff$|^Err|Error$|^InvalidImageName$/;

export function readiness(site: Site, context: Context): { plugin: PluginStatus; problems: Problem[] } {
  const { names, namespace } = site;
  const stored = context.get(Deployment, names.app, namespace);
  const replicas = stored && {
    desiredReplicas: stored.spec?.replicas ?? 1,
    readyReplicas: stored.status?.readyReplicas ?? 0,
  };

  const issues = context.list(PodHealth, { namespace, labels: { app: names.app } }).flatMap(issueOf);
  if (issues.length > 0) {
    const podIssues = someOf(issues, '; ');
    const cause = { reason: 'UnhealthyPods', message: `Deployment ${names.app} has unhealthy pods: ${podIssues}` };
    return {
      plugin: { state: 'Degraded', ...cause, ...replicas, unhealthyPodCount: issues.length, podIssues },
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

function issueOf({ metadata, status }: PodHealth): string[] {
  // An evicted pod lingers long after it has been replaced.
  if (!status || metadata.deletionTimestamp || status.phase === 'Failed' || status.phase === 'Succeeded') return [];
  const unscheduled = status.conditions?.find(({ type, status: met }) => type === 'PodScheduled' && met === 'False');
  if (unscheduled)
    return [[metadata.name, unscheduled.reason ?? 'Unschedulable', unscheduled.message].filter(Boolean).join(': ')];
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const causes = containers.flatMap(({ state, lastState }) => {
    if (state?.terminated?.exitCode) return [state.terminated.reason ?? `exit code ${state.terminated.exitCode}`];
    const { reason = '', message } = state?.waiting ?? {};
    if (!STUCK.test(reason)) return [];
    // The message of a crash loop only counts the delay.
    return [
      [reason, reason === 'CrashLoopBackOff' ? lastState?.terminated?.reason : message].filter(Boolean).join(': '),
    ];
  });
  return causes.slice(0, 1).map((cause) => `${metadata.name}: ${cause}`);
}
