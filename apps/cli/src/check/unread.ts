// What the check passed over that may bear on our resources, and whether the change touches it.
import { hash } from '@flotilla/json';
import { mentionsOurs, type Inputs } from '../repository/mentions.ts';
import type { Place } from '../repository/origins.ts';
import type { Entry, Repository, Unread } from '../repository/repository.ts';
import { isWithin } from '../repository/source-file.ts';
import { hasStandIn } from '../repository/variables.ts';
import { textAt } from '../repository/wrappers.ts';

export interface PassedOver extends Place {
  readonly reason: string;
  readonly advice: string;
  /** Undefined without a base. */
  readonly changed: boolean | undefined;
}

interface Candidate extends Omit<Unread, 'files'> {
  readonly matters: () => boolean;
  /** Worth a word only if it has changed. */
  readonly isQuiet?: boolean;
}

const ADVICE = [
  [/^without a value/, 'Give the value with --set NAME=VALUE, or in the environment'],
  [/^one of several/, "Check each cluster's folders by themselves"],
  [/^encrypted/, 'Run "sops --decrypt" on it before and after the change, and give the results to --base and -f'],
] as const;
const OTHERWISE = 'Only a cluster can tell what it does: see "flotilla diff"';

/** `unjudged` has the head's objects that could be read, and yet not judged. */
export function passedOver(
  head: Repository,
  base: Repository | undefined,
  inputs: Inputs,
  unjudged: ReadonlyMap<Entry, string>,
): PassedOver[] {
  const sides = [head, ...(base ? [base] : [])];
  const reasons = new Map([...unjudged].map(([entry, reason]) => [idOf(entry), reason]));
  const holders = sides.flatMap(({ entries, unread }) => [
    ...new Set(entries.filter(({ isResource }) => isResource).map(({ source }) => source.folder)),
    ...unread.filter(({ files }) => files?.some(mentionsOurs)).map(({ key }) => key),
  ]);
  const [after = [], before = []] = sides.map((side) => [
    ...filesIn(side, inputs),
    ...objectsIn(side, inputs, reasons),
    ...appliersIn(side, holders),
  ]);

  const keys = new Set([...after, ...before].flatMap(({ key, matters }) => (matters() ? key : [])));
  const [next, old] = [Map.groupBy(after, ({ key }) => key), Map.groupBy(before, ({ key }) => key)];
  return [...keys].flatMap((key) => {
    const digests = (side: typeof old): string => hash(new Set(side.get(key)?.map(({ digest }) => digest())));
    const changed = base && digests(old) !== digests(next);
    const [{ file, line, reason, advice, isQuiet } = { file: '', reason: '', advice: '' }] =
      next.get(key) ?? old.get(key) ?? [];
    // A new one takes nothing away, and what it applies has been read.
    return isQuiet && !(changed && old.has(key)) ? [] : { file, line, reason, advice, changed };
  });
}

const idOf = ({ name, source }: Entry): string => `${name} in ${source.key}`;

const filesIn = ({ unread, remoteBases }: Repository, inputs: Inputs): Candidate[] =>
  [...unread, ...remoteBases].map(({ files, ...rest }) => ({
    ...rest,
    matters: () => !files || files.some(mentionsOurs) || inputs.mayBeIn(files),
  }));

function objectsIn({ entries }: Repository, inputs: Inputs, reasons: ReadonlyMap<string, string>): Candidate[] {
  return entries.flatMap((entry) => {
    const reason = entry.unread ?? (reasons.size > 0 ? reasons.get(idOf(entry)) : undefined);
    if (reason === undefined) return [];
    const [name = '', namespace] = ['metadata.name', 'metadata.namespace'].map((path) => textAt(entry.value, path));
    // Whatever applies it may give it a namespace, and SOPS may have encrypted its name too.
    const mayBeInput = name.startsWith('ENC[')
      ? inputs.hasKind(entry.kind)
      : (namespace === undefined || hasStandIn(namespace)) &&
        inputs.hasNamed(entry.kind, entry.name.replace(/^\S+ (.*\/)?/, ''));
    const matters = entry.isResource || entry.unread === undefined || inputs.has(entry.name) || mayBeInput;
    if (!matters) return [];
    return {
      ...entry.placeOf(),
      key: idOf(entry),
      reason: `${entry.name}, ${reason}`,
      advice: ADVICE.find(([start]) => start.test(reason))?.[1] ?? OTHERWISE,
      digest: () => hash(entry.value),
      matters: () => true,
    };
  });
}

const appliersIn = ({ appliers }: Repository, holders: readonly string[]): Candidate[] =>
  appliers.map(({ name, line, folders, installsOperator, digest, source }) => ({
    file: source.path,
    line,
    key: `${name} for ${folders.join()}`,
    reason: `${name}, which says how ${installsOperator ? 'an operator is installed' : 'our resources are applied'}`,
    advice: OTHERWISE,
    digest: () => digest,
    matters: () => installsOperator || folders.some((folder) => holders.some((one) => isWithin(one, folder))),
    isQuiet: true,
  }));
