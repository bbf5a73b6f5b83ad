// The guards whose loss the simulation must notice.
//
// No history reaches a few others, which have tests of their own: a new image's first stage (staged-restarts.test.ts), a
// token's covering only the losses that it shows (plan-run.test.ts), and the console's kept image, closing by approval and
// closed routes (inherited-image.test.ts, network-policy.test.ts and access.test.ts in apps/console-plugin).
import type { Mutation } from '../runner/bundle.ts';
import { seedsFrom, type Job } from '../../../libs/runtime/testing/runner/job.ts';
import type { Guard, Guards } from './guard.ts';
import { OPERATOR_GUARDS } from './operators.ts';
import { RUNTIME_GUARDS } from './runtime.ts';
import { STAGING_GUARDS } from './staging.ts';

export const GUARDS: Guards = { ...RUNTIME_GUARDS, ...STAGING_GUARDS, ...OPERATOR_GUARDS };

/** Several times what any guard needs, so that no search hangs on one seed. */
const MAX_HISTORIES = 300;

function guardNamed(name: string): Guard {
  const guard = GUARDS[name];
  if (!guard) throw new Error(`There is no guard "${name}"`);
  return guard;
}

export function removalOf(name: string): Mutation[] {
  const isRemoved = `globalThis.removedGuard === ${JSON.stringify(name)}`;
  return guardNamed(name).removal.map((one) => ({
    ...one,
    replaceWith: one.replaceWith.replaceAll('REMOVED', `(${isRemoved})`),
  }));
}

export function searchFor(name: string, shrinks: number): Job {
  const { removal, ...selection } = guardNamed(name);
  return { label: name, seeds: seedsFrom(1, MAX_HISTORIES), selection, shrinks };
}
