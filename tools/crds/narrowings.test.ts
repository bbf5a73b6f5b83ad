import { expect, test } from 'vitest';
import { narrowings } from './narrowings.ts';

const OPEN = { 'x-kubernetes-preserve-unknown-fields': true };
const text = (more) => ({ type: 'string', ...more });
const int = (more) => ({ type: 'integer', ...more });
const object = (properties, more) => ({ type: 'object', properties, ...more });
const list = (items, more) => ({ type: 'array', items, ...more });
const map = (additionalProperties) => ({ type: 'object', additionalProperties });
const rules = (...all) => text({ 'x-kubernetes-validations': all.map((rule) => ({ rule })) });
const between = (before, after) =>
  narrowings(object({ a: before }), object({ a: after })).map(({ path, message }) => `${path} ${message}`);

const NARROWER = [
  [object({ b: object({ c: text() }), d: text() }), object({ d: text() }), 'a.b drops it'],
  [object({ constructor: text() }), object({}), 'a.constructor drops it'],
  [list(object({ b: text() })), list(object({})), 'a[].b drops it'],
  [object({}, OPEN), object({}), 'a.* drops the keys that it does not name'],
  [map(text()), object({ b: text() }), 'a.* drops the keys that it does not name'],
  [map(text({ enum: ['x', 'y'] })), map(text({ enum: ['x'] })), 'a.* refuses "y"'],
  [text(), text({ enum: ['x'] }), 'a takes only ["x"]'],
  [{ type: 'number' }, int(), 'a takes integer, in place of number'],
  [{ 'x-kubernetes-int-or-string': true }, text(), 'a takes string, in place of integer or string'],
  [object({}, OPEN), object({ b: int() }, OPEN), 'a.b takes integer, in place of any type'],
  [text({ nullable: true }), text(), 'a does not keep null'],
  [object({ b: text() }), object({ b: text() }, { required: ['b'] }), 'a.b requires it'],
  [
    object({ b: text({ default: 'x' }) }, { required: ['b'] }),
    object({ b: text() }, { required: ['b'] }),
    'a.b requires it',
  ],
  [text({ maxLength: 9 }), text({ maxLength: 8 }), 'a has maxLength 8, in place of 9'],
  [list(text()), list(text(), { minItems: 1 }), 'a has minItems 1'],
  [list(text()), list(text(), { 'x-kubernetes-list-type': 'set' }), 'a has x-kubernetes-list-type set'],
  [int({ minimum: 0 }), int({ minimum: 0, exclusiveMinimum: true }), 'a has minimum 1, in place of 0'],
  [int({ minimum: 0 }), int({ minimum: 0, format: 'int32' }), 'a has maximum 2147483647'],
  [text(), text({ pattern: '^x' }), 'a has pattern ^x'],
  [text(), text({ format: 'date' }), 'a has format date'],
  [rules('x'), rules('x', 'y'), 'a has the rule y'],
];

test.each(NARROWER)('from %j to %j: %s, and nothing on the way back', (before, after, line) => {
  expect(between(before, after)).toEqual([line]);
  expect(between(after, before)).toEqual([]);
  expect(between(after, after)).toEqual([]);
});

test.each([
  [text({ enum: ['x', 'long', 'Y'] }), text({ maxLength: 1, pattern: '(?i)^[xy]' }), ['a refuses "long"']],
  [int({ enum: [1, 5] }), int({ maximum: 4 }), ['a refuses 5']],
  [object({ b: text() }), list(text()), ['a takes array, in place of object']],
  [object({ b: list(object({ c: text({ nullable: true }) })) }), object({}, OPEN), []],
  [object({ b: text() }), object({ b: text({ default: 'x' }) }, { required: ['b'] }), []],
  [int({ format: 'int32' }), int({ minimum: -(2 ** 31), maximum: 2 ** 31 - 1 }), []],
  [int({ minimum: 0, exclusiveMinimum: true }), int({ minimum: 1 }), []],
])('from %j to %j: %j', (before, after, lines) => {
  expect(between(before, after)).toEqual(lines);
});

test('the fields of every resource are kept unnamed, but a name can be limited', () => {
  const named = object({ apiVersion: text(), kind: text(), metadata: { type: 'object' } });
  expect(narrowings(named, object({}))).toEqual([]);
  expect(narrowings(named, object({ metadata: object({ name: text({ maxLength: 5 }) }) }))).toEqual([
    { path: 'metadata.name', kind: 'limit', message: 'has maxLength 5' },
  ]);
});
