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
import { keyOf, type Clouds, type TenantCredentials } from './clouds.ts';
import { accessOf, notListed, type Referrer } from './default-user.ts';
import { DEFAULT_HOSTS } from './tenant-hosts.ts';

/** The part of a listing that says whose it is. No keypair has this name. */
const IDENTITY = '';

interface Listing extends Identity {
  readonly keypairs: readonly Keypair[];
}

export interface Nova extends Identity {
  /** Wakes the plan for this keypair alone. */
  named(name: string): Keypair | undefined;
  /** Wakes the plan for every keypair of the user, so no plan at rest asks for it. */
  all(): readonly Keypair[];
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

export function look(keyPair: Referrer, context: Context, clouds: Clouds): View | Problem {
  const access = accessOf(keyPair, clouds.settings);
  if (access === 'none') return notListed(keyPair);
  const account = accountOf(keyPair, context, clouds);
  if (isProblem(account)) return account;
  const seen = context.observe(account.keypairs, IDENTITY);
  if ('error' in seen) return problemOf(seen.error, account);
  const { keypairs, ...identity } = seen.value;
  const onlyRecorded = access === 'recorded keypair';
  if (onlyRecorded && identity.userId !== keyPair.status?.id) return notListed(keyPair);
  const observing = (part?: string): readonly Keypair[] => {
    context.observe(account.keypairs, part);
    return keypairs;
  };
  const named = (name: string): Keypair | undefined => observing(name).find((keypair) => keypair.name === name);
  return { account, onlyRecorded, nova: { ...identity, named, all: () => observing() } };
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

function accountOf({ metadata, spec }: Referrer, context: Context, clouds: Clouds): Account | Problem {
  const notFound = (message: string): Problem => waiting('CredentialsNotFound', message);
  const { namespace = '' } = metadata;
  if (!spec.cloudCredentialsRef) return account('The default cloud', undefined, clouds);
  const { secretName, cloudName } = spec.cloudCredentialsRef;
  const secret = context.get(Secret, secretName);
  if (!secret) return notFound(`Secret ${secretName} does not exist`);
  const { data: files = {} } = secret;
  if (!('clouds.yaml' in files)) return notFound(`Secret ${secretName} has no key clouds.yaml`);
  const tenant = { namespace, secretName, cloudName, files, digest: hash(files) };
  return account(`Cloud ${cloudName} of Secret ${secretName}`, tenant, clouds);
}

function account(title: string, tenant: TenantCredentials | undefined, clouds: Clouds): Account {
  const id = keyOf(tenant);
  const everyMs = clouds.settings.pollSeconds * 1000;
  return {
    title,
    connect: async () => (await clouds.connect(tenant)).compute,
    keypairs: {
      key: `keypairs ${id}`,
      everyMs,
      offline: { userId: 'offline', region: undefined, keypairs: [] },
      async fetch(signal) {
        const { compute, keep } = await clouds.connect(tenant);
        const keypairs = keep('keypairs', await compute.listKeypairs(signal));
        return { ...(await compute.identity()), keypairs };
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
        const { compute, keep } = await clouds.connect(tenant);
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
