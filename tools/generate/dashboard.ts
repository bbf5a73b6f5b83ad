// One Grafana dashboard for each operator.
import type { Operator } from '@flotilla/runtime';
import { controllersOf } from './rights.ts';

interface Panel {
  readonly title: string;
  readonly type?: 'table';
  readonly unit?: string;
  /** Queries by legend. */
  readonly queries: Readonly<Record<string, string>>;
}

const EXPIRY = 'flotilla_certificate_expiry_timestamp_seconds';
const DATASOURCE = { type: 'prometheus', uid: '${datasource}' };
const [COLUMNS, WIDTH, HEIGHT] = [3, 8, 8];

function panelsOf(operator: Operator): Panel[] {
  // Job names depend on how Prometheus found the pods, so series are picked by the build info beside them.
  const build = `flotilla_build_info{operator="${operator.name}", namespace=~"$namespace"}`;
  const ours = (series: string): string => `(${series} and on (job, instance) ${build})`;
  const rate = (by: string, counter: string): string => `sum by (${by}) ${ours(`rate(${counter}[$__rate_interval])`)}`;
  const p99 = (by: string, histogram: string): string =>
    `histogram_quantile(0.99, ${rate(`${by}, le`, `${histogram}_bucket`)})`;
  const graph = (title: string, unit: string, legend: string, query: string): Panel => ({
    title,
    unit,
    queries: { [legend]: query },
  });
  const table = (title: string, query: string, unit?: string): Panel => ({
    title,
    type: 'table',
    unit,
    queries: { '': query },
  });

  const hasCertificates = controllersOf(operator).some(({ declaration }) => declaration.gauges?.[EXPIRY]);
  const certificates = [
    table('Time left on certificates', `min by (resource_namespace, name, secret) ${ours(EXPIRY)} - time()`, 's'),
  ];
  const openstack = [
    graph(
      'OpenStack requests',
      'reqps',
      '{{service}} {{code}}',
      rate('service, code', 'flotilla_openstack_requests_total'),
    ),
    graph(
      'OpenStack request time, 99th percentile',
      's',
      '{{service}}',
      p99('service', 'flotilla_openstack_request_duration_seconds'),
    ),
  ];
  return [
    graph('Resources', 'short', '{{kind}} {{state}}', `sum by (kind, state) ${ours('flotilla_resources')}`),
    table('Not Ready', `max by (kind, resource_namespace, name, state, reason) ${ours('flotilla_resource_not_ready')}`),
    table(
      'Replicas (1 is the leader)',
      `max by (instance, version) (leader_election_master_status * on (job, instance) group_left (version) ${build})`,
    ),
    graph(
      'Reconciles',
      'ops',
      '{{controller}} {{result}}',
      rate('controller, result', 'controller_runtime_reconcile_total'),
    ),
    graph(
      'Reconcile time, 99th percentile',
      's',
      '{{controller}}',
      p99('controller', 'controller_runtime_reconcile_time_seconds'),
    ),
    graph(
      'Updates that wait their turn',
      'short',
      '{{controller}}',
      `sum by (controller) ${ours('flotilla_updates_pending')}`,
    ),
    graph('Drift repairs', 'ops', '{{kind}}', rate('kind', 'flotilla_drift_repairs_total')),
    graph('Queue depth', 'short', '{{name}}', `sum by (name) ${ours('workqueue_depth')}`),
    graph('Time in the queue, 99th percentile', 's', '{{name}}', p99('name', 'workqueue_queue_duration_seconds')),
    graph(
      'Busy workers',
      'short',
      '{{controller}}',
      `sum by (controller) ${ours('controller_runtime_active_workers')}`,
    ),
    graph('API server requests', 'reqps', '{{method}} {{code}}', rate('method, code', 'rest_client_requests_total')),
    graph('Time since a watch showed life', 's', '{{kind}}', `max by (kind) ${ours('flotilla_watch_age_seconds')}`),
    graph('Watch errors', 'ops', '{{kind}}', rate('kind', 'flotilla_watch_errors_total')),
    graph('CPU', 'percentunit', '{{instance}}', rate('instance', 'process_cpu_seconds_total')),
    {
      title: 'Memory',
      unit: 'bytes',
      queries: {
        '{{instance}} resident': ours('process_resident_memory_bytes'),
        '{{instance}} heap': ours('nodejs_heap_size_used_bytes'),
      },
    },
    ...(hasCertificates ? certificates : []),
    ...(operator.name === 'openstack-keypair' ? openstack : []),
  ];
}

