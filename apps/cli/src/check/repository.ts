// Reads the manifests of all five operators from a repository, among its other files.
import { existsSync } from 'node:fs';
import { readFile, realpath } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { canonicalJson, isRecord } from '@flotilla/json';
import { groupOf } from '@flotilla/kube-client';
import { admit, findFiles, isNear, manifestsIn, nameOf, type Admitted } from '@flotilla/runtime/internal';
import { readYaml, YamlError } from '@flotilla/yaml';
import { OPERATORS } from '../operators.ts';
import { progress } from '../output/terminal.ts';
import { settingsOf, setupOf } from '../settings.ts';

const MAX_FILE_BYTES = 64 * 2 ** 20;
/** Room for the largest CRDs, and for a `kind: List` of thousands. */
const MAX_DOCUMENT_TOKENS = 2_000_000;
const APIS = OPERATORS.flatMap(({ apis }) => apis);

export interface Finding {
  /** Only an error fails the check. `waiting` is for an approval, or an input that only a cluster has. */
  readonly severity: 'error' | 'warning' | 'waiting';
  readonly file?: string;
  readonly line?: number;
  readonly message: string;
}

export interface Entry extends Admitted {
  readonly file: string;
  readonly lineOf: (field?: string) => number;
}

export interface Repository {
  /** The objects of the kinds that some operator reads, by `nameOf`. */
  readonly entries: ReadonlyMap<string, Entry>;
  readonly findings: readonly Finding[];
  /** Those with a manifest in them. */
  readonly files: number;
}

export const placeOf = ({ file, line }: Pick<Finding, 'file' | 'line'>): string =>
  [file, line].filter(Boolean).join(':');

/** Leaves out what lies under `others`, unless that holds a path itself: a base may be checked out inside the head. */
export async function readRepository(
  paths: readonly string[],
  namespace: string,
  others: readonly string[] = [],
): Promise<Repository> {
  const setups = OPERATORS.map((operator) => setupOf(settingsOf(operator)));
  const known = { apis: APIS, controllers: setups.flatMap(({ controllers }) => controllers) };
  const entries = new Map<string, Entry>();
  const findings: Finding[] = [];
  const withManifests = new Set<string>();

  function add(entry: Entry): void {
    const name = nameOf(entry.object);
    const first = entries.get(name);
    entries.set(name, entry);
    // Each team's folder may well declare the namespace that they share.
    if (!first || (entry.kind.kind === 'Namespace' && canonicalJson(first.object) === canonicalJson(entry.object)))
      return;
    const message = `${name}: is also defined at ${first.file}:${first.lineOf()}`;
    findings.push({ severity: 'error', file: entry.file, line: entry.lineOf(), message });
  }

  const files = await filesOf(paths, others);
  for (const [index, path] of files.entries()) {
    progress(`Reading file ${index + 1} of ${files.length}`);
    const file = path === '-' ? '<stdin>' : path;
    const bytes = await (path === '-' ? buffer(process.stdin) : readFile(path));
    try {
      for (const document of readYaml(bytes, {
        file,
        scalars: 'kubectl',
        maxBytes: MAX_FILE_BYTES,
        maxTokens: MAX_DOCUMENT_TOKENS,
      })) {
        for (const { value, placeOf: lineOf } of manifestsIn(document.value, document.lineOf)) {
          if (!isManifest(value)) continue;
          withManifests.add(file);
          const admitted = admit(known, value, namespace);
          if (!Array.isArray(admitted)) add({ ...admitted, file, lineOf });
          else
            for (const { field, message } of admitted)
              findings.push({ severity: 'error', file, line: lineOf(field), message });
        }
      }
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      findings.push(...unreadable(error, bytes, paths.includes(path)));
    }
  }
  return { entries, findings, files: withManifests.size };
}

async function filesOf(paths: readonly string[], others: readonly string[]): Promise<string[]> {
  const real = (path: string): Promise<string> => realpath(path).catch(() => path);
  const isUnder = (path: string, folder: string): boolean => path.startsWith(folder + sep);
  const [roots, outside] = await Promise.all([Promise.all(paths.map(real)), Promise.all(others.map(real))]);
  const excluded = outside.filter((folder) => roots.some((root) => isUnder(folder, root)));
  const files = new Map<string, string>();
  for (const path of paths) {
    for (const file of await findFiles(path, true)) {
      const id = await real(file);
      const isLeftOut = file !== path && (isChartTemplate(file) || excluded.some((folder) => isUnder(id, folder)));
      if (!isLeftOut && !files.has(id)) files.set(id, file);
    }
  }
  return [...files.values()];
}

function isChartTemplate(file: string): boolean {
  const folder = /^(.*\/)?templates\//.exec(file)?.[0];
  return folder !== undefined && existsSync(join(dirname(folder), 'Chart.yaml'));
}

/** One of ours counts also if its `apiVersion` or its `kind` is missing or misspelt, so that this is reported. */
function isManifest(value: unknown): boolean {
  // What SOPS has encrypted only a cluster can read.
  if (!isRecord(value) || 'sops' in value) return false;
  const { apiVersion, kind } = value;
  const ours = APIS.find((api) => api.kind === kind);
  if (typeof apiVersion !== 'string') return ours !== undefined && 'metadata' in value;
  const group = groupOf(apiVersion);
  // Other projects have a KeyPair too.
  if (ours) return !group.includes('.') || isNear(groupOf(ours.apiVersion), group);
  return (
    APIS.some((api) => groupOf(api.apiVersion) === group) ||
    (typeof kind === 'string' && isRecord(value.metadata) && 'name' in value.metadata)
  );
}

/** A file that is not YAML is a fault if the user named it, or if it was meant as a manifest. */
function unreadable({ file, line, reason }: YamlError, bytes: Buffer, isNamed: boolean): Finding[] {
  // Without its zero bytes, UTF-16 is searchable too.
  const text = bytes.toString('latin1').replaceAll('\0', '');
  if (isNamed) return [{ severity: 'error', file, line, message: reason }];
  if (!/\bapiVersion["']?\s*:/.test(text) || !/\bkind["']?\s*:/.test(text)) return [];
  const isTemplate = line !== undefined && /\{\{|\{%/.test(text.split('\n')[line - 1] ?? '');
  return [
    isTemplate
      ? { severity: 'warning', file, line, message: 'not checked, as it is a template' }
      : { severity: 'error', file, line, message: reason },
  ];
}
