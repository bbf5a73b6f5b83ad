// What tells Flux or Argo CD to apply our resources. We do not follow all that it can do, so a change to it is not read.
import { posix } from 'node:path';
import { hash } from '@flotilla/json';
import { ADVICE, toRun } from '../repository/advice.ts';
import type { AppliedFolders } from '../repository/applied-folders.ts';
import { APPLIER_KINDS } from '../repository/appliers.ts';
import type { Entry, FoundApplier, Repository } from '../repository/repository.ts';
import { isWithin, type SourceFile } from '../repository/source-file.ts';
import { ourPart, setsOnlyOtherImages } from './applier-settings.ts';
import type { Suspect } from './unread.ts';

const SETTINGS = /(^|\/)(\.sourceignore|\.argocd-source[^/]*\.yaml)$/;

/**
 * `holders` are the folders of our resources and their inputs. This adds those of their appliers, and of theirs, and
 * builds the kustomizations that include one. It returns the files in which those appliers are written.
 */
export async function followAppliers(
  sides: readonly Repository[],
  folders: AppliedFolders,
  holders: Set<string>,
): Promise<Set<SourceFile>> {
  const files = new Set<SourceFile>();
  for (let known = -1; known < files.size;) {
    known = files.size;
    const all = sides.flatMap(({ appliers, finalAppliers }) => [...appliers, ...finalAppliers]);
    for (const { source } of all.filter((one) => matters(one, folders, holders))) {
      files.add(source);
      holders.add(source.folder);
    }
    const built = await Promise.all(
      sides.map((side) => side.buildWhere((some) => some.some((file) => files.has(file)))),
    );
    if (built.includes(true)) known = -1;
  }
  return files;
}

function matters({ applier }: FoundApplier, folders: AppliedFolders, holders: ReadonlySet<string>): boolean {
  if (applier.installsOperator) return true;
  return folders.of(applier).length > 0 && holders.values().some((holder) => folders.applies(applier, holder));
}

export function suspectAppliers(
  side: Repository,
  folders: AppliedFolders,
  holders: ReadonlySet<string>,
  resources: readonly Entry[],
): Suspect[] {
  let json: string | undefined;
  const text = (): string => (json ??= JSON.stringify(resources.map(({ value }) => value)));
  const files = new Map(side.tree.files.map((file) => [file.key, file]));
  const appliers = [...side.appliers, ...side.finalAppliers].filter((one) => matters(one, folders, holders));
  const built = new Set(side.finalAppliers.map(({ applier }) => applier.name));
  const included = new Set(side.layout.included);
  const objects = appliers
    .filter(({ applier, source }) => !included.has(source) || !built.has(applier.name))
    .map(({ applier: { name, line, installsOperator, valuesFiles, settings }, source }): Suspect => ({
      file: source.path,
      line: source.kinds.isDisjointFrom(APPLIER_KINDS) || built.has(name) ? undefined : line,
      key: `${name} in ${source.key}`,
      reason: `${name}, which says how ${installsOperator ? 'an operator is installed' : 'our resources are applied'}`,
      advice: ADVICE.cluster,
      digest: () =>
        hash([
          name,
          ourPart(settings, text),
          valuesFiles.flatMap((path) => folders.keysOf(path)).map((key) => files.get(key)?.digest),
        ]),
      isQuiet: true,
      mayBeAdded: true,
    }));
  const overrides = side.tree.files
    .filter(({ key, folder }) => SETTINGS.test(key) && holders.values().some((holder) => isWithin(holder, folder)))
    .filter((file) => !setsOnlyOtherImages(file, text))
    .map((file): Suspect => ({
      file: file.path,
      key: file.key,
      reason: 'settings that say how our resources are applied',
      advice: ADVICE.cluster,
      digest: () => hash([file.key, file.digest]),
      isQuiet: true,
    }));
  return [...objects, ...overrides, ...chartsOfAppliers(side, holders)];
}

/** A chart that makes appliers names their folders somewhere. Only the lines that name one of ours count. */
function chartsOfAppliers({ layout }: Repository, holders: ReadonlySet<string>): Suspect[] {
  const names = new Set([...holders].filter(Boolean).flatMap((holder) => [holder, posix.basename(holder)]));
  const namesHolder = (line: string): boolean => line.match(/[\w-][\w./-]*/g)?.some((word) => names.has(word)) ?? false;
  return layout.charts.flatMap(({ file, files }) => {
    const templates = files.filter(
      ({ kinds, key }) => !kinds.isDisjointFrom(APPLIER_KINDS) && key.includes('templates/'),
    );
    const lines = templates.length > 0 ? files.flatMap(({ text }) => text.split('\n').filter(namesHolder)) : [];
    if (lines.length === 0) return [];
    const general = templates.filter(
      ({ text }) => text.includes('{{ range') || text.includes('{{- range') || namesHolder(text),
    );
    return {
      file: file.path,
      key: `appliers in ${file.key}`,
      reason: 'a Helm chart that may say how our resources are applied',
      advice: toRun(`helm template ${posix.dirname(file.path)}`),
      digest: () => hash([lines, general.map(({ digest }) => digest)]),
      isQuiet: true,
      mayBeAdded: true,
    };
  });
}
