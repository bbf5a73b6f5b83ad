import { expect, test } from 'vitest';
import * as z from 'zod';
import { INT_OR_STRING, PRESERVE, structuralSchemaOf, without } from './schema.ts';

const text = { type: 'string' };

test.each([
  ['an integer has no bounds but its own', z.int().min(1), { type: 'integer', minimum: 1 }],
  ['a format passes through', z.int().meta({ format: 'int32' }), { type: 'integer', format: 'int32' }],
  [
    'a loose object keeps other fields',
    z.looseObject({ a: z.string().optional() }),
    { type: 'object', properties: { a: text }, [PRESERVE]: true },
  ],
  [
    'a strict object is left to pruning',
    z.strictObject({ a: z.string() }),
    { type: 'object', properties: { a: text }, required: ['a'] },
  ],
  [
    'a map has no rule for its keys',
    z.record(z.string().max(3), z.string()),
    { type: 'object', additionalProperties: text },
  ],
  ['a map of anything is kept whole', z.record(z.string(), z.unknown()), { type: 'object', [PRESERVE]: true }],
  ['anything is untyped', z.unknown().describe('Any.'), { description: 'Any.', [PRESERVE]: true }],
  ['a list or a map is untyped', z.union([z.array(z.string()), z.object({})]), { [PRESERVE]: true }],
  ['a union of choices is one list', z.union([z.literal(''), z.enum(['a'])]), { type: 'string', enum: ['', 'a'] }],
  ['a union of strings has the limits of none', z.union([z.literal(''), z.string().min(3)]), text],
  ['a transform is read as its input', z.string().transform(Number), text],
  ['a pattern keeps its flags', z.string().regex(/^a$/i), { ...text, pattern: '(?i)^a$' }],
  ['a pattern that Go cannot read is dropped', z.string().regex(/^(?!a)/), text],
  ['a Unicode escape is spelt as in Go', z.string().regex(/\u00e9/), { ...text, pattern: '\\x{00e9}' }],
  [
    'an integer or a string keeps the limits of both',
    z.union([z.int().min(0), z.string().max(8)]),
    { minimum: 0, maxLength: 8, anyOf: [{ type: 'integer' }, text], [INT_OR_STRING]: true },
  ],
])('%s', (_, type, expected) => {
  expect(structuralSchemaOf(type)).toEqual(expected);
});

test('defaults go at every depth, and a field called "default" stays', () => {
  const type = z.array(z.object({ default: z.string().default('a') }).prefault({})).default([]);
  expect(without(structuralSchemaOf(type), ['default'])).toEqual({
    type: 'array',
    items: { type: 'object', properties: { default: text } },
  });
});
