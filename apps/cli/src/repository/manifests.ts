import { kindsOf, type Finding, type Loaded } from '@flotilla/runtime/internal';
import { OPERATORS } from '../operators.ts';
import { defaultSetupOf } from '../settings.ts';
import { duplicates, faultsOf } from './findings.ts';
import { Reader } from './contents.ts';
import { CONFIG_KINDS, kindsMadeBy, type Inputs } from './inputs.ts';
import { mentionsOurs } from './mentions.ts';
import { openRepositories } from './open.ts';
import type { Place } from './origins.ts';
import type { Entry } from './repository.ts';
import type { SourceFile } from './source-file.ts';
import { STDIN } from './tree.ts';
import type { Unread } from './unread.ts';
import { textAt } from './wrappers.ts';

/** They hold no data, so applying them is unlikely to change the Secret. */
const REFERENCES = ['Certificate', 'ExternalSecret'];

/** Something that is left out of the manifests. As an error, it makes a comparison incomplete. */
export interface Omission extends Finding {
  /** Whether it matters, given the Secrets and ConfigMaps that our resources read. Undefined if it does anyway. */
  readonly bearsOn?: (inputs: Inputs) => boolean;
}

export interface Manifests extends Loaded {
  readonly omissions: readonly Omission[];
}

/** The files as the objects of one cluster. In a folder, a faulty Secret or ConfigMap may be another application's. */
export async function readManifests(
  paths: readonly string[],
  namespace: string,
  exclude?: readonly string[],
): Promise<Manifests> {
  const { head } = await openRepositories(new Reader(namespace), paths, undefined, exclude);
  await head.readResources(undefined);
  head.readKinds(OPERATORS.flatMap((operator) => kindsOf(defaultSetupOf(operator)).map(({ kind }) => kind)));
  await head.buildWhere(mayHoldInput);

  const resources = head.entries.filter(({ isResource }) => isResource);
  const findings = [...head.findings, ...resources.flatMap(faultsOf), ...duplicates(resources)];
  const omissions = [
    ...resources.flatMap(unreadEntry),
    ...head.unread.flatMap(unreadFiles),
    ...head.remoteBases.map(({ file }) => notRead('warning', { file }, 'a kustomization with a remote base')),
  ];
  const inputs = head.entries.filter(({ kind }) => CONFIG_KINDS.includes(kind));
  const faulty = new Set<string>();
  for (const [name, entries] of Map.groupBy(inputs, (entry) => entry.name)) {
    const faults = [...entries.flatMap(faultsOf), ...duplicates(entries)];
    if (faults.length > 0) faulty.add(name);
    findings.push(...faults.filter(({ file = '' }) => paths.includes(file === STDIN ? '-' : file)));
    for (const finding of [...faults, ...entries.flatMap(unreadEntry)])
      omissions.push({ ...finding, bearsOn: (read) => read.has(name) });
  }
  const manifests = head.entries.flatMap(({ name, object, kindInfo: kind, source, lineOf }) =>
    object && kind && !faulty.has(name) ? [[name, { kind, object, file: source.path, lineOf }] as const] : [],
  );
  return { manifests: new Map(manifests), findings, omissions };
}

const mayHoldInput = (files: readonly SourceFile[]): boolean =>
  files.some((file) => CONFIG_KINDS.some((kind) => kindsMadeBy(file).includes(kind.toLowerCase())));

function notRead(severity: Finding['severity'], { file, line }: Place, what: string): Omission {
  return { severity, file, line, message: `not read: ${what}` };
}

function unreadEntry(entry: Entry): Omission[] {
  if (entry.unread === undefined) return [];
  const severity = REFERENCES.includes(textAt(entry.value, 'kind') ?? '') ? 'warning' : 'error';
  return [notRead(severity, entry.placeOf(), `${entry.name}, ${entry.unread}`)];
}

function unreadFiles({ files, reason, ...place }: Unread): Omission[] {
  const omission = notRead('error', place, reason);
  if (!files || files.some(mentionsOurs)) return [omission];
  return mayHoldInput(files) ? [{ ...omission, bearsOn: (inputs) => inputs.mayBeIn(files) }] : [];
}
