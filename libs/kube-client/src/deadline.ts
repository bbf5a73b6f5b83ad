import { asError } from './errors.ts';

/** Some 24 days. A timer that is set for longer fires at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * Ends a call when its time is up, or when the caller's own signal aborts. A call waits for one thing at a time, so one
 * callback does the job of an `AbortSignal`, which is too dear to make for every request.
 */
export class Deadline {
  /** Why the call must end, once it must. */
  reason: Error | undefined;
  expired = false;
  /** Stops what the call is waiting for. */
  onAbort: ((reason: Error) => void) | undefined;
  readonly #parent: AbortSignal | undefined;
  #timer: NodeJS.Timeout | undefined;
  #endsAt = 0;
  #message = '';

  constructor(ms: number, message: string, parent?: AbortSignal) {
    parent?.throwIfAborted();
    parent?.addEventListener('abort', this.#abort);
    this.#parent = parent;
    this.restart(ms, message);
  }

  get remainingMs(): number {
    return this.#endsAt - performance.now();
  }

  restart(ms: number, message: string): void {
    this.#message = `${message} within ${ms / 1000} s`;
    this.#expireIn(ms);
  }

  /** Stops waiting for work that cannot be cancelled, because others share it. */
  race<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.onAbort = reject;
      if (this.reason) reject(this.reason);
      work.then(resolve, reject);
    });
  }

  /** As `race`, but the time that it takes does not count. */
  excluding<T>(work: Promise<T>): Promise<T> {
    const { remainingMs } = this;
    clearTimeout(this.#timer);
    return this.race(work).finally(() => this.#expireIn(remainingMs));
  }

  clear(): void {
    clearTimeout(this.#timer);
    this.#parent?.removeEventListener('abort', this.#abort);
  }

  #expireIn(ms: number): void {
    clearTimeout(this.#timer);
    this.#endsAt = performance.now() + ms;
    this.#timer = setTimeout(this.#abort, Math.min(Math.max(ms, 0), MAX_TIMER_MS));
  }

  readonly #abort = (): void => {
    if (this.reason) return;
    this.expired = !this.#parent?.aborted;
    this.reason = this.expired ? new Error(this.#message) : asError(this.#parent?.reason);
    this.onAbort?.(this.reason);
  };
}
