/** A key may hold this many times what it leaves free. At 2, a key that is alone gets two thirds of the capacity. */
const HELD_TO_FREE = 2;

/**
 * An amount, such as bytes of memory, that keys (namespaces) share. The more a key holds, the more it must leave free,
 * so one that holds little still finds room after others have taken all they can. Network switches share their buffers
 * by the same rule, as "dynamic thresholds". Nothing is ever taken back: the holder must `release` it.
 */
export class Budget {
  readonly #held = new Map<string, number>();
  readonly #waiting = new Set<() => void>();
  #free: number;

  constructor(capacity: number) {
    this.#free = capacity;
  }

  /** Takes the whole amount, or nothing. */
  tryTake(key: string, amount: number): boolean {
    const held = (this.#held.get(key) ?? 0) + amount;
    if (held > HELD_TO_FREE * (this.#free - amount)) return false;
    this.#held.set(key, held);
    this.#free -= amount;
    return true;
  }

  /**
   * Waits until the amount can be taken. It must be at most two thirds of the capacity. Release what you hold first,
   * or two callers can wait for each other.
   */
  take(key: string, amount: number): Promise<void> {
    return new Promise((resolve) => {
      const attempt = (): void => {
        if (!this.tryTake(key, amount)) return;
        this.#waiting.delete(attempt);
        resolve();
      };
      this.#waiting.add(attempt);
      attempt();
    });
  }

  release(key: string, amount: number): void {
    const held = (this.#held.get(key) ?? 0) - amount;
    if (held > 0) this.#held.set(key, held);
    else this.#held.delete(key);
    this.#free += amount;
    for (const attempt of this.#waiting) attempt();
  }
}
