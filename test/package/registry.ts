// A real registry on loopback, with TLS, so that helm and cosign need no flag that a user would not give.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { join } from 'node:path';
import { Daemon, eventually, freePort, run, scratchFolder } from '../harness/index.ts';

const OCI = 'application/vnd.oci.image';

export interface Registry {
  readonly host: string;
  /** The file of the certificate to trust. */
  readonly certificate: string;
  /** Pushes an image whose only content is this text, as a label. Returns its digest. */
  push(image: string, content: string): Promise<string>;
  stop(): Promise<unknown>;
}

export const digestOf = (text: string): string => `sha256:${createHash('sha256').update(text).digest('hex')}`;

export async function startRegistry(): Promise<Registry> {
  const cwd = scratchFolder('registry');
  const host = `127.0.0.1:${await freePort()}`;
  const [certificate, key] = [join(cwd, 'tls.crt'), join(cwd, 'tls.key')];
  await run('openssl', [
    ...['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-subj', '/CN=registry'],
    ...['-addext', 'subjectAltName=IP:127.0.0.1', '-out', certificate, '-keyout', key],
  ]);
  const storage = { filesystem: { rootdirectory: join(cwd, 'data') } };
  const config = { version: '0.1', storage, http: { addr: host, tls: { certificate, key } } };
  writeFileSync(join(cwd, 'config.yaml'), JSON.stringify(config));
  const daemon = new Daemon('docker-registry', ['serve', 'config.yaml'], { cwd, log: join(cwd, 'log') });

  const send = (method: string, path: string, body = '', type = 'application/octet-stream'): Promise<IncomingMessage> =>
    new Promise((resolve, reject) => {
      const options = { method, ca: readFileSync(certificate), headers: { 'content-type': type } };
      request(new URL(path, `https://${host}`), options, (reply) => {
        if ((reply.resume().statusCode ?? 500) < 300) resolve(reply);
        else reject(new Error(`${method} ${path}: ${String(reply.statusCode)}`));
      })
        .on('error', reject)
        .end(body);
    });
  await eventually(() => send('GET', '/v2/'));

  async function push(image: string, content: string): Promise<string> {
    const [, repository = '', tag = ''] = /^[^/]+\/(.*):(.*)$/.exec(image) ?? [];
    const blob = JSON.stringify({ architecture: 'amd64', os: 'linux', config: { Labels: { content } } });
    const { headers } = await send('POST', `/v2/${repository}/blobs/uploads/`);
    await send('PUT', `${headers.location ?? ''}&digest=${digestOf(blob)}`, blob);
    const config = { mediaType: `${OCI}.config.v1+json`, digest: digestOf(blob), size: Buffer.byteLength(blob) };
    const mediaType = `${OCI}.manifest.v1+json`;
    const manifest = JSON.stringify({ schemaVersion: 2, mediaType, config, layers: [] });
    await send('PUT', `/v2/${repository}/manifests/${tag}`, manifest, mediaType);
    return digestOf(manifest);
  }
  return { host, certificate, push, stop: () => daemon.stop() };
}
