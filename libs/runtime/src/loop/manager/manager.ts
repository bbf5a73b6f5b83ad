import { Cache, kindId, parseKey, type Limits, type Scope } from '@flotilla/informers';
import type { Kind } from '@flotilla/kube-client';
import type { Api } from '@flotilla/manifests';
import { Owner } from '@flotilla/owner-refs';
import type { Controller } from '../../authoring/controller.ts';
import { Poller } from '../../polling/poller.ts';
import { RolloutCoordinator, type Stages } from '../../staging/rollout-coordinator.ts';
import { revisionOf, type Revision } from '../../staging/update-record.ts';
import { FieldGuard, type SchemaOf } from '../../vanished-fields/field-guard.ts';
import { isWorkload } from '../../workloads/workload.ts';
import { RefusedPods } from '../../workloads/refused-pods.ts';
import type { Dependencies, StandIns } from '../reconcile/dependencies.ts';
import { ControllerLoop, type LoopListener } from './controller-loop.ts';
import { Priority } from './priority-queue.ts';
import { retention, scopesOf, type WatchScope } from './watch-scopes.ts';

export interface ManagerListener {
  loop(loop: ControllerLoop): LoopListener;
  /** `what` is a kind, or an API's group and version. The watch goes on trying. */
  watchFailed(what: string, error: Error): void;
  warned?(message: string): void;
}

/** `client` is the API server, or for a preview or a test, something in memory that answers like one. */
export interface ManagerOptions extends Pick<Dependencies, 'client' | 'clock' | 'fieldManager' | 'decoration'> {
  readonly controllers: readonly Controller[];
  readonly watchScope: WatchScope;
  readonly listener: ManagerListener;
  readonly workers?: number;
  /** The bounds on the cache's memory. Default: those for this process's heap. */
  readonly limits?: Limits;
  /** The version and flags that can change a child, by the names that an Event gives them. */
  readonly settings?: Readonly<Record<string, unknown>>;
  /** Without it, restarts are not staged. */
  readonly stages?: Stages;
  /** Without it, restart windows are ignored, as in a preview. */
  readonly windows?: Dependencies['windows'];
  /** Without it, pods that are refused to a StatefulSet or a DaemonSet go unexplained. */
  readonly readsEvents?: boolean;
  /** Without it, a field that a CRD has pruned passes for one that was never set. */
  readonly schemaOf?: SchemaOf;
  /** Throws if this process may no longer write. */
  readonly fence?: () => void;
  readonly standIns?: StandIns;
  /** Narrows which resources are reconciled. The others can still be read. */
  includes?(api: Api, place: ReturnType<typeof parseKey>): boolean;
}

/**
 * Wires an operator's controllers to one cache. The operator, `render`, `diff` and `runPlan` all use it, and differ in
 * the client and the clock. The cache runs from `start`, also on a standby; nothing is reconciled before `reconcile`.
 */
export class Manager {
  readonly dependencies: Dependencies;
  readonly #options: ManagerOptions;
  readonly #loops: readonly ControllerLoop[];
  readonly #stop = new AbortController();
  readonly #watchFailed: ManagerListener['watchFailed'];

