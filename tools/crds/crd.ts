// Reads a CRD of v1 or v1beta1 into one shape.
import { isList, isRecord } from '@flotilla/json';
import { PRESERVE, type Schema } from '@flotilla/manifests/generate';
import * as z from 'zod';

export interface Definition {
  readonly name: string;
  readonly scope: string;
  /** The schema of each served version. */
  readonly versions: ReadonlyMap<string, Schema>;
  /** Whether the server keeps the fields that no schema names, as it does by default under v1beta1. */
  readonly keepsUnknown: boolean;
}

/** Checks the keywords that the comparison walks through. */
const schema: z.ZodType<Schema> = z.lazy(() =>
  z.looseObject({
    type: z.string().optional(),
    pattern: z.string().optional(),
    minimum: z.number().optional(),
    maximum: z.number().optional(),
    enum: z.array(z.unknown()).optional(),
    required: z.array(z.string()).optional(),
    properties: z.record(z.string(), schema).optional(),
    additionalProperties: z.union([z.boolean(), schema]).optional(),
    items: schema.optional(),
    anyOf: z.array(schema).optional(),
    'x-kubernetes-validations': z.array(z.object({ rule: z.string() })).optional(),
  }),
);
const validation = z.object({ openAPIV3Schema: schema.optional() }).optional();
const version = z.object({ name: z.string(), served: z.boolean(), schema: validation });

const crd = z.object({
  apiVersion: z.enum(['apiextensions.k8s.io/v1', 'apiextensions.k8s.io/v1beta1']),
  metadata: z.object({ name: z.string() }),
  spec: z
    .object({
      scope: z.string().default('Namespaced'),
      preserveUnknownFields: z.boolean().optional(),
      version: z.string().optional(),
      versions: z.array(version).min(1).optional(),
      validation,
    })
    .refine((spec) => spec.versions ?? spec.version, { path: ['versions'], error: 'is required' }),
});

/** To the API server, a key that is null is unset. */
function withoutNulls(value: unknown): unknown {
  if (isList(value)) return value.map(withoutNulls);
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).filter(([, one]) => one !== null);
  return Object.fromEntries(entries.map(([key, one]) => [key, withoutNulls(one)]));
}

/** Throws a ZodError if it is not a whole CRD. */
export function definitionOf(value: unknown): Definition {
  const { apiVersion, metadata, spec } = crd.parse(withoutNulls(value));
  const versions = spec.versions ?? [{ name: spec.version ?? '', served: true, schema: undefined }];
  const served = versions
    .filter((one) => one.served)
    .map((one) => [one.name, (one.schema ?? spec.validation)?.openAPIV3Schema ?? { [PRESERVE]: true }] as const);
  return {
    name: metadata.name,
    scope: spec.scope,
    versions: new Map(served),
    keepsUnknown: spec.preserveUnknownFields ?? apiVersion.endsWith('/v1beta1'),
  };
}
