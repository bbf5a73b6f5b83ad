// Which fields a spec had when it was last reconciled. The record is a key of the `Ready` condition: every release's CRD
// keeps unknown keys there, while an older one would prune a field of the status along with those that it tells of.
import { valueAt } from '@flotilla/json';
import type { Stored } from '@flotilla/manifests';
import * as z from 'zod';
import { entriesOf } from '../authoring/conditions.ts';

/** Each text holds paths, with spaces between them. */
const schema = z.object({
  generation: z.int(),
  fields: z.string(),
  /** Fields that `managedFields` named though the spec lacked them, and that have been accounted for. */
  dangling: z.string().optional(),
  /** Fields that the resource is stalled for. */
  vanished: z.string().optional(),
});
export type ObservedSpec = z.output<typeof schema>;

/** Anyone who may write the status can write the record. A real one is bounded by the schema. */
const MAX_PATHS = 1000;

export const pathsIn = (text: string | undefined): string[] => (text ? text.split(' ', MAX_PATHS) : []);
export const textOf = (paths: readonly string[]): string | undefined =>
  [...new Set(paths)].sort().join(' ') || undefined;

/** Undefined if there is none, or someone has spoiled it. */
export function observedSpecOf({ status }: Stored): ObservedSpec | undefined {
  const holder = entriesOf(status).find(({ observedSpec }) => observedSpec !== undefined);
  return holder && schema.safeParse(holder.observedSpec).data;
}

/** Whether the stored status shows a CRD that keeps the record. Under any other it would differ for ever. */
export function canStoreRecord(resource: Stored): boolean {
  return valueAt(resource.status, ['observedGeneration']) !== undefined || observedSpecOf(resource) !== undefined;
}

/** The generation without the step that a deletion adds, so that it changes only with an edit. */
export function specGeneration({ metadata: { generation = 1, deletionTimestamp } }: Stored): number {
  return deletionTimestamp ? generation - 1 : generation;
}
