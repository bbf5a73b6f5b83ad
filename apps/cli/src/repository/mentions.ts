// What files may hold, as far as a search of their text can tell. It errs towards yes.
import { groupOf } from '@flotilla/kube-client';
import { OPERATORS } from '../operators.ts';
import type { SourceFile } from './source-file.ts';

const APIS = OPERATORS.flatMap(({ apis }) => apis);
const KINDS = new Set(APIS.map(({ kind }) => kind.toLowerCase()));
const GROUPS = [...new Set(APIS.map(({ apiVersion }) => `${groupOf(apiVersion)}/`))];
/** The charts put this on an operator's Deployment. */
const OPERATOR = /part-of["']?\s*:\s*["']?flotilla\b/;
/** An escape of a letter, with which a kind could be spelt so that no search finds it. */
const ESCAPE = /\\(x|u00|U000000)[4-7][\da-f]/i;

/** One of our kinds, or the Deployment of one of our operators. */
export function mentionsOurs(file: SourceFile): boolean {
  if (!file.kinds.isDisjointFrom(KINDS)) return true;
  const { text } = file;
  return GROUPS.some((group) => text.includes(`${group}v`)) || OPERATOR.test(text);
}

/** Parsing is exact but slow, so it is kept for these. */
export const isWorthParsing = (file: SourceFile): boolean => mentionsOurs(file) || ESCAPE.test(file.text);

/** The objects that our resources depend on, by `nameOf`. */
export class Inputs {
  readonly #names: ReadonlySet<string>;
  /** By name alone, their kinds in lower case. */
  readonly #kinds = new Map<string, Set<string>>();
  readonly #allKinds = new Set<string>();
  readonly #named = new Map<SourceFile, readonly string[]>();

  constructor(names: ReadonlySet<string>) {
    this.#names = names;
    for (const one of names) {
      const [, kind = '', name = ''] = /^(\S+) (?:[^/]*\/)?(.*)$/.exec(one.toLowerCase()) ?? [];
      this.#kinds.set(name, (this.#kinds.get(name) ?? new Set<string>()).add(kind));
      this.#allKinds.add(kind);
    }
  }

  has(name: string): boolean {
    return this.#names.has(name);
  }

  hasKind(kind: string): boolean {
    return this.#allKinds.has(kind.toLowerCase());
  }

  /** In any namespace. */
  hasNamed(kind: string, name: string): boolean {
    return this.#kinds.get(name.toLowerCase())?.has(kind.toLowerCase()) ?? false;
  }

  /** Whether the files, between them, have both the kind and the name of one. */
  mayBeIn(files: readonly SourceFile[]): boolean {
    const kinds = new Set(files.flatMap((file) => [...file.kinds.intersection(this.#allKinds)]));
    return kinds.size > 0 && files.some((file) => this.#kindsNamedIn(file).some((kind) => kinds.has(kind)));
  }

  #kindsNamedIn(file: SourceFile): readonly string[] {
    const known = this.#named.get(file);
    if (known) return known;
    const words = new Set(file.text.match(/[\w.-]+/g));
    const kinds = [...new Set(words.values().flatMap((word) => this.#kinds.get(word) ?? []))];
    this.#named.set(file, kinds);
    return kinds;
  }
}
