import { ClusterVersion, ConfigMap, Deployment } from '@flotilla/runtime/kinds';
import { expect, test } from 'vitest';
import { named, object, OPENSHIFT, originalConsole, planFor, stored } from './fixtures.ts';

const REPOSITORY = 'quay.io/netobserv/network-observability-standalone-frontend';
const DEFAULT = `${REPOSITORY}:v1.12.0-community`;
const NEWER = `${REPOSITORY}:v2.0.0-community`;
const MIRRORED = DEFAULT.replace('quay.io', 'mirror.example:5000');

const imageOf = (outcome) => outcome.find(Deployment).spec.template.spec.containers[0].image;
const takeOver = (image, flags, rest) => planFor({}, { objects: originalConsole('standalone', image, rest), flags });

test.each([
  [`${REPOSITORY}:v1.9.2-community`, DEFAULT, DEFAULT],
  [`${REPOSITORY}:v1.12.10-community`, DEFAULT, 'kept'],
  [`${REPOSITORY}:main`, DEFAULT, 'kept'],
  [`${REPOSITORY}:v1.9.2@sha256:1234`, DEFAULT, 'kept'],
  ['registry.example/console:v1.9.2', DEFAULT, 'kept'],
  [NEWER, MIRRORED, 'kept'],
  [MIRRORED.replace('1.12.0', '1.10.0'), MIRRORED, MIRRORED],
  [NEWER, `${REPOSITORY}:v2.0.1-community`, `${REPOSITORY}:v2.0.1-community`],
  [NEWER, `${REPOSITORY}:v1.11.5-community`, 'kept'],
  [NEWER, MIRRORED.replace('1.12.0', '1.11.5'), 'kept'],
  [DEFAULT, `${REPOSITORY}:v1.10.0-community`, 'kept'],
  [NEWER, `${REPOSITORY}:v1.11.5-community@sha256:1234`, `${REPOSITORY}:v1.11.5-community@sha256:1234`],
  [NEWER, `${DEFAULT}@sha256:1234`, 'kept'],
  [NEWER, `${REPOSITORY}@sha256:1234`, 'kept'],
  [`${REPOSITORY}:v1.11.5-community`, `${REPOSITORY}@sha256:1234`, `${REPOSITORY}@sha256:1234`],
  [NEWER, `${REPOSITORY}:v1.12.0@sha256:1234`, `${REPOSITORY}:v1.12.0@sha256:1234`],
  [NEWER, 'registry.example/our-console:1.0', 'registry.example/our-console:1.0'],
])('a take-over of %s with the flag %s gives: %s', async (image, standaloneImage, expected) => {
  const outcome = await takeOver(image, { standaloneImage });
  expect(imageOf(outcome)).toBe(expected === 'kept' ? image : expected);
  expect(outcome.events.some(({ reason }) => reason === 'ImageKept')).toBe(expected === 'kept');
});

test.each([
  ['1.12.0', NEWER],
  ['2.0.2', `${REPOSITORY}@sha256:1234`],
])('a digest that is said to be of %s gives %s', async (netobservRelease, expected) => {
  const flags = { standaloneImage: `${REPOSITORY}@sha256:1234`, netobservRelease };
  expect(imageOf(await takeOver(NEWER, flags))).toBe(expected);
});

test.each([Deployment, ConfigMap])('the image and its file outlast the loss of each $kind', async (kind) => {
  const first = await takeOver(
    'registry.example/console@sha256:1234',
    {},
    'frontend:\n  filters:\n  - id: tls_group\n',
  );
  const later = await planFor({}, { objects: stored(first).filter((one) => !kind.is(one)) });
  expect(imageOf(later)).toBe('registry.example/console@sha256:1234');
  const file = later.find(ConfigMap, 'console-plugin-config').data['config.yaml'];
  expect(file).toContain('field: TLSGroup');
  expect(file).not.toContain('consoleMode');
});

test.each([
  ['kubectl-replace', DEFAULT],
  ['manager', NEWER],
])('a Deployment of ours that %s has replaced gets %s', async (manager, expected) => {
  const [{ metadata, ...replaced }] = originalConsole('standalone', NEWER);
  const others = stored(await planFor({})).filter((one) => !Deployment.is(one));
  const objects = [...others, { ...replaced, metadata: { ...metadata, managedFields: [{ manager }] } }];
  expect(imageOf(await planFor({}, { objects }))).toBe(expected);
});

test('it outlasts a time on hold', async () => {
  const held = await planFor({ execution: { mode: 'OnHold' } }, { objects: originalConsole('standalone', NEWER) });
  expect(named(held, 'apply')).toEqual(['ConfigMap netobserv-console-image']);
  expect(imageOf(await planFor({}, { objects: stored(held) }))).toBe(NEWER);
});

test("beside NetObserv, it is noted while NetObserv's console still runs", async () => {
  const flags = { besideNetobserv: true };
  const objects = originalConsole('standalone', NEWER, 'frontend:\n  filters:\n  - id: tls_group\n');
  const waiting = await planFor({}, { objects, flags });
  expect(JSON.parse(waiting.find(ConfigMap).data['inherited.json'])).toMatchObject({ release: '1.11.4' });
  expect(named(waiting, 'remove')).toEqual([]);
  expect(imageOf(await planFor({ consolePlugin: { enable: false } }, { objects: stored(waiting), flags }))).toBe(NEWER);
});

test.each([
  [undefined, DEFAULT],
  [NEWER, NEWER],
])('with %s inherited, a rollback from a named image gives %s', async (inherited, expected) => {
  const flags = { standaloneImage: `${REPOSITORY}:v2.1.0` };
  const upgraded = await (inherited ? takeOver(inherited, flags) : planFor({}, { flags }));
  expect(imageOf(await planFor({}, { objects: stored(upgraded) }))).toBe(expected);
});

test('a change of mode waits for an image to be named', async () => {
  const setting = { objects: stored(await takeOver(NEWER)), serves: OPENSHIFT };
  const outcome = await planFor({}, setting);
  expect(outcome.children).toBeUndefined();
  expect(outcome.problems).toMatchObject([{ reason: 'ImageNeeded', message: expect.stringContaining('pluginImages') }]);
  expect(imageOf(await planFor({}, { ...setting, flags: { consolePluginImages: 'plugin:2' } }))).toBe('plugin:2');
});

test.each([
  ['4.20.1', '4.21.9', true],
  ['4.21.9', '4.22.0', false],
  ['4.22.0', '4.23.0', true],
])('a plugin that NetObserv ran on OpenShift %s is kept on %s: %s', async (before, after, isKept) => {
  const image = 'registry.example/plugin@sha256:1234';
  const on = (version, objects) => {
    const cluster = object(ClusterVersion, 'version', { status: { history: [{ state: 'Completed', version }] } });
    return planFor({}, { objects: [...objects, cluster], serves: [...OPENSHIFT, ClusterVersion] });
  };
  const moved = await on(after, stored(await on(before, originalConsole('plugin', image))));
  for (const outcome of [moved, await on(after, stored(moved))]) {
    expect(imageOf(outcome)).toMatch(isKept ? image : /console-plugin:v1.12.0-community$/);
    expect(outcome.events[0].reason).toBe(isKept ? 'ImageKept' : 'ImageUnfit');
  }
});

test('an older image that is named gets a warning, which says how to go back to it', async () => {
  const { events } = await takeOver(NEWER, { standaloneImage: `${REPOSITORY}:v1.11.5-community` });
  expect(events[0]).toMatchObject({ type: 'Warning', reason: 'ImageKept', message: expect.stringContaining('digest') });
});
