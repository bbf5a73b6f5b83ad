import assert from 'node:assert/strict';
import type { TestEnvironment } from './environment.ts';
import { dataOf, titleOf } from './state.ts';

/** Notes the keys, CAs, passwords and machines that exist now. The function that it returns fails if one was lost. */
export async function watchForLosses(env: TestEnvironment): Promise<() => Promise<void>> {
  const { replaceable = [], machines = {} } = env.subject;
  const secrets = (await env.children()).filter(
    ({ kind, metadata }) => kind === 'Secret' && !replaceable.includes(metadata.name),
  );
  const keypairs = await env.cloud?.keys();
  const listsBefore = env.history.of('ConfigMap').length;

  return async () => {
    for (const secret of secrets) {
      const stored = await env.beside(secret).find(secret, secret.metadata.name);
      assert.ok(stored, `${titleOf(secret)} was lost`);
      for (const [key, value] of Object.entries(dataOf(secret)))
        assert.ok(dataOf(stored)[key] === value, `${titleOf(secret)} ${key} was lost`);
    }
    // The provisioner acts on every version of a list, however short its life.
    for (const list of env.history.of('ConfigMap').slice(listsBefore)) {
      const text = Object.values(dataOf(list)).join();
      for (const machine of machines[list.metadata.name] ?? [])
        assert.ok(text.includes(machine), `${titleOf(list)} was stored without the machine ${machine}`);
    }
    assert.deepEqual(await env.cloud?.keys(), keypairs, 'the keypairs in Nova changed');
  };
}
