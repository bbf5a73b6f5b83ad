// Node's `fetch` ignores the proxy variables, and Node 20 has no way to change that.
import { request, type IncomingMessage } from 'node:http';
import { hostOf, openSocket, proxyFor, proxyHeaders, secure } from '@flotilla/net';

const MAX_REDIRECTS = 10;

export const messageOf = (error: unknown): string =>
  error instanceof AggregateError ? messageOf(error.errors[0]) : error instanceof Error ? error.message : String(error);

/** A successful reply, after any redirects. Obeys HTTPS_PROXY, HTTP_PROXY and NO_PROXY. */
export async function get(address: string, signal: AbortSignal): Promise<IncomingMessage> {
  let url = new URL(address);
  for (let redirects = 0; ; redirects++) {
    const proxy = proxyFor(url, process.env);
    const response = await send(url, proxy, signal).catch((error: unknown) => {
      throw new Error(`${address} cannot be reached${proxy ? ` through ${proxy.origin}` : ''}: ${messageOf(error)}`);
    });
    const { statusCode, headers } = response;
    if (statusCode === 200) return response;
    response.destroy();
    if (!headers.location || redirects === MAX_REDIRECTS) throw new Error(`${address} answered ${String(statusCode)}`);
    url = new URL(headers.location, url);
  }
}

async function send(url: URL, proxy: URL | undefined, signal: AbortSignal): Promise<IncomingMessage> {
  // A proxy tunnels TLS, and is asked for a plain URL itself.
  const forwarder = url.protocol === 'http:' ? proxy : undefined;
  const peer = forwarder ?? url;
  const tcp = await openSocket(peer, { proxy: forwarder ? undefined : proxy, signal });
  const socket = peer.protocol === 'https:' ? await secure(tcp, hostOf(peer), signal) : tcp;
  const path = forwarder ? url.href : url.pathname + url.search;
  const headers = { host: url.host, 'user-agent': 'flotilla-installer', ...(forwarder && proxyHeaders(forwarder)) };
  return new Promise((resolve, reject) => {
    request({ path, headers, signal, createConnection: () => socket }, resolve)
      .on('error', reject)
      .end();
  });
}
