import { createServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { getCACertificates, setDefaultCACertificates } from 'node:tls';
import { afterAll, beforeEach, expect, test, vi } from 'vitest';
import { get } from '../../tools/install/http.ts';
import { loopbackCertificate } from '../harness/certificates.ts';
import { listen } from '../harness/tcp-relay.ts';

const { ca, cert, key } = await loopbackCertificate();
const roots = getCACertificates();
setDefaultCACertificates([ca]);
const site = createHttpsServer({ cert, key }, (_, response) => response.end('program'));
const port = await listen(site);
const seen = [];
const proxy = createServer((request, response) => {
  seen.push(`GET ${request.url}`);
  response.writeHead(302, { location: `https://127.0.0.1:${port}/file` }).end();
}).on('connect', (request, socket) => {
  seen.push(`CONNECT ${request.url}`);
  socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
  socket.pipe(connect(port, '127.0.0.1').on('error', () => {})).pipe(socket);
});
const address = `http://127.0.0.1:${await listen(proxy)}`;

beforeEach(() => {
  seen.length = 0;
  vi.stubEnv('HTTP_PROXY', address).stubEnv('HTTPS_PROXY', address).stubEnv('NO_PROXY', '').stubEnv('no_proxy', '');
});
afterAll(() => {
  vi.unstubAllEnvs();
  setDefaultCACertificates(roots);
  for (const server of [site, proxy]) server.close();
});

test("the installer's downloads go through HTTP_PROXY and HTTPS_PROXY, also after a redirect", async (t) => {
  expect(await text(await get(`http://127.0.0.1:${port}/latest`, t.signal))).toBe('program');
  expect(seen).toEqual([`GET http://127.0.0.1:${port}/latest`, `CONNECT 127.0.0.1:${port}`]);
});

test('unless NO_PROXY covers the host', async (t) => {
  vi.stubEnv('NO_PROXY', '127.0.0.0/8');
  expect(await text(await get(`https://127.0.0.1:${port}/file`, t.signal))).toBe('program');
  expect(seen).toEqual([]);
});
