import { ConfigMap, Deployment } from '@flotilla/runtime/kinds';
import { describe, expect, test } from 'vitest';
import { actions, agent, CLUSTER_ID, CONFIG, configMap, FLEET_LOGIN, HEALTHY } from './fixtures.ts';
import { NS, ownedBy, planAgent, pullSecretWith, reasons, secret } from './fixtures.ts';

const TOKEN = 'c2VjcmV0Kz8/Pg==';
const READY = { observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2 };
const withId = (clusterID) => agent({ agentConfig: { ...CONFIG, clusterID } });
const token = (text, metadata) => secret({ access_token: text }, metadata);
const plan = (resource, ...objects) => planAgent(resource, [...HEALTHY, ...objects]);
const stored = async (outcome, status) => {
  const { metadata, ...rest } = (await outcome).find(Deployment);
  return { ...rest, metadata: { ...metadata, namespace: NS, ...ownedBy() }, status };
};

test.each([
  [CLUSTER_ID, `${TOKEN}\n`],
  [` ${CLUSTER_ID.toUpperCase()}\n`, `\t${TOKEN}\u00A0\r\n`],
  [CLUSTER_ID.replaceAll('-', ''), 'abcd'],
  [`{${CLUSTER_ID}}`, 'abc='],
])('the agent can log in as %j with %j', async (id, text) => {
  const outcome = await plan(withId(id), token(text));
  expect([reasons(outcome), outcome.events]).toEqual([['RollingOut'], []]);
});

test.each([
  ['1n2j3k4l5m6n7o8p9q0r1s2t3u4v5a6b', TOKEN, 'spec.agentConfig.clusterID is not a UUID'],
  [`urn:uuid:${CLUSTER_ID}`, TOKEN, 'is not a UUID'],
  [CLUSTER_ID, 'made-up', 'access_token in Secret login is not standard base64'],
  [CLUSTER_ID, 'c2VjcmV0Kz8_Pg==', 'is not standard base64'],
  [CLUSTER_ID, 'c2VjcmV0Kz8/Pg', 'is not standard base64'],
  [CLUSTER_ID, `${CLUSTER_ID}:${TOKEN}`, 'is not standard base64'],
  [CLUSTER_ID, '\r\n', 'is not standard base64'],
  [CLUSTER_ID, 'eyJhbGciOiJIUzI1NiJ9.e30.c2ln', 'is an SSO token'],
  [CLUSTER_ID, `\uFEFF${TOKEN}`, 'byte-order mark'],
  [CLUSTER_ID, 'c2VjcmV0\nKz8/Pg==\n', 'line break inside'],
])('it cannot as %j with %j', async (id, text, cause) => {
  const { problems, events } = await plan(withId(id), token(text));
  const told = { reason: 'LoginMalformed', message: expect.stringContaining(cause) };
  expect([problems, events]).toMatchObject([[{ reason: 'RollingOut' }, { ...told, state: 'reconciling' }], [told]]);
  expect(problems[1].message).not.toContain(text);
});

test('it is the reason once the rollout fails', async () => {
  const status = { observedGeneration: 1, conditions: [{ type: 'Progressing', status: 'False' }] };
  const outcome = await plan(agent(), token('made-up'), await stored(plan(agent(), token('made-up')), status));
  expect(reasons(outcome)).toEqual(['LoginMalformed', 'RolloutBlocked']);
});

test('a fleet agent needs no UUID, but trims nothing', async () => {
  const fleet = agent({ fleetMode: true, agentConfig: { ...CONFIG, clusterID: 'any' } });
  expect((await plan(fleet, secret(FLEET_LOGIN))).events).toEqual([]);
  const login = secret({ ...FLEET_LOGIN, OA_OCM_CLIENT_SECRET: 'secret\n' });
  const { problems } = await plan(fleet, login, await stored(plan(fleet, login), READY));
  expect(problems).toMatchObject([{ message: expect.stringContaining('mark in OA_OCM_CLIENT_SECRET') }]);
});

describe('an agent that has worked is held', () => {
  const config = configMap('relay-cm', { clusterID: CLUSTER_ID }, ownedBy());
  const down = { observedGeneration: 1, conditions: [{ type: 'Progressing', reason: 'NewReplicaSetAvailable' }] };
  test.each([
    ['for a bad ID', withId('mine'), [token(TOKEN)], READY],
    ['for a bad ID while its pods are down', withId('mine'), [token(TOKEN)], down],
    ['for a bad token', agent(), [token('made-up')], READY],
    ['for a bad pull secret', agent(), [token(TOKEN, ownedBy()), pullSecretWith('made-up')], READY],
  ])('%s', async (_, resource, objects, status) => {
    const running = await stored(plan(agent(), token(TOKEN)), status);
    const outcome = await plan(resource, config, running, ...objects);
    expect(actions(outcome).filter((action) => /^apply (Secret|ConfigMap|Deployment)/.test(action))).toEqual([]);
    expect(reasons(outcome)[0]).toBe('LoginMalformed');
  });

  test('but not one that never came up', async () => {
    const outcome = await plan(withId('mine'), config, token(TOKEN), await stored(plan(agent(), token(TOKEN)), {}));
    expect(outcome.find(ConfigMap).data.clusterID).toBe('mine');
    expect(actions(outcome)).toContain('apply Deployment relay');
  });
});

test('an image that comes up with such a login is Ready, and follows changes, with the warning', async () => {
  const running = await stored(plan(agent(), token('made-up')), READY);
  const outcome = await plan(agent(), running, token('made-up-too'));
  expect([reasons(outcome), outcome.events]).toMatchObject([[], [{ reason: 'LoginMalformed' }]]);
  expect(actions(outcome)).toContain('apply Deployment relay');
});
