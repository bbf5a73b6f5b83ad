// The logins that routers accept. The image builds its SASL database from the users Secret at start.
import { randomInt } from 'node:crypto';
import { secretData, type Applied, type Context } from '@flotilla/runtime';
import { ConfigMap, Secret, type EnvVar } from '@flotilla/runtime/kinds';
import type { Mesh } from './mesh.ts';

export const USERS_FOLDER = '/etc/qpid-dispatch/sasl-users';
const DATABASE = '/tmp/qdrouterd.sasldb';
const CONFIG = `pwcheck_method: auxprop\nauxprop_plugin: sasldb\nsasldb_path: ${DATABASE}\n`;
const ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';

export const saslConfigName = ({ name }: Mesh): string => `${name}-sasl-config`;

export function logins(mesh: Mesh, context: Context): Applied[] {
  const { users, labels } = mesh;
  if (!users) return [];
  const data = context.get(Secret, users) ? undefined : secretData({ guest: context.once('guest', newPassword) });
  // Routers of the former program may still be running, so its file stays.
  const files = { 'qdrouterd.conf': CONFIG, ...(mesh.router === 'skupper-router' && { 'skrouterd.conf': CONFIG }) };
  return [
    { apply: Secret.of({ metadata: { name: users, labels }, data }), initial: ['data'], foreign: 'use' },
    {
      apply: ConfigMap.of({ metadata: { name: saslConfigName(mesh), labels }, data: files }),
      foreign: 'use',
    },
  ];
}

export function saslEnv({ users }: Mesh): EnvVar[] {
  if (!users) return [];
  return [
    { name: 'QDROUTERD_AUTO_CREATE_SASLDB_SOURCE', value: `${USERS_FOLDER}/` },
    { name: 'QDROUTERD_AUTO_CREATE_SASLDB_PATH', value: DATABASE },
  ];
}

function newPassword(): Promise<string> {
  return Promise.resolve(Array.from({ length: 32 }, () => ALPHABET.charAt(randomInt(ALPHABET.length))).join(''));
}
