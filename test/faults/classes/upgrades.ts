import assert from 'node:assert/strict';
import { valueAt } from '@flotilla/json';
import type { Obj } from '@flotilla/kube-client';
import { vandalism } from '../edits.ts';
import type { TestEnvironment } from '../environment.ts';
import { conditionOf } from '../history.ts';
import type { FaultClass } from '../reference.ts';
import { finishRollouts, FLEET, healthyFleet, MOST_AT_ONCE, templateOf, workloadsIn } from '../rollouts.ts';
import { differences } from '../state.ts';

const NEXT = 'next-version';

const isUpdated = (workload: Obj): boolean => JSON.stringify(templateOf(workload)).includes(NEXT);

/** Restarts the operator with a setting that changes the pod template of every workload. */
export const upgrades: FaultClass = (env, reference) => {
  // Without several workloads there are no stages.
  if (!env.api.namespaced || !reference.children.some(({ apiVersion }) => apiVersion === 'apps/v1')) return [];
  const { imageFlag } = env.subject;
  const next = [imageFlag ? `${imageFlag}=example.com/${NEXT}:2` : `--child-annotations={"version":"${NEXT}"}`];
  const updated = async (): Promise<Obj[]> => (await workloadsIn(env.cluster)).filter(isUpdated);
  const firstStage = async (): Promise<void> => {
    await env.until(async () => (await updated()).length > 0);
    await env.quiet();
    assert.equal((await updated()).length, 1, 'the new version went to more than one workload first');
  };

  return [
    {
      name: 'a bad version, and its rollback',
      async run() {
        const before = await healthyFleet(env);
        const wasReady = await readyResources(env);
        await env.withArguments(next, async () => {
          await firstStage();
          await finishRollouts(env.cluster, (workload) => !isUpdated(workload));
          await env.quiet();
          await env.operator.restart();
          await env.quiet();
          await assertDriftIsRepaired(env);
          assert.equal((await updated()).length, 1, 'the rollout went on after a failure');
          assert.ok((await readyResources(env)) >= wasReady - 1, 'a resource that waits its turn is not Ready');
        });
        // The failed workload never becomes healthy, and the rollback must not wait for that.
        await env.operator.start();
        await env.until(async () => {
          assert.deepEqual((await workloadsIn(env.cluster)).map(templateOf), before.map(templateOf));
        });
      },
    },
    {
      name: 'a good version, with a kill in each stage',
      async run() {
        await healthyFleet(env);
        await env.withArguments(next, async () => {
          await firstStage();
          for (let done = 1; done < FLEET;) {
            await finishRollouts(env.cluster);
            await env.until(async () => (await updated()).length > done);
            await env.operator.restart();
            await env.quiet();
            const started = (await updated()).length - done;
            assert.ok(started <= MOST_AT_ONCE, `${started} workloads were restarted at once`);
            done += started;
          }
        });
      },
    },
  ];
};

async function readyResources(env: TestEnvironment): Promise<number> {
  return (await env.home.list(env.api)).filter((one) => conditionOf(one, 'Ready')?.status === 'True').length;
}

/** A workload that waits its turn gets back the spec that it had, not the new one. */
async function assertDriftIsRepaired(env: TestEnvironment): Promise<void> {
  const waiting = (await env.children()).find((child) => child.apiVersion === 'apps/v1' && !isUpdated(child));
  assert.ok(waiting, 'the rollout went on after a failure');
  // A repair that restarts the pods must keep their image, but may bring other new settings with it.
  for (const edit of [{ spec: { replicas: 7 } }, ...(env.subject.imageFlag ? [vandalism(waiting)] : [])]) {
    await env.home.patch(waiting, waiting.metadata.name, edit);
    await env.until(async () => {
      const repaired = await env.home.get(waiting, waiting.metadata.name);
      assert.deepEqual(
        differences(waiting.spec, valueAt(repaired, ['spec'])),
        [],
        'a workload that waits its turn was not repaired',
      );
    });
    await finishRollouts(env.cluster, (workload) => !isUpdated(workload));
    await env.quiet();
  }
}
