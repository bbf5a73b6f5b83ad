import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import * as z from 'zod';
import type { KindName } from '../../test/harness/api.ts';
import { type Cluster, type OperatorProcess, attempt, eventually, startCluster } from '../../test/harness/index.ts';
import { type OpenStack, startOpenStack, whyNoOpenStack } from '../../test/harness/openstack.ts';
import { bundleOperator } from '../bundle.ts';
import { type Overview, describe, survey } from '../overview.ts';
import { UserError, chooseOperators, command, root } from '../workspace.ts';

const USAGE = `Usage: npm start -- [operator...] [options]
Runs the operators named, or all five, and their examples on a control plane of their own, until Ctrl-C.

  --once           exit as soon as the examples have their children
  --no-openstack   do not install and start Keystone and Nova; the KeyPair then waits for credentials`;

const KEYPAIR = 'openstack-keypair';
const VALUES: Readonly<Record<string, object>> = {
  [KEYPAIR]: { openstack: { defaultCredentialsNamespaces: ['default'] } },
};
const REFRESH_MS = 3000;

const flag = { type: 'boolean' } as const;
const stops: (() => Promise<void>)[] = [];
let stopping = false;

await command(async () => {
  const options = { once: flag, 'no-openstack': flag, help: flag };
  const { values, positionals } = parseArgs({ allowPositionals: true, options });
  if (values.help) {
    console.log(USAGE);
    return;
  }
  const names = chooseOperators(positionals);
  const interrupted = new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
  });
  try {
    const finished = demonstrate(names, { once: values.once, openStack: !values['no-openstack'] }).then(() => true);
    if ((await Promise.race([finished, interrupted])) !== true && values.once) process.exitCode = 130;
  } finally {
    stopping = true;
    await Promise.all(stops.map((stop) => stop()));
  }
  process.exit(); // whatever was still starting ends with us
});

async function demonstrate(names: readonly string[], options: { once?: boolean; openStack: boolean }): Promise<void> {
  const cloud = names.includes(KEYPAIR) ? tryOpenStack(options.openStack) : undefined;
  console.log('Starting etcd, kube-apiserver and kube-controller-manager on loopback');
  const cluster = await startCluster();
  stops.push(() => cluster.stop());

  const [only, ...others] = names;
  const chart = only !== undefined && others.length === 0 ? only : 'flotilla';
  const switches = chooseOperators().map((name) => [name, { ...VALUES[name], enabled: names.includes(name) }] as const);
  console.log(`Installing charts/${chart}`);
  await cluster.installChart(chart, { values: chart === 'flotilla' ? Object.fromEntries(switches) : VALUES[chart] });
  const kinds = await installedKinds(cluster);

  const operators = new Map<string, OperatorProcess>();
  for (const name of names) {
    const env = name === KEYPAIR ? await defaultCredentials(cluster, await cloud) : {};
    console.log(`Starting ${name} under its chart's ServiceAccount, and applying apps/${name}/examples`);
    operators.set(name, await cluster.startOperator(name, { env }));
    const examples = globSync(join(root, 'apps', name, 'examples/*.yaml')).sort();
    await cluster.apply(examples.map((file) => readFileSync(file, 'utf8')));
  }

  const look = (): Promise<Overview[]> => {
    for (const [name, operator] of operators) {
      if (!operator.running) throw new UserError(`${name} has ended. Its log ends:\n${operator.log().slice(-4000)}`);
    }
    return survey(cluster, kinds);
  };
  const withoutCloud = (await cloud) === undefined;
  await eventually(async () => requireChildren(await look(), withoutCloud), { timeoutMs: 90_000, intervalMs: 500 });
  await Promise.all([...operators.values()].map((operator) => operator.settled()));
  const shown = (await look()).map(describe);
  console.log(`\n${shown.join('\n\n')}\n\n${directions(cluster, operators)}`);
  console.log(`$ flotilla status -A\n${await status(cluster)}`);
  if (options.once) return;
  console.log('Changes are shown below. Ctrl-C stops everything, and deletes the cluster.');
  await showChanges(shown, look);
}

