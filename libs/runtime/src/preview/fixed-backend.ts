import { kindId } from '@flotilla/informers';
import type { KindInfo, Obj } from '@flotilla/kube-client';
import { matches, type Backend } from './overlay.ts';

/** A cluster that holds just these objects, serves these optional kinds, and validates nothing. */
export function fixedBackend(
  objects: readonly Obj[],
  served: readonly Pick<KindInfo, 'apiVersion' | 'kind'>[],
): Backend {
  return {
    get: ({ kind, namespace, name }) =>
      Promise.resolve(
        objects.find(
          (one) => kindId(one) === kindId(kind) && one.metadata.namespace === namespace && one.metadata.name === name,
        ),
      ),
    list: (query) =>
      Promise.resolve({ items: objects.filter((object) => matches(query, object)), resourceVersion: '1' }),
    dryRun: () => Promise.resolve(undefined),
    servedKinds: (apiVersion) =>
      Promise.resolve([...new Set(served.filter((kind) => kind.apiVersion === apiVersion).map(({ kind }) => kind))]),
  };
}
