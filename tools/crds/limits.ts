// The keywords of a schema that limit one value: bounds, patterns, formats and rules.
import { isDeepStrictEqual } from 'node:util';
import { INT_OR_STRING, type Schema } from '@flotilla/manifests/generate';

const SIZES = ['Length', 'Items', 'Properties'];
/** These say how a number is stored. That of `int32` counts as a bound. */
const NUMBER_FORMATS = ['int32', 'int64', 'float', 'double'];
const LIST_TYPE = 'x-kubernetes-list-type';
const LIST_KEYS = 'x-kubernetes-list-map-keys';

/** One message for each limit of `after` that `before` does not imply. */
export function tighterLimits(before: Schema, after: Schema): string[] {
  const rules = before['x-kubernetes-validations']?.map(({ rule }) => rule) ?? [];
  const newRules = after['x-kubernetes-validations']?.filter(({ rule }) => !rules.includes(rule)) ?? [];
  // The values of an enum are tried one by one, by `refuses`.
  const bounds = before.enum ? [] : tighterBounds(before, after);
  const keywords = [
    ...(before.enum && regExpOf(after.pattern) ? [] : ['pattern']),
    ...(NUMBER_FORMATS.includes(after.format ?? '') ? [] : ['format']),
    ...(after[INT_OR_STRING] ? [] : ['anyOf']),
    ...(['set', 'map'].includes(String(after[LIST_TYPE])) ? [LIST_TYPE, LIST_KEYS] : []),
    ...['multipleOf', 'allOf', 'oneOf', 'not'],
  ];
  const changed = keywords.filter((key) => after[key] !== undefined && !isDeepStrictEqual(before[key], after[key]));
  return [
    ...bounds,
    ...changed.map((key) => change(key, before[key], after[key])),
    ...newRules.map(({ rule }) => `has the rule ${rule}`),
  ];
}

/** By its enum, its bounds or its pattern. */
export function refuses(schema: Schema, value: unknown): boolean {
  if (schema.enum && !schema.enum.some((listed) => isDeepStrictEqual(listed, value))) return true;
  if (typeof value === 'number') return tighterRange({ minimum: value, maximum: value }, schema).length > 0;
  if (typeof value !== 'string') return false;
  const { length } = Array.from(value);
  const isOutside = length < Number(schema.minLength ?? 0) || length > Number(schema.maxLength ?? Infinity);
  return isOutside || regExpOf(schema.pattern)?.test(value) === false;
}

function tighterBounds(before: Schema, after: Schema): string[] {
  const sizes = SIZES.flatMap((size) => {
    const [min, max] = [`min${size}`, `max${size}`];
    return [
      ...(Number(after[min] ?? 0) > Number(before[min] ?? 0) ? [min] : []),
      ...(Number(after[max] ?? Infinity) < Number(before[max] ?? Infinity) ? [max] : []),
    ];
  });
  return [...tighterRange(before, after), ...sizes.map((key) => change(key, before[key], after[key]))];
}

function tighterRange(before: Schema, after: Schema): string[] {
  return (['minimum', 'maximum'] as const).flatMap((key) => {
    const [was, is] = [boundOf(before, key), boundOf(after, key)];
    const isInside = key === 'minimum' ? is.value > was.value : is.value < was.value;
    if (!isInside && !(is.value === was.value && is.exclusive && !was.exclusive)) return [];
    const name = is.exclusive ? `exclusive ${key}` : key;
    return [change(name, before[key] === undefined ? undefined : was.value, is.value)];
  });
}

function boundOf(schema: Schema, key: 'minimum' | 'maximum'): { value: number; exclusive: boolean } {
  const [inward, flag, int32] =
    key === 'minimum' ? [1, 'exclusiveMinimum', -(2 ** 31)] : [-1, 'exclusiveMaximum', 2 ** 31 - 1];
  const value = schema[key];
  if (value === undefined) return { value: schema.format === 'int32' ? int32 : -inward * Infinity, exclusive: false };
  const exclusive = schema[flag] === true;
  return exclusive && schema.type === 'integer' ? { value: value + inward, exclusive: false } : { value, exclusive };
}

function change(key: string, was: unknown, is: unknown): string {
  const show = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
  return `has ${key} ${show(is)}${was === undefined ? '' : `, in place of ${show(was)}`}`;
}

/** Undefined if there is none, or it has syntax that only Go reads. */
function regExpOf(pattern: string | undefined): RegExp | undefined {
  if (pattern === undefined) return undefined;
  const [prefix = '', flags = ''] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  try {
    return new RegExp(pattern.slice(prefix.length), `${flags}u`);
  } catch {
    return undefined;
  }
}
