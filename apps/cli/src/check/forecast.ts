// What one operator would make of a repository's objects, on top of what it made of the base.
import { canonicalJson, valueAt } from '@flotilla/json';
import type { Obj } from '@flotilla/kube-client';
import { OWNER } from '@flotilla/owner-refs';
import type { Child } from '@flotilla/runtime';
import { asApplied, asGiven, differencesOf, isResource, nameOf, simulateOffline } from '@flotilla/runtime/internal';
import type { Difference, Digests, OfflineOptions, PreviewResult, Setup } from '@flotilla/runtime/internal';
import { progress } from '../output/terminal.ts';

export interface Forecast {
  /** The files' objects, by `nameOf`. */
  readonly given: ReadonlyMap<string, Obj>;
  /** All that the cluster would then hold. */
  readonly stored: ReadonlyMap<string, Obj>;
  readonly results: readonly PreviewResult[];
  readonly digests: Digests;
}

const byName = (objects: Iterable<Obj>): Map<string, Obj> =>
  new Map(Array.from(objects, (object) => [nameOf(object), object]));

export const offline = (apiVersions: readonly string[]): OfflineOptions => ({
  apiVersions,
  onApply: rolledOut,
  standIns: { generated: new Map() },
});

export async function forecastOf(
  setup: Setup,
  objects: readonly Obj[],
  apiVersions: readonly string[],
  base?: Forecast,
): Promise<Forecast> {
  const given = byName(asGiven(objects, setup.manager));
  const total = [...given.values()].filter((object) => isResource(setup, object)).length;
  const planned = new Set<string>();
  const start = base ? applied(setup, base, given) : given;
  const { overlay, results, digests } = await simulateOffline(setup, [...start.values()], {
    ...offline(apiVersions),
    assume: released,
    checkpoint(_, resource) {
      if (resource) progress(`Simulating ${resource.kind} ${planned.add(nameOf(resource)).size} of ${total}`);
    },
  });
  return { given, stored: collected(setup, base, given, byName(overlay.objects())), results, digests };
}

/** New workloads are ready at once, so that a plan goes on past its waits for them. */
function rolledOut(object: Obj): Obj {
  if (object.apiVersion !== 'apps/v1') return object;
  const replicas = valueAt(object, ['spec', 'replicas']) ?? 1;
  const counts = { replicas, updatedReplicas: replicas, readyReplicas: replicas, availableReplicas: replicas };
  return { ...object, ...{ status: { observedGeneration: 1, ...counts } } };
}

/** A workload that waits for a Secret which only the cluster has is running there, so a change to it counts. */
function released(child: Child): Child {
  return 'apply' in child && child.heldBy?.every(({ state }) => state === 'waiting')
    ? { ...child, heldBy: undefined }
    : child;
}

/** The base's cluster, after the files have been applied to it with pruning. */
function applied(setup: Setup, base: Forecast, given: ReadonlyMap<string, Obj>): Map<string, Obj> {
  const objects = new Map(base.stored);
  for (const [name, { metadata }] of base.stored) {
    if (!base.given.has(name) || given.has(name)) continue;
    const object = objects.get(name);
    if (object && isResource(setup, object) && metadata.finalizers?.length)
      objects.set(name, { ...object, metadata: { ...metadata, deletionTimestamp: new Date().toISOString() } });
    else objects.delete(name);
  }
  for (const [name, object] of given) {
    const live = objects.get(name);
    if (live && canonicalJson(base.given.get(name)) === canonicalJson(object)) continue;
    objects.set(name, live && isResource(setup, object) ? asApplied(object, live) : object);
  }
  return objects;
}

/** Does the garbage collector's part: a deleted resource goes, and so does whatever has no owner left. */
function collected(
  setup: Setup,
  base: Forecast | undefined,
  given: ReadonlyMap<string, Obj>,
  stored: Map<string, Obj>,
): Map<string, Obj> {
  const gone = new Set<string | undefined>();
  for (const [name, object] of base?.stored ?? []) {
    if (!isResource(setup, object) || given.has(name) || !base?.given.has(name)) continue;
    gone.add(object.metadata.uid);
    stored.delete(name);
  }
  for (const [name, { metadata }] of stored) {
    const { ownerReferences = [] } = metadata;
    if (ownerReferences.length > 0 && ownerReferences.every(({ uid }) => gone.has(uid))) stored.delete(name);
  }
  return stored;
}

/** Of the resources and their children. What else the files change, a diff of the files shows. */
export function differencesBetween(setup: Setup, base: Forecast, head: Forecast): Difference[] {
  const changes = [...new Set([...base.stored.keys(), ...head.stored.keys()])].flatMap((name) => {
    const [before, after] = [base.stored.get(name), head.stored.get(name)];
    const object = after ?? before;
    if (object && isResource(setup, object)) return [{ before: base.given.get(name), after: head.given.get(name) }];
    return object?.metadata.annotations?.[OWNER] === undefined ? [] : [{ before, after }];
  });
  return differencesOf(changes.filter(isChange), head.digests, setup.manager).filter(({ hunks }) => hunks.length > 0);
}

function isChange({ before, after }: { before: Obj | undefined; after: Obj | undefined }): boolean {
  const content = (object: Obj | undefined): string =>
    JSON.stringify(
      object && { ...object, status: undefined, metadata: { ...object.metadata, resourceVersion: undefined } },
    );
  return content(before) !== content(after);
}
