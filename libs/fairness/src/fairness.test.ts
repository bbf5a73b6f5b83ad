import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Budget, FairQueue } from './index.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const hang = () => new Promise(() => undefined);

test('a queue runs every task, in order for each key, and within both limits', async () => {
  const tasks = fc.array(fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.nat(50), fc.boolean()), { maxLength: 30 });
  const property = fc.asyncProperty(tasks, async (given) => {
    const queue = new FairQueue({ limit: 3, limitPerKey: 2 });
    const [running, started] = [new Set(), []];
    const results = Promise.allSettled(
      given.map(([key, ms, fails], index) =>
        queue.run(key, async () => {
          running.add(index);
          started.push({ key, index, all: running.size, own: [...running].filter((i) => given[i][0] === key).length });
          await sleep(ms);
          running.delete(index);
          if (fails) throw new Error('failed');
        }),
      ),
    );
    await vi.runAllTimersAsync();
    expect((await results).map(({ status }) => status === 'rejected')).toEqual(given.map(([, , fails]) => fails));
    expect(started.filter(({ all, own }) => all > 3 || own > 2)).toEqual([]);
    for (const same of Map.groupBy(started, ({ key }) => key).values())
      expect(same).toEqual(same.toSorted((a, b) => a.index - b.index));
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test("a key's task does not wait for another key's backlog", async () => {
  const queue = new FairQueue({ limit: 1, limitPerKey: 1 });
  for (let index = 0; index < 1000; index++) void queue.run('busy', () => sleep(10));
  const task = vi.fn(async () => undefined);
  void queue.run('other', task);
  await vi.advanceTimersByTimeAsync(20);
  expect(task).toHaveBeenCalled();
});

test('keys that hang in every slot delay another by two seconds, and start no more of their own', async () => {
  const queue = new FairQueue({ limit: 4, limitPerKey: 2 });
  const [hanging, task] = [vi.fn(hang), vi.fn(async () => undefined)];
  for (const key of 'aaaabbbb') void queue.run(key, hanging);
  void queue.run('other', task);
  await vi.advanceTimersByTimeAsync(2000);
  expect(task).toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(60_000);
  expect(hanging).toHaveBeenCalledTimes(4);
});

test('each key that takes all it can of a budget leaves a third to the next', () => {
  const budget = new Budget(2700);
  const takeAll = (key) => Array.from({ length: 2700 }).filter(() => budget.tryTake(key, 1)).length;
  expect(['a', 'b', 'c'].map(takeAll)).toEqual([1800, 600, 200]);
  budget.release('a', 1800);
  expect(takeAll('d')).toBe(1266);
});

test('a wait for a budget ends when there is room, and holds up no smaller one', async () => {
  const budget = new Budget(90);
  await budget.take('a', 60);
  const granted = vi.fn();
  void budget.take('a', 40).then(granted);
  await budget.take('b', 10);
  expect(granted).not.toHaveBeenCalled();
  budget.release('a', 60);
  await vi.advanceTimersByTimeAsync(0);
  expect(granted).toHaveBeenCalled();
});
