import { BlockList, isIP } from 'node:net';

const bare = (host: string): string => host.replace(/^\[|\]$|\.$/g, '');

/** A URL's host without the brackets of an IPv6 address. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '');
}

export function portOf(url: URL): number {
  return Number(url.port || (url.protocol === 'http:' ? 80 : 443));
}

/** An entry is `host`, `host:port`, `*.domain` or a range of addresses such as `10.0.0.0/8`. No name is resolved. */
export function matchesHost(url: URL, entry: string): boolean {
  const host = bare(url.hostname);
  const pattern = entry.trim().toLowerCase();
  const [, network, bits] = /^(.*)\/(\d+)$/.exec(pattern) ?? [];
  if (network !== undefined) return inNetwork(host, network, Number(bits));
  const [, name = pattern, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(pattern) ?? [];
  if (port !== undefined && Number(port) !== portOf(url)) return false;
  if (isIP(host)) return inNetwork(host, bare(name));
  return name.startsWith('*.') ? host.endsWith(name.slice(1)) : host === bare(name);
}

function inNetwork(host: string, network: string, bits?: number): boolean {
  const version = isIP(network);
  const [family, width] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (version === 0 || isIP(host) !== version || (bits ?? width) > width) return false;
  const list = new BlockList();
  list.addSubnet(network, bits ?? width, family);
  return list.check(host, family);
}
