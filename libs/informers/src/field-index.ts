import { hash } from '@flotilla/json';
import type { Obj } from '@flotilla/kube-client';
import { parse, type Cached, type Entry } from './entry.ts';

/** The value that an object is looked up by. It must be pure, and the same function each time. */
export type Field = (object: Obj) => string | undefined;

/** Remembers a field of each version of an object, so that a lookup parses only what has changed and what matches. */
export class FieldIndex {
  /** Digests, since this is outside every budget and a value may be of any length. */
  readonly #digests = new WeakMap<Field, WeakMap<Cached, string>>();

  /** A test that is false only for an entry whose field is known to have another value. */
  mayMatch(field: Field, value: string): (entry: Entry) => boolean {
    const digests = this.#digests.get(field) ?? new WeakMap<Cached, string>();
    this.#digests.set(field, digests);
    const wanted = hash(value);
    return (entry) => {
      if (entry.form !== 'cached' || !entry.hasBody) return true;
      const digest = digests.get(entry) ?? hash(field(parse(entry)));
      digests.set(entry, digest);
      return digest === wanted;
    };
  }
}
