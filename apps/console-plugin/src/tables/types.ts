// The shapes that the console reads. Identifiers are fixed by its code; only the wording is free.

/** In the order that config.yaml lists them. */
export const FEATURES = [
  'pktDrop',
  'dnsTracking',
  'flowRTT',
  'networkEvents',
  'packetTranslation',
  'udnMapping',
  'multiNetworks',
  'ipsec',
  'tlsTracking',
  'multiCluster',
  'zones',
  'subnetLabels',
] as const;

export type Feature = (typeof FEATURES)[number];

/** Which of NetObserv's changes the pipeline has. */
export interface Layout {
  /** `TLSGroup` in place of `TLSCurve`, and `TLSVersion` only on metrics of its own. */
  readonly tlsGroup: boolean;
  /** DNS responses are counted by metrics of their own, and no longer by those of latency. */
  readonly dnsFlows: boolean;
}

export interface Column {
  readonly id: string;
  /** Shown before `name`. */
  readonly group?: 'Source' | 'Destination' | 'Protocol Info' | 'DNS' | 'Xlat';
  readonly name: string;
  readonly tooltip?: string;
  readonly docURL?: string;
  readonly field?: string;
  readonly fields?: readonly string[];
  /** An expression that the frontend evaluates for each record. */
  readonly calculated?: string;
  readonly filter?: string;
  readonly default?: true;
  readonly width: 5 | 10 | 15;
  readonly feature?: Feature;
}

export interface Filter {
  readonly id: string;
  readonly name: string;
  readonly component: 'autocomplete' | 'text' | 'number';
  readonly category?: 'endpoint' | 'source' | 'destination';
  readonly autoCompleteAddsQuotes?: true;
  readonly hint: string;
  readonly placeholder?: string;
  readonly examples?: string;
  /** Not `docURL`, as it is for a column. */
  readonly docUrl?: string;
  readonly feature?: Feature;
}

/** The backend builds its queries from `type` and `format`. */
export interface Field {
  readonly name: string;
  readonly type: 'string' | 'number' | 'string[]' | 'number[]';
  readonly format?: 'IP';
  readonly description: string;
}

export interface Scope {
  readonly id: string;
  readonly name: string;
  readonly shortName: string;
  readonly description: string;
  readonly labels: readonly string[];
  readonly feature?: Feature;
  /** Scope ids with an `s` added, joined by `+`. */
  readonly groups?: readonly string[];
  readonly filter?: string;
  readonly filters?: readonly string[];
  readonly stepInto?: string;
}
