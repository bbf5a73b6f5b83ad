import * as z from 'zod';
import type { Cloud } from './cloud.ts';
import { OpenStackError, unavailable } from './errors.ts';
import { parse, reserving, unexpected, type ConnectionOptions, type Reply } from './http.ts';
import { listOf } from './schemas.ts';
import { Session } from './session.ts';

const SERVERS_PER_PAGE = 250;
const MAX_PAGE_ITEMS = 10_000;
const MAX_PAGES = 1000;
/** Of the fields that are kept, over all pages. */
const MAX_LISTING_BYTES = 8 * 1024 * 1024;

/** Whose keypairs a `Compute` sees. The region is undefined if none is known, or its name is not fit to show. */
export interface Identity {
  /** Keypairs belong to this user, whatever the project. */
  readonly userId: string;
  readonly region: string | undefined;
}

/** A keypair as Nova stores it. The key's text is not checked, and may be an x509 certificate. */
export interface Keypair {
  readonly name: string;
  readonly publicKey: string;
  /** Colon-separated hex, or empty if Nova has none. */
  readonly fingerprint: string;
}

/** A server of the project. It keeps its `keyName` after that keypair is deleted, and the name is its own user's. */
export interface Server {
  readonly name: string;
  readonly keyName: string | undefined;
  readonly userId: string;
}

const fingerprint = z.string().regex(/^[0-9a-f]{2}(:[0-9a-f]{2}){15,31}$/i);
const keypair = z
  .object({ keypair: z.object({ name: z.string(), public_key: z.string(), fingerprint: fingerprint.catch('') }) })
  .transform(({ keypair: { name, public_key, fingerprint } }) => ({ name, publicKey: public_key, fingerprint }));
const server = z
  .object({ name: z.string().max(510).nullish(), key_name: z.string().nullish(), user_id: z.string().nullish() })
  .transform(({ name, key_name, user_id }) => ({
    name: name ?? '',
    keyName: key_name ?? undefined,
    userId: user_id ?? '',
  }));

/** Only the next page's marker is taken: behind a load balancer, the link's own address is often wrong. */
const links = listOf(z.object({ rel: z.string(), href: z.string().max(4096) }), 100)
  .transform((all) => {
    const next = all.find(({ rel }) => rel === 'next');
    return next && (new URLSearchParams(next.href.split('?')[1]).get('marker') ?? '');
  })
  .optional();
type Page<T> = z.ZodType<{ items: T[]; marker: string | undefined }>;
const keypairPage: Page<Keypair> = z
  .object({ keypairs: listOf(keypair, MAX_PAGE_ITEMS), keypairs_links: links })
  .transform((page) => ({ items: page.keypairs, marker: page.keypairs_links }));
const serverPage: Page<Server> = z
  .object({ servers: listOf(server, MAX_PAGE_ITEMS), servers_links: links })
  .transform((page) => ({ items: page.servers, marker: page.servers_links }));

const itemNotFound = z.object({ itemNotFound: z.object({}) });
const overQuota = z.object({ forbidden: z.object({ message: z.string().regex(/quota/i) }) });

/** Nova, as one user. Keep it: it logs in on first use and renews its token by itself. */
export class Compute {
  readonly #session: Session;
  readonly #options: ConnectionOptions;

  constructor(cloud: Cloud, options: ConnectionOptions = {}) {
    this.#session = new Session(cloud, options);
    this.#options = options;
  }

  async identity(): Promise<Identity> {
    const { userId, region } = await this.#session.token();
    return { userId, region };
  }

  listKeypairs(signal?: AbortSignal): Promise<Keypair[]> {
    return this.#list('/os-keypairs', {}, keypairPage, signal);
  }

  /** Undefined only if Nova itself says that there is none. Any other 404 is an error. */
  async getKeypair(name: string, signal?: AbortSignal): Promise<Keypair | undefined> {
    const reply = await this.#session.request({ method: 'GET', path: pathOf(name), signal });
    return isGone(reply) ? undefined : parse(permitted(reply), keypair);
  }

  async importKeypair(name: string, publicKey: string, signal?: AbortSignal): Promise<Keypair> {
    const microversion = /[.@]/.test(name) ? '2.92' : '2.2';
    const body = { keypair: { name, public_key: publicKey } };
    const reply = await this.#session.request({ method: 'POST', path: '/os-keypairs', microversion, body, signal });
    if (reply.status === 400) throw new OpenStackError('invalid', 'Nova refused the keypair (400)');
    if (reply.status === 406) throw new OpenStackError('unsupported', `Nova lacks microversion ${microversion} (406)`);
    if (reply.status === 409) throw new OpenStackError('conflict', 'Nova already has a keypair of that name (409)');
    if (reply.status === 403 && overQuota.safeParse(reply.body).success) {
      throw new OpenStackError('quota', "the user's quota of keypairs is used up (403)");
    }
    return parse(permitted(reply), keypair);
  }

  /** False if there was none. */
  async deleteKeypair(name: string, signal?: AbortSignal): Promise<boolean> {
    const reply = await this.#session.request({ method: 'DELETE', path: pathOf(name), signal });
    if (isGone(reply)) return false;
    if (![202, 204].includes(permitted(reply).status)) throw unexpected(reply);
    return true;
  }

  /** All of the project's servers. Nova's filter by key is ignored or inexact, depending on its version. */
  listServers(signal?: AbortSignal): Promise<Server[]> {
    return this.#list('/servers/detail', { limit: String(SERVERS_PER_PAGE) }, serverPage, signal);
  }

  #list<T>(path: string, query: Record<string, string>, schema: Page<T>, signal?: AbortSignal): Promise<T[]> {
    return reserving(this.#options, async (reserve) => {
      const items: T[] = [];
      let bytes = 0;
      for await (const page of this.#pages(path, query, schema, signal)) {
        const { length } = JSON.stringify(page);
        bytes += length;
        if (bytes > MAX_LISTING_BYTES)
          throw unavailable(`Nova's list is larger than ${MAX_LISTING_BYTES / 2 ** 20} MiB`);
        // A character takes up to two bytes.
        reserve(2 * length);
        items.push(...page);
      }
      return items;
    });
  }

  async *#pages<T>(
    path: string,
    query: Record<string, string>,
    schema: Page<T>,
    signal?: AbortSignal,
  ): AsyncGenerator<T[]> {
    const search = new URLSearchParams(query);
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const target = search.size > 0 ? `${path}?${search.toString()}` : path;
      // The reply gets no variable here, which would keep it in memory while the next page is awaited.
      const { items, marker } = await this.#session
        .request({ method: 'GET', path: target, signal })
        .then((reply) => parse(permitted(reply), schema));
      yield items;
      if (marker === undefined) return;
      if (!marker || marker === search.get('marker')) throw unavailable("Nova's link to the next page leads nowhere");
      search.set('marker', marker);
    }
    throw unavailable(`Nova's list has more than ${MAX_PAGES} pages`);
  }
}

function pathOf(name: string): string {
  // As a step of a path, these would address something else.
  if (/^\.{0,2}$/.test(name)) throw new OpenStackError('invalid', 'a keypair of that name cannot be addressed');
  return `/os-keypairs/${encodeURIComponent(name)}`;
}

function isGone({ status, body }: Reply): boolean {
  return status === 404 && itemNotFound.safeParse(body).success;
}

function permitted(reply: Reply): Reply {
  if (reply.status === 403) throw new OpenStackError('unauthorized', 'Nova forbids the request (403)');
  return reply;
}
