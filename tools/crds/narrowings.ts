// What one schema of a CRD refuses or drops that another took.
import { isDeepStrictEqual } from 'node:util';
import { INT_OR_STRING, PRESERVE, type Schema } from '@flotilla/manifests/generate';
import { refuses, tighterLimits } from './limits.ts';

export interface Narrowing {
  /** Such as `spec.listeners[].port` or `spec.labels.*`. Empty for the whole resource. */
  readonly path: string;
  /** A `field` is dropped, and all else is refused. A `limit` is a bound, pattern, format or rule. */
  readonly kind: 'field' | 'enum' | 'type' | 'required' | 'limit';
  /** What the second schema does, such as `refuses "Low"`. */
  readonly message: string;
}

const ANYTHING: Schema = { [PRESERVE]: true };
const TEXT: Schema = { type: 'string' };
const TYPES = ['object', 'array', 'string', 'boolean', 'integer', 'number'];

/**
 * Takes the `openAPIV3Schema`s of two CRDs. Patterns and CEL rules cannot be ordered, so each one that `after` adds or
 * changes is listed. A default refuses nothing, and counts only where it fills a required field.
 */
export function narrowings(before: Schema, after: Schema): Narrowing[] {
  return compare(asResource(before), asResource(after), '');
}

/** The server keeps these fields whether or not the schema names them. */
function asResource(schema: Schema): Schema {
  const names = { name: TEXT, generateName: TEXT, ...schema.properties?.metadata?.properties };
  const metadata = { type: 'object', properties: names };
  return { ...schema, type: 'object', properties: { apiVersion: TEXT, kind: TEXT, ...schema.properties, metadata } };
}

function compare(before: Schema, after: Schema, path: string): Narrowing[] {
  const found = (kind: Narrowing['kind'], ...messages: string[]): Narrowing[] =>
    messages.map((message) => ({ path, kind, message }));
  const [had, has] = [typesOf(before), typesOf(after)];
  const kept = had.filter((type) => has.includes(type));
  const retyped = kept.length < had.length ? found('type', `takes ${nameOf(has)}, in place of ${nameOf(had)}`) : [];
  if (kept.length === 0) return retyped;

  const refused = (before.enum ?? []).filter((value) => value !== null && refuses(after, value));
  return [
    ...retyped,
    ...(before.nullable && !after.nullable && after !== ANYTHING ? found('type', 'does not keep null') : []),
    ...found('enum', ...refused.map((value) => `refuses ${JSON.stringify(value)}`)),
    ...(after.enum && !before.enum ? found('enum', `takes only ${JSON.stringify(after.enum)}`) : []),
    ...found('limit', ...tighterLimits(before, after)),
    ...(kept.includes('array') && after.items ? compare(before.items ?? ANYTHING, after.items, `${path}[]`) : []),
    ...(kept.includes('object') ? compareFields(before, after, path) : []),
  ];
}

function compareFields(before: Schema, after: Schema, path: string): Narrowing[] {
  if (isDeepStrictEqual(before, after)) return [];
  const pathTo = (name: string): string => (path === '' ? name : `${path}.${name}`);
  const field = (name: string, was: Schema | undefined, is: Schema | undefined, dropped: string): Narrowing[] => {
    if (!was) return [];
    return is ? compare(was, is, pathTo(name)) : [{ path: pathTo(name), kind: 'field', message: dropped }];
  };
  const names = Object.keys({ ...before.properties, ...after.properties }).sort();
  const required = (after.required ?? []).filter((name) => mustBeWritten(after, name) && !mustBeWritten(before, name));
  return [
    ...required.map((name): Narrowing => ({ path: pathTo(name), kind: 'required', message: 'requires it' })),
    ...names.flatMap((name) => field(name, fieldOf(before, name), fieldOf(after, name), 'drops it')),
    ...field('*', otherFields(before), otherFields(after), 'drops the keys that it does not name'),
  ];
}

function mustBeWritten(schema: Schema, name: string): boolean {
  return (schema.required ?? []).includes(name) && fieldOf(schema, name)?.default === undefined;
}

/** Undefined if the server prunes it. */
function fieldOf(schema: Schema, name: string): Schema | undefined {
  return Object.hasOwn(schema.properties ?? {}, name) ? schema.properties?.[name] : otherFields(schema);
}

function otherFields({ additionalProperties: others, [PRESERVE]: preserves }: Schema): Schema | undefined {
  if (typeof others === 'object') return others;
  return others === true || preserves === true ? ANYTHING : undefined;
}

/** `number` stands for the numbers that are not whole. */
function typesOf(schema: Schema): string[] {
  if (schema[INT_OR_STRING]) return ['integer', 'string'];
  if (schema.type) return schema.type === 'number' ? ['integer', 'number'] : [schema.type];
  // A CRD of v1beta1 needs no types.
  if (schema.properties && !schema[PRESERVE]) return ['object'];
  return schema.anyOf ? [...new Set(schema.anyOf.flatMap(typesOf))] : TYPES;
}

function nameOf(types: readonly string[]): string {
  if (types.length === TYPES.length) return 'any type';
  return types.filter((type) => type !== 'integer' || !types.includes('number')).join(' or ');
}
