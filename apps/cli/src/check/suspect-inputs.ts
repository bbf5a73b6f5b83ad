// Files and objects that may hold one of our resources or an input of one, and that no plan was given.
import { resolve } from 'node:path';
import { hash } from '@flotilla/json';
import { ADVICE } from '../repository/advice.ts';
import { bareName, type Inputs } from '../repository/inputs.ts';
import { mentionsOurs, valuesIn } from '../repository/mentions.ts';
import type { Entry, Repository } from '../repository/repository.ts';
import type { SourceFile } from '../repository/source-file.ts';
import type { Unread } from '../repository/unread.ts';
import { hasStandIn, patternOf } from '../repository/variables.ts';
import { clusterFolder } from './folders.ts';
import type { Review } from './review.ts';
import type { Suspect } from './unread.ts';

const CONFIG = ['Secret', 'ConfigMap'];
/** The kinds of file in which Flux finds a variable's value. */
const DEFINING = new Set(['secret', 'configmap', 'kustomization']);

export const holdsOurs = ({ files }: Unread): boolean => files?.some(mentionsOurs) ?? false;

/** By `nameOf` without a namespace, whatever the resources that could not be planned, and our charts, may name. */
export function guessedInputs({ entries, unread, appliers }: Repository): string[] {
  const words = [
    ...entries.flatMap(({ isResource, object, value }) =>
      isResource && !object ? (JSON.stringify(value).match(/(?<=[:,[]")[a-z\d.-]+(?=")/g) ?? []) : [],
    ),
    ...unread.filter(holdsOurs).flatMap(({ files = [] }) => files.flatMap(valuesIn)),
    ...appliers.flatMap(({ applier }) =>
      applier.installsOperator || applier.paths.length > 0 ? applier.valuesFrom : [],
    ),
  ];
  return [...new Set(words)].flatMap((word) => [...CONFIG, 'Namespace'].map((kind) => `${kind} ${word}`));
}

/** `alsoWanted` are files that matter for another reason. */
export function suspectFiles(side: Repository, inputs: Inputs, alsoWanted: ReadonlySet<SourceFile>): Suspect[] {
  return [...side.unread, ...side.remoteBases].flatMap(({ files, ...rest }) => {
    const matters = !files || files.some((file) => mentionsOurs(file) || alsoWanted.has(file)) || inputs.mayBeIn(files);
    // An error has said it already.
    const isReported = side.findings.some(({ file, message }) => file === rest.file && message === rest.reason);
    return matters ? { ...rest, listed: isReported ? 'changed' : 'always' } : [];
  });
}

export function suspectObjects(side: Repository, reviews: readonly Review[], guesses: ReadonlySet<string>): Suspect[] {
  const used = new Set(reviews.flatMap((review) => [...review.used]));
  const unjudged = new Map(
    reviews.flatMap(({ passedOver }) => [...passedOver].map(([entry, why]) => [idOf(entry), why])),
  );
  const [anywhere, fromAdrift] = [reviews, reviews.filter(({ isAdrift }) => isAdrift)].map(
    (some) => new Set(some.flatMap(({ inputs }) => [...inputs].map(withoutNamespace))),
  );
  const variable = reviews.flatMap(({ inputs }) => [...inputs].filter(hasStandIn).map(patternOf));

  function judge(entry: Entry): Pick<Suspect, 'reason' | 'advice' | 'listed'> | undefined {
    const { kind, name, unread, advice = ADVICE.cluster, isAdrift } = entry;
    const why = unjudged.get(idOf(entry));
    if (why) return { ...why, listed: 'always' };
    const bare = withoutNamespace(name);
    // SOPS may have encrypted the name too.
    const isNamesake =
      CONFIG.includes(kind) && (name.includes('ENC[') || (isAdrift ? anywhere : fromAdrift)?.has(bare));
    if (unread !== undefined && (entry.isResource || used.has(entry) || isNamesake))
      return { reason: unread, advice, listed: 'always' };
    if (isNamesake && !used.has(entry))
      return {
        reason: 'which one of our resources reads if both go to one namespace',
        advice: 'Give each its namespace',
        listed: 'changed',
      };
    if (CONFIG.includes(kind) && !used.has(entry) && variable.some((pattern) => pattern.test(name)))
      return { reason: 'which a variable of one of our resources may name', advice: ADVICE.set, listed: 'changed' };
    if (!guesses.has(bare)) return undefined;
    const listed = kind === 'Namespace' ? 'lost' : 'changed';
    return { reason: 'which is named by something that was not read', advice: ADVICE.render, listed };
  }

  return side.entries.flatMap((entry) => {
    const found = judge(entry);
    const place = found && entry.placeOf();
    if (!found || !place || side.tree.isExcluded(side.tree.fileAt(resolve(place.file)))) return [];
    const content = [
      entry.name,
      clusterFolder(entry.source.folder)?.name,
      found.listed === 'lost' ? null : entry.value,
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

/** The lines that may give a variable its value, where that was not taken from `--set` or the environment. */
export function suspectVariables({ layout }: Repository, variables: ReadonlySet<string>): Suspect[] {
  // Every manifest has these.
  const names = [...variables].filter((name) => !/^name(space)?$/.test(name));
  if (names.length === 0) return [];
  const definition = new RegExp(String.raw`(?<![\w.-]|\$\{)(${names.join('|')})["']? *[:=].*`, 'g');
  const files = [
    ...layout.plain,
    ...layout.included,
    ...layout.outermost.map(({ file }) => file),
    ...layout.inner.map(({ file }) => file),
  ];
  return files
    .filter(({ kinds, key }) => !kinds.isDisjointFrom(DEFINING) || /\.(env|properties)$/.test(key))
    .flatMap(({ path, key, text }) =>
      Array.from(text.matchAll(definition), ([line, name = '']) => ({
        file: path,
        key: `${key} ${name}`,
        reason: `the value of \${${name}}`,
        advice: `Fill it in before and after the change, as "flux envsubst" does, and give the results to --base and -f`,
        digest: () => hash(line.trim()),
        listed: 'changed' as const,
      })),
    );
}

const idOf = ({ name, source }: Entry): string => `${name} in ${source.key}`;
const withoutNamespace = (name: string): string => `${name.slice(0, name.indexOf(' '))} ${bareName(name)}`;
