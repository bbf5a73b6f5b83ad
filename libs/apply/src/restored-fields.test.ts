import { Owner } from '@flotilla/owner-refs';
import { expect, it } from 'vitest';
import { additionsIn } from './restored-fields.ts';
import { wanted } from './wanted.ts';

const owner = new Owner({ apiVersion: 'example.com/v1', kind: 'Toy', metadata: { name: 'a', namespace: 'ns' } }, {});
const secret = (labels, body) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 's', namespace: 'ns', labels },
  ...body,
});
const fieldsOf = (value) =>
  typeof value === 'object' ? Object.fromEntries(Object.entries(value).map(([k, v]) => [`f:${k}`, fieldsOf(v)])) : {};
const want = wanted(secret({ app: 'a' }, { data: { 'pod-1': 'x' } }), owner, { ownKeys: /^pod-/ });

it.each([
  [secret({ app: 'a', backup: 'nightly', 'flotilla.io/x': '', 'example.com/y': '' }), ['f:metadata f:labels f:backup']],
  [secret({}, { data: { 'pod-1': 'x', 'pod-2': 'x', alice: 'x' } }), ['f:data f:alice']],
  [secret({}, { data: { 'pod-2': 'x' }, immutable: true }), ['f:data f:pod-2', 'f:immutable']],
  [{ ...secret({ backup: 'nightly' }, { data: { old: 'x' } }), kind: 'ConfigMap' }, ['f:metadata f:labels f:backup']],
])('what people may have added to %j', (live, expected) => {
  expect(additionsIn(fieldsOf(live), live, want, owner).map((steps) => steps.join(' '))).toEqual(expected);
});
