import { defineKind } from '@flotilla/kube-client';
import { expect, test } from 'vitest';
import { own, read } from '../use.ts';
import { grantsOf, mergeRules, type Needs } from './rbac.ts';

const Toy = defineKind({ apiVersion: 'example.com/v1', kind: 'Toy', plural: 'toys', namespaced: true });
const Pod = defineKind({ apiVersion: 'v1', kind: 'Pod', plural: 'pods', namespaced: true });
const Node = defineKind({ apiVersion: 'v1', kind: 'Node', plural: 'nodes', namespaced: false });

function rights(controller: Needs) {
  return grantsOf([controller]).map(({ scope, rule }) => {
    const where = typeof scope === 'string' ? scope : `in ${scope.namespace}`;
    return `${where}: ${rule.verbs.join()} ${[...rule.resources, ...(rule.resourceNames ?? [])].join(' ')}`;
  });
}

const ALWAYS = ['watched: create,patch events', 'operator: get,create,update leases'];

test.each([
  [read(Pod), 'watched: get,list,watch pods'],
  [read(Node), 'cluster: get,list,watch nodes'],
  [own(Pod), 'watched: get,list,watch,create,patch,delete pods'],
  [{ kind: Pod, access: 'create' } as const, 'watched: get,list,watch,create,patch pods'],
  [{ kind: Pod, access: 'patch' } as const, 'watched: get,list,watch,patch pods'],
  [read(Pod, { only: { namespace: 'a' } }), 'in a: get,list,watch pods'],
  [read(Pod, { only: { name: 'x' } }), 'watched: get,list,watch pods x'],
  [read(Pod, { only: { namespace: 'a', name: 'x' } }), 'cluster: get,list,watch pods x'],
])('use %# gives $1', (use, expected) => {
  expect(rights({ declaration: { uses: [use] } })).toEqual([expected, ...ALWAYS]);
});

test('a resource itself may be patched, but neither created nor deleted', () => {
  expect(rights({ api: Toy, declaration: { uses: [] } })).toContain('watched: get,list,watch,patch toys');
});

test('only an owner may block its own deletion', () => {
  const right = 'watched: update toys/finalizers';
  expect(rights({ api: Toy, declaration: { uses: [own(Pod)] } })).toContain(right);
  expect(rights({ api: Toy, declaration: { uses: [read(Pod)] } })).not.toContain(right);
});

test('a controller for one namespace has its resources only there', () => {
  const toys = rights({ api: Toy, namespace: 'a', declaration: { uses: [] } }).filter((line) => line.includes('toys'));
  expect(toys).toEqual(['in a: get,list,watch,patch toys', 'in a: patch toys/status']);
});

test('events about a cluster-scoped resource may go to default', () => {
  expect(rights({ api: Node, declaration: { uses: [] } })).toContain('in default: create,patch events');
});

test.each(['*', 'escalate'])('the verb %s is refused', (verb) => {
  const rules = [{ apiGroups: [''], resources: ['pods'], verbs: [verb] }];
  expect(() => grantsOf([{ declaration: { uses: [], rules } }])).toThrow(`may not hold "${verb}"`);
});

test('merging never widens a rule', () => {
  const rule = (resources: string[], verbs: string[], resourceNames?: string[]) => ({
    apiGroups: [''],
    resources,
    verbs,
    resourceNames,
  });
  const merged = mergeRules([
    rule(['pods', 'services', 'nodes'], ['get']),
    rule(['nodes'], ['patch']),
    rule(['secrets'], ['get'], ['a']),
  ]);
  expect(merged).toHaveLength(3);
  expect(merged).toEqual(
    expect.arrayContaining([
      rule(['pods', 'services'], ['get']),
      rule(['nodes'], ['get', 'patch']),
      rule(['secrets'], ['get'], ['a']),
    ]),
  );
});

test('Events may be read only for a kind of workload that tells of refused pods nowhere else', () => {
  const mayRead = (use) => rights({ declaration: { uses: [use] } }).includes('watched: list,watch events');
  const apps = (kind) => ({ ...Pod, apiVersion: 'apps/v1', kind });
  const uses = [own(apps('StatefulSet')), own(apps('DaemonSet')), own(apps('Deployment')), read(apps('StatefulSet'))];
  expect(uses.map(mayRead)).toEqual([true, true, false, false]);
});
