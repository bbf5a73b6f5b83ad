import { ClusterVersion } from '@flotilla/runtime/kinds';
import { expect, test } from 'vitest';
import { flags } from './flags.ts';
import { imageUnfit, pluginImage, versionLabel } from './images.ts';

const cluster = (...history) => ClusterVersion.of({ metadata: { name: 'version' }, status: { history } });
const done = (version) => ({ state: 'Completed', version });
const THREE = 'default=old;4.15.0=middle;4.22.0=new';

test.each([
  [THREE, undefined, 'old'],
  [THREE, cluster(done('4.9.50')), 'old'],
  [THREE, cluster(done('4.15.0')), 'middle'],
  [THREE, cluster(done('4.22.0-rc.1')), 'new'],
  [THREE, cluster(done('5.0.0')), 'new'],
  [THREE, cluster({ state: 'Partial', version: '4.22.1' }, done('4.21.9'), done('4.14.0')), 'middle'],
  [THREE, cluster(done('nightly')), 'old'],
  ['4.15.0=middle;4.22.0=new', cluster(done('4.14.0')), 'middle'],
  ['host:5000/only@sha256:abc', cluster(done('4.22.0')), 'host:5000/only@sha256:abc'],
])('choice %#: of %s', (images, version, expected) => {
  expect(pluginImage(images, version)).toBe(expected);
});

test.each([
  '',
  'a;b',
  '4.22.0=a;4.15.0=b',
  '4.15.0=a;4.15.0=b',
  'default=a;default=b',
  'latest=a',
  'default=',
  'default=a=b',
])('the flag refuses "%s"', (consolePluginImages) => {
  expect(flags.safeParse({ consolePluginImages }).error?.message).toContain('rising order');
});

test.each([
  ['quay.io/a/b:v1.2-pf5', 'v1.2-pf5'],
  ['quay.io/a/b', 'unknown'],
  ['host:5000/b', 'unknown'],
  [`b@sha256:${'f'.repeat(64)}`, 'f'.repeat(63)],
  [`b:${'v'.repeat(62)}-x`, 'v'.repeat(62)],
])('the version label of %s is a valid label', (image, label) => {
  expect(versionLabel(image)).toBe(label);
});

test.each([
  ['4.14.9', 'v1.12.0-community-pf4'],
  ['4.15.0', 'v1.12.0-community-pf5'],
  ['4.21.3', 'v1.12.0-community-pf5'],
  ['4.22.0-rc.1', 'v1.12.0-community'],
  ['5.0.1', 'v1.12.0-community'],
])('by default OpenShift %s gets %s, a tag that NetObserv 1.12.0 names', (version, tag) => {
  expect(versionLabel(pluginImage(flags.parse({}).consolePluginImages, cluster(done(version))))).toBe(tag);
});

test.each([
  ['4.22.1', 'v1.11.3-community', 'v1.12.0-community,'],
  ['4.22.1', 'v2.0.2-community-pf5', 'v1.12.0-community,'],
  ['4.18.3', 'v1.11.4-community', 'v1.12.0-community-pf5,'],
  ['4.18.3', 'v1.11.3-community', undefined],
  ['4.22.1', 'v1.11.4-community', undefined],
  ['4.22.1', 'v1.11.3', undefined],
  ['4.22.1', 'v1.11.3-community@sha256:1234', undefined],
  ['', 'v1.12.0-community', undefined],
])('OpenShift %s with the tag %s is advised to take %s', (version, tag, advice) => {
  const messages = imageUnfit(`plugin:${tag}`, cluster(done(version))).map(({ message }) => message);
  expect(messages).toEqual(advice ? [expect.stringContaining(advice)] : []);
});
