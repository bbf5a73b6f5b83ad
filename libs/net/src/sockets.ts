import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { connect as connectTcp, isIP, type Socket } from 'node:net';
import { connect as connectTls, type ConnectionOptions, type TLSSocket } from 'node:tls';
import { hostOf, portOf } from './hosts.ts';
import { proxyHeaders } from './proxy.ts';

export interface SocketOptions {
  /** Tunnels through this. */
  readonly proxy?: URL;
  /** For a proxy that speaks TLS itself. */
  readonly proxyTls?: ConnectionOptions;
  readonly signal: AbortSignal;
}

/** A TCP connection to the URL's host and port. Nothing stays open if it fails. */
export async function openSocket(url: URL, { proxy, proxyTls, signal }: SocketOptions): Promise<Socket> {
  const firstHop = proxy ?? url;
  const tcp = connectTcp({ host: hostOf(firstHop), port: portOf(firstHop), noDelay: true });
  try {
    await once(tcp, 'connect', { signal });
    if (!proxy) return tcp;
    const socket = proxy.protocol === 'https:' ? await secure(tcp, hostOf(proxy), signal, proxyTls) : tcp;
    const path = `${url.hostname}:${portOf(url)}`;
    const headers = { host: path, ...proxyHeaders(proxy) };
    const { statusCode } = await new Promise<IncomingMessage>((resolve, reject) => {
      request({ method: 'CONNECT', path, headers, signal, createConnection: () => socket })
        .on('connect', resolve)
        .on('error', reject)
        .end();
    });
    if (statusCode !== 200) throw new Error(`the proxy answered CONNECT with ${String(statusCode)}`);
    return socket;
  } catch (error) {
    tcp.destroy();
    throw error;
  }
}

/** Starts TLS on a socket, and verifies that the other end is `host`. The socket is closed if that fails. */
export async function secure(
  socket: Socket,
  host: string,
  signal: AbortSignal,
  options?: ConnectionOptions,
): Promise<TLSSocket> {
  try {
    const secured = connectTls({ ...options, socket, host, servername: isIP(host) ? undefined : host });
    // Whoever waits on the socket hears of its errors; between two waits, one must not end the process.
    secured.on('error', () => socket.destroy());
    await once(secured, 'secureConnect', { signal });
    return secured;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}
