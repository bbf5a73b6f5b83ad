import assert from 'node:assert/strict';
import { valueAt } from '@flotilla/json';
import type { Obj } from '@flotilla/kube-client';
import { OWNER } from '@flotilla/owner-refs';
import type { TestEnvironment } from '../environment.ts';
import { conditionOf } from '../history.ts';
import type { FaultClass } from '../reference.ts';
import { finishRollouts, FLEET, healthyFleet, MOST_AT_ONCE, workloadsIn } from '../rollouts.ts';
import { titleOf } from '../state.ts';

/** Starts the operator over healthy workloads that another one wrote. `workloadsIn` finds those that it has adopted. */
export const takeOvers: FaultClass = (env, reference) => {
  if (!env.api.namespaced || !reference.children.some(({ apiVersion }) => apiVersion === 'apps/v1')) return [];
  const adopted = (): Promise<Obj[]> => workloadsIn(env.cluster);
  const firstStage = async (): Promise<Obj[]> => {
    const originals = await originalFleet(env);
    await env.operator.start();
    await env.until(async () => (await adopted()).length > 0);
    await env.quiet();
    assert.equal((await adopted()).length, 1, 'more than one workload was taken over first');
    return originals;
  };

  return [
    {
      name: 'a take-over that fails, and an edit meanwhile',
      async run() {
        const originals = await firstStage();
        await finishRollouts(env.cluster, () => false);
        await env.operator.restart();
        await env.quiet();
        assert.equal((await adopted()).length, 1, 'the take-over went on after a failure');
        const resources = await env.home.list(env.api);
        // The other kinds report no failure, and there is no pod to give a reason, so their halt is told after ten minutes.
        const halts = (await adopted()).filter(({ kind }) => kind === 'Deployment').length;
        assert.equal(resources.filter((one) => conditionOf(one, 'RolloutHalted')).length, halts);
        const waiting = resources.filter((one) => conditionOf(one, 'UpdatePending'));
        assert.equal(waiting.length, FLEET - 1);
        await assertUntouched(env, originals, waiting);

        await env.home.apply(env.manifest(env.subject.second, { name: waiting[0]?.metadata.name }));
        await env.until(async () => (await adopted()).length > 1);
        await env.quiet();
        await assertUntouched(env, originals, waiting.slice(1));
      },
    },
    {
      name: 'a take-over with a kill in each stage',
      async run() {
        await firstStage();
        for (let done = 1; done < FLEET;) {
          await finishRollouts(env.cluster);
          await env.until(async () => (await adopted()).length > done);
          await env.operator.restart();
          await env.quiet();
          const started = (await adopted()).length - done;
          assert.ok(started <= MOST_AT_ONCE, `${started} workloads were taken over at once`);
          done += started;
        }
      },
    },
  ];
};

/** Gives a fleet's children another field manager and another pod template, and takes our annotations off them. */
async function originalFleet(env: TestEnvironment): Promise<Obj[]> {
  await healthyFleet(env);
  await env.operator.kill();
  const children = (await env.children()).filter(({ metadata }) => metadata.ownerReferences?.[0]?.controller);
  const disown = async (child: Obj): Promise<void> => {
    const { name, annotations = {}, managedFields = [] } = child.metadata;
    const metadata = {
      annotations: Object.fromEntries(Object.keys(annotations).flatMap((key) => (isOurs(key) ? [[key, null]] : []))),
      managedFields: managedFields.map((one) =>
        isOurs(one.manager) ? { ...one, manager: 'original', operation: 'Update' } : one,
      ),
    };
    const isWorkload = child.apiVersion === 'apps/v1';
    const spec = isWorkload ? { template: { metadata: { annotations: { writer: 'original' } } } } : undefined;
    await env.beside(child).patch(child, name, { metadata });
    if (!spec) return;
    const stored = await env.beside(child).patch(child, name, { spec }, 'original');
    await env.beside(child).patchStatus(child, name, { observedGeneration: stored.metadata.generation });
  };
  await Promise.all(children.map(disown));
  return (await env.objects()).filter((object) => children.some((child) => titleOf(child) === titleOf(object)));
}

const isOurs = (name = ''): boolean => name.startsWith('flotilla');

async function assertUntouched(
  env: TestEnvironment,
  originals: readonly Obj[],
  waiting: readonly Obj[],
): Promise<void> {
  const now = new Map((await env.objects()).map((object) => [titleOf(object), object]));
  const contentOf = (object: Obj | undefined): unknown[] =>
    [['spec'], ['data'], ['rules'], ['metadata', 'annotations', OWNER]].map((path) => valueAt(object, path));
  for (const original of originals) {
    if (!waiting.some(({ metadata }) => metadata.uid === original.metadata.ownerReferences?.[0]?.uid)) continue;
    assert.deepEqual(contentOf(now.get(titleOf(original))), contentOf(original), `${titleOf(original)} did not wait`);
  }
}
