import { expect, test, vi } from 'vitest';
import { pluginCredentials } from './login-plugin.ts';

vi.mock('node:tty', () => ({ isatty: () => true }));

test('a person at a terminal may take any time to log in', async (t) => {
  const exec = { command: 'sh', args: ['-c', `echo '{"status": {"token": "t"}}'`] };
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  t.onTestFinished(() => vi.useRealTimers());
  const login = pluginCredentials(exec, '.', {}, undefined, {}).current();
  vi.advanceTimersByTime(3_600_000);
  expect(await login).toEqual({ authorization: 'Bearer t' });
});
