import { addFinalizer, hasFinalizer, removeFinalizer } from '@flotilla/finalizers';
import { CacheMiss, parseKey } from '@flotilla/informers';
import { asError, hasCode, refOf, type Obj, type Ref } from '@flotilla/kube-client';
import type { Api, Stored } from '@flotilla/manifests';
import { entriesOf, type Remark } from '../../authoring/conditions.ts';
import type { Controller } from '../../authoring/controller.ts';
import type { Call, Notice, Problem, Sample } from '../../authoring/plan.ts';
import { waiting } from '../../authoring/problems.ts';
import type { KeyState } from '../resource/key-state.ts';
import type { Attempt } from '../resource/repair-throttle.ts';
import { ChangeSet } from './change-set.ts';
import { decide, withoutPlan, type Decision, type Subject } from './decide.ts';
import type { Dependencies, WorkItem } from './dependencies.ts';
import { OnceValues } from './once-values.ts';
import { titleOf } from './refs.ts';
import { confirmResource, revalidate, StaleView } from './stale-view.ts';
import { isUnreported, newRequest, newWarnings, nextStatus, reportOf, statusAttempt } from './status.ts';
import { WantedChildren } from './wanted-children.ts';
import { attemptOf, explainFailure, isOfResource, send, subjectOf, versionOf, type Write } from './writes.ts';

/** How often one reconcile may write the same thing before it is taken to be going round in circles. */
const MAX_REPEATS = 10;
/** A read that fails for less than this is retried without a word, so that a hiccup flips no status. */
const READ_GRACE_MS = 5000;

export interface Result {
  readonly problems: readonly Problem[];
  readonly remarks?: readonly Remark[];
  /** The runtime's own findings about the plan, whether or not they were sent as Events. */
  readonly warnings?: readonly Notice[];
  readonly gauges?: readonly Sample[];
  /** Set if the plan or a read failed, so that the whole reconcile is to be tried again. */
  readonly error?: Error;
  readonly panic?: boolean;
  /** Set if a write failed for a cause that may pass. It has a back-off of its own, which ends at `retryAt`. */
  readonly writeError?: Error;
  readonly callError?: Error;
  /** The time that the plan waits for, and the end of the runtime's earliest wait. Either may be `Infinity`. */
  readonly wakeAt?: number;
  readonly retryAt?: number;
}

/**
 * One reconcile of one resource. It plans, takes the first step that is due, and plans again, until none is. Each step
 * is decided afresh from what is stored, so a kill between any two writes ends in the same state as no kill.
 */
export class Reconcile {
  readonly changeSet: ChangeSet;
  /** The identity of the resource as last read, for Events. */
  regarding: Obj | undefined;
  readonly #subject: Subject;
  readonly #key: string;
  readonly #item: WorkItem;
  readonly #repeats = new Map<string, number>();
  /** Observations from before this moment are not acted on. */
  #freshFrom: number;
  /** The resource with the status that it had before this reconcile wrote one. */
  #before: Stored | undefined;
  #handledRequest: string | undefined;
  /** Whether the server has shown, during this reconcile, that the resource is as the cache has it. */
  #confirmed = false;
  /** Whether the server drops part of the status, so that writing it again would change nothing. */
  #statusIsInert = false;
  #contestedUntil = Infinity;
  #writeError: Error | undefined;

  constructor(dependencies: Dependencies, controller: Controller, key: string, state: KeyState, item: WorkItem) {
    const { fieldManager, decoration, poller } = dependencies;
    const wanted = new WantedChildren(fieldManager, decoration);
    const { namespace } = parseKey(key);
    this.#subject = { dependencies, controller, namespace, state, wanted, once: new OnceValues(), failed: new Set() };
    this.changeSet = new ChangeSet(fieldManager);
    this.#key = key;
    this.#item = item;
    this.#freshFrom = poller.moment();
  }

