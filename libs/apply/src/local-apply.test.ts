import { expect, it } from 'vitest';
import { applyLocally } from './local-apply.ts';

const LEAF = {};
const ITEM = { '.': {}, 'f:name': {} };
const [A, B, C] = ['a', 'b', 'c'].map((name) => ({ name }));
const [KA, KB] = [A, B].map((key) => `k:${JSON.stringify(key)}`);
const list = (steps) => ({ 'f:list': steps });
const head = { apiVersion: 'v1', kind: 'Thing' };

// prettier-ignore
it.each([
  // What, the live spec, our fields in it, other managers', the applied spec, the result.
  ['a value is replaced', { a: 1 }, { 'f:a': LEAF }, undefined, { a: 2 }, { a: 2 }],
  ['false, 0 and empty text are values', { a: 1, b: 1, c: 1 }, { 'f:a': LEAF, 'f:b': LEAF }, undefined, { a: false, b: 0, c: '' }, { a: false, b: 0, c: '' }],
  ["another's value is taken by force", { a: 1 }, undefined, { 'f:a': LEAF }, { a: 2 }, { a: 2 }],
  ['what was ours alone goes', { a: 1, b: 1 }, { 'f:a': LEAF, 'f:b': LEAF }, undefined, { b: 1 }, { b: 1 }],
  ['what we shared stays', { a: 1, b: 1 }, { 'f:a': LEAF }, { 'f:a': LEAF }, { b: 1 }, { a: 1, b: 1 }],
  ['what nobody owns stays', { ip: 1 }, { 'f:a': LEAF }, undefined, { a: 1 }, { ip: 1, a: 1 }],
  ['an atomic map is replaced whole', { map: { a: 1 } }, { 'f:map': LEAF }, undefined, { map: { b: 1 } }, { map: { b: 1 } }],
  ["a map keeps another's keys", { map: { a: 1, b: 1 } }, { 'f:map': { 'f:a': LEAF } }, { 'f:map': { 'f:b': LEAF } }, {}, { map: { b: 1 } }],
  ['a part of ours goes with its defaults', { probe: { port: 1, period: 10 } }, { 'f:probe': { 'f:port': LEAF } }, undefined, {}, {}],
  ['an atomic list is replaced whole', { list: [A, B] }, list(LEAF), undefined, { list: [C] }, { list: [C] }],
  ['items come in the applied order', { list: [A, B] }, list({ [KA]: ITEM, [KB]: ITEM }), undefined, { list: [C, B, A] }, { list: [C, B, A] }],
  ['an item keeps what was allocated', { list: [{ ...A, old: 1, port: 3 }] }, list({ [KA]: { ...ITEM, 'f:old': LEAF } }), undefined, { list: [A] }, { list: [{ ...A, port: 3 }] }],
  ['an atomic item is replaced whole', { list: [{ ...A, old: 1 }] }, list({ [KA]: LEAF }), undefined, { list: [A] }, { list: [A] }],
  ['a key may hold a default', { list: [{ port: 1, protocol: 'TCP', node: 3 }] }, list({ 'k:{"port":1,"protocol":"TCP"}': { '.': LEAF, 'f:port': LEAF } }), undefined, { list: [{ port: 1 }] }, { list: [{ port: 1, protocol: 'TCP', node: 3 }] }],
  ["another's item keeps its place", { list: [B, A] }, list({ [KA]: ITEM }), list({ [KB]: ITEM }), { list: [A, C] }, { list: [B, A, C] }],
  ['our item goes, though another set a field in it', { list: [{ ...A, x: 1 }] }, list({ [KA]: ITEM }), list({ [KA]: { 'f:x': LEAF } }), { list: [B] }, { list: [B] }],
  ['a shared item loses only our fields', { list: [{ ...A, x: 1 }] }, list({ [KA]: { ...ITEM, 'f:x': LEAF } }), list({ [KA]: ITEM }), {}, { list: [A] }],
  ["a set keeps another's values", { list: ['a', 'b'] }, list({ 'v:"a"': LEAF }), list({ 'v:"b"': LEAF }), { list: ['c'] }, { list: ['c', 'b'] }],
])('%s', (_, live, ours, theirs, applied, result) => {
  const managedFields = [
    ...(ours ? [{ manager: 'us', operation: 'Apply', fieldsV1: { 'f:spec': ours } }] : []),
    ...(theirs ? [{ manager: 'them', operation: 'Update', fieldsV1: { 'f:spec': theirs } }] : []),
  ];
  const metadata = { name: 'a', uid: '1', managedFields };
  const merged = applyLocally({ ...head, metadata, spec: live }, { ...head, metadata: { name: 'a' }, spec: applied }, 'us');
  expect(merged).toEqual({ ...head, metadata, spec: result });
});

it('drops a top-level field that is no longer applied', () => {
  const managedFields = [{ manager: 'us', operation: 'Apply', fieldsV1: { 'f:data': { 'f:a': LEAF } } }];
  const live = { ...head, metadata: { name: 'a', managedFields }, data: { a: '1' } };
  expect(applyLocally(live, { ...head, metadata: { name: 'a' } }, 'us').data).toBeUndefined();
});
