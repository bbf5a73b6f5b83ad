// One object as it is written, and what the API server would make of it.
import { isList, isRecord } from '@flotilla/json';
import { groupOf, isObj, type KindInfo, type Obj } from '@flotilla/kube-client';
import { admit, isNear, kindsOf, nameOf, type Fault } from '@flotilla/runtime/internal';
import { APIS, OPERATORS } from '../operators.ts';
import { defaultSetupOf } from '../settings.ts';
import { ADVICE } from './advice.ts';
import type { Placement } from './appliers.ts';
import { hasStandIn, type Filled, type Variables } from './variables.ts';
import { textAt, typeOf, type Inner } from './wrappers.ts';

const NO_SUBSTITUTION = 'kustomize.toolkit.fluxcd.io/substitute';
/** What ACM fills in from a cluster. */
const POLICY_TEMPLATE = /\{\{.*?\}\}/g;
export const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };

/** It is sound if it has `object`, and otherwise has `faults` or is `unread`. */
export interface Written extends Partial<Pick<Filled, 'unknown' | 'open'>> {
  /** By `nameOf`. */
  readonly name: string;
  readonly kind: string;
  readonly namespace: string | undefined;
  /** Whether its namespace is only the default, or a variable. */
  readonly isAdrift: boolean;
  /** Whether it is of one of our kinds. */
  readonly isResource: boolean;
  readonly value: unknown;
  readonly lineOf: Inner['lineOf'];
  readonly wrapper?: string;
  /** As the API server would store it. */
  readonly object?: Obj;
  readonly kindInfo?: KindInfo;
  readonly faults: readonly Fault[];
  /** What it is, that it cannot be judged, and how to have it judged. */
  readonly unread?: string;
  readonly advice?: string;
}

export class Admission {
  readonly #known = {
    apis: APIS,
    controllers: OPERATORS.flatMap((operator) => defaultSetupOf(operator).controllers),
  };
  readonly #kinds = new Map(kindsOf(this.#known).map((kind) => [typeOf(kind).toLowerCase(), kind]));
  readonly #namespace: string;
  readonly #variables: Variables | undefined;

  constructor(namespace: string, variables: Variables | undefined) {
    this.#namespace = namespace;
    this.#variables = variables;
  }

  /** Undefined unless it is of one of our kinds, or of one that their plans read. */
  judge(inner: Inner, placement: Placement | undefined): Written | undefined {
    const isResource = isRecord(inner.value) && this.#isOurs(inner.value);
    const type = typeOf(inner.value);
    const isUsed = this.#kinds.has(type.toLowerCase()) || type === typeOf(CRD);
    if (!isResource && !(isUsed && textAt(inner.value, 'metadata.name') !== undefined)) return undefined;

    const { value, unknown, open, typed } = this.#filled(inner, isResource);
    const identity = { ...this.#identity({ ...inner, value }, isResource, placement), unknown, open };
    const passedOver = (unread: string, advice: string): Written => ({ ...identity, faults: [], unread, advice });
    if (isRecord(value) && 'sops' in value) return passedOver('encrypted by SOPS', ADVICE.decrypt);
    if (inner.compliance === 'mustnothave') return passedOver('in a Policy that may delete it', ADVICE.cluster);

    const admitIn = (one: unknown): ReturnType<typeof admit> => {
      const moved = placement?.overrides &&
        isObj(one) && { ...one, metadata: { ...one.metadata, namespace: undefined } };
      return admit(this.#known, moved || one, placement?.namespace ?? this.#namespace);
    };
    let admitted = admitIn(value);
    if (Array.isArray(admitted) && admitted.some(({ field = '' }) => typed.has(field)))
      admitted = admitIn(this.#filled(inner, isResource, new Set(admitted.map(({ field }) => field))).value);
    if (!Array.isArray(admitted)) return { ...identity, object: admitted.object, kindInfo: admitted.kind, faults: [] };
    // A CRD, or another version of a kind than the one that plans read.
    if (admitted.length === 0) return { ...identity, faults: [] };

    const at = ({ field }: Fault): unknown => (field === undefined ? null : valueOfField(value, field));
    // Such a Policy may state only the fields that it cares about.
    const isUnstated = (fault: Fault): boolean => inner.compliance === 'musthave' && at(fault) === undefined;
    const isTemplate = (fault: Fault): boolean => textAt({ text: at(fault) }, 'text')?.includes('{{') ?? false;
    const faults = admitted.filter(
      (one) => !isUnstated(one) && !isTemplate(one) && !dependsOnUnknown(identity, one.field),
    );
    if (faults.length > 0) return { ...identity, faults };
    if (unknown.size > 0) return passedOver(withoutValue(identity), ADVICE.set);
    return admitted.some(isTemplate)
      ? passedOver('a template', ADVICE.render)
      : passedOver('stated only in part', ADVICE.cluster);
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

  #filled(inner: Inner, isShown: boolean, asText?: Set<string | undefined>): Filled {
    const variables = this.#variables;
    const { parameters, compliance } = inner;
    if (!variables) return { value: inner.value, unknown: new Map(), open: new Set(), typed: new Set() };
    const withStandIns = (_: string, one: unknown): unknown =>
      typeof one === 'string' ? variables.withStandIns(one, POLICY_TEMPLATE) : one;
    const value: unknown = compliance ? JSON.parse(JSON.stringify(inner.value), withStandIns) : inner.value;
    const { labels, annotations } = isObj(value) ? value.metadata : {};
    const isDisabled = [labels, annotations].some((map) => map?.[NO_SUBSTITUTION] === 'disabled');
    return variables.fill(value, { parameters, isDisabled, asText, isShown });
  }

  #identity({ value, lineOf, wrapper }: Inner, isResource: boolean, placement?: Placement): Omit<Written, 'faults'> {
    const { apis } = this.#known;
    const typed = textAt(value, 'kind') ?? '';
    const known = isResource
      ? (apis.find((api) => api.kind === typed) ?? apis.find((api) => isNear(api.kind, typed)))
      : this.#kinds.get(typeOf(value).toLowerCase());
    const kind = known?.kind ?? typed;
    const given = [placement?.overrides ? undefined : textAt(value, 'metadata.namespace'), placement?.namespace].find(
      Boolean,
    );
    const namespace = known?.namespaced ? (given ?? this.#namespace) : undefined;
    const name = nameOf({ kind, metadata: { namespace, name: textAt(value, 'metadata.name') ?? '' } });
    const isAdrift = namespace !== undefined && (given === undefined || hasStandIn(given));
    return { name, kind, namespace, isAdrift, isResource, value, lineOf, wrapper };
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
