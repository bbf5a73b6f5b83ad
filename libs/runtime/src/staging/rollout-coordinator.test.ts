import { Deployment } from '@flotilla/kube-client/kinds';
import { expect, test } from 'vitest';
import { RolloutCoordinator } from './rollout-coordinator.ts';

const HEALTHY = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1 };
const settle = () => new Promise((resolve) => setImmediate(resolve));

/** Twelve resources that each want a place. `phases` is what the cluster holds, and so outlasts a process. */
function startProcess(phases, stages = { first: 1, atOnce: 5 }) {
  const workload = (name) => Deployment.of({ metadata: { name }, status: phases.get(name) === 'done' ? HEALTHY : {} });
  let changed;
  const coordinator = new RolloutCoordinator(stages, (onChange) => {
    changed = onChange;
    return (phase) => [...phases].filter(([, own]) => own === phase).map(([name]) => workload(name));
  });
  const claimants = Array.from({ length: 12 }, (_, index) => {
    const name = `w${index}`;
    const reconcile = () => {
      if (!phases.has(name) && coordinator.claim(claimant, workload(name))) {
        phases.set(name, 'started');
        changed();
      }
      coordinator.release(claimant, { waits: !phases.has(name) });
    };
    const claimant = { wake: () => queueMicrotask(reconcile) };
    return claimant;
  });
  for (const claimant of claimants) claimant.wake();
  const started = () => [...phases.keys()].filter((name) => phases.get(name) === 'started');
  return {
    coordinator,
    claimants,
    /** Makes all but `except` of the started workloads healthy, and returns how many are started then. */
    async heal(except = 0) {
      await settle();
      for (const name of started().slice(except)) phases.set(name, 'done');
      changed();
      await settle();
      return started().length;
    },
  };
}

test.each([
  [{ first: 1, atOnce: 5 }, [1, 5, 5, 1, 0]],
  [{ first: 3, atOnce: 8 }, [3, 8, 1, 0, 0]],
])('batches of %o', async (stages, expected) => {
  const { heal } = startProcess(new Map(), stages);
  expect([await heal(Infinity), await heal(), await heal(), await heal(), await heal()]).toEqual(expected);
});

test('one workload of a batch that stays unhealthy stops the rest, also for the next process', async () => {
  const phases = new Map();
  const { heal } = startProcess(phases);
  expect([await heal(), await heal(1)]).toEqual([5, 1]);
  const stored = new Map(phases);
  const next = startProcess(stored);
  expect([await next.heal(1), stored.size]).toEqual([1, 6]);
  expect(await next.heal()).toBe(5);
});

test('a place that was taken and not used goes to the next resource', async () => {
  const phases = new Map();
  const { coordinator } = startProcess(phases);
  const failing = { wake: () => undefined };
  expect(coordinator.claim(failing, Deployment.of({ metadata: { name: 'refused' } }))).toBe(true);
  await settle();
  expect(phases.size).toBe(0);
  coordinator.release(failing, {});
  await settle();
  expect(phases.size).toBe(1);
});
