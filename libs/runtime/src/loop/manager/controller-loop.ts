import { backOff } from '@flotilla/clock';
import { parseKey } from '@flotilla/informers';
import { asError, type Obj } from '@flotilla/kube-client';
import { entriesOf, worstFirst } from '../../authoring/conditions.ts';
import type { Controller } from '../../authoring/controller.ts';
import type { Problem, Sample } from '../../authoring/plan.ts';
import { Reason } from '../../authoring/reasons.ts';
import type { ChangeSet } from '../reconcile/change-set.ts';
import type { Decision } from '../reconcile/decide.ts';
import type { Dependencies, WorkItem } from '../reconcile/dependencies.ts';
import { Reconcile, type Result } from '../reconcile/reconcile.ts';
import { StaleView } from '../reconcile/stale-view.ts';
import { KeyState } from '../resource/key-state.ts';
import { Priority } from './priority-queue.ts';
import { WorkQueue } from './work-queue.ts';

/** A shared plan reads every resource, and each change wakes it. Resting keeps it to a tenth of a busy process. */
const REST_FOR_EACH_MS = 9;
const LONGEST_REST_MS = 500;

/** How a key's last reconcile ended. */
export interface Health {
  /** The worst problem. */
  readonly problem?: Pick<Problem, 'state' | 'reason'>;
  readonly terminating?: boolean;
  /** Those of the reasons `ApprovalNeeded`, `UpdatePending` and `RolloutHalted` that hold. */
  readonly flags?: readonly string[];
  /** Since when a restart has waited, for its turn or its window. */
  readonly pendingSince?: number;
  readonly gauges?: readonly Sample[];
  /** How many reconciles in a row have ended in an error. */
  readonly failures: number;
}

/** So that a resource does not count as ready before it has been looked at. */
const UNEXAMINED: Health = { problem: { state: 'reconciling', reason: 'Progressing' }, failures: 0 };
const FLAGS: readonly string[] = [Reason.ApprovalNeeded, Reason.UpdatePending, Reason.RolloutHalted];

export interface Report {
  readonly key: string;
  /** Only its identity. Undefined for a shared controller. */
  readonly resource: Obj | undefined;
  /** Undefined if the resource is gone or going. */
  readonly result: Result | undefined;
  readonly changeSet: ChangeSet;
  readonly seconds: number;
  /** Whether the key will run again after a delay. */
  readonly delayed: boolean;
}

/** Told of all that a loop does. The operator makes logs, metrics and Events of it, and a preview its output. */
export interface LoopListener {
  added?(): void;
  started?(queuedSeconds: number): void;
  /** The record of each run of the plan that came to its end. */
  decided?(key: string, decision: Decision): void;
  finished(report: Report): void;
}

/** Runs one controller: its queue, the state of each key, and the retry of a reconcile that fails as a whole. */
export class ControllerLoop {
  readonly controller: Controller;
  readonly workers: number;
  readonly queue: WorkQueue;
  readonly #dependencies: Dependencies;
  readonly #listener: LoopListener;
  readonly #keys = new Map<string, { readonly state: KeyState; health: Health }>();

