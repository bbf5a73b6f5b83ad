// What one file or build holds of our kinds, and of the kinds that their plans read.
import { hash, isList, isRecord } from '@flotilla/json';
import { groupOf, isObj, type KindInfo, type Obj } from '@flotilla/kube-client';
import { admit, isNear, kindsOf, nameOf, type Fault } from '@flotilla/runtime/internal';
import { decodeText, readYaml, YamlError } from '@flotilla/yaml';
import { OPERATORS } from '../operators.ts';
import { settingsOf, setupOf } from '../settings.ts';
import { applierOf, type Applier } from './appliers.ts';
import { MAX_BYTES } from './source-file.ts';
import type { Variables } from './variables.ts';
import { textAt, typeOf, unwrapped, type Inner } from './wrappers.ts';

const MAX_TOKENS = 2_000_000;
const NO_SUBSTITUTION = 'kustomize.toolkit.fluxcd.io/substitute';
/** What ACM fills in from a cluster. */
const POLICY_TEMPLATE = /\{\{.*?\}\}/g;
export const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };

/** By group and kind, the objects that a controller makes a Secret of, and the fields that may name it. */
const SECRET_SOURCES = new Map([
  ['bitnami.com SealedSecret', ['metadata.name']],
  ['external-secrets.io ExternalSecret', ['spec.target.name', 'metadata.name']],
  ['cert-manager.io Certificate', ['spec.secretName']],
]);
export const SECRET_SOURCE_KINDS = Array.from(SECRET_SOURCES.keys(), (type) => type.replace(/.* /, ''));

