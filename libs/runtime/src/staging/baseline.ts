// What a resource asked for when its workloads were last in line with it. Comparing with that tells its user's changes
// from the operator's. It is a key of the `Ready` condition, stored only while `observedGeneration` does not say it all.
import { valueAt } from '@flotilla/json';
import type { Condition } from '@flotilla/kube-client';
import type { Stored } from '@flotilla/manifests';
import * as z from 'zod';
import { entriesOf } from '../authoring/conditions.ts';

const schema = z.object({
  /** Unlike `observedGeneration`, it stands still while the resource is paused, refused or held. */
  generation: z.int().optional(),
  /** For each workload that waits its turn, a digest of the template that is wanted and the one that is stored. */
  waiting: z.record(z.string(), z.string()).optional(),
  /** A digest of the last `flotilla.io/restart` that was handled, and how many workloads it found with pods. */
  restarted: z.object({ request: z.string(), workloads: z.int() }).optional(),
});
export type Baseline = z.output<typeof schema>;

export function baselineOf(resource: Stored | undefined): Baseline {
  const holder = entriesOf(resource?.status).find(({ baseline }) => baseline !== undefined);
  const stored = holder && schema.safeParse(holder.baseline).data;
  const observed = valueAt(resource?.status, ['observedGeneration']);
  return stored ?? { generation: typeof observed === 'number' && observed > 0 ? observed : undefined };
}

/** `generation` is the one that the conditions are about. */
export function withBaseline(conditions: readonly Condition[], baseline: Baseline, generation = 1): Condition[] {
  const isImplied = !baseline.waiting && !baseline.restarted && (baseline.generation ?? generation) === generation;
  return conditions.map((one) => (one.type === 'Ready' && !isImplied ? { ...one, baseline } : one));
}
