import { defineApi, kindsIn } from '@flotilla/manifests';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { referenceOf } from './reference.ts';

const names = { kind: 'Toy', plural: 'toys', namespaced: true, description: 'A toy.' };
const spec = z.object({ size: z.int().min(1).max(9).default(2).describe('Big | small.') });
const toy = (version) => defineApi({ ...names, apiVersion: `example.com/${version}`, spec });

test('a field has its default and its limits', () => {
  expect(referenceOf([toy('v1')])).toContain('| `size` | integer | `2` | 1–9 | Big \\| small. |');
});

test('a kind has one section, which says what is stored', () => {
  const [page, ...others] = kindsIn([toy('v1alpha1'), toy('v1')]).map(referenceOf);
  expect(page).toMatch(/API version: `example.com\/v1`.*\n- Stored in that version, .* `example.com\/v1alpha1`/);
  expect(others).toEqual([]);
});

test('a block that repeats is described once, and one that differs in a default again', () => {
  const port = (preset) => z.object({ port: z.int().max(99).default(preset).describe('A port.') });
  const ports = z.object({ a: port(1).optional(), b: z.array(port(1)).optional(), c: port(2).optional() });
  const page = referenceOf([defineApi({ ...names, apiVersion: 'example.com/v1', spec: ports })]);
  expect(page.match(/^\| `[\w.[\]]*port`/gm)).toEqual(['| `a.port`', '| `c.port`']);
  expect(page).toMatch(/^\| `b` .*Fields as in `a`\./m);
});
