import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../tools/workspace.ts';
import { PAGES, proseOf, read } from './pages.ts';

/** By GitHub's rules: punctuation goes, spaces turn to dashes, and a repeat gets a number. */
function anchorsOf(text: string): string[] {
  const slugs = [...proseOf(text).matchAll(/^#+ +(.*)$/gm)].map(([, heading]) =>
    heading
      .replace(/\]\(.*?\)/g, '')
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const before = slugs.slice(0, index).filter((other) => other === slug).length;
    return before === 0 ? slug : `${slug}-${before}`;
  });
}

/** Links to other sites are left out: the tests run without a network. */
function linksOf(page: string, text: string) {
  const prose = proseOf(text).replace(/`[^`\n]*`/g, '');
  return [...prose.matchAll(/\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)/gm)]
    .map(([, inline, reference]) => inline ?? reference)
    .filter((link) => !/^[a-z]+:/.test(link))
    .map((link) => {
      const [path, anchor] = decodeURI(link).split('#');
      return { link, anchor, file: path === '' ? page : join(dirname(page), path) };
    });
}

function brokenLinks(page: string, text = read(page)): string[] {
  return linksOf(page, text)
    .filter(({ file, anchor }) => !existsSync(join(root, file)) || (anchor && !anchorsOf(read(file)).includes(anchor)))
    .map(({ link }) => link);
}

test.for(PAGES)('the links of %s lead somewhere', (page) => {
  expect(brokenLinks(page)).toEqual([]);
});

test('a missing file or heading is found', () => {
  const text = '[a](install.md#packages) [b](install.md#nowhere) [c](../nowhere.md) `[d](code)` [e](#nowhere)';
  expect(brokenLinks('docs/flags.md', text)).toEqual(['install.md#nowhere', '../nowhere.md', '#nowhere']);
});

test('links lead from the README to every page of the manual', () => {
  const reached = new Set(['README.md']);
  for (const page of reached) {
    for (const { file } of linksOf(page, read(page))) if (PAGES.includes(file)) reached.add(file);
  }
  expect(PAGES.filter((page) => page.startsWith('docs/') && !reached.has(page))).toEqual([]);
});
