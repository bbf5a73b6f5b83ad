// Commands that are safe to paste, and that go to the cluster which was examined.
import { groupOf, type Obj } from '@flotilla/kube-client';
import { CONNECTION_OPTIONS, type Options } from '../options.ts';

export const quoted = (word: string): string =>
  /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;

/** The arguments that name an object to kubectl. With the group, as several products have a kind Subscription. */
export function target({ apiVersion, kind, metadata: { name, namespace } }: Obj): string[] {
  const type = [kind.toLowerCase(), groupOf(apiVersion)].filter(Boolean).join('.');
  return [`${type}/${name}`, ...(namespace === undefined ? [] : ['-n', namespace])];
}

export class Shell {
  readonly #connection: readonly string[];

  constructor(options: Options) {
    this.#connection = CONNECTION_OPTIONS.flatMap((name) =>
      [options[name] ?? []].flat().map((value) => `--${name}=${value}`),
    );
  }

  kubectl(...args: readonly string[]): string {
    return ['kubectl', ...this.#connection, ...args].map(quoted).join(' ');
  }

  flotilla(...args: readonly string[]): string {
    return ['flotilla', ...args, ...this.#connection].map(quoted).join(' ');
  }

  /** A list is a JSON patch. Begin it with a `test`, so that an index cannot have come to mean another item. */
  patch(object: Obj, patch: object): string {
    const type = Array.isArray(patch) ? 'json' : 'merge';
    return this.kubectl('patch', ...target(object), `--type=${type}`, '-p', JSON.stringify(patch));
  }

  /** Deletes the object, and nothing that it owns. */
  orphan(object: Obj): string {
    return this.kubectl('delete', ...target(object), '--cascade=orphan', '--ignore-not-found');
  }

  /** It overwrites no file. */
  backup(): string {
    return `${this.flotilla('backup', '-A', '--file')} "backup-$(date +%s).yaml"`;
  }
}
