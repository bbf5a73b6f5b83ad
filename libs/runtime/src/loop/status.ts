import { canonicalJson, isRecord } from '@flotilla/json';
import type { Api, Stored } from '@flotilla/manifests';

const same = (a: unknown, b: unknown): boolean => canonicalJson(a) === canonicalJson(b);

/**
 * The status to store, or undefined if the stored one will do. A field that the report leaves as it was read goes back
 * as it is stored, with whatever other writers put there that our schema does not know.
 */
export function nextStatus(api: Api, resource: Stored, report: object): object | undefined {
  const stored = isRecord(resource.status) ? resource.status : {};
  const read = api.statusOf(resource);
  const isUntouched = (field: string, value: unknown): boolean =>
    same(value, stored[field]) ||
    (field in stored && value !== undefined && isRecord(read) && same(value, read[field]));
  const changes = Object.entries(report).filter(([field, value]) => !isUntouched(field, value));
  // A CRD that the original installed may prune this field, and it would then differ for ever.
  const isPruned = (field: string): boolean => field === 'observedGeneration' && !(field in stored);
  return changes.every(([field]) => isPruned(field)) ? undefined : { ...stored, ...Object.fromEntries(changes) };
}
