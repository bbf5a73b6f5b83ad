import { proxyFor, type Environment } from '@flotilla/net';
import type { CredentialSource } from './credentials.ts';

/** Where an API server is, how to trust it, and who we are to it. */
export interface ClusterConfig {
  /** A URL, which may have a path. */
  readonly server: string;
  /** The context's or the ServiceAccount's. */
  readonly namespace: string;
  readonly credentials: CredentialSource;
  /** Asked for each new connection, so a rotated CA needs no restart. Undefined means the system's store. */
  readonly ca?: () => string | undefined;
  readonly insecure?: boolean;
  /** The name that the server's certificate must have, if not the URL's. */
  readonly serverName?: string;
  readonly proxy?: URL;
  /** Sent with every request: impersonation. */
  readonly headers?: Readonly<Record<string, string | string[]>>;
  /** The default of a client's own `timeoutMs`. */
  readonly timeoutMs?: number;
}

/** Like kubectl, never reaches this machine through a proxy. */
export function proxyOf(server: URL, env: Environment): URL | undefined {
  return proxyFor(server, env, ['localhost', '127.0.0.0/8', '::1']);
}
