// Many Interconnects, a hundred to a namespace, served by one process and then, in a fresh cluster, by three shards.
import type { Cluster, OperatorProcess } from '../harness/index.ts';
import { range, requestsDuring, secondsWriting, sum, usage } from './measure.ts';
import { createAll, namespaceOf, progress, router, timeEdit, withCluster, type Row } from './rig.ts';

const IN_A_NAMESPACE = 100;
const SHARD = 'flotilla.io/shard';

/** `memory` is the chart's memory limit, from which the heap limit and the cache's budget follow. */
export async function scale(size: number, memory: string): Promise<Row[]> {
  const rows: Row[] = [];
  for (const shards of [1, 3]) {
    const found = await withCluster([], async (cluster) => {
      await cluster.installChart('interconnect', { values: { resources: { limits: { memory } } } });
      return runShards(cluster, size, shards);
    });
    const about = `${size} Interconnects in ${shards === 1 ? 'one process' : `${shards} shards`}`;
    progress(`${about}: ${JSON.stringify(found)}`);
    rows.push(...found.map((row) => ({ ...row, measure: `${about}: ${row.measure}` })));
  }
  return rows;
}

async function runShards(cluster: Cluster, size: number, shards: number): Promise<Row[]> {
  const namespaces = Math.ceil(size / IN_A_NAMESPACE);
  const shardOf = (index: number): number => index % shards;
  const start = (shard: number): Promise<OperatorProcess> =>
    cluster.startOperator('interconnect', {
      args: [
        '--leader-elect',
        `--leader-elect-id=shard-${shard}`,
        ...(shards > 1 ? [`--watch-label-selector=${SHARD}=s${shard}`] : []),
      ],
    });
  await createAll(
    cluster,
    size,
    (index) => router(`r${index}`, undefined, { [SHARD]: `s${shardOf(index)}` }),
    namespaces,
  );

  const leaders: OperatorProcess[] = [];
  const requests = await requestsDuring(cluster, async () => {
    for (const shard of range(shards)) leaders.push(await start(shard));
  });
  const made = requests.filter(({ resource, code }) => resource === 'deployments' && code === 201).length;
  if (made !== size) throw new Error(`Only ${made} of ${size} Deployments were made`);
  const used = leaders.map(usage);

  // The standby starts only now, so that it takes no CPU from the run above. The edit is made as the leader dies.
  const last = size - 1;
  const standbys: OperatorProcess[] = [];
  await requestsDuring(cluster, async () => standbys.push(await start(shardOf(last))));
  await leaders[shardOf(last)]?.kill();
  let failover = NaN;
  await requestsDuring(cluster, async () => {
    failover = await timeEdit(cluster, namespaceOf(last, namespaces), `r${last}`, 'example.com/edited:1');
  });
  const peaks = [...used, ...standbys.map(usage)].map(({ peakMiB }) => peakMiB);
  return [
    { measure: 'seconds to converge', value: secondsWriting(requests) },
    { measure: 'CPU of all, seconds', value: sum(used.map(({ cpuSeconds }) => cpuSeconds)) },
    { measure: 'failed requests', value: requests.filter(({ code }) => code >= 400).length, limit: 0 },
    { measure: 'highest peak resident memory, failover included, MiB', value: Math.max(...peaks) },
    { measure: "seconds from a leader's death to the next edit served", value: failover },
  ];
}
