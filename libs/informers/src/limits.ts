// Every bound on the cache's memory, as a fraction of the heap limit. docs/architecture.md gives them to users.
import { getHeapStatistics } from 'node:v8';

/** Bytes in a mebibyte. */
export const MIB = 2 ** 20;

/** An object that weighs more has a budget apart, so that a few large ones cannot displace many ordinary ones. */
export const LARGE_OBJECT = 32 * 1024;

/** The bytes of a view's value, which is kept only while a plan reads it. */
export const LARGEST_VIEW = 64 * 1024;
/** The same in an index, which keeps one for any object of any tenant. */
export const LARGEST_INDEXED = 8 * 1024;

/** In bytes. A namespace can take two thirds of each of the first four: see `Budget`. */
export interface Limits {
  /** The text of the ordinary objects in the stores. What does not fit is fetched for each reconcile that reads it. */
  readonly ordinaryObjects: number;
  /** The same for large objects. */
  readonly largeObjects: number;
  /** What the small reconciles under way have parsed. It is apart, so that large ones do not make them wait. */
  readonly smallReconciles: number;
  /** What the other reconciles under way have parsed, and small ones that found no room. One that does not fit waits. */
  readonly allReconciles: number;
  /** What one reconcile may parse before it is refused. */
  readonly oneReconcile: number;
  /** What a small reconcile may parse. */
  readonly oneSmallReconcile: number;
  /** The large objects that each other namespace may add to a list across namespaces. */
  readonly listedFromNamespace: number;
  /** One page of a list, unless it has only one object. */
  readonly page: number;
}

/** What the limits add up to, as a fraction of the heap. The rest is for the code, and for garbage. */
const BUDGETED = 0.81;
const MAX_RESERVED = 0.5;

/**
 * The limits for a heap of this many bytes. By default, this process's. `reserved` is the fraction of the heap that the
 * operator has for budgets of its own, and they shrink by as much.
 */
export function limitsFor(heap: number = heapLimit(), reserved = 0): Limits {
  if (!(reserved >= 0 && reserved <= MAX_RESERVED))
    throw new RangeError(`An operator can reserve at most ${MAX_RESERVED} of the heap, not ${reserved}`);
  const part = (fraction: number): number => Math.floor(heap * (1 - reserved / BUDGETED) * fraction);
  return {
    ordinaryObjects: part(1 / 3),
    largeObjects: part(1 / 16),
    smallReconciles: part(1 / 32),
    allReconciles: part(0.3),
    oneReconcile: part(1 / 6),
    oneSmallReconcile: part(1 / 512),
    listedFromNamespace: part(1 / 96),
    page: Math.min(part(1 / 96), 4 * MIB),
  };
}

/** V8's own figure includes the young generation, and is 384 MiB under a flag that ends the process at 192. */
export function heapLimit(): number {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ');
  const mebibytes = Number([...flags.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)].at(-1)?.[1]);
  return mebibytes > 0 ? mebibytes * MIB : getHeapStatistics().heap_size_limit;
}
