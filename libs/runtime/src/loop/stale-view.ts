// Nothing is changed on behalf of a resource that has since changed or gone.
import { canonicalJson } from '@flotilla/json';
import { refOf, type Obj } from '@flotilla/kube-client';
import type { Api } from '@flotilla/manifests';
import { isPaused } from '../authoring/controller.ts';
import type { Services } from './services.ts';

/** The server is ahead of the cache, and the watch has yet to say so. */
export class StaleView extends Error {
  constructor() {
    super('The cache is behind');
  }
}

export async function confirmResource({ client }: Services, api: Api, resource: Obj): Promise<void> {
  const live = await client.get(refOf(api, resource), { metadataOnly: true });
  if (!live || identityOf(live) !== identityOf(resource)) throw new StaleView();
}

/** A shared controller acts for all the resources that it has listed. */
export async function confirmListed({ cache }: Services, listed: Iterable<Api>): Promise<void> {
  for (const api of listed) if (!(await cache.isCurrent(api, identityOf))) throw new StaleView();
}

function identityOf(resource: Obj): string {
  const { uid, generation, labels, deletionTimestamp } = resource.metadata;
  return canonicalJson([uid, generation, labels, deletionTimestamp, isPaused(resource)]);
}
