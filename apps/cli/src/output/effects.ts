// What a change does to one object, as `check` and `diff` report it.
import { nameOfDifference, type Difference } from '@flotilla/runtime/internal';
import { code } from './markdown.ts';
import { counted } from './words.ts';

/** Worst first. */
export const EFFECTS = ['delete', 'restart', 'create', 'change'] as const;
export type Effect = (typeof EFFECTS)[number];

export interface Change extends Difference {
  /** Where its cluster's files are, if a repository has those of several. */
  readonly folder?: string;
}

export const titleOf = (change: Change): string =>
  `${nameOfDifference(change)}${change.folder === undefined ? '' : ` (in ${change.folder})`}`;

export function effectOf({ verb, restarts }: Difference): Effect {
  if (verb === 'create' || verb === 'delete') return verb;
  if (restarts.length > 0) return 'restart';
  return verb === 'replace' ? 'delete' : 'change';
}

export const worstFirst = <T extends Difference>(differences: readonly T[]): T[] =>
  differences.toSorted((a, b) => EFFECTS.indexOf(effectOf(a)) - EFFECTS.indexOf(effectOf(b)));

/** Why it restarts, or what is lost with it. */
export function conditionOn(difference: Difference): string | undefined {
  const effect = effectOf(difference);
  if (effect === 'restart') return difference.restarts.join('; ');
  if (effect === 'delete' && ['Secret', 'PersistentVolumeClaim'].includes(difference.kind)) return 'its data is lost';
  return difference.verb === 'replace' ? 'it is then made again' : undefined;
}

export function summaryOf(differences: readonly Difference[]): string {
  if (differences.length === 0) return 'No object would change.';
  const count = (effect: Effect): number => differences.filter((one) => effectOf(one) === effect).length;
  return `It would delete ${counted(count('delete'), 'object')}, restart ${counted(count('restart'), 'workload')}, create ${count('create')} and change ${count('change')}.`;
}

export function bulletOf(difference: Change): string {
  const condition = conditionOn(difference);
  return `- **${effectOf(difference)}** ${code(titleOf(difference))}${condition ? `: ${code(condition)}` : ''}`;
}

export function jsonOf(difference: Change): object {
  const { kind, namespace, name, owner, folder, restarts } = difference;
  const effect = effectOf(difference);
  return { effect, kind, namespace, name, owner, folder, causes: effect === 'restart' ? restarts : undefined };
}
