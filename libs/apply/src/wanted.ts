import { compact, hash, withValueAt } from '@flotilla/json';
import type { Obj, OwnerReference } from '@flotilla/kube-client';
import { appliedFields, covers } from './field-sets.ts';
import { OWNER, referenceTo, type Owner } from '@flotilla/owner-refs';

export const APPLIED_HASH = 'flotilla.io/applied-hash';

/** A child as it would be created. */
export interface Wanted {
  readonly object: Obj;
  /** The same without its `initial` paths: what is kept true afterwards. */
  readonly lasting: Obj;
  readonly hash: string;
  readonly initial: readonly (readonly string[])[];
}

export function wanted(
  child: Obj,
  owner: Owner,
  options: { readonly initial?: readonly string[]; readonly owners?: readonly Obj[] } = {},
): Wanted {
  const { apiVersion, kind } = child;
  const { name, namespace, labels, annotations, finalizers } = child.metadata;
  const initial = (options.initial ?? []).map((path) => path.split('.'));
  const references = options.owners?.map(referenceTo) ?? controllerReference(owner.resource);
  const metadata = {
    name,
    ...compact({ namespace, labels, finalizers, ownerReferences: references }),
    annotations: { ...annotations, [OWNER]: owner.mark },
  };
  const body = compact({ ...child, metadata: undefined, status: undefined });
  const lasting = initial.reduce((rest, path) => withValueAt(rest, path, undefined), body);
  // Uids stay out, so that a restored or rendered child has the same hash. A changed owner shows in the fields instead.
  const owners = references.map((reference) => ({ ...reference, uid: undefined }));
  const digest = hash({ ...lasting, metadata: { ...metadata, ownerReferences: owners } });
  const head = {
    apiVersion,
    kind,
    metadata: { ...metadata, annotations: { ...metadata.annotations, [APPLIED_HASH]: digest } },
  };
  return { object: { ...head, ...body }, lasting: { ...head, ...lasting }, hash: digest, initial };
}

function controllerReference(resource: Obj | undefined): OwnerReference[] {
  return resource ? [{ ...referenceTo(resource), controller: true, blockOwnerDeletion: true }] : [];
}

/** `outdated` if we now want something else than we last applied; `drifted` if someone has changed what we applied. */
export function compare({ lasting, hash }: Wanted, live: Obj, manager: string): 'current' | 'outdated' | 'drifted' {
  if (live.metadata.annotations?.[APPLIED_HASH] !== hash) return 'outdated';
  const fields = appliedFields(live, manager);
  if (!fields) return 'outdated';
  const { labels, annotations, ownerReferences, finalizers } = lasting.metadata;
  // The server records no owner for an object's identity.
  const tracked = compact({ labels, annotations, ownerReferences, finalizers });
  const body = Object.entries(lasting).filter(([key]) => !['apiVersion', 'kind', 'metadata'].includes(key));
  return covers(fields['f:metadata'], tracked) && covers(fields, Object.fromEntries(body), live)
    ? 'current'
    : 'drifted';
}
