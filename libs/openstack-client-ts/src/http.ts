// One bounded HTTP exchange. It follows no redirect, so a password or token goes only where it was addressed.
import * as http from 'node:http';
import * as https from 'node:https';
import { proxyFor, trust } from '@flotilla/net';
import type * as z from 'zod';
import { judgeHost, type HostOptions, type Target } from './allowed-hosts.ts';
import type { Cloud } from './cloud.ts';
import { codeOf, HostNotAllowedError, misconfigured, OpenStackError, unavailable } from './errors.ts';
import { pinned, type Route } from './pinning.ts';

const TIMEOUT_MS = 15_000;
const MAX_REPLY_BYTES = 4 * 1024 * 1024;
/** Parsed, a reply of nothing but `{}` takes twenty times its size. */
const MAX_REPLY_OBJECTS = 100_000;
const TITLES = { keystone: 'Keystone', nova: 'Nova' } as const;

/** One request that has ended, in success or not. It holds no address and no secret, so it is safe as metric labels. */
export interface RequestRecord {
  readonly service: keyof typeof TITLES;
  readonly method: string;
  /** Undefined if no whole reply came. */
  readonly status: number | undefined;
  readonly seconds: number;
}

/** Applies to every request of one `Compute`, logins included. */
export interface ConnectionOptions extends HostOptions {
  /** For each request, from connecting to the last byte. Default: the cloud's `api_timeout`, or 15 seconds. */
  readonly timeoutMs?: number;
  /** Where `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` are read. Default: `process.env`. */
  readonly proxyEnv?: NodeJS.ProcessEnv;
  readonly onRequest?: (request: RequestRecord) => void;
  /** Wraps each login, for example to hold it back after a refusal. Without it, every call may try one. */
  readonly aroundLogin?: <T>(logIn: () => Promise<T>) => Promise<T>;
  /**
   * Told of the bytes that a reply or a list is about to take, and with a negative number once they are given back. To
   * keep many clouds within one limit, throw an `OpenStackError`: the request then fails with it.
   */
  readonly reserve?: (bytes: number) => void;
}

export interface Request extends Pick<Target, 'listedBy'> {
  readonly service: RequestRecord['service'];
  readonly method: 'GET' | 'POST' | 'DELETE';
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: object;
  readonly signal?: AbortSignal;
}

export interface Reply {
  readonly service: RequestRecord['service'];
  readonly status: number;
  readonly headers: http.IncomingHttpHeaders;
  /** Undefined unless it is JSON. */
  readonly body: unknown;
}

export async function send(request: Request, cloud: Cloud, options: ConnectionOptions): Promise<Reply> {
  const { service, method, listedBy } = request;
  const { timeoutMs = cloud.timeoutMs ?? TIMEOUT_MS, proxyEnv = process.env } = options;
  const url = new URL(request.url);
  request.signal?.throwIfAborted();
  const deadline = AbortSignal.timeout(timeoutMs);
  const signal = AbortSignal.any(request.signal ? [deadline, request.signal] : [deadline]);
  const started = performance.now();
  let status: number | undefined;
  try {
    const proxy = proxyOf(url, proxyEnv);
    const route = await routeTo({ url, listedBy }, TITLES[service], proxy !== undefined, options, signal);
    const [{ Agent }, tls] = url.protocol === 'https:' ? [https, tlsOptions(cloud)] : [http, {}];
    const agent = new Agent({ proxyEnv: { http_proxy: proxy, https_proxy: proxy }, timeout: timeoutMs });
    const response = await open(route.url, request, { agent, signal, ...tls, ...route.options });
    const body = await reserving(options, (reserve) => readJson(response, TITLES[service], reserve));
    status = response.statusCode ?? 0;
    // The caller holds a 401 during a new login, when its bytes are no longer reserved.
    return { service, status, headers: response.headers, body: status === 401 ? undefined : body };
  } catch (error) {
    request.signal?.throwIfAborted();
    if (error instanceof OpenStackError) throw error;
    if (deadline.aborted) throw unavailable(`${TITLES[service]} did not answer within ${timeoutMs / 1000} s`);
    throw unavailable(`${TITLES[service]} cannot be reached (${codeOf(error)})${hintFor(codeOf(error), cloud)}`);
  } finally {
    options.onRequest?.({ service, method, status, seconds: (performance.now() - started) / 1000 });
  }
}

