import { addFinalizer, hasFinalizer, removeFinalizer } from '@flotilla/finalizers';
import { valueAt } from '@flotilla/json';
import { asError, hasCode, refOf, type Obj, type Ref } from '@flotilla/kube-client';
import type { Api, Stored } from '@flotilla/manifests';
import { conditionsFor, entriesOf } from '../authoring/conditions.ts';
import type { Controller } from '../authoring/controller.ts';
import { Generated } from './generated.ts';
import type { Call, Problem } from '../authoring/plan.ts';
import { reconciling, waiting } from '../authoring/problems.ts';
import { backOff } from '@flotilla/clock';
import { decide, unreadable, type Decision, type Subject } from './decide.ts';
import { Journal } from './journal.ts';
import { Ledger } from './ledger.ts';
import type { Memory } from './memory.ts';
import type { Pass } from './pass.ts';
import type { Services } from './services.ts';
import { confirmListed, confirmResource, StaleView } from './stale-view.ts';
import { nextStatus } from './status.ts';
import type { Turn } from './work-queue.ts';
import { explainFailure, idOf, send, subjectOf, titleOf, type Write } from './writes.ts';

/** How often one reconcile may write the same thing before it is taken to be going round in circles. */
const MAX_REPEATS = 10;

export interface Result {
  readonly problems: readonly Problem[];
  /** Set if something failed that is worth another try. */
  readonly error?: Error;
  readonly panic?: boolean;
  readonly wakeAt?: number;
}

/**
 * One reconcile of one resource. It plans, takes the first step that is due, and plans again, until none is:
 * finalizer, children, pruning, status, call, and for a resource that is being deleted, release.
 */
export class Reconcile implements Subject {
  readonly services: Services;
  readonly controller: Controller;
  readonly memory: Memory;
  readonly generated = new Generated();
  readonly ledger = new Ledger();
  readonly journal = new Journal();
  readonly #read: () => Stored | undefined;
  readonly #turn: Turn;
  readonly #began: number;
  readonly #repeats = new Map<string, number>();
  /** Whether the server has shown, during this reconcile, that the resource is as the cache has it. */
  #confirmed = false;
  /** Whether the server drops part of the status, so that writing it again would change nothing. */
  #statusIsInert = false;

  /** `read` gives the resource as the cache has it now. A shared controller has none. */
  constructor(services: Services, controller: Controller, memory: Memory, read: () => Stored | undefined, turn: Turn) {
    this.services = services;
    this.controller = controller;
    this.memory = memory;
    this.#read = read;
    this.#turn = turn;
    this.#began = services.observations.moment();
  }