  /** Resolves to undefined if there is nothing more to do for the key, as its resource is gone or going. */
  async run(): Promise<Result | undefined> {
    for (;;) {
      const decision = await this.#decide();
      if (!decision) return undefined;
      const { actions } = this.changeSet;
      if (!(await this.#step(decision))) return this.#conclude(decision);
      if (this.changeSet.actions > actions) this.changeSet.note(decision.planned.events);
    }
  }

  /** Takes the first step that is due. False if none is. */
  async #step(decision: Decision): Promise<boolean> {
    const { resource, planned, diff, problems } = decision;
    const { api, finalizer } = this.#subject.controller;
    const { client } = this.#subject.dependencies;
    const call = this.#dueCall(decision);
    const isReleasing = resource?.metadata.deletionTimestamp !== undefined && problems.length === 0;

    const willAct = diff.writes.length > 0 || call !== undefined || isReleasing || (resource && isUnreported(resource));
    if (await this.#refreshObservations(decision, willAct === true)) return true;
    if (!api || !resource) return diff.writes.length > 0 && this.#writeChildren(decision);

    if (finalizer && planned.needsFinalizer && !hasFinalizer(resource, finalizer))
      return this.#addFinalizer(api, resource, finalizer);
    if (diff.writes.length > 0) return this.#writeChildren(decision);
    if (finalizer && isReleasing)
      return this.#writeResource('The finalizer', refOf(api, resource), () =>
        removeFinalizer(client, api, resource, finalizer),
      );
    if (await this.#writeStatus(api, resource, decision)) return true;
    return call !== undefined && this.#call(call, decision);
  }

  /** Plans until every read is answered. */
  async #decide(): Promise<Decision | undefined> {
    const { state, dependencies } = this.#subject;
    for (;;) {
      const decision = this.#tryToDecide();
      if (!(decision instanceof CacheMiss)) {
        state.unreadableSince = undefined;
        return decision;
      }
      try {
        await (decision.outside ? this.#item.releaseWorker(decision.resolve()) : decision.resolve());
      } catch (cause) {
        const error = new Error(`Cannot read ${decision.message}: ${asError(cause).message}`, { cause });
        const now = dependencies.clock.now();
        if (now - (state.unreadableSince ??= now) < READ_GRACE_MS) throw error;
        return withoutPlan(this.#subject, this.#readResource(), waiting('ReadFailed', error.message), {
          error,
          panic: false,
        });
      }
    }
  }

  #tryToDecide(): Decision | CacheMiss | undefined {
    const { controller, state } = this.#subject;
    this.#item.markSeen();
    state.reader.beginPass();
    try {
      const resource = this.#readResource();
      const isHeld = resource && controller.finalizer !== undefined && hasFinalizer(resource, controller.finalizer);
      if (controller.api && (!resource || (resource.metadata.deletionTimestamp && !isHeld))) return undefined;
      return decide(this.#subject, resource);
    } catch (error) {
      if (error instanceof CacheMiss) return error;
      throw error;
    }
  }

  #readResource(): Stored | undefined {
    const { controller, state, dependencies } = this.#subject;
    const resource: Stored | undefined =
      controller.api && dependencies.cache.resource(state.reader, controller.api, this.#key);
    if (!resource) return undefined;
    const { apiVersion, kind, status } = resource;
    const { name, namespace, uid, generation, deletionTimestamp } = resource.metadata;
    this.regarding = { apiVersion, kind, metadata: { name, namespace, uid, generation, deletionTimestamp } };
    this.#before ??= { ...this.regarding, status };
    state.follow(resource);
    return resource;
  }

  #dueCall({ planned: { call }, diff, run }: Decision): Call | undefined {
    return call && diff.problems.length === 0 && this.#subject.state.calls.heldUntil(call) <= run.now
      ? call
      : undefined;
  }

