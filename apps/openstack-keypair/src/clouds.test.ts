import { expect, test } from 'vitest';
import { Clouds } from './clouds.ts';

const MiB = 2 ** 20;
const text = 'clouds: {a: {auth: {auth_url: "http://id.test", username: u, password: p}}}';

function setUp() {
  const clock = { now: 0 };
  const settings = { pollSeconds: 60, defaultCredentialsNamespaces: [], allowedHosts: [] };
  const clouds = new Clouds(settings, undefined, () => clock.now);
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