/** The routers' own series, with the labels that a mesh's PodMonitor gives them. */
function routerPanels(): Panel[] {
  const mesh = 'resource_namespace, interconnect';
  const legend = '{{resource_namespace}}/{{interconnect}}';
  const total = (gauge: string): string => `sum by (${mesh}) (${gauge}{interconnect!=""})`;
  const rate = (counter: string): string => `sum by (${mesh}) (rate(${counter}{interconnect!=""}[$__rate_interval]))`;
  const known = 'qdr_routers_total{router_role="interior"}';
  return [
    {
      title: 'Routers running, and known to all',
      unit: 'short',
      queries: {
        [`${legend} running`]: `count by (${mesh}) (${known})`,
        [`${legend} known`]: `min by (${mesh}) (${known}) + 1`,
      },
    },
    {
      title: 'Messages',
      unit: 'ops',
      queries: {
        [`${legend} in`]: rate('qdr_deliveries_ingress_total'),
        [`${legend} out`]: rate('qdr_deliveries_egress_total'),
        [`${legend} dropped`]: rate('qdr_dropped_presettled_deliveries_total'),
      },
    },
    { title: 'Stuck messages', unit: 'short', queries: { [legend]: total('qdr_deliveries_stuck_total') } },
  ];
}

/** A titled row below the first `above` panels. */
function grafanaRow(title: string, panels: readonly Panel[], above: number): object[] {
  const first = (Math.ceil(above / COLUMNS) + 1) * COLUMNS;
  const gridPos = { x: 0, y: (first / COLUMNS - 1) * HEIGHT, w: COLUMNS * WIDTH, h: 1 };
  const header = { id: first, type: 'row', title, gridPos, targets: [] };
  return [header, ...panels.map((panel, index) => grafanaPanel(panel, first + index))];
}

function grafanaPanel({ title, type, unit, queries }: Panel, index: number): object {
  const targets = Object.entries(queries).map(([legendFormat, expr], target) => ({
    refId: String.fromCharCode(65 + target),
    expr,
    ...(type === 'table' ? { instant: true, format: 'table' } : { legendFormat }),
  }));
  return {
    id: index + 1,
    title,
    type: type ?? 'timeseries',
    datasource: DATASOURCE,
    gridPos: { x: (index % COLUMNS) * WIDTH, y: Math.floor(index / COLUMNS) * HEIGHT, w: WIDTH, h: HEIGHT },
    fieldConfig: { defaults: { unit }, overrides: [] },
    targets,
    ...(type === 'table' && { transformations: [{ id: 'organize', options: { excludeByName: { Time: true } } }] }),
  };
}

export function dashboardOf(operator: Operator): object {
  const namespace = {
    name: 'namespace',
    label: 'Operator namespace',
    type: 'query',
    datasource: DATASOURCE,
    query: `label_values(flotilla_build_info{operator="${operator.name}"}, namespace)`,
    refresh: 2,
    multi: true,
    includeAll: true,
    allValue: '.*',
    current: { text: 'All', value: '$__all' },
  };
  const panels = panelsOf(operator);
  const routers = operator.name === 'interconnect' ? grafanaRow('Meshes', routerPanels(), panels.length) : [];
  return {
    uid: `flotilla-${operator.name}`,
    title: `Flotilla / ${operator.name}`,
    tags: ['flotilla'],
    schemaVersion: 39,
    graphTooltip: 1,
    refresh: '1m',
    time: { from: 'now-3h', to: 'now' },
    links: [{ type: 'dashboards', title: 'Flotilla', tags: ['flotilla'], asDropdown: true }],
    templating: {
      list: [{ name: 'datasource', label: 'Data source', type: 'datasource', query: 'prometheus' }, namespace],
    },
    panels: [...panels.map(grafanaPanel), ...routers],
  };
}
