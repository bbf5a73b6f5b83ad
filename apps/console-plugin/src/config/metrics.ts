import type { Spec } from '../api.ts';
import { DEFAULT_METRICS, GRAIN_LABELS, METRICS, type MetricDefinition } from '../tables/metrics.ts';
import type { Feature, Release } from '../tables/types.ts';

export interface Metric extends Pick<MetricDefinition, 'name' | 'type' | 'valueField' | 'direction'> {
  readonly enabled: boolean;
  readonly labels: readonly string[];
}

/** Every known metric, so that the console can name the one that a view lacks. */
export function metricsOf({ agent, processor, loki }: Spec, features: readonly Feature[], release: Release): Metric[] {
  const { includeList, additionalIncludeList } = processor.metrics;
  const defaults = [
    ...DEFAULT_METRICS.always,
    ...(loki.enable ? DEFAULT_METRICS.withLoki : DEFAULT_METRICS.withoutLoki),
  ];
  const included = includeList ?? [...defaults, ...additionalIncludeList];
  const sampledByRule = [...agent.ebpf.flowFilter.rules, ...processor.filters].some(({ sampling = 0 }) => sampling > 1);
  const met = (need: MetricDefinition['needs']): boolean =>
    need === 'sampledByRule' ? sampledByRule : need === undefined || features.includes(need);

  const exists = ({ only = release }: { only?: Release }): boolean => only === release;

  return METRICS.filter(exists).map(({ name, grain, type, valueField, direction, needs, extraLabels = [] }) => ({
    name: `netobserv_${name}`,
    enabled: met(needs) && included.includes(name),
    type,
    valueField,
    direction,
    labels: [
      ...GRAIN_LABELS[grain].flatMap((set) => (exists(set) && met(set.needs) ? set.labels : [])),
      ...extraLabels,
    ],
  }));
}