async function status(cluster: Cluster): Promise<string> {
  // It exits 1 while a resource is not Ready, as most are here.
  const args = [await bundleOperator('cli'), 'status', '-A'];
  const { stdout, stderr } = await attempt(process.execPath, args, { env: cluster.env });
  return stdout + stderr;
}

async function tryOpenStack(wanted: boolean): Promise<OpenStack | undefined> {
  let obstacle = wanted ? whyNoOpenStack() : 'Keystone and Nova were turned off';
  if (obstacle === undefined) {
    console.log('Starting Keystone and Nova, which are downloaded the first time (--no-openstack goes without)');
    try {
      const openStack = await startOpenStack();
      stops.push(() => openStack.stop());
      return openStack;
    } catch (error) {
      obstacle = `Keystone and Nova did not start (${error instanceof Error ? error.message : String(error)})`;
    }
  }
  console.log(`${obstacle}, so the KeyPair will wait for credentials`);
  return undefined;
}

async function defaultCredentials(cluster: Cluster, cloud?: OpenStack): Promise<Record<string, string>> {
  if (!cloud) return {};
  const clouds = cluster.writeFile('clouds.yaml', (await cloud.addUser()).cloudsYaml());
  // Without a file of its own, the operator would lay the user's secure.yaml over these credentials.
  const secure = cluster.writeFile('secure.yaml', 'clouds: {}\n');
  return { OS_CLOUD: 'openstack', OS_CLIENT_CONFIG_FILE: clouds, OS_CLIENT_SECURE_FILE: secure };
}

/** The kinds that the chart installed and that an operator reports on. */
async function installedKinds(cluster: Cluster): Promise<KindName[]> {
  const column = z.object({ name: z.string() });
  const version = z.object({ name: z.string(), additionalPrinterColumns: z.array(column).default([]) });
  const Spec = z.object({ group: z.string(), names: z.object({ kind: z.string() }), versions: z.array(version) });
  const crds = await cluster.list({ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' });
  return crds
    .map((crd) => Spec.parse(crd.spec))
    .flatMap(({ group, names: { kind }, versions }) =>
      versions
        .filter(({ additionalPrinterColumns }) => additionalPrinterColumns.some(({ name }) => /^ready$/i.test(name)))
        .map(({ name }) => ({ apiVersion: `${group}/${name}`, kind })),
    );
}

function requireChildren(overviews: readonly Overview[], withoutCloud: boolean): void {
  const unfinished = overviews.filter(({ resource, conditions, children }) => {
    const holds = (type: string): boolean => conditions.some((each) => each.type === type && each.status === 'True');
    if (conditions.length === 0 || holds('Stalled')) return true;
    return resource.kind === 'KeyPair' ? !withoutCloud && !holds('Ready') : children.length === 0;
  });
  if (unfinished.length === 0) return;
  throw new UserError(`These examples did not get their children:\n\n${unfinished.map(describe).join('\n\n')}`);
}

function directions(cluster: Cluster, operators: ReadonlyMap<string, OperatorProcess>): string {
  const places = [...operators].map(
    ([name, operator]) => `${name}\n  metrics: ${operator.metricsUrl}\n  log:     ${operator.launch.log}`,
  );
  return `${places.join('\n')}

This cluster has no node, so pods do not run, and a resource with a workload does not become Ready.
To use it from another terminal (\`npm run with-tools -- kubectl\` if you have no kubectl):

  export KUBECONFIG=${cluster.controlPlane.kubeconfig}
`;
}

async function showChanges(shown: readonly string[], look: () => Promise<Overview[]>): Promise<void> {
  const title = (text: string): string => text.replace(/\n.*/s, '');
  let before = shown;
  while (!stopping) {
    await sleep(REFRESH_MS);
    // A list can fail for a moment, as when the user removes a CRD.
    const overviews = await look().catch(() => undefined);
    if (!overviews) continue;
    const now = overviews.map(describe);
    for (const text of now) if (!before.includes(text)) console.log(`\n${text}`);
    for (const name of before.map(title)) if (!now.map(title).includes(name)) console.log(`\n${name} is gone`);
    before = now;
  }
}
