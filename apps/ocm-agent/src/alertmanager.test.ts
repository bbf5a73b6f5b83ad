import { ConfigMap } from '@flotilla/runtime/kinds';
import { runPlan } from '@flotilla/runtime/testing';
import { expect, test } from 'vitest';
import {
  actions,
  agent,
  alertmanager,
  BY_ORIGINAL,
  CONFIG,
  configMap,
  DELETING,
  HEALTHY,
  namespace,
  NS,
  PAUSED,
  planAgent,
  reasons,
} from './fixtures.ts';

const url = (name: string) => `http://${name}.${NS}.svc.cluster.local:8081/alertmanager-receiver`;
const OURS = { annotations: { 'flotilla.io/owner': 'alertmanager-route' } };
const route = (name: string, metadata: object = OURS, more = {}) =>
  configMap('ocm-agent', { serviceURL: url(name), ...more }, { namespace: 'openshift-monitoring', ...metadata });
const monitoring = namespace('openshift-monitoring');
const old = (spec = {}, metadata = {}) =>
  agent(spec, { name: 'old', creationTimestamp: '2025-01-01T00:00:00Z', ...metadata });
const young = (metadata = {}) => agent({}, { name: 'new', ...metadata });
const FLEET = { fleetMode: true };
const BAD = { replicas: -1 };
const NO_LOGS = { agentConfig: { ...CONFIG, services: ['clusters_mgmt'] } };

test.each([
  ['the oldest agent', [young(), old()], 'old'],
  ['the first by name of two as old', [agent({}, { name: 'a-b' }), agent({}, { name: 'a' })], 'a'],
  ['the next when one is deleted', [young(), old({}, DELETING), route('old')], 'new'],
  ['the next when one turns fleet', [young(), old(FLEET), route('old')], 'new'],
  ['a paused heir', [young(PAUSED), old({}, DELETING), route('old')], 'new'],
  ['no agent without service_logs', [young(), old(NO_LOGS)], 'new'],
  ['the next when one drops service_logs', [young(), old(NO_LOGS), route('old')], 'new'],
  ['the next when one is scaled to zero', [young(), old({ replicas: 0 }), route('old')], 'new'],
  ['an agent that is scaled to zero, if there is no other', [old({ replicas: 0 })], 'old'],
  ['the next when a refused one is deleted', [young(), old(BAD, DELETING), route('old')], 'new'],
  ['no agent that is refused', [young(), old(BAD)], 'new'],
  ['no agent of another namespace', [young(), old({}, { namespace: 'tenant' })], 'new'],
  ['the right agent after an edit', [old(), route('wrong')], 'old'],
  ["the right agent in the original's ConfigMap", [young(), old(), route('new', BY_ORIGINAL)], 'old'],
])('alerts go to %s', async (_, objects, receiver) => {
  const outcome = await runPlan(alertmanager, undefined, { objects: [monitoring, ...objects] });
  expect(outcome.find(ConfigMap)?.data).toEqual({ serviceURL: url(receiver) });
  expect(outcome.children).toMatchObject([{ owners: [] }]);
});

test.each([
  ['no agent is left', [route('old')]],
  ['only a fleet agent is left', [old(FLEET), route('old', BY_ORIGINAL)]],
  ['the last agent drops service_logs', [old(NO_LOGS), route('old')]],
  ['the last agent is being deleted', [old({}, DELETING), route('old')]],
])('the ConfigMap goes when %s', async (_, objects) => {
  expect(actions(await runPlan(alertmanager, undefined, { objects: [monitoring, ...objects] }))).toEqual([
    'remove ConfigMap ocm-agent',
  ]);
});

test.each([
  ['there is no monitoring namespace', [old()]],
  ['that namespace is being deleted', [namespace('openshift-monitoring', DELETING), old()]],
  ["it is someone else's", [monitoring, old(), route('theirs', {})]],
  ['its agent is paused', [monitoring, old(), young(PAUSED), route('new')]],
  ["its agent's deletion is paused", [monitoring, old({}, { ...PAUSED, ...DELETING }), route('old')]],
  ['it was edited while its agent is paused', [monitoring, old({}, PAUSED), route('wrong')]],
  ['a wrong edit of its agent is refused', [monitoring, young(), old({ ...BAD, ...FLEET }), route('old')]],
  ['it serves a refused agent, and there is no other', [monitoring, old(BAD), route('old', BY_ORIGINAL)]],
])('the ConfigMap is left alone when %s', async (_, objects) => {
  expect((await runPlan(alertmanager, undefined, { objects })).children).toBeUndefined();
});

test('keys that others add are removed', async () => {
  const { children } = await runPlan(alertmanager, undefined, {
    objects: [monitoring, old(), route('old', OURS, { stray: 'x' })],
  });
  expect(children?.[1]).toMatchObject({ merge: { data: { stray: null } } });
});

test.each([
  ['waits for its route', old(), [], ['AlertRoutePending']],
  ['is content with its route', old(), [route('old')], []],
  ['is content to stand by', young(), [old(), route('old')], []],
  ['names a foreign ConfigMap', old(), [route('old', {})], ['AlertRouteConflict']],
  ['ignores that without service_logs', old(NO_LOGS), [route('old', {})], []],
  ['ignores that in fleet mode', old(FLEET), [route('old', {})], []],
])('an agent %s', async (_, resource, objects, expected) => {
  const outcome = await planAgent(resource, [...HEALTHY, monitoring, ...objects]);
  expect(reasons(outcome).filter((reason) => reason.startsWith('AlertRoute'))).toEqual(expected);
});

test.each([
  ['waits while alerts go to the agent', old(BAD, DELETING), [route('old')], ['HandingOver']],
  ['ends once they go elsewhere', old({}, DELETING), [route('new')], []],
  ["does not wait for someone else's ConfigMap", old({}, DELETING), [route('old', {})], []],
  [
    'does not wait for a ConfigMap that is being deleted',
    old({}, DELETING),
    [route('old', { ...OURS, ...DELETING })],
    [],
  ],
  ['needs no input', old(BAD, DELETING), [], []],
])('deletion %s', async (_, resource, objects, expected) => {
  expect(reasons(await planAgent(resource, objects))).toEqual(expected);
});
