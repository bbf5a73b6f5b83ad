import { Reader } from '@flotilla/informers';
import type { Context, Problem, Sample } from '../authoring/plan.ts';

/** Repairs of one child that go through at once. Beyond them, each waits twice as long as the last, up to a minute. */
const FREE_REPAIRS = 5;
const LONGEST_HOLD_MS = 60_000;
const TRUCE_MS = 2 * LONGEST_HOLD_MS;

/** Stands in until a reconcile has ended, so that a resource does not count as ready before it has been looked at. */
export const UNEXAMINED: Pick<Problem, 'state' | 'reason'> = { state: 'reconciling', reason: 'Progressing' };

/** What the server said to a write. It holds while neither the write nor the object changes. */
interface Verdict {
  readonly about: string;
  /** Undefined if the write was stored, though not in the form that was sent. */
  readonly refusal?: Problem;
}

/**
 * What is remembered of one resource between reconciles. None of it is needed for correctness: it only spares the
 * cluster repeated requests. The maps are made on first use, as few resources ever need them.
 */
export class Memory {
  readonly reader: Reader;
  /** The uid and generation that `failedCall` belongs to. */
  incarnation = '';
  failures = 0;
  unreadableSince: number | undefined;
  failedCall: (NonNullable<Context['failed']> & { readonly count: number; readonly retryAt: number }) | undefined;
  gauges: readonly Sample[] | undefined;
  /** The worst problem that the last reconcile ended with. */
  problem: Pick<Problem, 'state' | 'reason'> | undefined = UNEXAMINED;
  #lost: Set<string> | undefined;
  #repairs: Map<string, { readonly count: number; readonly at: number }> | undefined;
  #verdicts: Map<string, Verdict> | undefined;

  constructor(wake: () => void) {
    this.reader = new Reader((lost) => {
      if (lost !== undefined) (this.#lost ??= new Set()).add(lost);
      wake();
    });
  }

  /** Whether someone else has deleted this child. */
  hasLost(child: string): boolean {
    return this.#lost?.has(child) ?? false;
  }

  /** Drops what is known of children that the plan no longer names. */
  retain(isNamed: (child: string) => boolean): void {
    for (const known of [this.#lost, this.#repairs, this.#verdicts]) {
      for (const child of known?.keys() ?? []) if (!isNamed(child)) known?.delete(child);
    }
  }

  /** When this child may next be repaired, if another writer keeps undoing the repairs. */
  repairHeldUntil(child: string): number | undefined {
    const last = this.#repairs?.get(child);
    if (!last || last.count <= FREE_REPAIRS) return undefined;
    return last.at + Math.min(1000 * 2 ** (last.count - FREE_REPAIRS - 1), LONGEST_HOLD_MS);
  }

  repaired(child: string, now: number): void {
    const last = this.#repairs?.get(child);
    const count = last && now - last.at < TRUCE_MS ? last.count + 1 : 1;
    (this.#repairs ??= new Map()).set(child, { count, at: now });
    this.#lost?.delete(child);
  }

  verdictOn(child: string, about: string): Verdict | undefined {
    const verdict = this.#verdicts?.get(child);
    return verdict?.about === about ? verdict : undefined;
  }

  heard(child: string, verdict: Verdict): void {
    (this.#verdicts ??= new Map()).set(child, verdict);
  }
}