  constructor(
    controller: Controller,
    dependencies: Dependencies,
    workers: number,
    listen: (loop: ControllerLoop) => LoopListener,
  ) {
    this.controller = controller;
    this.workers = workers;
    this.#dependencies = dependencies;
    this.queue = new WorkQueue({ workers, clock: dependencies.clock, work: (...work) => this.#work(...work) });
    this.#listener = listen(this);
  }

  get health(): (readonly [key: string, Health])[] {
    return Array.from(this.#keys, ([key, { health }]) => [key, health] as const);
  }

  add(key: string, priority: Priority): void {
    this.#listener.added?.();
    this.queue.add(key, priority);
  }

  /** The key's resource is gone. A standby, which has no state to clear, just forgets it. */
  remove(key: string): void {
    if (this.#keys.has(key)) this.add(key, Priority.changed);
    else this.queue.remove(key);
  }

  /** Reconciles every key once more, behind all other work. */
  resync(): void {
    for (const key of this.#keys.keys()) this.add(key, Priority.listed);
  }

  async #work(key: string, item: WorkItem, queuedMs: number): Promise<number | undefined> {
    const { clock, rollouts } = this.#dependencies;
    const entry = this.#entryOf(key);
    const { reader } = entry.state;
    this.#listener.started?.(queuedMs / 1000);
    const [began, beganAt] = [performance.now(), clock.now()];
    const reconcile = new Reconcile(this.#dependencies, this.controller, key, entry.state, item);
    const result = await reconcile
      .run((decision) => this.#listener.decided?.(key, decision))
      .catch((error: unknown): Result => ({ problems: [], error: asError(error) }));
    const { regarding: resource, changeSet } = reconcile;

    if (result) reader.settle();
    else reader.close();
    if (result) entry.health = healthAfter(result, entry.health, resource);
    else this.#keys.delete(key);
    const flags = result && entry.health.flags;
    // One that failed is retried by its back-off, and must not be woken sooner for its turn.
    rollouts?.release(reader, {
      waits: !result?.error && flags?.includes(Reason.UpdatePending),
      halted: flags?.includes(Reason.RolloutHalted),
    });

    const retryAt = result?.error ? clock.now() + backOff(entry.health.failures) : Infinity;
    const delay = Math.min(retryAt, result?.wakeAt ?? Infinity, result?.retryAt ?? Infinity) - clock.now();
    const seconds = (performance.now() - began) / 1000;
    this.#listener.finished({ key, resource, result, changeSet, seconds, delayed: delay < Infinity });

    const mayRest = !this.controller.api && !changeSet.acted;
    const rest = mayRest ? Math.min(REST_FOR_EACH_MS * (clock.now() - beganAt), LONGEST_REST_MS) : 0;
    if (rest > 0) await item.releaseWorker(new Promise<void>((resolve) => clock.after(rest, resolve)));
    return delay < Infinity ? delay : undefined;
  }

  /** Apart from `#work`, so that the lasting closure does not hold on to a reconcile's variables. */
  #entryOf(key: string): { readonly state: KeyState; health: Health } {
    const wake = (): void => this.add(key, Priority.changed);
    const entry = this.#keys.get(key) ?? { state: new KeyState(wake, parseKey(key).namespace), health: UNEXAMINED };
    this.#keys.set(key, entry);
    return entry;
  }
}

function healthAfter({ problems, decision, error }: Result, last: Health, resource: Obj | undefined): Health {
  const gauges = decision?.planned.gauges;
  const [worst] = worstFirst(problems);
  const problem = worst && { state: worst.state, reason: worst.reason };
  const terminating = resource?.metadata.deletionTimestamp !== undefined;
  if (!error) {
    const flags = [...problems, ...(decision?.conditions ?? [])]
      .map(({ reason }) => reason)
      .filter((reason) => FLAGS.includes(reason));
    const pendingSince = decision && pendingSinceOf(decision, last);
    return { problem, terminating, flags: flags.length > 0 ? flags : undefined, pendingSince, gauges, failures: 0 };
  }
  // A reconcile that failed has learnt little, so what was known stands.
  const fresh = new Set(gauges?.map(({ name }) => name));
  const samples = [...(gauges ?? []), ...(last.gauges ?? []).filter(({ name }) => !fresh.has(name))];
  const hadNone = (last.problem ?? UNEXAMINED.problem) === UNEXAMINED.problem && !(error instanceof StaleView);
  const standing = hadNone ? ({ state: 'waiting', reason: 'ReconcileFailed' } as const) : last.problem;
  return { ...last, problem: problem ?? standing, terminating, gauges: samples, failures: last.failures + 1 };
}

/** The status has it, unless an original's CRD prunes the condition. */
function pendingSinceOf({ conditions, resource, run }: Decision, last: Health): number | undefined {
  const isPending = ({ type }: { type: string }): boolean => type === Reason.UpdatePending;
  if (!conditions.some(isPending)) return undefined;
  const stored = Date.parse(String(entriesOf(resource?.status).find(isPending)?.lastTransitionTime));
  return stored || (last.pendingSince ?? run.now);
}
