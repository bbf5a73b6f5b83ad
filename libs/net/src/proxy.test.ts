import { expect, test } from 'vitest';
import { proxyFor } from './proxy.ts';

test.for([
  ['api.example.com', '', true],
  ['127.0.0.2', '', true],
  ['api.example.com.', 'a.org example.com', false],
  ['api.example.com', '*', false],
  ['api.example.com', 'other.org, Example.com', false],
  ['example.com', 'example.com', false],
  ['example.com', '.example.com', false],
  ['api.example.com', '*.example.com', false],
  ['badexample.com', 'example.com', true],
  ['example.com:6443', 'example.com:6443', false],
  ['example.com', 'example.com:6443', true],
  ['10.96.0.1', '10.96.0.0/12', false],
  ['10.112.0.1', '10.96.0.0/12', true],
  ['10.96.0.1', '10.96.0.1:443', false],
  ['10.96.0.1', '0.1,10.0.0.0/99,10.0.0.0/,::/0', true],
  ['[fd00::1]', 'fd00::/8', false],
  ['[fd00::1]', 'fd00:0::1', false],
  ['[fd00::1]', '[fd00::1]:443', false],
])('%s with NO_PROXY=%s is proxied: %s', ([host, NO_PROXY, proxied]) => {
  const proxy = proxyFor(new URL(`https://${host}`), { HTTPS_PROXY: 'proxy.example:3128', NO_PROXY });
  expect(proxy?.origin).toBe(proxied ? 'http://proxy.example:3128' : undefined);
});

test('reads the lower-case names, and HTTP_PROXY only for http', () => {
  const server = new URL('https://api.example');
  expect(proxyFor(server, { HTTPS_PROXY: '', https_proxy: 'https://p.example' })?.origin).toBe('https://p.example');
  expect(proxyFor(server, { https_proxy: 'p.example', no_proxy: 'example' })).toBeUndefined();
  expect(proxyFor(server, { HTTP_PROXY: 'p.example' })).toBeUndefined();
  expect(proxyFor(new URL('http://api.example'), { http_proxy: 'p.example' })?.origin).toBe('http://p.example');
});
