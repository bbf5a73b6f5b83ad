import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { Budget } from './budget.ts';
import { Clouds } from './clouds.ts';

const MiB = 2 ** 20;
const text = 'clouds: {a: {auth: {auth_url: "http://id.test", username: u, password: p}}}';

const settings = { pollSeconds: 60, defaultCredentialsNamespaces: [], allowedHosts: ['127.0.0.1'] };

function setUp() {
  const clock = { now: 0 };
  const clouds = new Clouds(settings, { now: () => clock.now });
  const files = { 'clouds.yaml': btoa(text) };
  /** Keeps a list that counts as this many bytes. */
  const keep = async (namespace, secretName, bytes) => {
    const { keep } = await clouds.connect({
      namespace,
      secretName,
      cloudName: 'a',
      files,
      digest: namespace + secretName,
    });
    keep('keypairs', ['k'.repeat(bytes / 2)]);
  };
  return { clock, keep };
}

test("a namespace's clouds share a limit, which spares its small clouds and other namespaces", async () => {
  const { keep } = setUp();
  await keep('a', 'one', 11 * MiB);
  await expect(keep('a', 'two', 2 * MiB)).rejects.toThrow("this namespace's clouds would take more than 12 MiB");
  for (const name of 'abcdefghij') await keep('a', name, 200_000);
  await keep('b', 'one', 11 * MiB);
});

test('all namespaces share a limit, which spares small clouds', async () => {
  const { keep } = setUp();
  for (const namespace of 'abc') await keep(namespace, 'one', 11.95 * MiB);
  await expect(keep('d', 'large', MiB)).rejects.toThrow('all clouds would take more than 36 MiB');
  await keep('d', 'small', 200_000);
});

test('a list replaces the last, and a cloud that is no longer used gives its bytes back', async () => {
  const { clock, keep } = setUp();
  await keep('a', 'one', 11 * MiB);
  await keep('a', 'one', 11 * MiB);
  clock.now += 12 * 60_000;
  await keep('a', 'two', 11 * MiB);
});

test.each([33, 88, 352])('all budgets with their reserves fill a share of %i MiB, and no more', (share) => {
  let taken = 0;
  for (const what of ['replies', 'settings, keypairs and servers']) {
    const budget = new Budget(what, share * MiB);
    expect(() => {
      for (; ; taken += 1 / 8) budget.open(`namespace ${taken}`).add(MiB / 8);
    }).toThrow('all clouds');
  }
  expect(taken).toBe(share);
});

test('Secrets that share a refused password share its back-off, and only a change or a request ends it', async () => {
  let logins = 0;
  const server = createServer((_, response) => response.writeHead(401).end(String(++logins)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const files = { 'clouds.yaml': btoa(text.replace('id.test', `127.0.0.1:${server.address().port}`)) };
  const clouds = new Clouds(settings, { now: () => 0 });
  const secret = (namespace, digest) => ({ namespace, secretName: 'cloud', cloudName: 'a', files, digest });
  const after = async (...tenants) => {
    for (const tenant of tenants)
      await expect((await clouds.connect(tenant)).compute.identity()).rejects.toThrow('401');
    return logins;
  };
  const [first, edited] = [secret('a', 'one'), secret('a', 'two')];
  expect(await after(first, secret('b', 'one'), secret('c', 'other'))).toBe(1);
  // The poll that b's Secret still needs goes on with a's former credentials.
  expect(await after(edited, first, edited, first, secret('a', 'two'))).toBe(2);
  clouds.retry(secret('b', 'one'), 'now');
  expect(await after(first, edited, first)).toBe(3);
});
