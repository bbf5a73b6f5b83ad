import { isList, isRecord, valueAt, withValueAt } from '@flotilla/json';
import type { Api } from '@flotilla/manifests';
import { jsonSchemaOf, type Schema } from '@flotilla/manifests/generate';
import * as fc from 'fast-check';
import { draw } from './seed.ts';
import type { Subject } from './subject.ts';

const TEXTS = [
  '',
  'a',
  'b',
  'x-1',
  'a.b',
  'default',
  'none',
  'yes',
  '007',
  'a-name-of-more-than-15-characters',
  'Two words',
  'say "hi" #1',
  '45m',
  '9000h',
  '64Mi',
  'https://host.example:8443/path',
  '10.0.0.9',
];
const NUMBERS = [-1, 0, 1, 2, 3, 9, 80, 5672, 8888, 9002, 65535];

/** The subject's first spec with a few fields set at random, so that most specs still lead to children. */
export function randomSpecs(
  api: Api,
  { first, pinned = [], metadata }: Subject,
  count: number,
  purpose: string,
): Promise<object[]> {
  const fields = fieldsOf(jsonSchemaOf(api.definition.spec, 'openapi-3.0'), []).filter(
    ({ path }) => !pinned.some((pin) => `${path.join('.')}.`.startsWith(`${pin}.`)),
  );
  const edit = fc.oneof(
    ...fields.map(({ path, schema }) => fc.tuple(fc.constant(path), fc.option(valueOf(schema), { nil: undefined }))),
  );
  const parses = (spec: object): boolean =>
    'resource' in api.parse({ apiVersion: api.apiVersion, kind: api.kind, metadata: { name: metadata.name }, spec });
  const spec = fc.array(edit, { minLength: 2, maxLength: 8 }).map((edits) =>
    edits.reduce<object>((before, [path, value], index) => {
      const after = withValueAt(before, path, value);
      // The last edit may break a rule, so that refusals are tried too.
      return parses(after) || (index === 7 && valueAt(after, path) !== undefined) ? after : before;
    }, first),
  );
  return draw(spec, count, purpose);
}

function fieldsOf(schema: Schema, path: readonly string[]): { path: readonly string[]; schema: Schema }[] {
  const inner = Object.entries(schema.properties ?? {}).flatMap(([name, field]) => fieldsOf(field, [...path, name]));
  return inner.length > 0 ? inner : [{ path, schema }];
}

function valueOf(schema: Schema): fc.Arbitrary<unknown> {
  const options = schema.anyOf ?? schema.oneOf ?? schema.allOf;
  if (options) return fc.oneof(...options.map(valueOf));
  if (isList(schema.enum)) return fc.constantFrom(...schema.enum);
  const oneOf = <T>(values: T[], fits: (value: T) => boolean): fc.Arbitrary<T> =>
    fc.constantFrom(...(values.some(fits) ? values.filter(fits) : values));
  switch (schema.type) {
    case 'boolean':
      return fc.boolean();
    case 'integer':
    case 'number':
      return oneOf(NUMBERS, (value) => value >= (schema.minimum ?? -Infinity) && value <= (schema.maximum ?? Infinity));
    case 'string':
      return oneOf(TEXTS, (text) => new RegExp(schema.pattern ?? '').test(text));
    case 'array':
      return fc.array(valueOf(schema.items ?? {}), { maxLength: 2 });
    default:
      return objectOf(schema);
  }
}

function objectOf({ properties, required = [], additionalProperties }: Schema): fc.Arbitrary<unknown> {
  if (!properties) {
    const values =
      isRecord(additionalProperties) && additionalProperties.type ? valueOf(additionalProperties) : undefined;
    return values
      ? fc.dictionary(fc.constantFrom('cpu', 'memory', 'key'), values, { maxKeys: 2, noNullPrototype: true })
      : fc.constant({});
  }
  const rarely = (field: Schema): fc.Arbitrary<unknown> =>
    fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, { arbitrary: valueOf(field), weight: 1 });
  return fc.record(
    Object.fromEntries(
      Object.entries(properties).map(([name, field]) => [
        name,
        required.includes(name) ? valueOf(field) : rarely(field),
      ]),
    ),
    { noNullPrototype: true },
  );
}
