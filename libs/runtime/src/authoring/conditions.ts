import { isList, isRecord, printable } from '@flotilla/json';
import type { Condition } from '@flotilla/kube-client';
import type { Outcome, Problem } from './plan.ts';
import { Reason } from './reasons.ts';

const OURS: readonly string[] = ['Ready', 'Reconciling', 'Stalled'];
/** Conditions that the runtime sets only while they hold. */
const TRANSIENT: readonly string[] = [
  Reason.Restoring,
  Reason.ApprovalGiven,
  Reason.UpdatePending,
  Reason.RolloutHalted,
  Reason.InvalidRestartWindow,
];
const WORST_FIRST = ['stalled', 'waiting', 'reconciling'] as const;
const MAX_MESSAGE = 4096;

/** RFC 3339 in whole seconds, as Kubernetes writes times. */
export function timestamp(time: Date): string {
  return time.toISOString().replace(/\.\d+Z$/, 'Z');
}

/** Problems of one state keep their order. */
export function worstFirst(problems: readonly Problem[]): Problem[] {
  return WORST_FIRST.flatMap((state) => problems.filter((problem) => problem.state === state));
}

/** The kstatus conditions for these problems. The worst state decides, so a rollout never hides a conflict. */
export function conditionsFor(problems: readonly Problem[], generation: number, now: Date): Condition[] {
  const stamp = { lastTransitionTime: timestamp(now), observedGeneration: generation };
  const ranked = worstFirst(problems);
  const [first] = ranked;
  if (!first) return [{ type: 'Ready', status: 'True', reason: 'Reconciled', message: 'Up to date', ...stamp }];

  const shown = ranked.filter(({ state }) => state !== 'reconciling' || first.state === 'reconciling');
  // Neither an approval's token nor what it approves may be cut off.
  const approvals = shown.filter(({ token }) => token !== undefined);
  const room = Math.max(MAX_MESSAGE, printable(approvals[0]?.message ?? '').length + 1);
  const text = printable([...new Set([...approvals, ...shown].map(({ message }) => message))].join('; '));
  const message = text.length > room ? `${text.slice(0, room - 1).toWellFormed()}…` : text;
  const cause = { reason: first.reason, message, ...stamp };
  const ready: Condition = { type: 'Ready', status: 'False', ...cause };
  if (first.state === 'waiting') return [ready];
  return [ready, { type: first.state === 'stalled' ? 'Stalled' : 'Reconciling', status: 'True', ...cause }];
}

interface Entry {
  readonly type: string;
}

/**
 * Puts `conditions` first, in place of stored entries of the same types or of the `replaced` ones, and keeps other
 * writers' entries behind them. A condition whose status has not changed keeps its transition time.
 */
export function mergeConditions<Other extends Entry>(
  stored: readonly Other[] | undefined,
  conditions: readonly Condition[],
  replaced: readonly string[] = [],
): (Condition | Other)[] {
  const types = new Set([...TRANSIENT, ...replaced, ...conditions.map(({ type }) => type)]);
  const merged = conditions.map((condition) => {
    const before: unknown = stored?.find(({ type }) => type === condition.type);
    // The time of an approval is that of its token.
    const key = condition.type === Reason.ApprovalGiven ? 'message' : 'status';
    const since = isRecord(before) && before[key] === condition[key] ? before.lastTransitionTime : undefined;
    return typeof since === 'string' ? { ...condition, lastTransitionTime: since } : condition;
  });
  return [...merged, ...(stored ?? []).filter(({ type }) => !types.has(type))];
}

/** The default `report`: sets `observedGeneration`, and `Ready`, `Reconciling` and `Stalled` ahead of other entries. */
export function withConditions<Status extends object>(
  status: Status,
  conditions: readonly Condition[],
  generation: number,
): Status {
  return {
    ...status,
    observedGeneration: generation,
    conditions: mergeConditions(entriesOf(status), conditions, OURS),
  };
}

/** A condition beside `Ready`. Its status defaults to `True`. */
export type PlannedCondition = Pick<Condition, 'type' | 'reason' | 'message'> & Partial<Pick<Condition, 'status'>>;

/** Those that the plan sets. Throws if it names one of the runtime's. */
export function ownConditions(conditions: Outcome['conditions'] = {}): PlannedCondition[] {
  return Object.entries(conditions).flatMap(([type, condition]) => {
    if (OURS.includes(type) || Object.hasOwn(Reason, type))
      throw new Error(`The condition ${type} is the runtime's, and a plan cannot set it`);
    return condition
      ? { ...condition, type, message: printable(condition.message).slice(0, MAX_MESSAGE).toWellFormed() }
      : [];
  });
}

export function conditionOf(condition: PlannedCondition, generation: number, now: Date): Condition {
  return {
    ...condition,
    message: printable(condition.message),
    status: condition.status ?? 'True',
    lastTransitionTime: timestamp(now),
    observedGeneration: generation,
  };
}

/** The reason and message of a stored condition. */
export function storedCondition(status: unknown, type: string): PlannedCondition | undefined {
  const entry = entriesOf(status).find((one) => one.type === type);
  const text = (value: unknown): string => (typeof value === 'string' ? value : '');
  return entry && { type, reason: text(entry.reason), message: text(entry.message) };
}

/** The token that the status asks for. It is a key of the `Ready` condition, which an original's CRD drops. */
export function storedToken(status: unknown): string | undefined {
  return entriesOf(status)
    .map(({ approvalToken }) => approvalToken)
    .find((token) => typeof token === 'string');
}

export function entriesOf(status: unknown): (Entry & Record<string, unknown>)[] {
  const list = isRecord(status) && isList(status.conditions) ? status.conditions : [];
  return list.filter(
    (entry): entry is Entry & Record<string, unknown> => isRecord(entry) && typeof entry.type === 'string',
  );
}
