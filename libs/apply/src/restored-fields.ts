// A restore tool becomes the manager of every field, ours and other people's alike. This tells them apart again.
import { isRecord, valueAt } from '@flotilla/json';
import { groupOf, type FieldSet, type Obj } from '@flotilla/kube-client';
import type { Owner } from '@flotilla/owner-refs';
import { fieldsAt } from './field-sets.ts';
import type { Wanted } from './wanted.ts';

type Path = readonly string[];

/**
 * The fields of a restored object that someone may have added: labels, annotations, a Secret's keys and `immutable`.
 * Nothing records who did, so each counts as an addition unless it is wanted, or its name shows it to be ours.
 */
export function additionsIn(restored: FieldSet, live: Obj, { lasting, ownKeys }: Wanted, owner: Owner): Path[] {
  const prefixes = ['flotilla.io', ...(owner.resource ? [groupOf(owner.resource.apiVersion)] : [])];
  const hasOurPrefix = (key: string): boolean => prefixes.some((prefix) => key.startsWith(`${prefix}/`));
  const isOurKey = (key: string): boolean => valueAt(live, ['immutable']) !== true && (ownKeys?.test(key) ?? false);
  const others = (path: Path, isOurs: (key: string) => boolean): Path[] => {
    const values = valueAt(live, path);
    return Object.keys(isRecord(values) ? values : {}).flatMap((key) => (isOurs(key) ? [] : [[...path, key]]));
  };
  return [
    ...others(['metadata', 'labels'], hasOurPrefix),
    ...others(['metadata', 'annotations'], hasOurPrefix),
    ...(live.kind === 'Secret' ? [...others(['data'], isOurKey), ['type']] : []),
    ['immutable'],
  ]
    .filter((path) => fieldsAt(restored, path) && valueAt(lasting, path) === undefined)
    .map((path) => path.map((key) => `f:${key}`));
}
