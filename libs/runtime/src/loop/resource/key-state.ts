import { Reader } from '@flotilla/informers';
import type { Stored } from '@flotilla/manifests';
import { RECONCILE, RESTART } from '../../authoring/annotations.ts';
import { isPaused } from '../../authoring/controller.ts';
import type { RestartedWorkload } from '../../staging/restarted-workload.ts';
import type { ObservedSpec } from '../../vanished-fields/observed-spec.ts';
import { CallBackOff } from './call-back-off.ts';
import { RepairThrottle } from './repair-throttle.ts';
import { WriteBackOff } from './write-back-off.ts';

/** The digests of one token that plans have asked for. The status does not tell them apart, and some CRDs drop it. */
export interface UsedDigests {
  token: string;
  readonly digests: Set<string>;
}

/**
 * What lasts from one reconcile of a resource to the next. Losing it loses only the waits, and what an original's CRD
 * does not let us store. Only the key's reconcile changes it, and the queue runs one at a time.
 */
export class KeyState {
  /** The subscriptions that wake the resource. */
  readonly reader: Reader;
  writes = new WriteBackOff();
  repairs = new RepairThrottle();
  readonly calls = new CallBackOff();
  /** When reads began to fail, if they still do. */
  unreadableSince: number | undefined;
  /** Whether the resource's workloads have been found up to date, since this process started. */
  upToDate = false;
  /** By title, the workloads that held a rollout when they were last looked at. */
  soaking: Map<string, RestartedWorkload> | undefined;
  /** A copy of the record in the status, for a CRD that prunes it. */
  observedSpec: ObservedSpec | undefined;
  readonly usedDigests: UsedDigests = { token: '', digests: new Set() };
  /** During a reconcile, the versions that have woken it since the plan last ran. Undefined stands for any other cause. */
  unseen: Set<string | undefined> | undefined;
  #uid: string | undefined;
  #trigger = '';

  constructor(wake: () => void, namespace: string | undefined) {
    this.reader = new Reader((deleted, version) => {
      this.unseen?.add(version);
      if (deleted !== undefined) this.repairs.sawDeletion(deleted);
      wake();
    }, namespace);
  }

  /** Ends every wait if a person has acted: by a new spec, by pausing or resuming, or by asking for a reconcile or a restart. */
  follow(resource: Stored): void {
    const { uid, generation, annotations } = resource.metadata;
    if (uid !== this.#uid) {
      this.observedSpec = undefined;
      // Its successor may be a restore, with workloads that another revision made.
      this.upToDate = false;
    }
    this.#uid = uid;
    const trigger = [uid, generation, isPaused(resource), annotations?.[RECONCILE], annotations?.[RESTART]].join();
    if (trigger === this.#trigger) return;
    this.#trigger = trigger;
    this.writes = new WriteBackOff();
    this.repairs = new RepairThrottle();
    this.calls.clear();
  }
}
