// How long one tenant can keep an operator from its Lease and its probes.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Secret } from '@flotilla/kube-client/kinds';
import * as sdn from '../contrail-provisioner/sdn.ts';
import { eventually, type Cluster, type OperatorProcess } from '../harness/index.ts';
import { requestsDuring, usage } from './measure.ts';
import { progress, withCluster, type Row } from './rig.ts';
import { WORST, type Worst } from './worst-specs.ts';

const LIMIT_MS = 250;
const PROBE = pathToFileURL(join(import.meta.dirname, 'stall-probe.js')).href;

/** Since the last call. */
async function longestStall(operator: OperatorProcess): Promise<number> {
  const readings = (): string[] => operator.log().match(/(?<=^longest stall )\d+$/gm) ?? [];
  const { length } = readings();
  operator.process.signal('SIGUSR2');
  await eventually(() => readings().length > length);
  return Number(readings().at(-1));
}

export function stalls(operators: readonly string[] = Object.keys(WORST)): Promise<Row[]> {
  return withCluster(operators, async (cluster) => {
    await cluster.installStandIns(sdn.Config, sdn.Keystone);
    await cluster.apply([...(await sdn.authority()), ...sdn.configAndKeystone]);
    const token = { name: 'token', namespace: 'openshift-ocm-agent-operator' };
    await cluster.apply(Secret.of({ metadata: token, stringData: { access_token: 'token' } }));
    const rows: Row[] = [];
    for (const [name, worst] of Object.entries(WORST))
      if (operators.includes(name)) rows.push(...(await stallsOf(cluster, name, worst)));
    return rows;
  });
}

/** Each spec replaces the last in one resource, so that updating and pruning count too. */
async function stallsOf(cluster: Cluster, name: string, worst: Worst): Promise<Row[]> {
  const { apiVersion, kind, specs } = worst;
  const home = cluster.in(worst.namespace);
  const operator = await cluster.startOperator(name, { env: { NODE_OPTIONS: `--import=${PROBE}` } });
  const rows: Row[] = [];
  for (const [what, [spec, reason]] of Object.entries(specs)) {
    await longestStall(operator);
    const before = usage(operator).cpuSeconds;
    await requestsDuring(cluster, async () => {
      const metadata = { name: worst.name, labels: { contrail_cluster: 'east' } };
      const live = await home.find(worst, worst.name);
      const { generation } = live
        ? (await home.patch(worst, worst.name, [{ op: 'replace', path: '/spec', value: spec }])).metadata
        : ((await home.update({ apiVersion, kind, metadata, spec }, 'bench'))[0]?.metadata ?? {});
      const isReported = async (): Promise<void> => {
        const ready = await home.condition(worst, worst.name);
        if (ready.observedGeneration !== generation || !reason.test(String(ready.reason)))
          throw new Error(`${name}, ${what}: ${JSON.stringify(ready).slice(0, 500)}`);
      };
      await eventually(isReported, { timeoutMs: 180_000, intervalMs: 2000 });
    });
    const row = { measure: `${name}, ${what}: longest stall, CPU ms`, value: await longestStall(operator) };
    progress(`  ${row.measure}: ${row.value}, of ${(usage(operator).cpuSeconds - before).toFixed(1)} s in all`);
    rows.push({ ...row, limit: LIMIT_MS });
  }
  await operator.stop();
  return rows;
}
