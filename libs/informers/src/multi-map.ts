/** A map from keys to sets of values. Most keys have one value, which then costs no Set. */
export class MultiMap<Value extends string | { readonly wake: unknown }> {
  readonly #map = new Map<string, Value | Set<Value>>();

  get size(): number {
    return this.#map.size;
  }

  has(key: string): boolean {
    return this.#map.has(key);
  }

  /** A copy, so the map may change while the caller goes through it. */
  get(key: string): Value[] {
    const held = this.#map.get(key);
    if (held === undefined) return [];
    return held instanceof Set ? [...held] : [held];
  }

  add(key: string, value: Value): void {
    const held = this.#map.get(key);
    if (held instanceof Set) held.add(value);
    else this.#map.set(key, held === undefined || held === value ? value : new Set([held, value]));
  }

  delete(key: string, value: Value): void {
    const held = this.#map.get(key);
    if (held === value || (held instanceof Set && held.delete(value) && held.size === 0)) this.#map.delete(key);
  }
}
