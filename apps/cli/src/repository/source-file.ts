import { hash, randomUUID } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { basename, posix } from 'node:path';

/** Room for the largest CRDs, and for a `kind: List` of thousands. */
export const MAX_BYTES = 64 * 2 ** 20;
/** Larger files are read again each time, so that memory does not follow the size of a repository. */
const KEPT_BYTES = 64 * 2 ** 10;

const KIND = /\bkind\\?["']?\s*[:=]\s*\\?["']?(\w+)|\b(secret|configMap)Generator\b/gi;

export const KUSTOMIZATIONS = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
export const isKustomization = (path: string): boolean => KUSTOMIZATIONS.includes(basename(path));

export interface Location {
  /** As the user would type it. */
  readonly path: string;
  readonly absolute: string;
  /** Its path within what was named, with `/`. A file has the same key in the base as in the head. */
  readonly key: string;
}

/** A file that is read only if it is needed, and can be searched without being parsed. */
export class SourceFile implements Location {
  readonly path: string;
  readonly absolute: string;
  readonly key: string;
  #bytes: Buffer | undefined;
  #digest: string | undefined;
  #kinds: ReadonlySet<string> | undefined;

  constructor({ path, absolute, key }: Location, bytes?: Buffer) {
    this.path = path;
    this.absolute = absolute;
    this.key = key;
    this.#bytes = bytes;
  }

  get folder(): string {
    return folderOf(this.key);
  }

  /** Undefined if it is too large, or may not be read. */
  get bytes(): Buffer | undefined {
    if (this.#bytes) return this.#bytes;
    try {
      const stats = statSync(this.absolute);
      if (!stats.isFile() || stats.size > MAX_BYTES) return undefined;
      const bytes = readFileSync(this.absolute);
      if (bytes.length <= KEPT_BYTES) this.#bytes = bytes;
      return bytes;
    } catch {
      return undefined;
    }
  }

  /** For searching alone. Without its zero bytes, UTF-16 can be searched too. */
  get text(): string {
    return this.bytes?.toString('latin1').replaceAll('\0', '') ?? '';
  }

  /** What cannot be read equals nothing else. */
  get digest(): string {
    return (this.#digest ??= hash('sha256', this.bytes ?? randomUUID()));
  }

  /** In lower case, the kinds that it seems to hold or to generate. */
  get kinds(): ReadonlySet<string> {
    return (this.#kinds ??= new Set(
      this.text.matchAll(KIND).map(([, kind, generated]) => (kind ?? generated ?? '').toLowerCase()),
    ));
  }
}

/** The top folder's key is empty. */
export const folderOf = (key: string): string => posix.dirname(key).replace(/^\.$/, '');

/** Of keys. A folder is within itself. */
export const isWithin = (key: string, folder: string): boolean =>
  folder === '' || key === folder || key.startsWith(`${folder}/`);

/** Of a folder's key: itself first, and the top last. */
export const withParents = (folder: string): string[] =>
  folder === '' ? [''] : [folder, ...withParents(folderOf(folder))];
