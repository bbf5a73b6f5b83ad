import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { cutDepth, hash, MAX_DEPTH, mergePatch, parseJson, printable, sizeOf, tooDeepAt } from './index.ts';

const sha256 = (text) => createHash('sha256').update(text).digest('hex');

it('digests are SHA-256 over JSON with sorted keys', () => {
  expect(hash({ b: [1, { d: null, c: 'é' }], a: true, unset: undefined })).toBe(
    sha256('{"a":true,"b":[1,{"c":"é","d":null}]}'),
  );
});

it('merges patches as RFC 7386 does', () => {
  expect(mergePatch({ a: { b: 1, c: 2 }, list: [1] }, { a: { b: null, d: 3 }, list: [2] })).toEqual({
    a: { c: 2, d: 3 },
    list: [2],
  });
});

it('a Date, a Map and a Set are hashed by what they hold', () => {
  const values = [{}, new Date(0), new Date(1), new Map([['a', 1]]), new Map([['a', 2]]), new Set([1]), new Set([2])];
  expect(new Set(values.map(hash)).size).toBe(values.length);
  expect(hash(new Set([1, 2]))).toBe(hash(new Set([2, 1])));
});

const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);

it('counts the containers, values and levels of a value', () => {
  expect(sizeOf({ a: [1, { b: null }], c: '[]' })).toEqual({ containers: 3, values: 5, depth: 3 });
  expect(sizeOf(JSON.parse(nested(100_000))).depth).toBe(100_000);
});

it.each([
  [MAX_DEPTH, MAX_DEPTH, undefined],
  [MAX_DEPTH + 1, MAX_DEPTH + 1, 'spec.items[1].x'],
  [100_000, MAX_DEPTH + 1, 'spec.items[1].x'],
])('cuts a value of %i levels to %i, and can then tell where', (depth, left, path) => {
  const value = { spec: { items: [1, { x: JSON.parse(nested(depth - 4)), y: 'kept' }] } };
  cutDepth(value);
  expect([sizeOf(value).depth, tooDeepAt(value), value.spec.items[1].y]).toEqual([left, path, 'kept']);
});

it('parses no JSON that is too deep to walk', () => {
  expect(parseJson(nested(MAX_DEPTH))).toHaveLength(1);
  expect(parseJson(nested(MAX_DEPTH + 1))).toBeUndefined();
});

it('makes text one line that cannot act on a terminal, and leaves that as it is', () => {
  const line = printable('é🚢\ta\r\nb\x1b[2J\0\r\x7f\x9b\u202e\u2066\u2028');
  expect(line).toBe(String.raw`é🚢 a b\u001b[2J\u0000\u000d\u007f\u009b\u202e\u2066\u2028`);
  expect(printable(line)).toBe(line);
});
