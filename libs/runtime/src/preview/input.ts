// The Kubernetes objects in the user's files.
import { isList, isRecord } from '@flotilla/json';
import { readYaml, YamlError, type YamlDocument } from '@flotilla/yaml';
import { InputError, LimitError, MAX_INPUT_BYTES, type Text } from './text.ts';

const MAX_DOCUMENT_TOKENS = 100_000;
/** Of the whole input, keys included. */
const MAX_VALUES = 150_000;

export interface Manifest<Place = string> {
  /** As written: it has not been checked. */
  readonly value: unknown;
  /** Where a field such as `spec.listeners[0].port` is written, or the object: by default as `file:line`. */
  readonly placeOf: (field?: string) => Place;
}

/** `total` is the size of the input so far, and grows by this file's. */
export function* parseManifests({ file, bytes }: Text, total: YamlDocument['size']): Generator<Manifest> {
  const options = { file, scalars: 'kubectl', maxBytes: MAX_INPUT_BYTES, maxTokens: MAX_DOCUMENT_TOKENS } as const;
  try {
    for (const { value, size, lineOf } of readYaml(bytes, options)) {
      total.values += size.values;
      total.bytes += size.bytes;
      if (total.values > MAX_VALUES || total.bytes > MAX_INPUT_BYTES) {
        const limit = total.values > MAX_VALUES ? `${MAX_VALUES} keys and values` : `${MAX_INPUT_BYTES / 2 ** 20} MiB`;
        throw new LimitError(`${file}:${lineOf()}: the input has more than ${limit}, with its aliases written out`);
      }
      yield* manifestsIn(value, (field) => `${file}:${lineOf(field)}`);
    }
  } catch (error) {
    throw error instanceof YamlError ? new InputError(error.message) : error;
  }
}

/** A document itself, or the items of a list. */
export function* manifestsIn<Place>(value: unknown, placeOf: Manifest<Place>['placeOf']): Generator<Manifest<Place>> {
  if (value === null) return;
  if (isRecord(value) && typeof value.kind === 'string' && value.kind.endsWith('List') && isList(value.items)) {
    // The items of a typed list, as the API returns it, do not repeat their kind.
    const type = { apiVersion: value.apiVersion, kind: value.kind.slice(0, -'List'.length) || undefined };
    for (const [index, item] of value.items.entries())
      yield* manifestsIn(isRecord(item) ? { ...type, ...item } : item, (field = '') =>
        placeOf(`items[${index}].${field}`),
      );
  } else yield { value, placeOf };
}
