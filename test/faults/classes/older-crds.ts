import assert from 'node:assert/strict';
import { isStoring, type TestEnvironment } from '../environment.ts';
import { serveWithout } from '../../harness/older-crd.ts';
import { begin, type FaultClass, type Reference, type Trial } from '../reference.ts';

/** Takes one field of the spec out of the CRD. Nothing may change until the CRD and the field are both back. */
export const olderCrds: FaultClass = (env, reference) => {
  const fields = Object.keys(env.subject.first).map((field) => `spec.${field}`);
  const rollbacks = fields.map((field): Trial => ({
    name: `a CRD without ${field}`,
    async run() {
      await staysStalled(env, reference, field, () => Promise.resolve());
      await env.apply(env.subject.first);
      await env.reaches(reference.first);
    },
  }));
  const deletions = (env.hasFinalizer ? fields.slice(0, 1) : []).map((field): Trial => ({
    name: `a deletion under a CRD without ${field}`,
    async run() {
      await staysStalled(env, reference, field, () => env.remove());
      await env.apply(env.subject.first);
      await env.reaches(reference.gone);
    },
  }));
  return [...rollbacks, ...deletions];
};

async function staysStalled(
  env: TestEnvironment,
  reference: Reference,
  field: string,
  meanwhile: () => Promise<void>,
): Promise<void> {
  const writesTo = (subresource: string | undefined): number =>
    env.proxy.requests((one) => isStoring(one) && one.resource === env.api.plural && one.subresource === subresource)
      .length;
  const otherWrites = (): number => env.writeCount() - writesTo('status') - writesTo(undefined);
  const restartAndStall = async (): Promise<void> => {
    await env.operator.restart();
    await env.until(async () => {
      const { reason, message } = await env.reported();
      assert.equal(reason, 'FieldsVanished');
      assert.ok(String(message).includes(field), String(message));
    });
  };
  await begin(env, reference);
  const [before, patchesBefore] = [otherWrites(), writesTo(undefined)];
  try {
    await serveWithout(env.cluster, env.api, field);
    await meanwhile();
    await restartAndStall();
  } finally {
    await serveWithout(env.cluster, env.api);
  }
  await restartAndStall();
  assert.equal(otherWrites(), before, 'something besides the resource was written');
  assert.ok(writesTo(undefined) <= patchesBefore + 1, 'the resource was patched for more than the note of its stall');
}
