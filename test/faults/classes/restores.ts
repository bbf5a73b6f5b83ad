import { setTimeout as sleep } from 'node:timers/promises';
import { isRecord } from '@flotilla/json';
import { RequestFailed, type AnyObj } from '../../harness/index.ts';
import { asNew } from '../edits.ts';
import type { TestEnvironment } from '../environment.ts';
import { watchForLosses } from '../losses.ts';
import { begin, upTo, type FaultClass, type Trial } from '../reference.ts';
import { shuffled } from '../seed.ts';
import { isChild, titleOf } from '../state.ts';

const RANDOM_ORDERS = 4;
/** Longer than any operator waits for an object before it makes its own. */
const LONG_PAUSE_MS = 17_000;

/** An object to create again, or another thing that happens during a restore. */
type Step = AnyObj | 'operator' | 'long pause' | 'Nova is lost';

/** Re-creates every object with a new uid, no owner and no status, and lets the operator finish after each. */
export const restores: FaultClass = (env, reference) => {
  const trial = (name: string, arrange: (backup: AnyObj[]) => Step[] | Promise<Step[]>): Trial => ({
    name,
    async run() {
      await begin(env, reference);
      const assertNothingLost = await watchForLosses(env);
      const steps = await arrange(await env.objects());
      await env.wipe();
      try {
        for (const step of steps) await take(env, step);
        // Other controllers fill in their status again, one by one.
        for (const input of await shuffled(env.inputs, name)) {
          if (!isRecord(input.status)) continue;
          await env.home.patchStatus(input, input.metadata.name, input.status);
          await env.quiet();
        }
        await env.reaches(reference.first).finally(assertNothingLost);
      } catch (error) {
        const order = steps.map((step) => (typeof step === 'string' ? step : titleOf(step))).join(', ');
        throw new Error(`${String(error)}\nin the order: ${order}`, { cause: error });
      }
    },
  });
  const isGenerated = (object: AnyObj): boolean => object.kind === 'Secret' && isChild(object);

  return [
    trial('while the operator is down', (backup) => [...backup, 'operator']),
    trial('the Secrets long after the rest', (backup) => [
      ...backup.filter((object) => !isGenerated(object)),
      'operator',
      'long pause',
      ...backup.filter(isGenerated),
    ]),
    ...upTo(RANDOM_ORDERS).map((nth) =>
      trial(`random order ${nth}`, async (backup) => [
        ...(env.cloud && nth % 2 === 0 ? (['Nova is lost'] as const) : []),
        'operator',
        ...(await shuffled(backup, `restore ${nth}`)),
      ]),
    ),
  ];
};

async function take(env: TestEnvironment, step: Step): Promise<void> {
  if (step === 'operator') await env.operator.start();
  else if (step === 'long pause') await sleep(LONG_PAUSE_MS);
  else if (step === 'Nova is lost') await env.emptyNova();
  else await restore(env, step);
  if (env.operator.running) await env.quiet();
}

/** An object that is there already is skipped, as Velero does. */
async function restore({ cluster }: TestEnvironment, object: AnyObj): Promise<void> {
  const path = await cluster.api.path(object, object.metadata.namespace);
  await cluster.api.request('POST', `${path}?fieldManager=backup-tool`, asNew(object)).catch((error: unknown) => {
    if (!(error instanceof RequestFailed && error.code === 409)) throw error;
  });
}
