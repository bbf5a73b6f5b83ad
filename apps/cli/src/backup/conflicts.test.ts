import { GENERATED_SECRETS } from '@flotilla/runtime/internal';
import { expect, test } from 'vitest';
import { heldBy } from './conflicts.ts';

const mesh = (name, secrets, namespace = 'shop') => ({
  apiVersion: 'interconnectedcloud.github.io/v1alpha1',
  kind: 'Interconnect',
  metadata: { name, namespace, annotations: { [GENERATED_SECRETS]: JSON.stringify({ name, secrets }) } },
});
const data = (kind, name, owner?) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, namespace: 'shop', annotations: owner && { 'flotilla.io/owner': `Interconnect/shop/${owner}` } },
});
const objects = [
  data('Secret', 'shared-ca', 'a'),
  data('ConfigMap', 'a-config', 'a'),
  data('Secret', 'b-users'),
  data('Secret', 'outlived', 'gone'),
  data('Secret', 'unclaimed'),
  mesh('a', ['shared-ca']),
  mesh('b', ['shared-ca', 'b-users']),
  mesh('c', []),
  mesh('elsewhere', ['shared-ca'], 'store'),
];

test.each([
  ['a', 'a'],
  ['outlived', 'outlived'],
  ['a-config', 'a a-config shared-ca unclaimed'],
  ['b-users', 'b b-users shared-ca unclaimed'],
  ['shared-ca', 'a a-config b b-users shared-ca unclaimed'],
  ['unclaimed', 'a a-config b b-users c shared-ca unclaimed'],
])('if %s differs, a restore leaves alone: %s', (name, expected) => {
  const saved = objects.find(({ metadata }) => metadata.name === name);
  const held = [...heldBy([{ saved, differs: 'data' }], objects)].map(({ metadata }) => metadata.name);
  expect(held.sort().join(' ')).toBe(expected);
});
