// Approvals and restores, as a plan meets them.
import { ConfigMap, Secret } from '@flotilla/kube-client/kinds';
import { defineApi, own, schemas } from '@flotilla/manifests';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { defineController } from '../../authoring/controller.ts';
import { partialSpec } from '../../authoring/partial-spec.ts';
import { runPlan } from '../../testing.ts';

const Toy = defineApi({
  apiVersion: 'example.com/v1',
  kind: 'Toy',
  plural: 'toys',
  namespaced: true,
  description: 'A toy.',
  spec: z.object({ losses: z.array(z.string()).default([]), size: z.int().default(1) }),
  status: z.object(schemas.statusFields),
});
const controller = defineController({
  for: Toy,
  uses: [own(ConfigMap), own(Secret)],
  generatesSecrets: true,
  plan: ({ spec }, context) => ({
    children: [
      ...spec.losses
        .filter((id) => context.approve({ id, loses: `Loses ${id}` }))
        .map((name) => ({ apply: ConfigMap.of({ metadata: { name } }) })),
      { apply: Secret.of({ metadata: { name: 'key' } }), generated: true },
    ],
  }),
});

async function plan({ losses = [], token, status, uid = 'uid', note, objects = [], minute = 0 }) {
  const annotations = { 'flotilla.io/approve': token, 'flotilla.io/generated-secrets': note && JSON.stringify(note) };
  const metadata = { name: 'toy', namespace: 'ns', uid, generation: 1, annotations };
  const outcome = await runPlan(
    controller,
    { apiVersion: Toy.apiVersion, kind: 'Toy', metadata, spec: { losses }, status },
    { objects, now: new Date(Date.UTC(2030, 0, 1, 0, minute)) },
  );
  const { message } = outcome.status.conditions[0];
  const made = outcome.objects.map((object) => object.metadata.name);
  return { made, message, token: /approve=([A-Za-z0-9-]+)$/.exec(message)?.[1], status: outcome.status };
}

test('peekOwn finds what the resource controls, has marked or would adopt', async () => {
  const controlledBy = (uid, kind = 'Toy') => ({
    ownerReferences: [{ apiVersion: Toy.apiVersion, kind, name: uid, uid, controller: true }],
  });
  const markedBy = (name) => ({ annotations: { 'flotilla.io/owner': `Toy/ns/${name}` } });
  const objects = Object.entries({
    adoptable: {},
    controlled: controlledBy('toy'),
    marked: markedBy('toy'),
    moved: { annotations: { 'flotilla.io/owner': 'Toy/former/toy' } },
    unclaimed: {},
    'of-another-kind': controlledBy('other', 'Game'),
    'controlled-by-another': controlledBy('other'),
    'marked-by-another': markedBy('other'),
  }).map(([name, metadata]) => Secret.of({ metadata: { name, namespace: 'ns', ...metadata } }));
  let found;
  const peeking = defineController({
    for: Toy,
    uses: [own(Secret)],
    keeps: () => true,
    inherit: { managers: [], claims: ({ metadata }) => metadata.name === 'adoptable' },
    plan(_, context) {
      found = context.peekOwn(Secret, { namespace: 'ns' }).map(({ metadata }) => metadata.name);
      return {};
    },
  });
  const metadata = { name: 'toy', namespace: 'ns', uid: 'toy' };
  await runPlan(peeking, { apiVersion: Toy.apiVersion, kind: 'Toy', metadata, spec: {} }, { objects });
  expect(found).toEqual(['adoptable', 'controlled', 'marked', 'moved']);
});

