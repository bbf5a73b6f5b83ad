import { resolve } from 'node:path';
import { parseJson } from '@flotilla/json';
import type { Environment } from './cluster-config.ts';
import { bearer, cachedCredentials, type CredentialSource, type Issued } from './credentials.ts';
import { Section } from './section.ts';

const API_VERSIONS = ['client.authentication.k8s.io/v1', 'client.authentication.k8s.io/v1beta1'];
const TIMEOUT_MS = 120_000;
const MAX_OUTPUT = 1 << 20;

interface Plugin {
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Environment;
  readonly installHint: string | undefined;
}

/** Runs a kubeconfig's credential plugin when its last answer has expired or been refused. */
export function execCredentials(exec: Section, cluster: Section, env: Environment): CredentialSource {
  const apiVersion = exec.required('apiVersion');
  if (!API_VERSIONS.includes(apiVersion)) throw exec.problem(`apiVersion must be ${API_VERSIONS.join(' or ')}`);
  if (exec.text('interactiveMode') === 'Always') {
    throw exec.problem('interactiveMode Always is not supported, because the plugin gets no terminal');
  }
  const command = exec.required('command');
  const spec = { interactive: false, cluster: exec.flag('provideClusterInfo') ? clusterInfo(cluster) : undefined };
  const plugin: Plugin = {
    command: command.includes('/') ? resolve(exec.directory, command) : command,
    args: exec.texts('args'),
    env: {
      ...env,
      ...Object.fromEntries(exec.sections('env').map((item) => [item.required('name'), item.text('value') ?? ''])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
    },
    installHint: exec.text('installHint'),
  };
  return cachedCredentials(async () => {
    const output = parseJson(await run(plugin));
    const where = `the output of credential plugin ${command}`;
    if (output === undefined) throw new Error(`${where} is not JSON`);
    return issuedBy(new Section(output, where, exec.directory), apiVersion);
  });
}

function clusterInfo(cluster: Section): object {
  const ca = cluster.pem('certificate-authority');
  return {
    server: cluster.text('server'),
    'tls-server-name': cluster.text('tls-server-name'),
    'insecure-skip-tls-verify': cluster.flag('insecure-skip-tls-verify'),
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster.text('proxy-url'),
    config: cluster
      .sections('extensions')
      .find((item) => item.text('name') === 'client.authentication.k8s.io/exec')
      ?.raw('extension'),
  };
}

async function run({ command, args, env, installHint }: Plugin): Promise<string> {
  const { spawn } = await import('node:child_process');
  return new Promise((done, reject) => {
    // Plugins talk to the user on stderr, for instance to show a login URL.
    const child = spawn(command, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
    const fail = (what: string): void => {
      clearTimeout(timer);
      child.kill('SIGKILL');
      child.stdout.destroy();
      reject(new Error(`credential plugin ${command} ${what}`));
    };
    const timer = setTimeout(fail, TIMEOUT_MS, `did not finish within ${TIMEOUT_MS / 1000} s`);
    let output = '';
    child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
      output += chunk;
      if (output.length > MAX_OUTPUT) fail('printed more than 1 MiB');
    });
    child.on('error', (error) => {
      fail(`could not be started: ${error.message}${installHint ? `. ${installHint}` : ''}`);
    });
    child.on('close', (code, signal) => {
      clearTimeout(timer);
      if (code === 0) done(output);
      else fail(`ended with ${signal ?? `status ${String(code)}`}`);
    });
  });
}

function issuedBy(output: Section, apiVersion: string): Issued {
  if (output.text('kind') !== 'ExecCredential' || output.text('apiVersion') !== apiVersion) {
    throw output.problem(`expected an ExecCredential of ${apiVersion}`);
  }
  const status = output.section('status');
  const token = status.text('token');
  const cert = status.text('clientCertificateData');
  const key = cert && status.required('clientKeyData');
  if (!token && !cert) throw status.problem('there is neither a token nor a client certificate');
  const expiry = status.text('expirationTimestamp');
  const expiresAt = expiry === undefined ? Infinity : Date.parse(expiry);
  if (Number.isNaN(expiresAt)) throw status.problem('expirationTimestamp is not a time');
  return {
    credentials: { authorization: token && bearer(token, `the token in ${output.where}`), cert, key },
    expiresAt,
  };
}
