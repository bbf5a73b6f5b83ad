import { existsSync, realpathSync } from 'node:fs';
import { posix, relative, resolve, sep } from 'node:path';
import type { Location } from './source-file.ts';
import { holds, type Tree } from './tree.ts';

/**
 * What `--exclude` leaves out of each tree. A pattern is a path as the user would type it, or one from the top of the
 * tree. Without a `/`, it is a name at any depth. One tree may be checked out inside another, and is then no part of it.
 */
export function exclusions(patterns: readonly string[], tree: Tree, all: readonly Tree[]): (at: Location) => boolean {
  const here = realpathSync('.');
  const globs = patterns.flatMap((typed) => {
    const pattern = typed.replaceAll(sep, '/').replace(/\/+$/, '');
    const absolute = existsSync(pattern) ? realpathSync(pattern) : resolve(here, pattern);
    const fromTops = all.filter(({ top }) => holds(top, absolute)).map(({ top }) => relative(top, absolute));
    const fromTop = pattern.includes('/') ? posix.normalize(pattern).replace(/^\//, '') : `**/${pattern}`;
    return [fromTop, ...fromTops.map((path) => path.replaceAll(sep, '/'))].map(withoutDots);
  });
  const own = tree.folders;
  const nested = all.flatMap(({ folders }) => folders).filter((folder) => !own.includes(folder));
  const matches = (key: string): boolean =>
    globs.some((glob) => key === glob || posix.matchesGlob(key, glob) || posix.matchesGlob(key, `${glob}/**`));
  return ({ absolute, key }) => nested.includes(absolute) || matches(withoutDots(key));
}

/** A glob's `*` passes over names that start with a dot, where that of `.gitignore` does not. */
const withoutDots = (path: string): string => path.replace(/(^|\/)\.(?=[^./])/g, '$1\u0001.');
