import { setTimeout as sleep } from 'node:timers/promises';
import { StatefulSet } from '@flotilla/runtime/kinds';
import type { Cluster } from '../harness/index.ts';

/** Reports every StatefulSet of a namespace as rolled out, until the returned function is called. */
export function standInNodes(cluster: Cluster, namespace: string): () => Promise<void> {
  const stop = new AbortController();
  async function report(): Promise<void> {
    for (const { metadata, spec } of await cluster.in(namespace).list(StatefulSet)) {
      const replicas = spec?.replicas ?? 1;
      const counts = { replicas, updatedReplicas: replicas, readyReplicas: replicas, availableReplicas: replicas };
      const path = `/apis/apps/v1/namespaces/${namespace}/statefulsets/${metadata.name}/status`;
      const status = { observedGeneration: metadata.generation, ...counts };
      await cluster.api.request('PATCH', path, { status }, 'application/merge-patch+json');
    }
  }
  const running = (async () => {
    // A StatefulSet may go between the list and the patch.
    while (!stop.signal.aborted)
      await report()
        .catch(() => undefined)
        .then(() => sleep(200));
  })();
  return () => {
    stop.abort();
    return running;
  };
}
