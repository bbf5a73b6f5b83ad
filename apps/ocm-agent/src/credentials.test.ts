import { secretText } from '@flotilla/runtime';
import { Deployment, Secret } from '@flotilla/runtime/kinds';
import { describe, expect, test } from 'vitest';
import {
  actions,
  agent,
  BY_ORIGINAL,
  caBundle,
  clusterVersion,
  CONFIG,
  configMap,
  FLEET_LOGIN,
  HEALTHY,
  NS,
  ownedBy,
  planAgent,
  pullSecret,
  pullSecretWith,
  reasons,
  secret,
} from './fixtures.ts';

const FLEET = { fleetMode: true };
const OLD = { access_token: 'b2xk' };
const SEALED = { apiVersion: 'bitnami.com/v1alpha1', kind: 'SealedSecret', name: 'login', uid: 'a', controller: true };
const RELEASE = {
  metadata: { ownerReferences: null, annotations: { 'flotilla.io/owner': null, 'flotilla.io/token-digest': null } },
};
const running = Deployment.of({
  metadata: { name: 'relay', namespace: NS, ...ownedBy() },
  spec: {
    selector: {},
    template: { spec: { containers: [], volumes: [{ name: 'a', secret: { secretName: 'login' } }] } },
  },
});

describe('whose the token Secret is', () => {
  test.each([
    ['absent', {}, [], 'PullSecret'],
    ["the agent's", {}, [secret(OLD, ownedBy())], 'PullSecret'],
    ['left without an owner by the original', {}, [secret(OLD, BY_ORIGINAL)], 'PullSecret'],
    ["the user's", {}, [secret(OLD)], 'Provided'],
    ["another agent's", {}, [secret(OLD, ownedBy('other'))], 'PullSecret'],
    ["another controller's", {}, [secret(OLD, { ownerReferences: [SEALED] })], 'Provided'],
    ['fleet credentials', FLEET, [secret(FLEET_LOGIN)], 'Provided'],
    ['fleet credentials that the original touched', FLEET, [secret(FLEET_LOGIN, BY_ORIGINAL)], 'Provided'],
    ['the same after fleet mode is turned off', {}, [secret(FLEET_LOGIN, BY_ORIGINAL)], 'Provided'],
  ])('%s', async (_, spec, objects, tokenSource) => {
    const outcome = await planAgent(agent(spec), [...HEALTHY, ...objects]);
    expect(outcome.status).toMatchObject({ tokenSource });
    expect(actions(outcome).filter((action) => action.includes('Secret'))).toEqual(
      tokenSource === 'PullSecret' ? ['apply Secret login'] : [],
    );
    expect(secretText(outcome.find(Secret), 'access_token')).toBe(
      tokenSource === 'PullSecret' ? 'dG9rZW4=' : undefined,
    );
  });

  test.each([
    ['in fleet mode', FLEET, FLEET_LOGIN, true],
    ['even if they are incomplete', FLEET, { OA_OCM_CLIENT_SECRET: 'secret' }, true],
    ['when the spec names another Secret', { tokenSecret: 'next' }, FLEET_LOGIN, true],
    ['but not while it serves a classic agent', {}, FLEET_LOGIN, false],
    ['and not without them', FLEET, {}, false],
  ])('it is given up once it holds fleet credentials: %s', async (_, spec, added, released) => {
    const { children = [] } = await planAgent(agent(spec), [
      ...HEALTHY,
      running,
      secret({ ...OLD, ...added }, ownedBy()),
    ]);
    const patches = children.flatMap((child) => ('patch' in child ? [child.merge] : []));
    expect(patches).toEqual(released ? [RELEASE] : []);
  });
});

test.each([
  ['a server-side apply of a token', {}, 'mine', { manager: 'flux', operation: 'Apply' }, true],
  ['kubectl apply', {}, 'mine', { manager: 'kubectl-client-side-apply', operation: 'Update' }, true],
  ['an edit', {}, 'mine', { manager: 'kubectl-edit', operation: 'Update' }, false],
  ['an edit under Provided', { tokenSource: 'Provided' }, 'mine', { manager: 'kubectl-edit' }, true],
  ['an apply under PullSecret', { tokenSource: 'PullSecret' }, 'mine', { manager: 'flux', operation: 'Apply' }, false],
  ['an apply of a label, and a new pull secret', {}, 'b2xk', { manager: 'labeller', operation: 'Apply' }, false],
])('whether our Secret passes to the user after %s', async (_, spec, token, writer, passes) => {
  const { annotations } = (await planAgent(agent(), [...HEALTHY, pullSecretWith('b2xk')])).find(Secret).metadata;
  const stored = secret({ access_token: token }, { ...ownedBy(), annotations, managedFields: [writer] });
  const outcome = await planAgent(agent(spec), [...HEALTHY, stored]);
  expect(actions(outcome).filter((action) => action.includes('Secret'))).toEqual([
    `${passes ? 'patch' : 'apply'} Secret login`,
  ]);
  expect(outcome.status).toMatchObject({ tokenSource: passes ? 'Provided' : 'PullSecret' });
});