  /** Resolves to undefined if there is nothing more to do for the resource, as it is gone or going. */
  async run(): Promise<Result | undefined> {
    for (;;) {
      const decision = await this.#decide();
      if (!decision) return undefined;
      const { actions } = this.journal;
      if (!(await this.#step(decision))) return this.#conclude(decision);
      if (this.journal.actions > actions) this.journal.note(decision.planned.events);
    }
  }

  async #decide(): Promise<Decision | undefined> {
    for (;;) {
      this.#turn.caughtUp();
      const resource = this.#read();
      if (this.controller.api && !this.#isOurConcern(resource)) return undefined;
      const decision = decide(this, resource);
      if (!('unknown' in decision)) return decision;
      const { pass, unknown } = decision;
      try {
        await (unknown.outside ? this.#turn.aside(unknown.find()) : unknown.find());
      } catch (error) {
        return unreadable(this, pass, unknown, error);
      }
    }
  }

  #isOurConcern(resource: Stored | undefined): boolean {
    if (!resource) return false;
    const incarnation = `${resource.metadata.uid ?? ''} ${resource.metadata.generation ?? 0}`;
    if (incarnation !== this.memory.incarnation) Object.assign(this.memory, { incarnation, failedCall: undefined });
    return !resource.metadata.deletionTimestamp || this.#isHeld(resource);
  }

  #isHeld(resource: Obj): boolean {
    return this.controller.finalizer !== undefined && hasFinalizer(resource, this.controller.finalizer);
  }

  /** Takes the first step that is due. False if none is. */
  async #step(decision: Decision): Promise<boolean> {
    const { pass, planned, assessment } = decision;
    const { api, finalizer } = this.controller;
    const { client } = this.services;
    const { resource } = pass.owner;
    const call = this.#dueCall(decision);
    const problems = problemsOf(decision);
    const releasing = resource?.metadata.deletionTimestamp !== undefined && problems.length === 0;

    const acting =
      assessment.writes.length > 0 || call !== undefined || releasing || (resource && isUnreported(resource));
    if (acting && (await this.#refreshObservations(decision))) return true;
    if (api && resource && finalizer && !this.#isHeld(resource) && (planned.children?.length || planned.call)) {
      return this.#writeResource('The finalizer', refOf(api, resource), () =>
        addFinalizer(client, api, resource, finalizer),
      );
    }
    if (assessment.writes.length > 0) return this.#writeChildren(decision);
    if (!api || !resource) return false;
    if (releasing && finalizer) {
      return this.#writeResource('The finalizer', refOf(api, resource), () =>
        removeFinalizer(client, api, resource, finalizer),
      );
    }
    if (await this.#writeStatus(api, resource, decision, problems)) return true;
    return call ? this.#call(call, pass) : false;
  }

  #dueCall({ planned: { call }, assessment, pass }: Decision): Call | undefined {
    const failed = this.memory.failedCall;
    if (!call || assessment.problems.length > 0) return undefined;
    if (failed?.call !== call.name || failed.retryAt <= pass.now) return call;
    pass.wakeBy(failed.retryAt);
    return undefined;
  }

  /** True if the plan had seen an outside system only as it was before this reconcile. */
  async #refreshObservations({ pass }: Decision): Promise<boolean> {
    const { observations } = this.services;
    const old = [...pass.observed.values()].filter((source) => !observations.isFresh(source, this.#began));
    if (old.length > 0)
      await this.#turn.aside(Promise.all(old.map((source) => observations.refresh(source, this.#began))));
    return old.length > 0;
  }

  async #writeChildren({ pass, assessment }: Decision): Promise<true> {
    const { resource } = pass.owner;
    for (const write of assessment.writes) {
      if (write.verb !== 'create' || write.repair || hasBeenReported(resource)) await this.#confirm(pass);
      try {
        this.#count(titleOf(write.ref, resource));
        await send(pass, write, this.ledger);
        this.journal.wrote(write);
        if ('repair' in write && write.repair) this.memory.repaired(idOf(write.ref), pass.now);
      } catch (error) {
        await this.#recover(write, error, resource);
      }
    }
    return true;
  }

