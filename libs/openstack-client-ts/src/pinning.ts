// Sends a request to the addresses that were judged, so that neither we nor a proxy resolves the name again.
import type { LookupAddress } from 'node:dns';
import type { RequestOptions } from 'node:https';
import { isIP, type LookupFunction } from 'node:net';
import { hostOf, withAddress } from '@flotilla/net';

export interface Route {
  readonly url: URL;
  readonly options?: Omit<RequestOptions, 'headers'> & { readonly headers?: Readonly<Record<string, string>> };
}

export function pinned(url: URL, addresses: readonly LookupAddress[], isProxied: boolean): Route {
  const name = hostOf(url);
  if (isIP(name)) return { url };
  // A proxy can be given only one, and more of them reach IPv4 than IPv6.
  const [first] = addresses.toSorted((a, b) => a.family - b.family);
  if (!first) throw new Error('there is no address');
  if (!isProxied) {
    const lookup: LookupFunction = (_, { all }, done) =>
      process.nextTick(done, null, all ? addresses : first.address, first.family);
    return { url, options: { lookup } };
  }
  // Without a tunnel, the proxy would resolve a name in the Host header.
  const options = url.protocol === 'https:' ? { servername: name, headers: { Host: url.host } } : undefined;
  return { url: withAddress(url, first.address), options };
}