/** One object as it is written. It is sound if it has `object`, and otherwise has `faults` or is `unread`. */
export interface Written {
  /** By `nameOf`. */
  readonly name: string;
  readonly kind: string;
  readonly namespace: string | undefined;
  /** Whether it is of one of our kinds. */
  readonly isResource: boolean;
  readonly value: unknown;
  readonly lineOf: Inner['lineOf'];
  readonly wrapper?: string;
  /** As the API server would store it. */
  readonly object?: Obj;
  readonly kindInfo?: KindInfo;
  readonly faults: readonly Fault[];
  /** What it is, that it cannot be judged. */
  readonly unread?: string;
  /** By field, the variables that have no value. */
  readonly unknown?: ReadonlyMap<string, readonly string[]>;
}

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
  readonly #known = {
    apis: OPERATORS.flatMap(({ apis }) => apis),
    controllers: OPERATORS.flatMap((operator) => setupOf(settingsOf(operator)).controllers),
  };
  readonly #kinds = new Map(kindsOf(this.#known).map((kind) => [typeOf(kind).toLowerCase(), kind]));
  readonly #contents = new Map<string, Contents>();
  readonly #namespace: string;
  readonly #variables: Variables | undefined;

  /** `namespace` is for objects that name none. Without `variables`, a `${VAR}` is text like any other. */
  constructor(namespace: string, variables?: Variables) {
    this.#namespace = namespace;
    this.#variables = variables;
  }

  read(bytes: Buffer, digest: string): Contents {
    const known = this.#contents.get(digest);
    if (known) return known;
    const contents: Contents = { objects: [], appliers: [], hidden: [], hasObjects: false };
    this.#contents.set(digest, contents);
    try {
      const text = decodeText(bytes, '');
      const options = { file: '', scalars: 'kubectl', maxBytes: 2 * MAX_BYTES, maxTokens: MAX_TOKENS } as const;
      for (const { value, lineOf } of readYaml(this.#variables?.withStandIns(text) ?? text, options))
        for (const inner of unwrapped({ value, lineOf })) this.#add(inner, contents);
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      contents.error = error;
    }
    return contents;
  }

  #add(inner: Inner, contents: Contents): void {
    const { value, lineOf } = inner;
    if (!isRecord(value)) return;
    const type = typeOf(value);
    const isResource = this.#isOurs(value);
    contents.hasObjects ||= isResource || 'kind' in value;
    const isNamed = textAt(value, 'metadata.name') !== undefined;
    if (isResource || (isNamed && (this.#kinds.has(type.toLowerCase()) || type === typeOf(CRD))))
      contents.objects.push(this.#judge(inner, isResource));
    else if (this.#hides(value)) contents.hidden.push({ line: lineOf(), digest: hash(value) });

    const applier = applierOf(value, lineOf());
    if (applier) contents.appliers.push(applier);
    const secret = SECRET_SOURCES.get(type)?.flatMap((path) => textAt(value, path) ?? [])[0];
    if (secret !== undefined) {
      const metadata = { name: secret, namespace: textAt(value, 'metadata.namespace') };
      const made = this.#filled({ ...inner, value: { apiVersion: 'v1', kind: 'Secret', metadata } }, false).value;
      const unread = `made by a ${String(value.kind)}, so only a cluster has its data`;
      contents.objects.push({ ...this.#identity({ ...inner, value: made }, false), value, faults: [], unread });
    }
  }

  /** Also if its `apiVersion` or its `kind` is missing or misspelt, so that this is reported. */
  #isOurs({ apiVersion, kind, metadata }: Record<string, unknown>): boolean {
    const { apis } = this.#known;
    const api = apis.find((one) => one.kind === kind);
    if (typeof apiVersion !== 'string') return api !== undefined && metadata !== undefined;
    const group = groupOf(apiVersion);
    // Other projects have a KeyPair too.
    if (api) return group === groupOf(api.apiVersion) || !group.includes('.') || isNear(groupOf(api.apiVersion), group);
    return apis.some(
      (one) => groupOf(one.apiVersion) === group && (typeof kind !== 'string' || isNear(one.kind, kind)),
    );
  }

  /** As in a chart's values, or in a Policy's raw templates. */
  #hides(value: unknown): boolean {
    const { apis } = this.#known;
    if (typeof value === 'string')
      return apis.some(({ apiVersion, kind }) => value.includes(`: ${apiVersion}`) && value.includes(`kind: ${kind}`));
    if (isList(value)) return value.some((item) => this.#hides(item));
    if (!isRecord(value)) return false;
    const isOne = 'spec' in value && apis.some((api) => typeOf(api) === typeOf(value));
    return isOne || Object.values(value).some((inner) => this.#hides(inner));
  }

  #judge(written: Inner, isResource: boolean): Written {
    const { value, unknown, typed } = this.#filled(written, isResource);
    const identity = { ...this.#identity({ ...written, value }, isResource), unknown };
    const passedOver = (unread: string): Written => ({ ...identity, faults: [], unread });
    if (isRecord(value) && 'sops' in value) return passedOver('encrypted by SOPS');
    if (written.compliance === 'mustnothave') return passedOver('in a Policy that forbids it, and may delete it');

    let admitted = admit(this.#known, value, this.#namespace);
    if (Array.isArray(admitted) && admitted.some(({ field = '' }) => typed.has(field))) {
      const asText = new Set(admitted.map(({ field }) => field));
      admitted = admit(this.#known, this.#filled(written, isResource, asText).value, this.#namespace);
    }
    if (!Array.isArray(admitted)) return { ...identity, object: admitted.object, kindInfo: admitted.kind, faults: [] };
    // A CRD, or another version of a kind than the one that plans read.
    if (admitted.length === 0 && isObj(value)) return { ...identity, faults: [] };

    // Such a Policy may state only the fields that it cares about.
    const isPart = (fault: Fault): boolean => written.compliance === 'musthave' && isAbsent(value, fault.field);
    const faults = admitted.filter((fault) => !isPart(fault) && !dependsOnUnknown(identity, fault.field));
    if (faults.length > 0) return { ...identity, faults };
    return passedOver(unknown.size > 0 ? withoutValue(identity) : 'in a Policy that states only a part of it');
  }

  #filled(inner: Inner, isShown: boolean, asText?: Set<string | undefined>): ReturnType<Variables['fill']> {
    const variables = this.#variables;
    const { parameters, compliance } = inner;
    if (!variables) return { value: inner.value, unknown: new Map(), typed: new Set() };
    const withStandIns = (_: string, one: unknown): unknown =>
      typeof one === 'string' ? variables.withStandIns(one, POLICY_TEMPLATE) : one;
    const value: unknown = compliance ? JSON.parse(JSON.stringify(inner.value), withStandIns) : inner.value;
    const { labels, annotations } = isObj(value) ? value.metadata : {};
    const isDisabled = [labels, annotations].some((map) => map?.[NO_SUBSTITUTION] === 'disabled');
    return variables.fill(value, { parameters, isDisabled, asText, isShown });
  }

  #identity({ value, lineOf, wrapper }: Inner, isResource: boolean): Omit<Written, 'faults'> {
    const typed = textAt(value, 'kind') ?? '';
    const known = isResource
      ? (this.#known.apis.find((api) => api.kind === typed) ?? this.#known.apis.find((api) => isNear(api.kind, typed)))
      : this.#kinds.get(typeOf(value).toLowerCase());
    const kind = known?.kind ?? typed;
    const given = textAt(value, 'metadata.namespace');
    const namespace = known?.namespaced ? (given === undefined || given === '' ? this.#namespace : given) : undefined;
    const name = nameOf({ kind, metadata: { namespace, name: textAt(value, 'metadata.name') ?? '' } });
    return { name, kind, namespace, isResource, value, lineOf, wrapper };
  }
}

/** Whether a variable without a value is in this field, above it, or below it. */
export function dependsOnUnknown({ unknown }: Pick<Written, 'unknown'>, field: string | undefined): boolean {
  const isIn = (inner: string, outer: string): boolean =>
    inner.startsWith(outer) && /^[.[]?$/.test(inner.charAt(outer.length));
  return field !== undefined && (unknown?.keys().some((one) => isIn(one, field) || isIn(field, one)) ?? false);
}

export const withoutValue = ({ unknown }: Pick<Written, 'unknown'>): string =>
  `without a value for ${[...new Set(unknown?.values().flatMap((names) => names))].join(', ')}`;

/** The value of a field such as `spec.listeners[0].port`. */
export function valueOfField(value: unknown, field: string): unknown {
  const steps = field.split(/[.[\]]+/).filter(Boolean);
  return steps.reduce(
    (outer, step) => (isList(outer) ? outer[Number(step)] : isRecord(outer) ? outer[step] : undefined),
    value,
  );
}

const isAbsent = (value: unknown, field = ''): boolean => valueOfField(value, field) === undefined;
