import { CacheMiss } from '@flotilla/informers';

/** The values behind `context.once`. They last for one reconcile, so one that no child has stored by then is lost. */
export class OnceValues {
  readonly #values = new Map<string, unknown>();

  get<T>(key: string, make: () => Promise<T>): T {
    const value = this.#values.get(key);
    // A key names one `make`, so what is stored under it has that function's type.
    const wasMade = (stored: unknown): stored is T => stored !== undefined || this.#values.has(key);
    if (wasMade(value)) return value;
    throw new CacheMiss('a generated value', async () => {
      this.#values.set(key, await make());
    });
  }
}
