import { asError } from './errors.ts';

/** Aborts when its time is up, or when the caller's own signal does. */
export class Deadline {
  readonly #controller = new AbortController();
  readonly #parent: AbortSignal | undefined;
  #timer: NodeJS.Timeout | undefined;
  #endsAt = 0;
  #message = '';
  #expired = false;

  constructor(ms: number, message: string, parent?: AbortSignal) {
    parent?.throwIfAborted();
    parent?.addEventListener('abort', this.#follow);
    this.#parent = parent;
    this.restart(ms, message);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get expired(): boolean {
    return this.#expired;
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
    const { signal } = this;
    return new Promise((resolve, reject) => {
      const abandon = (): void => {
        reject(asError(signal.reason));
      };
      if (signal.aborted) abandon();
      signal.addEventListener('abort', abandon);
      void work.then(resolve, reject).then(() => {
        signal.removeEventListener('abort', abandon);
      });
    });
  }

  /** As `race`, but the time that it takes does not count. */
  async excluding<T>(work: Promise<T>): Promise<T> {
    const { remainingMs } = this;
    clearTimeout(this.#timer);
    try {
      return await this.race(work);
    } finally {
      this.#expireIn(remainingMs);
    }
  }

  clear(): void {
    clearTimeout(this.#timer);
    this.#parent?.removeEventListener('abort', this.#follow);
  }

  #expireIn(ms: number): void {
    clearTimeout(this.#timer);
    this.#endsAt = performance.now() + ms;
    this.#timer = setTimeout(
      () => {
        this.#expired = true;
        this.#controller.abort(new Error(this.#message));
      },
      Math.max(ms, 0),
    );
  }

  readonly #follow = (): void => {
    this.#controller.abort(this.#parent?.reason);
  };
}
