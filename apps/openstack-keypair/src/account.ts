// A KeyPair's credentials, and what Nova shows to them.
import { hash, isProblem, waiting, type Context, type Problem, type Source } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import {
  HostNotAllowedError,
  OpenStackError,
  type Compute,
  type Identity,
  type Keypair,
  type Server,
} from 'openstack-client-ts';
import type { Status } from './api.ts';
import { keyOf, type Clouds, type Connection, type Settings, type TenantCredentials } from './clouds.ts';
import { accessOf, isListed, notListed, readyOf, type Referrer } from './default-user.ts';
import { LoginRefusedError } from './logins.ts';
import { furthest, type RefusedLogins } from './refused-logins.ts';
import { credentialsName, refusedWith, type Summary } from './summary.ts';
import { DEFAULT_HOSTS } from './tenant-hosts.ts';

/** The part of a listing that says whose it is. No keypair has this name. */
const IDENTITY = '';

interface Listing extends Identity {
  readonly keypairs: readonly Keypair[];
  readonly overridden?: Connection['overridden'];
}

export interface Nova extends Identity {
  /** Wakes the plan for this keypair alone. */
  named(name: string): Keypair | undefined;
  /** Wakes the plan for every keypair of the user, so no plan at rest asks for it. */
  all(): readonly Keypair[];
  /** Whether another KeyPair names these very credentials, and may use them. */
  isReachedBy(other: Summary): boolean;
}

export interface Account {
  /** How messages name the credentials. */
  readonly title: string;
  readonly keypairs: Source<Listing>;
  /** Apart from the keypairs, since it can run to many pages and no import or deletion needs it. */
  readonly servers: Source<readonly Server[]>;
  connect(): Promise<Compute>;
}

export interface View {
  readonly account: Account;
  readonly nova: Nova;
  /** The KeyPair may touch no keypair but the one in its status. */
  readonly onlyRecorded: boolean;
}

/** Why Nova shows nothing. */
export interface Failure {
  readonly problem: Problem;
  readonly status?: Partial<Status>;
}

export function look(keyPair: Referrer, context: Context, clouds: Clouds): View | Failure {
  const access = accessOf(keyPair, clouds.settings);
  if (access === 'none') return { problem: notListed(keyPair) };
  const tenant = tenantOf(keyPair, context);
  if (tenant && isProblem(tenant)) return { problem: tenant };
  const account = accountOf(tenant, storedRefusals(keyPair, context, clouds.settings), clouds);
  const seen = context.observe(account.keypairs, IDENTITY);
  if ('error' in seen)
    return { problem: problemOf(seen.error, account), status: noteRefusal(seen.error, keyPair, tenant) };
  const { keypairs, overridden, ...identity } = seen.value;
  const doubt = userInDoubt(keyPair, identity, overridden, account);
  if (doubt) return { problem: doubt };
  const onlyRecorded = access === 'recorded keypair';
  if (onlyRecorded && identity.userId !== keyPair.status?.id) return { problem: notListed(keyPair) };
  const observing = (part?: string): readonly Keypair[] => {
    context.observe(account.keypairs, part);
    return keypairs;
  };
  const credentials = credentialsName(keyPair, keyPair.spec.cloudCredentialsRef);
  const nova: Nova = {
    ...identity,
    named: (name) => observing(name).find((keypair) => keypair.name === name),
    all: () => observing(),
    isReachedBy: (other) => other.credentials === credentials && (!!tenant || isListed(other, clouds.settings)),
  };
  return { account, onlyRecorded, nova };
}

/**
 * Before 0.3.0 a domain inside `auth` won, so the same file may now log in as a namesake in another domain. Following it
 * would leave the keypair behind with the first user.
 */
function userInDoubt(
  { status }: Referrer,
  { userId }: Identity,
  overridden: Listing['overridden'],
  { title }: Account,
): Problem | undefined {
  const domains = overridden?.filter((name) => name.includes('domain')).join(', ');
  if (!domains || !status?.id || status.id === userId) return undefined;
  const message = `${title} has two values for ${domains}. The one outside auth wins, and leads to another user than ${status.id}, who has the keypair. Remove the wrong one`;
  return waiting('AuthenticationFailed', message);
}

