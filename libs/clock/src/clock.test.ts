import { expect, it } from 'vitest';
import { backOff, ManualClock } from './index.ts';

it('doubles the back-off up to its limit', () => {
  expect([1, 2, 3, 7, 5000].map((failures) => backOff(failures))).toEqual([250, 500, 1000, 15_000, 15_000]);
  expect(backOff(9, 2000)).toBe(2000);
});

it('a manual clock runs the timers that are due, in order, but not one that was cancelled', () => {
  const clock = new ManualClock();
  const ran = [];
  for (const at of [30, 10, 21]) clock.after(at, () => ran.push(at));
  clock.after(5, () => ran.push(5))();
  clock.advance(25);
  expect({ ran, now: clock.now() }).toEqual({ ran: [10, 21], now: 25 });
});
