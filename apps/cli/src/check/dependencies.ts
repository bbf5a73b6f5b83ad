import type { Footprint } from '@flotilla/runtime/internal';
import { kindIn } from '../repository/inputs.ts';

/** Which resources bear on each other: one reads or lists what another writes. All go by `nameOf`. */
export class Dependencies {
  /** By the name of an object, or of a kind. */
  readonly #readers = new Map<string, Set<string>>();
  readonly #writers = new Map<string, Set<string>>();
  readonly #footprints = new Map<string, Footprint[]>();

  add(resource: string, footprint: Footprint): void {
    const note = (index: Map<string, Set<string>>, key: string): void => {
      index.set(key, (index.get(key) ?? new Set<string>()).add(resource));
    };
    for (const key of readBy(footprint)) note(this.#readers, key);
    for (const key of keysOf(footprint.writes)) note(this.#writers, key);
    this.#footprints.set(resource, [...(this.#footprints.get(resource) ?? []), footprint]);
  }

  /** Those that read one of these objects, or would. */
  readersOf(objects: Iterable<string>): string[] {
    return [...keysOf(objects)].flatMap((key) => [...(this.#readers.get(key) ?? [])]);
  }

  /** Those that read what another writes. */
  get dependent(): string[] {
    return [...this.#readers].flatMap(([key, readers]) => {
      const writers = this.#writers.get(key);
      return writers && (readers.size > 1 || !writers.isSubsetOf(readers)) ? [...readers] : [];
    });
  }

  /** These, and all that bear on them or that they bear on, however indirectly. */
  around(resources: Iterable<string>): Set<string> {
    const found = new Set(resources);
    const followed = new Set<Set<string>>();
    const follow = (others: Set<string> | undefined): void => {
      if (!others || followed.has(others)) return;
      followed.add(others);
      for (const other of others) found.add(other);
    };
    for (const resource of found)
      for (const footprint of this.#footprints.get(resource) ?? []) {
        for (const key of readBy(footprint)) follow(this.#writers.get(key));
        for (const key of keysOf(footprint.writes)) follow(this.#readers.get(key));
      }
    return found;
  }
}

const readBy = ({ touches, lists }: Footprint): string[] => [...touches, ...lists];
const keysOf = (objects: Iterable<string>): Set<string> =>
  new Set([...objects].flatMap((name) => [name, kindIn(name)]));
