import { ConfigMap, Deployment } from '@flotilla/runtime/kinds';
import { expect, test } from 'vitest';
import { originalConsole, planFor, stored } from './fixtures.ts';
import { flags } from './flags.ts';
import { releaseInFile } from './release.ts';

const NAME = 'quay.io/netobserv/network-observability-standalone-frontend';
const DIGEST = '@sha256:1234';

const fileOf = (outcome) => outcome.find(ConfigMap, 'console-plugin-config').data['config.yaml'];
const isWarned = ({ events }) => events.some(({ reason }) => reason === 'ReleaseUnknown');
const run = (version, netobservRelease = '', objects = []) =>
  planFor({}, { flags: { standaloneImage: NAME + version, netobservRelease }, objects });

test.each([
  [':v1.9.2-community', '', '1.11.3'],
  [':v1.11.4-community', '', '1.11.4'],
  [':v1.11.10-community', '', '1.11.5'],
  [':v2.0.2-community', '', '2.0.0'],
  [':v1.11.3-community', '2.0.2', '1.11.3'],
  [':3.0', '1.11.4', '1.11.4'],
  [':main', 'v2.0.2-community', '2.0.0'],
  [DIGEST, '1.11.3', '1.11.3'],
  [`:v1.11.4-community${DIGEST}`, '', '1.11.4'],
  [`:v1.12.0-community${DIGEST}`, '1.11.3', '1.11.3'],
])('the image %s with the setting "%s" gets the file of %s', async (version, setting, expected) => {
  const outcome = await run(version, setting);
  expect(releaseInFile(fileOf(outcome))).toBe(expected);
  expect(isWarned(outcome)).toBe(false);
});

test.each([DIGEST, ':main', ''])('the image "%s" gets the file of the default, and a warning', async (version) => {
  const outcome = await run(version, '', stored(await run(':v1.11.3-community')));
  expect(fileOf(outcome)).toBe(fileOf(await planFor({})));
  expect(isWarned(outcome)).toBe(true);
  expect(fileOf(await run(version, '', stored(outcome)))).toBe(fileOf(outcome));
});

test('an unknown release that runs on the file of 1.11.3 keeps it until the setting is given', async () => {
  const before = await run(DIGEST, '1.11.3');
  const after = await run(DIGEST, '', stored(before));
  expect(after.find(Deployment).spec).toEqual(before.find(Deployment).spec);
  expect(isWarned(after)).toBe(true);
  expect(fileOf(await run(DIGEST, '1.11.5', stored(after)))).toContain('consoleMode');
});

test("a pinned digest is not restarted for the chart's new default tag, but another digest is followed", async () => {
  const before = await run(`:v1.11.3-community${DIGEST}`);
  const after = await run(`:v1.12.0-community${DIGEST}`, '', stored(before));
  expect(after.find(Deployment).spec).toEqual(before.find(Deployment).spec);
  expect(fileOf(await run(':v1.12.0-community@sha256:5678', '', stored(before)))).toContain('consoleMode');
});

test.each([
  ['frontend: {}', '1.11.3'],
  ['consoleMode: Standalone\nfrontend: {}', '1.11.5'],
  ['prometheus:\n  metrics:\n  - enabled: false\n    name: netobserv_node_dns_flows_total\nfrontend: {}', '2.0.0'],
])("an inherited digest goes by NetObserv's file %j, and not by the setting", async (file, expected) => {
  const objects = originalConsole('standalone', 'registry.example/ui@sha256:5678', file);
  const flags = { standaloneImage: NAME + DIGEST, netobservRelease: '1.12.0' };
  const outcome = await planFor({ networkPolicy: { enable: false } }, { objects, flags });
  expect(releaseInFile(fileOf(outcome))).toBe(expected);
});

test.each(['latest', '1', '1.12.x'])('the setting refuses "%s"', (netobservRelease) => {
  expect(flags.safeParse({ netobservRelease }).error?.message).toContain('such as 1.12.0');
});
