// What one file or build holds of our kinds, and of what bears on them.
import { hash, isList, isRecord } from '@flotilla/json';
import { decodeText, readYaml, YamlError } from '@flotilla/yaml';
import { APIS } from '../operators.ts';
import { ADVICE } from './advice.ts';
import { applierOf, type Applier, type Placement } from './appliers.ts';
import { MAX_BYTES } from './source-file.ts';
import type { Variables } from './variables.ts';
import { textAt, typeOf, unwrapped, type Inner } from './wrappers.ts';
import { Admission, type Written } from './written.ts';

const MAX_TOKENS = 2_000_000;
const TYPES = new Set(APIS.map(typeOf));

/** By group and kind, the objects that a controller makes a Secret of, and the fields that may name it. */
const SECRET_SOURCES = new Map([
  ['bitnami.com SealedSecret', ['metadata.name']],
  ['external-secrets.io ExternalSecret', ['spec.target.name', 'metadata.name']],
  ['cert-manager.io Certificate', ['spec.secretName']],
]);
export const SECRET_SOURCE_KINDS = Array.from(SECRET_SOURCES.keys(), (type) => type.replace(/.* /, ''));

export interface Contents {
  readonly objects: Written[];
  readonly appliers: Applier[];
  /** The documents that have one of our kinds somewhere inside, in a form that we do not know. */
  readonly hidden: { readonly line: number; readonly digest: string }[];
  /** Whether it has any Kubernetes object at all. */
  hasObjects: boolean;
  /** Nothing after this was read. */
  error?: YamlError;
}

/** Reads files, each content once. */
export class Reader {
  readonly #contents = new Map<string, Contents>();
  readonly #admission: Admission;
  readonly #variables: Variables | undefined;

  /** `namespace` is for objects that name none. Without `variables`, a `${VAR}` is text like any other. */
  constructor(namespace: string, variables?: Variables) {
    this.#admission = new Admission(namespace, variables);
    this.#variables = variables;
  }

  read(bytes: Buffer, digest: string, placement?: Placement): Contents {
    const key = placement ? digest + hash(placement) : digest;
    const known = this.#contents.get(key);
    if (known) return known;
    const contents: Contents = { objects: [], appliers: [], hidden: [], hasObjects: false };
    this.#contents.set(key, contents);
    try {
      const text = decodeText(bytes, '');
      const options = { file: '', scalars: 'kubectl', maxBytes: 2 * MAX_BYTES, maxTokens: MAX_TOKENS } as const;
      for (const { value, lineOf } of readYaml(this.#variables?.withStandIns(text) ?? text, options))
        // What applies a Policy does not place the objects in it.
        for (const inner of unwrapped({ value, lineOf }))
          this.#add(inner, inner.wrapper ? undefined : placement, contents);
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      contents.error = error;
    }
    return contents;
  }

  #add(inner: Inner, placement: Placement | undefined, contents: Contents): void {
    const { value, lineOf } = inner;
    if (!isRecord(value)) return;
    const written = this.#admission.judge(inner, placement);
    contents.hasObjects ||= written !== undefined || 'kind' in value;
    if (written) contents.objects.push(written);
    else if (hidesOurs(value)) contents.hidden.push({ line: lineOf(), digest: hash(value) });

    const applier = applierOf(value, lineOf());
    if (applier) contents.appliers.push(applier);
    const [name] = SECRET_SOURCES.get(typeOf(value))?.flatMap((path) => textAt(value, path) ?? []) ?? [];
    if (name === undefined) return;
    const metadata = { name, namespace: textAt(value, 'metadata.namespace') };
    const secret = this.#admission.judge(
      { ...inner, value: { apiVersion: 'v1', kind: 'Secret', metadata } },
      placement,
    );
    const unread = `whose data only a cluster can get from this ${String(value.kind)}`;
    if (secret)
      contents.objects.push({ ...secret, value, object: undefined, faults: [], unread, advice: ADVICE.cluster });
  }
}

/** As in a chart's values, or in a Policy's raw templates. */
function hidesOurs(value: unknown): boolean {
  if (typeof value === 'string')
    return APIS.some(({ apiVersion, kind }) => value.includes(`: ${apiVersion}`) && value.includes(`kind: ${kind}`));
  if (isList(value)) return value.some(hidesOurs);
  return isRecord(value) && (('spec' in value && TYPES.has(typeOf(value))) || Object.values(value).some(hidesOurs));
}
