import { isKustomization } from './kustomizations.ts';
import { valuesIn } from './mentions.ts';
import type { SourceFile } from './source-file.ts';

const NAME = /\bname["']?\s*:\s*["']?((?:\{\{.*?\}\}|\$\{[^}]*\}|[\w.-])+)/g;
const COMPUTED = /(\{\{.*?\}\}|\$\{[^}]*\})/;

/** Without its kind and namespace, from `nameOf`. */
export const bareName = (name: string): string => name.replace(/^\S+ (.*\/)?/, '');

/** The objects that our resources depend on, and which files may hold one, as far as a search of their text can tell. */
export class Inputs {
  readonly #all: ReadonlySet<string>;
  /** By kind in lower case, in any namespace. */
  readonly #names = new Map<string, Set<string>>();

  /** By `nameOf`. */
  constructor(names: Iterable<string>) {
    this.#all = new Set(names);
    for (const name of this.#all) {
      const kind = name.slice(0, name.indexOf(' ')).toLowerCase();
      this.#names.set(kind, (this.#names.get(kind) ?? new Set<string>()).add(bareName(name)));
    }
  }

  has(name: string): boolean {
    return this.#all.has(name);
  }

  /** `files` are those of one chart, kustomization or template. */
  mayBeIn(files: readonly SourceFile[]): boolean {
    const settings = (): string => files.flatMap(({ path, text }) => (isKustomization(path) ? text : [])).join('\n');
    return files.some((file) =>
      file.kinds.values().some((kind) => {
        const wanted = this.#names.get(kind);
        if (!wanted) return false;
        const written = Array.from(file.text.matchAll(NAME), ([, name = '']) => name);
        // A kustomization renames a Namespace to its own, and may put something before or after any other name.
        const renamed = kind === 'namespace' ? (settings().match(/(?<=^namespace: *["']?)[\w-]+/gim) ?? []) : [];
        const affix = /^name(prefix|suffix):/im.test(settings()) ? '.*' : '';
        return [...new Set([...written, ...renamed])].some((name) =>
          affix || COMPUTED.test(name) ? mayComeTo(name, affix, wanted, files) : wanted.has(name),
        );
      }),
    );
  }
}

/** A variable may have any value. What a template puts in a name must stand in its files, or any chart would match. */
function mayComeTo(name: string, affix: string, wanted: ReadonlySet<string>, files: readonly SourceFile[]): boolean {
  const parts = name
    .split(COMPUTED)
    .map((part) => (part.startsWith('{{') ? '(.+)' : part.startsWith('${') ? '.+' : part.replaceAll('.', '\\.')));
  const pattern = new RegExp(`^${affix}${parts.join('').replace(/(\(\.\+\)|\.\+){2,}/g, '$1')}${affix}$`);
  const isGiven = (value: string): boolean =>
    files.some((file) => !file.text.includes('{{') && valuesIn(file).includes(value));
  return wanted.values().some((one) => pattern.exec(one)?.slice(1).every(isGiven));
}
