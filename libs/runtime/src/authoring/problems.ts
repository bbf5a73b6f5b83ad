import { isRecord } from '@flotilla/json';
import type { Problem } from './plan.ts';

/** Work is under way and will end by itself: `Ready=False` and `Reconciling=True`. */
export const reconciling = (reason: string, message: string): Problem => ({ state: 'reconciling', reason, message });
/** Something else must happen first: `Ready=False`. The plan is woken only by what it has read. */
export const waiting = (reason: string, message: string): Problem => ({ state: 'waiting', reason, message });
/** A person must act: `Ready=False` and `Stalled=True`. It holds back no child by itself. */
export const stalled = (reason: string, message: string): Problem => ({ state: 'stalled', reason, message });

/** A refusal that the schema cannot express. `field` is a path from the root, such as `spec.listeners[0].port`. */
export function invalid(field: string, reason: string): Problem {
  return { state: 'stalled', reason: 'InvalidSpec', message: `${field}: ${reason}`, field };
}

/** Tells the two apart in a `Value | Problem`. A value must not itself have `state`, `reason` and `message`. */
export function isProblem(value: unknown): value is Problem {
  return isRecord(value) && 'state' in value && 'reason' in value && 'message' in value;
}
