// Runs the real loop against an overlay, on a clock of its own, until nothing changes.
import { ManualClock } from '@flotilla/clock';
import { parseKey, type Cache } from '@flotilla/informers';
import type { Obj } from '@flotilla/kube-client';
import type { Controller, Planned } from '../authoring/controller.ts';
import type { Child, PlannedEvent, Problem } from '../authoring/plan.ts';
import { reconciling } from '../authoring/problems.ts';
import type { Report } from '../loop/manager/controller-loop.ts';
import { Manager } from '../loop/manager/manager.ts';
import type { WatchScope } from '../loop/manager/watch-scopes.ts';
import type { Decision } from '../loop/reconcile/decide.ts';
import type { StandIns } from '../loop/reconcile/dependencies.ts';
import { refOfChild } from '../loop/reconcile/refs.ts';
import { StaleView } from '../loop/reconcile/stale-view.ts';
import type { SchemaOf } from '../vanished-fields/field-guard.ts';
import type { Decoration } from '../workloads/decoration.ts';
import type { Digests } from './display.ts';
import { Footprint } from './footprint.ts';
import type { Overlay } from './overlay.ts';

/** A resource that writes in more reconciles than this, at one moment, would go on doing so in a cluster too. */
const MAX_ROUNDS = 20;
/** A plan's waits that end within this time are skipped, so that the preview shows what follows them. */
export const LOOK_AHEAD_MS = 60_000;

export interface Simulation {
  readonly overlay: Overlay;
  readonly manager: string;
  readonly controllers: readonly Controller[];
  readonly decoration: Decoration;
  readonly watchScope: WatchScope;
  /** Given if the resources come from a cluster, whose CRD may have pruned them. */
  readonly schemaOf?: SchemaOf;
  /** Which resources to reconcile, by their kind, namespace and name. The others can still be read. */
  includes(resource: Obj): boolean;
  /** Called after each reconcile. It may throw, to end the simulation. */
  checkpoint?(resource: Obj | undefined): void;
  readonly standIns?: StandIns;
  /** Takes a child as it would be in a cluster that has what the simulation lacks. */
  readonly assume?: (child: Child) => Child;
}

/** How one resource, or a shared controller, would fare. */
export interface PreviewResult {
  readonly name: string;
  /** As it was before the first reconcile. */
  readonly resource: Obj | undefined;
  problems: readonly Problem[];
  readonly notices: Set<string>;
  readonly footprint: Footprint;
  /** The first call to an outside system. It is not made, so what would follow from it is not known. */
  call?: string;
  /** Why the result is incomplete, if it is. */
  failure?: string;
}

/** Returns a result for each resource and shared controller, and the digests to mask. Restarts are not staged. */
export async function simulate(simulation: Simulation): Promise<{ results: PreviewResult[]; digests: Digests }> {
  const { overlay, decoration, watchScope } = simulation;
  const clock = new ManualClock(Date.now());
  const horizon = clock.now() + LOOK_AHEAD_MS;
  const findings = new Findings();
  const errors: unknown[] = [];

  const manager: Manager = new Manager({
    client: overlay,
    clock,
    fieldManager: simulation.manager,
    controllers: simulation.controllers.map((controller) => previewed(controller, simulation.assume)),
    decoration,
    watchScope,
    schemaOf: simulation.schemaOf,
    standIns: simulation.standIns,
    includes: ({ apiVersion, kind }, { namespace, name }) =>
      simulation.includes({ apiVersion, kind, metadata: { namespace, name } }),
    listener: {
      watchFailed: (what, error) => {
        if (!manager.synced) errors.push(new Error(`Cannot read ${what}: ${error.message}`));
      },
      loop: ({ controller }) => ({
        decided: (key, decision) => findings.decided(controller, key, decision, manager.dependencies.cache),
        finished(report) {
          try {
            findings.finished(controller, report);
            simulation.checkpoint?.(report.resource);
          } catch (error) {
            errors.push(error);
            void manager.drain();
            manager.stop();
          }
        },
      }),
    },
  });
  try {
    await manager.start();
    while (errors.length === 0) {
      await manager.reconcileUntilIdle();
      if (findings.wakeAt > horizon) break;
      clock.advance(findings.wakeAt - clock.now());
      findings.resetRounds();
    }
    if (errors.length > 0) throw errors[0];
    return { results: findings.results(simulation.controllers), digests: findings.digests };
  } finally {
    manager.stop();
  }
}

