// A request goes to the address that was judged. All servers are on loopback, where `localhost` is never 127.0.0.2.
import dns from 'node:dns/promises';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { issueCa, issueLeaf, parseSigner } from '@flotilla/pki';
import { Compute } from 'openstack-client-ts';
import { expect, onTestFinished, test, vi } from 'vitest';

const JUDGED = '127.0.0.2';
const validity = { notBefore: new Date(Date.now() - 60_000), notAfter: new Date(Date.now() + 3_600_000) };
const ca = await issueCa({ commonName: 'test', ...validity });
const names = { commonName: 'cloud', dnsNames: ['localhost'], ipAddresses: [], usages: ['server auth'] };
const leaf = await issueLeaf(parseSigner(ca.certificate, ca.key).signer, { ...names, ...validity });

async function listen(server, address) {
  await once(server.listen(0, address), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

test.each([
  ['http', 'directly', ['keystone localhost']],
  ['https', 'directly', ['keystone localhost']],
  ['http', 'by proxy', [`proxy http://${JUDGED}/v3/auth/tokens`]],
  ['https', 'by proxy', [`tunnel ${JUDGED}`, 'keystone localhost']],
])('%s %s', async (scheme, way, expected) => {
  const lookup = vi.spyOn(dns, 'lookup').mockResolvedValue([{ address: JUDGED, family: 4 }]);
  onTestFinished(() => lookup.mockRestore());
  const seen = [];
  const refuse = (note) => (request, response) => {
    seen.push(note(request));
    response.writeHead(401).end();
  };
  const keystone = refuse(({ headers }) => `keystone ${headers.host}`);
  const tls = { cert: leaf.certificate, key: leaf.key };
  const port = await listen(scheme === 'https' ? createTlsServer(tls, keystone) : createServer(keystone), JUDGED);
  const proxy = createServer(refuse(({ url }) => `proxy ${url}`)).on('connect', ({ url }, socket) => {
    seen.push(`tunnel ${url}`);
    const upstream = connect(port, JUDGED, () => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(upstream).pipe(socket);
    });
    for (const end of [socket, upstream]) end.on('error', () => undefined);
  });
  const proxyUrl = `http://127.0.0.1:${await listen(proxy, '127.0.0.1')}`;
  const proxyEnv = way === 'by proxy' ? { HTTP_PROXY: proxyUrl, HTTPS_PROXY: proxyUrl } : {};
  const cloud = {
    authUrl: `${scheme}://localhost:${port}/v3`,
    credentials: { id: 'i', secret: 's' },
    interfaces: ['public'],
    verify: true,
    ca: ca.certificate,
  };
  const logIn = (...allowedHosts) => new Compute(cloud, { allowedHosts, proxyEnv }).identity();

  await expect(logIn('@public', '127.0.0.1')).rejects.toThrow('is not in allowedHosts');
  expect(seen).toEqual([]);
  await expect(logIn(JUDGED)).rejects.toThrow('refused the credentials');
  expect(seen.map((line) => line.replace(`:${port}`, ''))).toEqual(expected);
});
