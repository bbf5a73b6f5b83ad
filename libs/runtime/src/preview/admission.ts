// What the API server would make of an object in a file: what it refuses, and what it stores.
import { kindId } from '@flotilla/informers';
import { isList, isRecord, valueAt } from '@flotilla/json';
import { groupOf, isObj, type KindInfo, type Obj } from '@flotilla/kube-client';
import { fieldAt, schemas, versionInUse, type Api, type Refusal } from '@flotilla/manifests';
import { objectSchemaOf, PRESERVE, type Schema } from '@flotilla/manifests/generate';
import { diffChars } from 'diff';
import * as z from 'zod';
import { kindsUsedBy } from '../authoring/operator.ts';
import { secretData } from '../authoring/secret-data.ts';
import { windowRefusals } from '../staging/restart-window.ts';
import { nameOf } from './display.ts';
import { kindsOf, type Setup } from './setup.ts';

// prettier-ignore
const METADATA: readonly string[] = [
  'name', 'generateName', 'namespace', 'selfLink', 'uid', 'resourceVersion', 'generation', 'creationTimestamp',
  'deletionTimestamp', 'deletionGracePeriodSeconds', 'labels', 'annotations', 'ownerReferences', 'finalizers', 'managedFields',
];
const LABEL_TEXT = /^([A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?)?$/;
const LABEL_RULE = 'at most 63 letters, digits, "-", "_" and ".", with a letter or digit at either end';

const text = z.string('must be text; put the value in quotes');
const mapOf = (key: z.ZodString, value: z.ZodType): z.ZodType =>
  z
    .record(key, value, {
      error: (issue) => (issue.code === 'invalid_key' ? issue.issues[0]?.message : 'must be a map'),
    })
    .optional();
const qualifiedName = (fold: (key: string) => string): z.ZodString =>
  text.refine((key) => {
    const [name = '', ...prefixes] = fold(key).split('/').reverse();
    const isPrefix = (prefix: string): boolean => schemas.objectName.safeParse(prefix).success;
    return name !== '' && LABEL_TEXT.test(name) && prefixes.length <= 1 && prefixes.every(isPrefix);
  }, `the key must be an optional domain and "/", then ${LABEL_RULE}`);

const anyObject = z.object({
  metadata: z.object({
    namespace: text.pipe(schemas.dnsLabel).optional(),
    uid: text.optional(),
    labels: mapOf(qualifiedName(String), text.regex(LABEL_TEXT, `must be ${LABEL_RULE}`)),
    annotations: mapOf(
      qualifiedName((key) => key.toLowerCase()),
      text,
    ),
    finalizers: z.array(text).optional(),
    ownerReferences: z.array(z.object({ apiVersion: text, kind: text, name: text, uid: text })).optional(),
    managedFields: z.array(z.object({})).optional(),
  }),
});
const base64 = text.refine((value) => z.base64().safeParse(value.replace(/[\r\n]/g, '')).success, 'must be base64');
const strictlyNamed = z.object({ metadata: anyObject.shape.metadata.extend({ name: schemas.objectName }) });
const BUILT_IN = new Map<string, z.ZodType>([
  ['Secret', strictlyNamed.extend({ data: mapOf(text, base64), stringData: mapOf(text, text) })],
  ['ConfigMap', strictlyNamed.extend({ data: mapOf(text, text), binaryData: mapOf(text, base64) })],
]);

export interface Admitted {
  readonly kind: KindInfo;
  readonly object: Obj;
}

export interface Fault {
  /** Undefined for the whole object. */
  readonly field?: string;
  readonly message: string;
}

/** The object as it would be stored, or its faults. One of a kind that no controller knows has neither. */
export function admit(
  known: Pick<Setup, 'apis' | 'controllers'>,
  value: unknown,
  fallback: string,
): Admitted | Fault[] {
  const fault = (field: string, reason: string, subject = ''): Fault => ({
    field,
    message: `${subject}${field}: ${reason}`,
  });
  if (!isRecord(value)) return [{ message: 'not a Kubernetes object, which is a map with apiVersion and kind' }];
  const { apiVersion, kind: kindName } = value;
  if (typeof apiVersion !== 'string' || typeof kindName !== 'string')
    return [fault(typeof apiVersion === 'string' ? 'kind' : 'apiVersion', 'is required')];
  const type = { apiVersion, kind: kindName };
  // The server would show it to the controllers in their own version.
  const inUse = versionInUse(known.apis, kindsUsedBy(known.controllers), type);
  const api = inUse ?? apiMeantBy(type, known.apis);
  const kind = api ?? kindsOf(known).find((other) => kindId(other).toLowerCase() === kindId(type).toLowerCase());
  if (!kind) return /^[A-Za-z][A-Za-z0-9-]*$/.test(kindName) ? [] : [fault('kind', 'must be ASCII letters and digits')];
  if (!api && kind.kind !== kindName) return [fault('kind', `must be ${kind.kind}`)];
  if (!isObj(value)) return [fault('metadata.name', 'is required, and must be text', `${kindName}: `)];

  const given = valueAt(value, ['metadata', 'namespace']) ?? '';
  const namespace = kind.namespaced ? (given === '' ? fallback : value.metadata.namespace) : undefined;
  const object = { ...value, apiVersion: inUse?.apiVersion ?? apiVersion, metadata: { ...value.metadata, namespace } };
  const refusals = refusalsOf(api, object);
  if (refusals.length === 0) return { kind, object: asStored(object) };
  return refusals.map(({ field, reason }) => fault(field, reason, `${nameOf(object)}: `));
}

/** A resource in a namespace that its controller does not serve. */
export function outOfReach({ controllers }: Pick<Setup, 'controllers'>, object: Obj): Fault[] {
  const only = controllers.find(({ api }) => api?.is(object))?.namespace;
  if (only === undefined || only === object.metadata.namespace) return [];
  const field = 'metadata.namespace';
  return [{ field, message: `${nameOf(object)}: ${field}: must be ${only}, as the operator serves no other` }];
}

/** Whether `typed` is `word`, but for a slip. */
export function isNear(word: string, typed: string): boolean {
  return diffChars(word, typed.slice(0, 100), { ignoreCase: true, maxEditLength: 2 }) !== undefined;
}

/** The API that an object is meant for, even if its version or its group is wrong, or its kind is misspelt. */
function apiMeantBy(type: Pick<Obj, 'apiVersion' | 'kind'>, apis: readonly Api[]): Api | undefined {
  const isMeant = ({ kind, apiVersion }: Api): boolean =>
    groupOf(apiVersion) === groupOf(type.apiVersion) && isNear(kind, type.kind);
  return apis.find(({ kind }) => kind === type.kind) ?? apis.find(isMeant);
}

/** Without `api`, the object is someone else's, and only what every plan relies on is checked. */
export function refusalsOf(api: Api | undefined, object: Obj): Refusal[] {
  if (!api) return issuesOf(BUILT_IN.get(object.kind) ?? anyObject, object);
  if (object.apiVersion !== api.apiVersion) return [{ field: 'apiVersion', reason: `must be ${api.apiVersion}` }];
  if (object.kind !== api.kind) return [{ field: 'kind', reason: `must be ${api.kind}` }];
  const unknown = [
    ...Object.keys(object.metadata)
      .filter((key) => !METADATA.includes(key))
      .map((key) => `metadata.${key}`),
    ...unknownFields({ ...object, metadata: undefined, status: undefined }, schemaOf(api), ''),
  ];
  const parsed = api.parse(asStored(object));
  const own = 'refusals' in parsed ? parsed.refusals : [];
  const general = issuesOf(strictlyNamed, object).filter(({ field }) => !own.some((other) => other.field === field));
  return [
    ...general,
    ...unknown.map((field) => ({ field, reason: 'unknown field' })),
    ...own,
    ...windowRefusals(object),
  ];
}

export function asStored(object: Obj): Obj {
  const stored = withoutNulls(object);
  if (!isObj(stored)) return object;
  const { stringData, ...rest }: Obj & { data?: unknown; stringData?: unknown } = stored;
  if (object.kind !== 'Secret' || !isRecord(stringData)) return stored;
  const texts = Object.fromEntries(Object.entries(stringData).map(([key, value]) => [key, String(value)]));
  const encoded = { ...rest, data: { ...(isRecord(rest.data) ? rest.data : {}), ...secretData(texts) } };
  return encoded;
}

/** A field that is left empty is null in YAML, and unset to the server. */
function withoutNulls(value: unknown): unknown {
  if (isList(value)) return value.map(withoutNulls);
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, inner]) => (inner === null ? [] : [[key, withoutNulls(inner)]])),
  );
}

function issuesOf(schema: z.ZodType, object: Obj): Refusal[] {
  const issues = schema.safeParse(withoutNulls(object)).error?.issues ?? [];
  return issues.map(({ path, message }) => ({ field: fieldAt(path), reason: message }));
}

const objectSchemas = new WeakMap<Api, Schema>();

function schemaOf(api: Api): Schema | undefined {
  if (!objectSchemas.has(api)) objectSchemas.set(api, objectSchemaOf(api));
  return objectSchemas.get(api);
}

function unknownFields(value: unknown, schema: Schema | boolean | undefined, path: string): string[] {
  if (typeof schema !== 'object') return [];
  if (isList(value)) return value.flatMap((item, index) => unknownFields(item, schema.items, `${path}[${index}]`));
  if (!isRecord(value) || schema.type !== 'object') return [];
  const described = new Map(Object.entries(schema.properties ?? {}));
  return Object.entries(value).flatMap(([key, inner]) => {
    const field = path === '' ? key : `${path}.${key}`;
    const innerSchema = described.get(key) ?? schema.additionalProperties;
    if (innerSchema !== undefined || inner === undefined) return unknownFields(inner, innerSchema, field);
    return schema[PRESERVE] === true ? [] : [field];
  });
}
