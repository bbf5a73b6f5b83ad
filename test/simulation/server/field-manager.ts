// Keeps `metadata.managedFields` through applies and updates. The fields of a status are not tracked.
import type { FieldSet, ManagedFields } from '@flotilla/kube-client';
import { asManifest, fieldsAt, type Manifest } from '../objects.ts';
import { appliedSet, changedSet, isEmpty, merged, pruned, survivingSet, unionOf } from './field-sets.ts';
import { isBuiltIn } from './kinds.ts';
import type { Part } from './structure.ts';

/** An object without its identity and status, which no manager owns. */
function ownable({ apiVersion, kind, metadata, status, ...body }: Manifest): Part {
  const { labels, annotations, ownerReferences, finalizers } = metadata;
  const value = { metadata: { labels, annotations, ownerReferences, finalizers }, ...body };
  return { value, field: '', isTyped: isBuiltIn(apiVersion) };
}

function entry(manager: string, operation: string, { apiVersion }: Manifest, fieldsV1: FieldSet): ManagedFields {
  return { manager, operation, apiVersion, fieldsType: 'FieldsV1', fieldsV1 };
}

function surviving(entries: readonly ManagedFields[], before: Part | undefined, after: Part): ManagedFields[] {
  return entries.flatMap((one) => {
    const fieldsV1 = survivingSet(one.fieldsV1 ?? {}, before, after);
    return fieldsV1 && !isEmpty(fieldsV1) ? { ...one, fieldsV1 } : [];
  });
}

/** A forced apply. */
export function applyAs(manager: string, live: Manifest | undefined, applied: Manifest): Manifest {
  const entries = live?.metadata.managedFields ?? [];
  const own = entries.find((one) => one.manager === manager && one.operation === 'Apply');
  const others = entries.filter((one) => one !== own);
  const [before, wanted] = [live && ownable(live), ownable(applied)];
  const { 'f:metadata': ofMetadata = {}, ...ofBody } = appliedSet(wanted);
  const fields = isEmpty(ofMetadata) ? ofBody : { 'f:metadata': ofMetadata, ...ofBody };
  const owned = others.reduce((all, one) => unionOf(all, one.fieldsV1 ?? {}), fields);
  const value = pruned({ ...wanted, value: merged(before, wanted) }, own?.fieldsV1, owned);
  const managedFields = [
    ...(isEmpty(fields) ? [] : [entry(manager, 'Apply', applied, fields)]),
    ...surviving(others, before, { ...wanted, value }),
  ].sort(byOperationAndManager);
  const { name, namespace } = applied.metadata;
  const metadata = { name, namespace, ...fieldsAt(value, 'metadata'), managedFields };
  return asManifest({ apiVersion: applied.apiVersion, kind: applied.kind, ...fieldsAt(value, ''), metadata });
}

/** A create, an update or a patch, which may set `managedFields` itself. */
export function updateAs(manager: string, live: Manifest | undefined, next: Manifest): Manifest {
  const after = ownable(next);
  const before = live ? ownable(live) : { ...after, value: { metadata: {} } };
  const entries = surviving(next.metadata.managedFields ?? live?.metadata.managedFields ?? [], before, after);
  const changed = changedSet(before, after);
  const own = changed && entries.find((one) => one.manager === manager && one.operation === 'Update');
  const managedFields = [
    ...entries.filter((one) => one !== own),
    ...(changed ? [entry(manager, 'Update', next, unionOf(own?.fieldsV1 ?? {}, changed))] : []),
  ].sort(byOperationAndManager);
  return { ...next, metadata: { ...next.metadata, managedFields } };
}

function byOperationAndManager(a: ManagedFields, b: ManagedFields): number {
  return [a.operation, a.manager].join() < [b.operation, b.manager].join() ? -1 : 1;
}
