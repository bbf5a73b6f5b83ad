// Sets of machines, short enough for an annotation. All annotations of an object share 256 KiB, so a machine is stored
// as eight characters, whatever its hostname.
import { hash } from 'node:crypto';
import * as z from 'zod';

const ID_LENGTH = 8;
const EACH_ID = new RegExp(`.{${ID_LENGTH}}`, 'g');

/** Stored in clusters, so it must never change. */
export function machineId({ hostname }: { readonly hostname: string }): string {
  return hash('sha256', hostname, 'base64url').slice(0, ID_LENGTH);
}

/** A machine's id, and the name of a set that it is in. */
export type Membership = readonly [id: string, set: string];

/** Equal sets give equal text. */
export function packSets(members: Iterable<Membership>): Record<string, string> {
  const sets = [...Map.groupBy(members, ([, set]) => set)].sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(sets.map(([set, all]) => [set, [...new Set(all.map(([id]) => id))].sort().join('')]));
}

/** Reads what `packSets` wrote. */
export function packedSets(name: z.ZodString | z.ZodISODateTime): z.ZodType<Membership[]> {
  return z
    .record(name, z.string())
    .transform((sets) =>
      Object.entries(sets).flatMap(([set, ids]) => (ids.match(EACH_ID) ?? []).map((id): Membership => [id, set])),
    );
}
