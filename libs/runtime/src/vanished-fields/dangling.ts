// Reads what the cache keeps of a resource's `managedFields`: the names of fields that the resource lacks.
import type { FieldSet, Obj } from '@flotilla/kube-client';
import type { Steps } from './field-paths.ts';

/** Of the status, these are only fields that we have written. */
export function danglingIn({ metadata: { managedFields = [] } }: Obj, part: 'spec' | 'status'): Steps[] {
  return managedFields.flatMap(({ fieldsV1 }) => leavesOf(fieldsV1?.[`f:${part}`]));
}

function leavesOf(fields: FieldSet = {}): Steps[] {
  return Object.entries(fields).flatMap(([step, inner]) => {
    const below = leavesOf(inner);
    return (below.length > 0 ? below : [[]]).map((names) => [step.slice(2), ...names]);
  });
}
