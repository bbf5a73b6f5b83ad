import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { Environment } from '@flotilla/net';
import { proxyOf, type ClusterConfig } from './cluster-config.ts';
import { bearer, rereadCredentials } from './credentials.ts';
import { fromKubeconfig, readFile } from './kubeconfig.ts';

export interface LoadOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly env?: Environment;
  readonly serviceAccountDirectory?: string;
}

/**
 * Takes the first of: `options.kubeconfig`, the files in KUBECONFIG, the pod's ServiceAccount, ~/.kube/config.
 * A source that is named but broken is an error: falling back could reach the wrong cluster.
 */
export async function loadConfig(options: LoadOptions = {}): Promise<ClusterConfig> {
  const { kubeconfig, context, env = process.env } = options;
  if (kubeconfig) return fromKubeconfig([kubeconfig], context, env);
  if (env.KUBECONFIG) {
    const files = env.KUBECONFIG.split(delimiter).filter((file) => existsSync(file));
    if (files.length === 0) throw new Error(`KUBECONFIG names no file that exists: ${env.KUBECONFIG}`);
    return fromKubeconfig(files, context, env);
  }
  if (env.KUBERNETES_SERVICE_HOST && !context) {
    const directory = options.serviceAccountDirectory ?? '/var/run/secrets/kubernetes.io/serviceaccount';
    return inCluster(env.KUBERNETES_SERVICE_HOST, directory, env);
  }
  const file = join(env.HOME ?? homedir(), '.kube', 'config');
  if (existsSync(file)) return fromKubeconfig([file], context, env);
  throw new Error(`no cluster to connect to: KUBECONFIG is not set, this is not a pod, and ${file} does not exist`);
}

function inCluster(host: string, directory: string, env: Environment): ClusterConfig {
  const read = (name: string): string => readFile(join(directory, name), `the ServiceAccount's ${name}`).toString();
  const server = `https://${host.includes(':') ? `[${host}]` : host}:${env.KUBERNETES_SERVICE_PORT ?? '443'}`;
  return {
    server,
    credentials: rereadCredentials(() => ({ authorization: bearer(read('token'), "the ServiceAccount's token") })),
    namespace: existsSync(join(directory, 'namespace')) ? read('namespace').trim() : 'default',
    ca: () => read('ca.crt'),
    proxy: proxyOf(new URL(server), env),
  };
}
