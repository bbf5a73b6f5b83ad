import { describe, expect, it } from 'vitest';
import { OUTSIDE, OWNER, Owner } from './index.ts';

const resource = { apiVersion: 'example.com/v1', kind: 'Toy', metadata: { name: 'a', namespace: 'ns', uid: 'u1' } };
const controlledBy = (more) => ({
  ownerReferences: [{ apiVersion: 'example.com/v1', kind: 'Toy', name: 'a', uid: 'u1', controller: true, ...more }],
});
const marked = (mark = 'Toy/ns/a') => ({ annotations: { [OWNER]: mark } });
const outside = (mark) => ({ annotations: { [OWNER]: mark, [OUTSIDE]: 'true' } });
const child = (metadata, body) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'c', namespace: 'ns', ...metadata },
  ...body,
});
const owner = new Owner(resource, {
  inherit: { managers: ['old'], claims: ({ metadata }) => metadata.labels?.by === 'old' },
  disowns: ({ metadata }) => metadata.labels?.hands === 'off',
});

describe('ownership', () => {
  it.each([
    ['what we made', { ...controlledBy(), ...marked() }, 'ours', true],
    ["another operator's child of the same resource", controlledBy(), 'ours', false],
    ["the original's child", { ...controlledBy(), labels: { by: 'old' } }, 'ours', true],
    ["the original's orphan", { labels: { by: 'old' } }, 'ours', false],
    ['a restored child', marked(), 'ours', false],
    ["another resource's restored child", marked('Toy/ns/b'), 'foreign', false],
    ['a child that was restored from another namespace', marked('Toy/former/a'), 'ours', false],
    ["another resource's, from another namespace", marked('Toy/former/b'), 'foreign', false],
    ["another kind's, from another namespace", marked('Game/former/a'), 'foreign', false],
    ["a cluster-scoped namesake's", marked('Toy/a'), 'foreign', false],
    ["a namesake's child in its own namespace", { ...marked('Toy/other/a'), namespace: 'other' }, 'foreign', false],
    ['a child that 0.2.0 put into another namespace', { ...marked(), namespace: 'other' }, 'ours', false],
    ['a child that we put into another namespace', { ...outside('Toy/ns/a'), namespace: 'other' }, 'ours', false],
    ['a child that a namesake put into our namespace', outside('Toy/other/a'), 'foreign', false],
    [
      'a child that another resource depends on',
      {
        ...marked(),
        ownerReferences: [
          ...controlledBy().ownerReferences,
          ...controlledBy({ name: 'b', uid: 'u2', controller: false }).ownerReferences,
        ],
      },
      'ours',
      false,
    ],
    ["an earlier namesake's child", { ...controlledBy({ uid: 'u0' }), ...marked() }, 'leaving', false],
    [
      'a copy that something else controls',
      { ...controlledBy({ uid: 'x', kind: 'Other' }), ...marked() },
      'foreign',
      false,
    ],
    ['a disowned child', { ...controlledBy(), ...marked(), labels: { hands: 'off' } }, 'foreign', false],
    ['a stranger', {}, 'foreign', false],
  ])('%s', (_, metadata, relation, prunable) => {
    expect([owner.relationTo(child(metadata)), owner.mayPrune(child(metadata))]).toEqual([relation, prunable]);
  });
});
