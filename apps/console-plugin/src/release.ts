// Which release of NetObserv the console's image is, and what its backend therefore reads.
import type { PlannedEvent } from '@flotilla/runtime';
import type { Flags } from './flags.ts';
import { DEFAULT_RELEASE, isCommunityTag, rank, releaseInTag } from './images.ts';
import type { Inherited } from './inherited-image.ts';
import type { StoredConsole } from './stored.ts';

/** Stands for earlier releases too. */
const OLDEST = '1.11.3';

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

/**
 * Only NetObserv's own kind of tag outranks the setting: others number their builds as they like, and a digest makes the
 * tag a comment. A backend ignores the keys of later releases, so an unknown one gets the default's file, unless that would
 * restart it for nothing.
 */
export function releaseOf(
  image: string,
  inherited: Inherited | undefined,
  stored: StoredConsole,
  { netobservRelease }: Flags,
): Release {
  const stated = (inherited?.image === image ? inherited.release : undefined) ?? (netobservRelease || undefined);
  const version = isCommunityTag(image) ? releaseInTag(image) : (stated ?? releaseInTag(image));
  if (version !== undefined) return { version };
  return { version: stored.image === image && stored.release === OLDEST ? OLDEST : DEFAULT_RELEASE, isAssumed: true };
}

export function releaseUnknown(image: string, { version, isAssumed }: Release): PlannedEvent[] {
  const message =
    `${image} does not tell its release of NetObserv, so the console is configured for ${version}. ` +
    'Give the release in the chart value netObservRelease (--netobserv-release)';
  return isAssumed ? [{ type: 'Warning', reason: 'ReleaseUnknown', message }] : [];
}
