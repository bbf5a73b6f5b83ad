// When a node list may lose a machine, and what a person is asked when it may not.
import type { Context, Kind } from '@flotilla/runtime';
import type { History } from './first-release.ts';
import { held, machines, type Item, type Machines } from './machines.ts';
import type { Feed } from './names.ts';
import { isServed } from './peers.ts';
import type { Entry, Published } from './published.ts';

/** The peers of one kind, and the lists that they fill. */
export interface Source {
  readonly kind: Kind;
  readonly feeds: readonly Feed[];
  readonly peers: readonly string[];
  readonly items: readonly Item[];
  /** Names a peer that has not said which machines it has. */
  readonly doubt: string | undefined;
}

export interface Decision {
  /** Absent if the list is not to be written at all. */
  readonly entries?: readonly Entry[];
  /** Why it waits for approval. */
  readonly hold?: string;
}

const MAX_NAMED = 5;

export function decide(source: Source, published: Published, history: History, context: Context): Decision {
  const found = machines(source.items, published);
  return (published.exists ? update : create)(source, found, history, context);
}

function update(source: Source, found: Machines, history: History, context: Context): Decision {
  const { entries, lost, losesMost } = found;
  if (lost.length === 0) return { entries };
  const hold =
    (isServed(source.kind, context) ? undefined : `the kind ${source.kind.kind} is not served`) ??
    source.doubt ??
    (history.restored ? missingPeer(source, history) : undefined) ??
    (losesMost ? 'it would lose more than half of its machines' : undefined);
  if (!hold) return { entries };
  const loses = `${filesOf(source)} would lose ${some(lost)}, which the provisioner would delete from Contrail (held because ${hold})`;
  return context.approve({ id: idOf('remove', source, lost), loses }) ? { entries } : { entries: held(found), hold };
}

/** With the ConfigMap gone, nothing says which machines a provisioner has registered, so any gap could delete one. */
function create(source: Source, { entries, unlisted }: Machines, history: History, context: Context): Decision {
  const noPod = unlisted > 0 ? `a pod of a ${source.kind.kind} is missing or has not started` : undefined;
  const gap = source.doubt ?? missingPeer(source, history) ?? noPod;
  if (!history.released || !gap) return { entries };
  const hold = `its ConfigMap is missing, and ${gap}`;
  const loses = `${filesOf(source)} would be written with ${some(entries)}, and the provisioner would delete any other from Contrail (held because ${hold})`;
  return context.approve({ id: idOf('create', source, entries), loses }) ? { entries } : { hold };
}

function missingPeer({ kind, peers }: Source, history: History): string | undefined {
  const missing = history.peers.find((peer) => peer.startsWith(`${kind.kind}/`) && !peers.includes(peer));
  return missing && `${missing.replace('/', ' ')} does not exist`;
}

const filesOf = ({ feeds }: Source): string => feeds.map((feed) => feed.key()).join(' and ');
const namesOf = (entries: readonly Entry[]): string[] => entries.map(({ hostname }) => hostname).sort();

function idOf(verb: string, { kind }: Source, entries: readonly Entry[]): string {
  return JSON.stringify([verb, kind.kind, namesOf(entries)]);
}

/** Short enough to leave room for the token in a condition's message, whatever the hostnames. */
function some(entries: readonly Entry[]): string {
  if (entries.length === 0) return 'no machine';
  const names = namesOf(entries)
    .slice(0, MAX_NAMED)
    .map((name) => name.slice(0, 63));
  const more = entries.length > MAX_NAMED ? ` and ${entries.length - MAX_NAMED} more` : '';
  return `the machine${entries.length > 1 ? 's' : ''} ${names.join(', ')}${more}`;
}
