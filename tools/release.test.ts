import { expect, test } from 'vitest';
import { releaseOf } from './release.ts';

const versions = (mesh: string) =>
  new Map([
    ['ocm-agent', '1.0.0'],
    ['mesh', mesh],
  ]);

test.each([
  ['v1.0.0', '1.0.0', { version: '1.0.0', operators: ['ocm-agent', 'mesh'], packages: [] }],
  ['ocm-agent-v1.0.0', '2.0.0', { version: '1.0.0', operators: ['ocm-agent'], packages: ['ocm-agent'] }],
  ['mesh-v2.0.0-rc.1', '2.0.0-rc.1', { version: '2.0.0-rc.1', operators: ['mesh'], packages: ['mesh'] }],
])('the tag %s', (tag, mesh, release) => {
  expect(releaseOf(tag, '1.0.0', versions(mesh))).toEqual({ ...release, isPrerelease: tag.endsWith('rc.1') });
});

test.each([
  ['v1.0.0', 'apps/mesh/package.json has 2.0.0'],
  ['v2.0.0', 'but package.json has 1.0.0'],
  ['mesh-v1.0.0', 'apps/mesh/package.json has 2.0.0'],
  ['other-v1.0.0', 'not "other-v1.0.0"'],
  ['latest', 'not "latest"'],
])('the tag %s is refused', (tag, cause) => {
  expect(() => releaseOf(tag, '1.0.0', versions('2.0.0'))).toThrow(cause);
});
