import { isIP } from 'node:net';
import { inRange } from './hosts.ts';

/** From IANA's registries of special-purpose addresses, with multicast. */
const SPECIAL_IPV4 = [
  '0.0.0.0/8', // this host
  '10.0.0.0/8',
  '100.64.0.0/10', // carrier-grade NAT
  '127.0.0.0/8',
  '168.63.129.16/32', // not IANA's: Azure's host agent
  '169.254.0.0/16', // link-local, with most metadata services
  '172.16.0.0/12',
  '192.0.0.0/24', // protocol assignments
  '192.0.2.0/24', // documentation
  '192.88.99.0/24', // 6to4 relays
  '192.168.0.0/16',
  '198.18.0.0/15', // benchmarks
  '198.51.100.0/24', // documentation
  '203.0.113.0/24', // documentation
  '224.0.0.0/3', // multicast, reserved and broadcast
];

const GLOBAL_IPV6 = '2000::/3';
/** Where DNS64 puts IPv4 hosts, in the last 32 bits. */
const NAT64 = '64:ff9b::';
const SPECIAL_IPV6 = [
  '2001::/23', // protocol assignments, with Teredo
  '2001:db8::/32', // documentation
  '2002::/16', // 6to4
  '3fff::/20', // documentation
  ...SPECIAL_IPV4.map((range) => NAT64 + range.replace(/\d+$/, (bits) => String(96 + Number(bits)))),
];

/** Whether this is a unicast address of the internet. False for a name, and for IPv4 that is mapped into IPv6. */
export function isPublicAddress(address: string): boolean {
  const inAny = (ranges: readonly string[]): boolean => ranges.some((range) => inRange(address, range));
  if (isIP(address) === 4) return !inAny(SPECIAL_IPV4);
  return inAny([GLOBAL_IPV6, `${NAT64}/96`]) && !inAny(SPECIAL_IPV6);
}
