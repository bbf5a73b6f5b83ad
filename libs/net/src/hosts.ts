import { BlockList, isIP } from 'node:net';

const bare = (host: string): string => host.replace(/^\[|\]$|\.$/g, '');

/** A URL's host without the brackets of an IPv6 address. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '');
}

export function portOf(url: URL): number {
  return Number(url.port || (url.protocol === 'http:' ? 80 : 443));
}

/** The URL with an address in place of its host. */
export function withAddress(url: URL, address: string): URL {
  const host = isIP(address) === 6 ? `[${address.replace(/%.*/, '')}]` : address;
  return new URL(`${url.protocol}//${host}:${portOf(url)}${url.pathname}${url.search}`);
}

/** An entry is `host`, `host:port`, `*.domain` or a range of addresses such as `10.0.0.0/8`. No name is resolved. */
export function matchesHost(url: URL, entry: string): boolean {
  const host = bare(url.hostname);
  const { name, port } = parseEntry(entry);
  if (port !== undefined && port !== portOf(url)) return false;
  if (isIP(host)) return inRange(host, name);
  return name.startsWith('*.') ? host.endsWith(name.slice(1)) : host === name;
}

/** Whether an entry of `matchesHost` is an address or a range of them. */
export function isAddressEntry(entry: string): boolean {
  return isIP(parseEntry(entry).name.replace(/\/\d+$/, '')) !== 0;
}

/** `range` is one address, or has a prefix length. False across IPv4 and IPv6, and for a range that is not valid. */
export function inRange(address: string, range: string): boolean {
  const [, network = range, length] = /^(.*)\/(\d+)$/.exec(range) ?? [];
  const version = isIP(network);
  const [family, width] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const bits = Number(length ?? width);
  if (version === 0 || isIP(address) !== version || bits > width) return false;
  const list = new BlockList();
  list.addSubnet(network, bits, family);
  return list.check(address, family);
}

function parseEntry(entry: string): { name: string; port: number | undefined } {
  const pattern = entry.trim().toLowerCase();
  const [, name = pattern, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(pattern) ?? [];
  return { name: bare(name), port: port === undefined ? undefined : Number(port) };
}
