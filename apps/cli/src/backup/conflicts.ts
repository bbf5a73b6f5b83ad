import { markOn, Owner } from '@flotilla/owner-refs';
import type { Obj } from '@flotilla/runtime';
import { nameOf } from '@flotilla/runtime/internal';
import { isData, mainKindOf } from './common.ts';
import { isHalfRestored, notedSecrets } from './manifest.ts';
import type { Item } from './survey.ts';

export interface Conflict {
  readonly saved: Obj;
  readonly differs: string;
}

// An operator that is not paused makes a deleted Secret again at once.
const REPLACE_DATA =
  'To replace a Secret or ConfigMap: pause its resource (flotilla pause), delete what differs, restore again, and resume.';
const REPLACE_RESOURCE = 'To replace a resource: delete it, which also deletes what it runs, and restore again.';

/**
 * What a restore leaves alone: the objects that differ, and each resource whose data differs, with the rest of that
 * data. Half of one set of keys would not fit half of another.
 */
export function heldBy(conflicts: readonly Conflict[], objects: readonly Obj[]): Set<Obj> {
  const differing = conflicts.map(({ saved }) => saved);
  const resources = objects.filter(mainKindOf);
  const claims = resources.flatMap((resource) =>
    [new Owner(resource, {}).mark, ...notedSecrets(resource).map(nameOf)].map((key) => ({ key, resource })),
  );
  const claimed = Map.groupBy(claims, ({ key }) => key);
  const usersOf = (data: Obj): Obj[] => {
    const mark = markOn(data);
    const known = [mark ?? '', nameOf(data)].flatMap((key) => claimed.get(key) ?? []).map(({ resource }) => resource);
    if (mark !== undefined || known.length > 0) return known;
    // Nothing says whose it is, so it may be any neighbour's.
    return resources.filter(({ metadata }) => metadata.namespace === data.metadata.namespace);
  };
  const users = new Set(differing.filter(isData).flatMap(usersOf));
  const rest = objects.filter((object) => isData(object) && usersOf(object).some((user) => users.has(user)));
  return new Set([...differing, ...users, ...rest]);
}

export function conflictLines(conflicts: readonly Conflict[], held: readonly Item[]): string[] {
  const absent = held.filter(({ live }) => !live).map(({ saved }) => nameOf(saved));
  return [
    ...conflicts.map(({ saved, differs }) => `${nameOf(saved)} exists, and differs from the backup in ${differs}.`),
    ...(absent.length > 0 ? [`Not restored, as they go with what differs: ${absent.join(', ')}.`] : []),
    ...held.flatMap(({ live }) =>
      live && isHalfRestored(live) ? `${nameOf(live)} stays paused, as its restore did not finish.` : [],
    ),
    ...new Set(conflicts.map(({ saved }) => (isData(saved) ? REPLACE_DATA : REPLACE_RESOURCE))),
  ];
}
