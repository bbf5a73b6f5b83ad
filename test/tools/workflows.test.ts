import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseDocument, visit } from 'yaml';
import { attempt, root } from '../harness/index.ts';

test('actionlint finds nothing in the workflows', async () => {
  const workflows = globSync('.github/workflows/*', { cwd: root });
  expect(workflows).not.toEqual([]);
  expect(await attempt('actionlint', workflows, { cwd: root })).toEqual({ code: 0, stdout: '', stderr: '' });
});

/** Each `uses` of another repository, with its comment. */
function actionsIn(text: string): string[] {
  const found: string[] = [];
  visit(parseDocument(text), {
    Pair(_, { key, value }) {
      if (key.value === 'uses' && !value.value.startsWith('./')) found.push(`${value.value} #${value.comment ?? ''}`);
    },
  });
  return found;
}

const unpinned = (actions: string[]) => actions.filter((one) => !/^[\w./-]+@[\da-f]{40} # v\d+\.\d+\.\d+$/.test(one));

test('every action is pinned by commit, with its version in a comment', () => {
  const files = globSync('.github/**/*.{yaml,yml}', { cwd: root });
  const actions = files.flatMap((file) => actionsIn(readFileSync(join(root, file), 'utf8')));
  expect(actions).not.toEqual([]);
  expect(unpinned(actions)).toEqual([]);
});

test.each(['- uses: a/b@v5 # v5.0.0', `- uses: a/b@${'0'.repeat(40)}`, '- { "uses": a/b@main }'])(
  '`%s` does not count as pinned',
  (step) => expect(unpinned(actionsIn(step))).toHaveLength(1),
);
