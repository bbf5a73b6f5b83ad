// Chart values are declared once, in zod, and written as values.yaml and its schema.
import { jsonSchemaOf, type Schema } from '@flotilla/manifests/generate';
import { stringify } from 'yaml';
import * as z from 'zod';
import { NOTICE, YAML_OPTIONS } from './formats.ts';

export type Values = Readonly<Record<string, z.ZodType>>;

export const flag = (initial: boolean, about: string): z.ZodType => z.boolean().default(initial).describe(about);
export const text = (initial: string, about: string): z.ZodType => z.string().default(initial).describe(about);
export const group = (about: string, values: Values): z.ZodType => z.strictObject(values).prefault({}).describe(about);
export const list = (item: z.ZodType, about: string): z.ZodType => z.array(item).default([]).describe(about);
export const stringMap = (about: string): z.ZodType => z.record(z.string(), z.string()).default({}).describe(about);

export const optionalLabel = z.string().regex(/^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)?$/);

/** A piece of a Kubernetes object, which the API server checks. */
export const anyObject = z.record(z.string(), z.unknown());
export const object = (about: string, initial: Record<string, unknown> = {}): z.ZodType =>
  anyObject.default(initial).describe(about);

export function valuesSchema(values: z.ZodType): Schema {
  return jsonSchemaOf(values, 'draft-7');
}

export function valuesYaml(values: z.ZodType): string {
  const blocks = Object.entries(valuesSchema(values).properties ?? {}).map(([name, value]) => entry(name, value));
  return `${[`# ${NOTICE}`, ...blocks.map((lines) => lines.join('\n'))].join('\n\n')}\n`;
}

/** A value with no default appears commented out, with an example. */
function entry(name: string, schema: Schema): string[] {
  const comment = (schema.description ?? '').match(/\S.{0,108}(?=\s|$)/g)?.map((line) => `# ${line}`) ?? [];
  const yaml = (value: unknown): string[] =>
    stringify({ [name]: value }, YAML_OPTIONS)
      .trimEnd()
      .split('\n');
  if (schema.default === undefined) {
    const examples: unknown[] = Array.isArray(schema.examples) ? schema.examples : [];
    return [...comment, ...yaml(examples[0] ?? (schema.type === 'boolean' ? true : {})).map((line) => `# ${line}`)];
  }
  if (!schema.properties || JSON.stringify(schema.default) !== '{}') return [...comment, ...yaml(schema.default)];
  const fields = Object.entries(schema.properties).flatMap(([field, value]) => entry(field, value));
  const unset = fields.every((line) => line.startsWith('#'));
  return [...comment, unset ? `${name}: {}` : `${name}:`, ...fields.map((line) => `  ${line}`)];
}
