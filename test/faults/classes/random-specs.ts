import assert from 'node:assert/strict';
import { valueAt } from '@flotilla/json';
import type { TestEnvironment } from '../environment.ts';
import { randomSpecs } from '../random-spec.ts';
import { isAccepted, isHealthy, upTo, type FaultClass } from '../reference.ts';
import { finishRollouts, workloadsIn } from '../rollouts.ts';

const PAIRS = 12;
/** For each half of a pair. */
const CANDIDATES = 40;

/**
 * A then B gives the children of a fresh B. Specs are drawn until both lead to children, and each that does not must be
 * refused by the CRD or with a status that names the field.
 */
export const specPairs: FaultClass = (env) =>
  upTo(PAIRS).map((pair) => ({
    name: `pair ${pair}`,
    async run() {
      const b = await firstValid(env, `pair ${pair} B`, {}, () => Promise.resolve(true));
      const expected = await env.state();
      const workloads = (await workloadsIn(env.cluster)).length;
      await env.reset();
      const fixed = Object.fromEntries((env.subject.immutable ?? []).map((field) => [field, valueAt(b, [field])]));
      const a = await firstValid(env, `pair ${pair} A`, fixed, () => isAccepted(env.apply(b)));
      await finishReplacement(env, workloads);
      await env.reaches(expected, { ignored: env.subject.kept, mayKeepSecrets: true }).catch((error: unknown) => {
        throw new Error(`${String(error)}\nafter ${JSON.stringify(a)} then ${JSON.stringify(b)}`, { cause: error });
      });
    },
  }));

/**
 * A workload that is being replaced stays until its successor is ready. The successor is then deleted too, so that it
 * comes back as a fresh one does, with no pod running.
 */
async function finishReplacement(env: TestEnvironment, expected: number): Promise<void> {
  await env.reported();
  if ((await workloadsIn(env.cluster)).length <= Math.max(expected, 1)) return;
  const successors = await env.until(async () => {
    await finishRollouts(env.cluster);
    const left = await workloadsIn(env.cluster);
    assert.equal(left.length, expected, 'a workload stays although its successor is ready');
    return left;
  });
  for (const workload of successors) await env.beside(workload).delete(workload, workload.metadata.name);
}

/** Tries random specs with the `fixed` fields, each in an empty cluster, until one leads to children and `then` holds. */
async function firstValid(
  env: TestEnvironment,
  purpose: string,
  fixed: object,
  then: () => Promise<boolean>,
): Promise<object> {
  for (const drawn of await randomSpecs(env.api, env.subject, CANDIDATES, purpose)) {
    const spec = { ...drawn, ...fixed };
    if (!env.operator.running) await env.operator.start();
    const isValid = await tryOut(env, spec).catch((error: unknown) => {
      throw new Error(`${String(error)}\nfor ${JSON.stringify(spec)}`, { cause: error });
    });
    if (isValid && (await then())) return spec;
    if (await env.resource()) await env.reset();
  }
  return assert.fail(`none of ${CANDIDATES} random specs was valid`);
}

/** True if the spec leads to children. */
async function tryOut(env: TestEnvironment, spec: object): Promise<boolean> {
  if (!(await isAccepted(env.apply(spec)))) return false;
  const ready = await env.until(async () => {
    const condition = await env.reported();
    assert.doesNotMatch(
      String(condition.reason),
      /^(InternalError|ReadFailed|WriteFailed|WriteDenied|ChildTerminating|Progressing)$/,
      String(condition.message),
    );
    return condition;
  });
  const message = String(ready.message);
  if (ready.reason === 'InvalidSpec') assert.match(message, /\b(spec|metadata)\b/);
  // Some fields are copied into a child as they are, and the API server's refusal then names them.
  const fields = Array.from(JSON.stringify(spec).matchAll(/"(\w{5,})":/g), ([, field = '']) => field.toLowerCase());
  if (ready.reason === 'ChildRefused')
    assert.ok(
      fields.some((field) => message.toLowerCase().includes(`.${field}`)),
      `no field of the spec is named: ${message}`,
    );
  return isHealthy(ready);
}
