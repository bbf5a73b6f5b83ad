// What NetObserv 1.12 changed in the flows and metrics that the console reads.
import { versionLabel } from '../images.ts';
import type { Site } from '../site.ts';
import type { Column, Field, Release } from '../tables/types.ts';

/**
 * Nothing in a FlowCollector states the pipeline's version. A TLS metric in the spec shows that it is 1.12 or later.
 * Otherwise it is taken to match the tag of the console's image, since NetObserv releases them together.
 */
export function releaseOf({ spec, image }: Site): Release {
  const { includeList = [], additionalIncludeList } = spec.processor.metrics;
  const namesTlsMetric = [...includeList, ...additionalIncludeList].some((name) => name.endsWith('_tls_flows_total'));
  const [, major = '1', minor = '11'] = /^v?(\d+)\.(\d+)/.exec(versionLabel(image)) ?? [];
  return namesTlsMetric || Number(major) > 1 || (major === '1' && Number(minor) >= 12) ? '1.12' : '1.11';
}

/** A filter finds its field through its column, so it keeps its id, and saved links go on working. */
export function columnIn(release: Release, column: Column): Column {
  return release === '1.12' && column.id === 'TLSCurve' ? { ...column, id: 'TLSGroup', field: 'TLSGroup' } : column;
}

export function fieldIn(release: Release, field: Field): Field {
  return release === '1.12' && field.name === 'TLSCurve' ? { ...field, name: 'TLSGroup' } : field;
}
