// npm run test:simulation -- [options]. See CONTRIBUTING.md, "The simulation".
// The same seed and options give the same history. `--count` and `--seed` choose a range of seeds, and `--shrink` is how
// many failures of each kind are cut down. `--guards PATTERN` takes those guards out, and shows what then breaks.
// The rest are the fields of `Selection`.
import { randomInt } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { GUARDS, searchFor } from './guards/index.ts';
import { forEachSeed, seedsFrom, type Result } from '../../libs/runtime/testing/runner/job.ts';
import { describeFailure, progressOf, summaryOf } from './runner/report.ts';
import { simulate } from './runner/simulate.ts';

const PROGRESS_EVERY = 250;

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
    order: text,
    promises: text,
    without: text,
    guards: text,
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
  order: values.order?.split(','),
  promises: values.promises?.split(','),
  without: values.without?.split(','),
};
const seeds = values.seeds?.split(',').map(Number) ?? seedsFrom(whole('seed', 0), whole('count', 1));
const job = { seeds, selection, shrinks: whole('shrink', 0), details: values.trace ? ('trace' as const) : undefined };
const threads = whole('threads', 1);

function onResult(result: Result): void {
  if (result.details) console.log(`${result.details}\n`);
  if (result.label !== undefined && result.failure)
    console.log(`Without "${result.label}", seed ${result.seed} fails:\n${result.failure.story}\n`);
  else if (result.failure) {
    const { promise, message, isShrunk } = result.failure;
    console.log(`FAILED seed ${result.seed}, ${promise} in ${result.fleet}: ${message}`);
    if (isShrunk || values.seeds) console.log(describeFailure(result, selection));
  }
}

async function runHistories(): Promise<boolean> {
  console.log(`Simulating ${seeds.length} histories from seed ${String(seeds[0])}\n`);
  const done: Result[] = [];
  const results = await simulate(forEachSeed(job), {
    threads,
    onResult(result) {
      onResult(result);
      if (done.push(result) % PROGRESS_EVERY === 0 && done.length < seeds.length)
        console.log(progressOf(done, seeds.length));
    },
  });
  console.log(summaryOf(results));
  return results.every(({ failure }) => !failure);
}

async function removeGuards(pattern: RegExp): Promise<boolean> {
  const guards = Object.keys(GUARDS).filter((name) => pattern.test(name));
  if (guards.length === 0) throw new Error(`--guards matches none of: ${Object.keys(GUARDS).join('; ')}`);
  const given = values.seeds === undefined ? {} : { seeds, details: job.details };
  const results = await simulate(
    guards.map((guard) => ({ ...searchFor(guard, job.shrinks), ...given })),
    { threads, onResult },
  );
  const missed = guards.filter((guard) => !results.some((result) => result.label === guard && result.failure));
  for (const guard of missed) console.log(`No history fails without "${guard}"`);
  return missed.length === 0;
}

const hasPassed = values.guards === undefined ? await runHistories() : await removeGuards(new RegExp(values.guards));
process.exitCode = hasPassed ? 0 : 1;
