// A kubeconfig's `exec` plugin, run as kubectl runs it.
import { spawn } from 'node:child_process';
import { resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { isatty } from 'node:tty';
import { parseJson } from '@flotilla/json';
import { bearer, type CredentialSource, type Credentials } from './credentials.ts';
import { ExecCredential, type Cluster, type Entry, type User } from './kubeconfig-schema.ts';

type Exec = NonNullable<Entry<typeof User>['exec']>;

/** How a plugin may use the terminal. */
export interface LoginOptions {
  /** Standard input carries something else, so the plugin cannot ask. */
  readonly stdinTaken?: boolean;
  /** The plugin can neither ask, nor show anything. */
  readonly silent?: boolean;
  /** Wraps each run, so that the caller can keep its own output out of the way. */
  readonly around?: (run: () => Promise<string>) => Promise<string>;
}

/** For a plugin that has no terminal. kubectl has no limit, but nobody is there to interrupt an operator. */
const LOGIN_MINUTES = 5;
const MAX_OUTPUT = 2 ** 20;

/** Runs the plugin when its last answer has expired or been refused. Callers that arrive together share a run. */
export function pluginCredentials(
  exec: Exec,
  directory: string,
  cluster: Entry<typeof Cluster>,
  ca: string | undefined,
  login: LoginOptions,
): CredentialSource {
  const command = exec.command.includes('/') ? resolve(directory, exec.command) : exec.command;
  const title = `credential plugin ${command}`;
  let last: Credentials | undefined;
  let expiresAt = 0;
  let asking: Promise<Credentials> | undefined;

  // No error quotes the plugin's output, which holds credentials.
  async function ask(): Promise<Credentials> {
    const info = exec.provideClusterInfo ? clusterInfo(cluster, ca) : undefined;
    const start = (): Promise<string> => run({ ...exec, command }, title, info, login);
    const output = await (login.around?.(start) ?? start());
    const status = ExecCredential.safeParse(parseJson(output)).data?.status;
    if (!status) throw new Error(`${title} did not print an ExecCredential`);
    const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = status;
    const pair = cert && key ? { cert, key } : undefined;
    if (!token && !pair) throw new Error(`${title} gave neither a token nor a client certificate with its key`);
    last = { authorization: token && bearer(token, `the token of ${title}`), ...pair };
    // Go writes a time that is not set as the year 1.
    expiresAt = expirationTimestamp?.startsWith('0001-') === false ? Date.parse(expirationTimestamp) : Infinity;
    return last;
  }

  return {
    current: () => (last && Date.now() < expiresAt ? last : (asking ??= ask().finally(() => (asking = undefined)))),
    refused(credentials) {
      if (credentials === last) last = undefined;
    },
  };
}

/** Resolves to what the plugin printed. It shares our standard error, where it may show a login URL or a device code. */
function run(
  exec: Exec,
  title: string,
  cluster: object | undefined,
  { stdinTaken, silent }: LoginOptions,
): Promise<string> {
  const { apiVersion, command, args, interactiveMode, installHint = '' } = exec;
  const interactive = interactiveMode !== 'Never' && !stdinTaken && !silent && isatty(0);
  if (interactiveMode === 'Always' && !interactive)
    throw new Error(
      `${title} has interactiveMode Always, and standard input is ${stdinTaken ? 'taken by -f -' : 'not a terminal'}`,
    );
  const env = {
    ...process.env,
    ...Object.fromEntries(exec.env?.map(({ name, value = '' }) => [name, value]) ?? []),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec: { interactive, cluster } }),
  };
  const child = spawn(command, args ?? [], {
    env,
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', silent ? 'ignore' : 'inherit'],
  });
  // Whatever its type says, there is no pipe if the process has run out of files.
  const stdout = child.stdout as Readable | undefined;
  const { promise, resolve: succeed, reject } = Promise.withResolvers<string>();
  const fail = (why: string): void => reject(new Error(`${title} ${why}`.trim()));
  const timer = interactive
    ? undefined
    : setTimeout(fail, LOGIN_MINUTES * 60_000, `did not finish within ${LOGIN_MINUTES} minutes`);
  const end = (): void => {
    clearTimeout(timer);
    process.off('exit', end);
    child.kill('SIGKILL');
    // A program that the plugin started may hold the pipe open.
    stdout?.destroy();
  };
  process.on('exit', end);

  let output = '';
  child.on('error', ({ code }: NodeJS.ErrnoException) =>
    fail(`could not be started (${String(code)}). ${installHint}`),
  );
  child.on('close', (code, signal) =>
    code === 0 ? succeed(output) : fail(`ended with ${signal ?? `status ${String(code)}`}`),
  );
  stdout?.setEncoding('utf8').on('data', (text: string) => {
    output += text;
    if (output.length > MAX_OUTPUT) fail('printed more than 1 MiB');
  });
  return promise.finally(end);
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
