// Which release of NetObserv the console's image is.
import type { PlannedEvent } from '@flotilla/runtime';
import type { Flags } from './flags.ts';
import { DEFAULT_RELEASE, isCommunityTag, releaseInTag } from './images.ts';
import type { Inherited } from './inherited-image.ts';
import { OLDEST, type Release } from './release.ts';
import type { StoredConsole } from './stored.ts';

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
