import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { Environment } from '@flotilla/net';
import { proxyOf, type ClusterConfig } from './cluster-config.ts';
import { bearer, rereadCredentials } from './credentials.ts';
import { impersonationHeaders } from './impersonation.ts';
import { fromKubeconfig, readFile, type KubeconfigOptions } from './kubeconfig.ts';

export interface LoadOptions extends KubeconfigOptions {
  readonly kubeconfig?: string;
  readonly env?: Environment;
  readonly serviceAccountDirectory?: string;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/**
 * For a running operator. Takes the first of: `options.kubeconfig`, the files in KUBECONFIG, the pod's ServiceAccount,
 * ~/.kube/config. A source that is named but broken is an error: falling back could reach the wrong cluster.
 */
export async function loadConfig(options: LoadOptions = {}): Promise<ClusterConfig> {
  const { kubeconfig, context, env = process.env } = options;
  if (!kubeconfig && !env.KUBECONFIG && !context && env.KUBERNETES_SERVICE_HOST)
    return inCluster(env.KUBERNETES_SERVICE_HOST, options, env);
  const files = kubeconfigFiles(kubeconfig, env);
  return (await fromKubeconfig(files, options, env, 'default')) ?? noCluster(files, env);
}

/**
 * For a command that a person runs: the cluster and namespace that kubectl would take. The pod's ServiceAccount counts
 * only if no kubeconfig selects a context. The pod's namespace also stands in for a context that names none.
 */
export async function loadUserConfig(options: LoadOptions = {}): Promise<ClusterConfig> {
  const { kubeconfig, env = process.env, serviceAccountDirectory: directory = SERVICE_ACCOUNT } = options;
  const host = env.KUBERNETES_SERVICE_PORT && existsSync(join(directory, 'token')) && env.KUBERNETES_SERVICE_HOST;
  const namespace = host ? ([env.POD_NAMESPACE].find(Boolean) ?? namespaceIn(directory)) : 'default';
  const files = kubeconfigFiles(kubeconfig, env);
  const config = await fromKubeconfig(files, options, env, namespace);
  return config ?? (host ? { ...inCluster(host, options, env), namespace } : noCluster(files, env));
}

const homeFile = (env: Environment): string => join(env.HOME ?? homedir(), '.kube', 'config');

/** Only a file that the option names must exist. */
function kubeconfigFiles(kubeconfig: string | undefined, env: Environment): string[] {
  if (kubeconfig) return [kubeconfig];
  return (env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [homeFile(env)]).filter((file) => existsSync(file));
}

function noCluster(files: readonly string[], env: Environment): never {
  if (files.length > 0) throw new Error(`no current-context is set in ${files.join(', ')}`);
  if (env.KUBECONFIG) throw new Error(`KUBECONFIG names no file that exists: ${env.KUBECONFIG}`);
  throw new Error(
    `no cluster to connect to: KUBECONFIG is not set, this is not a pod, and ${homeFile(env)} does not exist`,
  );
}

const accountFile = (directory: string, name: string): string =>
  readFile(join(directory, name), `the ServiceAccount's ${name}`).toString();

function namespaceIn(directory: string): string {
  return (existsSync(join(directory, 'namespace')) && accountFile(directory, 'namespace').trim()) || 'default';
}

function inCluster(host: string, options: LoadOptions, env: Environment): ClusterConfig {
  const { serviceAccountDirectory: directory = SERVICE_ACCOUNT } = options;
  const server = `https://${host.includes(':') ? `[${host}]` : host}:${env.KUBERNETES_SERVICE_PORT ?? '443'}`;
  return {
    server,
    credentials: rereadCredentials(() => ({
      authorization: bearer(accountFile(directory, 'token'), "the ServiceAccount's token"),
    })),
    namespace: namespaceIn(directory),
    ca: () => accountFile(directory, 'ca.crt'),
    proxy: proxyOf(new URL(server), env),
    headers: impersonationHeaders({}, options.impersonate),
  };
}
