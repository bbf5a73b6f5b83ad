import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { isList, isRecord, valueAt } from '@flotilla/json';
import type { Obj } from '@flotilla/kube-client';
import { begin, isHealthy, type FaultClass } from '../reference.ts';
import { withWebhook, type Verdict } from '../webhook.ts';
import { vandalism } from './tampering.ts';

const FIGHT_MS = 6000;
/** Six at once, then after one, two and four seconds. */
const MOST_REPAIRS = 10;
const DENIAL = 'not on a Friday';

/** Admission webhooks that rewrite and deny a child, and a controller that undoes each repair. */
export const otherWriters: FaultClass = (bed, reference) => {
  const model = reference.children.find(({ apiVersion }) => apiVersion === 'apps/v1') ?? reference.children[0];
  assert.ok(model);
  const child = async (): Promise<Obj> =>
    (await bed.children()).find(({ kind }) => kind === model.kind) ?? assert.fail('no child');
  return [
    {
      name: 'a mutating webhook',
      run: () =>
        withWebhook(bed, 'Mutating', model, mutation, async () => {
          await bed.operator.start();
          await bed.apply(bed.subject.first);
          await bed.until(async () => {
            assert.equal((await child()).metadata.annotations?.mutated, 'yes');
          });
          await bed.until(async () => {
            const ready = await bed.reported();
            assert.ok(isHealthy(ready), String(ready.message));
          });
          const before = bed.writeCount();
          await bed.home.patch(bed.api, bed.subject.metadata.name, { metadata: { annotations: { nudge: 'yes' } } });
          await bed.quiet();
          await bed.operator.restart();
          await bed.quiet();
          assert.equal(bed.writeCount(), before, 'the operator writes at rest');
        }),
    },
    {
      name: 'a validating webhook',
      async run() {
        await withWebhook(
          bed,
          'Validating',
          model,
          () => ({ deny: DENIAL }),
          async () => {
            await bed.operator.start();
            await bed.apply(bed.subject.first);
            await bed.until(async () => {
              assert.match(String((await bed.ready())?.message), new RegExp(DENIAL));
            });
          },
        );
        await bed.reaches(reference.first);
      },
    },
    {
      name: 'a writer that undoes each repair',
      async run() {
        await begin(bed, reference);
        const target = await child();
        const repairs = (): number =>
          bed.proxy
            .requests({
              write: true,
              name: target.metadata.name,
              resource: bed.childKinds.find(({ kind }) => kind === target.kind)?.plural,
            })
            .filter(({ code }) => code === 200).length;
        const before = repairs();
        for (let undone = -1, end = Date.now() + FIGHT_MS; Date.now() < end || undone < before + 6;) {
          await sleep(20);
          assert.ok(Date.now() < end + bed.patienceMs, 'the child is not repaired');
          if (undone === repairs()) continue;
          undone = repairs();
          await bed.beside(target).patch(target, target.metadata.name, vandalism(target), 'rival');
        }
        assert.ok(repairs() - before <= MOST_REPAIRS, `repairs do not back off: ${repairs() - before}`);
        const events = { apiVersion: 'events.k8s.io/v1', kind: 'Event' };
        const { uid } = (await bed.resource())?.metadata ?? {};
        await bed.until(async () =>
          (await bed.cluster.list(events, { allNamespaces: true })).some(
            (event) => event.reason === 'Contested' && valueAt(event, ['regarding', 'uid']) === uid,
          ),
        );
        await bed.reaches(reference.first);
      },
    },
  ];
};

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
