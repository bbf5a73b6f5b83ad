// Which peers last named each machine of a list. Only they can take it off the list without approval.
import { parseJson, type Labels, type Obj } from '@flotilla/runtime';
import * as z from 'zod';
import type { Entry } from './entry.ts';
import { machineId, packedSets, packSets, type Membership } from './machine-sets.ts';

const NAMED_BY = 'flotilla.io/named-by';
/** About 19,000 machines. Past that nothing is recorded, and so every removal needs approval. */
const MAX_BYTES = 150 * 1024;

const stored = packedSets(z.string()).catch([]);

/** The peers of a machine, as `peerId` gives them. None if there is no record of it. */
export type NamedBy = (machine: Entry) => readonly string[];

/** With the uid, since a peer that is made again has not named the machines of the one that was deleted. */
export const peerId = ({ metadata }: Obj): string => `${metadata.name}/${metadata.uid ?? ''}`;
export const peerName = (id: string): string => id.replace(/\/.*/, '');

export function readNamedBy(annotations: Labels | undefined): NamedBy {
  const byMachine = Map.groupBy(stored.parse(parseJson(annotations?.[NAMED_BY] ?? '{}')), ([id]) => id);
  return (machine) => byMachine.get(machineId(machine))?.map(([, peer]) => peer) ?? [];
}

/** A machine that no peer names now keeps the peers that it had. */
export function namedByAnnotation(entries: readonly Entry[], now: NamedBy, before: NamedBy): Labels {
  const members = entries.flatMap((entry) => {
    const peers = now(entry);
    return (peers.length > 0 ? peers : before(entry)).map((peer): Membership => [machineId(entry), peer]);
  });
  const text = JSON.stringify(packSets(members));
  return members.length > 0 && text.length <= MAX_BYTES ? { [NAMED_BY]: text } : {};
}
