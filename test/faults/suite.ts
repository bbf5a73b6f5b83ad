// The classes of fault. Stale views and random specs follow two studies of operator bugs: Sieve (OSDI 2022) and Acto
// (SOSP 2023). Each operator has one scenario, so paths outside it, such as cert-manager, are not tried under faults.
import { asError } from '@flotilla/kube-client';
import type { TestEnvironment } from './environment.ts';
import { deletions } from './classes/deletions.ts';
import { failover } from './classes/failover.ts';
import { hostileTenants } from './classes/hostile-tenants.ts';
import { leaks } from './classes/leaks.ts';
import { olderCrds } from './classes/older-crds.ts';
import { otherWriters } from './classes/other-writers.ts';
import { outages } from './classes/outages.ts';
import { specPairs } from './classes/random-specs.ts';
import { staleViews } from './classes/stale-views.ts';
import { takeOvers } from './classes/take-overs.ts';
import { tampering } from './classes/tampering.ts';
import { wrongEdits } from './classes/wrong-edits.ts';
import type { FaultClass, Trial } from './reference.ts';
import { shuffled } from './seed.ts';

export const CLASSES = {
  'stale views': staleViews,
  'random specs': specPairs,
  tampering,
  'wrong edits': wrongEdits,
  deletions,
  'other writers': otherWriters,
  outages,
  failover,
  leaks,
  'take-overs': takeOvers,
  'older CRDs': olderCrds,
  'hostile tenants': hostileTenants,
} satisfies Record<string, FaultClass>;

/** `FAULTS=all` runs every trial, and any other text those that match it as a pattern. Unset: a sample, by the seed. */
export const IS_SAMPLE = process.env.FAULTS === undefined;

export async function chosen(trials: readonly Trial[], purpose: string): Promise<Trial[]> {
  const wanted = process.env.FAULTS ?? '';
  if (IS_SAMPLE) return (await shuffled(trials, purpose)).slice(0, 1);
  return trials.filter(({ name }) => wanted === 'all' || new RegExp(wanted).test(name));
}

/** Resolves to what went wrong, if anything did. */
export async function attemptTrial(env: TestEnvironment, trial: Trial): Promise<string | undefined> {
  try {
    await env.reset();
    const logged = env.operator.log().length;
    await trial.run();
    env.assertSound(logged);
    return undefined;
  } catch (error) {
    return `${trial.name}: ${asError(error).message}`;
  }
}
