import { expect, test } from 'vitest';
import { matchesHost } from './hosts.ts';

test.each([
  ['https://id.cloud.test', 'ID.cloud.test', true],
  ['https://id.cloud.test', 'id.cloud.test:443', true],
  ['https://id.cloud.test:5000', 'id.cloud.test:443', false],
  ['https://id.cloud.test', '*.cloud.test', true],
  ['https://id.cloud.test', 'cloud.test', false],
  ['https://evilcloud.test', '*.cloud.test', false],
  ['https://id.cloud.test@evil.test', 'id.cloud.test', false],
  ['http://[2001:db8::1]:5000', '[2001:db8::1]:5000', true],
  ['http://[2001:db8::1]', '2001:db8::1', true],
  ['http://192.0.2.7', '192.0.2.0/24', true],
  ['http://192.0.3.7', '192.0.2.0/24', false],
  ['http://192.0.2.7', '192.0.2.0/99', false],
])('%s against %s: %s', (url, entry, expected) => {
  expect(matchesHost(new URL(url), entry)).toBe(expected);
});
