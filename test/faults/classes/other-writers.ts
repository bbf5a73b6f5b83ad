import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { isList, isRecord, valueAt } from '@flotilla/json';
import type { Obj } from '@flotilla/kube-client';
import { FaultProxy } from '../../harness/fault-proxy.ts';
import type { AnyObj } from '../../harness/index.ts';
import { replacement, vandalism } from '../edits.ts';
import type { TestEnvironment } from '../environment.ts';
import { begin, isHealthy, type FaultClass, type Trial } from '../reference.ts';
import { withWebhook, type Verdict } from '../webhook.ts';

const FIGHT_MS = 6000;
/** Six at once, then after one, two and four seconds. */
const MOST_REPAIRS = 10;
const DENIAL = 'not on a Friday';

/** Admission webhooks that rewrite and deny a child, and controllers that undo each repair. */
export const otherWriters: FaultClass = (env, reference) => {
  const model = reference.children.find(({ apiVersion }) => apiVersion === 'apps/v1') ?? reference.children[0];
  assert.ok(model);
  const child = async (): Promise<AnyObj> =>
    (await env.children()).find(({ kind }) => kind === model.kind) ?? assert.fail('no child');
  const repairsOf = ({ kind, metadata }: Obj, proxy = env.proxy): number =>
    proxy
      .requests({ write: true, name: metadata.name, resource: env.childKinds.find((one) => one.kind === kind)?.plural })
      // A repair after a replacement may first move fields between managers, by a patch of another type.
      .filter(({ code, headers }) => code === 200 && headers['content-type'] !== 'application/json-patch+json').length;

  const rival = (name: string, undo: (target: AnyObj) => Promise<unknown>): Trial => ({
    name,
    async run() {
      await begin(env, reference);
      const target = await child();
      const before = repairsOf(target);
      for (let undone = -1, end = Date.now() + FIGHT_MS; Date.now() < end || undone < before + 6;) {
        await sleep(20);
        assert.ok(Date.now() < end + env.patienceMs, 'the child is not repaired');
        if (undone === repairsOf(target)) continue;
        undone = repairsOf(target);
        await undo(target);
      }
      const repairs = repairsOf(target) - before;
      assert.ok(repairs <= MOST_REPAIRS, `repairs do not back off: ${repairs}`);
      await untilContested(env);
      await env.reaches(reference.first);
    },
  });

  const secondRelease: Trial = {
    name: 'a second release of the operator, with other settings',
    async run() {
      await begin(env, reference);
      const target = await child();
      const before = repairsOf(target);
      const proxy = await FaultProxy.start(env.cluster.api.credentials);
      const other = await env.replica(proxy, ['--child-labels={"release":"other"}']);
      try {
        await sleep(FIGHT_MS);
        const repairs = Math.max(repairsOf(target) - before, repairsOf(target, proxy) - 1);
        assert.ok(repairs <= MOST_REPAIRS, `repairs do not back off: ${repairs}`);
        await untilContested(env);
      } finally {
        await other.kill().then(() => proxy.stop());
      }
      await env.reaches(reference.first);
    },
  };

  return [
    {
      name: 'a mutating webhook',
      run: () =>
        withWebhook(env, 'Mutating', model, mutation, async () => {
          await env.operator.start();
          await env.apply(env.subject.first);
          await env.until(async () => {
            assert.equal((await child()).metadata.annotations?.mutated, 'yes');
          });
          await env.until(async () => {
            const ready = await env.reported();
            assert.ok(isHealthy(ready), String(ready.message));
          });
          const before = env.writeCount();
          await env.home.patch(env.api, env.subject.metadata.name, { metadata: { annotations: { nudge: 'yes' } } });
          await env.quiet();
          await env.operator.restart();
          await env.quiet();
          assert.equal(env.writeCount(), before, 'the operator writes at rest');
        }),
    },
    {
      name: 'a validating webhook',
      async run() {
        await withWebhook(
          env,
          'Validating',
          model,
          () => ({ deny: DENIAL }),
          async () => {
            await env.operator.start();
            await env.apply(env.subject.first);
            await env.until(async () => {
              assert.match(String((await env.ready())?.message), new RegExp(DENIAL));
            });
          },
        );
        await env.reaches(reference.first);
      },
    },
    rival('a writer that undoes each repair', (target) =>
      env.beside(target).patch(target, target.metadata.name, vandalism(target), 'rival'),
    ),
    // The keypair operator's only child is never written again.
    ...(env.subject.disposable?.includes(model.kind)
      ? []
      : [
          rival('a writer that replaces the whole object after each repair', (target) =>
            env.until(() => env.beside(target).update(replacement(target), 'rival')),
          ),
          secondRelease,
        ]),
  ];
};

async function untilContested(env: TestEnvironment): Promise<void> {
  const events = { apiVersion: 'events.k8s.io/v1', kind: 'Event' };
  const { uid } = (await env.resource())?.metadata ?? {};
  await env.until(async () => {
    const all = await env.cluster.list(events, { allNamespaces: true });
    const ours = all.filter((event) => valueAt(event, ['regarding', 'uid']) === uid);
    assert.ok(
      ours.some(({ reason }) => reason === 'Contested'),
      'no Contested event was sent',
    );
  });
}

/** Rewrites the image and the resources, adds a variable, and drops a field. */
function mutation(object: Obj): Verdict {
  const mark = { op: 'add', path: '/metadata/annotations', value: { ...object.metadata.annotations, mutated: 'yes' } };
  const containers = valueAt(object, ['spec', 'template', 'spec', 'containers']);
  const container = isList(containers) ? containers[0] : undefined;
  if (!isRecord(container)) return { patch: [mark] };
  const env = (isList(container.env) ? container.env : []).filter(
    (variable) => valueAt(variable, ['name']) !== 'INJECTED',
  );
  const value = {
    ...container,
    image: 'mirror.example/image:1',
    resources: { limits: { memory: '1Gi' } },
    env: [{ name: 'INJECTED', value: 'yes' }, ...env],
    volumeMounts: undefined,
  };
  return { patch: [mark, { op: 'replace', path: '/spec/template/spec/containers/0', value }] };
}
