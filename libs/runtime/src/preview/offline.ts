// Runs an operator with no cluster, over objects that stand for what one would hold.
import { APPLIED_HASH } from '@flotilla/apply';
import { kindId } from '@flotilla/informers';
import { withValueAt } from '@flotilla/json';
import type { KindInfo, Obj } from '@flotilla/kube-client';
import { controllerOf, OWNER } from '@flotilla/owner-refs';
import { PAUSED } from '../authoring/annotations.ts';
import type { StandIns } from '../loop/reconcile/dependencies.ts';
import { fixedBackend } from './fixed-backend.ts';
import { appliedWhole, Overlay, type Backend } from './overlay.ts';
import { kindsOf, type Setup } from './setup.ts';
import { simulate, type Simulation } from './simulate.ts';

/** What a resource would get does not depend on its being paused or deleted, or on its children being up to date. */
const IGNORED = [
  ['metadata', 'annotations', PAUSED],
  ['metadata', 'annotations', APPLIED_HASH],
  ['metadata', 'deletionTimestamp'],
];

/** No outside system is asked. */
export const OFFLINE: StandIns = { observe: ({ offline }) => ({ value: offline }) };

export interface OfflineOptions extends Pick<Simulation, 'assume' | 'standIns'> {
  /** Optional APIs that count as served, beside those of the objects. */
  readonly apiVersions: readonly string[];
  /** What a cluster would make of an object that is applied, such as a workload's status. Default: nothing. */
  readonly onApply?: (object: Obj) => Obj;
  /** Called after each reconcile. It may throw, to end the simulation. */
  readonly checkpoint?: (overlay: Overlay, resource: Obj | undefined) => void;
}

export async function simulateOffline(
  setup: Setup,
  objects: readonly Obj[],
  options: OfflineOptions,
): Promise<Awaited<ReturnType<typeof simulate>> & { overlay: Overlay }> {
  const { checkpoint, assume } = options;
  const { overlay, standIns } = offlineCluster(setup, objects, options);
  const result = await simulate({
    ...setup,
    overlay,
    watchScope: { namespaces: [] },
    includes: () => true,
    checkpoint: (resource) => checkpoint?.(overlay, resource),
    standIns,
    assume,
  });
  return { ...result, overlay };
}

/** A server in memory that holds these objects, and what stands in for everything else. */
export function offlineCluster(
  setup: Setup,
  objects: readonly Obj[],
  { apiVersions, onApply, standIns }: OfflineOptions,
): { overlay: Overlay; standIns: StandIns } {
  const present = new Set(objects.map(kindId));
  const serves = (kind: KindInfo): boolean =>
    present.has(kindId(kind)) ||
    [kind.apiVersion, `${kind.apiVersion}/${kind.kind}`].some((api) => apiVersions.includes(api));
  const empty = fixedBackend([], kindsOf(setup).filter(serves));
  const dryRun: Backend['dryRun'] = (_, write) =>
    Promise.resolve('apply' in write ? onApply?.(write.apply) : undefined);
  const overlay = new Overlay({ ...empty, dryRun }, setup.manager);
  for (const object of objects) overlay.place(object);
  return { overlay, standIns: { ...OFFLINE, serves, ...standIns } };
}

/** Children among the objects come out as the plan has them, with nothing kept but what it sets only at creation. */
export function asGiven(objects: readonly Obj[], manager: string): Obj[] {
  const uids = new Map(
    objects.flatMap((child) => {
      const { kind, name, uid } = controllerOf(child) ?? {};
      return [child.metadata.namespace, undefined].map((namespace) => [[kind, namespace, name].join(), uid] as const);
    }),
  );
  return objects.map((given) => {
    const object = IGNORED.reduce<Obj>((rest, path) => ({ ...rest, ...withValueAt(rest, path, undefined) }), given);
    const { namespace, name, annotations, managedFields = [] } = object.metadata;
    // A manifest has no uid, but children that were saved from a cluster name its owner by one.
    const uid = object.metadata.uid ?? uids.get([object.kind, namespace, name].join());
    const isChild = controllerOf(object) !== undefined || annotations?.[OWNER] !== undefined;
    const writers = managedFields.map((entry) => ({ manager: entry.manager, operation: 'Update' }));
    const owned = isChild ? [appliedWhole(object, manager)] : [];
    return { ...object, metadata: { ...object.metadata, uid, managedFields: [...owned, ...writers] } };
  });
}