/** A new KeyPair may be the first that a new process plans, so it goes by the records of others with its credentials. */
function storedRefusals(keyPair: Referrer, context: Context, settings: Settings): RefusedLogins[] {
  const { cloudCredentialsRef: ref } = keyPair.spec;
  if (keyPair.status?.refusedLogins) return [keyPair.status.refusedLogins];
  if (readyOf(keyPair)?.status === 'True') return [];
  return refusedWith(credentialsName(keyPair, ref), context)
    .filter((other) => ref !== undefined || settings.trustStatus || isListed(other, settings))
    .flatMap(({ refusedLogins }) => refusedLogins ?? []);
}

/** Any other error leaves the record as it is, since Keystone goes on counting. */
function noteRefusal(error: Error, { status }: Referrer, tenant: TenantCredentials | undefined): Partial<Status> {
  if (!(error instanceof LoginRefusedError)) return {};
  // Secrets of equal content share a poll, so the error may bear the stamp of another.
  return { refusedLogins: furthest(status?.refusedLogins, { ...error.record, ...tenant?.stamp }) };
}

const REASONS: Partial<Record<OpenStackError['kind'], string>> = {
  'not-configured': 'CredentialsNotFound',
  misconfigured: 'AuthenticationFailed',
  unauthorized: 'AuthenticationFailed',
  quota: 'QuotaExceeded',
};

/** Only the client's own messages are known to hold no secret and no text of a reply. */
export function problemOf(error: Error, { title }: Account): Problem {
  if (!(error instanceof OpenStackError)) return waiting('CloudUnavailable', `${title}: the request did not finish`);
  const remedy =
    error instanceof HostNotAllowedError
      ? `. An administrator can add it to the chart value openstack.allowedHosts, beside its defaults ${DEFAULT_HOSTS.join(' and ')}`
      : '';
  return waiting(REASONS[error.kind] ?? 'CloudUnavailable', `${title}: ${error.message}${remedy}`);
}

/** Undefined for the default credentials. */
function tenantOf({ metadata, spec }: Referrer, context: Context): TenantCredentials | Problem | undefined {
  if (!spec.cloudCredentialsRef) return undefined;
  const { namespace = '' } = metadata;
  const { secretName, cloudName } = spec.cloudCredentialsRef;
  const notFound = (message: string): Problem =>
    waiting('CredentialsNotFound', message, { kind: Secret.kind, name: secretName });
  const secret = context.get(Secret, secretName);
  if (!secret) return notFound(`Secret ${secretName} does not exist`);
  const { data: files = {} } = secret;
  if (!('clouds.yaml' in files)) return notFound(`Secret ${secretName} has no key clouds.yaml`);
  const digest = hash(files);
  // Without the uid, whoever reads the status could test guesses of the password.
  const stamp = { credentials: hash([secret.metadata.uid, digest, cloudName]) };
  return { namespace, secretName, cloudName, files, digest, stamp };
}

function accountOf(tenant: TenantCredentials | undefined, refusals: readonly RefusedLogins[], clouds: Clouds): Account {
  const id = keyOf(tenant);
  const everyMs = clouds.settings.pollSeconds * 1000;
  const connect = (): Promise<Connection> => clouds.connect(tenant, refusals);
  return {
    title: tenant ? `Cloud ${tenant.cloudName} of Secret ${tenant.secretName}` : 'The default cloud',
    connect: async () => (await connect()).compute,
    keypairs: {
      key: `keypairs ${id}`,
      everyMs,
      offline: { userId: 'offline', region: undefined, keypairs: [] },
      async fetch(signal) {
        const { compute, keep, overridden } = await connect();
        const keypairs = keep('keypairs', await compute.listKeypairs(signal));
        return { ...(await compute.identity()), keypairs, ...(overridden && { overridden }) };
      },
      reset: (value) => clouds.retry(tenant, value),
      parts: ({ keypairs, ...identity }) =>
        new Map<string, unknown>(Map.groupBy(keypairs, ({ name }) => name)).set(IDENTITY, identity),
    },
    servers: {
      key: `servers ${id}`,
      everyMs,
      offline: [],
      async fetch(signal) {
        const { compute, keep } = await connect();
        const servers = await compute.listServers(signal);
        return keep(
          'servers',
          servers.filter(({ keyName }) => keyName !== undefined),
        );
      },
      parts: (servers) => Map.groupBy(servers, ({ keyName = '' }) => keyName),
    },
  };
}
