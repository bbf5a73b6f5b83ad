import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigMap, Pod, Secret } from '@flotilla/kube-client/kinds';
import type { OperatorProcess } from '../harness/index.ts';
import { liveHeapMiB, median, range, requestsDuring, total, usage, WITH_HEAP_PROBE } from './measure.ts';
import { createAll, Interconnect, progress, router, withCluster, type Row } from './rig.ts';

const OPERATORS = ['interconnect', 'ocm-agent', 'openstack-keypair', 'console-plugin', 'contrail-provisioner'];
const RECONCILES = 'controller_runtime_reconcile_total';

/** With the chart's flags and heap limit, leader election and both endpoints on. */
export function idle(): Promise<Row[]> {
  return withCluster(OPERATORS, async (cluster) => {
    const operators: OperatorProcess[] = [];
    for (const name of OPERATORS) operators.push(await cluster.startOperator(name, { args: ['--leader-elect'] }));
    await sleep(20_000);
    return operators.map((operator, index) => ({
      measure: `Idle resident memory of ${OPERATORS[index] ?? ''}, MiB`,
      value: usage(operator).residentMiB,
      limit: 80,
    }));
  });
}

/** Other people's objects arrive while the operators watch, and are then listed by a restart. */
export function bystanders(count = 10_000): Promise<Row[]> {
  const names = OPERATORS.slice(0, 3);
  return withCluster(names, async (cluster) => {
    await cluster.apply(router('resident'));
    const watched = [];
    for (const name of names) {
      const operator = await cluster.startOperator(name, { env: WITH_HEAP_PROBE });
      await sleep(2000);
      watched.push({
        name,
        operator,
        heap: await liveHeapMiB(operator),
        reconciles: await total(operator, RECONCILES),
      });
    }
    const metadata = (index: number): { name: string } => ({ name: `somebody-elses-${index}` });
    await cluster.createNamespace();
    await createAll(cluster, count, (index) =>
      Secret.of({ metadata: metadata(index), stringData: { key: 'x'.repeat(200) } }),
    );
    await createAll(cluster, count, (index) =>
      ConfigMap.of({ metadata: metadata(index), data: { key: 'x'.repeat(200) } }),
    );
    await createAll(cluster, count, (index) =>
      Pod.of({ metadata: metadata(index), spec: { containers: [{ name: 'a', image: 'a' }] } }),
    );
    const rows: Row[] = [];
    for (const { name, operator, heap, reconciles } of watched) {
      const [running, woken] = [await liveHeapMiB(operator), (await total(operator, RECONCILES)) - reconciles];
      await requestsDuring(cluster, () => operator.restart());
      const about = `${count} unrelated Secrets, ConfigMaps and Pods each, ${name}`;
      rows.push({
        measure: `${about}: more live heap, MiB`,
        value: Math.max(running, await liveHeapMiB(operator)) - heap,
        limit: 4,
      });
      rows.push({ measure: `${about}: reconciles`, value: woken, limit: 0 });
    }
    return rows;
  });
}

/** A hundred resources. Each second, two are edited and one is replaced by one of a new name. */
export function churn(minutes: number): Promise<Row[]> {
  return withCluster(['interconnect'], async (cluster) => {
    const size = 100;
    const operator = await cluster.startOperator('interconnect', { env: WITH_HEAP_PROBE });
    await createAll(cluster, size, (index) => router(`r${index}`));
    const samples: { heap: number; resident: number }[] = [];
    const began = Date.now();
    for (const second of range(minutes * 60)) {
      await cluster.delete(Interconnect, `r${second}`);
      await cluster.apply(router(`r${second + size}`));
      for (const offset of [30, 60])
        await cluster.patch(Interconnect, `r${second + offset}`, {
          spec: { deploymentPlan: { image: `example.com/router:${second}` } },
        });
      if (second % 30 === 29) {
        await operator.metrics();
        samples.push({ resident: usage(operator).residentMiB, heap: await liveHeapMiB(operator) });
        progress(`churn, second ${second + 1}: ${JSON.stringify(samples.at(-1))}`);
      }
      await sleep(began + 1000 * (second + 1) - Date.now());
    }
    // The first quarter is warm-up. The second is compared with the last.
    const quarter = (nth: number, field: 'heap' | 'resident'): number =>
      median(
        samples.slice((samples.length * (nth - 1)) / 4, (samples.length * nth) / 4).map((sample) => sample[field]),
      );
    const about = `${minutes} minutes of churn`;
    return [
      {
        measure: `${about}: growth of the live heap after warm-up, MiB`,
        value: quarter(4, 'heap') - quarter(2, 'heap'),
        limit: 1,
      },
      {
        measure: `${about}: growth of resident memory after warm-up, MiB`,
        value: quarter(4, 'resident') - quarter(2, 'resident'),
        limit: 4,
      },
    ];
  });
}

/** One process over all resources, against three shards over the same. */
export function shards(size = 900): Promise<Row[]> {
  return withCluster(['interconnect'], async (cluster) => {
    const start = (args: string[]): Promise<OperatorProcess> =>
      cluster.startOperator('interconnect', { env: WITH_HEAP_PROBE, args });
    const heapAfter = async (operator: OperatorProcess): Promise<number> => {
      await requestsDuring(cluster, () => operator.restart());
      return liveHeapMiB(operator);
    };
    const whole = await start([]);
    // With a few resources, so that the code which serves them is not counted as theirs.
    await requestsDuring(cluster, () => createAll(cluster, 3, (index) => router(`first${index}`)));
    const base = await heapAfter(whole);
    await requestsDuring(cluster, () =>
      createAll(cluster, size, (index) => router(`r${index}`, undefined, { 'flotilla.io/shard': `s${index % 3}` })),
    );
    const all = (await heapAfter(whole)) - base;
    const objects = await total(whole, 'flotilla_cached_objects');
    await whole.kill();
    const rows: Row[] = [{ measure: 'Live heap for each Interconnect, KiB', value: (1024 * all) / size }];
    for (const index of range(3)) {
      const shard = await start([`--watch-label-selector=flotilla.io/shard=s${index}`]);
      const heap = (await heapAfter(shard)) - base;
      rows.push({
        measure: `Shard ${index + 1} of 3: share of the objects held in full`,
        value: (await total(shard, 'flotilla_cached_objects')) / objects,
        limit: 0.36,
      });
      rows.push({ measure: `Shard ${index + 1} of 3: share of the live heap`, value: heap / all });
      await shard.kill();
    }
    return rows;
  });
}