describe('approval', () => {
  test('holds only the marked changes, says what they lose, and lets one token approve them all', async () => {
    const held = await plan({ losses: ['a', 'b'] });
    expect(held).toMatchObject({ made: ['key'], message: expect.stringContaining('Loses a. Loses b.') });
    expect(held.status.conditions[0]).toMatchObject({ type: 'Ready', status: 'False', reason: 'ApprovalNeeded' });
    expect((await plan({ losses: ['a', 'b'], token: held.token, status: held.status })).made).toEqual([
      'a',
      'b',
      'key',
    ]);
    expect((await plan({ losses: ['b'], token: ` ${held.token.toUpperCase()}\n` })).made).toEqual(['b', 'key']);
  });

  test('a token approves no later loss, and no loss of another resource', async () => {
    const { token } = await plan({ losses: ['a'] });
    expect((await plan({ losses: ['c'], token })).made).toEqual(['key']);
    expect((await plan({ losses: ['a'], token, uid: 'restored' })).made).toEqual(['key']);
  });

  test('a token that is used up does not approve the same loss again', async () => {
    const { token, status: held } = await plan({ losses: ['a'] });
    const { status } = await plan({ token, status: held });
    const again = await plan({ losses: ['a'], token, status });
    expect(again.made).toEqual(['key']);
    expect((await plan({ losses: ['a'], token: again.token, status: again.status })).made).toEqual(['a', 'key']);
  });

  describe('that comes before its change', () => {
    const early = async (losses = ['a']) => {
      const { token } = await plan({ losses });
      return { token, status: (await plan({ token })).status };
    };

    test.each([
      [9, ['a', 'key']],
      [10, ['key']],
    ])('is good for ten minutes: %i', async (minute, made) => {
      const given = await early();
      expect((await plan({ ...given, losses: ['a'], minute })).made).toEqual(made);
      const { status } = await plan({ ...given, minute: 5 });
      expect((await plan({ ...given, status, losses: ['a'], minute })).made).toEqual(made);
    });

    test('gives way to a token that stays good, once it has lapsed', async () => {
      const given = await early();
      const held = await plan({ ...given, losses: ['a'], minute: 60 });
      expect(held.token).not.toBe(given.token);
      expect((await plan({ ...given, status: held.status, losses: ['a'], minute: 61 })).token).toBe(held.token);
      expect((await plan({ ...held, losses: ['a'], minute: 62 })).made).toEqual(['a', 'key']);
    });

    test('outlasts another change that is held meanwhile, and does not approve that', async () => {
      const given = await early();
      const { made, status } = await plan({ ...given, losses: ['b'] });
      expect([made, (await plan({ ...given, status, losses: ['a'] })).made]).toEqual([['key'], ['a', 'key']]);
    });

    test('is used up by its change, within the ten minutes too', async () => {
      const { token, ...given } = await early();
      const inUse = await plan({ token, ...given, losses: ['a'] });
      const { status } = await plan({ token, status: inUse.status });
      expect((await plan({ token, status, losses: ['a'] })).made).toEqual(['key']);
    });

    test('waits for the second of two changes', async () => {
      const { token, ...given } = await early(['a', 'b']);
      const first = await plan({ token, ...given, losses: ['a'] });
      const { status } = await plan({ token, status: first.status });
      expect((await plan({ token, status, losses: ['b'] })).made).toEqual(['b', 'key']);
    });

    test('does not get more time from a spec that is refused', async () => {
      const { token, ...given } = await early();
      const { status } = await plan({ token, ...given, losses: 7, minute: 5 });
      expect((await plan({ token, status, losses: ['a'], minute: 11 })).made).toEqual(['key']);
    });
  });

  test.each([
    ['many losses', Array.from({ length: 40 }, (_, index) => `${index}-`.padEnd(200, 'x'))],
    ['one that is longer than other messages may be', ['a'.repeat(5000), 'b']],
  ])('a token approves just what its message shows in full: %s', async (_, losses) => {
    let [last, shown] = [await plan({ losses }), ''];
    for (let round = 1; last.token; round++) {
      expect(round).toBeLessThan(5);
      shown += last.message;
      last = await plan({ losses, token: last.token, status: last.status });
      expect(last.made).toEqual([...losses.filter((id) => shown.includes(`Loses ${id}.`)), 'key']);
    }
    expect(last.made).toEqual([...losses, 'key']);
  });

  test('a loss that no message can hold gets no token', async () => {
    expect(await plan({ losses: ['a'.repeat(40_000)] })).toMatchObject({ token: undefined, made: ['key'] });
  });

  test('a wrong token does not change the right one', async () => {
    const held = await plan({ losses: ['a'] });
    const wrong = await plan({ losses: ['a'], token: 'something-else', status: held.status });
    expect((await plan({ losses: ['a'], token: 'something-else', status: wrong.status })).token).toBe(held.token);
  });
});