  /** True if the plan had seen an outside system only as it was before this reconcile, and that will not do. */
  async #refreshObservations({ run, resource }: Decision, willAct: boolean): Promise<boolean> {
    const { poller } = this.#subject.dependencies;
    const sources = [...run.observed.values()];
    const request = resource && newRequest(resource);
    const isRequested = request !== undefined && request !== this.#handledRequest;
    if (isRequested) {
      this.#handledRequest = request;
      for (const source of sources) source.reset?.(request);
      this.#freshFrom = poller.moment();
    }
    const old = willAct || isRequested ? sources.filter((source) => !poller.isFresh(source, this.#freshFrom)) : [];
    if (old.length === 0) return false;
    await this.#item.releaseWorker(Promise.all(old.map((source) => poller.refresh(source, this.#freshFrom))));
    return true;
  }

  async #writeChildren(decision: Decision): Promise<true> {
    const { state } = this.#subject;
    const isNew = decision.resource !== undefined && entriesOf(decision.resource.status).length === 0;
    this.changeSet.isOfNewResource ||= isNew;
    for (const write of decision.diff.writes) {
      const isRepair = (write.verb === 'update' && write.drifted) || state.repairs.isRepair(attemptOf(write));
      // Only the first children of a new resource are made on the cache's word alone. A patch of the resource itself
      // fails if the cache is behind.
      const isFirst = isNew && write.verb === 'create' && !isRepair;
      if (!isFirst && !isOfResource(write, decision.resource) && !(await this.#confirm(decision))) break;
      await this.#writeChild(write, isRepair, decision);
    }
    return true;
  }

  async #writeChild(write: Write, repair: boolean, { resource, run }: Decision): Promise<void> {
    const { state, wanted, dependencies } = this.#subject;
    const attempt = attemptOf(write);
    try {
      this.#count(titleOf(write.ref, resource));
      const sent = await send(write, run.owner, state.reader, dependencies);
      const { stored } = sent;
      this.changeSet.wrote(write, sent, repair, resource);
      state.repairs.wrote(
        attempt,
        versionOf(write, stored),
        { repair, creation: write.verb === 'create' },
        dependencies.clock.now(),
      );
      state.writes.succeeded(attempt.id);
      if (stored && 'wanted' in write && wanted.compare(write.wanted, stored) !== 'current')
        state.writes.wasRewritten(attempt.id, subjectOf({ ...write, verb: 'update', live: stored, drifted: true }));
    } catch (error) {
      if (hasCode(error, 409) || (write.verb === 'patch' && hasCode(error, 404))) return this.#reread(write.ref);
      const failure = explainFailure(write, error, resource);
      state.writes.failed(attempt.id, subjectOf(write), failure, dependencies.clock.now());
      this.#subject.failed.add(attempt.id);
      if (failure.state !== 'stalled') this.#writeError ??= new Error(failure.message);
    }
  }

  async #addFinalizer(api: Api, resource: Stored, finalizer: string): Promise<boolean> {
    const { dependencies, state } = this.#subject;
    const attempt = { id: 'finalizer', fingerprint: finalizer, version: '' };
    if (this.#isContested(attempt)) return false;
    const creation = entriesOf(resource.status).length === 0;
    state.repairs.wrote(attempt, '', { repair: false, creation }, dependencies.clock.now());
    return this.#writeResource('The finalizer', refOf(api, resource), () =>
      addFinalizer(dependencies.client, api, resource, finalizer),
    );
  }

  /** Whether a write of the resource itself must wait, because another writer keeps undoing it. */
  #isContested(attempt: Attempt): boolean {
    const until = this.#subject.state.repairs.heldUntil(attempt) ?? 0;
    if (until <= this.#subject.dependencies.clock.now()) return false;
    this.#contestedUntil = until;
    const message = `Another writer keeps changing the ${attempt.id} of this resource, so repairs have slowed down`;
    this.changeSet.warn({ reason: 'Contested', message });
    return true;
  }

  async #writeStatus(api: Api, resource: Stored, decision: Decision): Promise<boolean> {
    const { dependencies, state } = this.#subject;
    const { now } = decision.run;
    const report = this.#statusIsInert ? undefined : reportOf(decision.planned, decision, resource, new Date(now));
    const status = report && nextStatus(api, resource, report);
    if (!status) return false;

