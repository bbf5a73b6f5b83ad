// Finds the objects in the user's files.
import { isList, isRecord } from '@flotilla/json';
import { outlineAt, type Outline, type Size } from './outline.ts';
import type { Text } from './text.ts';
import { lineFinder, parseDocuments } from './yaml.ts';

export interface Manifest {
  /** As written: it has not been checked. */
  readonly value: unknown;
  /** `file:line` of a field, such as `spec.listeners[0].port`, or of the object. */
  readonly placeOf: (field?: string) => string;
}

/** `size` is that of the input so far, and grows by this file's. */
export function* parseManifests(source: Text, size: Size): Generator<Manifest> {
  const lineAt = lineFinder(source.text);
  for (const { value, outline } of parseDocuments(source, size))
    yield* manifestsIn(value, outline, (offset) => `${source.file}:${lineAt(offset)}`);
}

function* manifestsIn(value: unknown, outline: Outline, place: (offset: number) => string): Generator<Manifest> {
  if (value === null || value === undefined) return;
  if (isRecord(value) && typeof value.kind === 'string' && value.kind.endsWith('List') && isList(value.items)) {
    // The items of a typed list, as the API returns it, do not repeat their kind.
    const type = { apiVersion: value.apiVersion, kind: value.kind.slice(0, -'List'.length) || undefined };
    for (const [index, item] of value.items.entries())
      yield* manifestsIn(isRecord(item) ? { ...type, ...item } : item, outlineAt(outline, `.items[${index}]`), place);
  } else yield { value, placeOf: (field = '') => place(outlineAt(outline, `.${field}`).offset) };
}
