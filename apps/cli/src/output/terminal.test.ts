import { expect, test, vi } from 'vitest';
import { progress, withoutProgress } from './terminal.ts';

test('no progress is shown while a login plugin has the terminal', async (t) => {
  t.onTestFinished(() => vi.restoreAllMocks());
  vi.spyOn(performance, 'now').mockReturnValue(60_000);
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  await withoutProgress(() => Promise.resolve(progress('during')));
  progress('after');
  expect(write.mock.calls).toEqual([[expect.stringContaining('after')]]);
});
