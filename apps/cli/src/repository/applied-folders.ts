// Finds the folders that an applier's paths name, in the head or the base.
import { posix, sep } from 'node:path';
import type { Applier } from './appliers.ts';
import { isWithin, withParents } from './source-file.ts';
import type { Tree } from './tree.ts';

export class AppliedFolders {
  readonly #folders: ReadonlySet<string>;
  readonly #top: string;
  readonly #known = new Map<Applier, readonly string[]>();

  constructor(head: Tree, base: Tree | undefined) {
    const folders = new Set([head, base].flatMap((tree) => tree?.files.map(({ folder }) => folder) ?? []));
    this.#folders = new Set([...folders].flatMap(withParents));
    this.#top = head.top.replaceAll(sep, '/');
  }

  /** By their keys. */
  of(applier: Applier): readonly string[] {
    const folders = this.#known.get(applier) ?? applier.paths.flatMap((path) => this.#find(path, applier.isRelative));
    this.#known.set(applier, folders);
    return folders;
  }

  /** `path: .` is common in the Applications of other repositories, so it is not taken to hold every subfolder. */
  applies(applier: Applier, folder: string): boolean {
    return this.of(applier).some(
      (one) => one === folder || (applier.isRecursive && one !== '' && isWithin(folder, one)),
    );
  }

  /** The keys that a path from the top of the repository may have, since `-f` may have named a subfolder. */
  keysOf(path: string): string[] {
    const steps = path.split('/');
    const shortened = steps.flatMap((_, index) =>
      this.#top.endsWith(`/${steps.slice(0, index + 1).join('/')}`) ? steps.slice(index + 1).join('/') : [],
    );
    return [path, ...shortened];
  }

  #find(path: string, isRelative: boolean): string[] {
    const matching = (key: string): string[] =>
      key.includes('*')
        ? [...this.#folders].filter((one) => posix.matchesGlob(one, key))
        : this.#folders.has(key)
          ? [key]
          : [];
    const found = this.keysOf(path)
      .map(matching)
      .find(({ length }) => length > 0);
    return found ?? (isRelative ? matching(`**/${path}`) : []);
  }
}
