import { realpathSync } from 'node:fs';
import { placeOf, type Finding } from '@flotilla/runtime/internal';
import type { Entry } from './repository.ts';
import { STDIN } from './tree.ts';

export const findingOn = (entry: Entry, severity: Finding['severity'], message: string, field?: string): Finding => ({
  severity,
  ...entry.placeOf(field),
  message: `${entry.name}: ${message}`,
});

/** What the API server would refuse. */
export const faultsOf = (entry: Entry): Finding[] =>
  entry.faults.map(({ field, message }) => ({ severity: 'error', ...entry.placeOf(field), message }));

/** Nobody knows which of them would win. */
export function duplicates(entries: readonly Entry[]): Finding[] {
  const named = entries.filter(({ object }) => object);
  return [...Map.groupBy(named, ({ name }) => name).values()].flatMap(([first, ...rest]) =>
    rest.flatMap((entry) =>
      !first || isLinkTo(entry, first)
        ? []
        : findingOn(entry, 'error', `is also defined at ${placeOf(first.placeOf())}`),
    ),
  );
}

const isLinkTo = ({ source: a }: Entry, { source: b }: Entry): boolean =>
  a !== b &&
  ![a, b].some(({ absolute }) => absolute === STDIN) &&
  realpathSync(a.absolute) === realpathSync(b.absolute);
