import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { hash, mergePatch } from './index.ts';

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
