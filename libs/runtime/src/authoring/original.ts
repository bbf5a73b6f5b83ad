import type { KindInfo, Labels } from '@flotilla/kube-client';
import type { Stored } from '@flotilla/manifests';

/** What `flotilla preflight` must know of the operator that this one replaces. */
export interface Original<Flags = unknown> {
  /** As its users call it. */
  readonly name: string;
  /** How its pods are known. One match is enough, so none may fit any other pod. */
  readonly pods: {
    /** Of its container, its program or its image. An image matches under any registry, prefix or tag. */
    readonly names: readonly string[];
    readonly labels: Labels;
    /** A flag that only it takes. */
    readonly flag?: string;
    /** The Lease or ConfigMap by which it elects a leader. */
    readonly lock?: string;
    /** The image of an init container that installs its CRDs at each start. */
    readonly crdLoader?: string;
  };
  /** The names under which OLM or Package Operator installs it. */
  readonly packages: readonly string[];
  /** A namespace that is installed along with it. */
  readonly namespace?: string;
  /** The names of its admission webhooks. */
  readonly webhooks?: readonly string[];
  /** Its finalizers that this operator never removes. `effect` says what happens if one stays. */
  readonly finalizers?: readonly { readonly on: KindInfo; readonly name: string; readonly effect: string }[];
  /** Its CRDs stay, and the chart's are left out. */
  readonly keepsCrds?: boolean;
  /** What else ends when it is stopped. */
  readonly caution?: string;
  readonly remedies?: readonly Remedy[];
  /** Whether it goes on running under these flags. */
  runsBeside?(flags: Flags): boolean;
  /** What the chart must be given to take over these resources, of which there is at least one. */
  values?(flags: Flags, resources: readonly Stored[]): readonly ChartValue[];
}

/** A value of the operator's chart that a take-over needs. */
export interface ChartValue {
  readonly name: string;
  readonly value: string | boolean | readonly string[];
  readonly why: string;
  /** The operator's flag that it sets, such as `poll-seconds`. A take-over is not safe while that has another value. */
  readonly flag?: string;
}

/** What to do about a problem that a plan reports in a take-over. */
export interface Remedy {
  /** Matches the problem's message. */
  readonly problem: RegExp;
  readonly advice: string;
  /** A line of shell. `kubectl` is that command, with the flags for the cluster and the resource's namespace. */
  command?(kubectl: string): string;
}
