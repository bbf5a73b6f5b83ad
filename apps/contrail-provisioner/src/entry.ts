/** An item of a node list. A machine with several addresses has one for each. */
export interface Entry {
  readonly ipAddress: string;
  readonly hostname: string;
  readonly asn?: number;
}

/** The number of machines. */
export function countOf(entries: readonly Entry[]): number {
  return new Set(entries.map(({ hostname }) => hostname)).size;
}
