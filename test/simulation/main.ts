// npm run test:simulation -- [options]. docs/simulation.md describes them.
import { randomInt } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import type { Result } from './runner/job.ts';
import { describeFailure, summaryOf } from './runner/report.ts';
import { seedsFrom, simulate } from './runner/simulate.ts';

const text = { type: 'string' } as const;
const { values } = parseArgs({
  options: {
    count: { ...text, default: '1000' },
    seed: { ...text, default: String(randomInt(2 ** 30)) },
    threads: { ...text, default: String(availableParallelism()) },
    shrink: { ...text, default: '1' },
    trace: { type: 'boolean' },
    seeds: text,
    fleets: text,
    steps: text,
    promises: text,
    without: text,
  },
});

function whole(option: 'count' | 'seed' | 'threads' | 'shrink', least: number): number {
  const number = Number(values[option]);
  if (!Number.isSafeInteger(number) || number < least)
    throw new Error(`--${option} must be a whole number from ${least}`);
  return number;
}

const selection = {
  fleets: values.fleets?.split(','),
  steps: values.steps?.split(','),
  promises: values.promises?.split(','),
  without: values.without?.split(','),
};
const seeds = values.seeds?.split(',').map(Number) ?? seedsFrom(whole('seed', 0), whole('count', 1));
console.log(`Simulating ${seeds.length} histories from seed ${String(seeds[0])}\n`);

function onResult(result: Result): void {
  if (result.details) console.log(`${result.details}\n`);
  if (result.failure && (result.failure.isShrunk || values.seeds)) console.log(describeFailure(result, selection));
}

const job = { seeds, selection, shrinks: whole('shrink', 0), details: values.trace ? ('trace' as const) : undefined };
const results = await simulate(job, { threads: Math.min(whole('threads', 1), seeds.length), onResult });
console.log(summaryOf(results));
process.exitCode = results.some(({ failure }) => failure) ? 1 : 0;
