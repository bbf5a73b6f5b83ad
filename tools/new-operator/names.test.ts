import { expect, test } from 'vitest';
import { namesOf } from './names.ts';

test.each([
  ['message-queue', {}, 'MessageQueue', 'messagequeues'],
  ['proxy', {}, 'Proxy', 'proxies'],
  ['gateway', {}, 'Gateway', 'gateways'],
  ['cache', { kind: 'Redis' }, 'Redis', 'redises'],
  ['index', { plural: 'indices' }, 'Index', 'indices'],
])('%s with %j', (name, options, Kind, plural) => {
  expect(namesOf(name, options)).toMatchObject({ Kind, plural, group: `${name}.flotilla.io` });
});

test.each([
  ['My_Operator', {}, 'The name must be'],
  ['../a', {}, 'The name must be'],
  ['a', { kind: 'widget' }, '--kind must be'],
  ['a', { group: 'example' }, '--group must be'],
])('%s with %j is refused', (name, options, cause) => {
  expect(() => namesOf(name, options)).toThrow(cause);
});
