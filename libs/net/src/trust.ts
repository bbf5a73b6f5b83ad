import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import tls from 'node:tls';

/** In PEM. */
export interface TlsFiles {
  /** Undefined means the system's store. */
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
}

let systemContext: tls.SecureContext | undefined;

/** TLS options that verify a server as Go does, where a trusted CA may be an intermediate. Throws on a bad key. */
export function trust({ ca, cert, key }: TlsFiles = {}): { secureContext: tls.SecureContext } {
  const create = (): tls.SecureContext =>
    tls.createSecureContext({ ca: ca ?? systemStore(), cert, key, allowPartialTrustChain: true });
  // The system's store is hundreds of certificates, so it is parsed once.
  return { secureContext: ca === undefined && cert === undefined ? (systemContext ??= create()) : create() };
}

/** Obeys SSL_CERT_FILE, SSL_CERT_DIR and NODE_EXTRA_CA_CERTS. Node's own roots serve a system that has none. */
function systemStore(): string[] {
  // Node takes a list of folders for the name of one.
  const folders = process.env.SSL_CERT_DIR?.split(delimiter) ?? [];
  const listed = folders.length > 1 ? folders.filter(existsSync).flatMap(filesIn) : [];
  const system = [...new Set([...tls.getCACertificates('system'), ...listed])];
  return system.length > 0 ? [...system, ...tls.getCACertificates('extra')] : tls.getCACertificates('default');
}

function filesIn(folder: string): string[] {
  return readdirSync(folder)
    .map((name) => join(folder, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile())
    .map((path) => readFileSync(path, 'utf8'));
}
