// What is due for one child, once those that it comes after are stored.
import { isDeepStrictEqual } from 'node:util';
import { APPLIED_HASH, secretDataOf, type Wanted } from '@flotilla/apply';
import { mergePatch, withValueAt } from '@flotilla/json';
import type { KindInfo, Obj, Ref } from '@flotilla/kube-client';
import { Job, PersistentVolumeClaim, Secret } from '@flotilla/kube-client/kinds';
import { controllerOf, type Owner } from '@flotilla/owner-refs';
import type { Context } from '../../authoring/context.ts';
import type { Applied, Child, Patched, PlannedEvent, Problem, Removed } from '../../authoring/plan.ts';
import { reconciling, stalled, waiting } from '../../authoring/problems.ts';
import { renewalOf } from '../../staging/renewal.ts';
import { withRestartMark } from '../../staging/restart-request.ts';
import type { Wait } from '../../staging/restart-time.ts';
import { isOpen } from '../../staging/restart-window.ts';
import { stageRenewal, stageUpdate, type StagedUpdate } from '../../staging/stage-update.ts';
import { isTakeOver, turnOf, waitingMark, waitingTakeOver } from '../../staging/take-over.ts';
import { hasTemplateOf } from '../../staging/tolerated-template.ts';
import { phaseOf } from '../../staging/update-record.ts';
import type { Staging } from '../../staging/workload-change.ts';
import { isWorkload, TEMPLATE } from '../../workloads/workload.ts';
import type { Hold } from '../resource/write-back-off.ts';
import { lossByDeleting, lossByReplacing } from './losses.ts';
import { titleOf } from './refs.ts';
import type { WantedChildren } from './wanted-children.ts';
import { objectOf, type Write } from './writes.ts';

const CHANGES_ACCESS = /^(NetworkPolicy|Ingress|\w*Route)$/;

/** The stored objects. In the operator these are reads of the cache, and may throw `CacheMiss`. */
export interface StoredChildren {
  kindOf(object: Obj): KindInfo;
  isAvailable(kind: KindInfo): boolean;
  get(ref: Ref, withBody: boolean): Obj | undefined;
  /** Those that pruning may delete, but for the ones that `skip` accepts. */
  prunable(skip: (ref: Ref) => boolean): readonly Obj[];
}

export interface DiffInput {
  readonly owner: Owner;
  /** Where a child goes that names no namespace. */
  readonly namespace: string | undefined;
  /** The names of the kinds that the plan has read. Writing any other kind cannot change its outcome. */
  readonly kindsRead: ReadonlySet<string>;
  readonly stored: StoredChildren;
  readonly wanted: WantedChildren;
  readonly staging: Staging;
  /** Why this write must not be sent now, if it must not. */
  holdOn(write: Write): Hold | undefined;
  /** Whether the server has refused this update in this reconcile, and would accept the object as a new one. */
  needsReplacing(write: Write): boolean;
  readonly approve: Context['approve'];
  /** A patch of the resource itself, to go with the writes that are due. */
  annotation?(writes: readonly Write[]): Patched | undefined;
}

/** A workload that the diff got as far as. */
export interface DiffedWorkload {
  readonly live: Obj | undefined;
  /** Set if the operator's change of it waits its turn. */
  readonly pending?: string;
  readonly waits?: readonly Wait[];
  /** Whether it is as it should be for now. */
  readonly isStored: boolean;
  /** Due once its staged restart has soaked. */
  readonly markDone?: Write;
}

export interface ChildDecision {
  /**
   * `unread` is about to be written, and the plan would not notice. `due` is too, or will be by a later run of the plan,
   * which must run again before what comes after it. `blocked` will not be stored.
   */
  readonly state: 'stored' | 'unread' | 'due' | 'blocked';
  readonly write?: Write;
  readonly held?: Hold & { readonly write: Write };
  readonly problem?: Problem;
  readonly warnings?: readonly PlannedEvent[];
  readonly workload?: DiffedWorkload;
  /** Whether it stays as it is stored, so that running pods may mount what the plan no longer names. */
  readonly isKept?: boolean;
}

export const STORED: ChildDecision = { state: 'stored' };
export const BLOCKED: ChildDecision = { state: 'blocked' };

