import type { Context } from '@flotilla/runtime';
import { Node, type Pod } from './kinds.ts';
import type { Item } from './machines.ts';
import { textOf } from './values.ts';

/** Contrail's name for the machine of a peer's pod. */
export function hostnameOf(pod: Pod | undefined, context: Context): Pick<Item, 'hostname' | 'isStarting'> {
  const annotated = textOf(pod?.metadata.annotations?.hostname);
  if (!pod || annotated) return { hostname: annotated };
  const { metadata, spec, status } = pod;
  // Contrail's operator annotates a pod while its init container runs, which is in the phase Pending.
  const isStarting = !status?.podIP || status.phase === 'Pending';
  if (!spec?.hostNetwork) return { hostname: textOf(spec?.hostname) ?? metadata.name, isStarting };
  const addresses = spec.nodeName ? context.get(Node, spec.nodeName)?.status?.addresses : undefined;
  const ofNode = textOf(addresses?.find(({ type }) => type === 'Hostname')?.address);
  return { hostname: ofNode ?? textOf(spec.nodeName), isStarting };
}
