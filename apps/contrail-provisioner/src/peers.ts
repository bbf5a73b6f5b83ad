// Reads the Contrail resources whose pods are the machines of the SDN.
import { read, type Context, type Kind, type Obj, type Use } from '@flotilla/runtime';
import * as z from 'zod';
import { Cassandra, Config, Control, CustomResourceDefinition, Vrouter, type Peer } from './kinds.ts';
import { textOf } from './values.ts';

export const CLUSTER_LABEL = 'contrail_cluster';

const definitionName = ({ plural }: Kind): string => `${plural}.contrail.juniper.net`;

export const peerUses: readonly Use[] = [Config, Control, Vrouter, Cassandra].flatMap((kind) => [
  read(kind, { optional: true }),
  read(CustomResourceDefinition, { only: { name: definitionName(kind) } }),
]);

export function clusterOf({ metadata }: Obj): string | undefined {
  return textOf(metadata.labels?.[CLUSTER_LABEL]);
}

/** All in the resource's namespace, but for those of another cluster. */
export function peersOf<T extends Peer>(kind: Kind<T>, resource: Obj, context: Context): T[] {
  return context
    .list(kind, { namespace: resource.metadata.namespace })
    .filter((peer) => [undefined, clusterOf(resource)].includes(clusterOf(peer)));
}

/** Deleting a CRD deletes its objects while discovery still lists the kind. Only the CRD itself shows that in time. */
export function isServed(kind: Kind, context: Context): boolean {
  const definition = context.peek(CustomResourceDefinition, definitionName(kind));
  return context.serves(kind) && definition !== undefined && !definition.metadata.deletionTimestamp;
}

const nodes = z.record(z.string(), z.string().nullable()).nullish();

/** The items of `status.nodes`, or none if it is not a map of texts. A pod that has not started has no address. */
export function nodesOf(peer: Peer): { readonly podName: string; readonly address: string | undefined }[] {
  const items = nodes.safeParse(peer.status?.nodes).data ?? {};
  return Object.entries(items).map(([podName, address]) => ({ podName, address: textOf(address) }));
}