test.each([
  [{}, [secret({ other: 'x' })], 'Secret login lacks access_token'],
  [{}, [secret({ access_token: '' })], 'Secret login lacks access_token'],
  [FLEET, [secret({ OA_OCM_CLIENT_ID: 'id' })], 'Secret login lacks OA_OCM_CLIENT_SECRET, OA_OCM_URL'],
  [FLEET, [], 'Secret login does not exist: it needs OA_OCM_CLIENT_ID, OA_OCM_CLIENT_SECRET, OA_OCM_URL'],
])('provided credentials that are incomplete name what is missing (%#)', async (spec, objects, message) => {
  const outcome = await planAgent(agent(spec), [clusterVersion, caBundle, ...objects]);
  expect(outcome.problems).toMatchObject([{ state: 'waiting', reason: 'CredentialsMissing', message }]);
  expect(actions(outcome)).toContain('keep Deployment relay');
  expect(outcome.gauges).toMatchObject([{ value: 0 }]);
});

test.each([
  ['https://api.openshift.com', {}, [], false],
  ['https://api.stage.openshift.com:443/v1', {}, [], false],
  ['http://api.openshift.com', {}, [], true],
  ['https://api.openshift.com.example', {}, [], true],
  ['https://api.openshift.com:MARKER@ocm.example', {}, [], true],
  ['https://ocm.example', { tokenSource: 'PullSecret' }, [], false],
  ['https://ocm.example', {}, [secret(OLD)], false],
])("whether %s gets a warning about the cluster's token (%#)", async (ocmBaseUrl, spec, objects, warns) => {
  const { events } = await planAgent(agent({ agentConfig: { ...CONFIG, ocmBaseUrl }, ...spec }), [
    ...HEALTHY,
    ...objects,
  ]);
  expect(events).toMatchObject(warns ? [{ reason: 'ClusterTokenSentElsewhere' }] : []);
  expect(JSON.stringify(events)).not.toContain('MARKER');
});

describe.each([
  ['missing', []],
  ['without its key', [secret({ other: 'MARKER' }, { name: 'pull-secret', namespace: 'openshift-config' })]],
  ['not JSON', [pullSecret('{"auths": MARKER')]],
  ['JSON null', [pullSecret('null')]],
  ['nested as deep as a Secret can hold', [pullSecret('['.repeat(2 ** 19) + ']'.repeat(2 ** 19))]],
  ['for other registries', [pullSecret('{"auths":{"MARKER":{"auth":"MARKER"}}}')]],
  ['with a null token', [pullSecretWith(null)]],
  ['with an empty token', [pullSecretWith('')]],
  ['with a token that is no string', [pullSecretWith(['MARKER'])]],
  ['with an oversized token', [pullSecretWith('MARKER'.repeat(11_000))]],
])('a pull secret that is %s', (_, objects) => {
  const world = [clusterVersion, caBundle, ...objects];

  test('is named but not quoted, and holds back the Deployment alone', async () => {
    const outcome = await planAgent(agent(), world);
    expect(outcome.problems).toMatchObject([{ state: 'waiting', message: expect.stringContaining('pull-secret') }]);
    expect(JSON.stringify(outcome.status)).not.toContain('MARKER');
    expect(outcome.gauges).toEqual([
      { name: 'ocm_agent_operator_pull_secret_invalid', labels: { ocmagent_name: 'relay' }, value: 1 },
    ]);
    expect(actions(outcome)).toEqual(
      expect.arrayContaining(['keep Deployment relay', 'apply ConfigMap relay-cm', 'apply Service relay']),
    );
    expect(outcome.find(Secret)).toBeUndefined();
  });

  test('leaves the last good token in service', async () => {
    const outcome = await planAgent(agent(), [...world, secret(OLD, ownedBy())]);
    expect(reasons(outcome)).toContain('PullSecretUnusable');
    expect(secretText(outcome.find(Secret), 'access_token')).toBe('b2xk');
    expect(actions(outcome)).toContain('apply Deployment relay');
  });
});

describe('a Deployment that is held back', () => {
  const files = [running, configMap('relay-cm', {}, ownedBy()), secret(OLD, ownedBy())];
  const noClusterId = HEALTHY.filter((object) => object !== clusterVersion);

  test.each([
    [
      'keeps its files without a cluster ID',
      {},
      [...noClusterId, ...files],
      'ClusterIDMissing',
      ['keep ConfigMap relay-cm', 'keep Secret login'],
    ],
    [
      'keeps them while fleet credentials are awaited',
      FLEET,
      [...HEALTHY, ...files],
      'CredentialsMissing',
      ['keep ConfigMap relay-cm'],
    ],
    [
      'gets a renamed token ready',
      { tokenSecret: 'next' },
      [...noClusterId, ...files],
      'ClusterIDMissing',
      ['keep ConfigMap relay-cm', 'apply Secret next'],
    ],
    [
      'gets back files that were deleted',
      {},
      [...noClusterId, running],
      'ClusterIDMissing',
      ['apply ConfigMap relay-cm', 'apply Secret login'],
    ],
    [
      'freezes nothing before it exists',
      {},
      [...noClusterId, ...files.slice(1)],
      'ClusterIDMissing',
      ['apply ConfigMap relay-cm', 'apply Secret login'],
    ],
  ])('%s', async (_, spec, objects, reason, expected) => {
    const outcome = await planAgent(agent(spec), objects);
    expect(reasons(outcome).filter((one) => one !== 'RollingOut')).toEqual([reason]);
    expect(actions(outcome).filter((action) => /ConfigMap|Secret|Deployment/.test(action))).toEqual([
      ...expected,
      'keep Deployment relay',
    ]);
  });
});
