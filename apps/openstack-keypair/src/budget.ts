// Bounds the memory that tenants' clouds take together, since each may be a server of the tenant's own making.
import { OpenStackError } from 'openstack-client-ts';

const MiB = 1024 * 1024;
/** A cloud that takes no more than this may pass the limits by the reserve, so large ones cannot crowd it out. */
const SMALL_BYTES = 256 * 1024;
const RESERVE = { namespace: 2 * MiB, total: 12 * MiB };

export interface Limits {
  readonly namespaceMiB: number;
  readonly totalMiB: number;
}

export interface Share {
  /** Throws if the bytes do not fit. A negative number gives bytes back. */
  add(bytes: number): void;
  close(): void;
}

export class Budget {
  readonly #what: string;
  readonly #limits: Limits;
  readonly #namespaces = new Map<string, number>();
  #total = 0;

  constructor(what: string, limits: Limits) {
    this.#what = what;
    this.#limits = limits;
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
    const { namespaceMiB, totalMiB } = this.#limits;
    const reserve = ofCloud <= SMALL_BYTES ? RESERVE : { namespace: 0, total: 0 };
    const refuse = (whose: string, limit: number): never => {
      throw new OpenStackError(
        'unavailable',
        `the ${this.#what} of ${whose} would take more than ${limit} MiB together`,
      );
    };
    if (ofNamespace > namespaceMiB * MiB + reserve.namespace) refuse("this namespace's clouds", namespaceMiB);
    if (total > totalMiB * MiB + reserve.total) refuse('all clouds', totalMiB);
  }
}
