// JSON schemas of the custom resources, for editors, from the declarations that the CRDs come from.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Api } from '@flotilla/manifests';
import { PRESERVE, type Schema, objectSchemaOf } from '@flotilla/manifests/generate';
import { jsonFile } from './generate/formats.ts';
import { loadOperator } from './generate/project.ts';

const DRAFT = { $schema: 'http://json-schema.org/draft-07/schema#' };
const NOT_IN_JAVASCRIPT = /^\(\?[ims]+\)|\\x\{/;

const TEXTS: Schema = { type: 'object', additionalProperties: { type: 'string' } };
const OTHER_METADATA = [
  ...['name', 'namespace', 'generateName', 'finalizers', 'ownerReferences', 'uid', 'resourceVersion', 'generation'],
  ...['creationTimestamp', 'deletionTimestamp', 'deletionGracePeriodSeconds', 'managedFields', 'selfLink'],
];
const METADATA = { ...Object.fromEntries(OTHER_METADATA.map((name) => [name, {}])), labels: TEXTS, annotations: TEXTS };

/**
 * Writes `<kind>_<version>.json` for each kind, as kubeconform names them, and `flotilla.json`, which picks among them
 * and lets any other kind pass.
 */
export async function writeSchemas(operators: readonly string[], folder: string): Promise<void> {
  const apis = (await Promise.all(operators.map(loadOperator))).flatMap((operator) => operator.apis);
  const cases = apis.map((api) => ({
    if: { type: 'object', required: ['apiVersion', 'kind'], properties: identityOf(api) },
    then: schemaOf(api),
  }));
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'flotilla.json'), jsonFile({ ...DRAFT, allOf: cases }));
  for (const api of apis) {
    const name = `${api.kind.toLowerCase()}_${api.apiVersion.replace(/.*\//, '')}.json`;
    await writeFile(join(folder, name), jsonFile({ ...DRAFT, ...schemaOf(api) }));
  }
}

function identityOf({ apiVersion, kind }: Api): Record<string, Schema> {
  return { apiVersion: { const: apiVersion }, kind: { const: kind } };
}

function schemaOf(api: Api): Schema {
  const { properties = {}, required = [], ...rest } = objectSchemaOf(api);
  const metadata = { type: 'object', properties: { ...METADATA, ...properties.metadata?.properties } };
  return strict({
    title: api.kind,
    ...rest,
    required: ['apiVersion', 'kind', 'metadata', ...required],
    properties: { ...properties, ...identityOf(api), metadata },
  });
}

/** Refuses each field that the API server would drop, and leaves out what only that server understands. */
function strict(schema: Schema): Schema {
  const { properties, items, additionalProperties, format, pattern, ...rest } = schema;
  const isClosed = schema.type === 'object' && !schema[PRESERVE];
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, strict(field)] as const);
  return {
    ...Object.fromEntries(Object.entries(rest).filter(([keyword]) => !keyword.startsWith('x-kubernetes-'))),
    ...(format === 'date-time' && { format }),
    ...(pattern && !NOT_IN_JAVASCRIPT.test(pattern) && { pattern }),
    ...(properties && { properties: Object.fromEntries(fields) }),
    ...(items && { items: strict(items) }),
    ...(isClosed && { additionalProperties: false }),
    ...(typeof additionalProperties === 'object' && { additionalProperties: strict(additionalProperties) }),
  };
}