  async #recover(write: Write, error: unknown, resource: Obj | undefined): Promise<void> {
    if (hasCode(error, 409) || (write.verb === 'patch' && hasCode(error, 404))) return this.#reread(write.ref);
    const problem = explainFailure(write, error, resource);
    this.ledger.failed.set(idOf(write.ref), problem);
    if (problem.state === 'stalled' && 'wanted' in write) {
      this.memory.heard(idOf(write.ref), {
        about: subjectOf(write.wanted, 'live' in write ? write.live : undefined),
        refusal: problem,
      });
    }
  }

  async #writeStatus(
    api: Api,
    resource: Stored,
    { planned, pass }: Decision,
    problems: readonly Problem[],
  ): Promise<boolean> {
    const { generation = 1, resourceVersion } = resource.metadata;
    const report = planned.report?.(conditionsFor(problems, generation, new Date(pass.now)));
    const status = report && !this.#statusIsInert && nextStatus(api, resource, report);
    if (!status) return false;
    const ref = refOf(api, resource);
    const json = [
      { op: 'replace', path: '/metadata/resourceVersion', value: resourceVersion },
      { op: 'add', path: '/status', value: status },
    ];
    return this.#writeResource('The status', ref, async () => {
      const stored = await this.services.client.patch(ref, { json }, { subresource: 'status', lenient: true });
      this.#statusIsInert = stored.metadata.resourceVersion === resourceVersion;
      return stored;
    });
  }

  async #writeResource(what: string, ref: Ref, request: () => Promise<Obj | undefined>): Promise<true> {
    this.#count(what);
    try {
      await this.services.cache.learn(ref, request);
      this.journal.actions += 1;
      // The write carried the resourceVersion that the cache had.
      this.#confirmed = true;
    } catch (error) {
      if (!hasCode(error, 404, 409)) throw error;
      await this.#reread(ref);
    }
    return true;
  }

  async #call(call: Call, pass: Pass): Promise<true> {
    const { observations, fence, clock } = this.services;
    await this.#confirm(pass);
    this.#count(`The call to ${call.name}`);
    this.journal.actions += 1;
    const last = this.memory.failedCall;
    try {
      const notice = await this.#turn.aside(observations.call(this.memory.reader, call, fence));
      this.memory.failedCall = undefined;
      this.journal.note(notice && [notice]);
    } catch (error) {
      const count = (last?.count ?? 0) + 1;
      // The wait starts only after the fetch below, or a slow system would use it up.
      this.memory.failedCall = { call: call.name, error: asError(error), count, retryAt: Infinity };
    }
    await this.#turn.aside(observations.refresh(call.source, observations.moment()));
    const failed = this.memory.failedCall;
    if (failed)
      this.memory.failedCall = { ...failed, retryAt: clock.now() + backOff(failed.count + 2, call.source.everyMs) };
    this.#confirmed = false;
    return true;
  }

  async #confirm({ owner: { resource }, listedApis }: Pass): Promise<void> {
    if (this.#confirmed) return;
    const { api } = this.controller;
    await (api && resource ? confirmResource(this.services, api, resource) : confirmListed(this.services, listedApis));
    this.#confirmed = true;
  }

  async #reread(ref: Ref): Promise<void> {
    const { cache, client } = this.services;
    // Under a label selector only the watch can tell whether the resource is still this shard's.
    const isSharded = cache.watches.declaredFor(ref.kind).some(({ selector }) => selector !== undefined);
    if (isSharded) throw new StaleView();
    await cache.learn(ref, () => client.get(ref));
  }

  #count(what: string): void {
    const repeats = (this.#repeats.get(what) ?? 0) + 1;
    if (repeats > MAX_REPEATS) throw new Error(`${what} keeps changing: it was due ${repeats} times in one reconcile`);
    this.#repeats.set(what, repeats);
  }

  #conclude(decision: Decision): Result {
    const { planned, assessment, pass, fault } = decision;
    const problems = problemsOf(decision);
    if (this.journal.acted) this.journal.note([...(planned.events ?? []), ...assessment.warnings]);
    if (problems.length === 0) this.memory.failedCall = undefined;
    this.memory.gauges = planned.gauges;
    const retriable = [...this.ledger.failed.values()].find(({ state }) => state !== 'stalled');
    const error = fault?.error ?? (retriable && new Error(retriable.message));
    return { problems, error, panic: fault?.panic, wakeAt: pass.wakeAt };
  }
}

function problemsOf({ planned, assessment, pass }: Decision): Problem[] {
  const problems = [...assessment.problems, ...(planned.problems ?? [])];
  if (problems.length > 0 || !planned.call) return problems;
  const { name } = planned.call;
  return [
    pass.memory.failedCall?.call === name
      ? waiting('CallFailed', `Could not ${name}`)
      : reconciling('Progressing', `About to ${name}`),
  ];
}

/** Only the first children of a new resource are made on the cache's word alone. */
function hasBeenReported(resource: Stored | undefined): boolean {
  return entriesOf(resource?.status).length > 0;
}

function isUnreported(resource: Stored): boolean {
  return valueAt(resource.status, ['observedGeneration']) !== resource.metadata.generation;
}
