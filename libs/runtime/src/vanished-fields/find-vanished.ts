// Tells a field that the server has pruned from one that a user has removed. A missing field has vanished if:
// - the record has it, and the spec has not been edited since;
// - `managedFields` names it, and the record or this version's schema has it;
// - the record has it in a list, the spec has been edited, and the CRD lacks it; or
// - there is no record, and `prunedLists` finds it.
import { valueAt } from '@flotilla/json';
import type { Stored } from '@flotilla/manifests';
import { entriesOf } from '../authoring/conditions.ts';
import { danglingIn } from './dangling.ts';
import * as paths from './field-paths.ts';
import { pathsIn, specGeneration, textOf, type ObservedSpec } from './observed-spec.ts';
import { notedAsVanished } from './stall-note.ts';

/** The functions are called only if the resource alone leaves a doubt. They may throw. */
export interface Evidence {
  readonly resource: Stored;
  readonly last: ObservedSpec | undefined;
  /** This version's schema of the spec. */
  readonly known: unknown;
  /** The cluster's schema of the whole object. */
  served(): unknown;
  /** The parts of the spec, as paths, that are not as they were when its workloads were last written. */
  changedParts(): readonly string[];
}

export interface Finding {
  /** Sorted. A path that ends in `[]` stands for some field of that list's items. */
  readonly vanished: readonly string[];
  /** The record to store if the resource goes on with the spec as it is, and the one to store if it stalls. */
  readonly accepted: ObservedSpec;
  readonly stalled: ObservedSpec;
}

export function findVanished(evidence: Evidence): Finding {
  const { resource, known, last } = evidence;
  const fields = paths.fieldsOf(resource.spec, known);
  const dangling = danglingIn(resource, 'spec');
  const knownDangling = dangling.flatMap((names) => paths.knownPath(known, names) ?? []);
  const accepted = { generation: specGeneration(resource), fields: fields.join(' '), dangling: textOf(knownDangling) };
  const isAsRecorded = last?.fields === accepted.fields && last.vanished === undefined && dangling.length === 0;
  const found = isAsRecorded
    ? []
    : [
        ...stillVanished(evidence, dangling, fields),
        ...missingFromRecord(evidence, dangling),
        ...newlyDangling(evidence, dangling),
        ...(last ? [] : prunedLists(evidence, fields)),
      ];
  const vanished = pathsIn(textOf(found));
  const named = vanished.filter((path) => isNamed(dangling, path));
  const stalled = { ...accepted, dangling: textOf([...knownDangling, ...named]), vanished: textOf(vanished) };
  return { vanished, accepted, stalled };
}

function isNamed(dangling: readonly paths.Steps[], path: string): boolean {
  return dangling.some((names) => paths.overlap(names, paths.stepsOf(path)));
}

/** A write under the older CRD drops a field for good, so neither the right CRD nor an edit of another field is enough. */
function stillVanished(evidence: Evidence, dangling: readonly paths.Steps[], fields: readonly string[]): string[] {
  const { resource, last } = evidence;
  return pathsIn(last ? last.vanished : notedAsVanished(resource)).filter((path) => {
    if (path.endsWith(paths.ITEM)) return changedLists(evidence, fields).includes(path);
    // The name goes when the field is set again, or when its manager applies a manifest without it.
    if (pathsIn(last?.dangling).includes(path)) return isNamed(dangling, path);
    return paths.missingPart(resource.spec, paths.stepsOf(path)) !== undefined;
  });
}

function missingFromRecord(evidence: Evidence, dangling: readonly paths.Steps[]): string[] {
  const { resource, last } = evidence;
  const isEdited = last?.generation !== specGeneration(resource);
  const isTracked = resource.metadata.managedFields !== undefined;
  const wasPruned = (steps: paths.Steps): boolean => {
    if (!isEdited || isNamed(dangling, paths.pathOf(steps))) return true;
    // Whoever removes a field also removes its name. But a list has one name for all that is in it.
    if (isTracked && !steps.includes(paths.ITEM)) return false;
    return !paths.keeps(evidence.served(), ['spec', ...steps]);
  };
  return pathsIn(last?.fields).flatMap((path) => {
    const missing = paths.missingPart(resource.spec, paths.stepsOf(path));
    return missing && wasPruned(missing) ? paths.pathOf(missing) : [];
  });
}

/** A name that this version does not know is passed over, as the original's CRD may have had fields that mean nothing to us. */
function newlyDangling(evidence: Evidence, dangling: readonly paths.Steps[]): string[] {
  const { resource, known, last } = evidence;
  const accountedFor = pathsIn(last?.dangling);
  const hasRun = entriesOf(resource.status).some(({ observedGeneration }) => observedGeneration !== undefined);
  return dangling.flatMap((names) => {
    const path = paths.knownPath(known, names);
    if (path === undefined || accountedFor.includes(path)) return [];
    // A webhook may have taken it from a new resource.
    const wasPruned = hasRun || !paths.keeps(evidence.served(), ['spec', ...names]) || wasStoredPruned(evidence);
    return wasPruned ? path : [];
  });
}

/**
 * With no record, only the workloads tell what was in a list. But they lag behind an edit that left them alone, and
 * before an upgrade every CRD is narrower than ours. So the spec must never have been edited, or the CRD have been one
 * that prunes the record.
 */
function prunedLists(evidence: Evidence, fields: readonly string[]): string[] {
  const { resource, known } = evidence;
  const isUnedited = specGeneration(resource) === 1 && valueAt(resource.status, ['observedGeneration']) === 1;
  const hadOriginalsCrd = danglingIn(resource, 'status').some(([name]) => name === 'observedGeneration');
  return (isUnedited || hadOriginalsCrd ? changedLists(evidence, fields) : []).filter((list) => {
    const steps = paths.stepsOf(list);
    const served = paths.schemaAt(evidence.served(), ['spec', ...steps]);
    return paths.isNarrower(served, paths.schemaAt(known, steps)) || wasStoredPruned(evidence);
  });
}

function changedLists(evidence: Evidence, fields: readonly string[]): string[] {
  const lists = new Set(fields.flatMap((path) => /^.*?\[\]/.exec(path) ?? []));
  const parts = lists.size > 0 ? evidence.changedParts().map(paths.stepsOf) : [];
  return [...lists].filter((list) => parts.some((part) => paths.overlap(part, paths.stepsOf(list))));
}

/** Whether the resource was written under a CRD that lacked fields which today's has. */
function wasStoredPruned(evidence: Evidence): boolean {
  return danglingIn(evidence.resource, 'status').some((names) => paths.keeps(evidence.served(), ['status', ...names]));
}
