// The logins that routers accept. The image builds its SASL database from the users Secret at start.
import { randomInt } from 'node:crypto';
import { reconciling, secretData, timestamp, type Applied, type Context, type Problem } from '@flotilla/runtime';
import { ConfigMap, Secret, type EnvVar } from '@flotilla/runtime/kinds';
import type { Status } from './api.ts';
import type { Mesh } from './mesh.ts';
import { ISSUED_FOR, secretInUse, summaryOf } from './secrets.ts';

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
  readonly awaited?: Status['awaitedUsers'];
}

export function logins(mesh: Mesh, last: Status | undefined, context: Context): Logins {
  const { users, labels } = mesh;
  if (!users) return { children: [], problems: [] };
  // Routers of the former program may still be running, so its file stays.
  const files = { 'qdrouterd.conf': CONFIG, ...(mesh.router === 'skupper-router' && { 'skrouterd.conf': CONFIG }) };
  const config: Applied = {
    apply: ConfigMap.of({ metadata: { name: saslConfigName(mesh), labels }, data: files }),
    foreign: 'use',
  };

  const stored = context.peek(Secret, users);
  const awaited = stored || !mesh.spec.users ? undefined : awaitedSince(users, last, context);
  if (awaited && !context.passed(new Date(Date.parse(awaited.since) + DELIVERY_MS))) {
    const message = `Waiting for Secret ${users}. If it does not exist after ${DELIVERY_MS / 1000} seconds, it is generated`;
    return { children: [config], problems: [reconciling('AwaitingUsers', message)], awaited };
  }
  const data = stored ? undefined : secretData({ guest: context.once('guest', newPassword) });
  const isIssued = stored?.metadata.labels?.[ISSUED_FOR] !== undefined;
  const secret: Applied = {
    apply: Secret.of({ metadata: { name: users, labels }, data }),
    initial: ['data'],
    foreign: 'use',
    generated: true,
    heldBy: isIssued ? [secretInUse(users, 'a certificate', 'logins')] : [],
  };
  return { children: [secret, config], problems: [], awaited };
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
