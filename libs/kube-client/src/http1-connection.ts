import { Agent, request } from 'node:http';
import type { OutgoingHttpHeaders } from 'node:http2';
import type { Socket } from 'node:net';
import { PassThrough } from 'node:stream';
import type { Connection, ReplyStream } from './connection.ts';

/** Below the usual servers' own limits, so that a request does not meet a socket as it is being closed. */
const IDLE_MS = 2000;

/** For a proxy that ends TLS and speaks no HTTP/2, such as `kubectl proxy`. It carries one request at a time. */
export class Http1Connection implements Connection {
  readonly closed: Promise<void>;
  readonly #socket: Socket;
  readonly #agent = new Agent({ keepAlive: true });
  readonly #retirement = new AbortController();
  #busy = false;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(socket: Socket, keepAliveMs: number) {
    this.#socket = socket.setKeepAlive(true, keepAliveMs);
    this.#agent.createConnection = () => socket;
    // An open request gets the socket's error too, and reports it.
    this.closed = new Promise((resolve) => socket.on('error', () => resolve()).on('close', () => resolve()));
    socket.on('free', () => {
      this.#busy = false;
      this.#idleTimer = setTimeout(() => this.destroy(), this.retired.aborted ? 0 : IDLE_MS).unref();
    });
  }

  get retired(): AbortSignal {
    return this.#retirement.signal;
  }

  get hasRoom(): boolean {
    return !this.#busy && !this.retired.aborted && this.#socket.writable;
  }

  request(all: OutgoingHttpHeaders, body: string | undefined): ReplyStream {
    this.#busy = true;
    clearTimeout(this.#idleTimer);
    const given = Object.entries(all).filter(([name, value]) => !name.startsWith(':') && value !== undefined);
    const length = body === undefined ? {} : { 'content-length': Buffer.byteLength(body) };
    const headers = { ...Object.fromEntries(given), ...length, host: String(all[':authority']) };
    const outgoing = request({
      agent: this.#agent,
      method: String(all[':method']),
      path: String(all[':path']),
      headers,
    });
    const stream = new PassThrough().on('close', () => outgoing.destroy());
    const fail = (error: Error): void => void stream.destroy(error);
    outgoing.on('error', fail).on('response', (reply) => {
      stream.emit('response', { ...reply.headers, ':status': reply.statusCode });
      reply.on('error', fail).pipe(stream);
    });
    outgoing.end(body);
    return stream;
  }

  retire(): void {
    this.#retirement.abort();
    if (!this.#busy) this.destroy();
  }

  destroy(error?: Error): void {
    this.#socket.destroy(error);
  }
}