describe('a resource with a note of generated Secrets', () => {
  const note = { name: 'toy', uid: 'uid', secrets: ['key'] };
  const status = { conditions: [{ type: 'Ready', status: 'True' }] };
  const key = (metadata) => [Secret.of({ metadata: { name: 'key', namespace: 'ns', ...metadata } })];
  const former = [{ apiVersion: Toy.apiVersion, kind: 'Toy', name: 'toy', uid: 'uid', controller: true }];

  test.each([
    ['waits after a restore', { uid: 'new' }, []],
    ['waits after a restore that brought the status', { uid: 'new', status }, []],
    ['waits without a status', {}, []],
    [
      'waits while the garbage collector is about to take them',
      { uid: 'new', objects: key({ ownerReferences: former }) },
      [],
    ],
    ['goes on when they are back', { uid: 'new', objects: key() }, ['key']],
    ['goes on if one is deleted while it runs', { status }, ['key']],
    ['goes on if the note was copied from another resource', { uid: 'new', note: { ...note, name: 'other' } }, ['key']],
    ['goes on if the note is spoilt', { uid: 'new', note: [1] }, ['key']],
  ])('%s', async (_, given, made) => {
    expect((await plan({ note, ...given })).made).toEqual(made);
  });

  test('stays approved while its Secrets are generated one after another', async () => {
    const two = { ...note, secrets: ['key', 'leaf'] };
    const { token } = await plan({ note: two, uid: 'new' });
    expect((await plan({ note: two, uid: 'new', token, objects: key() })).made).toEqual(['key']);
  });

  test('keeps waiting once it has said so, until someone approves', async () => {
    const { status: said, message, token } = await plan({ note });
    expect(message).toContain('Secret key');
    expect((await plan({ note, status: said })).made).toEqual([]);
    expect((await plan({ note, status: said, token })).made).toEqual(['key']);
  });
});

describe('a certificate in use', () => {
  const expires = new Date('2030-01-01T00:00:00Z');
  const certified = defineController({
    for: Toy,
    uses: [],
    plan: () => ({ children: [] }),
    certificates: () => [{ secret: 'tls', expires }],
  });

  test.each([
    ['that is good', {}, {}, -1, 'Reconciled'],
    ['that has expired', {}, {}, 0, 'CertificateExpired'],
    ['by a paused resource', { 'flotilla.io/paused': 'true' }, {}, 0, 'Paused'],
    ['by a refused one', {}, { size: 'big' }, 0, 'InvalidSpec'],
  ])('%s is reported', async (_, annotations, spec, offset, reason) => {
    const metadata = { name: 'toy', namespace: 'ns', annotations };
    const resource = { apiVersion: Toy.apiVersion, kind: 'Toy', metadata, spec };
    const { status, gauges } = await runPlan(certified, resource, { now: new Date(+expires + offset) });
    expect(status.conditions[0].reason).toBe(reason);
    expect(gauges).toMatchObject([{ labels: { resource_namespace: 'ns', secret: 'tls' }, value: +expires / 1000 }]);
  });
});

test.each([
  ['false', ['Ready', 'ReconcileHandled']],
  ['true', ['Ready']],
])('a request for a reconcile is handled unless the resource is paused: %s', async (paused, types) => {
  const annotations = { 'flotilla.io/reconcile': '1', 'flotilla.io/paused': paused };
  const { status } = await runPlan(
    controller,
    Toy.of({ metadata: { name: 'toy', namespace: 'ns', annotations }, spec: {} }),
  );
  expect(status.conditions.map(({ type }) => type)).toEqual(types);
});

test('one bad field of a spec does not hide the others', () => {
  expect(partialSpec(Toy, { spec: { losses: 7 } })).toEqual({ size: 1 });
  expect(partialSpec(Toy, { spec: { losses: ['a'], size: 'big' } })).toEqual({ losses: ['a'] });
});
