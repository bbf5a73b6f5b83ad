import { kindsOf, type Finding, type Loaded } from '@flotilla/runtime/internal';
import { OPERATORS } from '../operators.ts';
import { settingsOf, setupOf } from '../settings.ts';
import { duplicates, faultsOf } from './findings.ts';
import { Reader } from './contents.ts';
import { mentionsOurs } from './mentions.ts';
import { openRepositories } from './open.ts';
import { STDIN } from './tree.ts';

const INPUTS = ['Secret', 'ConfigMap'];

/** The files as the objects of one cluster. In a folder, a fault in another kind than ours is only a warning. */
export async function readManifests(paths: readonly string[], namespace: string): Promise<Loaded> {
  const { head } = await openRepositories(new Reader(namespace), paths);
  await head.readResources(undefined);
  head.readKinds(OPERATORS.flatMap((operator) => kindsOf(setupOf(settingsOf(operator))).map(({ kind }) => kind)));
  await head.buildWhere((files) => files.some(({ kinds }) => INPUTS.some((kind) => kinds.has(kind.toLowerCase()))));

  const resources = head.entries.filter(({ isResource }) => isResource);
  const inputs = head.entries.filter(({ kind }) => INPUTS.includes(kind));
  const unread = [
    ...head.unread.filter(({ files }) => files?.some(mentionsOurs) ?? true),
    ...[...resources, ...inputs].flatMap((entry) =>
      entry.unread === undefined ? [] : { ...entry.placeOf(), reason: `${entry.name}, ${entry.unread}` },
    ),
  ];
  const findings: Finding[] = [
    ...head.findings,
    ...resources.flatMap(faultsOf),
    ...duplicates(resources),
    ...[...inputs.flatMap(faultsOf), ...duplicates(inputs)].map((finding): Finding => {
      const isNamed = paths.includes(finding.file === STDIN ? '-' : (finding.file ?? ''));
      return isNamed ? finding : { ...finding, severity: 'warning' };
    }),
    ...unread.map(({ file, line, reason }) => ({
      severity: 'warning' as const,
      file,
      line,
      message: `not read: ${reason}`,
    })),
  ];
  const manifests = head.entries.flatMap(({ name, object, kindInfo: kind, source, lineOf }) =>
    object && kind ? [[name, { kind, object, file: source.path, lineOf }] as const] : [],
  );
  return { manifests: new Map(manifests), findings };
}
