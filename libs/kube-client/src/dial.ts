import type { Socket } from 'node:net';
import { hostOf, openSocket, secure, trust } from '@flotilla/net';
import type { ClusterConfig } from './cluster-config.ts';
import type { Credentials } from './credentials.ts';

/** Opens a connection to the API server, which is verified unless the URL is `http:`. */
export async function dial(
  { server, proxy, serverName, ca, insecure }: ClusterConfig,
  { cert, key }: Credentials,
  signal: AbortSignal,
): Promise<{ socket: Socket; http2: boolean }> {
  const url = new URL(server);
  const tls = url.protocol === 'https:' ? trust({ ca: insecure ? '' : ca?.(), cert, key }) : undefined;
  const socket = await openSocket(url, { proxy, proxyTls: proxy?.protocol === 'https:' ? trust() : {}, signal });
  if (!tls) return { socket, http2: false };
  const options = { ...tls, rejectUnauthorized: !insecure, ALPNProtocols: ['h2', 'http/1.1'] };
  const secured = await secure(socket, serverName ?? hostOf(url), signal, options);
  return { socket: secured, http2: secured.alpnProtocol === 'h2' };
}
