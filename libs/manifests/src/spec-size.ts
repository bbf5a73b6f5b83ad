// The limits on a spec as a whole. A CRD can state neither, and fields that are passed on have no others.
import { isRecord, MAX_DEPTH, sizeOf, tooDeepAt } from '@flotilla/json';
import type { Refusal } from './refusal.ts';

/** Fields and list items. A plan's work grows with them, and the process does nothing else meanwhile. */
const MAX_SPEC_VALUES = 20_000;

/** Why a spec is too much to be checked against its schema, if it is. */
export function oversized(spec: unknown): Refusal | undefined {
  const { values, depth } = sizeOf(spec, MAX_SPEC_VALUES);
  if (values > MAX_SPEC_VALUES) {
    const reason = `is too large: a spec may have at most ${MAX_SPEC_VALUES} fields and list items in all`;
    return { field: bulkOf(spec, 'spec', 2), reason };
  }
  const field = depth >= MAX_DEPTH ? tooDeepAt({ spec }) : undefined;
  return field === undefined ? undefined : { field, reason: `is nested more than ${MAX_DEPTH} levels deep` };
}

/** The innermost field, at most `levels` down, that takes over half the limit by itself. */
function bulkOf(value: unknown, path: string, levels: number): string {
  if (levels === 0 || !isRecord(value)) return path;
  const half = MAX_SPEC_VALUES / 2;
  const name = Object.keys(value).find((key) => sizeOf(value[key], half).values > half);
  return name === undefined ? path : bulkOf(value[name], `${path}.${name}`, levels - 1);
}
