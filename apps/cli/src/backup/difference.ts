// Whether an object that is already there is the one in the backup.
import { hash, isRecord, valueAt } from '@flotilla/json';
import { APPLIED_HASH, isPaused, OWNER, someOf, type Obj, type Stored } from '@flotilla/runtime';
import { Namespace } from '@flotilla/runtime/kinds';
import { conditionsOf } from '../cluster/state.ts';
import { OPERATORS } from '../operators.ts';
import { isData, mainKindOf } from './common.ts';
import { descendsFrom, notedSecrets } from './manifest.ts';
import { hasStatus, isWhole, missingRecords } from './records.ts';

/** `newer` has been changed since by whoever looks after it, as when a certificate is renewed. */
export type Verdict = 'same' | 'newer' | { readonly differs: string };

const MANAGERS = OPERATORS.map(({ name }) => `flotilla-${name}`);

/** It names fields, and never shows a value. Labels and annotations do not count. */
export function verdictOn(saved: Stored, live: Stored): Verdict {
  if (Namespace.is(saved)) return 'same';
  return isData(saved) ? onData(saved, live) : onResource(saved, live);
}

function changedKeys(saved: Obj, live: Obj, field: string): string[] {
  const [before, after] = [valueAt(saved, [field]), valueAt(live, [field])];
  const keys = Object.keys({ ...(isRecord(before) && before), ...(isRecord(after) && after) });
  return keys.filter((key) => hash(valueAt(before, [key])) !== hash(valueAt(after, [key])));
}

function onData(saved: Obj, live: Obj): Verdict {
  if (valueAt(saved, ['type']) !== valueAt(live, ['type'])) return { differs: 'type' };
  const changed = ['data', 'binaryData'].flatMap((field) => changedKeys(saved, live, field).map((key) => [field, key]));
  if (changed.length === 0) return 'same';
  const unexplained = changed.filter((path) => !descendsFrom(live, saved) || !isKeepersChange(path, saved, live));
  return unexplained.length === 0 ? 'newer' : { differs: someOf(unexplained.map((path) => path.join('.'))) };
}

/** An operator keeps its own children. Any other Secret may have a keeper that we do not know, such as cert-manager. */
function isKeepersChange(path: readonly string[], saved: Obj, { metadata, ...body }: Obj): boolean {
  const { annotations, managedFields = [] } = metadata;
  // A key that is gone has no manager, but the operator's hash covers the keys that it applies.
  if (valueAt(body, path) === undefined)
    return annotations?.[APPLIED_HASH] !== saved.metadata.annotations?.[APPLIED_HASH];
  const steps = path.map((step) => `f:${step}`);
  return managedFields
    .filter(({ fieldsV1 }) => valueAt(fieldsV1, steps) !== undefined)
    .some(({ manager = '' }) => (annotations?.[OWNER] ? MANAGERS.includes(manager) : !manager.startsWith('kubectl')));
}

function onResource(saved: Stored, live: Stored): Verdict {
  const isDescendant = descendsFrom(live, saved);
  // A spec that nobody has edited may still have gained the defaults of this cluster's CRD.
  const edited = isDescendant && live.metadata.generation === 1 ? [] : changedKeys(saved, live, 'spec');
  if (edited.length > 0) return { differs: someOf(edited.map((key) => `spec.${key}`)) };
  if (!mainKindOf(saved)) {
    if (!hasStatus(saved) || !hasStatus(live) || hash(saved.status) === hash(live.status)) return 'same';
    return isDescendant ? 'newer' : { differs: 'status' };
  }
  if (isWhole(saved, live)) return 'same';
  // A manifest that was applied too early has gone on without the records, and may have a key under another name.
  const hasGoneOn = conditionsOf(live).length > 0 && !isPaused(live);
  const records = hasGoneOn ? Object.keys(missingRecords(saved, live)) : [];
  if (records.length > 0) return { differs: someOf(records.map((field) => `status.${field}`)) };
  const namesIn = (resource: Obj): string[] => notedSecrets(resource).map(({ metadata }) => metadata.name);
  const before = namesIn(saved);
  const others = before.length === 0 ? [] : namesIn(live).filter((name) => !before.includes(name));
  return others.length === 0 ? 'same' : { differs: `its generated Secrets (${someOf(others)})` };
}
