import { spawnSync } from 'node:child_process';
import * as fc from 'fast-check';

function seedOfCommit(): number {
  const { status, stdout } = spawnSync('git', ['rev-parse', 'HEAD'], { cwd: import.meta.dirname, encoding: 'utf8' });
  // A source archive has no commit.
  return status === 0 ? Number.parseInt(stdout.slice(0, 5), 16) : 1;
}

/** Decides every random choice of the suite. It follows the commit, so that each commit tries other trials. */
export const SEED = process.env.FAULT_SEED ? Number(process.env.FAULT_SEED) : seedOfCommit();
if (!Number.isSafeInteger(SEED)) throw new Error('FAULT_SEED must be a whole number');

/** The same values for the same seed and `purpose`, in whatever order the tests run. */
export function draw<T>(arbitrary: fc.Arbitrary<T>, count: number, purpose: string): Promise<T[]> {
  const seed = Buffer.from(purpose).reduce((sum, byte) => (Math.imul(sum, 31) + byte) | 0, SEED);
  return fc.sample(fc.noBias(arbitrary), { seed, numRuns: count });
}

export async function shuffled<T>(items: readonly T[], purpose: string): Promise<T[]> {
  const [order = []] = await draw(fc.shuffledSubarray([...items], { minLength: items.length }), 1, purpose);
  return order;
}
