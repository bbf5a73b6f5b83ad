import { randomUUID } from 'node:crypto';
import { parseKey } from '@flotilla/informers';
import { asError, type Obj } from '@flotilla/kube-client';
import type { ControllerProbe, ControllerRecorder, ResourceHealth } from '@flotilla/metrics';
import type { Logger } from 'pino';
import { worstFirst } from '../authoring/conditions.ts';
import type { Controller } from '../authoring/controller.ts';
import type { Sample } from '../authoring/plan.ts';
import { backOff } from '@flotilla/clock';
import type { Journal } from './journal.ts';
import { Memory, UNEXAMINED } from './memory.ts';
import { Reconcile, type Result } from './reconcile.ts';
import type { Services } from './services.ts';
import { StaleView } from './stale-view.ts';
import { Priority, WorkQueue, type Turn } from './work-queue.ts';
import type { World } from './world.ts';

/** A shared plan reads every resource, and each change wakes it. Resting keeps it to a tenth of a busy process. */
const REST_FOR_EACH_MS = 9;
const LONGEST_REST_MS = 500;

export interface RunnerOptions {
  readonly controller: Controller;
  readonly services: Services;
  readonly world: World;
  readonly workers: number;
  readonly log: Logger;
  readonly measure: (probe: ControllerProbe) => ControllerRecorder;
}

/** Runs one controller: its queue, and the one place where a reconcile's result becomes a retry, a log line and a metric. */
export class Runner {
  readonly #options: RunnerOptions;
  readonly #queue: WorkQueue;
  readonly #metrics: ControllerRecorder;
  readonly #memories = new Map<string, Memory>();
  readonly #terminating = new Set<string>();

  constructor(options: RunnerOptions) {
    const { controller, services, workers } = options;
    this.#options = options;
    this.#queue = new WorkQueue({ workers, clock: services.clock, work: (key, turn) => this.#work(key, turn) });
    const written = controller.declaration.uses.filter(({ access }) => access === 'own' || access === 'create');
    this.#metrics = options.measure({
      name: controller.name,
      kind: controller.api?.kind,
      childKinds: written.map(({ kind }) => kind.kind),
      workers,
      busyWorkers: () => this.#queue.busy,
      depths: () => this.#queue.depths(),
      running: () => this.#queue.runningMs().map((milliseconds) => milliseconds / 1000),
      resources: () => Array.from(this.#memories, ([key, memory]) => this.#healthOf(key, memory)),
    });
    if (!controller.api) this.add(`/${controller.name}`, Priority.listed);
  }

  add(key: string, priority: Priority): void {
    this.#metrics.added();
    this.#queue.add(key, priority);
  }

  start(): void {
    this.#queue.start();
  }

  drain(): Promise<void> {
    return this.#queue.drain();
  }

  samples(): Sample[] {
    return [...this.#memories.values()].flatMap(({ gauges }) => gauges ?? []);
  }

  async #work(key: string, turn: Turn): Promise<number | undefined> {
    const { controller, services, world } = this.#options;
    const memory = this.#memoryOf(key);
    const began = performance.now();
    let resource: Obj | undefined;
    const read = (): Obj | undefined => {
      const current = controller.api && world.resource(controller.api, key, memory.reader);
      resource = current ?? resource;
      return current;
    };
    this.#metrics.started(turn.queuedMs / 1000);
    const reconcile = new Reconcile(services, controller, memory, read, turn);
    const result = await reconcile.run().catch((error: unknown): Result => ({ problems: [], error: asError(error) }));
    const seconds = (performance.now() - began) / 1000;
    this.#tell(key, resource, reconcile.journal, result);

    if (result && resource?.metadata.deletionTimestamp) this.#terminating.add(key);
    else this.#terminating.delete(key);
    if (!result) {
      memory.reader.close();
      this.#memories.delete(key);
      this.#metrics.finished('success', seconds);
      return undefined;
    }
    memory.reader.settle();
    const delay = this.#account(memory, result, seconds);
    if (delay !== undefined) this.#metrics.delayed();
    if (!controller.api && !reconcile.journal.acted) {
      const rest = Math.min(REST_FOR_EACH_MS * 1000 * seconds, LONGEST_REST_MS);
      await new Promise<void>((resolve) => services.clock.after(rest, resolve));
    }
    return delay;
  }

  /** Apart from `#work`, so that the lasting closure does not hold on to a reconcile's variables. */
  #memoryOf(key: string): Memory {
    const memory =
      this.#memories.get(key) ??
      new Memory(() => {
        this.add(key, Priority.changed);
      });
    this.#memories.set(key, memory);
    return memory;
  }

  /** Counts the result, and returns the milliseconds until the next reconcile. */
  #account(memory: Memory, { problems, error, panic, wakeAt }: Result, seconds: number): number | undefined {
    const [worst] = worstFirst(problems);
    const wait = wakeAt === undefined ? undefined : wakeAt - this.#options.services.clock.now();
    if (worst || !error) memory.problem = worst && { state: worst.state, reason: worst.reason };
    memory.failures = error ? memory.failures + 1 : 0;
    if (error) {
      if (!(error instanceof StaleView) && (memory.problem ?? UNEXAMINED) === UNEXAMINED)
        memory.problem = { state: 'waiting', reason: 'ReconcileFailed' };
      this.#metrics.finished(error instanceof StaleView ? 'requeue' : 'error', seconds, panic ? 'panic' : undefined);
      return Math.min(backOff(memory.failures), wait ?? Infinity);
    }
    if (worst?.state === 'stalled') this.#metrics.finished('error', seconds, 'terminal');
    else if (memory.failedCall)
      this.#metrics.finished('error', seconds, memory.failedCall.error.name === 'TimeoutError' ? 'timeout' : undefined);
    else this.#metrics.finished(wait === undefined ? 'success' : 'requeue_after', seconds);
    return wait;
  }

  #tell(key: string, resource: Obj | undefined, journal: Journal, result: Result | undefined): void {
    const { controller, services, log } = this.#options;
    const { error, panic, problems = [] } = result ?? {};
    const fields = { controller: controller.name, ...(controller.api && parseKey(key)), reconcileID: randomUUID() };
    const summary = journal.summary(resource, services.manager);
    const [worst] = worstFirst(problems);
    if (summary !== undefined) log.info(fields, summary);
    if (error instanceof StaleView) log.debug(fields, error.message);
    else if (error) log.error({ ...fields, stack: panic ? error.stack : undefined }, error.message);
    else if (worst && worst.state !== 'reconciling' && (journal.acted || !resource))
      log.warn({ ...fields, reason: worst.reason }, worst.message);
    else log.debug(fields, 'Reconciled');

    for (const write of journal.writes)
      if ('repair' in write && write.repair) this.#metrics.repaired(write.ref.kind.kind);
    if (resource && journal.acted)
      for (const notice of journal.events(resource, services.manager)) services.notify(resource, notice);
  }

  #healthOf(key: string, { problem }: Memory): ResourceHealth {
    const state =
      problem?.reason === 'Paused'
        ? 'paused'
        : this.#terminating.has(key)
          ? 'terminating'
          : (problem?.state ?? 'ready');
    return { ...parseKey(key), state, reason: problem?.reason ?? '' };
  }
}
