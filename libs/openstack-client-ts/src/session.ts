import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import type { Cloud } from './cloud.ts';
import { OpenStackError } from './errors.ts';
import { send, unexpected, type ConnectionOptions, type Reply, type Request } from './http.ts';
import { logIn, type Token } from './keystone.ts';

/** Keystone revokes by whole seconds, so a token that it issues in the second of a revocation is dead from the start. */
const REVOCATION_MS = 1000;
/** While new tokens do not help, the next is tried after as long as that has lasted, within these bounds. */
const MIN_PAUSE_MS = 30_000;
const MAX_PAUSE_MS = 10 * 60_000;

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
  /** The requests that Nova refuses even with a new token, by method and collection. */
  readonly #refusals = new Map<string, { readonly since: number; readonly nextLoginAt: number }>();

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
    let reply = await this.#send(token, request);
    if (reply.status === 401 && Date.now() >= (this.#refusals.get(kind)?.nextLoginAt ?? 0)) {
      reply = await this.#send(await this.#replace(token), request);
      if (reply.status === 401) this.#pauseLogins(kind);
    }
    if (reply.status === 401) throw new OpenStackError('unauthorized', 'Nova refused a new token (401)');
    if (reply.status < 500) this.#refusals.delete(kind);
    return reply;
  }

  async #replace(refused: Token): Promise<Token> {
    await sleep(REVOCATION_MS);
    if (this.#token === refused) this.#token = undefined;
    return this.token();
  }

  #pauseLogins(kind: string): void {
    const now = Date.now();
    const since = this.#refusals.get(kind)?.since ?? now;
    const pause = Math.min(Math.max(now - since, MIN_PAUSE_MS), MAX_PAUSE_MS);
    this.#refusals.set(kind, { since, nextLoginAt: now + pause });
  }

  async #send(token: Token, { path, microversion = '2.2', ...request }: NovaRequest): Promise<Reply> {
    const headers = { 'X-Auth-Token': token.id, 'OpenStack-API-Version': `compute ${microversion}` };
    const url = (await this.#versioned(token, request.signal)) + path;
    return this.#toNova(token, { ...request, url, headers });
  }

  #toNova({ isInCatalog }: Token, request: Omit<Request, 'service'>): Promise<Reply> {
    const listedBy = isInCatalog ? this.#cloud.authUrl : undefined;
    return send({ ...request, service: 'nova', listedBy }, this.#cloud, this.#options);
  }

  /** An endpoint without a version is Nova's root if it lists versions. Their links are often wrong behind a proxy. */
  async #versioned(token: Token, signal: AbortSignal | undefined): Promise<string> {
    const endpoint = token.computeUrl;
    if (/\/v\d+(\.\d+)?(\/|$)/.test(new URL(endpoint).pathname)) return endpoint;
    if (this.#discovered?.endpoint === endpoint) return this.#discovered.url;
    const reply = await this.#toNova(token, { method: 'GET', url: `${endpoint}/`, signal });
    if (reply.status >= 500) throw unexpected(reply);
    const url = versionList.safeParse(reply.body).success ? `${endpoint}/v2.1` : endpoint;
    // An error page says nothing about the endpoint, so the next request asks again.
    if (reply.status <= 300) this.#discovered = { endpoint, url };
    return url;
  }
}
