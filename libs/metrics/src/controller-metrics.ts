// Names, labels and buckets are controller-runtime's, so that existing dashboards and alerts carry over.
import { Counter, exponentialBuckets, Histogram, type Registry } from 'prom-client';
import { sampledGauge, type Point } from './sampled-gauge.ts';

const RESULTS = ['success', 'error', 'requeue', 'requeue_after'] as const;
const STATES = ['ready', 'reconciling', 'waiting', 'stalled', 'paused', 'terminating'] as const;
// prettier-ignore
const RECONCILE_BUCKETS = [
  0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.25, 1.5, 1.75, 2,
  2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9, 10, 15, 20, 25, 30, 40, 50, 60,
];
const QUEUE_BUCKETS = exponentialBuckets(1e-8, 10, 12).map((bound) => Number(bound.toPrecision(1)));

export type ReconcileResult = (typeof RESULTS)[number];
export type ResourceState = (typeof STATES)[number];

export interface ResourceHealth {
  readonly namespace?: string;
  readonly name: string;
  readonly state: ResourceState;
  readonly reason: string;
  readonly needsApproval: boolean;
  readonly updatePending: boolean;
  readonly haltsRollout: boolean;
}

/** What is read from a controller at each scrape. */
export interface ControllerProbe {
  readonly name: string;
  /** Undefined if the controller reports on no resources. */
  readonly kind: string | undefined;
  readonly childKinds: readonly string[];
  readonly workers: number;
  busyWorkers(): number;
  depths(): Iterable<readonly [priority: number, depth: number]>;
  /** For how many seconds each current reconcile has run. */
  running(): readonly number[];
  resources(): readonly ResourceHealth[];
}

export interface ControllerRecorder {
  added(): void;
  delayed(): void;
  started(queuedSeconds: number): void;
  finished(result: ReconcileResult, seconds: number, flaw?: 'terminal' | 'panic' | 'timeout'): void;
  repaired(kind: string): void;
}

/** Registers the metrics of all controllers. Returns the function that adds one. */
export function controllerMetrics(registry: Registry): (probe: ControllerProbe) => ControllerRecorder {
  const probes: ControllerProbe[] = [];
  registerGauges(registry, probes);
  const counter = (name: string, help: string, ...more: string[]): Counter =>
    new Counter({ name, help, labelNames: ['controller', ...more], registers: [registry] });
  const histogram = (name: string, help: string, buckets: number[], ...more: string[]): Histogram =>
    new Histogram({ name, help, buckets, labelNames: ['controller', ...more], registers: [registry] });

  const total = counter('controller_runtime_reconcile_total', 'Reconciles, by result.', 'result');
  const errors = counter('controller_runtime_reconcile_errors_total', 'Reconciles that ended in an error.');
  const flaws = {
    terminal: counter('controller_runtime_terminal_reconcile_errors_total', 'Reconciles that ended Stalled.'),
    panic: counter('controller_runtime_reconcile_panics_total', 'Reconciles whose plan threw.'),
    timeout: counter('controller_runtime_reconcile_timeouts_total', 'Reconciles whose outside call ran out of time.'),
  };
  const time = histogram('controller_runtime_reconcile_time_seconds', 'How long reconciles took.', RECONCILE_BUCKETS);
  const adds = counter('workqueue_adds_total', 'Keys added to the queue.', 'name');
  const retries = counter('workqueue_retries_total', 'Keys added to the queue with a delay.', 'name');
  const waited = histogram(
    'workqueue_queue_duration_seconds',
    'How long keys waited in the queue.',
    QUEUE_BUCKETS,
    'name',
  );
  const worked = histogram('workqueue_work_duration_seconds', 'How long keys were worked on.', QUEUE_BUCKETS, 'name');
  const repairs = counter(
    'flotilla_drift_repairs_total',
    'Children put right after someone changed or deleted them.',
    'kind',
  );

  return (probe) => {
    probes.push(probe);
    const own = { controller: probe.name };
    const queue = { ...own, name: probe.name };
    for (const result of RESULTS) total.inc({ ...own, result }, 0);
    for (const metric of [errors, ...Object.values(flaws)]) metric.inc(own, 0);
    for (const metric of [adds, retries]) metric.inc(queue, 0);
    for (const kind of probe.childKinds) repairs.inc({ ...own, kind }, 0);
    return {
      added: () => {
        adds.inc(queue);
      },
      delayed: () => {
        retries.inc(queue);
      },
      started: (seconds) => {
        waited.observe(queue, seconds);
      },
      finished(result, seconds, flaw) {
        total.inc({ ...own, result });
        if (result === 'error') errors.inc(own);
        if (flaw) flaws[flaw].inc(own);
        time.observe(own, seconds);
        worked.observe(queue, seconds);
      },
      repaired: (kind) => {
        repairs.inc({ ...own, kind });
      },
    };
  };
}