    const attempt = statusAttempt(status);
    if (this.#isContested(attempt)) return false;
    const ref = refOf(api, resource);
    const { resourceVersion } = resource.metadata;
    const json = [
      { op: 'replace', path: '/metadata/resourceVersion', value: resourceVersion },
      { op: 'add', path: '/status', value: status },
    ];
    return this.#writeResource('The status', ref, async () => {
      const stored = await dependencies.client.patch(ref, { json }, { subresource: 'status', lenient: true });
      this.#statusIsInert = stored.metadata.resourceVersion === resourceVersion;
      const creation = this.changeSet.changes.some(({ verb }) => verb === 'created');
      if (!this.#statusIsInert) state.repairs.wrote(attempt, '', { repair: false, creation }, now);
      return stored;
    });
  }

  async #writeResource(what: string, ref: Ref, request: () => Promise<Obj | undefined>): Promise<true> {
    this.#count(what);
    try {
      await this.#subject.dependencies.cache.refresh(ref, request);
      this.changeSet.actions += 1;
      // The write carried the resourceVersion that the cache had.
      this.#confirmed = true;
    } catch (error) {
      if (!hasCode(error, 404, 409)) throw error;
      await this.#reread(ref);
    }
    return true;
  }

  async #call(call: Call, decision: Decision): Promise<true> {
    const { dependencies, state } = this.#subject;
    const { poller, fence, clock } = dependencies;
    await this.#confirm(decision);
    this.#count(`The call to ${call.name}`);
    this.changeSet.actions += 1;
    const outcome = await this.#item.releaseWorker(poller.call(state.reader, call, fence).catch(asError));
    await this.#item.releaseWorker(poller.refresh(call.source, poller.moment()));
    // The wait starts after the fetch, or a slow system would use it up.
    if (outcome instanceof Error) state.calls.failed(call, outcome, clock.now());
    else {
      state.calls.clear();
      this.changeSet.note(outcome && [outcome]);
    }
    this.#confirmed = false;
    return true;
  }

  /** Asks the server whether the decision rests on current resources. False if the plan must run again first. */
  async #confirm({ resource, run }: Decision): Promise<boolean> {
    if (this.#confirmed) return true;
    const { controller, dependencies, namespace } = this.#subject;
    if (controller.api && resource) await confirmResource(dependencies, controller.api, resource);
    const wasBehind = !controller.api && (await revalidate(dependencies, run.apisRead.keys(), namespace));
    this.#confirmed = true;
    return !wasBehind;
  }

  async #reread(ref: Ref): Promise<void> {
    const { cache, client } = this.#subject.dependencies;
    // Under a label selector only the watch can tell whether the resource is still this shard's.
    const isSharded = cache.watches.declaredFor(ref.kind).some(({ selector }) => selector !== undefined);
    if (isSharded) throw new StaleView();
    await cache.refresh(ref, () => client.get(ref));
  }

  #count(what: string): void {
    const repeats = (this.#repeats.get(what) ?? 0) + 1;
    if (repeats > MAX_REPEATS) throw new Error(`${what} keeps changing: it was due ${repeats} times in one reconcile`);
    this.#repeats.set(what, repeats);
  }

  #conclude(decision: Decision): Result | undefined {
    const { planned, diff, problems, remarks, run, fault } = decision;
    const { state, controller } = this.#subject;
    const { changeSet } = this;

    if (changeSet.acted) changeSet.note([...(planned.events ?? []), ...diff.warnings]);
    if (changeSet.acted && this.#before)
      for (const warning of newWarnings(this.#before, problems, remarks)) changeSet.warn(warning);
    for (const { write, problem } of diff.held) {
      if (problem?.reason !== 'Contested') continue;
      state.repairs.held(attemptOf(write));
      changeSet.warn(problem);
    }

    if (planned.children) {
      const held = new Set(diff.held.map(({ write }) => attemptOf(write).id));
      state.writes.retain((id) => diff.named.has(id) || held.has(id));
      state.repairs.retain((id) => diff.named.has(id), run.now);
    }
    if (problems.length === 0) state.calls.clear();
    if (diff.workloads.length > 0 && diff.workloads.every(({ write, pending }) => !write && !pending))
      state.upToDate = true;

    const hasLeftNamespace = controller.eachNamespaceOf && run.apisRead.get(controller.eachNamespaceOf) === false;
    if (hasLeftNamespace && problems.length === 0) return undefined;
    const callAt = planned.call && diff.problems.length === 0 ? state.calls.heldUntil(planned.call) : Infinity;
    return {
      problems,
      remarks,
      warnings: diff.warnings,
      gauges: planned.gauges,
      error: fault?.error,
      panic: fault?.panic,
      writeError: this.#writeError,
      callError: state.calls.failure?.error,
      wakeAt: run.wakeAt,
      retryAt: Math.min(decision.retryAt, callAt, this.#contestedUntil),
    };
  }
}
