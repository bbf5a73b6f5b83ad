/** A map that forgets each value some time after its last use. */
export class Recent<T> {
  readonly #idleMs: number;
  readonly #now: () => number;
  readonly #onForget: ((value: T) => void) | undefined;
  /** The least recently used comes first. */
  readonly #entries = new Map<string, { readonly value: T; readonly usedAt: number }>();

  constructor(idleMs: number, now: () => number, onForget?: (value: T) => void) {
    this.#idleMs = idleMs;
    this.#now = now;
    this.#onForget = onForget;
  }

  get(key: string): T | undefined {
    const entry = this.#entries.get(key);
    if (entry) this.set(key, entry.value);
    this.#forgetIdle();
    return entry?.value;
  }

  set(key: string, value: T): void {
    this.#entries.delete(key);
    this.#entries.set(key, { value, usedAt: this.#now() });
  }

  /** The value under the key, which is made if there is none. */
  use(key: string, make: () => T): T {
    const value = this.get(key) ?? make();
    this.set(key, value);
    return value;
  }

  #forgetIdle(): void {
    for (const [key, { value, usedAt }] of this.#entries) {
      if (this.#now() < usedAt + this.#idleMs) return;
      this.#entries.delete(key);
      this.#onForget?.(value);
    }
  }
}
