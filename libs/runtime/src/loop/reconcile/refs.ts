// How the loop names an object: to the server, in its own maps, and to people.
import { keyOf, kindId } from '@flotilla/informers';
import type { KindInfo, Obj, Ref } from '@flotilla/kube-client';
import type { Child } from '../../authoring/plan.ts';

export function refTo(kind: KindInfo, name: string, namespace: string | undefined): Ref {
  if (!kind.namespaced) return { kind, name };
  if (namespace === undefined) throw new Error(`${kind.kind} ${name} needs a namespace`);
  return { kind, name, namespace };
}

/** `namespace` is where a child goes that names none. */
export function refOfChild(child: Child, kinds: { kindOf(object: Obj): KindInfo }, namespace: string | undefined): Ref {
  if ('keep' in child) return refTo(child.keep, child.name, child.namespace ?? namespace);
  if ('remove' in child) return refTo(child.remove, child.name, child.namespace ?? namespace);
  const object = 'apply' in child ? child.apply : child.patch;
  return refTo(kinds.kindOf(object), object.metadata.name, object.metadata.namespace ?? namespace);
}

/** The same form in which the cache tells of a deleted child. */
export const idOf = (ref: Ref): string => `${kindId(ref.kind)} ${keyOf(ref)}`;

/** The namespace shows only if it is not the resource's. */
export function titleOf(
  { kind, namespace, name }: Omit<Ref, 'kind'> & { readonly kind: Pick<KindInfo, 'kind'> },
  resource: Obj | undefined,
): string {
  return namespace === undefined || namespace === resource?.metadata.namespace
    ? `${kind.kind} ${name}`
    : `${kind.kind} ${namespace}/${name}`;
}