interface Progress {
  readonly result: PreviewResult;
  rounds: number;
  wakeAt: number;
}

/** Gathers the records of the plans' runs, and how the reconciles end. */
class Findings {
  readonly digests = new Map<string, string[]>();
  readonly #entries = new Map<string, Progress>();

  /** The earliest time that a plan waits for. */
  get wakeAt(): number {
    return this.#entries.values().reduce((earliest, { wakeAt }) => Math.min(earliest, wakeAt), Infinity);
  }

  /** What comes due with time, such as a renewal, is no sign of a loop. */
  resetRounds(): void {
    for (const entry of this.#entries.values()) entry.rounds = 0;
  }

  /** By controller, then by namespace and name. */
  results(controllers: readonly Controller[]): PreviewResult[] {
    const sorted = [...this.#entries].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, { result }]) => result);
    return controllers.flatMap(({ name }) => sorted.filter((result) => result.name === name));
  }

  decided(controller: Controller, key: string, { resource, planned, run: { reads } }: Decision, cache: Cache): void {
    const { result } = this.#entryOf(controller, key, resource);
    const children = (planned.children ?? []).map((child) => ({
      ref: refOfChild(child, cache, parseKey(key).namespace),
    }));
    result.footprint.add(resource, reads, children);
    // The plan's problem has the cause, in words that are known to hold no secret.
    result.failure = reads.sawOutage ? 'An outside system could not be read' : undefined;
    result.call = planned.withheldCall;
    warn(result, planned.events);
    for (const [digest, sources] of reads.digests)
      this.digests.set(
        digest,
        sources.map(({ name }) => name),
      );
  }

  /** Throws if the simulation cannot go on. */
  finished(controller: Controller, { key, resource, result: outcome, changeSet }: Report): void {
    if (outcome?.error instanceof StaleView) throw new Error('A resource changed while it was being read; try again');
    const entry = this.#entryOf(controller, key, resource);
    const { result } = entry;
    if (resource && changeSet.acted && ++entry.rounds > MAX_ROUNDS)
      throw new Error('The resources keep changing one another');
    entry.wakeAt = outcome?.wakeAt ?? Infinity;
    result.problems = outcome?.problems ?? [];
    result.failure = (outcome?.error ?? outcome?.writeError)?.message ?? result.failure;
    warn(result, outcome?.warnings);
  }

  #entryOf({ name }: Controller, key: string, resource: Obj | undefined): Progress {
    const id = `${name} ${key}`;
    const result = { name, resource, problems: [], notices: new Set<string>(), footprint: new Footprint() };
    const entry = this.#entries.get(id) ?? { result, rounds: 0, wakeAt: Infinity };
    this.#entries.set(id, entry);
    return entry;
  }
}

/** The same controller, which makes no call, and does not wait for pods. */
function previewed(controller: Controller, assume = (child: Child): Child => child): Controller {
  const plan: Controller['plan'] = (...input): Planned => {
    const { call, children, problems = [], ...planned } = controller.plan(...input);
    const holds = (children ?? []).flatMap((child) => ('apply' in child ? (child.heldBy ?? []) : []));
    // Left pending, the call holds a finalizer in place.
    const pending = call ? [reconciling('Progressing', call.name)] : [];
    return {
      ...planned,
      children: children?.map((child) => assume(onceReplaced(child))),
      problems: [...problems, ...holds, ...pending],
      // It would not know of what is added here.
      onceStored: holds.length + pending.length > 0 ? undefined : planned.onceStored,
      withheldCall: call?.name,
    };
  };
  return { ...controller, plan };
}

function onceReplaced(child: Child): Child {
  if (!('keep' in child) || !child.replacedBy) return child;
  return { remove: child.keep, name: child.name, namespace: child.namespace, after: [child.replacedBy] };
}

function warn({ notices }: PreviewResult, all: readonly PlannedEvent[] = []): void {
  for (const { type, message } of all) if (type === 'Warning') notices.add(message);
}
