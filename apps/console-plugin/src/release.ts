// What the backend of each release of NetObserv reads.
import { rank } from './images.ts';

/** Stands for earlier releases too. */
export const OLDEST = '1.11.3';

/** The first release with each change, the latest first, and a line that it brought to config.yaml. */
const CHANGES = {
  dnsFlows: { since: '2.0.0', line: /\bname: netobserv_node_dns_flows_total$/m },
  consoleMode: { since: '1.11.5', line: /^consoleMode:/m },
  tlsGroup: { since: '1.11.4', line: /\bid: tls_group$/m },
};
export type Change = keyof typeof CHANGES;

export interface Release {
  readonly version: string;
  /** Neither the image nor a setting tells it. */
  readonly isAssumed?: boolean;
}

export function has({ version }: Release, change: Change): boolean {
  return (rank(version) ?? 0) >= (rank(CHANGES[change].since) ?? 0);
}

/** The earliest release that a config.yaml can have been written for. A damaged file shows none. */
export function releaseInFile(text: string): string | undefined {
  if (!/^frontend:/m.test(text)) return undefined;
  return Object.values(CHANGES).find(({ line }) => line.test(text))?.since ?? OLDEST;
}
