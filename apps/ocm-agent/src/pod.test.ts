import type { Obj } from '@flotilla/runtime';
import { Deployment } from '@flotilla/runtime/kinds';
import type { PlanOptions } from '@flotilla/runtime/testing';
import { expect, test } from 'vitest';
import { ClusterProxy } from './cluster.ts';
import {
  agent,
  configMap,
  FLEET_LOGIN,
  HEALTHY,
  namespace,
  ownedBy,
  planAgent,
  pullSecret,
  secret,
} from './fixtures.ts';

async function templateOf(spec: object, objects: Obj[] = [], serves?: PlanOptions['serves']) {
  const { find } = await planAgent(agent(spec), [...HEALTHY, namespace('kube-system'), ...objects], serves);
  const template = find(Deployment)?.spec?.template;
  return { template, volumes: template?.spec?.volumes, container: template?.spec?.containers[0] };
}

test.each([
  [{}, [], ['--cluster-id=@/configs/relay-cm/clusterID', '--access-token=@/secrets/login/access_token']],
  [{ fleetMode: true }, [secret(FLEET_LOGIN)], ['--fleet-mode']],
])('the command for %j', async (spec, objects, identity) => {
  const { container } = await templateOf(spec, objects);
  const common = [
    'ocm-agent',
    'serve',
    '--services=@/configs/relay-cm/services',
    '--ocm-url=@/configs/relay-cm/ocmBaseURL',
  ];
  expect(container?.command).toEqual([...common, ...identity]);
});

test.each([
  ['login', 'login'],
  ['with.dots', 'token'],
  ['a'.repeat(64), 'token'],
  ['relay-cm', 'token'],
  ['trusted-ca-bundle', 'token'],
])('the Secret %s is the volume %s, at its own path', async (tokenSecret, name) => {
  const { volumes, container } = await templateOf({ tokenSecret });
  expect(volumes).toContainEqual({ name, secret: { secretName: tokenSecret, defaultMode: 416 } });
  expect(container?.volumeMounts).toContainEqual({ name, mountPath: `/secrets/${tokenSecret}` });
});

const CA = { 'ca-bundle.crt': 'pem' };
test.each([
  ['on OpenShift, even while empty', undefined, {}, {}, true],
  ['elsewhere, if the user has filled it', [], CA, {}, true],
  ['not if it lacks the key', [], { other: 'pem' }, {}, false],
  ['not if it is a leftover of ours', [], CA, ownedBy('relay', false), false],
])('the CA bundle is mounted %s', async (_, serves, data, metadata, mounted) => {
  const { volumes } = await templateOf({}, [configMap('trusted-ca-bundle', data, metadata)], serves);
  expect(volumes?.map(({ name }) => name)).toEqual(['login', 'relay-cm', ...(mounted ? ['trusted-ca-bundle'] : [])]);
});

test.each([
  [undefined, ''],
  ['http://u:pa$s@proxy', 'http://u:pa$s@proxy'],
  ['http://u:pa$$s@proxy', 'http://u:pa$$$s@proxy'],
  ['http://u:$(NO_PROXY)@proxy', 'http://u:$$(NO_PROXY)@proxy'],
])('the proxy %s reaches the process as it is', async (httpProxy, value) => {
  const { container } = await templateOf({}, [
    ClusterProxy.of({ metadata: { name: 'cluster' }, status: { httpProxy } }),
  ]);
  expect(container?.env).toContainEqual({ name: 'HTTP_PROXY', value });
});

test('resources replace the default as a whole', async () => {
  const { container } = await templateOf({ resources: { limits: { cpu: 1 } } });
  expect(container?.resources).toEqual({ limits: { cpu: '1' } });
});

test.each([
  ['a new token', {}, [secret({ access_token: 'b' }, ownedBy())], true],
  ['new settings', {}, [configMap('relay-cm', { services: 'b' }, ownedBy())], true],
  ['new CAs', {}, [configMap('trusted-ca-bundle', CA)], true],
  ['more replicas', { replicas: 5 }, [], false],
  ['another registry', {}, [pullSecret('{"auths":{"b":{},"cloud.openshift.com":{"auth":"dG9rZW4="}}}')], false],
])('whether %s restarts the pods', async (_, spec, changed, restarts) => {
  const stored = [secret({ access_token: 'a' }, ownedBy()), configMap('relay-cm', { services: 'a' }, ownedBy())];
  const [before, after] = await Promise.all([templateOf({}, stored), templateOf(spec, [...stored, ...changed])]);
  expect(JSON.stringify(after.template) !== JSON.stringify(before.template)).toBe(restarts);
});
