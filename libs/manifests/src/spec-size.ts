// The limits on a spec as a whole. A CRD can state neither, and fields that are passed on have no others.
import { isRecord, MAX_DEPTH, sizeOf, tooDeepAt } from '@flotilla/json';
import type { Refusal } from './api.ts';

/** Fields and list items. A plan's work grows with them, and the process does nothing else meanwhile. */
export const MAX_SPEC_VALUES = 20_000;

/** Why a spec is too much to be checked against its schema, if it is. */
export function oversized(spec: unknown): Refusal | undefined {
  const { values, depth } = sizeOf(spec);
  const field = depth >= MAX_DEPTH ? tooDeepAt({ spec }) : undefined;
  if (field !== undefined) return { field, reason: `is nested more than ${MAX_DEPTH} levels deep` };
  if (values <= MAX_SPEC_VALUES) return undefined;
  return {
    field: bulkOf(spec, values, 'spec', 2),
    reason: `is too large: the spec has ${values} fields and list items, and the limit is ${MAX_SPEC_VALUES}`,
  };
}

/** The innermost field, at most `levels` down, that holds most of the values. */
function bulkOf(value: unknown, total: number, path: string, levels: number): string {
  if (levels === 0 || !isRecord(value)) return path;
  const name = Object.keys(value).find((key) => sizeOf(value[key]).values > total / 2);
  return name === undefined ? path : bulkOf(value[name], total, `${path}.${name}`, levels - 1);
}