  constructor(options: ManagerOptions) {
    const { client, clock, fieldManager, controllers, decoration, listener, stages, schemaOf, workers = 1 } = options;
    this.#options = options;
    this.#watchFailed = listener.watchFailed.bind(listener);
    const cache = this.#newCache();
    const { signal } = this.#stop;
    const watchSource = { client, pager: cache.watches.pager, signal, onError: this.#watchFailed };
    const revision = revisionOf(options.settings ?? {});
    const workloads = workloadScopes(controllers);
    this.dependencies = {
      client,
      cache,
      clock,
      fieldManager,
      decoration,
      revision,
      poller: new Poller(clock, signal),
      rollouts: stages && workloads.length > 0 ? this.#newCoordinator(stages, cache, revision) : undefined,
      windows: workloads.length > 0 ? options.windows : undefined,
      refusedPods: options.readsEvents ? new RefusedPods(watchSource) : undefined,
      fieldGuard: schemaOf && new FieldGuard(cache, schemaOf, workloads),
      shared: controllers.filter(({ api }) => !api).map(({ name, declaration }) => new Owner(name, declaration)),
      fence: options.fence ?? (() => undefined),
      standIns: options.standIns,
    };
    this.#loops = controllers.map((controller) => {
      const hasManyKeys = (controller.api ?? controller.eachNamespaceOf) !== undefined;
      const loop = new ControllerLoop(controller, this.dependencies, hasManyKeys ? workers : 1, (one) =>
        listener.loop(one),
      );
      if (!hasManyKeys) loop.add(`/${controller.name}`, Priority.listed);
      return loop;
    });
  }

  /** Whether the resources have been listed. */
  get synced(): boolean {
    return this.dependencies.cache.synced;
  }

  /** Starts the watches. Resolves after the first attempt to list the resources, whatever its result. */
  start(): Promise<void> {
    return this.dependencies.cache.start();
  }

  reconcile(): void {
    for (const { queue } of this.#loops) queue.start();
  }

  /** Reconciles until nothing is waiting, one controller at a time so that the order is the same on every run. */
  async reconcileUntilIdle(): Promise<void> {
    while (!this.#stop.signal.aborted && this.#loops.some(({ queue }) => !queue.isEmpty))
      for (const { queue } of this.#loops) await queue.runUntilEmpty();
  }

  /** Lets the reconciles under way finish, and starts no more. */
  async drain(): Promise<void> {
    await Promise.all(this.#loops.map(({ queue }) => queue.drain()));
  }

  stop(): void {
    this.#stop.abort();
    this.dependencies.cache.watches.stop();
  }

  #newCache(): Cache {
    const { client, fieldManager, controllers, watchScope, listener, limits } = this.#options;
    const cache: Cache = new Cache({
      client,
      limits,
      scopes: scopesOf(controllers, watchScope),
      retention: retention(fieldManager, controllers, (api, key) => cache.hasResource(api, key)),
      onChange: (scope, key, change) => {
        for (const loop of this.#loops) this.#enqueue(loop, scope, key, Priority[change]);
      },
      onResync: () => {
        for (const loop of this.#loops) loop.resync();
      },
      onError: this.#watchFailed,
      onWarning: (message) => listener.warned?.(message),
    });
    return cache;
  }

  #newCoordinator(stages: Stages, cache: Cache, revision: Revision): RolloutCoordinator {
    const { client, clock, fieldManager: manager, controllers } = this.#options;
    const { watches } = cache;
    const written = watches.declared.filter((scope) => scope.written && isWorkload(scope.kind));
    const scopes = new Map(written.map((scope) => [[scope.kind.kind, scope.namespace, scope.name].join(), scope]));
    return new RolloutCoordinator({
      stages,
      client,
      clock,
      pager: watches.pager,
      signal: this.#stop.signal,
      scopes: [...scopes.values()],
      observer: () => ({ manager, revision, now: clock.now() }),
      onError: this.#watchFailed,
      isForbidden: (namespace) => watches.isForbidden(namespace),
      isReconciled: (owner) =>
        controllers.some(({ api, name }) => {
          if (!api) return owner === name;
          const key = owner.slice(api.kind.length + (api.namespaced ? 1 : 0));
          return owner.startsWith(`${api.kind}/`) && cache.hasResource(api, key);
        }),
    });
  }

  /** Finds keys that have no subscriptions yet. All else that wakes a key comes through what its plan has read. */
  #enqueue(loop: ControllerLoop, scope: Scope, key: string, priority: Priority): void {
    const { cache } = this.dependencies;
    const { api, eachNamespaceOf, declaration, name } = loop.controller;
    if (api && scope.served && scope.kind === api) {
      if (!cache.hasResource(api, key)) loop.remove(key);
      else if (this.#options.includes?.(api, parseKey(key)) ?? true) loop.add(key, priority);
    } else if (eachNamespaceOf) {
      const isUsed = declaration.uses.some(({ kind }) => kindId(kind) === kindId(scope.kind));
      const { namespace } = parseKey(key);
      if (namespace !== undefined && (scope.kind === eachNamespaceOf || (isUsed && cache.isRetained(scope, key))))
        loop.add(`${namespace}/${name}`, priority);
    }
  }
}

function workloadScopes(controllers: readonly Controller[]): (Scope & { readonly kind: Kind })[] {
  return controllers
    .flatMap(({ declaration }) => declaration.uses)
    .filter(({ kind, access }) => (access === 'own' || access === 'create') && isWorkload(kind))
    .map(({ kind, only }) => ({ kind, ...only }));
}
