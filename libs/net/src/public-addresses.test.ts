import { expect, test } from 'vitest';
import { hostOf } from './hosts.ts';
import { isPublicAddress } from './public-addresses.ts';

// prettier-ignore
test.each([
  ['the internet', true, ['1.1.1.1', '2606:4700::1111']],
  ['just outside a special range', true, ['11.0.0.0', '100.63.255.255', '100.128.0.0', '172.32.0.0', '223.255.255.255', '2001:200::1']],
  ['NAT64 of a public address', true, ['64:ff9b::101:101']],
  ['this host', false, ['0.0.0.0', '127.0.0.1', '127.255.0.1', '::', '::1']],
  ['private', false, ['10.96.0.1', '172.16.0.1', '172.31.255.255', '192.168.0.1', 'fc00::1', 'fec0::1']],
  ['carrier-grade NAT', false, ['100.64.0.0', '100.127.255.255']],
  ['link-local', false, ['169.254.0.1', 'fe80::1', 'fe80::1%eth0']],
  ['metadata services', false, ['169.254.169.254', '100.100.100.200', '192.0.0.192', '168.63.129.16', 'fd00:ec2::254']],
  ['multicast and reserved', false, ['224.0.0.1', '240.0.0.1', '255.255.255.255', '198.19.0.1', 'ff02::1', '100::1']],
  ['documentation', false, ['192.0.2.1', '198.51.100.1', '203.0.113.1', '2001:db8::1', '3fff::1']],
  ['IPv4 inside IPv6', false, ['::ffff:127.0.0.1', '::ffff:a00:1', '::10.0.0.1', '::ffff:0:a00:1', '2002:a00:1::', '2001:0:a00:1::']],
  ['NAT64 of any other', false, ['64:ff9b::a9fe:a9fe', '64:ff9b::10.0.0.1', '64:ff9b:1::101:101']],
  ['no address', false, ['', 'example.com', '1.1.1']],
])('%s is public: %s', (_, expected, addresses) => {
  expect(addresses.filter((address) => isPublicAddress(address) !== expected)).toEqual([]);
});

test.each(['2130706433', '0x7f.1', '0177.0.0.1', '127.1', '127.0.0.1.', '①②⑦.0.0.1'])(
  'a URL turns the spelling %s into the plain address',
  (host) => {
    expect(hostOf(new URL(`http://${host}`))).toBe('127.0.0.1');
  },
);
