// Works out the entries of one node list. Contrail knows a machine by its hostname, and the provisioner deletes any
// machine that a list stops naming.
import type { DataAddresses, Entry, Published } from './published.ts';

/** One item of a peer's `status.nodes`. */
export interface Item {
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
  readonly losesMost: boolean;
  /** How many items could not be given an entry. */
  readonly unlisted: number;
}

export function machines(items: readonly Item[], published: Published): Machines {
  const current: Entry[] = [];
  const kept: Entry[] = [];
  const unlisted: Item[] = [];
  for (const item of items) {
    const ipAddress = listedAddress(item, published);
    const { hostname, asn } = item;
    const before = (ipAddress ? published.byAddress.get(ipAddress) : published.byHostname.get(hostname ?? '')) ?? [];
    const mayBeMisnamed = item.isStarting && before.length > 0 && !published.byHostname.has(hostname ?? '');
    if (ipAddress && hostname && !mayBeMisnamed) current.push({ ipAddress, hostname, asn });
    else if (before.length > 0) kept.push(...before);
    else unlisted.push(item);
  }
  const entries = sortedSet([...current, ...others(kept, current)]);
  const lost = others(published.entries, entries);
  // An item with no address cannot be matched with its entry, so as many entries as that are taken to be theirs.
  if (lost.length <= unlisted.filter(({ address }) => !address).length) {
    return { entries: sortedSet([...entries, ...lost]), lost: [], losesMost: false, unlisted: unlisted.length };
  }
  return { entries, lost, losesMost: lost.length * 2 > published.byHostname.size, unlisted: unlisted.length };
}

/** The list with every addition and change, and no machine lost. */
export function held({ entries, lost }: Machines): Entry[] {
  return sortedSet(onePerHostname([...entries, ...lost]));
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

function listedAddress({ address, hostname, isStarting, dataAddress }: Item, published: Published): string | undefined {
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
