import { Secret } from '@flotilla/kube-client/kinds';
import { expect, test } from 'vitest';
import { sparingImmutable } from './immutable-secrets.ts';

const managedFields = [{ manager: 'us', operation: 'Apply', fieldsV1: { 'f:data': { '.': {}, 'f:a': {} } } }];

test.each([
  ['a mutable one is written', undefined, { a: 'new' }, undefined, []],
  ['so is an immutable one that is as wanted, whatever was added', true, { a: 'old' }, undefined, []],
  ['it keeps a key that is no longer wanted', true, undefined, ['data'], []],
  ['it keeps a value that should change, which is reported', true, { a: 'new' }, ['data'], ['SecretImmutable']],
])('%s', (_, immutable, data, initial, reasons) => {
  const live = Secret.of({ metadata: { name: 's', managedFields }, immutable, data: { a: 'old', added: 'x' } });
  const child = { apply: Secret.of({ metadata: { name: 's' }, data }) };
  const { children, problems } = sparingImmutable([child], { get: () => live, fieldManager: 'us' });
  expect([children[0].initial, problems.map(({ reason }) => reason)]).toEqual([initial, reasons]);
});
