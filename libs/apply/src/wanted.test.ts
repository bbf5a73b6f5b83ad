import { createHash } from 'node:crypto';
import { Owner } from '@flotilla/owner-refs';
import { expect, it } from 'vitest';
import { APPLIED_HASH, wanted } from './wanted.ts';

const sha256 = (text) => createHash('sha256').update(text).digest('hex');

const resource = { apiVersion: 'example.com/v1', kind: 'Toy', metadata: { name: 'a', namespace: 'ns', uid: 'u1' } };
const child = (metadata, body) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'c', namespace: 'ns', ...metadata },
  ...body,
});
const owner = new Owner(resource, {});

it('the applied hash covers a child without its uids, initial paths and empty lists', () => {
  const made = wanted(child({}, { data: { kept: '1', seed: 'x' }, items: [] }), owner, { initial: ['data.seed'] });
  const reference =
    '{"apiVersion":"example.com/v1","blockOwnerDeletion":true,"controller":true,"kind":"Toy","name":"a"}';
  const metadata = `{"annotations":{"flotilla.io/owner":"Toy/ns/a"},"name":"c","namespace":"ns","ownerReferences":[${reference}]}`;
  expect(made.object.metadata.annotations[APPLIED_HASH]).toBe(
    sha256(`{"apiVersion":"v1","data":{"kept":"1"},"kind":"ConfigMap","metadata":${metadata}}`),
  );
  expect(made.object.data).toEqual({ kept: '1', seed: 'x' });
});
