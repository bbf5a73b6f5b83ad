// The files that are passed over, each with the reason.
import { dirname } from 'node:path';
import { hash } from '@flotilla/json';
import { ADVICE, toRun } from './advice.ts';
import { filesOf, withBases, type Kustomization } from './kustomizations.ts';
import type { Layout } from './layout.ts';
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
}

const digestOf = (files: readonly SourceFile[]): string => hash(files.map(({ key, digest }) => [key, digest]));

export function unreadOf(
  file: SourceFile,
  reason: string,
  advice: string,
  files: readonly SourceFile[] = [file],
): Unread {
  return { file: file.path, key: file.key, reason, advice, files, digest: () => digestOf(files) };
}

/** What is known to be unreadable before any file is parsed. */
export function neverRead(tree: Tree, { charts, templates, looseComponents }: Layout): Unread[] {
  const kept = (files: readonly SourceFile[]): SourceFile[] => files.filter((file) => !tree.isExcluded(file));
  return [
    ...tree.closed.map(({ path, key, reason, target }) => ({
      file: path,
      key,
      reason,
      advice: 'Give -f what it leads to',
      digest: () => hash([key, target]),
    })),
    ...charts.map(({ file, files }) =>
      unreadOf(file, 'a Helm chart', toRun(`helm template ${dirname(file.path)}`), files),
    ),
    ...templates.map((file) => unreadOf(file, 'a template', ADVICE.render)),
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
  return all.some(({ hasRemote, refusal }) => hasRemote || refusal) ? { ...unread, files: undefined } : unread;
}

/** Only a kustomization can change what a remote base gives: a patch of one of our kinds would have had it built. */
export function unfetched(kustomization: Kustomization): Unread | undefined {
  const all = withBases(kustomization);
  if (!all.some(({ hasRemote }) => hasRemote)) return undefined;
  const files = all.map(({ file }) => file);
  const reason = 'a kustomization with a remote base, which was not fetched';
  return { ...unreadOf(kustomization.file, reason, ADVICE.render, files), files: undefined };
}
