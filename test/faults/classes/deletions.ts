import assert from 'node:assert/strict';
import { Namespace } from '@flotilla/kube-client/kinds';
import { controllerOf } from '@flotilla/owner-refs';
import { isStoring } from '../environment.ts';
import { begin, type FaultClass, type Trial } from '../reference.ts';

/** Deletes the resource in each way that Kubernetes has. */
export const deletions: FaultClass = (env, reference) => {
  const { metadata, namespace } = env.subject;
  const creations = (): number => env.proxy.requests(isStoring).filter(({ code }) => code === 201).length;
  const gone = (): Promise<void> =>
    env.until(async () => {
      assert.equal(await env.resource(), undefined, 'deletion does not end');
    });
  const pause = (value: string | null): Promise<unknown> =>
    env.home.patch(env.api, metadata.name, { metadata: { annotations: { 'flotilla.io/paused': value } } });
  const trial = (name: string, act: () => Promise<void>): Trial => ({
    name,
    async run() {
      await begin(env, reference);
      const before = creations();
      await act();
      await env.quiet();
      assert.equal(creations(), before, 'a child was made again');
      assert.deepEqual((await env.cloud?.keys()) ?? {}, {});
    },
  });

  const withNamespace = trial('with its namespace', async () => {
    await env.cluster.delete(Namespace, namespace);
    await env.until(async () => !(await env.cluster.find(Namespace, namespace)));
    await env.install();
    await env.until(async () => {
      assert.deepEqual(await env.children(), []);
    });
  });
  return [
    trial('in the foreground', async () => {
      await env.remove('Foreground');
      await gone();
      await env.reaches(reference.gone);
    }),
    trial('with orphaning', async () => {
      const controlled = (await env.children()).filter(controllerOf);
      await env.remove('Orphan');
      await gone();
      await env.quiet();
      for (const child of controlled)
        assert.equal((await env.beside(child).get(child, child.metadata.name)).metadata.ownerReferences, undefined);
    }),
    trial('while paused', async () => {
      await pause('true');
      await env.until(async () => (await env.ready())?.reason === 'Paused');
      await env.remove();
      if (env.hasFinalizer) {
        await env.reported();
        assert.equal((await env.children()).length, reference.children.length);
        await pause(null);
      }
      await gone();
      await env.reaches(reference.gone);
    }),
    ...(env.api.namespaced ? [withNamespace] : []),
  ];
};
