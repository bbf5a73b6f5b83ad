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
  expect(faultsOf(20_000).map(({ field }) => field)).toEqual(['spec.ports[0].port']);
});
