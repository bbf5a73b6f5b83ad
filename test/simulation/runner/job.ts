// What passes between the runner and its workers.
import * as z from 'zod';

const names = z.array(z.string()).optional();

export const Job = z.object({
  seeds: z.array(z.int()),
  selection: z.object({ fleets: names, steps: names, promises: names, without: names }),
  /** Shrinking takes some fifty runs, so only this many failures of each promise in each fleet get it. */
  shrinks: z.int(),
  /** Whether to stop at the first failure. */
  bail: z.boolean().optional(),
  /** What to report of each history beside its verdict. */
  details: z.enum(['fingerprint', 'exchanges', 'trace']).optional(),
});
export type Job = z.output<typeof Job>;

export const Result = z.object({
  seed: z.int(),
  fleet: z.string(),
  cpuMs: z.number(),
  failure: z.object({ promise: z.string(), message: z.string(), story: z.string(), isShrunk: z.boolean() }).optional(),
  details: z.string().optional(),
});
export type Result = z.output<typeof Result>;