function decideWrite(write: Write, input: DiffInput): ChildDecision {
  const hold = input.holdOn(write);
  if (hold) return { state: hold.problem ? 'blocked' : 'stored', held: { ...hold, write }, problem: hold.problem };
  return { state: 'wanted' in write && !input.kindsRead.has(write.ref.kind.kind) ? 'unread' : 'due', write };
}

/** Every delete is decided here, so none loses a claim without approval. */
export function decideDelete(write: Write & { readonly verb: 'delete' }, input: DiffInput): ChildDecision {
  const loss = lossByDeleting(write.live, titleOf(write.ref, input.owner.resource));
  return loss && !input.approve(loss) ? BLOCKED : decideWrite(write, input);
}

export function decidePatch({ patch: live, merge }: Patched, ref: Ref, input: DiffInput): ChildDecision {
  const plain: unknown = JSON.parse(JSON.stringify(live));
  return isDeepStrictEqual(mergePatch(plain, merge), plain)
    ? STORED
    : decideWrite({ verb: 'patch', ref, live, merge }, input);
}

export function decideRemoval({ uid }: Removed, ref: Ref, isAwaited: boolean, input: DiffInput): ChildDecision {
  const live = input.stored.get(ref, false);
  if (!live || (uid === undefined ? input.owner.relationTo(live) !== 'ours' : live.metadata.uid !== uid)) return STORED;
  if (!live.metadata.deletionTimestamp) return decideDelete({ verb: 'delete', ref, live }, input);
  return isAwaited ? awaitDeletion(ref, input) : STORED;
}

export function decideKept(ref: Ref, { stored }: DiffInput): ChildDecision {
  return { state: stored.get(ref, false) ? 'stored' : 'blocked', isKept: true };
}

export function decideApplied(child: Applied, ref: Ref, input: DiffInput): ChildDecision {
  const { owner, stored } = input;
  const live = stored.get(ref, false);
  const relation = live && owner.relationTo(live);
  if (!live || (relation === 'ours' && !live.metadata.deletionTimestamp)) return decideContent(child, ref, live, input);
  if (relation !== 'foreign') return awaitDeletion(ref, input);
  if (child.foreign === 'use') return STORED;
  const controller = controllerOf(live);
  const whose = controller ? `belongs to ${controller.kind} ${controller.name}` : 'was not made by this operator';
  const message = `${titleOf(ref, owner.resource)} already exists and ${whose}`;
  return { ...BLOCKED, problem: (child.foreign === 'wait' ? waiting : stalled)('Conflict', message, objectOf(ref)) };
}

/** Undefined unless the child is a workload of the original that waits its turn to be taken over. */
export function decideTakeOver(child: Child, ref: Ref, input: DiffInput): ChildDecision | undefined {
  const { owner, stored, staging } = input;
  if (!('apply' in child) || !isWorkload(child.apply)) return undefined;
  const live = stored.get(ref, false);
  if (!live || live.metadata.deletionTimestamp || owner.relationTo(live) !== 'ours') return undefined;
  if (!isTakeOver(live, staging) || turnOf(child.apply, live, staging) !== 'waits') return undefined;
  const workload = { ...waitingTakeOver(live, staging), live, isStored: false };
  return { ...decidePatch({ patch: live, merge: waitingMark(live, staging) }, ref, input), workload };
}

/** The original's pods run on the original's objects. What is missing may be made, unless it changes who reaches them. */
export function disturbsOriginal(child: Child, ref: Ref, { owner, stored, staging }: DiffInput): boolean {
  if (!('apply' in child)) return 'remove' in child;
  if (child.suitsOriginal && staging.window && !isOpen(staging.window, staging.now)) return false;
  const live = stored.get(ref, false);
  if (!live) return CHANGES_ACCESS.test(ref.kind.kind);
  return owner.relationTo(live) === 'ours' && live.metadata.annotations?.[APPLIED_HASH] === undefined;
}

