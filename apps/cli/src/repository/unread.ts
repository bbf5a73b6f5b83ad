// The files that are passed over, each with the reason.
import { dirname } from 'node:path';
import { hash } from '@flotilla/json';
import { ADVICE, toRun } from './advice.ts';
import type { Contents } from './contents.ts';
import { bareName } from './inputs.ts';
import { filesOf, withBases, type Kustomization } from './kustomizations.ts';
import type { Layout } from './layout.ts';
import { mentionsOurs, wordsIn } from './mentions.ts';
import type { Place } from './origins.ts';
import type { SourceFile } from './source-file.ts';
import type { Tree } from './tree.ts';

export interface Unread extends Place {
  readonly key: string;
  /** What it is. */
  readonly reason: string;
  /** How to have it read. */
  readonly advice: string;
  readonly digest: () => string;
  /** The files that tell whether it bears on our resources. Without them, it may. */
  readonly files?: readonly SourceFile[];
  /** All that our resources in it can name, if that is less than what those files do. */
  readonly words?: readonly string[];
  /** Whether it takes nothing away by being new. */
  readonly mayBeAdded?: boolean;
}

export const digestOf = (files: readonly SourceFile[]): string => hash(files.map(({ key, digest }) => [key, digest]));

export function unreadOf(
  file: SourceFile,
  reason: string,
  advice: string,
  files: readonly SourceFile[] = [file],
): Unread {
  return { file: file.path, key: file.key, reason, advice, files, digest: () => digestOf(files) };
}

/** What is known to be unreadable before any file is parsed. */
export function neverRead(tree: Tree, { charts, looseComponents }: Layout): Unread[] {
  const kept = (files: readonly SourceFile[]): SourceFile[] => files.filter((file) => !tree.isExcluded(file));
  return [
    ...tree.closed.map(({ path, key, reason, target }) => ({
      file: path,
      key,
      reason,
      advice: 'Give -f what it leads to',
      digest: () => hash([key, target]),
      mayBeAdded: true,
    })),
    ...charts.map(({ file, files }) =>
      unreadOf(file, 'a Helm chart', toRun(`helm template ${dirname(file.path)}`), files),
    ),
    ...looseComponents.map((one) =>
      unreadOf(one.file, 'a Component that no kustomization includes', ADVICE.render, kept(filesOf(one))),
    ),
  ];
}

export function unbuilt(kustomization: Kustomization, cause: string): Unread {
  const { file } = kustomization;
  const all = withBases(kustomization);
  const flags = [...new Set(all.flatMap(({ needs }) => needs))];
  const advice = toRun(['kustomize build', dirname(file.path), ...flags].join(' '));
  const unread = unreadOf(file, `a kustomization that cannot be built: ${cause}`, advice, filesOf(kustomization));
  return all.some(({ hasRemote, refusal }) => hasRemote || refusal)
    ? { ...unread, files: undefined, mayBeAdded: !unread.files?.some(mentionsOurs) }
    : unread;
}

/** Only a kustomization can change what a remote base gives: a patch of one of our kinds would have had it built. */
export function unfetched(kustomization: Kustomization): Unread | undefined {
  const all = withBases(kustomization);
  if (!all.some(({ hasRemote }) => hasRemote)) return undefined;
  const files = all.map(({ file }) => file);
  const reason = 'a kustomization with a remote base, which was not fetched';
  return { ...unreadOf(kustomization.file, reason, ADVICE.render, files), files: undefined };
}

/** An OpenShift Template may have any name, and be huge. If it parses, only our objects in it and their inputs count. */
export function unreadTemplate(file: SourceFile, contents: Contents | undefined): Unread {
  const unread = unreadOf(file, 'a template', ADVICE.render);
  const resources = contents?.objects.filter(({ isResource }) => isResource) ?? [];
  if (!contents || contents.error || !resources.every(({ wrapper }) => wrapper?.startsWith('Template '))) return unread;
  const words = resources.flatMap(({ value }) => wordsIn(value));
  const named = new Set(words);
  const counted = contents.objects.filter(({ isResource, name }) => isResource || named.has(bareName(name)));
  return {
    ...unread,
    words,
    digest: () => hash([file.key, counted.map(({ value }) => value), contents.hidden.map(({ digest }) => digest)]),
  };
}
