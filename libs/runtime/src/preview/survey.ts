// Tells cheaply which resources are worth simulating. It runs plans over the usual cache, without the rest of the loop.
import { ManualClock } from '@flotilla/clock';
import { CacheMiss } from '@flotilla/informers';
import type { Obj } from '@flotilla/kube-client';
import { OWNER, referenceTo } from '@flotilla/owner-refs';
import type { Context } from '../authoring/context.ts';
import type { Controller } from '../authoring/controller.ts';
import { Manager } from '../loop/manager/manager.ts';
import { inOrder } from '../loop/reconcile/child-order.ts';
import { PlanRun, type PlanResult } from '../loop/reconcile/plan-run.ts';
import { refOfChild } from '../loop/reconcile/refs.ts';
import { ReconcileScope } from '../loop/reconcile/scope.ts';
import { KeyState } from '../loop/resource/key-state.ts';
import { nameOf } from './display.ts';
import { Footprint } from './footprint.ts';
import { offlineCluster, type OfflineOptions } from './offline.ts';
import type { Setup } from './setup.ts';
import { LOOK_AHEAD_MS } from './simulate.ts';

const MAX_RUNS = 20;

interface SurveyOptions extends Pick<OfflineOptions, 'apiVersions' | 'onApply' | 'standIns'> {
  onResource?(): void;
}

/**
 * By `nameOf`, the resources that would come to rest with no problem, warning or call, if each were alone with the other
 * objects. Of the rest it says nothing, and neither of an operator that has a shared controller.
 */
export async function soundResources(
  setup: Setup,
  objects: readonly Obj[],
  options: SurveyOptions,
): Promise<Map<string, Footprint>> {
  const sound = new Map<string, Footprint>();
  if (setup.controllers.some(({ api }) => !api)) return sound;
  const { overlay, standIns } = offlineCluster(setup, objects, options);
  const ignore = (): undefined => undefined;
  const manager = new Manager({
    ...setup,
    client: overlay,
    clock: new ManualClock(Date.now()),
    fieldManager: setup.manager,
    watchScope: { namespaces: [] },
    standIns,
    includes: () => false,
    listener: { loop: () => ({ finished: ignore }), watchFailed: ignore },
  });
  const given = new Set(objects.map(nameOf));
  // Only a certificate that was given can have expired.
  const hasCertificates = objects.some(({ kind }) => kind === 'Secret' || kind === 'ConfigMap');
  const controllers = setup.controllers.map((one) =>
    withStandInValues(hasCertificates ? one : { ...one, certificates: undefined }),
  );
  const store = (object: Obj): Obj => overlay.place(options.onApply?.(object) ?? object);
  const kindsRead = new Set<string>();
  try {
    await manager.start();
    for (const resource of overlay.objects()) {
      const controller = controllers.find(({ api }) => api?.is(resource));
      if (!controller) continue;
      options.onResource?.();
      const state = new KeyState(ignore, resource.metadata.namespace);
      const scope = new ReconcileScope(manager.dependencies, controller, state);
      // The loop will meet the same fault, and has the words for it.
      const footprint = await settle(scope, resource, kindsRead, store).catch(ignore);
      scope.reader.settle();
      // A child's place may be someone else's, and only the loop says what follows from that.
      const isAlone = footprint?.writes.values().every((name) => name === nameOf(resource) || !given.has(name));
      if (footprint && isAlone) sound.set(nameOf(resource), footprint);
    }
    return sound;
  } finally {
    manager.stop();
  }
}

/** No finding depends on which key, password or digest a plan gets. So keys of `once` with one first word share a value. */
function withStandInValues(controller: Controller): Controller {
  const values = new Map<string | undefined, unknown>();
  const shared = (context: Context): Context => ({
    ...context,
    getOwn: askedOnce(context.getOwn.bind(context)),
    peek: askedOnce(context.peek.bind(context)),
    digest: () => '',
    once<T>(key: string, make: () => T | Promise<T>): T {
      const [sort] = key.split(' ', 1);
      if (!values.has(sort)) values.set(sort, context.once(key, make));
      // Keys that start alike name values of one type.
      return values.get(sort) as T;
    },
  });
  return { ...controller, plan: (resource, context) => controller.plan(resource, shared(context)) };
}

/** A plan asks for one object many times, and within one run the answer stays the same. */
function askedOnce<Read extends Context['peek']>(read: Read): Read {
  const answers = new Map<object, Map<string, Obj | undefined>>();
  const remembering: Context['peek'] = (kind, name, namespace) => {
    const ofKind = answers.get(kind) ?? new Map<string, Obj | undefined>();
    const key = namespace === undefined ? name : `${namespace}/${name}`;
    if (!ofKind.has(key)) answers.set(kind, ofKind.set(key, read(kind, name, namespace)));
    return ofKind.get(key);
  };
  // It returns just what `read` did.
  return remembering as Read;
}

/** Stores the children of the kinds that plans read, and plans again, until no more are asked for. */
async function settle(
  scope: ReconcileScope,
  resource: Obj,
  kindsRead: Set<string>,
  store: (object: Obj) => Obj,
): Promise<Footprint | undefined> {
  const { cache } = scope.dependencies;
  const footprint = new Footprint();
  const stored = new Set<string>();
  const ownerReferences = [{ ...referenceTo(resource), controller: true }];
  for (let runs = 0; runs < MAX_RUNS; runs++) {
    const { run, planned } = await plan(scope, resource);
    const { children = [], problems = [], events = [], call } = planned;
    const ordered = [...inOrder(children, (child) => refOfChild(child, cache, scope.namespace)).values()];
    if (call || events.some(({ type }) => type === 'Warning') || ordered.some((one) => one.isAmbiguous)) break;
    footprint.add(resource, run.reads, ordered);

    for (const kind of run.reads.kindsRead) kindsRead.add(kind);
    const applied = ordered.flatMap(({ child, ref, id }) => ('apply' in child ? { object: child.apply, ref, id } : []));
    const due = applied.filter(({ ref, id }) => !stored.has(id) && kindsRead.has(ref.kind.kind));
    if (due.length === 0) {
      const isAtRest = applied.length === ordered.length && run.reads.wakeAt > run.now + LOOK_AHEAD_MS;
      return isAtRest && problems.length === 0 ? footprint : undefined;
    }
    for (const { object, ref, id } of due) {
      stored.add(id);
      const annotations = { ...object.metadata.annotations, [OWNER]: run.owner.mark };
      const metadata = { ...object.metadata, namespace: ref.namespace, uid: id, annotations, ownerReferences };
      cache.stored(scope.reader, store({ ...object, metadata }), true);
    }
  }
  return undefined;
}

async function plan(scope: ReconcileScope, resource: Obj): Promise<{ run: PlanRun; planned: PlanResult }> {
  for (;;) {
    const run = new PlanRun(scope, resource);
    try {
      return { run, planned: run.withApprovals(run.plan()) };
    } catch (error) {
      if (!(error instanceof CacheMiss)) throw error;
      await error.resolve();
    }
  }
}
