import { CacheMiss, keyOf, Reader, type Cache } from '@flotilla/informers';
import type { Kind, Obj } from '@flotilla/kube-client';
import { isHealthy } from '../authoring/rollout.ts';
import { STAGED_UPDATE, type Phase, type Revision } from './update-record.ts';

/** How many workloads restart first, and how many at a time once those are healthy. */
export interface Stages {
  readonly first: number;
  readonly atOnce: number;
}

/** What the coordinator reads of the cluster. `onChange` is called when either answer may have changed. */
export type StagedWorkloads = (onChange: () => void) => (phase: Phase) => Iterable<Obj>;

/** A resource, as far as the coordinator knows it. */
export interface Claimant {
  wake(): void;
}

export const workloadId = (workload: Obj): string => `${workload.kind} ${keyOf(workload.metadata)}`;

/**
 * Decides which workloads may restart now for a change of the operator's own. They go in batches, and a batch opens only
 * when every workload before it is healthy. Progress is read from labels on the workloads, so a new process carries on
 * where the last one stopped. A shard sees only its own workloads, and so has its own batches.
 */
export class RolloutCoordinator {
  readonly #stages: Stages;
  readonly #list: (phase: Phase) => Iterable<Obj>;
  /** Places taken by reconciles under way, whose writes may not be in the cache yet. */
  readonly #claims = new Map<Claimant, Set<string>>();
  readonly #waiting = new Set<Claimant>();
  readonly #woken = new Set<Claimant>();
  readonly #halted = new Set<Claimant>();
  /** Places left in the open batch. */
  #room = 0;
  #proven = 0;
  #unhealthy: number | undefined;

  constructor(stages: Stages, workloads: StagedWorkloads) {
    this.#stages = stages;
    this.#list = workloads(() => {
      this.#unhealthy = undefined;
      // The cache is midway through a change.
      queueMicrotask(() => {
        this.#wakeNext();
      });
    });
  }

  /** Whether a workload has been updated, or is about to be, and is not healthy yet. May throw `CacheMiss`. */
  get isUnderWay(): boolean {
    return this.#claims.size > 0 || this.#countUnhealthy() > 0;
  }

  /** Takes a place for this workload if there is one. Asking again in the same reconcile takes no second place. */
  claim(claimant: Claimant, workload: Obj): boolean {
    const claimed = this.#claims.get(claimant) ?? new Set<string>();
    if (claimed.has(workloadId(workload))) return true;
    if (this.#places() === 0) return false;
    this.#room -= 1;
    this.#woken.delete(claimant);
    this.#claims.set(claimant, claimed.add(workloadId(workload)));
    return true;
  }

  /** Must follow every reconcile. One that `waits` is woken when there is a place for it. */
  release(claimant: Claimant, { waits = false, halted = false }: { waits?: boolean; halted?: boolean }): void {
    this.#claims.delete(claimant);
    this.#woken.delete(claimant);
    if (waits) this.#waiting.add(claimant);
    else this.#waiting.delete(claimant);
    if (halted) this.#halted.add(claimant);
    else this.#halted.delete(claimant);
    this.#wakeNext();
  }

  #places(): number {
    const { first, atOnce } = this.#stages;
    if (!this.isUnderWay) this.#room = this.#proven < first ? first - this.#proven : atOnce;
    return this.#halted.size > 0 ? 0 : this.#room;
  }

  #countUnhealthy(): number {
    if (this.#unhealthy !== undefined) return this.#unhealthy;
    const started = Array.from(this.#list('started'), (workload) => isHealthy(workload));
    const healthy = started.filter(Boolean).length;
    // Thousands may be done, so they are counted only until there are enough.
    const { first } = this.#stages;
    if (this.#proven < first) this.#proven = healthy + Iterator.from(this.#list('done')).take(first).toArray().length;
    return (this.#unhealthy = started.length - healthy);
  }

  #wakeNext(): void {
    try {
      for (const claimant of this.#waiting) {
        if (this.#woken.size >= this.#places()) return;
        this.#waiting.delete(claimant);
        this.#woken.add(claimant);
        claimant.wake();
      }
    } catch (error) {
      // The list that is missing calls `onChange` when it comes.
      if (!(error instanceof CacheMiss)) throw error;
    }
  }
}

export function stagedWorkloadsIn(cache: Cache, kinds: readonly Kind[], revision: Revision): StagedWorkloads {
  return (onChange) => {
    const readers = { started: new Reader(onChange), done: new Reader(onChange) };
    return (phase) => {
      const labels = { [STAGED_UPDATE]: `${revision.id}.${phase}` };
      try {
        const scans = kinds.map((kind) => cache.scan(readers[phase], kind, { labels }));
        return scans.values().flatMap((workloads) => workloads);
      } finally {
        readers[phase].settle();
      }
    };
  };
}
