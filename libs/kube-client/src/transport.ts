import { pause } from '@flotilla/clock';
import type { ClusterConfig } from './cluster-config.ts';
import type { Connection } from './connection.ts';
import type { Credentials } from './credentials.ts';
import { Deadline } from './deadline.ts';
import type { ApiError } from './errors.ts';
import { Exchange, type Head } from './exchange.ts';
import { Pool } from './pool.ts';
import { readWarnings, refusal } from './replies.ts';

export interface RequestRecord {
  readonly method: string;
  /** The HTTP status, or `<error>` if none came. */
  readonly code: string;
  readonly host: string;
  /** Until the reply began. */
  readonly seconds: number;
}

export interface TransportOptions {
  readonly userAgent: string;
  /** For a whole call, with retries but without a login, and for a watch to open. May be infinite. Default: 30 s. */
  readonly timeoutMs?: number;
  /** A silent connection is pinged within two of these, and given up after two more. Default: 4 s. */
  readonly pingIntervalMs?: number;
  /** Told of every attempt. */
  readonly onRequest?: (record: RequestRecord) => void;
  /** Given the text of each `Warning` header, every time that the server sends it. */
  readonly onWarning?: (text: string) => void;
  /** Called in the same tick in which an attempt to write is sent. If it throws, nothing is sent. */
  readonly beforeWrite?: () => void;
}

export interface Request {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly accept?: string;
  readonly contentType?: string;
  readonly body?: string;
  readonly signal?: AbortSignal;
  /** Of a successful reply. */
  readonly maxBytes?: number;
}

/** A request, through all its attempts. */
interface Call {
  readonly request: Request;
  /** For errors. */
  readonly what: string;
  readonly deadline: Deadline;
}

const MAX_ATTEMPTS = 5;
const DIAL_TIMEOUT_MS = 10_000;
const WATCH_GRACE_MS = 10_000;

/** Sends requests with credentials and deadlines, and sends again only what the server is known not to have done. */
export class Transport {
  readonly #config: ClusterConfig;
  readonly #options: TransportOptions;
  readonly #timeoutMs: number;
  readonly #host: string;
  readonly #pathPrefix: string;
  readonly #closing = new AbortController();
  // Apart, so that watches neither use up the streams of requests nor queue their events ahead of replies.
  readonly #requests: Pool;
  readonly #watches: Pool;

  constructor(config: ClusterConfig, options: TransportOptions) {
    const { timeoutMs = config.timeoutMs ?? 30_000, pingIntervalMs = 4000 } = options;
    const { host, pathname } = new URL(config.server);
    const pool = { dialTimeoutMs: Math.min(DIAL_TIMEOUT_MS, timeoutMs), pingIntervalMs, signal: this.#closing.signal };
    this.#config = config;
    this.#options = options;
    this.#timeoutMs = timeoutMs;
    this.#host = host;
    this.#pathPrefix = pathname.replace(/\/$/, '');
    this.#requests = new Pool(config, pool);
    this.#watches = new Pool(config, pool);
  }

  /** The body of a successful reply. */
  async send(request: Request): Promise<string> {
    const call = this.#callFor(request);
    try {
      return await (await this.#succeed(this.#requests, call)).text(request.maxBytes);
    } finally {
      call.deadline.clear();
    }
  }

  /** The lines of a reply that the server was asked to end after `lifetimeMs`. They must be read. */
  async stream(request: Request, lifetimeMs: number): Promise<AsyncIterable<readonly string[]>> {
    const call = this.#callFor(request);
    const { what, deadline } = call;
    try {
      const exchange = await this.#succeed(this.#watches, call);
      const graceMs = Math.min(WATCH_GRACE_MS, this.#timeoutMs);
      deadline.restart(lifetimeMs + graceMs, `${what} has stalled: the server did not end the watch`);
      return exchange.lines();
    } catch (error) {
      deadline.clear();
      throw error;
    }
  }

  close(): void {
    this.#closing.abort(new Error('the client is closed'));
  }

  #callFor(request: Request): Call {
    const what = `${request.method} ${this.#config.server}${request.path.replace(/\?.*/, '')}`;
    return { request, what, deadline: new Deadline(this.#timeoutMs, `${what} got no answer`, request.signal) };
  }

  /** With credentials and a connection at hand, as nearly always, it awaits nothing but the reply. */
  async #succeed(pool: Pool, call: Call): Promise<Exchange> {
    const { request, what, deadline } = call;
    const source = this.#config.credentials;
    let unauthorized: { readonly credentials: Credentials; readonly error: ApiError } | undefined;
    for (let attempt = 1; ; attempt++) {
      const current = source.current();
      // A login plugin may wait for a person.
      const credentials = current instanceof Promise ? await deadline.excluding(current) : current;
      if (unauthorized && isSame(unauthorized.credentials, credentials)) throw unauthorized.error;

      let connection: Connection | undefined;
      while (!(connection = pool.available(credentials))) await this.#grow(pool, credentials, call);
      const exchange = this.#start(connection, credentials, call);
      const began = performance.now();
      let head: Head;
      try {
        head = await exchange.head;
      } catch (error) {
        this.#record(request, '<error>', began);
        if (exchange.unprocessed && attempt < MAX_ATTEMPTS) continue;
        throw error;
      }
      this.#record(request, String(head.code), began);
      for (const text of readWarnings(head.headers.warning)) this.#options.onWarning?.(text);
      if (head.code >= 200 && head.code < 300) return exchange;

      const error = refusal(head, await exchange.text(), what);
      if (attempt === MAX_ATTEMPTS) throw error;
      if (error.code === 401) {
        source.refused(credentials);
        unauthorized = { credentials, error };
      } else {
        const delayMs = retryDelay(request, error);
        if (delayMs >= deadline.remainingMs) throw error;
        await deadline.race(pause(delayMs, this.#closing.signal));
      }
    }
  }

  async #grow(pool: Pool, credentials: Credentials, { request, deadline }: Call): Promise<void> {
    const began = performance.now();
    await deadline.race(pool.grow(credentials)).catch((error: unknown) => {
      this.#record(request, '<error>', began);
      throw error;
    });
  }

  #start(connection: Connection, { authorization }: Credentials, { request, what, deadline }: Call): Exchange {
    const headers = {
      ':method': request.method,
      ':path': this.#pathPrefix + request.path,
      ':authority': this.#host,
      accept: request.accept ?? 'application/json',
      authorization,
      'content-type': request.contentType,
      'user-agent': this.#options.userAgent,
      ...this.#config.headers,
    };
    if (deadline.reason) throw deadline.reason;
    if (request.method !== 'GET') this.#options.beforeWrite?.();
    return new Exchange(what, connection, deadline, headers, request.body);
  }

  #record({ method }: Request, code: string, began: number): void {
    this.#options.onRequest?.({ method, code, host: this.#host, seconds: (performance.now() - began) / 1000 });
  }
}

function isSame(one: Credentials, other: Credentials): boolean {
  return one.authorization === other.authorization && one.cert === other.cert;
}

/** Infinite if the request must not be sent again. A write that got 500 or 504 may have been stored all the same. */
function retryDelay({ method }: Request, { code, retryAfterMs }: ApiError): number {
  const repeatable = code === 429 || code === 503 || (code >= 500 && method === 'GET');
  return repeatable && retryAfterMs !== undefined ? retryAfterMs + Math.random() * 100 : Infinity;
}
