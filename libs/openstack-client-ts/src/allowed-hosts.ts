// Which hosts a cloud that is not trusted may make us call.
import type { LookupAddress } from 'node:dns';
import dns from 'node:dns/promises';
import { once } from 'node:events';
import { hostOf, isAddressEntry, isPublicAddress, matchesHost, withAddress } from '@flotilla/net';
import type { Cloud } from './cloud.ts';

const PUBLIC = '@public';

/** Limits the hosts of one `Compute`. */
export interface HostOptions {
  /** `host`, `host:port`, `*.domain`, an address range, `@public` for public addresses, or `*`. With neither option: any. */
  readonly allowedHosts?: readonly string[];
  /**
   * A cloud whose hosts are allowed too, on their own ports: those in its settings, and Nova's in a catalog that its
   * Keystone sent. Asked for each request. Its credentials are not used.
   */
  readonly trustedCloud?: () => Promise<Cloud | undefined>;
  /** Address ranges that `@public` leaves out, such as those of the caller's own network. */
  readonly internalRanges?: readonly string[];
}

export interface Target {
  readonly url: URL;
  /** The `authUrl` of the Keystone whose catalog names this host, if one does. */
  readonly listedBy?: string;
}

/** Addresses, if those are what was allowed. The connection must then go to them, as the name may resolve otherwise next time. */
export type Verdict = 'refused' | 'allowed by name' | readonly LookupAddress[];

export async function judgeHost(target: Target, options: HostOptions, signal: AbortSignal): Promise<Verdict> {
  const { url } = target;
  const { allowedHosts = [], trustedCloud, internalRanges = [] } = options;
  const isOpen = (allowedHosts.length === 0 && !trustedCloud) || allowedHosts.includes('*');
  if (isOpen || allowedHosts.some((entry) => matchesHost(url, entry))) return 'allowed by name';
  const trusted = await trustedCloud?.();
  if (trusted && isHostOf(trusted, target)) return 'allowed by name';

  const entries = allowedHosts.filter((entry) => entry === PUBLIC || isAddressEntry(entry));
  if (entries.length === 0) return 'refused';
  const addresses = await resolve(hostOf(url), signal);
  const isAllowed = ({ address }: LookupAddress): boolean => {
    const isIn = (range: string): boolean => matchesHost(withAddress(url, address), range);
    const isPublic = isPublicAddress(address) && !internalRanges.some(isIn);
    return entries.some((entry) => (entry === PUBLIC ? isPublic : isIn(entry)));
  };
  return addresses.length > 0 && addresses.every(isAllowed) ? addresses : 'refused';
}

/** A catalog counts only if it came from the very URL: another path of that host may serve anyone's text. */
function isHostOf({ authUrl, computeUrl }: Cloud, { url, listedBy }: Target): boolean {
  return listedBy === authUrl || [authUrl, computeUrl].some((own) => own && new URL(own).origin === url.origin);
}

/** A look-up cannot be cancelled, so only the wait for it is. */
async function resolve(host: string, signal: AbortSignal): Promise<LookupAddress[]> {
  signal.throwIfAborted();
  const aborted = once(signal, 'abort').then(() => Promise.reject(new Error('aborted')));
  return Promise.race([dns.lookup(host, { all: true }), aborted]);
}
