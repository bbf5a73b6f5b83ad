// The operator's connections to OpenStack: one for each set of credentials, however many KeyPairs use it.
import { hash } from '@flotilla/runtime';
import { Compute, loadCloud, parseCloud, type Cloud, type ConnectionOptions } from 'openstack-client-ts';
import { sharesOf, type Share } from './budget.ts';
import { LoginBackOff, stampOfDefault } from './logins.ts';
import { Recent } from './recent.ts';
import type { RefusedLogins, Stamp } from './refused-logins.ts';
import { tenantHosts } from './tenant-hosts.ts';

export interface Settings {
  readonly pollSeconds: number;
  readonly defaultCredentialsNamespaces: readonly string[];
  readonly trustStatus: boolean;
  readonly allowedHosts: readonly string[];
}

interface Options extends Pick<ConnectionOptions, 'onRequest'> {
  /** The bytes that tenants' clouds may take together. */
  readonly memory?: number;
  readonly now?: () => number;
}

export interface TenantCredentials {
  readonly namespace: string;
  readonly secretName: string;
  readonly cloudName: string;
  /** The Secret's data, in base64. */
  readonly files: Readonly<Record<string, string>>;
  /** Of `files`. */
  readonly digest: string;
  readonly stamp: Stamp;
}

export interface Connection {
  readonly compute: Compute;
  readonly overridden: Cloud['overridden'];
  /** Counts a list that stays in memory until the next of that name. Throws if it does not fit. */
  readonly keep: <T>(name: string, list: readonly T[]) => readonly T[];
}

interface Entry extends Connection {
  /** A digest of what is sent to Keystone, which clouds of several Secrets and regions may have in common. */
  readonly login: string;
  readonly backOff: LoginBackOff;
  readonly stamp: Stamp;
  readonly share: Share | undefined;
}

/** Beyond a poll, so that a slow one does not cost a token. */
const IDLE_MS = 10 * 60_000;
/** What an object, its strings and its place in an index take beside their text. */
const ITEM_BYTES = 256;
const CONNECTION_BYTES = 8192;

export class Clouds {
  readonly settings: Settings;
  readonly #onRequest: ConnectionOptions['onRequest'];
  readonly #now: () => number;
  readonly #reading: (namespace: string) => Share;
  readonly #kept: (namespace: string) => Share;
  readonly #connections: Recent<Entry>;
  readonly #backOffs: Recent<LoginBackOff>;
  /** For each cloud of each Secret, the digest of its newest content. */
  readonly #contents: Recent<string>;
  /** Credentials that have been used. A poll that two Secrets shared may go on with those of one that has changed since. */
  readonly #used = new WeakSet<TenantCredentials>();
  /** Requests to retry that the next connection takes up. */
  readonly #retries = new Map<string, string>();

  constructor(settings: Settings, { onRequest, memory, now = (): number => Date.now() }: Options = {}) {
    this.settings = settings;
    this.#onRequest = onRequest;
    this.#now = now;
    this.#reading = sharesOf('replies', memory);
    this.#kept = sharesOf('settings, keypairs and servers', memory);
    const idleMs = settings.pollSeconds * 1000 + IDLE_MS;
    this.#connections = new Recent(idleMs, now, ({ share }) => share?.close());
    this.#backOffs = new Recent(idleMs, now);
    this.#contents = new Recent(idleMs, now);
  }

  /** Without a tenant's credentials, by the default ones as they are on disk at this moment. */
  async connect(tenant: TenantCredentials | undefined, stored: readonly RefusedLogins[] = []): Promise<Connection> {
    const cause = this.#retries.get(keyOf(tenant));
    this.#retries.delete(keyOf(tenant));
    const { digest, entry } = tenant ? await this.#ofTenant(tenant) : await this.#ofDefault();
    for (const record of stored) entry.backOff.resume(record, tenant?.stamp ?? entry.stamp);
    if (this.#hasChanged(tenant, digest)) entry.backOff.retry(digest);
    if (cause !== undefined) entry.backOff.retry(cause);
    this.#backOffs.set(entry.login, entry.backOff);
    return entry;
  }

  /** Lets the next login with these credentials through, although Keystone refused the last. */
  retry(tenant: TenantCredentials | undefined, cause: string): void {
    this.#retries.set(keyOf(tenant), cause);
  }

  #hasChanged(tenant: TenantCredentials | undefined, digest: string): boolean {
    const place = tenant ? `${tenant.namespace}/${tenant.secretName}/${tenant.cloudName}` : '';
    const before = this.#contents.get(place);
    if (tenant && this.#used.has(tenant)) return false;
    if (tenant) this.#used.add(tenant);
    this.#contents.set(place, digest);
    return before !== undefined && before !== digest;
  }

  async #ofDefault(): Promise<{ digest: string; entry: Entry }> {
    const cloud = await loadCloud();
    const digest = hash(cloud);
    const stamp = await stampOfDefault(cloud);
    return { digest, entry: this.#connections.use(digest, () => this.#open(cloud, stamp)) };
  }

  async #ofTenant(tenant: TenantCredentials): Promise<{ digest: string; entry: Entry }> {
    const { digest, namespace, stamp } = tenant;
    const key = keyOf(tenant);
    const known = this.#connections.get(key);
    if (known) return { digest, entry: known };
    const cloud = await tenantCloud(tenant);
    return { digest, entry: this.#connections.use(key, () => this.#open(cloud, stamp, namespace)) };
  }

  /** The default cloud, which has no namespace, is the administrator's: it may be any host, and has no budget. */
  #open(cloud: Cloud, stamp: Stamp, namespace?: string): Entry {
    const [reading, share] = namespace === undefined ? [] : [this.#reading(namespace), this.#kept(namespace)];
    share?.add(CONNECTION_BYTES + JSON.stringify(cloud).length);
    const login = hash([cloud.authUrl, cloud.credentials]);
    const backOff = this.#backOffs.use(login, () => new LoginBackOff(cloud.credentials, this.#now));
    const compute = new Compute(cloud, {
      ...(namespace !== undefined && tenantHosts(this.settings.allowedHosts)),
      onRequest: this.#onRequest,
      aroundLogin: (logIn) => backOff.attempt(logIn, stamp),
      reserve: (bytes) => reading?.add(bytes),
    });
    const sizes = new Map<string, number>();
    const keep = <T>(name: string, list: readonly T[]): readonly T[] => {
      share?.add(-(sizes.get(name) ?? 0));
      sizes.delete(name);
      // A character takes up to two bytes.
      const bytes = 2 * JSON.stringify(list).length + ITEM_BYTES * list.length;
      share?.add(bytes);
      sizes.set(name, bytes);
      return list;
    };
    return { compute, overridden: cloud.overridden, keep, login, backOff, stamp, share };
  }
}

/** Equal for Secrets of equal content, so that they share a token and a poll. */
export function keyOf(tenant: TenantCredentials | undefined): string {
  return tenant ? `${tenant.digest} ${tenant.cloudName}` : 'default';
}

async function tenantCloud({ files, cloudName }: TenantCredentials): Promise<Cloud> {
  const file = (name: string): Buffer | undefined =>
    Object.hasOwn(files, name) ? Buffer.from(files[name] ?? '', 'base64') : undefined;
  // The copy lets go of the whole file's text, which each string that was cut from it would keep in memory.
  return structuredClone(await parseCloud(file('clouds.yaml') ?? '', cloudName, file));
}
