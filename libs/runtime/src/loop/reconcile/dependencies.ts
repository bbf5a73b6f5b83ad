import type { Clock } from '@flotilla/clock';
import type { Cache } from '@flotilla/informers';
import type { Client } from '@flotilla/kube-client';
import type { Owner } from '@flotilla/owner-refs';
import type { Context, Observation, Source } from '../../authoring/context.ts';
import type { Poller } from '../../polling/poller.ts';
import type { RestartWindow } from '../../staging/restart-window.ts';
import type { RolloutCoordinator } from '../../staging/rollout-coordinator.ts';
import type { Revision } from '../../staging/update-record.ts';
import type { FieldGuard } from '../../vanished-fields/field-guard.ts';
import type { Decoration } from '../../workloads/decoration.ts';
import type { RefusedPods } from '../../workloads/refused-pods.ts';

/** What a preview or a test puts in the place of things that it does not have. */
export interface StandIns extends Partial<Pick<Context, 'serves'>> {
  /** Undefined leaves that source to be fetched. */
  readonly observe?: <T>(source: Source<T>) => Observation<T> | undefined;
  /** Where nothing is stored, one slow value of `once`, such as an RSA key, will do for all who ask by the same key. */
  readonly generated?: Map<string, Promise<unknown>>;
}

/** What all of a process's reconciles share. The `Manager` is the one place that builds it. */
export interface Dependencies {
  readonly client: Client;
  readonly cache: Cache;
  readonly poller: Poller;
  readonly clock: Clock;
  readonly fieldManager: string;
  readonly decoration: Decoration;
  readonly revision: Revision;
  /** Undefined if restarts are not staged. */
  readonly rollouts: RolloutCoordinator | undefined;
  /** Undefined if restart windows are ignored. `fallback` is for a resource that names none. */
  readonly windows?: { readonly fallback?: RestartWindow };
  /** Undefined if Events are not read. */
  readonly refusedPods: RefusedPods | undefined;
  /** Undefined if there is no cluster, and so no CRD. */
  readonly fieldGuard: FieldGuard | undefined;
  /** The owners that the shared controllers are. */
  readonly shared: readonly Owner[];
  /** Throws if this process may no longer write. */
  readonly fence: () => void;
  readonly standIns?: StandIns;
}

/** What a reconcile needs of the queue that runs it. */
export interface WorkItem {
  /** Declares that all changes so far are about to be seen, so that they need no further reconcile. */
  markSeen(): void;
  /** Lets other keys have the worker while waiting. The key stays taken. */
  releaseWorker<T>(during: Promise<T>): Promise<T>;
}
