// The entry of the bundle. It runs in a thread of its own, whose clock, randomness and network it replaces.
import '../platform/node.ts';
import { setImmediate as realImmediate } from 'node:timers';
import { parentPort, workerData } from 'node:worker_threads';
import { FLEETS } from '../fleets/index.ts';
import { OPENSTACK_ENV } from '../fleets/openstack-keypair.ts';
import { draw, SETUP_OPTIONS, type History } from '../history.ts';
import { PROMISES } from '../promises/index.ts';
import { fingerprintOf, run, type Outcome } from '../run.ts';
import type { Simulation } from '../simulation.ts';
import { STEPS } from '../steps/index.ts';
import { Job, type Result } from './job.ts';
import { shrink } from './shrink.ts';
import { storyOf, traceOf } from './story.ts';

const { seeds, selection, shrinks, bail, details } = Job.parse(workerData);
// Every cache miss is an Error, and only a trace needs their stacks.
if (details !== 'trace') Error.stackTraceLimit = 0;
Object.assign(process.env, OPENSTACK_ENV);

const [steps, promises] = [[...Object.keys(STEPS), ...SETUP_OPTIONS], Object.keys(PROMISES)];
const known = { fleets: Object.keys(FLEETS), steps, promises, without: [...steps, ...promises] };
for (const option of ['fleets', 'steps', 'promises', 'without'] as const)
  for (const name of selection[option] ?? [])
    if (!known[option].includes(name)) throw new Error(`--${option}: "${name}" is none of ${known[option].join(', ')}`);

const DETAILS = {
  fingerprint: fingerprintOf,
  trace: traceOf,
  exchanges: ({ server }: Simulation): string => JSON.stringify(server.exchanges),
};

async function runAlone(history: History): Promise<Outcome> {
  // Lets the event loop turn, without which no weak reference is ever cleared.
  await new Promise((resolve) => realImmediate(resolve));
  return run(history, selection);
}

const failures = new Map<string, number>();
for (const seed of seeds) {
  let history = draw(seed, selection);
  const began = process.threadCpuUsage();
  let outcome = await runAlone(history);
  const { user, system } = process.threadCpuUsage(began);

  const { fleet } = history.setup;
  const promise = outcome.violation?.promise;
  const earlier = failures.get(`${fleet} ${promise ?? ''}`) ?? 0;
  failures.set(`${fleet} ${promise ?? ''}`, earlier + 1);
  const isShrunk = promise !== undefined && earlier < shrinks;
  if (isShrunk) {
    history = await shrink(history, async (simpler) => (await runAlone(simpler)).violation?.promise === promise);
    outcome = await runAlone(history);
  }
  const { violation, simulation } = outcome;
  parentPort?.postMessage({
    seed,
    fleet,
    cpuMs: (user + system) / 1000,
    failure: violation && { ...violation, story: storyOf(history, simulation), isShrunk },
    details: details && DETAILS[details](simulation),
  } satisfies Result);
  if (violation && bail) break;
}
