import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { attempt, root, scratchFolder } from '../harness/index.ts';

const passing = `test('passes', () => {});`;

test.each([
  ['passing tests', [passing, passing], '2 passed, 0 failed'],
  ['a failing test', [`${passing} test('fails', () => expect(1).toBe(2));`], '1 passed, 1 failed'],
  ['broken files', [passing, 'no syntax', `beforeAll(() => missing()); ${passing}`], '1 passed, 2 failed'],
  ['a stray error', [`test('leaks', () => void Promise.reject(new Error()));`], '1 passed, 1 failed'],
  ['no tests', [], '0 passed, 1 failed'],
])('the closing line and the exit code count %s', async (_, files, line) => {
  const folder = scratchFolder();
  for (const [index, content] of files.entries()) writeFileSync(join(folder, `${index}.test.js`), content);
  const args = ['tools/tasks/test.ts', `--root=${folder}`, '--globals'];
  const { code, stdout } = await attempt(process.execPath, args, { cwd: root, env: { GITHUB_ACTIONS: undefined } });
  expect(stdout.trimEnd().split('\n').at(-1)).toBe(line);
  const failures = stdout.split('\n').filter((each) => each.startsWith('Failed: '));
  expect(line).toContain(`${failures.length} failed`);
  if (files.join('').includes('fails')) expect(failures[0]).toMatch(/0\.test\.js > fails: .*expected 1 to be 2/);
  expect(code).toBe(line.endsWith(' 0 failed') ? 0 : 1);
});