function decideContent(planned: Applied, ref: Ref, found: Obj | undefined, input: DiffInput): ChildDecision {
  const { owner, stored, wanted, staging } = input;
  const child = isWorkload(ref.kind) ? withRestartMark(planned, found, staging.resource) : planned;
  const live = found && (Job.is(child.apply) ? stored.get(ref, true) : found);
  const want = wantedForm(child, ref, live, input);
  const warnings = want.unresolvable.map(({ kind, metadata }): PlannedEvent => {
    const message = `${titleOf(ref, owner.resource)} is outside the namespace of ${kind} ${metadata.name}, which therefore cannot own it. It will be neither pruned nor deleted with it`;
    return { type: 'Warning', reason: 'OwnerOutOfReach', message };
  });
  const whole = live && secretDataOf(want.lasting) ? stored.get(ref, true) : live;
  const state = whole && wanted.compare(want, whole);
  // Only a change of the plan's replaces a child. What admission has rewritten would be replaced at every restart.
  const hasOtherData = whole !== undefined && Secret.is(whole) && state === 'outdated';
  const mayReplace = child.replace && (whole?.metadata.annotations?.[APPLIED_HASH] !== want.hash || hasOtherData);
  const writeOf = (object: Wanted, { causes, notice }: StagedUpdate = {}): Write =>
    whole
      ? { verb: 'update', ref, wanted: object, live: whole, drifted: state === 'drifted', causes, notice, mayReplace }
      : { verb: 'create', ref, wanted: object };
  if (!isWorkload(ref.kind))
    return { ...(state === 'current' ? STORED : decideUpdate(writeOf(want), input)), warnings };

  const staged = withRenewal(child, ref, want, live, input) ?? stageUpdate(want, live, state, staging);
  const { write, pending, waits, done } = staged;
  const isStaged = pending !== undefined || (write && phaseOf(write.lasting, staging.revision)) === 'started';
  const decision = write ? decideUpdate(writeOf(write, staged), input, isStaged) : STORED;
  const isStored = decision.state === 'stored';
  // The mark is not due yet, but if an earlier try of it has failed, that is reported.
  const mark = done && isStored ? decideWrite(writeOf(done), input) : STORED;
  const { held, problem } = mark.held ? mark : decision;
  const workload = { live, pending, waits, isStored, markDone: mark.write };
  return { ...decision, held, problem, warnings, workload, isKept: pending !== undefined };
}

/** Undefined unless certificates have been renewed, and there is a window for that to wait for. */
function withRenewal(
  child: Applied,
  ref: Ref,
  want: Wanted,
  live: Obj | undefined,
  input: DiffInput,
): StagedUpdate | undefined {
  const renewal = live && input.staging.window && renewalOf(child, live, input.staging);
  if (!renewal) return undefined;
  const wanted = wantedForm(renewal.unrenewed, ref, live, input);
  const unrenewed = { wanted, state: input.wanted.compare(wanted, live), deadlines: renewal.deadlines };
  return stageRenewal(want, live, unrenewed, input.staging);
}

function wantedForm(child: Applied, ref: Ref, live: Obj | undefined, input: DiffInput): Wanted {
  return toleratedForm(child, ref, live, input) ?? input.wanted.of(child, ref, input.owner, live);
}

function toleratedForm(child: Applied, ref: Ref, live: Obj | undefined, input: DiffInput): Wanted | undefined {
  if (!child.tolerates || !live) return undefined;
  const apply = { ...child.apply, ...withValueAt(child.apply, TEMPLATE, child.tolerates) };
  const form = input.wanted.of({ ...child, apply }, ref, input.owner);
  return hasTemplateOf(live, form, input.staging.manager) ? form : undefined;
}

/** A child that is replaced is deleted, and a later run of the plan finds it missing. */
function decideUpdate(write: Write, input: DiffInput, isStaged = false): ChildDecision {
  const { ref, live } = write;
  if (!live || !input.needsReplacing(write)) return decideWrite(write, input);
  const loss = lossByReplacing(live, titleOf(ref, input.owner.resource), input.staging, isStaged);
  return loss && !input.approve(loss) ? BLOCKED : decideDelete({ verb: 'delete', ref, live }, input);
}

function awaitDeletion(ref: Ref, { owner }: DiffInput): ChildDecision {
  const why =
    ref.kind.kind === PersistentVolumeClaim.kind ? '. It goes once no pod mounts it: delete those that do' : '';
  const message = `Waiting for the former ${titleOf(ref, owner.resource)} to be deleted${why}`;
  return { ...BLOCKED, problem: reconciling('ChildTerminating', message, objectOf(ref)) };
}
