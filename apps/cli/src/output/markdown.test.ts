import { expect, test } from 'vitest';
import { codeBlock, comment } from './markdown.ts';

test('no line can end a code block', () => {
  expect(codeBlock('diff', ['```', 'a\n````\n# b'])).toEqual(['`````diff', '```', 'a ```` # b', '`````']);
});

test('a comment is cut between blocks, and says so', () => {
  const lines = comment(Array(100).fill(['```', 'x'.repeat(1000), '```']));
  expect(lines.join('\n').length).toBeLessThan(65_536);
  expect(lines.slice(-3)).toEqual(['```', '', expect.stringContaining('41 more entries')]);
});
