// What the status says of the restarts that are to come: in words, and as a key of the `Ready` condition.
import type { Condition, Obj } from '@flotilla/kube-client';
import * as z from 'zod';
import { RESTART_WINDOW } from '../authoring/annotations.ts';
import { entriesOf, timestamp, type PlannedCondition } from '../authoring/conditions.ts';
import { Reason } from '../authoring/reasons.ts';
import { hasPods, isPausedWorkload } from '../authoring/rollout.ts';
import { expiryInWords, startOf, type Start, type Wait } from './restart-time.ts';
import { nextChange, type RestartWindow } from './restart-window.ts';
import { workloadTitle, type DigestSource } from './update-record.ts';

const schema = z.object({
  cause: z.enum(['Upgrade', 'TakeOver', 'Renewal']),
  /** `Request` is `flotilla restart`, `Expiry` overrides the window, and `Renewal` has not happened yet. */
  waitsFor: z.enum(['Turn', 'Window', 'Request', 'Expiry', 'Renewal']),
  /** Absent if it cannot be known. */
  time: z.iso.datetime().optional(),
});
export type NextRestart = z.output<typeof schema>;

export function nextRestartOf(status: unknown): NextRestart | undefined {
  return schema.safeParse(entriesOf(status).find(({ nextRestart }) => nextRestart)?.nextRestart).data;
}

export function withNextRestart(conditions: readonly Condition[], nextRestart: NextRestart | undefined): Condition[] {
  return conditions.map((one) => (one.type === 'Ready' && nextRestart ? { ...one, nextRestart } : one));
}

/** `sources` went into the plan's digests. `wakeAt` is when the answer changes by itself. */
export function comingRestarts(
  workloads: readonly { readonly live: Obj | undefined; readonly waits?: readonly Wait[] }[],
  sources: readonly DigestSource[],
  window: RestartWindow | undefined,
  now: number,
): { conditions: PlannedCondition[]; next: NextRestart | undefined; wakeAt: number } {
  const all = workloads.flatMap(({ live, waits = [] }) => (live ? waits.map((wait) => ({ live, ...wait })) : []));
  const [first] = all.toSorted((a, b) => (a.start?.time ?? now) - (b.start?.time ?? now) || 0);
  const conditions: PlannedCondition[] = [];
  if (first) {
    // By this reason the resource is woken for its turn, and counts among those that a rollout has yet to reach.
    const reason = all.some(({ start }) => !start) ? Reason.UpdatePending : Reason.OutsideRestartWindow;
    const message = all.map((wait) => whyPending(wait.live, wait, window)).join('; ');
    conditions.push({ type: Reason.UpdatePending, reason, message });
  }
  if (window?.fault !== undefined) {
    const message = `Restarts that no edit asks for are held, as the annotation ${RESTART_WINDOW} cannot be read: ${window.fault}`;
    conditions.push({ type: Reason.InvalidRestartWindow, reason: Reason.InvalidRestartWindow, message });
  }
  const mayRenew = workloads.some(({ live }) => live && hasPods(live));
  const next = first ? pendingRestart(first) : mayRenew ? nextRenewal(sources, window) : undefined;
  const times = all.flatMap(({ start, reviewAt = Infinity }) => [start?.time ?? Infinity, reviewAt]);
  return { conditions, next, wakeAt: Math.min(first && window ? nextChange(window, now) : Infinity, ...times) };
}

function pendingRestart({ cause, start }: Wait): NextRestart {
  if (!start) return { cause, waitsFor: 'Turn' };
  if (start.time === Infinity) return { cause, waitsFor: 'Request' };
  return { cause, waitsFor: start.forcedBy ? 'Expiry' : 'Window', time: timestamp(new Date(start.time)) };
}

function nextRenewal(sources: readonly DigestSource[], window: RestartWindow | undefined): NextRestart | undefined {
  const times = sources.flatMap(({ title, certificate }) => {
    const due = certificate?.renewal?.due;
    return due ? startOf(window, +due, [{ title, expires: +certificate.expires }]).time : [];
  });
  if (times.length === 0) return undefined;
  return { cause: 'Renewal', waitsFor: 'Renewal', time: timestamp(new Date(Math.min(...times))) };
}

function whyPending(live: Obj, { change, start }: Wait, window: RestartWindow | undefined): string {
  const what = change === undefined ? 'be taken over, which restarts it' : `restart for ${change}`;
  const title = workloadTitle(live);
  if (start && window) return `${title} waits to ${what}. ${whenInWords(start, window)}`;
  return isPausedWorkload(live)
    ? `${title} is paused, and is passed over. Once resumed, it waits its turn to ${what}`
    : `${title} waits its turn to ${what}`;
}

export function whenInWords({ time, forcedBy }: Start, { text, hours, fault }: RestartWindow): string {
  if (hours) return `Its restart window, ${text}, opens at ${timestamp(new Date(time))}`;
  const why = fault === undefined ? 'Its restart window is manual' : `The annotation ${RESTART_WINDOW} cannot be read`;
  const limit = forcedBy ? `, or at ${timestamp(new Date(time))}, since ${expiryInWords(forcedBy)}` : '';
  return `${why}, so that happens on \`flotilla restart\`${limit}`;
}
