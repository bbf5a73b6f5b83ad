// Which stored resources the change of some objects can reach, and what it does to them.
import { systemClock } from '@flotilla/clock';
import { parseKey } from '@flotilla/informers';
import { sourceOf, type KindInfo, type Obj } from '@flotilla/kube-client';
import { Owner } from '@flotilla/owner-refs';
import type { Controller } from '../authoring/controller.ts';
import type { Problem } from '../authoring/plan.ts';
import type { WatchScope } from '../loop/manager/watch-scopes.ts';
import { isHeld } from './diff-report.ts';
import { nameOf } from './display.ts';
import { OFFLINE } from './offline.ts';
import { Overlay, type Backend } from './overlay.ts';
import { Planner } from './planner.ts';
import type { Setup } from './setup.ts';
import type { PreviewResult } from './simulate.ts';

/** Of requests, and of plans, which mostly wait for the Secrets that they read. */
export const AT_ONCE = 16;

/** Objects go by `nameOf`. */
interface Reach {
  readonly resource: Obj;
  /** Undefined if the plan could not run, so that it may read anything. */
  readonly reads: readonly string[] | undefined;
  readonly writes: readonly string[];
}

interface Search {
  readonly backend: Backend;
  /** As they would be stored. */
  readonly changed: readonly Obj[];
  readonly watchScope: WatchScope;
  /** Called now and then. */
  readonly checkpoint?: (resource: Obj | undefined) => void;
}

/**
 * By `nameOf`. `affected` read or own a changed object, or read the children of those, and so on. `inputs` are all that
 * any stored resource reads or writes.
 */
export async function affectedBy(setup: Setup, search: Search): Promise<{ affected: Set<string>; inputs: string[] }> {
  const { changed } = search;
  const reaches = await reachesOf(setup, search);
  const rest = new Set(reaches);
  const touched = new Set(changed.map(nameOf));
  const isReached = ({ resource, reads, writes }: Reach): boolean =>
    !reads ||
    [...reads, ...writes].some((name) => touched.has(name)) ||
    changed.some((object) => new Owner(resource, {}).relationTo(object) === 'ours');
  const affected = new Set<string>();
  for (let next = [...rest].filter(isReached); next.length > 0; next = [...rest].filter(isReached)) {
    for (const reach of next) {
      rest.delete(reach);
      affected.add(nameOf(reach.resource));
      for (const name of reach.writes) touched.add(name);
    }
  }
  return { affected, inputs: reaches.flatMap(({ reads = [], writes }) => [...reads, ...writes]) };
}

async function reachesOf(setup: Setup, { backend, changed, watchScope, checkpoint }: Search): Promise<Reach[]> {
  const { manager: fieldManager, controllers } = setup;
  const overlay = new Overlay(backend, fieldManager);
  for (const object of changed) overlay.place(object);
  const planner = new Planner({
    ...setup,
    client: overlay,
    clock: systemClock,
    fieldManager,
    watchScope,
    standIns: OFFLINE,
  });
  const reaches: Reach[] = [];
  try {
    for (const controller of controllers) {
      const resources = await resourcesOf(controller, overlay, watchScope);
      while (resources.length > 0) {
        const batch = resources.splice(0, AT_ONCE);
        reaches.push(...(await Promise.all(batch.map((resource) => reachOf(planner, controller, resource)))));
        checkpoint?.(undefined);
      }
    }
    return reaches;
  } finally {
    planner.stop();
  }
}

async function resourcesOf({ api, namespace }: Controller, overlay: Overlay, scope: WatchScope): Promise<Obj[]> {
  if (!api) return [];
  const isSpread = api.namespaced && namespace === undefined && scope.namespaces.length > 0;
  const pages = (isSpread ? scope.namespaces : [namespace]).map((one) =>
    overlay.list({ kind: api, namespace: one, labelSelector: scope.selector }),
  );
  return (await Promise.all(pages)).flatMap(({ items }) => items);
}

async function reachOf(planner: Planner, controller: Controller, resource: Obj): Promise<Reach> {
  const named = ({ kind }: Pick<KindInfo, 'kind'>, { name, namespace }: { name: string; namespace?: string }): string =>
    nameOf({ kind, metadata: { name, namespace } });
  // What the user may not read fails the comparison of this resource, which then says so.
  const decision = await planner.decide(controller, resource).catch(() => undefined);
  if (!decision || decision.fault) return { resource, reads: undefined, writes: [] };
  const { run, planned } = decision;
  const reads = [
    ...run.reads.named.map((ref) => named(ref.kind, ref)),
    ...run.reads.listed.flatMap(({ what, items }) =>
      items.objectKeys.map((key) => named(sourceOf(what), parseKey(key))),
    ),
  ];
  const writes = (planned.children ?? []).flatMap((child) =>
    'apply' in child ? named(child.apply, { namespace: resource.metadata.namespace, ...child.apply.metadata }) : [],
  );
  return { resource, reads, writes };
}

/** A call, a held change or a stall that was there before is not the files' doing. A stall stays as a note. */
export function withoutEarlier(results: readonly PreviewResult[], earlier: readonly PreviewResult[]): PreviewResult[] {
  const idOf = ({ name, resource }: PreviewResult): string => (resource ? nameOf(resource) : name);
  const before = new Map(earlier.map((result) => [idOf(result), result]));
  return results.map((result) => {
    const old = before.get(idOf(result));
    const problems = result.problems.flatMap((problem): Problem[] => {
      if (!old?.problems.some(({ message }) => message === problem.message)) return [problem];
      return isHeld(problem) ? [] : [problem.state === 'stalled' ? { ...problem, state: 'waiting' } : problem];
    });
    return { ...result, problems, call: result.call === old?.call ? undefined : result.call };
  });
}