function registerGauges(registry: Registry, probes: readonly ControllerProbe[]): void {
  const gauge = (name: string, help: string, labels: string[], sample: (probe: ControllerProbe) => Point[]): void => {
    sampledGauge(registry, { name, help, labels }, () => probes.flatMap(sample));
  };
  const perController = (name: string, help: string, value: (probe: ControllerProbe) => number): void => {
    gauge(name, help, ['controller'], (probe) => [{ labels: { controller: probe.name }, value: value(probe) }]);
  };
  const perQueue = (name: string, help: string, value: (running: readonly number[]) => number): void => {
    gauge(name, help, ['name', 'controller'], (probe) => [
      { labels: { name: probe.name, controller: probe.name }, value: value(probe.running()) },
    ]);
  };

  perController(
    'controller_runtime_max_concurrent_reconciles',
    'How many workers there are.',
    ({ workers }) => workers,
  );
  perController('controller_runtime_active_workers', 'How many workers are busy.', (probe) => probe.busyWorkers());
  perQueue('workqueue_unfinished_work_seconds', 'Seconds spent on reconciles still running.', (running) =>
    running.reduce((a, b) => a + b, 0),
  );
  perQueue('workqueue_longest_running_processor_seconds', 'Age of the oldest running reconcile.', (running) =>
    running.reduce((a, b) => Math.max(a, b), 0),
  );
  gauge('workqueue_depth', 'Keys waiting in the queue.', ['name', 'controller', 'priority'], (probe) =>
    Array.from(probe.depths(), ([priority, value]) => ({
      labels: { name: probe.name, controller: probe.name, priority: String(priority) },
      value,
    })),
  );
  gauge('flotilla_resources', 'Custom resources, by state.', ['controller', 'kind', 'state'], (probe) => {
    const { name: controller, kind } = probe;
    if (kind === undefined) return [];
    const byState = Map.groupBy(probe.resources(), ({ state }) => state);
    return STATES.map((state) => ({ labels: { controller, kind, state }, value: byState.get(state)?.length ?? 0 }));
  });
  const labels = ['kind', 'resource_namespace', 'name', 'state', 'reason'];
  gauge('flotilla_resource_not_ready', '1 for each custom resource that is not Ready.', labels, (probe) =>
    probe
      .resources()
      .filter(({ state }) => state !== 'ready')
      .map(({ namespace = '', name, state, reason }) => ({
        labels: { kind: probe.kind ?? '', resource_namespace: namespace, name, state, reason },
        value: 1,
      })),
  );

  const perResource = (metric: string, help: string, holds: (resource: ResourceHealth) => boolean): void => {
    gauge(metric, help, ['kind', 'resource_namespace', 'name'], (probe) =>
      probe
        .resources()
        .filter(holds)
        .map(({ namespace = '', name }) => ({
          labels: { kind: probe.kind ?? '', resource_namespace: namespace, name },
          value: 1,
        })),
    );
  };
  perResource(
    'flotilla_approval_needed',
    '1 for each resource with a change that waits for approval.',
    ({ needsApproval }) => needsApproval,
  );
  perResource(
    'flotilla_rollout_halted',
    '1 for each resource whose failed update has halted a staged rollout.',
    ({ haltsRollout }) => haltsRollout,
  );
  perController(
    'flotilla_updates_pending',
    'Resources whose workloads wait their turn in a staged rollout.',
    (probe) => probe.resources().filter(({ updatePending }) => updatePending).length,
  );
}
