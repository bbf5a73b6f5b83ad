import type { Problem } from './plan.ts';

export const reconciling = (reason: string, message: string): Problem => ({ state: 'reconciling', reason, message });
export const waiting = (reason: string, message: string): Problem => ({ state: 'waiting', reason, message });
export const stalled = (reason: string, message: string): Problem => ({ state: 'stalled', reason, message });

/** A refusal that the schema cannot express. `field` is a path from the root, such as `spec.listeners[0].port`. */
export function invalid(field: string, reason: string): Problem {
  return { state: 'stalled', reason: 'InvalidSpec', message: `${field}: ${reason}`, field };
}
