import { describe, expect, test } from 'vitest';
import { loadOperator } from '../generate/project.ts';
import { declaredVersion } from '../workspace.ts';
import { OFFERS } from './offers.ts';
import { ownsCrds } from './operator-bundle.ts';
import { parseRecord, readRecord, recordOf, upgradeObstacles } from './released.ts';

const RECORD = 'npm run with-tools -- node tools/olm/record.ts';
const operators = (await Promise.all(Object.keys(OFFERS).map(loadOperator))).filter(ownsCrds);

describe.for(operators)('$name', (operator) => {
  test('OLM v1 could upgrade from the recorded CRD', () => {
    expect(upgradeObstacles(readRecord(operator), parseRecord(recordOf(operator))), RECORD).toEqual([]);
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
