import { isManagedBy, type Obj } from '@flotilla/runtime';

export const ORIGINAL_MANAGER = 'ocm-agent-operator';

/** Older releases of the Go operator dropped the owner reference of any Secret, ConfigMap or ServiceMonitor they updated. */
export function isOrphanOfOriginal(object: Obj): boolean {
  return !object.metadata.ownerReferences?.length && isManagedBy(object, ORIGINAL_MANAGER);
}
