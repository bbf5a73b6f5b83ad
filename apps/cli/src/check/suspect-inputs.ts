// Files and objects that may hold one of our resources or an input of one, and that no plan was given.
import { resolve } from 'node:path';
import { hash } from '@flotilla/json';
import { ADVICE } from '../repository/advice.ts';
import type { AppliedFolders } from '../repository/applied-folders.ts';
import type { Applier } from '../repository/appliers.ts';
import { bareName, CONFIG_KINDS, kindIn, type Inputs } from '../repository/inputs.ts';
import { mentionsOurs, valuesIn, wordsIn } from '../repository/mentions.ts';
import { idOf, type Entry, type Repository } from '../repository/repository.ts';
import { isKustomization, folderOf, type SourceFile } from '../repository/source-file.ts';
import { digestOf, type Unread } from '../repository/unread.ts';
import { hasStandIn, patternOf } from '../repository/variables.ts';
import { clusterFolder } from './folders.ts';
import type { Review } from './review.ts';
import type { Suspect } from './unread.ts';

export const holdsOurs = ({ files }: Unread): boolean => files?.some(mentionsOurs) ?? false;

/** By `nameOf` without a namespace, whatever the resources that could not be planned, and our charts, may name. */
export function guessedInputs({ entries, unread, appliers }: Repository, folders: AppliedFolders): string[] {
  const ours = unread.filter(holdsOurs);
  const isOurChart = (applier: Applier): boolean =>
    applier.installsOperator || ours.some(({ key }) => folders.applies(applier, folderOf(key)));
  const words = [
    ...entries.flatMap(({ isResource, object, value }) => (isResource && !object ? wordsIn(value) : [])),
    ...ours.flatMap(({ words, files = [] }) => words ?? files.flatMap(valuesIn)),
    ...appliers.flatMap(({ applier }) =>
      applier.valuesFrom.length > 0 && isOurChart(applier) ? applier.valuesFrom : [],
    ),
  ];
  return [...new Set(words)].flatMap((word) => [...CONFIG_KINDS, 'Namespace'].map((kind) => `${kind} ${word}`));
}

/** `alsoWanted` are files that matter for another reason. */
export function suspectFiles(side: Repository, inputs: Inputs, alsoWanted: ReadonlySet<SourceFile>): Suspect[] {
  return [...side.unread, ...side.remoteBases].flatMap(({ files, ...unread }) => {
    // An error has said it already.
    const isQuiet = side.findings.some(({ file, message }) => file === unread.file && message === unread.reason);
    if (!files || files.some((file) => mentionsOurs(file) || alsoWanted.has(file))) return { ...unread, isQuiet };
    const holders = inputs.holdersAmong(files);
    if (holders.length === 0) return [];
    return {
      ...unread,
      isQuiet,
      ...(isKustomization(unread.file) && { digest: () => digestOfInputs(holders, files) }),
    };
  });
}

/** Of a kustomization that has only inputs of ours: their files, what generators read, and what renames them. */
function digestOfInputs(holders: readonly SourceFile[], files: readonly SourceFile[]): string {
  const data = files.filter(({ path }) => !/\.(ya?ml|json)$/i.test(path));
  const renames = files.map((file) => (isKustomization(file.path) ? file.text.match(/^name\w+:.*/gim) : null));
  return hash([digestOf([...holders, ...data]), renames.filter(Boolean)]);
}

export function suspectObjects(side: Repository, reviews: readonly Review[], guesses: ReadonlySet<string>): Suspect[] {
  const used = new Set(reviews.flatMap((review) => [...review.used]));
  const unjudged = new Map(
    reviews.flatMap(({ passedOver }) => [...passedOver].map(([entry, why]) => [idOf(entry), why])),
  );
  const [anywhere, fromAdrift] = [reviews, reviews.filter(({ isAdrift }) => isAdrift)].map(
    (some) => new Set(some.flatMap(({ inputs }) => [...inputs].map(withoutNamespace))),
  );
  const readBefore = new Set(
    reviews.flatMap(({ used, formerInputs }) => [...used].filter(({ name }) => formerInputs.has(name))),
  );
  const variable = reviews.flatMap(({ inputs }) => [...inputs].filter(hasStandIn).map(patternOf));

  function judge(entry: Entry): Pick<Suspect, 'reason' | 'advice' | 'isQuiet' | 'mayBeAdded'> | undefined {
    const { kind, name, unread, advice = ADVICE.cluster, isAdrift } = entry;
    const why = unjudged.get(idOf(entry));
    if (why) return why;
    const bare = withoutNamespace(name);
    // SOPS may have encrypted the name too.
    const isNamesake =
      CONFIG_KINDS.includes(kind) && (name.includes('ENC[') || (isAdrift ? anywhere : fromAdrift)?.has(bare));
    if (unread !== undefined && (entry.isResource || used.has(entry) || isNamesake))
      return { reason: unread, advice, mayBeAdded: used.has(entry) && !readBefore.has(entry) };
    if (isNamesake && !used.has(entry))
      return {
        reason: 'which one of our resources reads if both go to one namespace',
        advice: 'Give each its namespace',
        isQuiet: true,
      };
    if (CONFIG_KINDS.includes(kind) && !used.has(entry) && variable.some((pattern) => pattern.test(name)))
      return { reason: 'which a variable of one of our resources may name', advice: ADVICE.set, isQuiet: true };
    if (!guesses.has(bare)) return undefined;
    return {
      reason: 'which is named by something that was not read',
      advice: ADVICE.render,
      isQuiet: true,
      mayBeAdded: kind === 'Namespace',
    };
  }

  return side.entries.flatMap((entry) => {
    const found = judge(entry);
    const place = found && entry.placeOf();
    if (!found || !place || side.tree.isExcluded(side.tree.fileAt(resolve(place.file)))) return [];
    const content = [
      entry.name,
      clusterFolder(entry.source.folder)?.name,
      entry.kind === 'Namespace' && found.isQuiet ? null : entry.value,
    ];
    return {
      ...place,
      ...found,
      key: idOf(entry),
      reason: `${entry.name}, ${found.reason}`,
      digest: () => hash(content),
    };
  });
}

const withoutNamespace = (name: string): string => `${kindIn(name)} ${bareName(name)}`;
