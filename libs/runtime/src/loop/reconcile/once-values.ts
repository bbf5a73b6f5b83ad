import { CacheMiss } from '@flotilla/informers';

/**
 * The values behind `context.once` or `context.memo`. They last for one reconcile, so a generated one that no child has
 * stored by then is lost.
 */
export class OnceValues {
  readonly #values = new Map<string, unknown>();

  get<T>(key: string, make: () => T | Promise<T>): T {
    const value = this.#values.get(key);
    // A key names one `make`, so what is stored under it has that function's type.
    const wasMade = (stored: unknown): stored is T => stored !== undefined || this.#values.has(key);
    if (wasMade(value)) return value;
    const made = make();
    if (!(made instanceof Promise)) {
      this.#values.set(key, made);
      return made;
    }
    // A plan may catch the miss, and then nobody awaits this.
    made.catch(() => undefined);
    throw new CacheMiss('a generated value', async () => {
      this.#values.set(key, await made);
    });
  }

  clear(): void {
    this.#values.clear();
  }
}
