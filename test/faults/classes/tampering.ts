import assert from 'node:assert/strict';
import type { AnyObj } from '../../harness/index.ts';
import { asNew, foreignItem, listEdits, replacement, vandalism } from '../edits.ts';
import type { TestEnvironment } from '../environment.ts';
import { begin, type FaultClass, type Trial } from '../reference.ts';
import { titleOf } from '../state.ts';

type Steps = Record<string, (child: AnyObj) => Promise<unknown>>;

/** Edits, replaces and deletes each child, edits its keyed lists, and puts someone else's object in its place. */
export const tampering: FaultClass = (env, reference) =>
  reference.children.flatMap((model, index): Trial[] => {
    const current = async (): Promise<AnyObj> => (await env.children())[index] ?? assert.fail('the child is gone');
    const patch = (child: AnyObj, change: object): Promise<AnyObj> =>
      env.beside(child).patch(child, child.metadata.name, change);
    /** Each step must be repaired before the next. */
    const trial = (name: string, steps: Steps): Trial => ({
      name: `${name} ${titleOf(model)}`,
      async run() {
        await begin(env, reference);
        for (const [step, act] of Object.entries(steps)) {
          await act(await current());
          await env.reaches(reference.first).catch((error: unknown) => {
            throw new Error(`${String(error)}\nafter the step: ${step}`, { cause: error });
          });
        }
      },
    });

    const whole: Steps = env.subject.disposable?.includes(model.kind)
      ? {}
      : {
          replace: (child) => env.beside(child).update(replacement(child), 'rival'),
          delete: (child) => env.beside(child).delete(child, child.metadata.name),
        };
    const lists: Steps = {};
    for (const [name, change] of Object.entries(listEdits(model))) lists[name] = (child) => patch(child, change);
    const foreign = foreignItem(model);
    if (foreign) {
      lists["someone else's item, through a repair"] = async (child) => {
        const added = await patch(child, [{ op: 'add', path: `${foreign.list}/-`, value: foreign.item }]);
        const edited = await patch(added, vandalism(added));
        await env.until(async () => (await current()).metadata.resourceVersion !== edited.metadata.resourceVersion);
        await env.quiet();
        const place = foreign.indexIn(await current());
        assert.ok(place >= 0, "someone else's item was removed");
        await patch(child, [{ op: 'remove', path: `${foreign.list}/${place}` }]);
      };
    }
    return [
      trial('edit, replace and delete', { edit: (child) => patch(child, vandalism(child)), ...whole }),
      ...(Object.keys(lists).length > 0 ? [trial('edit the keyed lists of', lists)] : []),
      { name: `put a stranger in place of ${titleOf(model)}`, run: () => displace(env, model) },
    ];
  });

async function displace(env: TestEnvironment, model: AnyObj): Promise<void> {
  await env.apply(env.subject.first);
  // A child's name may be made from its resource's uid.
  const [uid = '', modelUid = uid] = [(await env.resource())?.metadata.uid, model.metadata.ownerReferences?.[0]?.uid];
  const name = model.metadata.name.replace(modelUid.slice(0, 8), uid.slice(0, 8));
  const [stranger] = await env.home.update(
    asNew({ ...model, metadata: { name, namespace: model.metadata.namespace } }),
    'stranger',
  );
  assert.ok(stranger);
  const assertUntouched = async (): Promise<void> => {
    assert.deepEqual(await env.beside(stranger).find(stranger, name), stranger, "someone else's object was touched");
  };
  await env.operator.start();
  await env.reported();
  await assertUntouched();
  await env.remove();
  await env.until(async () => !(await env.resource()));
  await env.quiet();
  await assertUntouched();
}
