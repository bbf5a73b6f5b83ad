// A pod's files are named after its address, so they can only be written once it has started. Its init container
// waits for a label that says they are there.
import { isIPv4 } from 'node:net';
import { stalled, type Child, type Obj, type Problem } from '@flotilla/runtime';
import type { Pod } from './kinds.ts';
import { labels } from './names.ts';
import { textOf } from './values.ts';

export const WAIT_FOR_LABEL = `until grep -qx 'status="ready"' /tmp/podinfo/pod_labels; do sleep 1; done`;

/** What a pod's certificate names. */
export interface Identity {
  readonly ip: string;
  readonly dnsName: string;
}

export interface OwnPod extends Identity {
  readonly pod: Pod;
}

/** The provisioner's pods that have an address and have not ended. */
export function ownPods(resource: Obj, pods: readonly Pod[]): OwnPod[] {
  const selector = Object.entries(labels(resource));
  return pods
    .filter(({ metadata }) => selector.every(([key, value]) => metadata.labels?.[key] === value))
    .flatMap((pod) => {
      const { podIP: ip, phase } = pod.status ?? {};
      return ip && phase !== 'Failed' && phase !== 'Succeeded' ? [{ pod, ip, dnsName: dnsNameOf(pod) }] : [];
    });
}

function dnsNameOf({ metadata, spec }: Pod): string {
  return textOf(spec?.hostNetwork && spec.nodeName) ?? textOf(spec?.hostname) ?? metadata.name;
}

/** One for each address that can have files. A pod that is being deleted yields to one that has taken its address. */
export function identities(pods: readonly OwnPod[]): Identity[] {
  const leaving = ({ pod }: OwnPod): number => (pod.metadata.deletionTimestamp ? 1 : 0);
  const byAddress = Map.groupBy(pods, ({ ip }) => ip);
  return [...byAddress.values()]
    .flatMap((sharing) => sharing.toSorted((a, b) => leaving(a) - leaving(b)).slice(0, 1))
    .filter(({ ip }) => isIPv4(ip));
}

export function addressProblems(pods: readonly OwnPod[]): Problem[] {
  return pods
    .filter(({ ip }) => !isIPv4(ip))
    .map(({ pod, ip }) =>
      stalled('UnsupportedAddress', `Pod ${pod.metadata.name} has the address ${ip}, but the provisioner needs IPv4`),
    );
}

/** A pod of an earlier template is about to be replaced, and the guards have judged another image and other settings. */
export function isOutdated({ pod }: OwnPod, version: string | undefined): boolean {
  return (pod.metadata.labels?.version ?? version) !== version;
}

export function release({ pod }: OwnPod, files: readonly Child[]): Child {
  return { patch: pod, merge: { metadata: { labels: { status: 'ready' } } }, after: files };
}
