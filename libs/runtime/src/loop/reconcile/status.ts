// What the status should be, and what is news in it.
import { canonicalJson, hash, isRecord, printable, valueAt } from '@flotilla/json';
import type { Api, Stored } from '@flotilla/manifests';
import { RECONCILE } from '../../authoring/annotations.ts';
import {
  conditionOf,
  conditionsFor,
  entriesOf,
  ownConditions,
  storedCondition,
  worstFirst,
  type PlannedCondition,
} from '../../authoring/conditions.ts';
import { isPaused, type Planned } from '../../authoring/controller.ts';
import type { Problem } from '../../authoring/plan.ts';
import { Reason } from '../../authoring/reasons.ts';
import { canStoreRecord, observedSpecOf } from '../../vanished-fields/observed-spec.ts';
import type { Attempt } from '../resource/repair-throttle.ts';
import type { PlanResult } from './plan-run.ts';

const ALWAYS_TOLD: readonly string[] = [Reason.ApprovalNeeded, Reason.RolloutHalted, Reason.InvalidRestartWindow];

const same = (a: unknown, b: unknown): boolean => a === b || canonicalJson(a) === canonicalJson(b);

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

/** The top-level fields of the status that a reconcile ends with. */
export function reportOf(
  { report, observedSpec, own = {} }: PlanResult,
  { problems, conditions }: { readonly problems: readonly Problem[]; readonly conditions: readonly PlannedCondition[] },
  resource: Stored | undefined,
  now: Date,
): object | undefined {
  const generation = resource?.metadata.generation ?? 1;
  // No plan runs during a pause, so a request stays open until the resume.
  const request = resource && !isPaused(resource) ? resource.metadata.annotations?.[RECONCILE] : undefined;
  const all = [...conditions, ...(request === undefined ? [] : [acknowledgement(request)])];
  const keepsKeys = resource !== undefined && canStoreRecord(resource);
  const record = keepsKeys ? (observedSpec ?? observedSpecOf(resource)) : undefined;
  // Only a stored condition can show that the CRD drops keys.
  const token =
    keepsKeys || entriesOf(resource?.status).length === 0 ? problems.find((one) => one.token)?.token : undefined;
  const keys = { ...(record && { observedSpec: record }), ...(token && { approvalToken: token }) };
  const status = report?.([
    ...conditionsFor(problems, generation, now).map((one) => (one.type === 'Ready' ? { ...one, ...keys } : one)),
    ...all.map((one) => conditionOf(one, generation, now)),
  ]);
  const isRemoved = ({ type }: { type: string }): boolean => Object.hasOwn(own, type) && !own[type];
  const entries = entriesOf(status);
  return entries.some(isRemoved) ? { ...status, conditions: entries.filter((one) => !isRemoved(one)) } : status;
}

/** The fields and conditions that the plan has put in the status, and that `stored` lacks. */
export function unstoredFacts({ report, own }: PlanResult, unplanned: Planned, stored: unknown): string[] {
  const unchanged = unplanned.report?.([]);
  const fields = Object.entries(report?.([]) ?? {}).filter(
    ([field, value]) => ![unchanged, stored].some((status) => same(value, valueAt(status, [field]))),
  );
  const isStored = (wanted: PlannedCondition): boolean =>
    entriesOf(stored).some((one) => Object.entries(wanted).every(([key, value]) => one[key] === value));
  return [...fields.map(([field]) => field), ...ownConditions(own).flatMap((one) => (isStored(one) ? [] : one.type))];
}

function acknowledgement(request: string): PlannedCondition {
  return {
    type: Reason.ReconcileHandled,
    reason: 'Requested',
    message: `${RECONCILE}=${request.slice(0, 256).toWellFormed()}`,
  };
}

/** The value of `flotilla.io/reconcile`, if the status does not show it as handled. */
export function newRequest({ metadata, status }: Stored): string | undefined {
  const request = metadata.annotations?.[RECONCILE];
  if (request === undefined) return undefined;
  const { type, message } = acknowledgement(request);
  return storedCondition(status, type)?.message === printable(message) ? undefined : request;
}

/** A status write as the throttle knows it. Times are left out, or no two would be the same. */
export function statusAttempt(status: object): Attempt {
  const timeless = JSON.stringify(status, (key, value: unknown) => (/time$/i.test(key) ? undefined : value));
  return { id: 'status', fingerprint: hash(timeless), version: '' };
}

export function isUnreported({ status, metadata }: Stored): boolean {
  return valueAt(status, ['observedGeneration']) !== metadata.generation;
}

/** Whether the status is known to speak of an earlier spec. */
export function isEditUnreported({ status, metadata }: Stored): boolean {
  return Number(valueAt(status, ['observedGeneration']) ?? Infinity) < (metadata.generation ?? 1);
}

/** What deserves a Warning event because the status that the reconcile began with did not say it. */
export function newWarnings(
  before: Stored,
  problems: readonly Problem[],
  conditions: readonly PlannedCondition[],
): Pick<PlannedCondition, 'reason' | 'message'>[] {
  const stored = entriesOf(before.status);
  // Nothing is read out of a message: one that is worded otherwise costs only another Event.
  const isSaid = (text: string): boolean => stored.some(({ message }) => String(message).includes(printable(text)));
  const [worst] = worstFirst(problems).filter(
    ({ state, reason }) => state !== 'reconciling' && reason !== Reason.Paused,
  );
  const isKnown =
    worst && stored.some(({ reason }) => reason === worst.reason) && (!isUnreported(before) || isSaid(worst.message));
  const always = [...problems, ...conditions].filter(({ reason }) => ALWAYS_TOLD.includes(reason));
  return [...(worst && !isKnown ? [worst] : []), ...always.filter(({ message }) => !isSaid(message))];
}
