// A kubeconfig's `exec` plugin, run by @kubernetes/client-node. That costs 20 MiB, so only such a kubeconfig loads this.
import { ChildProcess } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { RequestOptions } from 'node:https';
import { resolve } from 'node:path';
import { valueAt } from '@flotilla/json';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { bearer, type CredentialSource, type Credentials } from './credentials.ts';
import type { Cluster, Entry, User } from './kubeconfig-schema.ts';

type Exec = NonNullable<Entry<typeof User>['exec']>;

/** Runs the plugin when its last answer has expired or been refused. Like kubectl, it waits as long as a login takes. */
export function pluginCredentials(
  exec: Exec,
  directory: string,
  cluster: Entry<typeof Cluster>,
  ca: string | undefined,
): CredentialSource {
  const command = exec.command.includes('/') ? resolve(directory, exec.command) : exec.command;
  // The library leaves out the variable that tells a plugin which version to answer in.
  const spec = { interactive: false, cluster: exec.provideClusterInfo ? clusterInfo(cluster, ca) : undefined };
  const info = JSON.stringify({ apiVersion: exec.apiVersion, kind: 'ExecCredential', spec });
  const env = [...(exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value: info }];
  const user = { name: 'user', exec: { command, args: exec.args ?? [], env } };

  let config: KubeConfig | undefined;
  let asking: Promise<Credentials> | undefined;
  let last: Credentials | undefined;

  async function ask(): Promise<Credentials> {
    if (!config) {
      config = new KubeConfig();
      config.loadFromClusterAndUser({ name: 'cluster', server: 'https://unused', skipTLSVerify: false }, user);
    }
    try {
      return (last = await answerOf(config, command, exec.installHint));
    } catch (error) {
      config = undefined; // It would keep a bad answer.
      throw error;
    }
  }

  return {
    current: () => (asking ??= ask().finally(() => (asking = undefined))),
    refused({ authorization, cert }) {
      if (authorization === last?.authorization && cert === last?.cert) [config, last] = [undefined, undefined];
    },
  };
}

async function answerOf(config: KubeConfig, command: string, installHint = ''): Promise<Credentials> {
  let plugin: ChildProcess | undefined;
  // The library holds back the plugin's stderr, which is where it shows the user a login URL or a device code.
  const onChild = (message: unknown): void => {
    const child = valueAt(message, ['process']);
    if (!(child instanceof ChildProcess)) return;
    child.once('spawn', () => {
      if (child.spawnfile !== command) return;
      plugin = child;
      child.stdin?.end();
      child.stderr?.pipe(process.stderr, { end: false });
    });
  };
  const answer: RequestOptions = {};
  subscribe('child_process', onChild);
  // Its errors may quote the plugin's output, which holds credentials.
  const failure = await config.applyToHTTPSOptions(answer).then(
    () => undefined,
    (error: unknown) => {
      if (!plugin) return `could not be started (${String(valueAt(error, ['code']))}). ${installHint}`.trim();
      if (plugin.exitCode === 0) return 'did not print an ExecCredential';
      return `ended with ${plugin.signalCode ?? `status ${String(plugin.exitCode)}`}`;
    },
  );
  unsubscribe('child_process', onChild);
  if (failure) throw new Error(`credential plugin ${command} ${failure}`);

  const { cert, key } = answer;
  const header = valueAt(answer, ['headers', 'Authorization']);
  const token = typeof header === 'string' ? header.slice('Bearer '.length) : undefined;
  const authorization = token && bearer(token, `the token of credential plugin ${command}`);
  if (typeof cert === 'string' && typeof key === 'string') return { authorization, cert, key };
  if (authorization) return { authorization };
  throw new Error(`credential plugin ${command} gave neither a token nor a client certificate with its key`);
}

function clusterInfo(cluster: Entry<typeof Cluster>, ca: string | undefined): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'],
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster['proxy-url'],
    config: cluster.extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
  };
}
