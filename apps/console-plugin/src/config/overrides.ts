// An administrator's changes to config.yaml, for keys that a newer backend has and this operator does not know.
import { parseJson } from '@flotilla/runtime';
import * as z from 'zod';
import { sortedEntries } from '../text.ts';

const SERVICE_KEYS = ['port', 'metricsPort'];
const SHAPE = { error: 'must be a JSON object that maps sections, such as "frontend", to objects' };

const map = z.record(z.string(), z.unknown());

export type Overrides = Readonly<Partial<Record<string, Readonly<Record<string, unknown>>>>>;

/** The flag's text, which is JSON. */
export const overrides = z
  .string()
  .transform(parseJson)
  .pipe(z.record(z.string(), z.record(z.string(), z.unknown(), SHAPE), SHAPE))
  .refine(
    ({ server = {} }) => SERVICE_KEYS.every((key) => !(key in server)),
    'must not set server.port or server.metricsPort, which the Services point at: use spec.consolePlugin.advanced.port',
  );

/**
 * A JSON merge patch (RFC 7386), with one addition: a map in the place of a list edits that list's entries by their
 * `id` or `name`, so that one column can be added without repeating the rest. Maps come back as `Map`, to keep their order.
 */
export function overridden(value: unknown, patch: unknown): unknown {
  const changes = map.safeParse(patch).data;
  if (!changes) return patch;
  const list = z.array(map).nonempty().safeParse(value).data;
  const key = list && ['id', 'name'].find((field) => list.every((entry) => field in entry));
  const entries = key ? new Map<unknown, unknown>(list.map((entry) => [entry[key], entry])) : entriesOf(value);
  for (const [name, change] of sortedEntries(changes)) {
    if (change === null) entries.delete(name);
    else entries.set(name, overridden(entries.get(name) ?? (key && { [key]: name }), change));
  }
  return key ? [...entries.values()] : entries;
}

function entriesOf(value: unknown): Map<unknown, unknown> {
  return new Map<unknown, unknown>(value instanceof Map ? value : Object.entries(map.safeParse(value).data ?? {}));
}
