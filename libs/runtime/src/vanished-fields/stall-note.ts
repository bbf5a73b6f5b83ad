// The fields that a resource is stalled for, in an annotation. A backup that is made meanwhile lacks them too, and a
// restore drops the status, so this is all that tells the restored resource from one that never had them.
import type { Stored } from '@flotilla/manifests';
import { VANISHED_FIELDS } from '../authoring/annotations.ts';
import type { Patched } from '../authoring/plan.ts';
import { observedSpecOf, type ObservedSpec } from './observed-spec.ts';

export const notedAsVanished = ({ metadata }: Stored): string | undefined => metadata.annotations?.[VANISHED_FIELDS];

/** Brings the note up to date, but only after the status: a patch drops the fields, and the record must be stored by then. */
export function stallNotePatch(resource: Stored, wanted: ObservedSpec | undefined): Patched | undefined {
  const stored = observedSpecOf(resource);
  if (!stored || !wanted || stored.vanished !== wanted.vanished) return undefined;
  if (stored.vanished === notedAsVanished(resource)) return undefined;
  return { patch: resource, merge: { metadata: { annotations: { [VANISHED_FIELDS]: stored.vanished ?? null } } } };
}
