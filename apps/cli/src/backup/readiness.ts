import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, refOf } from '@flotilla/kube-client';
import { isPaused, type Obj } from '@flotilla/runtime';
import { nameOf } from '@flotilla/runtime/internal';
import type { Cluster, Found } from '../cluster/cluster.ts';
import { serviceOf } from '../cluster/installations.ts';
import { currentReady, stateOf } from '../cluster/state.ts';
import { print, progress, warn } from '../output/terminal.ts';
import { counted } from '../output/words.ts';
import { inBatches, mainKindOf } from './common.ts';

const POLL_MS = 500;

/** Whether all that can be Ready became so in time. One that is paused is not waited for. */
export async function awaitReady(cluster: Cluster, objects: readonly Obj[], timeoutMs: number): Promise<boolean> {
  const deadline = Date.now() + timeoutMs;
  let waiting = objects.flatMap((resource): Found[] => {
    const kind = mainKindOf(resource);
    return kind ? [{ ...kind, resource }] : [];
  });
  const poll = async (found: Found): Promise<Found[]> => {
    const resource = await cluster.client.get(refOf(found.api, found.resource)).catch((error: unknown) => {
      // The restore is done, and a server that restarts meanwhile does not undo it.
      if (hasCode(error, 401, 403)) throw error;
      return null;
    });
    if (resource === undefined) throw new Error(`${nameOf(found.resource)} was restored, and has been deleted since`);
    if (resource === null) return [found];
    if (!isPaused(resource) && currentReady(resource)?.status !== 'True') return [{ ...found, resource }];
    print([`${nameOf(resource)} is ${isPaused(resource) ? 'paused, and is not waited for' : 'Ready'}.`]);
    return [];
  };
  for (;;) {
    waiting = (await inBatches(waiting, poll)).flat();
    if (waiting.length === 0 || Date.now() >= deadline) break;
    progress(`Waiting for ${counted(waiting.length, 'resource')} to be Ready`);
    await sleep(POLL_MS);
  }
  const service = await serviceOf(cluster, waiting);
  for (const found of waiting) {
    const { reason, message, noOperator } = stateOf(found.resource, service(found));
    const why = noOperator ? `no operator serves it: ${noOperator}` : `${reason}: ${message}`;
    warn([`${nameOf(found.resource)} is restored, but not Ready after ${timeoutMs / 1000} s: ${why}`]);
  }
  return waiting.length === 0;
}
