import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parseJson } from '@flotilla/json';
import { parseProxy, type Environment } from '@flotilla/net';
import type * as z from 'zod';
import { proxyOf, type ClusterConfig } from './cluster-config.ts';
import { basic, bearer, rereadCredentials, type CredentialSource, type Credentials } from './credentials.ts';
import { asError } from './errors.ts';
import { impersonationHeaders, type Impersonation } from './impersonation.ts';
import { checked, Cluster, Context, File, User, type Entry } from './kubeconfig-schema.ts';
import { pluginCredentials, type LoginOptions } from './login-plugin.ts';

const MAX_FILE_BYTES = 16 * 2 ** 20;

export interface KubeconfigOptions {
  readonly context?: string;
  readonly impersonate?: Impersonation;
  readonly login?: LoginOptions;
}

/**
 * Merges as kubectl does: the first file to set the current context, or to define a name, wins. Undefined if no context
 * is selected. `namespace` is for a context that names none.
 */
export async function fromKubeconfig(
  paths: readonly string[],
  options: KubeconfigOptions,
  env: Environment,
  namespace: string,
): Promise<ClusterConfig | undefined> {
  const files = await Promise.all(paths.map(parseFile));
  function named<T extends z.ZodType<object>>(schema: T, type: 'context' | 'cluster' | 'user', name: string): Entry<T> {
    for (const file of files) {
      const entry = file[`${type}s`]?.find((item) => item.name === name);
      if (entry) return checked(schema, entry[type], `kubeconfig ${type} "${name}"`, file.directory);
    }
    throw new Error(
      `there is no ${type} "${name}"${paths.length > 0 ? ` in ${paths.join(', ')}` : ', as there is no kubeconfig'}`,
    );
  }

  const contextName = [options.context, ...files.map((file) => file['current-context'])].find(Boolean);
  if (!contextName) return undefined;
  const context = named(Context, 'context', contextName);
  const cluster = named(Cluster, 'cluster', context.cluster);
  const target = endpoint(cluster, env);
  const anonymous = checked(User, {}, 'the anonymous user', '.');
  const user = context.user === undefined ? anonymous : named(User, 'user', context.user);
  return {
    ...target,
    namespace: context.namespace ?? namespace,
    // Like kubectl, send no credential in the clear.
    credentials: credentialsOf(
      target.server.startsWith('https:') ? user : anonymous,
      cluster,
      target.ca?.(),
      options.login,
    ),
    headers: impersonationHeaders(user, options.impersonate),
  };
}

export function readFile(path: string, what: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new Error(`cannot read ${what}: ${asError(error).message}`, { cause: error });
  }
}

async function parseFile(file: string): Promise<Entry<typeof File>> {
  const bytes = readFile(file, 'the kubeconfig');
  // JSON spares a process the memory of the YAML parser.
  let value = parseJson(bytes.toString());
  if (value === undefined) {
    const { readYaml } = await import('@flotilla/yaml');
    const [first] = readYaml(bytes, { file, scalars: 'kubectl', maxBytes: MAX_FILE_BYTES });
    value = first?.value;
  }
  return checked(File, value, file, dirname(resolve(file)));
}

function endpoint(cluster: Entry<typeof Cluster>, env: Environment): Omit<ClusterConfig, 'namespace' | 'credentials'> {
  const { where, 'proxy-url': proxyUrl } = cluster;
  const server = URL.parse(cluster.server.includes('://') ? cluster.server : `https://${cluster.server}`);
  if (!server || !/^https?:$/.test(server.protocol)) throw new Error(`${where}: server must be an https or http URL`);
  const ca = (): string | undefined => pemOf(cluster, 'certificate-authority');
  const insecure = cluster['insecure-skip-tls-verify'] === true;
  if (ca() !== undefined && insecure)
    throw new Error(`${where}: insecure-skip-tls-verify and a certificate authority exclude each other`);
  return {
    server: server.origin + server.pathname.replace(/\/+$/, ''),
    ca,
    insecure,
    serverName: cluster['tls-server-name'],
    proxy: proxyUrl === undefined ? proxyOf(server, env) : parseProxy(proxyUrl, `proxy-url of ${where}`),
  };
}

function credentialsOf(
  user: Entry<typeof User>,
  cluster: Entry<typeof Cluster>,
  ca: string | undefined,
  login: LoginOptions = {},
): CredentialSource {
  const { authorization, cert } = storedCredentials(user);
  if (!user.exec || authorization !== undefined || cert !== undefined)
    return rereadCredentials(() => storedCredentials(user));
  return pluginCredentials(user.exec, user.directory, cluster, ca, login);
}

function storedCredentials(user: Entry<typeof User>): Credentials {
  const { where, directory, tokenFile, username, password = '' } = user;
  const cert = pemOf(user, 'client-certificate');
  const key = pemOf(user, 'client-key');
  if ((cert === undefined) !== (key === undefined))
    throw new Error(`${where}: a client certificate and its key must be given together`);
  // An OIDC token is not renewed: that could use up the refresh token that kubectl has stored.
  const token = tokenFile
    ? readFile(resolve(directory, tokenFile), `tokenFile of ${where}`).toString()
    : (user.token ?? user['auth-provider']?.config['id-token']);
  if (token !== undefined) return { cert, key, authorization: bearer(token, `the token of ${where}`) };
  return { cert, key, authorization: username && basic(username, password) };
}

/** PEM from `<key>-data`, or else from the file that `key` names. */
function pemOf(
  entry: Entry<typeof Cluster> | Entry<typeof User>,
  key: 'certificate-authority' | 'client-certificate' | 'client-key',
): string | undefined {
  const fields: Partial<Record<typeof key | `${typeof key}-data`, string>> = entry;
  const [data, path] = [fields[`${key}-data`], fields[key]];
  const fromFile = (): Buffer | undefined =>
    path ? readFile(resolve(entry.directory, path), `${key} of ${entry.where}`) : undefined;
  const pem = (data ? Buffer.from(data, 'base64') : fromFile())?.toString();
  if (pem === undefined || pem.includes('-----BEGIN ')) return pem;
  throw new Error(`${entry.where}: ${data ? `${key}-data is not PEM in base64` : `${key} is not a PEM file`}`);
}
