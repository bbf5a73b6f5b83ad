// Pages that repeat what the code says, held against that code.
import { existsSync, globSync } from 'node:fs';
import * as runtime from '@flotilla/runtime';
import * as kinds from '@flotilla/runtime/kinds';
import { describe, expect, test } from 'vitest';
import { OPERATORS } from '../../tools/generate/project.ts';
import { declaredVersion } from '../../tools/workspace.ts';
import { attempt, root, run } from '../harness/index.ts';
import { blocksOf, PAGES, read } from './pages.ts';

const missingFrom = (page: string, names: string[]) => names.filter((name) => !read(page).includes(`\`${name}\``));
const sourceIn = (folder: string) =>
  globSync(`${folder}/**/*.ts`, { cwd: root, exclude: ['**/*.test.ts', '**/fixtures.ts'] })
    .map(read)
    .join('');

function reasonsIn(folder: string): string[] {
  const found = sourceIn(folder).matchAll(/(?:\b(?:reconciling|waiting|stalled)\)?\(\s*|reason: )'([A-Z]\w+)'/g);
  return [...new Set(Array.from(found, ([, reason]) => reason))];
}

test('troubleshooting.md has every reason that the runtime gives', () => {
  expect(reasonsIn('libs/runtime/src')).toContain('RollingOut');
  expect(missingFrom('docs/troubleshooting.md', reasonsIn('libs/runtime/src'))).toEqual([]);
});

test("the archives and images that commands name are of today's version", () => {
  const named = [
    ...PAGES.map(read)
      .join('')
      .matchAll(/\bflotilla(?:-[a-z-]+)?[-:](\d+\.\d+\.\d+)/g),
  ];
  const outdated = named.filter(
    ([name, version]) => version !== declaredVersion(OPERATORS.find((one) => name.includes(one))),
  );
  expect(named).not.toEqual([]);
  expect(outdated.map(([name]) => name)).toEqual([]);
});

describe.for(OPERATORS)('%s', (name) => {
  test('the guide has every reason of its own, and says how to uninstall', () => {
    const own = missingFrom('docs/troubleshooting.md', reasonsIn(`apps/${name}/src`));
    expect(missingFrom(`docs/${name}/guide.md`, own)).toEqual([]);
    expect(read(`docs/${name}/guide.md`)).toMatch(/^## Uninstall.*finalizer/ms);
  });

  test.runIf(existsSync(`${root}/apps/${name}/src/original.ts`))(
    'its take-over starts with preflight, and ends with the way back',
    () => {
      const [section] = /^## Taking over$.*?(?=^## )/ms.exec(read(`docs/${name}/guide.md`));
      expect(/```sh\n(.*?)```/s.exec(section)[1]).toContain(`flotilla preflight ${name}`);
      const steps = [/\.\.\/migrating\.md/, /^helm install .*/m, /Going back/];
      expect(steps.filter((step) => !step.test(section))).toEqual([]);
    },
  );
});

test("the runtime's README names every export", () => {
  expect(missingFrom('libs/runtime/README.md', [...Object.keys(runtime), ...Object.keys(kinds)])).toEqual([]);
});

test('every command is valid shell, and names scripts and files that exist', async () => {
  const commands = PAGES.flatMap((page) => blocksOf(page, 'sh')).join('\n');
  await run('sh', ['-n'], { input: commands });
  const { scripts } = JSON.parse(read('package.json'));
  expect(
    Array.from(commands.matchAll(/npm run (?:-s )?([\w:-]+)/g), ([, name]) => name).filter((name) => !scripts[name]),
  ).toEqual([]);
  const paths = Array.from(commands.matchAll(/(?<= )(?:apps|charts|test|tools)\/[\w./-]+/g), ([path]) => path);
  expect(paths.filter((path) => globSync(path, { cwd: root }).length === 0)).toEqual([]);
});

describe('writing-an-operator.md', () => {
  const page = 'docs/writing-an-operator.md';
  const lines = (text: string) =>
    text
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean);

  test('its code is that of test/database, whole and in order', () => {
    const files = ['operator.ts', 'main.ts', 'fleet.ts', 'operator.test.ts'].map((file) =>
      read(`test/database/${file}`),
    );
    expect(lines(blocksOf(page, 'ts').join(''))).toEqual(lines(files.join('')));
  });

  test('its render command prints the four children', async () => {
    const command = blocksOf(page, 'sh').find((block) => block.includes(' render '));
    const { code, stdout } = await attempt('sh', ['-c', command], { cwd: `${root}/test/database` });
    const rendered = Array.from(stdout.matchAll(/^kind: (\w+)/gm), ([, kind]) => kind);
    expect([code, rendered.sort()]).toEqual([0, ['PersistentVolumeClaim', 'Secret', 'Service', 'StatefulSet']]);
  });
});
