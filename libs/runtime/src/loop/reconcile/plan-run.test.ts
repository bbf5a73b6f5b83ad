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

async function plan({ losses = [], token, status, uid = 'uid', note, objects = [] }) {
  const annotations = { 'flotilla.io/approve': token, 'flotilla.io/generated-secrets': note && JSON.stringify(note) };
  const metadata = { name: 'toy', namespace: 'ns', uid, generation: 1, annotations };
  const outcome = await runPlan(
    controller,
    { apiVersion: Toy.apiVersion, kind: 'Toy', metadata, spec: { losses }, status },
    { objects },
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
  expect(found).toEqual(['adoptable', 'controlled', 'marked']);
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
    const { token } = await plan({ losses: ['a'] });
    const { status } = await plan({ token });
    const again = await plan({ losses: ['a'], token, status });
    expect(again.made).toEqual(['key']);
    expect((await plan({ losses: ['a'], token: again.token, status: again.status })).made).toEqual(['a', 'key']);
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

test('one bad field of a spec does not hide the others', () => {
  expect(partialSpec(Toy, { spec: { losses: 7 } })).toEqual({ size: 1 });
  expect(partialSpec(Toy, { spec: { losses: ['a'], size: 'big' } })).toEqual({ losses: ['a'] });
});
