// docs/troubleshooting.md and docs/monitoring.md: what the operator reports is so.
import { at, conditionOf, titleOf, type Fields, type Manifest } from '../objects.ts';
import type { Simulation } from '../simulation.ts';
import type { Member } from '../user.ts';
import type { UserPromise } from './promise.ts';

export function forEachResource({ user }: Simulation, check: (member: Member, resource: Manifest) => void): () => void {
  return () => {
    for (const member of user.living) {
      const resource = user.resourceOf(member);
      if (resource && !resource.metadata.deletionTimestamp) check(member, resource);
    }
  };
}

/** An operator's own meaning of Ready. */
export interface Readiness {
  readonly whyNot?: (simulation: Simulation, member: Member, resource: Manifest) => string | undefined;
  /** Whether one ready pod of a workload is enough. */
  readonly mayBeDegraded?: (resource: Manifest) => boolean;
}

export const readyIsTrue =
  ({ whyNot, mayBeDegraded }: Readiness = {}): UserPromise<Simulation> =>
  (simulation, broken) => {
    const { workloads } = simulation;
    function whyNotReady(member: Member, resource: Manifest): string | undefined {
      if (at(resource, 'status.observedGeneration') !== resource.metadata.generation)
        return 'its last edit has not been seen';
      const isServing = (workload: Manifest): boolean =>
        workloads.healthySince(workload) !== undefined ||
        (mayBeDegraded?.(resource) === true && workloads.podsOf(workload).some(({ state }) => state === 'ready'));
      const unhealthy = simulation.workloadsOf(member).find((workload) => !isServing(workload));
      return unhealthy ? `the pods of ${titleOf(unhealthy)} are not all ready` : whyNot?.(simulation, member, resource);
    }
    return {
      whenCalm: forEachResource(simulation, (member, resource) => {
        const why = conditionOf(resource, 'Ready').status === 'True' && whyNotReady(member, resource);
        if (why) broken(`${member.name} is Ready, though ${why}`);
      }),
    };
  };

export const explainsRefusedPods: UserPromise<Simulation> = (simulation, broken) => ({
  whenCalm: forEachResource(simulation, (member, resource) => {
    const refused = simulation.workloadsOf(member).find((workload) => simulation.workloads.isRefused(workload));
    const { reason, message } = conditionOf(resource, 'Ready');
    if (refused && reason === 'RollingOut' && !message.includes('quota'))
      broken(`A quota refuses the pods of ${titleOf(refused)}, but its resource only says "${message}"`);
  }),
});

export async function seriesOf({ operators }: Simulation, metric: string): Promise<Fields[]> {
  const gauges = operators.leaders.flatMap(({ registry }) => registry.getSingleMetric(metric) ?? []);
  const sampled = await Promise.all(gauges.map((gauge) => gauge.get()));
  return sampled.flatMap(({ values }) => values.map(({ labels }) => labels));
}

/** The alert on a workload with no pod up needs a series for that resource, and for no other. */
export const reportsOutages: UserPromise<Simulation> = (simulation, broken) => ({
  async whenCalm() {
    const series = await seriesOf(simulation, 'flotilla_workload_down');
    forEachResource(simulation, (member, resource) => {
      const own = simulation.workloadsOf(member);
      const isUp = own.some((workload) => simulation.workloads.podsOf(workload).some(({ state }) => state === 'ready'));
      const { reason } = conditionOf(resource, 'Ready');
      if (own.length > 0 && reason !== 'ReadFailed' && isUp === series.some(({ name }) => name === member.name))
        broken(`${member.name} is ${reason} and has ${isUp ? 'a' : 'no'} pod up, but the metric says otherwise`);
    })();
  },
});
