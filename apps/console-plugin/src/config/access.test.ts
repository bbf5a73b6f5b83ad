import { ConfigMap, Deployment, NetworkPolicy } from '@flotilla/runtime/kinds';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { named, object, OPENSHIFT, originalConsole, ORIGINALS, planFor, stored } from '../fixtures.ts';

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

describe('a console that ran without the routes for queries and the FlowCollector', () => {
  const choosing = (choice) => ({ annotations: { 'flotilla.io/standalone-routes': choice } });
  const gains = (outcome) => [fileOf(outcome).consoleMode, named(outcome, 'apply').includes(READER[1])];
  const [ALL, NONE] = [
    ['Standalone', true],
    [undefined, false],
  ];
  const unguarded = { networkPolicy: { enable: false } };
  const theirPolicy = object(NetworkPolicy, 'netobserv', {}, ORIGINALS);

  test.each([
    ['with no policy', unguarded, open, NONE],
    ['with a login for any user', unguarded, { ...open, ...checking('authenticated') }, NONE],
    ["under NetObserv's policy", {}, { objects: [...open.objects, theirPolicy] }, NONE],
    ['with its file lost', unguarded, { objects: open.objects.filter(Deployment.is) }, NONE],
    ['with its pods lost', unguarded, { objects: open.objects.filter(ConfigMap.is) }, NONE],
    [
      'with Alertmanager',
      { ...unguarded, ...querier({ alertManager: { url: 'http://am' } }) },
      open,
      ['Standalone', false],
    ],
  ])('gains none %s', async (_, spec, setting, expected) => {
    const first = await planFor(spec, setting);
    const again = await planFor(spec, { ...setting, objects: stored(first) });
    expect([gains(first), gains(again)]).toEqual([expected, expected]);
  });

  test.each([{}, { execution: { mode: 'OnHold' } }])('has that noted on the FlowCollector, with %j', async (spec) => {
    const notesOf = ({ children }) => children.flatMap(({ merge }) => merge?.metadata ?? []);
    expect(notesOf(await planFor(spec, open))).toEqual([choosing('closed')]);
    expect(notesOf(await planFor(spec, { ...open, ...choosing('open') }))).toEqual([]);
    expect(notesOf(await planFor(spec, { ...open, flags: { besideNetobserv: true } }))).toEqual([]);
    expect(notesOf(await planFor(spec, { objects: stored(await planFor({})) }))).toEqual([]);
  });

  test('is told of the annotation, and has them for as long as that is set', async () => {
    const { events } = await planFor(unguarded, open);
    expect(events.find(({ reason }) => reason === 'NoHealthPage').message).toContain('standalone-routes=open');
    const opened = await planFor(unguarded, { ...open, ...choosing('open') });
    expect([gains(opened), gains(await planFor(unguarded, { objects: stored(opened) }))]).toEqual([ALL, NONE]);
  });

  test.each(['closed', 'Open', ''])('a new one has none with the annotation "%s"', async (choice) => {
    expect(gains(await planFor({}, choosing(choice)))).toEqual(NONE);
  });

  test.each([Deployment, ConfigMap])(
    "NetObserv's own routes outlast a take-over, and the loss of the $kind",
    async (kind) => {
      const objects = originalConsole(
        'standalone',
        'quay.io/netobserv/ui:v1.11.5-community',
        'consoleMode: Standalone',
      );
      const first = await planFor({}, { objects });
      const again = await planFor({}, { objects: stored(first).filter((one) => !kind.is(one)) });
      expect([gains(first), gains(again)]).toEqual([ALL, ALL]);
    },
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
