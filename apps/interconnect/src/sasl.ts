// The logins that routers accept. The image builds its SASL database from the users Secret at start.
import { randomInt } from 'node:crypto';
import { reconciling, secretData, timestamp, type Applied, type Context, type Problem } from '@flotilla/runtime';
import { ConfigMap, Secret, type EnvVar } from '@flotilla/runtime/kinds';
import type { Status } from './api.ts';
import type { Mesh } from './mesh.ts';
import { referencesOf } from './references.ts';
import { ISSUED_FOR, secretInUse, secretMissing, summaryOf } from './secrets.ts';
import { storedWorkloads } from './workload.ts';

export const USERS_FOLDER = '/etc/qpid-dispatch/sasl-users';
const DATABASE = '/tmp/qdrouterd.sasldb';
const CONFIG = `pwcheck_method: auxprop\nauxprop_plugin: sasldb\nsasldb_path: ${DATABASE}\n`;
/** How long a Secret that the spec names may be on its way from a secret manager. */
const DELIVERY_MS = 15_000;
const ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';

export const saslConfigName = ({ name }: Mesh): string => `${name}-sasl-config`;

interface Logins {
  readonly children: readonly Applied[];
  readonly problems: readonly Problem[];
  readonly status: Pick<Status, 'awaitedUsers' | 'providedUsers'>;
}

const NO_STATUS = { awaitedUsers: undefined, providedUsers: undefined };

export function logins(mesh: Mesh, last: Status | undefined, context: Context): Logins {
  const { users, labels } = mesh;
  if (!users) return { children: [], problems: [], status: NO_STATUS };
  // Routers of the former program may still be running, so its file stays.
  const files = { 'qdrouterd.conf': CONFIG, ...(mesh.router === 'skupper-router' && { 'skrouterd.conf': CONFIG }) };
  const config: Applied = {
    apply: ConfigMap.of({ metadata: { name: saslConfigName(mesh), labels }, data: files }),
    foreign: 'use',
  };
  const { children, ...rest } = usersSecret(mesh, users, last, context);
  return { children: [...children, config], ...rest };
}

function usersSecret(mesh: Mesh, name: string, last: Status | undefined, context: Context): Logins {
  const stored = context.peek(Secret, name);
  const secret = (): Applied[] => [passwordSecret(mesh, name, 'guest', context)];
  if (!mesh.spec.users) return { children: secret(), problems: [], status: NO_STATUS };
  if (stored) {
    const providedUsers = context.owns(stored) ? undefined : name;
    return { children: secret(), problems: [], status: { ...NO_STATUS, providedUsers } };
  }

  // A generated login in place of the real ones would lock every client out.
  if (last?.providedUsers === name || isNewlyNamed(mesh, name, context)) {
    const status = { ...NO_STATUS, providedUsers: last?.providedUsers };
    return { children: [], problems: [secretMissing(name)], status };
  }
  const awaitedUsers = awaitedSince(name, last, context);
  const status = { ...NO_STATUS, awaitedUsers };
  if (context.passed(new Date(Date.parse(awaitedUsers.since) + DELIVERY_MS))) {
    return { children: secret(), problems: [], status };
  }
  const message = `Waiting for Secret ${name}. If it does not exist after ${DELIVERY_MS / 1000} seconds, it is generated`;
  return { children: [], problems: [reconciling('AwaitingUsers', message)], status };
}

function isNewlyNamed(mesh: Mesh, secret: string, context: Context): boolean {
  const stored = storedWorkloads(mesh, context);
  const mounted = stored.flatMap(({ spec }) => referencesOf(spec?.template));
  return stored.length > 0 && !mounted.some(({ kind, name }) => kind === Secret.kind && name === secret);
}

/** Made with one login if it is missing, and then left as it is. */
export function passwordSecret({ labels }: Mesh, name: string, user: string, context: Context): Applied {
  const stored = context.peek(Secret, name);
  const data = stored ? undefined : secretData({ [user]: context.once(user, newPassword) });
  const isIssued = stored?.metadata.labels?.[ISSUED_FOR] !== undefined;
  return {
    apply: Secret.of({ metadata: { name, labels }, data }),
    initial: ['data'],
    foreign: 'use',
    generated: true,
    heldBy: isIssued ? [secretInUse(name, 'a certificate', 'logins')] : [],
  };
}

function awaitedSince(name: string, last: Status | undefined, context: Context): NonNullable<Status['awaitedUsers']> {
  const before = last?.awaitedUsers;
  return before?.name === name && Date.parse(before.since) <= context.now.getTime()
    ? before
    : { name, since: timestamp(context.now) };
}

export const unusableLogin = ({ users }: Mesh, context: Context): string | undefined =>
  users && summaryOf(users, context)?.unusableLogin;

export function saslEnv({ users }: Mesh): EnvVar[] {
  if (!users) return [];
  return [
    { name: 'QDROUTERD_AUTO_CREATE_SASLDB_SOURCE', value: `${USERS_FOLDER}/` },
    { name: 'QDROUTERD_AUTO_CREATE_SASLDB_PATH', value: DATABASE },
  ];
}

function newPassword(): string {
  return Array.from({ length: 32 }, () => ALPHABET.charAt(randomInt(ALPHABET.length))).join('');
}