async function routeTo(
  target: Target,
  title: string,
  isProxied: boolean,
  options: HostOptions,
  signal: AbortSignal,
): Promise<Route> {
  const { url } = target;
  const refusal = `${title}'s host ${url.host.slice(0, 260)} is not in allowedHosts`;
  const verdict = await judgeHost(target, options, signal).catch((error: unknown) => {
    // The proxy may know the name, but would dial an address that nobody has judged.
    if (isProxied && !signal.aborted)
      throw new HostNotAllowedError(`${refusal}, and cannot be resolved (${codeOf(error)})`);
    throw error;
  });
  if (verdict === 'refused') throw new HostNotAllowedError(refusal);
  return verdict === 'allowed by name' ? { url } : pinned(url, verdict, isProxied);
}

/** Gives back all that `work` reserved, however it ends. */
export async function reserving<T>(
  options: ConnectionOptions,
  work: (reserve: (bytes: number) => void) => Promise<T>,
): Promise<T> {
  let reserved = 0;
  try {
    return await work((bytes) => {
      options.reserve?.(bytes);
      reserved += bytes;
    });
  } finally {
    options.reserve?.(-reserved);
  }
}

/** The body of a successful reply. */
export function parse<T>(reply: Reply, schema: z.ZodType<T>): T {
  if (reply.status < 200 || reply.status > 299) throw unexpected(reply);
  const parsed = schema.safeParse(reply.body);
  if (!parsed.success) throw unavailable(`${TITLES[reply.service]}'s reply is not of the expected form`);
  return parsed.data;
}

export function unexpected({ service, status }: Reply): OpenStackError {
  const redirect = status >= 301 && status <= 308 ? ', a redirect, which is not followed' : '';
  return unavailable(`${TITLES[service]} answered ${status}${redirect}`);
}

function proxyOf(url: URL, env: NodeJS.ProcessEnv): string | undefined {
  try {
    return proxyFor(url, env)?.href;
  } catch {
    throw misconfigured('HTTPS_PROXY and HTTP_PROXY must be http or https URLs');
  }
}

function tlsOptions({ ca, clientCertificate, verify }: Cloud): Route['options'] {
  if (ca !== undefined && !/-----BEGIN [A-Z0-9 ]*CERTIFICATE-----/.test(ca)) {
    throw misconfigured('cacert holds no certificate in PEM');
  }
  try {
    return { ...trust({ ca, ...clientCertificate }), rejectUnauthorized: verify };
  } catch (error) {
    if (!clientCertificate) throw error;
    throw misconfigured(`cert and key are not a certificate and its unencrypted key, in PEM (${codeOf(error)})`);
  }
}

function hintFor(code: string, { ca }: Cloud): string {
  if (code.includes('CERTIFICATE_REQUIRED')) return ': it asks for a client certificate, which cert and key give';
  if (!/UNABLE_TO_|SELF_SIGNED/.test(code)) return '';
  return ca === undefined
    ? ': the system does not trust its certificate, and no file named cacert comes with clouds.yaml'
    : ': no authority in cacert has signed its certificate';
}

function open(
  url: URL,
  { method, headers, body }: Request,
  options: Route['options'] & { signal: AbortSignal },
): Promise<http.IncomingMessage> {
  return new Promise((resolve, reject) => {
    const outgoing = (url.protocol === 'https:' ? https : http).request(url, {
      ...options,
      method,
      headers: {
        Accept: 'application/json',
        'User-Agent': 'openstack-client-ts',
        ...(body && { 'Content-Type': 'application/json' }),
        ...headers,
        ...options.headers,
      },
    });
    // A request that still waits for a proxy's tunnel does not report its own abortion.
    options.signal.addEventListener('abort', () => reject(new Error('aborted')), { once: true });
    outgoing.on('response', resolve).on('error', reject);
    outgoing.end(body && JSON.stringify(body));
  });
}

async function readJson(
  response: AsyncIterable<Buffer>,
  title: string,
  reserve: (bytes: number) => void,
): Promise<unknown> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  let objects = 0;
  for await (const chunk of response) {
    bytes += chunk.length;
    objects += chunk.toString('latin1').match(/[{[]/g)?.length ?? 0;
    if (bytes > MAX_REPLY_BYTES) throw unavailable(`${title}'s reply is larger than ${MAX_REPLY_BYTES / 2 ** 20} MiB`);
    if (objects > MAX_REPLY_OBJECTS) throw unavailable(`${title}'s reply holds over ${MAX_REPLY_OBJECTS} objects`);
    reserve(chunk.length);
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    return undefined;
  }
}
