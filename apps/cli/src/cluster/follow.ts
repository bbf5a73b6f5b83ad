import { pause } from '@flotilla/clock';
import { asError, hasCode, type Obj, type Query } from '@flotilla/kube-client';
import { warn } from '../output/terminal.ts';
import type { Cluster } from './cluster.ts';

const RETRY_MS = 3000;

/**
 * Keeps `objects` equal to the query's result, by uid, until the signal aborts. For a user who may list but not watch,
 * that is a list every few seconds.
 */
export async function follow(
  { client }: Cluster,
  query: Query,
  objects: Map<string | undefined, Obj>,
  signal: AbortSignal,
): Promise<void> {
  let warned = false;
  while (!signal.aborted) {
    try {
      const { items, resourceVersion } = await client.list(query, { signal });
      objects.clear();
      for (const object of items) objects.set(object.metadata.uid, object);
      warned = false;
      for await (const event of client.watch(query, { resourceVersion, signal })) {
        if (event.type === 'DELETED') objects.delete(event.object.metadata.uid);
        else if (event.type !== 'BOOKMARK') objects.set(event.object.metadata.uid, event.object);
      }
    } catch (error) {
      if (hasCode(error, 404)) objects.clear();
      else if (!hasCode(error, 403, 410) && !warned) {
        warn([`The ${query.kind.plural} may be out of date: ${asError(error).message}`]);
        warned = true;
      }
    }
    await pause(RETRY_MS, signal);
  }
}
