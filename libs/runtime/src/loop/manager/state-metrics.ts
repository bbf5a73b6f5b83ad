// Gauges that are read from the queues, the resources' health and the cache at each scrape.
import { parseKey, type Cache } from '@flotilla/informers';
import type { Metrics, Point } from '@flotilla/metrics';
import { Reason } from '../../authoring/reasons.ts';
import type { ControllerLoop, Health } from './controller-loop.ts';

const STATES = ['ready', 'reconciling', 'waiting', 'stalled', 'paused', 'terminating'] as const;
const RESOURCE = ['kind', 'resource_namespace', 'name'];

const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);

function stateOf({ problem, terminating }: Health): (typeof STATES)[number] {
  return problem?.reason === Reason.Paused ? 'paused' : terminating ? 'terminating' : (problem?.state ?? 'ready');
}

/** A point for each resource with a value, where true is 1. It has the labels that name it, and those that `more` gives. */
function resources(
  loop: ControllerLoop,
  valueOf: (health: Health) => number | boolean | undefined,
  more?: (health: Health) => object,
): Point[] {
  const kind = loop.controller.api?.kind ?? '';
  return loop.health.flatMap(([key, health]) => {
    const value = Number(valueOf(health));
    if (!value) return [];
    const { namespace = '', name } = parseKey(key);
    return { labels: { kind, resource_namespace: namespace, name, ...more?.(health) }, value };
  });
}

/** `loops` may grow later. */
export function measureLoops(metrics: Metrics, loops: readonly ControllerLoop[]): void {
  const gauge = (name: string, help: string, labels: string[], sample: (loop: ControllerLoop) => Point[]): void =>
    metrics.gauge(name, help, labels, () => loops.flatMap(sample));
  const named = (keys: string[], { controller }: ControllerLoop): Point['labels'] =>
    Object.fromEntries(keys.map((key) => [key, controller.name]));
  const each =
    (keys: string[]) =>
    (name: string, help: string, value: (loop: ControllerLoop) => number): void =>
      gauge(name, help, keys, (loop) => [{ labels: named(keys, loop), value: value(loop) }]);
  const [perController, perQueue] = [each(['controller']), each(['name', 'controller'])];
  const flagged =
    (reason: string) =>
    (loop: ControllerLoop): Point[] =>
      resources(loop, ({ flags }) => flags?.includes(reason));

  perController('controller_runtime_max_concurrent_reconciles', 'How many workers there are.', (loop) => loop.workers);
  perController('controller_runtime_active_workers', 'How many workers are busy.', ({ queue }) => queue.busy);
  perQueue('workqueue_unfinished_work_seconds', 'Seconds spent on reconciles still running.', ({ queue }) =>
    sum(queue.runningSeconds()),
  );
  perQueue('workqueue_longest_running_processor_seconds', 'Age of the oldest running reconcile.', ({ queue }) =>
    Math.max(0, ...queue.runningSeconds()),
  );
  gauge('workqueue_depth', 'Keys waiting in the queue.', ['name', 'controller', 'priority'], ({ queue, controller }) =>
    queue.depths().map(([priority, value]) => ({
      labels: { name: controller.name, controller: controller.name, priority: String(priority) },
      value,
    })),
  );
  gauge('flotilla_resources', 'Custom resources, by state.', ['controller', 'kind', 'state'], (loop) => {
    const { name: controller, api } = loop.controller;
    const byState = Map.groupBy(loop.health, ([, health]) => stateOf(health));
    const count = (state: (typeof STATES)[number]): number => byState.get(state)?.length ?? 0;
    return api ? STATES.map((state) => ({ labels: { controller, kind: api.kind, state }, value: count(state) })) : [];
  });
  const why = (health: Health): object => ({ state: stateOf(health), reason: health.problem?.reason ?? '' });
  const notReady = '1 for each custom resource that is not Ready.';
  gauge('flotilla_resource_not_ready', notReady, [...RESOURCE, 'state', 'reason'], (loop) =>
    resources(loop, (health) => stateOf(health) !== 'ready', why),
  );
  const unapproved = '1 for each resource with a change that waits for approval.';
  gauge('flotilla_approval_needed', unapproved, RESOURCE, flagged(Reason.ApprovalNeeded));
  const halted = '1 for each resource whose failed update has halted a staged rollout.';
  gauge('flotilla_rollout_halted', halted, RESOURCE, flagged(Reason.RolloutHalted));
  const pending = 'Resources whose workloads wait their turn in a staged rollout.';
  perController('flotilla_updates_pending', pending, (loop) => flagged(Reason.UpdatePending)(loop).length);
  const since = 'Since when a restart has waited for its window or its turn, in seconds since the epoch.';
  gauge('flotilla_restart_pending_since_timestamp_seconds', since, RESOURCE, (loop) =>
    resources(loop, ({ pendingSince = 0 }) => pendingSince / 1000),
  );
}

/** Returns the function that counts a failed watch. */
export function measureCache(metrics: Metrics, { watches }: Cache): (kind: string) => void {
  const byKind = (name: string, help: string, value: (stores: typeof watches.stores) => number): void =>
    metrics.gauge(name, help, ['kind'], () => {
      const kinds = Map.groupBy(watches.stores, ({ scope }) => scope.kind.kind);
      return Array.from(kinds, ([kind, stores]) => ({ labels: { kind }, value: value(stores) }));
    });
  const age = 'Seconds since a watch last showed a sign of life; the worst watch of each kind.';
  byKind('flotilla_watch_age_seconds', age, (stores) =>
    Math.max(...stores.map(({ lastSeen }) => (performance.now() - lastSeen) / 1000)),
  );
  const held = 'Objects that the cache holds by more than their name.';
  byKind('flotilla_cached_objects', held, (stores) => sum(stores.map(({ size }) => size)));
  const failed = 'Failed lists and watches by kind, and failed discovery requests by API.';
  const errors = metrics.counter('flotilla_watch_errors_total', failed, ['kind']);
  for (const { kind } of watches.declared) errors.inc({ kind: kind.kind }, 0);
  return (kind) => errors.inc({ kind });
}
