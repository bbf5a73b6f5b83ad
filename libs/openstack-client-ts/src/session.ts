import * as z from 'zod';
import type { Cloud } from './cloud.ts';
import { OpenStackError } from './errors.ts';
import { send, unexpected, type ConnectionOptions, type Reply, type Request } from './http.ts';
import { logIn, type Token } from './keystone.ts';

/** For this long after a new token did not help, a 401 to the same kind of request costs no login. */
const REFUSAL_MS = 10 * 60_000;

const versionList = z.object({ versions: z.custom(Array.isArray) });

export interface NovaRequest extends Pick<Request, 'method' | 'body' | 'signal'> {
  readonly path: string;
  readonly microversion?: string;
}

/** Holds one token, and sends requests to Nova with it. */
export class Session {
  readonly #cloud: Cloud;
  readonly #options: ConnectionOptions;
  #token: Token | undefined;
  #login: Promise<Token> | undefined;
  #discovered: { readonly endpoint: string; readonly url: string } | undefined;
  /** When Nova last refused a new token, by method and collection. */
  readonly #refusedAt = new Map<string, number>();

  constructor(cloud: Cloud, options: ConnectionOptions) {
    this.#cloud = cloud;
    this.#options = options;
  }

  /** Callers share one login, so none of their signals may end it. Its timeout does. */
  async token(): Promise<Token> {
    if (this.#token && Date.now() < this.#token.renewAt) return this.#token;
    const run = (): Promise<Token> => logIn(this.#cloud, this.#options);
    this.#login ??= (this.#options.aroundLogin?.(run) ?? run())
      .then((token) => (this.#token = token))
      .finally(() => (this.#login = undefined));
    return this.#login;
  }

  /** Nova answers 401 both to a revoked token and to a request outside an application credential's access rules. */
  async request(request: NovaRequest): Promise<Reply> {
    const kind = `${request.method} ${/^\/[\w-]*/.exec(request.path)?.[0] ?? ''}`;
    const token = await this.token();
    const first = await this.#send(token, request);
    if (first.status !== 401) return first;
    if (Date.now() > (this.#refusedAt.get(kind) ?? -Infinity) + REFUSAL_MS) {
      if (this.#token === token) this.#token = undefined;
      const second = await this.#send(await this.token(), request);
      if (second.status !== 401) return second;
      this.#refusedAt.set(kind, Date.now());
    }
    throw new OpenStackError('unauthorized', 'Nova refused a new token (401)');
  }

  async #send(token: Token, { path, microversion = '2.2', ...request }: NovaRequest): Promise<Reply> {
    const headers = { 'X-Auth-Token': token.id, 'OpenStack-API-Version': `compute ${microversion}` };
    const url = (await this.#versioned(token.computeUrl, request.signal)) + path;
    return send({ ...request, service: 'nova', url, headers }, this.#cloud, this.#options);
  }

  /** An endpoint without a version is Nova's root if it lists versions. Their links are often wrong behind a proxy. */
  async #versioned(endpoint: string, signal: AbortSignal | undefined): Promise<string> {
    if (/\/v\d+(\.\d+)?(\/|$)/.test(new URL(endpoint).pathname)) return endpoint;
    if (this.#discovered?.endpoint === endpoint) return this.#discovered.url;
    const reply = await send(
      { service: 'nova', method: 'GET', url: `${endpoint}/`, signal },
      this.#cloud,
      this.#options,
    );
    if (reply.status >= 500) throw unexpected(reply);
    const url = versionList.safeParse(reply.body).success ? `${endpoint}/v2.1` : endpoint;
    // An error page says nothing about the endpoint, so the next request asks again.
    if (reply.status <= 300) this.#discovered = { endpoint, url };
    return url;
  }
}
