// When a restart that no edit asked for may begin: in the window, unless a certificate would expire first.
import { timestamp } from '../authoring/conditions.ts';
import type { PlannedEvent } from '../authoring/plan.ts';
import { isOpen, nextChange, type RestartWindow } from './restart-window.ts';

/** A window must open this long before a certificate expires, so that all pods are replaced in time. */
const ROLL_MS = 3_600_000;
/** Where no window will open, a person has until this long before. */
const LAST_CALL_MS = 24 * 3_600_000;

/** The end of a certificate that the pods need the restart for. */
export interface Deadline {
  /** Where it is from, such as the object that holds it. */
  readonly title: string;
  readonly expires: number;
}

export interface Start {
  /** `Infinity` if it is left to a person. */
  readonly time: number;
  /** Set if that is outside the window. */
  readonly forcedBy?: Deadline;
}

/** A restart that is due, and has not begun. */
export interface Wait {
  readonly cause: 'Upgrade' | 'TakeOver' | 'Renewal';
  /** What will change, in words. */
  readonly change?: string;
  /** Undefined if it waits for its turn alone. */
  readonly start?: Start;
  /** When it must be decided again, if the window does not say so. */
  readonly reviewAt?: number;
}

/** For a restart that is due at `from`. */
export function startOf(window: RestartWindow | undefined, from: number, deadlines: readonly Deadline[] = []): Start {
  if (!window || isOpen(window, from)) return { time: from };
  const opens = nextChange(window, from);
  const [forcedBy] = deadlines.toSorted((a, b) => a.expires - b.expires);
  if (!forcedBy || opens <= forcedBy.expires - ROLL_MS) return { time: opens };
  // If the window comes too late, no later hour is better than this one.
  return { time: opens < Infinity ? from : Math.max(from, forcedBy.expires - LAST_CALL_MS), forcedBy };
}

export const expiryInWords = ({ title, expires }: Deadline): string =>
  `a certificate from ${title} expires at ${timestamp(new Date(expires))}`;

/** Undefined unless the restart of the workload of that title overrides the window. */
export function overrideNotice(title: string, { forcedBy }: Start): PlannedEvent | undefined {
  if (!forcedBy) return undefined;
  const message = `${title} restarts outside its restart window, since ${expiryInWords(forcedBy)}`;
  return { type: 'Warning', reason: 'RestartWindowOverridden', message };
}
