import { ConfigMap, Deployment } from '@flotilla/runtime/kinds';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { named, OPENSHIFT, originalConsole, planFor, stored } from '../fixtures.ts';

const READER = ['ClusterRole netobserv-plugin-flowcollector', 'ClusterRoleBinding netobserv-plugin-flowcollector'];
const OWN_TOKEN = { forwardUserToken: false, tokenPath: '/var/run/secrets/tokens/netobserv-plugin' };
const POD_TOKEN = { ...OWN_TOKEN, tokenPath: '/var/run/secrets/kubernetes.io/serviceaccount/token' };

const fileOf = (outcome) => parse(outcome.find(ConfigMap, 'console-plugin-config').data['config.yaml']);
const checking = (authCheck) => ({ flags: { configOverrides: JSON.stringify({ server: { authCheck } }) } });
const querier = (manual) => ({ prometheus: { querier: { mode: 'Manual', manual } } });
const open = { objects: originalConsole('standalone', 'quay.io/netobserv/console:v1.11.3-community') };

test.each([
  ['standalone', {}, {}, 'Standalone', OWN_TOKEN],
  ['without Prometheus', { prometheus: { querier: { enable: false } } }, {}, 'Standalone', POD_TOKEN],
  ['the plugin', {}, { serves: OPENSHIFT }, 'OpenShiftPlugin', undefined],
  ['1.11.4', {}, { flags: { standaloneImage: 'console:v1.11.4-community' } }, undefined, undefined],
  ['with a login', {}, checking('admin'), 'Standalone', undefined],
  ['open to every pod', {}, open, undefined, undefined],
  ['open, with Alertmanager', querier({ alertManager: { url: 'http://am' } }), open, 'Standalone', undefined],
])('%s: the mode, and the token and right for Kubernetes', async (_, spec, setting, consoleMode, kubernetes) => {
  const outcome = await planFor(spec, setting);
  const file = fileOf(outcome);
  expect([file.consoleMode, file.kubernetes]).toEqual([consoleMode, kubernetes]);
  expect(named(outcome, 'apply').filter((one) => READER.includes(one))).toEqual(kubernetes ? READER : []);
  expect(outcome.find(Deployment).spec.template.spec.volumes.some(({ projected }) => projected)).toBe(
    kubernetes !== POD_TOKEN,
  );
});

test('the right goes once it is not needed', async () => {
  const outcome = await planFor({}, { ...checking('admin'), objects: stored(await planFor({})) });
  expect(named(outcome, 'remove').sort()).toEqual(READER);
});

test.each([
  ['auto', {}, 'admin'],
  [null, {}, 'admin'],
  ['auto', { loki: { enable: false }, ...querier({ forwardUserToken: true }) }, 'authenticated'],
  ['auto', querier({ forwardUserToken: true }), 'admin'],
])('the override authCheck: %s with %j still demands a login: %s', async (authCheck, spec, expected) => {
  expect(fileOf(await planFor(spec, checking(authCheck))).server.authCheck).toBe(expected);
});
