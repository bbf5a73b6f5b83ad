// The files under the paths that the user has named.
import { existsSync, readdirSync, readlinkSync, realpathSync, statSync, type Dirent } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { readBytes } from '@flotilla/runtime/internal';
import { isKustomization, MAX_BYTES, SourceFile, type Location } from './source-file.ts';

/** Links can make a few folders into millions. */
const MAX_ENTRIES = 500_000;
const NEVER_READ = ['.git', 'node_modules'];
export const STDIN = '<stdin>';

/** A link or a folder that was not followed. */
export interface Closed extends Location {
  readonly reason: string;
  readonly target: string;
}

export class Tree {
  readonly files: SourceFile[] = [];
  /** Those that were named themselves, and standard input. */
  readonly named = new Set<SourceFile>();
  readonly closed: Closed[] = [];
  /** The innermost folder that holds all the paths. Keys start here. */
  readonly top: string;
  stdin: SourceFile | undefined;
  readonly #byPath = new Map<string, SourceFile>();
  readonly #paths: readonly string[];
  readonly #workTrees: readonly (string | undefined)[];
  #entries = 0;
  isExcluded: (location: Location) => boolean = () => false;

  /** Throws if a path does not exist. A copy of `head` that is no git repository ends where that of `head` does. */
  constructor(paths: readonly string[], head?: Tree) {
    // To name a kustomization is to name its folder.
    this.#paths = paths.map((path) => (isKustomization(path) && existsSync(path) ? dirname(path) : path));
    const folders = this.#paths.filter((path) => path !== '-').map(folderAt);
    this.top = folders.reduce(commonFolder, folders[0] ?? process.cwd());
    const headWorkTree = head && head.#workTrees[0];
    const copied = head && headWorkTree !== undefined ? resolve(this.top, relative(head.top, headWorkTree)) : undefined;
    this.#workTrees = folders.map((folder) => workTreeOf(folder) ?? copied);
  }

  /** The real paths of the folders that were named. */
  get folders(): string[] {
    return this.#paths.filter(isFolder).map((path) => realpathSync(path));
  }

  /** Throws if a file that was named is too large, before it has been read whole. */
  async walk(isExcluded: (location: Location) => boolean): Promise<void> {
    this.isExcluded = isExcluded;
    for (const path of this.#paths) {
      if (isFolder(path)) {
        const absolute = realpathSync(path);
        this.#walk(this.#locate(path, absolute), [absolute]);
        continue;
      }
      const bytes = await readBytes(path, MAX_BYTES);
      const location =
        path === '-'
          ? { path: STDIN, absolute: STDIN, key: STDIN }
          : this.#locate(path, join(folderAt(path), basename(path)));
      if (bytes.length > MAX_BYTES) throw new Error(`${location.path}: it is larger than ${MAX_BYTES / 2 ** 20} MiB`);
      if (isExcluded(location)) continue;
      this.named.add(this.#add(location, bytes));
      if (path === '-') this.stdin ??= this.#byPath.get(STDIN);
    }
  }

  /** A file that a kustomization names. It may lie outside the paths. */
  fileAt(absolute: string): SourceFile {
    const shown = isAbsolute(this.#paths[0] ?? '') ? absolute : relative('', absolute);
    const file = this.#byPath.get(absolute) ?? new SourceFile(this.#locate(shown, absolute));
    this.#byPath.set(absolute, file);
    return file;
  }

  /** In a git repository, nothing outside it is read: a pull request must not lead us to the machine's own files. */
  mayRead(real: string): boolean {
    return this.#workTrees.some((workTree) => workTree === undefined || holds(workTree, real));
  }

  #locate(path: string, absolute: string): Location {
    return { path, absolute, key: relative(this.top, absolute).replaceAll(sep, '/') };
  }

  #add(location: Location, bytes?: Buffer): SourceFile {
    const known = this.#byPath.get(location.absolute);
    if (known) return known;
    const file = new SourceFile(location, bytes);
    this.#byPath.set(file.absolute, file);
    this.files.push(file);
    return file;
  }

  /** `way` has the real path of this folder, and of each that led here. */
  #walk(folder: Location, way: readonly string[]): void {
    for (const entry of this.#list(folder)) {
      if (++this.#entries > MAX_ENTRIES) throw new Error(`there are more than ${MAX_ENTRIES} files; use --exclude`);
      const { name } = entry;
      const key = folder.key === '' ? name : `${folder.key}/${name}`;
      const location = { path: join(folder.path, name), absolute: join(folder.absolute, name), key };
      if (NEVER_READ.includes(name) || this.isExcluded(location)) continue;
      const real = entry.isSymbolicLink() ? this.#follow(location, way) : join(way[0] ?? '', name);
      if (real === undefined) continue;
      const stats = entry.isSymbolicLink() ? statSync(real) : entry;
      if (stats.isDirectory()) this.#walk(location, [real, ...way]);
      else if (stats.isFile()) this.#add(location);
    }
  }

  #list(folder: Location): Dirent[] {
    try {
      return readdirSync(folder.absolute, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    } catch {
      // Nothing shows that it is the same in the base.
      this.closed.push({ ...folder, reason: 'a folder that you may not read', target: folder.absolute });
      return [];
    }
  }

  /** A folder is read under each link to it, since two clusters may share it. */
  #follow(link: Location, way: readonly string[]): string | undefined {
    const real = existsSync(link.absolute) ? realpathSync(link.absolute) : undefined;
    if (real !== undefined && way.includes(real)) return undefined;
    const reason =
      real === undefined
        ? 'a link to nothing'
        : !this.mayRead(real)
          ? 'a link out of the repository'
          : way.some((folder) => holds(real, folder)) && 'a link to a folder above it';
    if (!reason) return real;
    const mayBeFolder = real === undefined ? !basename(link.path).includes('.') : isFolder(real);
    if (mayBeFolder || /\.(ya?ml|json)$/i.test(link.path))
      this.closed.push({ ...link, reason, target: readlinkSync(link.absolute) });
    return undefined;
  }
}

export const isFolder = (path: string): boolean => path !== '-' && existsSync(path) && statSync(path).isDirectory();

/** Of absolute paths. A folder holds itself. */
export const holds = (folder: string, path: string): boolean => (path + sep).startsWith(join(folder, sep));

/** The real path of a folder, or of the one that a file is in. */
function folderAt(path: string): string {
  if (!existsSync(path)) throw new Error(`${path}: no such file or folder`);
  return realpathSync(isFolder(path) ? path : dirname(resolve(path)));
}

function commonFolder(a: string, b: string): string {
  return holds(a, b) || a === dirname(a) ? a : commonFolder(dirname(a), b);
}

function workTreeOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return folder === dirname(folder) ? undefined : workTreeOf(dirname(folder));
}
