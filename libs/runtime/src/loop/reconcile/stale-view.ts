// Nothing is changed on behalf of a resource that has since changed or gone.
import { canonicalJson } from '@flotilla/json';
import { refOf, type Obj } from '@flotilla/kube-client';
import type { Api } from '@flotilla/manifests';
import { isPaused } from '../../authoring/controller.ts';
import type { Dependencies } from './dependencies.ts';

/** The server is ahead of the cache, and the watch has yet to say so. */
export class StaleView extends Error {
  constructor() {
    super('The cache is behind');
  }
}

/** Throws `StaleView` unless the server has the resource as the cache does. */
export async function confirmResource({ client }: Dependencies, api: Api, resource: Obj): Promise<void> {
  const live = await client.get(refOf(api, resource), { metadataOnly: true });
  if (!live || identityOf(live) !== identityOf(resource)) throw new StaleView();
}

/**
 * A shared controller acts for all the resources that it has read. This brings the cache up to the server instead of
 * waiting for the two to agree, which under churn they might never do. Resolves to whether the cache was behind.
 */
export async function revalidate(
  { cache }: Dependencies,
  apis: Iterable<Api>,
  namespace: string | undefined,
): Promise<boolean> {
  let wasBehind = false;
  for (const api of apis) if (await cache.revalidate(api, identityOf, namespace)) wasBehind = true;
  return wasBehind;
}

function identityOf(resource: Obj): string {
  const { uid, generation, labels, deletionTimestamp } = resource.metadata;
  return canonicalJson([uid, generation, labels, deletionTimestamp, isPaused(resource)]);
}
