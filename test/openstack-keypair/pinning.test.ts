// A request goes to the address that was judged. All servers are on loopback, where `localhost` is never 127.0.0.2.
import dns from 'node:dns/promises';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect, isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import { issueCa, issueLeaf, parseSigner } from '@flotilla/pki';
import { Compute } from 'openstack-client-ts';
import { expect, onTestFinished, test, vi } from 'vitest';

const hasIpv6 = Object.values(networkInterfaces()).some((infos) => infos.some(({ address }) => address === '::1'));
const validity = { notBefore: new Date(Date.now() - 60_000), notAfter: new Date(Date.now() + 3_600_000) };
const ca = await issueCa({ commonName: 'test', ...validity });
const names = { commonName: 'cloud', dnsNames: ['localhost'], ipAddresses: [], usages: ['server auth'] };
const leaf = await issueLeaf(parseSigner(ca.certificate, ca.key).signer, { ...names, ...validity });

async function listen(server, address) {
  await once(server.listen(0, address), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

test.each(
  [
    ['http', 'directly', '127.0.0.2', ['keystone localhost']],
    ['https', 'directly', '127.0.0.2', ['keystone localhost']],
    ['http', 'by proxy', '127.0.0.2', ['proxy http://127.0.0.2/v3/auth/tokens']],
    ['https', 'by proxy', '127.0.0.2', ['tunnel 127.0.0.2', 'keystone localhost']],
    ['https', 'directly', '::1', ['keystone localhost']],
    ['http', 'by proxy', '::1', ['proxy http://[::1]/v3/auth/tokens']],
    ['https', 'by proxy', '::1', ['tunnel [::1]', 'keystone localhost']],
  ].filter(([, , address]) => hasIpv6 || isIP(address) === 4),
)('%s %s to %s', async (scheme, way, judged, expected) => {
  const lookup = vi.spyOn(dns, 'lookup').mockResolvedValue([{ address: judged, family: isIP(judged) }]);
  onTestFinished(() => lookup.mockRestore());
  const seen = [];
  const refuse = (note) => (request, response) => {
    seen.push(note(request));
    response.writeHead(401).end();
  };
  const keystone = refuse(({ headers }) => `keystone ${headers.host}`);
  const tls = { cert: leaf.certificate, key: leaf.key };
  const port = await listen(scheme === 'https' ? createTlsServer(tls, keystone) : createServer(keystone), judged);
  const proxy = createServer(refuse(({ url }) => `proxy ${url}`)).on('connect', ({ url }, socket) => {
    seen.push(`tunnel ${url}`);
    const upstream = connect(port, judged, () => {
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
  lookup.mockRejectedValueOnce(Object.assign(new Error(), { code: 'ENOTFOUND' }));
  await expect(logIn('@public')).rejects.toThrow(
    way === 'by proxy' ? 'is not in allowedHosts, and cannot be resolved (ENOTFOUND)' : 'cannot be reached (ENOTFOUND)',
  );
  expect(seen).toEqual([]);
  await expect(logIn(judged)).rejects.toThrow('refused the credentials');
  expect(seen.map((line) => line.replace(`:${port}`, ''))).toEqual(expected);
});
