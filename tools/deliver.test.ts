import { globSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { deliver } from './deliver.ts';
import { scratchFolder } from './local/processes.ts';

function folderWith(...files: string[]): string {
  const folder = scratchFolder();
  for (const file of files) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), '');
  }
  return folder;
}

const filesIn = (cwd: string) => globSync('**/*.*', { cwd }).sort();
const PACKAGES = ['bundles/a/image.txt', 'catalog/image.txt', 'charts/a-2.tgz', 'images.txt'];

test('the output is made if it is missing', () => {
  const output = join(scratchFolder(), 'new/packages');
  expect(deliver(folderWith(...PACKAGES), output).sort()).toEqual(['bundles/a', 'catalog']);
  expect(filesIn(output)).toEqual(PACKAGES);
});

test("a second run replaces an image's folder, and removes nothing else", () => {
  const kept = ['bundles/b/image.txt', 'charts/a-1.tgz', 'mine.txt'];
  const output = folderWith('bundles/a/image.txt', 'bundles/a/stale.yaml', ...kept);
  deliver(folderWith(...PACKAGES), output);
  expect(filesIn(output)).toEqual([...PACKAGES, ...kept].sort());
});

test("a user's folder of the same name stops it before any change", () => {
  const before = ['bundles/a/image.txt', 'bundles/a/stale.yaml', 'catalog/mine.yaml'];
  const output = folderWith(...before);
  expect(() => deliver(folderWith(...PACKAGES), output)).toThrow(/catalog would be replaced/);
  expect(filesIn(output)).toEqual(before);
});
