// The fields and metrics that the pipeline writes. It may be of another release than the console.
import type { Context } from '@flotilla/runtime';
import { ConfigMap } from '@flotilla/runtime/kinds';
import { PIPELINE_CONFIGS } from '../names.ts';
import { has, type Release } from '../release.ts';
import type { Site } from '../site.ts';
import type { Column, Feature, Field, Filter, Layout } from '../tables/types.ts';

export const PipelineLayout = ConfigMap.view(layoutIn);

/**
 * The best evidence is NetObserv's config of the pipeline, then a metric that the spec names, then the console's release.
 * The pipeline counts only for a feature that is on, so that its upgrade restarts no console for nothing.
 */
export function layoutOf({ spec, namespace, release }: Site, features: readonly Feature[], context: Context): Layout {
  const { includeList = [], additionalIncludeList } = spec.processor.metrics;
  const names = (end: string): boolean => [...includeList, ...additionalIncludeList].some((one) => one.endsWith(end));
  const shown = (feature: Feature, change: keyof Layout): boolean | undefined =>
    (features.includes(feature) ? PIPELINE_CONFIGS : [])
      .map((name) => context.get(PipelineLayout, `${name}-dynamic`, namespace)?.[change])
      .find((answer) => answer !== undefined);
  return {
    tlsGroup: shown('tlsTracking', 'tlsGroup') ?? (names('_tls_flows_total') || has(release, 'tlsGroup')),
    dnsFlows:
      shown('dnsTracking', 'dnsFlows') ??
      ((features.includes('dnsTracking') && names('_dns_flows_total')) || has(release, 'dnsFlows')),
  };
}

/** Each change moved a label to a new metric. A pipeline that produces neither shows nothing. */
function layoutIn({ data }: ConfigMap): Partial<Layout> {
  const text = data?.['config.json'] ?? '';
  const moved = (label: string, metric: string): boolean | undefined =>
    text.includes(`"${label}"`) ? text.includes(`${metric}"`) : undefined;
  return {
    tlsGroup: moved('TLSVersion', '_tls_flows_total'),
    dnsFlows: moved('DnsFlagsResponseCode', '_dns_flows_total'),
  };
}

/** The frontend names this filter in its code. It finds its field through its column. */
const groupFilter = (release: Release): string => (has(release, 'tlsGroup') ? 'tls_group' : 'tls_curve');

export function filterIn(release: Release, filter: Filter): Filter {
  return filter.id === 'tls_curve' ? { ...filter, id: groupFilter(release) } : filter;
}

export function columnIn({ tlsGroup }: Layout, release: Release, column: Column): Column {
  if (column.id !== 'TLSCurve') return column;
  return { ...column, ...(tlsGroup && { id: 'TLSGroup', field: 'TLSGroup' }), filter: groupFilter(release) };
}

export function fieldIn({ tlsGroup }: Layout, field: Field): Field {
  return tlsGroup && field.name === 'TLSCurve' ? { ...field, name: 'TLSGroup' } : field;
}
