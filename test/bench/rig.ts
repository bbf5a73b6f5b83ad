import type { Obj } from '@flotilla/kube-client';
import { Deployment } from '@flotilla/kube-client/kinds';
import { eventually, startCluster, type Cluster } from '../harness/index.ts';
import { inLanes, range } from './measure.ts';

export const Interconnect = {
  apiVersion: 'interconnectedcloud.github.io/v1alpha1',
  kind: 'Interconnect',
  plural: 'interconnects',
  namespaced: true,
};

/** One line of the table. A row with a limit fails the benchmark if its value is above that. */
export interface Row {
  readonly measure: string;
  readonly value: number;
  readonly limit?: number;
}

export function progress(text: string): void {
  process.stderr.write(`${new Date().toISOString().slice(11, 19)} ${text}\n`);
}

/** etcd syncs to disk here, as it does in production. */
export async function withCluster<T>(charts: readonly string[], use: (cluster: Cluster) => Promise<T>): Promise<T> {
  const cluster = await startCluster({ fsync: true });
  try {
    for (const chart of charts) await cluster.installChart(chart);
    return await use(cluster);
  } finally {
    await cluster.stop();
  }
}

/** One pod, nothing exposed, and no login between routers: seven children. */
export function router(name: string, image = 'example.com/router:1', labels?: object): Obj {
  const { apiVersion, kind } = Interconnect;
  const open = (port: number): object[] => [{ port, authenticatePeer: false }];
  const listeners = { listeners: open(5672), interRouterListeners: open(55672), edgeListeners: open(45672) };
  const spec = { deploymentPlan: { size: 1, role: 'interior', placement: 'Any', image }, ...listeners };
  const object = { apiVersion, kind, metadata: { name, ...(labels && { labels: { ...labels } }) }, spec };
  return object;
}

/** Creates objects of one kind. With several `namespaces`, it makes those too, and deals the objects out to them. */
export async function createAll(
  cluster: Cluster,
  count: number,
  make: (index: number) => Obj,
  namespaces = 1,
): Promise<void> {
  const paths: string[] = [];
  for (const index of range(namespaces)) {
    if (namespaces > 1) await cluster.in(namespaceOf(index, namespaces)).createNamespace();
    paths.push(await cluster.api.path(make(0), namespaceOf(index, namespaces)));
  }
  await inLanes(range(count), (index) => cluster.api.request('POST', paths[index % namespaces] ?? '', make(index)));
}

/** Where `createAll` puts the object of this index. */
export function namespaceOf(index: number, namespaces: number): string {
  return namespaces > 1 ? `team-${index % namespaces}` : 'default';
}

/** Gives an Interconnect a new image, and resolves to the seconds until its Deployment has it. */
export async function timeEdit(cluster: Cluster, namespace: string, name: string, image: string): Promise<number> {
  const home = cluster.in(namespace);
  await home.patch(Interconnect, name, { spec: { deploymentPlan: { image } } });
  const began = performance.now();
  await eventually(async () => JSON.stringify(await home.get(Deployment, name)).includes(image), {
    intervalMs: 10,
    timeoutMs: 300_000,
  });
  return (performance.now() - began) / 1000;
}
