import { isDeepStrictEqual } from 'node:util';
import { has } from '../release.ts';
import type { Site } from '../site.ts';
import { DEFAULT_METRICS, GRAIN_LABELS, METRICS, type MetricDefinition, type Only } from '../tables/metrics.ts';
import type { Feature, Layout } from '../tables/types.ts';

export interface Metric extends Pick<MetricDefinition, 'name' | 'type' | 'valueField' | 'direction'> {
  readonly enabled: boolean;
  readonly labels: readonly string[];
}

/** Every known metric, so that the console can name the one that a view lacks. */
export function metricsOf({ spec, release }: Site, features: readonly Feature[], layout: Layout): Metric[] {
  const { agent, processor, loki } = spec;
  const { includeList, additionalIncludeList } = processor.metrics;
  const defaults = [
    ...DEFAULT_METRICS.always,
    ...(loki.enable ? DEFAULT_METRICS.withLoki : DEFAULT_METRICS.withoutLoki),
  ];
  const included = includeList ?? [...defaults, ...additionalIncludeList];
  const sampledByRule = [...agent.ebpf.flowFilter.rules, ...processor.filters].some(({ sampling = 0 }) => sampling > 1);
  const met = (need: MetricDefinition['needs']): boolean =>
    need === 'sampledByRule' ? sampledByRule : need === undefined || features.includes(need);

  const exists = ({ pipeline, backend }: Only): boolean =>
    isDeepStrictEqual({ ...layout, ...pipeline }, layout) && (backend === undefined || has(release, backend));

  return METRICS.filter(exists).map(({ name, grain, type, valueField, direction, needs, extraLabels = [] }) => ({
    name: `netobserv_${name}`,
    // A histogram brings its own `_count`.
    enabled: met(needs) && included.includes(name.replace(/_count$/, '')),
    type,
    valueField,
    direction,
    labels: [
      ...GRAIN_LABELS[grain].flatMap((set) => (exists(set) && met(set.needs) ? set.labels : [])),
      ...extraLabels,
    ],
  }));
}
