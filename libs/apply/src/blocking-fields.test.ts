import { expect, test } from 'vitest';
import { blockingFields } from './blocking-fields.ts';

const mounts = [
  { path: '/a', volume: 'gone' },
  { path: '/b', volume: 'there' },
];
const sidecar = { '.': {}, 'f:mounts': { 'k:{"path":"/a"}': {}, 'k:{"path":"/b"}': {} } };
const ours = {
  'f:metadata': { 'f:annotations': { 'f:ours': {} } },
  'f:spec': { 'f:type': {}, 'f:containers': { 'k:{"name":"main"}': { '.': {}, 'f:name': {} } } },
};
const theirs = {
  'f:metadata': { 'f:annotations': { 'f:ranges': {} } },
  'f:spec': { 'f:a': {}, 'f:b': {}, 'f:c': {}, 'f:containers': { 'k:{"name":"side"}': sidecar } },
};
const managedFields = [
  { manager: 'us', operation: 'Apply', fieldsV1: ours },
  { manager: 'them', operation: 'Update', fieldsV1: theirs },
];
const live = {
  metadata: { name: 'x', uid: 'u', annotations: { ours: '1', ranges: '1' }, managedFields },
  spec: { type: 'old', a: 1, b: 1, c: 1, containers: [{ name: 'main' }, { name: 'side', mounts }] },
};
const applied = {
  metadata: { name: 'x', annotations: { ours: '1' } },
  spec: { type: 'new', containers: [{ name: 'main' }] },
};

test.each([
  ['one field', ({ spec }) => !spec.b, ['spec.b']],
  ['two fields', ({ spec }) => !spec.a && !spec.c, ['spec.a', 'spec.c']],
  ['either of two', ({ spec }) => !spec.a || !spec.c, ['spec.a']],
  ['an annotation', ({ metadata }) => !metadata.annotations.ranges, ['metadata.annotations.ranges']],
  ['a list item', ({ spec }) => spec.containers.length === 1, ['spec.containers[name=side]']],
  [
    'a part of a list item',
    (object) => !JSON.stringify(object.spec).includes('gone'),
    ['spec.containers[name=side].mounts[path=/a]'],
  ],
  ['a field of our own', ({ spec }) => spec.type === 'old', []],
])('what is removed when the server objects to %s', async (_, isValid, expected) => {
  const blocking = await blockingFields(live, applied, 'us', (object) => Promise.resolve(isValid(object)));
  expect(blocking.map(({ path }) => path)).toEqual(expected);
});
