import { expect, it } from 'vitest';
import * as z from 'zod';
import { defineApi } from './api.ts';

const api = defineApi({
  apiVersion: 'example.com/v1',
  kind: 'Toy',
  plural: 'toys',
  namespaced: true,
  description: 'A toy.',
  spec: z.object({ ports: z.array(z.object({ port: z.int() })), size: z.int().default(1) }),
  status: z.object({ a: z.string(), b: z.string(), count: z.int().optional() }),
});
const toy = (body) => ({ apiVersion: api.apiVersion, kind: 'Toy', metadata: { name: 'a' }, ...body });

it.each([
  ['whole', { a: 'x', b: 'y', count: 1 }, { a: 'x', b: 'y', count: 1 }],
  ['without an optional field that does not fit', { a: 'x', b: 'y', count: 'many' }, { a: 'x', b: 'y' }],
  ['as unset if a required field does not fit', { a: 'x', b: 2 }, undefined],
])('reads a status %s', (_, status, expected) => {
  expect(api.statusOf(toy({ status }))).toEqual(expected);
});

it('fills in defaults, and names the field of a refusal', () => {
  expect(api.parse(toy({ spec: { ports: [] } })).resource.spec).toEqual({ ports: [], size: 1 });
  expect(api.parse(toy({ spec: { ports: [{}] } }))).toEqual({
    refusals: [{ field: 'spec.ports[0].port', reason: 'is required' }],
  });
});

it('names at most a hundred faults of a spec, and only the first of a large one', () => {
  const spec = z.object({ ports: z.array(z.object({ port: z.int() })) });
  const kind = { apiVersion: 'example.com/v1', kind: 'Many', plural: 'manies', namespaced: true };
  const api = defineApi({ ...kind, description: '', spec });
  const faultsOf = (count) =>
    api.parse({ ...kind, metadata: { name: 'a' }, spec: { ports: Array(count).fill({ port: 'x' }) } }).refusals;
  expect(faultsOf(200)).toHaveLength(100);
  expect(faultsOf(9000).map(({ field }) => field)).toEqual(['spec.ports[0].port']);
});

const nested = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));

it.each([
  ['deep', { ports: [], a: { x: nested(8000) } }, 'spec.a.x', /nested more than 100 levels/],
  ['one level too deep', { ports: [], a: nested(99) }, 'spec.a', /nested more than 100 levels/],
  ['large in one field', { ports: [], a: { b: Array(20_000).fill(0) } }, 'spec.a.b', /at most 20000 fields/],
  ['large all over', { a: Array(9000).fill(0), b: Array(9000).fill(0), c: Array(9000).fill(0) }, 'spec', /too large/],
])('refuses a spec that is %s, also in fields that the schema passes over', (_, spec, field, reason) => {
  expect(api.parse(toy({ spec }))).toEqual({ refusals: [{ field, reason: expect.stringMatching(reason) }] });
});

it('accepts a spec at both limits', () => {
  expect(api.parse(toy({ spec: { ports: [], a: nested(98), b: Array(19_900).fill(0) } }))).toHaveProperty('resource');
});
