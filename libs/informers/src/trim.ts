import { isRecord } from '@flotilla/json';
import type { ManagedFields, Obj } from '@flotilla/kube-client';
import { danglingFields } from './dangling-fields.ts';
import type { Scope } from './scope.ts';

/** On a Secret, this annotation holds the data. */
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const ANNOTATIONS = 'metadata.annotations';

/** What a cache keeps of an object. The resourceVersion is left out, so that equal content gives equal JSON. */
export function trim(object: Obj, scope: Scope, manager: string, withBody: boolean): object {
  const { apiVersion, kind, metadata } = object;
  const { fields } = scope.kind;
  const kept = {
    apiVersion,
    kind,
    metadata: {
      ...metadata,
      resourceVersion: undefined,
      annotations: trimAnnotations(metadata.annotations, scope.written ? undefined : fields),
      managedFields: trimManagedFields(object, scope, manager),
    },
  };
  if (!withBody) return kept;
  if (!fields) return { ...object, ...kept };
  const paths = fields.filter((field) => !field.startsWith('metadata')).map((field) => field.split('.'));
  return { ...pick({ ...object }, paths), ...kept };
}

function trimAnnotations(
  annotations: Obj['metadata']['annotations'],
  fields: readonly string[] | undefined,
): object | undefined {
  const picked = (key: string): boolean =>
    !fields || fields.includes(ANNOTATIONS) || fields.includes(`${ANNOTATIONS}.${key}`);
  const entries = Object.entries(annotations ?? {}).filter(([key]) => key !== LAST_APPLIED && picked(key));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function trimManagedFields(object: Obj, scope: Scope, manager: string): ManagedFields[] | undefined {
  if (scope.written) return object.metadata.managedFields?.map((entry) => trimEntry(entry, manager));
  return scope.isResource ? danglingFields(object, manager) : undefined;
}

/** Our own fields tell whether a child has drifted. Of other managers, the names are enough. */
function trimEntry({ manager, operation, subresource, time, fieldsV1 }: ManagedFields, ours: string): ManagedFields {
  return manager === ours && operation === 'Apply'
    ? { manager, operation, fieldsV1 }
    : { manager, operation, subresource, time };
}

function pick(record: Record<string, unknown>, paths: readonly string[][]): Record<string, unknown> {
  const picked: Record<string, unknown> = {};
  for (const [key, group] of Map.groupBy(paths, ([first = '']) => first)) {
    const value = record[key];
    const rest = group.map((path) => path.slice(1));
    picked[key] = isRecord(value) && rest.every((path) => path.length > 0) ? pick(value, rest) : value;
  }
  return picked;
}
