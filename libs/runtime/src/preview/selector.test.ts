import { expect, test } from 'vitest';
import { isSelected } from './selector.ts';

test.for([
  ['', true],
  ['a.io/shard', true],
  ['!a.io/shard', false],
  ['!other', true],
  ['a.io/shard==east', true],
  ['a.io/shard=west', false],
  ['a.io/shard != east', false],
  ['other!=east', true],
  ['a.io/shard in (west, east),!other', true],
  ['a.io/shard notin (west,east)', false],
  ['other notin (east), empty=', true],
  ['plugin', false],
])('"%s" selects it: %s', ([selector, expected]) => {
  expect(isSelected(selector, { 'a.io/shard': 'east', empty: '' })).toBe(expected);
});
