// What a resource says of itself, in the conditions that the runtime gives every kind.
import { isList, valueAt } from '@flotilla/json';
import { isPaused, Reason, type Obj } from '@flotilla/runtime';
import { nextRestartOf, type NextRestart } from '@flotilla/runtime/internal';
import * as z from 'zod';
import { duration } from '../output/words.ts';
import type { Service } from './installations.ts';

/** An operator that runs reports on a change well within this. */
const OVERDUE_MS = 15_000;

const Condition = z.object({
  type: z.string(),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.string().default(''),
  message: z.string().default(''),
  observedGeneration: z.number().optional(),
  approvalToken: z.string().optional(),
});
export type Condition = z.output<typeof Condition>;

/** Worst first. */
export const HEALTHS = ['stalled', 'unserved', 'waiting', 'unknown', 'reconciling', 'paused', 'ready'] as const;

export interface State {
  readonly health: (typeof HEALTHS)[number];
  readonly ready: Condition['status'];
  readonly reason: string;
  readonly message: string;
  readonly updatePending: boolean;
  readonly nextRestart?: NextRestart;
  readonly approvalNeeded: boolean;
  /** Why no operator serves it. If set, the rest may be out of date. */
  readonly noOperator?: string;
}

export function conditionsOf(object: Obj): Condition[] {
  const entries = valueAt(object, ['status', 'conditions']);
  return (isList(entries) ? entries : []).flatMap((entry) => Condition.safeParse(entry).data ?? []);
}

export function holds(resource: Obj, type: string): boolean {
  return conditionsOf(resource).some((one) => one.type === type && one.status === 'True');
}

/**
 * The Ready condition, if it speaks of the present spec. Where another product keeps `Ready`, ours is called
 * `<Something>Ready`, and is told by its `observedGeneration`.
 */
export function currentReady(resource: Obj): Condition | undefined {
  const all = conditionsOf(resource).filter(({ type }) => type.endsWith('Ready'));
  const [plain, stamped] = [all.find(({ type }) => type === 'Ready'), all.filter((one) => one.observedGeneration)];
  const ready = plain?.observedGeneration ? plain : (stamped[0] ?? plain);
  const observed = ready?.observedGeneration ?? valueAt(resource, ['status', 'observedGeneration']);
  return observed === resource.metadata.generation ? ready : undefined;
}

/** The change that waits for a person: what it does, and the token that lets it go ahead. */
export function approvalOf(resource: Obj): { token: string; message: string } | undefined {
  const conditions = conditionsOf(resource);
  for (const { approvalToken: token, message } of conditions) if (token) return { token, message };
  // Another product's CRD, such as NetObserv's, drops that key. The annotation that a person would copy is all there is.
  for (const { message } of conditions) {
    const [, shown, token] = /^(.*?flotilla\.io\/approve=([A-Za-z0-9-]+))/s.exec(message) ?? [];
    if (shown && token) return { token, message: shown };
  }
  return undefined;
}

export function stateOf(resource: Obj, { served, cause }: Service): State {
  const current = currentReady(resource);
  // If the operator cannot be seen, only its silence tells.
  const silentMs = current || served ? 0 : Date.now() - lastChange(resource);
  const silence = silentMs > OVERDUE_MS ? `nothing has reported on its spec for ${duration(silentMs)}` : undefined;
  const noOperator = served === false || !current ? (cause ?? silence) : undefined;
  const { status, reason, message } = current ?? {
    status: 'Unknown' as const,
    reason: noOperator ? 'NoOperator' : 'NotObserved',
    message: 'No operator has reported on the present spec',
  };

  function health(): State['health'] {
    if (current && holds(resource, 'Stalled')) return 'stalled';
    if (noOperator) return 'unserved';
    if (status !== 'False') return status === 'True' ? 'ready' : 'unknown';
    if (isPaused(resource)) return 'paused';
    return holds(resource, 'Reconciling') ? 'reconciling' : 'waiting';
  }
  const approvalNeeded = approvalOf(resource) !== undefined;
  return {
    health: health(),
    ready: status,
    reason,
    message,
    updatePending: holds(resource, Reason.UpdatePending),
    nextRestart: nextRestartOf(valueAt(resource, ['status'])),
    approvalNeeded,
    noOperator,
  };
}

function lastChange({ metadata: { creationTimestamp, managedFields = [] } }: Obj): number {
  const times = [creationTimestamp, ...managedFields.map(({ time }) => time)];
  return Math.max(...times.map((time) => (time ? Date.parse(time) : 0)));
}

export const HEALTH_STYLES = {
  stalled: 'red',
  unserved: 'red',
  waiting: 'red',
  unknown: 'yellow',
  reconciling: 'yellow',
  paused: 'yellow',
  ready: 'green',
} as const;
