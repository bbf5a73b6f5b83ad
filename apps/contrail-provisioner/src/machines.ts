// Works out the entries of one node list. Contrail knows a machine by its hostname, and the provisioner deletes any
// machine that a list stops naming.
import type { Entry } from './entry.ts';
import type { NamedBy } from './named-by.ts';
import type { DataAddresses, Published } from './published.ts';

/** One item of a peer's `status.nodes`. */
export interface Item {
  /** As `peerId` gives it. */
  readonly peer: string;
  readonly address: string | undefined;
  /** Undefined if the pod is missing, or says nothing of its machine. */
  readonly hostname: string | undefined;
  /** The pod has not got far enough for Contrail's operator to annotate it, so its hostname may yet change. */
  readonly isStarting?: boolean;
  readonly asn?: number;
  readonly dataAddress?: string;
}

export interface Machines {
  /** The list, if it may lose `lost`. */
  readonly entries: readonly Entry[];
  /** The published machines that no item stands for, one entry each. */
  readonly lost: readonly Entry[];
  /** The former entry of each machine that keeps its address under a new hostname, by that hostname. */
  readonly renamed: ReadonlyMap<string, Entry>;
  readonly namedBy: NamedBy;
  /** The items that could not be given an entry. */
  readonly unlisted: readonly Item[];
}

/** What `machines` needs of a stored list. */
type Stored = Pick<Published, 'entries' | 'byAddress' | 'byHostname' | 'dataAddresses'>;

export function machines(items: readonly Item[], published: Stored): Machines {
  const current: Entry[] = [];
  const kept: Entry[] = [];
  const unlisted: Item[] = [];
  const peers = new Map<string, Set<string>>();
  for (const item of items) {
    const ipAddress = listedAddress(item, published);
    const { hostname, asn } = item;
    const before = (ipAddress ? published.byAddress.get(ipAddress) : published.byHostname.get(hostname ?? '')) ?? [];
    const mayBeMisnamed = item.isStarting && before.length > 0 && !published.byHostname.has(hostname ?? '');
    const fresh = ipAddress && hostname && !mayBeMisnamed ? { ipAddress, hostname, asn } : undefined;
    if (fresh) current.push(fresh);
    else if (before.length > 0) kept.push(...before);
    else unlisted.push(item);
    for (const { hostname: name } of fresh ? [fresh] : before) {
      peers.set(name, (peers.get(name) ?? new Set<string>()).add(item.peer));
    }
  }
  const entries = sortedSet([...current, ...others(kept, current)]);
  const missing = others(published.entries, entries);
  const renamed = renames(missing, others(entries, published.entries));
  return {
    entries,
    lost: others(missing, [...renamed.values()]),
    renamed,
    namedBy: ({ hostname }) => [...(peers.get(hostname) ?? [])],
    unlisted,
  };
}

/** A new hostname stands for at most one of those that had its address. */
function renames(missing: readonly Entry[], added: readonly Entry[]): Map<string, Entry> {
  const byAddress = Map.groupBy(missing, ({ ipAddress }) => ipAddress);
  return new Map(
    added.flatMap(({ ipAddress, hostname }) => {
      const former = byAddress.get(ipAddress)?.pop();
      return former ? [[hostname, former] as const] : [];
    }),
  );
}

/** The list with every addition and change, and with these of its lost machines. */
export function keeping({ entries }: Machines, lost: readonly Entry[]): readonly Entry[] {
  return lost.length === 0 ? entries : sortedSet(onePerHostname([...entries, ...lost]));
}

/** What to remember with `entries`. That of a machine which only the hold keeps is remembered too. */
export function dataAddresses(items: readonly Item[], entries: readonly Entry[], published: Published): DataAddresses {
  const addresses = new Map(published.dataAddresses);
  for (const item of items) {
    if (item.address) addresses.set(item.address, listedAddress(item, published) ?? item.address);
  }
  const listed = new Set(entries.map(({ ipAddress }) => ipAddress));
  return new Map([...addresses].filter(([own, data]) => own !== data && listed.has(data)));
}

function listedAddress({ address, hostname, isStarting, dataAddress }: Item, published: Stored): string | undefined {
  const remembered = address && (isStarting === true || !hostname) ? published.dataAddresses.get(address) : undefined;
  return dataAddress ?? remembered ?? address;
}

/** Those of `old` whose machines are not in `entries`. */
function others(old: readonly Entry[], entries: readonly Entry[]): Entry[] {
  const present = new Set(entries.map(({ hostname }) => hostname));
  return onePerHostname(old.filter(({ hostname }) => !present.has(hostname)));
}

/** The last of each, which is the one that the provisioner takes. */
function onePerHostname(entries: readonly Entry[]): Entry[] {
  return [...new Map(entries.map((entry) => [entry.hostname, entry])).values()];
}

function sortedSet(entries: readonly Entry[]): Entry[] {
  return entries.toSorted(compare).filter((entry, index, sorted) => {
    const before = sorted[index - 1];
    return !before || compare(before, entry) !== 0;
  });
}

function compare(a: Entry, b: Entry): number {
  if (a.ipAddress !== b.ipAddress) return a.ipAddress < b.ipAddress ? -1 : 1;
  if (a.hostname !== b.hostname) return a.hostname < b.hostname ? -1 : 1;
  return (a.asn ?? 0) - (b.asn ?? 0);
}
