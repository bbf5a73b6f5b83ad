import { ConfigMap, Deployment } from '@flotilla/runtime/kinds';
import { expect, test } from 'vitest';
import { named, object, OPENSHIFT, originalConsole, OURS, planFor, stored } from './fixtures.ts';
import { Console, ConsolePlugin } from './kinds.ts';

const annotations = { 'flotilla.io/had-login': 'true' };
const [deployment, config] = originalConsole('plugin', 'quay.io/netobserv/plugin:v1.11.0');
const registered = object(Console, 'cluster', { spec: { plugins: ['netobserv-plugin'] } });
const checking = (authCheck) => ({ configOverrides: JSON.stringify({ server: { authCheck } }) });

const fileOf = (outcome) => outcome.find(ConfigMap, 'console-plugin-config')?.data['config.yaml'];
const isOpen = (outcome) => /authCheck: none/.test(fileOf(outcome) ?? '');
const notes = ({ children }) => children.flatMap((child) => child.merge?.metadata?.annotations ?? []);

test.each([
  ['its Deployment', { objects: [deployment] }, true],
  ['its ConfigMap', { objects: [config] }, true],
  ['the note', { annotations }, false],
  ['its registration', { objects: [registered] }, false],
])('without the plugin API, %s shows that the console has had a login', async (_, setting, runs) => {
  const outcome = await planFor({}, setting);
  expect(isOpen(outcome)).toBe(false);
  expect(outcome.find(Deployment) !== undefined).toBe(runs);
  expect(outcome.problems[0]).toMatchObject({
    reason: 'ConsolePluginAPIMissing',
    message: expect.stringContaining('standalone: true'),
  });
  expect(isOpen(await planFor({ consolePlugin: { standalone: true } }, setting))).toBe(true);
});

test('a plugin that loses its API keeps its pods as they are', async () => {
  const before = await planFor({}, { serves: [ConsolePlugin] });
  const after = await planFor({}, { objects: stored(before).filter((one) => !ConsolePlugin.is(one)) });
  expect(after.find(Deployment)).toEqual(before.find(Deployment));
  expect(named(after, 'remove')).toEqual([]);
});

test.each([{}, { execution: { mode: 'OnHold' } }])('with %j, the login is noted on the FlowCollector', async (spec) => {
  expect(notes(await planFor(spec, { objects: [deployment] }))).toEqual([annotations]);
  expect(notes(await planFor(spec, { objects: originalConsole('standalone') }))).not.toContainEqual(annotations);
});

test('when standalone: true is taken back, the console without a login goes', async () => {
  const objects = stored(await planFor({ consolePlugin: { standalone: true } }, { annotations }));
  expect(named(await planFor({}, { objects, annotations }), 'remove')).toContain('Deployment netobserv-plugin');
});

test.each(['server: {port: 1}', '[', ''])('the damaged file "%s" is no sign of a login', async (text) => {
  const damaged = object(ConfigMap, 'console-plugin-config', { data: { 'config.yaml': text } }, OURS);
  expect(isOpen(await planFor({}, { objects: [damaged] }))).toBe(true);
});

test("an override cannot take the plugin's login", async () => {
  const outcome = await planFor({}, { serves: OPENSHIFT, flags: checking('none') });
  expect(outcome.children).toBeUndefined();
  expect(outcome.problems).toMatchObject([{ state: 'stalled', reason: 'LoginRequired' }]);
});

test('a login that an override gave the standalone console outlasts the override', async () => {
  const flags = checking('admin');
  const first = await planFor({}, { flags });
  expect(fileOf(await planFor({}, { flags, objects: stored(first), annotations }))).toBe(fileOf(first));
  const without = await planFor({}, { objects: stored(first) });
  expect([isOpen(without), without.problems[0].reason]).toEqual([false, 'ConsolePluginAPIMissing']);
});

test('its pods then stay as they are, as the plugin could not start in their place', async () => {
  const objects = stored(await planFor({}, { flags: checking('admin') }));
  expect((await planFor({}, { objects })).children).toBeUndefined();
});

test.each(['auto', null])('an override of %s is a login, and the console stays standalone', async (authCheck) => {
  const flags = checking(authCheck);
  const first = await planFor({}, { flags });
  expect(fileOf(first)).toContain('authCheck: admin');
  expect(fileOf(await planFor({}, { flags, objects: stored(first), annotations }))).toBe(fileOf(first));
});

test('a standalone console that an override gives a certificate stays standalone', async () => {
  const flags = { configOverrides: JSON.stringify({ server: { certPath: '/var/loki-status-certs-user/tls.crt' } }) };
  const first = await planFor({}, { flags });
  const again = await planFor({}, { flags, objects: stored(first) });
  expect([notes(again), again.find(Deployment)]).toEqual([[], first.find(Deployment)]);
});
