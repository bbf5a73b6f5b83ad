// What a plan may ask for.
import type { Condition, Kind, Labels, Obj } from '@flotilla/kube-client';
import type { PodTemplateSpec } from '@flotilla/kube-client/kinds';
import type { Source } from './context.ts';

interface Ordered {
  /**
   * Children of the same outcome that must be stored first. If the plan reads their kinds, it then runs again, so this
   * child is built from stored values and written once. A kept child counts as stored if it exists, a removed one once
   * it is gone, and a foreign one only under `use`.
   */
  readonly after?: readonly Child[];
}

/** An object that should exist as given. Fields that it leaves out are left to others. */
export interface Applied<T extends Obj = Obj> extends Ordered {
  /** Empty lists are dropped. Give a Secret `data`, never `stringData`. */
  readonly apply: T;
  /** What someone else's object in its place means: use it as it is, `Ready=False`, or (the default) `Stalled`. */
  readonly foreign?: 'use' | 'wait' | 'stall';
  /** Dotted paths that are set at creation, and then left to others. */
  readonly initial?: readonly string[];
  /**
   * Deletes it and makes it again if an immutable field must change: that is, if the server finds the update invalid and
   * would accept the same object as a new one. A Job then runs again. A PersistentVolumeClaim waits for approval, and
   * so does a Secret that others have added to. A full quota refuses the trial of the new object, and so replaces nothing.
   */
  readonly replace?: boolean;
  /**
   * A pod template that is not worth a restart to replace. A workload that has it keeps it, so that the template in
   * `apply` comes with the next restart for another cause.
   */
  readonly tolerates?: PodTemplateSpec;
  /** The original's pods follow this child as it changes, so it is written while their take-over waits for its window. */
  readonly suitsOriginal?: boolean;
  /**
   * Owners that are not controllers; `[]` for none. Default: the resource, as controller, but none for a
   * PersistentVolumeClaim. Kubernetes cannot resolve an owner in another namespace, so one is left out, with a warning.
   */
  readonly owners?: readonly Obj[];
  /**
   * While there is any, these problems are reported and the child is kept as it is stored, or not created. While a
   * stored workload is held, nothing is pruned.
   */
  readonly heldBy?: readonly Problem[];
  /**
   * Marks a Secret whose data cannot be made again. It is noted on the resource, so that a restored resource waits for
   * it, and it is never pruned. The controller must declare `generatesSecrets`.
   */
  readonly generated?: boolean;
  /**
   * Matches the keys that the plan may put into this Secret, if they vary. In a Secret that was restored from a backup,
   * those that are no longer wanted go. Any other key counts as added by a person, and stays.
   */
  readonly ownKeys?: RegExp;
}

interface Named extends Ordered {
  readonly name: string;
  /** Defaults to the resource's. */
  readonly namespace?: string;
}

/** Neither written nor pruned. While a child is kept, no Secret, ConfigMap or ServiceAccount is pruned either. */
export interface Kept extends Named {
  readonly keep: Kind;
  /** The plan removes it once this workload is ready. No pod runs in a preview, so `diff` shows that removal at once. */
  readonly replacedBy?: Applied;
}

/** Deleted if `owns` holds. For leftovers that pruning does not find, and for those that must go `after` something. */
export interface Removed extends Named {
  readonly remove: Kind;
  /** Deletes the object that has this uid, whoever owns it. Such as a workload's pod, to restart it. */
  readonly uid?: string;
}

/** A merge patch of an object as it was read, sent only if it changes it. The object may be the resource itself. */
export interface Patched extends Ordered {
  readonly patch: Obj;
  readonly merge: object;
}

/** One entry of `Outcome.children`. */
export type Child = Applied | Kept | Removed | Patched;

export interface ObjectName {
  readonly kind: string;
  readonly name: string;
  /** Defaults to the resource's. */
  readonly namespace?: string;
}

/** A reason for not being Ready. Its message goes into the status, so it must hold nothing secret. */
export interface Problem {
  /** Under way; held up by something else; or in need of a person. */
  readonly state: 'reconciling' | 'waiting' | 'stalled';
  readonly reason: string;
  readonly message: string;
  /** The field at fault, for a refused spec. */
  readonly field?: string;
  /** The object that it is about. The runtime then adds no `DependencyMissing` of its own for that one. */
  readonly object?: ObjectName;
  /** The pods are up, but do not work. While that lasts, their staged restart does not count as a success. */
  readonly failsStage?: boolean;
  /** The value of `flotilla.io/approve` that ends it. The runtime sets this. */
  readonly token?: string;
}

/** An Event about the resource. */
export interface PlannedEvent {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
  /** The status shows that it has been sent before. The operator then skips it; `render` and `diff` still show it. */
  readonly sent?: boolean;
}

/** A change to an outside system. It runs after the finalizer, the children and the status are stored. */
export interface Call {
  /** What it does, such as `import keypair web-1a2b`. Shown in status and by `diff`. */
  readonly name: string;
  /** Fetched again after the call, whatever its result. */
  readonly source: Source<unknown>;
  run(signal: AbortSignal): Promise<PlannedEvent | undefined>;
}

/** One series of a gauge that the controller declares. */
export interface Sample {
  readonly name: string;
  readonly labels?: Labels;
  readonly value: number;
}

/** When a certificate that is in use ends. */
export interface Expiry {
  /** The name of the Secret that holds it. */
  readonly secret: string;
  readonly expires: Date;
  /** If another kind than a Secret holds it. */
  readonly kind?: string;
  /** Defaults to the resource's. */
  readonly namespace?: string;
  /** If the object is in a pod template's `digest`, this lets the restart for a renewal wait for the restart window. */
  readonly renewal?: {
    /**
     * Short digests of all that a renewal leaves as it is. The first is noted when the pods start, and a later change of
     * the object is a renewal if the list still has that one. They are shown, so they must hold nothing secret.
     */
    readonly identities: readonly string[];
    /** When the next one is expected. */
    readonly due?: Date;
  };
}

/** What a plan asks for. It says what should be, so it is the same whether or not that is so already. */
export interface Outcome<Status = never> {
  /** Absent: touch nothing. `[]`: prune everything. */
  readonly children?: readonly Child[];
  /** With none here, none from a write and no call, the resource is Ready. */
  readonly problems?: readonly Problem[];
  /**
   * Replaces these top-level fields; `undefined` removes one. They are stored before a Job is deleted, and before any
   * object of a kind that the plan has read is pruned.
   */
  readonly status?: Partial<Status>;
  /** Conditions of the plan's own, by type. As in `status`, one that is left out stays, and `undefined` removes one. */
  readonly conditions?: Readonly<Record<string, Pick<Condition, 'status' | 'reason' | 'message'> | undefined>>;
  /**
   * Spares two runs of the plan. Once the workloads among `children` are written, it is called in the plan's place, and
   * may read them. Give it only if neither they nor its status, once stored, change anything else that the plan asks for.
   * After any other change, and before the resource is Ready, the plan runs again as usual.
   */
  readonly onceStored?: () => Pick<Outcome<Status>, 'status' | 'problems'>;
  readonly call?: Call;
  /** Sent only by a reconcile that wrote or called something, so that a restart repeats none. */
  readonly events?: readonly PlannedEvent[];
  /** Values of the declared gauges. A series that is not returned again goes. */
  readonly gauges?: readonly Sample[];
}
