import type { Clock } from '@flotilla/clock';

/** Changes to running resources go ahead of new resources, and both ahead of the work of starting up. */
export const Priority = { changed: 0, added: -50, listed: -100 } as const;
export type Priority = (typeof Priority)[keyof typeof Priority];

export interface Turn {
  readonly queuedMs: number;
  /** Declares that all changes so far are about to be seen, so they need no further turn. */
  caughtUp(): void;
  /** Frees the worker while waiting. The key stays taken. */
  aside<T>(work: Promise<T>): Promise<T>;
}

export interface QueueOptions {
  readonly workers: number;
  readonly clock: Clock;
  /** Never rejects. Resolves to the milliseconds after which the key is due again, if any. */
  work(key: string, turn: Turn): Promise<number | undefined>;
}

/** One worker for a key at a time. Adding a key that is waiting merges with it, and one that is being worked on runs again. */
export class WorkQueue {
  readonly #options: QueueOptions;
  /** For each priority, highest first: its keys in order of arrival, and when they arrived. */
  readonly #waiting = new Map<Priority, Map<string, number>>(
    Object.values(Priority).map((priority) => [priority, new Map()]),
  );
  readonly #active = new Map<string, { readonly since: number; again?: Priority }>();
  readonly #timers = new Map<string, () => void>();
  /** Turns that have come back from `aside`, and go first. */
  readonly #resuming: (() => void)[] = [];
  #busy = 0;
  #open = false;
  #onDrained: (() => void) | undefined;

  constructor(options: QueueOptions) {
    this.#options = options;
  }

  get busy(): number {
    return this.#busy;
  }

  depths(): (readonly [Priority, number])[] {
    return Array.from(this.#waiting, ([priority, keys]) => [priority, keys.size] as const);
  }

  runningMs(): number[] {
    return Array.from(this.#active.values(), ({ since }) => this.#options.clock.now() - since);
  }

  add(key: string, priority: Priority): void {
    const active = this.#active.get(key);
    if (active) {
      if (active.again === undefined || priority > active.again) active.again = priority;
      return;
    }
    let since = this.#options.clock.now();
    for (const [held, keys] of this.#waiting) {
      if (held >= priority && keys.has(key)) return;
      since = keys.get(key) ?? since;
      keys.delete(key);
    }
    this.#waiting.get(priority)?.set(key, since);
    // Whoever adds may be midway through changing the cache that the work reads.
    queueMicrotask(() => {
      this.#dispatch();
    });
  }

  start(): void {
    this.#open = true;
    this.#dispatch();
  }

  /** Starts no more turns, and resolves when those under way have ended. */
  drain(): Promise<void> {
    this.#open = false;
    for (const cancel of this.#timers.values()) cancel();
    this.#timers.clear();
    return this.#active.size === 0 ? Promise.resolve() : new Promise((resolve) => (this.#onDrained = resolve));
  }

  #dispatch(): void {
    while (this.#busy < this.#options.workers) {
      const begin = this.#resuming.shift() ?? this.#nextTurn();
      if (!begin) return;
      this.#busy += 1;
      begin();
    }
  }

  #nextTurn(): (() => void) | undefined {
    if (!this.#open) return undefined;
    for (const keys of this.#waiting.values()) {
      for (const [key, since] of keys) {
        keys.delete(key);
        return () => void this.#run(key, since);
      }
    }
    return undefined;
  }

  async #run(key: string, since: number): Promise<void> {
    const { clock } = this.#options;
    const active: { since: number; again?: Priority } = { since: clock.now() };
    this.#active.set(key, active);
    this.#timers.get(key)?.();
    this.#timers.delete(key);
    const delay = await this.#options.work(key, {
      queuedMs: active.since - since,
      caughtUp: () => (active.again = undefined),
      aside: (work) => this.#aside(work),
    });
    this.#active.delete(key);
    this.#busy -= 1;
    if (active.again !== undefined) this.add(key, active.again);
    else if (delay !== undefined && this.#open) {
      this.#timers.set(
        key,
        clock.after(delay, () => {
          this.add(key, Priority.added);
        }),
      );
    }
    if (this.#active.size === 0) this.#onDrained?.();
    this.#dispatch();
  }

  async #aside<T>(work: Promise<T>): Promise<T> {
    this.#busy -= 1;
    this.#dispatch();
    try {
      return await work;
    } finally {
      await new Promise<void>((resume) => {
        this.#resuming.push(resume);
        this.#dispatch();
      });
    }
  }
}
