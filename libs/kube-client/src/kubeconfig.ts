import { dirname, resolve } from 'node:path';
import { parseJson } from '@flotilla/json';
import type { ClusterConfig, Environment } from './cluster-config.ts';
import { basic, bearer, rereadCredentials, type CredentialSource, type Credentials } from './credentials.ts';
import { execCredentials } from './exec-plugin.ts';
import { parseProxy, proxyFor } from './proxy.ts';
import { readText, Section } from './section.ts';

/** Merges as kubectl does: the first file to set the current context, or to define a name, wins. */
export async function fromKubeconfig(
  paths: readonly string[],
  wantedContext: string | undefined,
  env: Environment,
): Promise<ClusterConfig> {
  const files = await Promise.all(paths.map(parseFile));
  const named = (type: string, name: string): Section => {
    const entry = files.flatMap((file) => file.sections(`${type}s`)).find((item) => item.text('name') === name);
    if (!entry) throw new Error(`there is no ${type} "${name}" in ${paths.join(', ')}`);
    return entry.section(type, `kubeconfig ${type} "${name}"`);
  };

  const contextName = [wantedContext, ...files.map((file) => file.text('current-context'))].find(Boolean);
  if (!contextName) throw new Error(`no current-context is set in ${paths.join(', ')}`);
  const context = named('context', contextName);
  const cluster = named('cluster', context.required('cluster'));
  const userName = context.text('user');
  const user = userName === undefined ? new Section({}, 'the anonymous user', '.') : named('user', userName);
  return {
    ...endpoint(cluster, env),
    namespace: context.text('namespace') ?? 'default',
    credentials: credentialsOf(user, cluster, env),
    headers: impersonation(user),
  };
}

async function parseFile(path: string): Promise<Section> {
  const text = readText(path, 'the kubeconfig');
  return new Section(parseJson(text) ?? (await parseYaml(text, path)), path, dirname(resolve(path)));
}

async function parseYaml(text: string, path: string): Promise<unknown> {
  const { parseDocument } = await import('yaml');
  const document = parseDocument(text, { merge: true, logLevel: 'silent' });
  // The parser's own messages quote the source, which holds credentials.
  const [error] = document.errors;
  if (error) throw new Error(`${path} is not valid YAML: ${error.code} at line ${error.linePos?.[0].line ?? 1}`);
  try {
    return document.toJS();
  } catch {
    throw new Error(`${path} is not valid YAML: an alias is undefined or expands too far`);
  }
}

function endpoint(cluster: Section, env: Environment): Omit<ClusterConfig, 'namespace' | 'credentials'> {
  const address = cluster.required('server');
  const server = URL.parse(address.includes('://') ? address : `https://${address}`);
  if (server?.protocol !== 'https:') throw cluster.problem('server must be an https URL');
  const ca = (): string | undefined => cluster.pem('certificate-authority');
  const insecure = cluster.flag('insecure-skip-tls-verify');
  if (ca() !== undefined && insecure) {
    throw cluster.problem('insecure-skip-tls-verify and a certificate authority exclude each other');
  }
  const proxyUrl = cluster.text('proxy-url');
  return {
    server: server.origin + server.pathname.replace(/\/+$/, ''),
    ca,
    insecure,
    serverName: cluster.text('tls-server-name'),
    proxy: proxyUrl === undefined ? proxyFor(server, env) : parseProxy(proxyUrl, `proxy-url of ${cluster.where}`),
  };
}

function credentialsOf(user: Section, cluster: Section, env: Environment): CredentialSource {
  if (user.raw('auth-provider') !== undefined) {
    throw user.problem('auth-provider is not supported; use an exec plugin, a token or a client certificate');
  }
  const { authorization, cert } = storedCredentials(user);
  const needsPlugin = user.raw('exec') !== undefined && authorization === undefined && cert === undefined;
  return needsPlugin
    ? execCredentials(user.section('exec'), cluster, env)
    : rereadCredentials(() => storedCredentials(user));
}

function storedCredentials(user: Section): Credentials {
  const cert = user.pem('client-certificate');
  const key = user.pem('client-key');
  if ((cert === undefined) !== (key === undefined)) {
    throw user.problem('a client certificate and its key must be given together');
  }
  const token = user.file('tokenFile') ?? user.text('token');
  if (token !== undefined) return { cert, key, authorization: bearer(token, `the token of ${user.where}`) };
  const username = user.text('username');
  return { cert, key, authorization: username && basic(username, user.text('password') ?? '') };
}

function impersonation(user: Section): Record<string, string | string[]> {
  const headers: Record<string, string | string[]> = {};
  const add = (name: string, value: string | string[] | undefined): void => {
    if (value?.length) headers[`impersonate-${name}`] = value;
  };
  add('user', user.text('as'));
  add('uid', user.text('as-uid'));
  add('group', user.texts('as-groups'));
  const extra = user.section('as-user-extra');
  for (const key of extra.keys()) add(`extra-${encodeURIComponent(key)}`, extra.texts(key));
  return headers;
}
