// OLM v1 refuses an upgrade in which a CRD gets stricter, so each bundle's schemas are kept in released/ to compare with.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { crdsOf, type Schema } from '@flotilla/manifests/generate';
import type { Operator } from '@flotilla/runtime';
import * as z from 'zod';
import { narrowings } from '../crds/narrowings.ts';
import { declaredVersion } from '../workspace.ts';

/** One version of one CRD. */
export interface Recorded {
  readonly release: string;
  readonly api: string;
  readonly schema: Schema;
}

const Versions = z.array(z.object({ name: z.string(), schema: z.object({ openAPIV3Schema: z.custom<Schema>() }) }));

export const recordPath = ({ name }: Operator): string => join(import.meta.dirname, 'released', `${name}.jsonl`);

/** Today's schemas, as JSON lines. Descriptions may change freely. */
export function recordOf({ name, apis, minKubernetes }: Operator): string {
  const plain = (key: string, value: unknown): unknown =>
    key === 'description' && typeof value === 'string' ? undefined : value;
  return crdsOf(apis, minKubernetes)
    .flatMap(({ metadata, spec }) =>
      Versions.parse(spec.versions).map((version): Recorded => ({
        release: declaredVersion(name),
        api: `${metadata.name}/${version.name} (${String(spec.scope)})`,
        schema: version.schema.openAPIV3Schema,
      })),
    )
    .map((one) => `${JSON.stringify(one, plain)}\n`)
    .join('');
}

export function parseRecord(text: string): Recorded[] {
  // Only `recordOf` writes these lines.
  return text.split('\n').flatMap((line) => (line.trim() === '' ? [] : (JSON.parse(line) as Recorded)));
}

/** Empty if there is no record. */
export function readRecord(operator: Operator): Recorded[] {
  return existsSync(recordPath(operator)) ? parseRecord(readFileSync(recordPath(operator), 'utf8')) : [];
}

/** A sentence for each change that may stop an upgrade from `before`. */
export function upgradeObstacles(before: readonly Recorded[], after: readonly Recorded[]): string[] {
  return before.flatMap(({ api, schema }) => {
    const now = after.find((one) => one.api === api)?.schema;
    if (!now) return `${api} is gone`;
    return [...narrowings(schema, now), ...changedDefaults(schema, now, '')].map(
      ({ path, message }) => `${api} ${path}: ${message}`,
    );
  });
}

function changedDefaults(before: Schema, after: Schema, path: string): { path: string; message: string }[] {
  const inside = ({ properties = {}, items, additionalProperties: others }: Schema): Map<string, Schema> =>
    new Map(
      Object.entries({
        ...properties,
        ...(items && { '[]': items }),
        ...(typeof others === 'object' && { '*': others }),
      }),
    );
  const later = inside(after);
  return [
    ...(isDeepStrictEqual(before.default, after.default) ? [] : [{ path, message: 'has another default' }]),
    ...[...inside(before)].flatMap(([name, was]) => {
      const is = later.get(name);
      return is ? changedDefaults(was, is, path === '' || name === '[]' ? path + name : `${path}.${name}`) : [];
    }),
  ];
}
