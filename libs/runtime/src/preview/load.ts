// Reads the manifests that an operator's own `render` and `diff` are given. Of two with one name, the later counts.
import { canonicalJson, isList, isRecord } from '@flotilla/json';
import { readYaml, YamlError } from '@flotilla/yaml';
import { admit, type Admitted } from './admission.ts';
import { nameOf } from './display.ts';
import type { Setup } from './setup.ts';
import { readBytes } from './text.ts';

export interface Finding {
  /** `waiting` is for an approval, or an input that only a cluster has. */
  readonly severity: 'error' | 'warning' | 'waiting';
  readonly file?: string;
  readonly line?: number;
  readonly message: string;
}

type LineOf = (field?: string) => number;

/** An object that the API server would accept, of a kind that is known. */
export interface Manifest extends Admitted {
  readonly file: string;
  /** Where a field such as `spec.listeners[0].port` is written, or the object. */
  readonly lineOf: LineOf;
}

export interface Loaded {
  /** By `nameOf`. */
  readonly manifests: ReadonlyMap<string, Manifest>;
  readonly findings: readonly Finding[];
}

/** Of the whole input, but for `lines`. `values` counts keys too, and like `bytes`, every use of an alias. */
type Totals = Record<'bytes' | 'lines' | 'values' | 'objects' | 'resources' | 'faults', number>;

export interface LoadOptions {
  /** For the objects that name none. */
  readonly namespace: string;
  /** A file past these is unreadable. */
  readonly each: { readonly maxBytes: number; readonly maxTokens: number };
  /** Past any of these, nothing is loaded. */
  readonly totals: Totals;
}

export const placeOf = ({ file, line }: Pick<Finding, 'file' | 'line'>): string =>
  [file, line].filter(Boolean).join(':');

export const kindNames = ({ apis }: Pick<Setup, 'apis'>): string =>
  [...new Set(apis.map(({ kind }) => kind))].join(' or ');

/** One bad file or object does not hide the faults of the others. */
export async function load(
  known: Pick<Setup, 'apis' | 'controllers'>,
  paths: readonly string[],
  options: LoadOptions,
): Promise<Loaded> {
  const { namespace, each, totals } = options;
  const manifests = new Map<string, Manifest>();
  const findings: Finding[] = [];
  const seen = { read: 0, bytes: 0, values: 0, resources: 0, faults: 0 };

  function add(value: unknown, file: string, lineOf: LineOf): void {
    const admitted = admit(known, value, namespace);
    if (Array.isArray(admitted)) {
      for (const { field, message } of admitted.slice(0, totals.faults + 1))
        findings.push({ severity: 'error', file, line: lineOf(field), message });
      seen.faults += admitted.length;
      return;
    }
    const { kind, object } = admitted;
    const earlier = manifests.get(nameOf(object));
    manifests.set(nameOf(object), { ...admitted, file, lineOf });
    if (known.apis.some((api) => api === kind)) seen.resources += 1;
    // Each team's folder may well declare the namespace that they share.
    if (!earlier || (kind.kind === 'Namespace' && canonicalJson(earlier.object) === canonicalJson(object))) return;
    const there = `${earlier.file}:${earlier.lineOf()}`;
    const message = `${nameOf(object)}: warning: it replaces the duplicate at ${there}`;
    findings.push({ severity: 'warning', file, line: lineOf(), message });
  }

  function excess(): string | undefined {
    if (seen.values > totals.values) return `${totals.values} keys and values, with its aliases written out`;
    if (seen.bytes > totals.bytes) return `${totals.bytes / 2 ** 20} MiB, with its aliases written out`;
    if (seen.resources > totals.resources) return `${totals.resources} resources (${kindNames(known)})`;
    if (manifests.size > totals.objects) return `${totals.objects} objects that the operator would read`;
    return seen.faults > totals.faults ? `${totals.faults} faults` : undefined;
  }

  for (const path of paths) {
    const file = path === '-' ? '<stdin>' : path;
    const giveUp = (message: string, line?: number): Loaded => ({
      manifests: new Map(),
      findings: [...findings, { severity: 'error', file, line, message }],
    });
    const bytes = await readBytes(path, each.maxBytes);
    seen.read += bytes.length;
    if (seen.read > totals.bytes) return giveUp(`the input is larger than ${totals.bytes / 2 ** 20} MiB`);
    if (bytes.reduce((lines, byte) => lines + Number(byte === 0x0a), 0) > totals.lines)
      return giveUp(`the file has more than ${totals.lines} lines`);
    try {
      for (const document of readYaml(bytes, { file, scalars: 'kubectl', ...each })) {
        seen.values += document.size.values;
        seen.bytes += document.size.bytes;
        for (const { value, lineOf } of manifestsIn(document.value, document.lineOf)) {
          if (excess() === undefined) add(value, file, lineOf);
          const limit = excess();
          if (limit !== undefined) return giveUp(`the input has more than ${limit}`, lineOf());
        }
      }
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      findings.push({ severity: 'error', file, line: error.line, message: error.reason });
    }
  }
  return { manifests, findings };
}

/** A document itself, or the items of a list. They have not been checked. */
export function* manifestsIn(value: unknown, lineOf: LineOf): Generator<{ value: unknown; lineOf: LineOf }> {
  if (value === null) return;
  if (isRecord(value) && typeof value.kind === 'string' && value.kind.endsWith('List') && isList(value.items)) {
    // The items of a typed list, as the API returns it, do not repeat their kind.
    const type = { apiVersion: value.apiVersion, kind: value.kind.slice(0, -'List'.length) || undefined };
    for (const [index, item] of value.items.entries())
      yield* manifestsIn(isRecord(item) ? { ...type, ...item } : item, (field = '') =>
        lineOf(`items[${index}].${field}`),
      );
  } else yield { value, lineOf };
}
