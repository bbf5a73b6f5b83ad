export interface FairQueueOptions {
  /** How many tasks run at once. */
  readonly limit: number;
  /** How many of those one key may have. */
  readonly limitPerKey: number;
}

/** A task that has run for this long counts against its own key's limit only. */
const HANGING_MS = 2000;

/**
 * Runs tasks a few at a time, with the keys (such as namespaces) taking turns, and each key's tasks in order. Keys whose
 * tasks hang delay the others by seconds, not until a timeout. The backlog has no bound: that is the caller's to keep.
 */
export class FairQueue {
  readonly #options: FairQueueOptions;
  /** In the order of their turns. */
  readonly #waiting = new Map<string, (() => void)[]>();
  readonly #running = new Map<string, number>();
  readonly #counted = new Set<NodeJS.Timeout>();

  constructor(options: FairQueueOptions) {
    this.#options = options;
  }

  /** Settles as `task` does. */
  run<T>(key: string, task: () => Promise<T>): Promise<T> {
    return new Promise((resolve) => {
      const backlog = this.#waiting.get(key) ?? [];
      backlog.push(() => {
        resolve(this.#start(key, task));
      });
      this.#waiting.set(key, backlog);
      this.#dispatch();
    });
  }

  async #start<T>(key: string, task: () => Promise<T>): Promise<T> {
    const stopCounting = (): void => {
      clearTimeout(timer);
      this.#counted.delete(timer);
      this.#dispatch();
    };
    const timer = setTimeout(stopCounting, HANGING_MS);
    this.#counted.add(timer);
    this.#addRunning(key, 1);
    try {
      // In a later microtask, so that a task which throws at once cannot re-enter `#dispatch`.
      return await Promise.resolve().then(task);
    } finally {
      this.#addRunning(key, -1);
      stopCounting();
    }
  }

  #addRunning(key: string, change: number): void {
    const running = (this.#running.get(key) ?? 0) + change;
    if (running > 0) this.#running.set(key, running);
    else this.#running.delete(key);
  }

  #dispatch(): void {
    // A key that is set again goes to the back, where this loop comes to it once more.
    for (const [key, backlog] of this.#waiting) {
      if (this.#counted.size >= this.#options.limit) return;
      if ((this.#running.get(key) ?? 0) >= this.#options.limitPerKey) continue;
      const start = backlog.shift();
      this.#waiting.delete(key);
      if (backlog.length > 0) this.#waiting.set(key, backlog);
      start?.();
    }
  }
}
