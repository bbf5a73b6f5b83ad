// What the check passed over that may bear on our resources, and whether the change touches it.
import type { Place } from '../repository/origins.ts';
import type { Unread } from '../repository/unread.ts';

export interface Suspect extends Omit<Unread, 'files' | 'words'> {
  /** Whether it is worth a word only if it has changed. */
  readonly isQuiet?: boolean;
}

export interface PassedOver extends Place {
  readonly reason: string;
  readonly advice: string;
  /** Undefined without a base. */
  readonly changed: boolean | undefined;
}

/** One has changed if the other side has not as many of its digest. */
export function passedOver(head: readonly Suspect[], base: readonly Suspect[] | undefined): PassedOver[] {
  const entryOf = ({ file, line, reason, advice }: Suspect, changed?: boolean): PassedOver => ({
    file,
    line,
    reason,
    advice,
    changed,
  });
  if (!base) return head.flatMap((one) => (one.isQuiet ? [] : entryOf(one)));
  const [added, lost] = [unmatched(head, base), unmatched(base, head)];
  const lostKeys = new Set(lost.values().map(({ key }) => key));
  const hasChanged = (one: Suspect): boolean => added.has(one) && (!one.mayBeAdded || lostKeys.has(one.key));
  const shown = head.filter((one) => !one.isQuiet || hasChanged(one));
  const editedKeys = new Set(shown.filter(hasChanged).map(({ key }) => key));
  return [
    ...shown.map((one) => entryOf(one, hasChanged(one))),
    ...[...lost].flatMap((one) => (editedKeys.has(one.key) ? [] : entryOf(one, true))),
  ];
}

/** Of equal ones, those that are in the same place on both sides are matched first. */
function unmatched(these: readonly Suspect[], those: readonly Suspect[]): Set<Suspect> {
  const twins = Map.groupBy(those, ({ digest }) => digest());
  return new Set(
    [...Map.groupBy(these, ({ digest }) => digest())].flatMap(([digest, equal]) => {
      const others = twins.get(digest) ?? [];
      const keys = new Set(others.map(({ key }) => key));
      return equal.toSorted((a, b) => Number(keys.has(b.key)) - Number(keys.has(a.key))).slice(others.length);
    }),
  );
}
