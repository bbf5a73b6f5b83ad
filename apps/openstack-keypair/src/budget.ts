// Bounds the memory that tenants' clouds take together, since each may be a server of the tenant's own making.
import { OpenStackError } from 'openstack-client-ts';

const MiB = 1024 * 1024;
/** A cloud that takes no more than this may pass the limits by the reserve, so large ones cannot crowd it out. */
const SMALL_BYTES = 256 * 1024;

/** In MiB at the default memory limit. */
const LIMITS = {
  replies: { namespace: 20, total: 28 },
  'settings, keypairs and servers': { namespace: 12, total: 36 },
};
const RESERVE = { namespace: 2, total: 12 };

/** What all budgets and their reserves come to at the default memory limit, whose heap is 192 MiB. */
const DEFAULT_MIB = Object.values(LIMITS).reduce((sum, { total }) => sum + total + RESERVE.total, 0);
export const MEMORY_SHARE = DEFAULT_MIB / 192;

export interface Share {
  /** Throws if the bytes do not fit. A negative number gives bytes back. */
  add(bytes: number): void;
  close(): void;
}

export class Budget {
  readonly #what: keyof typeof LIMITS;
  /** The bytes that each MiB of the limits stands for. */
  readonly #unit: number;
  readonly #namespaces = new Map<string, number>();
  #total = 0;

  /** `memory` is the bytes for all budgets together. */
  constructor(what: keyof typeof LIMITS, memory = DEFAULT_MIB * MiB) {
    this.#what = what;
    this.#unit = memory / DEFAULT_MIB;
  }

  /** The share of one cloud. */
  open(namespace: string): Share {
    let held = 0;
    const add = (bytes: number): void => {
      const inNamespace = (this.#namespaces.get(namespace) ?? 0) + bytes;
      if (bytes > 0) this.#check(held + bytes, inNamespace, this.#total + bytes);
      held += bytes;
      this.#total += bytes;
      if (inNamespace > 0) this.#namespaces.set(namespace, inNamespace);
      else this.#namespaces.delete(namespace);
    };
    return { add, close: () => add(-held) };
  }

  #check(ofCloud: number, ofNamespace: number, total: number): void {
    const limits = LIMITS[this.#what];
    const reserve = ofCloud <= SMALL_BYTES ? RESERVE : { namespace: 0, total: 0 };
    const refuse = (whose: string, limit: number): never => {
      const shown = Math.round((limit * this.#unit) / MiB);
      throw new OpenStackError(
        'unavailable',
        `the ${this.#what} of ${whose} would take more than ${shown} MiB together`,
      );
    };
    if (ofNamespace > (limits.namespace + reserve.namespace) * this.#unit)
      refuse("this namespace's clouds", limits.namespace);
    if (total > (limits.total + reserve.total) * this.#unit) refuse('all clouds', limits.total);
  }
}
