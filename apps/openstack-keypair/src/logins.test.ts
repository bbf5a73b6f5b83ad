import { OpenStackError } from 'openstack-client-ts';
import { expect, test } from 'vitest';
import { LoginBackOff } from './logins.ts';

const MINUTE = 60_000;

function setUp(credentials = { user: { id: 'u' }, password: 'p' }) {
  const state = { now: 0, kind: 'unauthorized', sent: [] };
  const backOff = new LoginBackOff(credentials, () => state.now);
  const logIn = async () => {
    state.sent.push(state.now / MINUTE);
    if (state.kind) throw new OpenStackError(state.kind, 'no');
    return 'token';
  };
  const attempt = () => backOff.attempt(logIn).catch(({ message }) => message);
  const pollFor = async (minutes) => {
    for (const end = state.now + minutes * MINUTE; state.now < end; state.now += MINUTE) await attempt();
  };
  return { state, backOff, attempt, pollFor };
}

test('a refused password is sent five times in all, and the error says how to try again', async () => {
  const { state, attempt, pollFor } = setUp();
  await pollFor(3 * 24 * 60);
  expect(state.sent).toEqual([0, 1, 6, 66, 426]);
  expect(await attempt()).toMatch(/No more logins.*flotilla.io\/reconcile/);
});

test('an application credential, which locks no account, is tried every six hours', async () => {
  const { state, pollFor } = setUp({ id: 'i', secret: 's' });
  await pollFor(24 * 60);
  expect(state.sent).toEqual([0, 1, 6, 66, 426, 786, 1146]);
});

test('logins that start together cost one refusal', async () => {
  const { state, attempt } = setUp();
  await Promise.all([attempt(), attempt(), attempt()]);
  expect(state.sent).toEqual([0]);
});

test('an outage is no refusal, and a success starts the count again', async () => {
  const { state, pollFor } = setUp();
  await pollFor(6);
  state.kind = 'unavailable';
  await pollFor(2);
  state.kind = undefined;
  await pollFor(1);
  state.kind = 'unauthorized';
  await pollFor(3);
  expect(state.sent).toEqual([0, 1, 6, 7, 8, 9, 10]);
});

test('a request to retry is one login, however many KeyPairs bring it', async () => {
  const { state, backOff, attempt, pollFor } = setUp();
  await pollFor(1000);
  state.sent = [];
  for (const cause of ['a', 'a', 'a', 'b', 'b']) {
    backOff.retry(cause);
    await attempt();
  }
  expect(state.sent).toHaveLength(2);
});
