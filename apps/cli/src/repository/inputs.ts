import { SECRET_SOURCE_KINDS } from './contents.ts';
import { valuesIn } from './mentions.ts';
import { isKustomization, type SourceFile } from './source-file.ts';

const NAME = /\b(?:name|secretName)["']?\s*:\s*["']?((?:\{\{.*?\}\}|\$\{[^}]*\}|[\w.-])+)/g;
const COMPUTED = /(\{\{.*?\}\}|\$\{[^}]*\})/;

export const CONFIG_KINDS: readonly string[] = ['Secret', 'ConfigMap'];

/** From `nameOf`. */
export const kindIn = (name: string): string => name.slice(0, name.indexOf(' '));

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
      const kind = kindIn(name).toLowerCase();
      this.#names.set(kind, (this.#names.get(kind) ?? new Set<string>()).add(bareName(name)));
    }
  }

  has(name: string): boolean {
    return this.#all.has(name);
  }

  /** `files` are those of one chart, kustomization or template. */
  mayBeIn(files: readonly SourceFile[]): boolean {
    return this.holdersAmong(files).length > 0;
  }

  holdersAmong(files: readonly SourceFile[]): SourceFile[] {
    const candidates = files.filter((file) => kindsMadeBy(file).some((kind) => this.#names.has(kind)));
    if (candidates.length === 0) return [];
    // A kustomization renames a Namespace to its own, and may put something before or after any other name.
    const settings = files.flatMap((file) => (isKustomization(file.path) ? file.text : [])).join('\n');
    const namespaces = settings.match(/(?<=^namespace: *["']?)[\w-]+/gim) ?? [];
    const affix = /^name(prefix|suffix):/im.test(settings) ? '.*' : '';
    let values: Set<string> | undefined;
    const isGiven = (value: string): boolean =>
      (values ??= new Set(files.filter(({ text }) => !text.includes('{{')).flatMap(valuesIn))).has(value);

    return candidates.filter((file) => {
      const written = Array.from(file.text.matchAll(NAME), ([, name = '']) => name);
      return kindsMadeBy(file).some((kind) => {
        const wanted = this.#names.get(kind) ?? new Set<string>();
        return [...new Set([...written, ...(kind === 'namespace' ? namespaces : [])])].some((name) => {
          if (!affix && !COMPUTED.test(name)) return wanted.has(name);
          const pattern = patternFor(name, affix);
          // What a template puts in a name must stand in its files, or any chart would match.
          return wanted.values().some((one) => pattern.exec(one)?.slice(1).every(isGiven));
        });
      });
    });
  }
}

/** In lower case. A SealedSecret makes a Secret. */
export const kindsMadeBy = ({ kinds }: SourceFile): string[] =>
  SECRET_SOURCE_KINDS.some((kind) => kinds.has(kind.toLowerCase())) ? [...kinds, 'secret'] : [...kinds];

/** It captures what templates put in. A variable may have any value. */
function patternFor(name: string, affix: string): RegExp {
  const parts = name
    .split(COMPUTED)
    .map((part) => (part.startsWith('{{') ? '(.+)' : part.startsWith('${') ? '.+' : part.replaceAll('.', '\\.')));
  return new RegExp(`^${affix}${parts.join('').replace(/(\(\.\+\)|\.\+){2,}/g, '$1')}${affix}$`);
}
