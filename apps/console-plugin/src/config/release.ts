// What NetObserv 1.12 changed in the flows and metrics that the console reads.
import { rank, versionOf } from '../images.ts';
import type { Site } from '../site.ts';
import type { Column, Field, Release } from '../tables/types.ts';

/** The community's releases from this one on come from the line that became 1.12. */
const FIRST_OF_1_12 = rank('1.11.4') ?? 0;

/**
 * Nothing in a FlowCollector states the pipeline's version. A TLS metric in the spec shows that it is 1.12 or later.
 * Otherwise it is taken to match the console's image, since NetObserv releases them together.
 */
export function releaseOf({ spec, image, inherited }: Site): Release {
  const { includeList = [], additionalIncludeList } = spec.processor.metrics;
  const namesTlsMetric = [...includeList, ...additionalIncludeList].some((name) => name.endsWith('_tls_flows_total'));
  if (namesTlsMetric || (versionOf(image) ?? 0) >= FIRST_OF_1_12) return '1.12';
  return (inherited?.image === image ? inherited.release : undefined) ?? '1.11';
}

/** A filter finds its field through its column, so it keeps its id, and saved links go on working. */
export function columnIn(release: Release, column: Column): Column {
  return release === '1.12' && column.id === 'TLSCurve' ? { ...column, id: 'TLSGroup', field: 'TLSGroup' } : column;
}

export function fieldIn(release: Release, field: Field): Field {
  return release === '1.12' && field.name === 'TLSCurve' ? { ...field, name: 'TLSGroup' } : field;
}
