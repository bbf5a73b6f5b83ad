// OLM v1 refuses an upgrade in which a CRD gets stricter, so the bundles' schemas are kept in released/ to compare with.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { crdsOf, type Schema } from '@flotilla/manifests/generate';
import type { Operator } from '@flotilla/runtime';
import { definitionOf } from '../crds/crd.ts';
import { narrowings } from '../crds/narrowings.ts';
import { loadOperator } from '../generate/project.ts';
import { declaredVersion } from '../workspace.ts';
import { OFFERS } from './offers.ts';
import { ownsCrds } from './operator-bundle.ts';

/** One version of one CRD. */
interface Recorded {
  readonly release: string;
  readonly api: string;
  readonly schema: Schema;
}

export const CRD_OWNERS = (await Promise.all(Object.keys(OFFERS).map(loadOperator))).filter(ownsCrds);

export const recordPath = ({ name }: Operator): string => join(import.meta.dirname, 'released', `${name}.jsonl`);

/** Today's schemas. */
export function recordOf({ name, apis, minKubernetes }: Operator): Recorded[] {
  const release = declaredVersion(name);
  return crdsOf(apis, minKubernetes)
    .map(definitionOf)
    .flatMap((crd) =>
      Array.from(crd.versions, ([version, schema]) => ({
        release,
        api: `${crd.name}/${version} (${crd.scope})`,
        schema,
      })),
    );
}

/** Empty if there is no record. */
export function readRecord(operator: Operator): Recorded[] {
  const text = existsSync(recordPath(operator)) ? readFileSync(recordPath(operator), 'utf8') : '';
  // Only record.ts writes these lines.
  return text.split('\n').flatMap((line) => (line.trim() === '' ? [] : (JSON.parse(line) as Recorded)));
}

/** A sentence for each change that may stop an upgrade from `before`. */
export function upgradeObstacles(before: readonly Recorded[], after: readonly Recorded[]): string[] {
  return before.flatMap(({ api, schema }) => {
    const now = after.find((one) => one.api === api)?.schema;
    if (!now) return `${api} is gone`;
    const found = narrowings(schema, now).map(({ path, message }) => `${path}: ${message}`);
    return [...new Set([...found, ...harmlessObstacles(schema, now, '')])].map((text) => `${api} ${text}`);
  });
}

/** OLM v1 also refuses what no stored resource fails: another default, and a newly required field that has one. */
function harmlessObstacles(before: Schema, after: Schema, path: string): string[] {
  const inside = ({ properties, items, additionalProperties: others }: Schema): Record<string, Schema | undefined> => ({
    ...properties,
    '[]': items,
    '*': typeof others === 'object' ? others : undefined,
  });
  const pathTo = (name: string): string => (path === '' || name === '[]' ? path + name : `${path}.${name}`);
  const required = (after.required ?? []).filter((name) => !before.required?.includes(name));
  return [
    ...(isDeepStrictEqual(before.default, after.default) ? [] : [`${path}: has another default`]),
    ...required.map((name) => `${pathTo(name)}: requires it`),
    ...Object.entries(inside(before)).flatMap(([name, was]) => {
      const is = inside(after)[name];
      return was && is ? harmlessObstacles(was, is, pathTo(name)) : [];
    }),
  ];
}
