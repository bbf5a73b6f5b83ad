import { expect, test } from 'vitest';
import { EventRecorder } from './index.ts';

const resource = (namespace, name) => ({ apiVersion: 'v1', kind: 'Thing', metadata: { namespace, name, uid: name } });
const notice = { type: 'Normal', reason: 'Created', message: 'Created it' };

/** Requests in the namespace `slow` hang until `resume`. */
function rig() {
  const { promise, resolve: resume } = Promise.withResolvers();
  const [stored, errors] = [[], []];
  const send = async ({ namespace }, what) => {
    if (namespace === 'slow') await promise;
    stored.push({ namespace, ...what });
  };
  const client = {
    create: (_, event) => send(event.metadata, { note: event.note }),
    patch: (ref, { merge }) => send(ref, merge),
  };
  const recorder = new EventRecorder({
    client,
    controller: 'c',
    instance: 'i',
    onError: (error) => errors.push(error),
  });
  return { recorder, stored, errors, resume };
}

test("a namespace that hangs and floods neither delays nor displaces another's events", async () => {
  const { recorder, stored, errors, resume } = rig();
  for (let index = 0; index < 5000; index++) recorder.record(resource('slow', `r${index}`), notice);
  recorder.record(resource('other', 'a'), notice);
  await expect.poll(() => stored).toEqual([{ namespace: 'other', note: 'Created it' }]);
  resume();
  await recorder.flush();
  expect([stored.length, errors.length]).toEqual([1001, 4000]);
});

test('repeats become one series', async () => {
  const { recorder, stored } = rig();
  for (let index = 0; index < 3; index++) recorder.record(resource('other', 'a'), notice);
  await recorder.flush();
  expect(stored).toMatchObject([{ note: 'Created it' }, { series: { count: 2 } }]);
});

test('a note has no control character, and fits in 1 KiB with its escapes', async () => {
  const { recorder, stored } = rig();
  recorder.record(resource('other', 'a'), { ...notice, message: `a\nb${'\x1b'.repeat(1000)}` });
  await recorder.flush();
  expect(stored[0].note).toMatch(/^a b\\u001b[ -~]+…$/);
  expect(Buffer.byteLength(stored[0].note)).toBe(1024);
});
