import { describe, expect, test } from 'vitest';
import { declaredVersion } from '../workspace.ts';
import { CRD_OWNERS, readRecord, recordOf, upgradeObstacles } from './released.ts';

const RECORD = 'npm run with-tools -- node tools/olm/record.ts';

describe.for(CRD_OWNERS)('$name', (operator) => {
  test('OLM v1 could upgrade from the recorded CRD', () => {
    expect(upgradeObstacles(readRecord(operator), recordOf(operator)), RECORD).toEqual([]);
  });

  test('the record is of this version, so that it holds what the last release added', () => {
    const releases = new Set(readRecord(operator).map(({ release }) => release));
    expect([...releases], RECORD).toEqual([declaredVersion(operator.name)]);
  });
});

test.each([
  [{ name: { type: 'string' }, more: { type: 'string' } }, []],
  [{ name: { type: 'string', maxLength: 9 } }, [expect.stringMatching(/^a\/v1 name: .*9/)]],
  [{ name: { type: 'string', default: 'x' } }, ['a/v1 name: has another default']],
  [{}, ['a/v1 name: drops it']],
  [undefined, ['a/v1 is gone']],
])('a change to %j has the obstacles %j', (properties, obstacles) => {
  const record = (properties) => [{ release: '1.0.0', api: 'a/v1', schema: { type: 'object', properties } }];
  const after = properties ? record(properties) : [];
  expect(upgradeObstacles(record({ name: { type: 'string' } }), after)).toEqual(obstacles);
});

test.each([{}, { default: 'x' }])('a newly required field with %j is one obstacle', (more) => {
  const properties = { name: { type: 'string', ...more } };
  const record = (required) => [{ release: '1.0.0', api: 'a/v1', schema: { type: 'object', properties, required } }];
  expect(upgradeObstacles(record([]), record(['name']))).toEqual(['a/v1 name: requires it']);
});
