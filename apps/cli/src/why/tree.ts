// A resource's children and inputs, each with its state.
import type { KindInfo, Ref } from '@flotilla/kube-client';
import { Secret } from '@flotilla/kube-client/kinds';
import { Owner } from '@flotilla/owner-refs';
import type { Controller, Obj } from '@flotilla/runtime';
import { expiryIn } from '../cluster/certificates.ts';
import { HIDDEN, visible, type Cluster } from '../cluster/cluster.ts';
import { conditionsOf } from '../cluster/state.ts';
import { until } from '../output/words.ts';
import { CERTIFICATE_NAME, Issuances } from './cert-manager.ts';
import type { Trace } from './trace.ts';
import type { TreeNode } from './tree-node.ts';
import { isWorkload, workloadState } from './workloads.ts';

export interface Tree {
  readonly children: readonly TreeNode[];
  readonly inputs: readonly TreeNode[];
  readonly workloads: readonly Obj[];
  /** The inputs that the plan has a problem with, and that the user may not read. */
  readonly suspects: readonly TreeNode[];
}

type Named = Pick<TreeNode, 'kind' | 'name'> & { readonly namespace?: string };

const keyOf = ({ kind, namespace = '', name }: Named): string => `${kind} ${namespace}/${name}`;
const idOf = (ref: Ref): string => keyOf({ ...ref, kind: ref.kind.kind });
const unique = (refs: readonly Ref[]): Map<string, Ref> => new Map(refs.map((ref) => [idOf(ref), ref]));
const byName = (a: TreeNode, b: TreeNode): number => a.kind.localeCompare(b.kind) || a.name.localeCompare(b.name);

export async function treeOf(
  cluster: Cluster,
  { declaration }: Controller,
  resource: Obj,
  trace: Trace,
): Promise<Tree> {
  const home = resource.metadata.namespace;
  const placed = ({ kind, name, namespace = home }: Ref): Ref => ({
    kind,
    name,
    namespace: kind.namespaced ? namespace : undefined,
  });
  const refTo = (kind: KindInfo, { metadata: { name, namespace } }: Obj): Ref => placed({ kind, name, namespace });
  const owned = await servedOf(
    cluster,
    declaration.uses.filter(({ access }) => access === 'own' || access === 'create'),
  );
  const isOwnedKind = ({ kind }: KindInfo): boolean => owned.some((use) => use.kind.kind === kind);

  const owner = new Owner(resource, {});
  const stored = await Promise.all(
    owned.map(async ({ kind, only }) => {
      const namespace = kind.namespaced ? (only?.namespace ?? home) : undefined;
      const all = visible(await cluster.list({ kind, namespace, metadataOnly: true }));
      return all.filter((object) => owner.relationTo(object) === 'ours').map((object) => refTo(kind, object));
    }),
  );
  const planned = trace.children.flatMap((child) => {
    const kind = 'apply' in child && owned.find((use) => use.kind.is(child.apply))?.kind;
    return kind ? [refTo(kind, child.apply)] : [];
  });
  const children = unique([...stored.flat(), ...planned]);

  // A plan also looks for optional objects, and for leftovers. Only a problem tells that one is needed.
  const blamed = trace.problems.flatMap(({ object }) => object ?? []);
  const isBlamed = (ref: Ref): boolean =>
    blamed.some((object) => object.kind === ref.kind.kind && idOf(placed({ ...object, kind: ref.kind })) === idOf(ref));
  const self = keyOf({ ...resource, ...resource.metadata });
  const reads = [...unique(trace.named)].flatMap(([id, ref]) => (children.has(id) || id === self ? [] : [ref]));

  const workloads: Obj[] = [];
  const suspects: TreeNode[] = [];
  const issuances = new Issuances(cluster);
  async function nodeOf(ref: Ref, isNeeded: boolean): Promise<TreeNode> {
    const name = { kind: ref.kind.kind, namespace: ref.namespace, name: ref.name };
    const object = await cluster.get(ref);
    const mayBeIssued = object === HIDDEN || !object || object.metadata.annotations?.[CERTIFICATE_NAME] !== undefined;
    const issuance = name.kind === Secret.kind && mayBeIssued ? await issuances.of(ref, !object) : undefined;
    if (object === HIDDEN) return { ...name, state: 'hidden', detail: 'you may not read it', issuance };
    const isAwaited = isNeeded || (issuance?.some((node) => children.has(keyOf(node))) ?? false);
    if (!object) return { ...name, state: isAwaited ? 'missing' : 'absent', detail: 'does not exist', issuance };
    if (!isWorkload(object)) return { ...name, ...stateOfObject(object), issuance };
    workloads.push(object);
    return { ...name, ...(await workloadState(cluster, object)) };
  }
  const childNodes = await Promise.all(Array.from(children.values(), (ref) => nodeOf(ref, true)));
  const readNodes = await Promise.all(
    (await servedOf(cluster, reads)).map(async (ref) => {
      const node = await nodeOf(ref, isBlamed(ref));
      if (node.state === 'hidden' && isBlamed(ref)) suspects.push(node);
      return node.state === 'absent' && isOwnedKind(ref.kind) ? [] : [node];
    }),
  );

  const shown = new Set(
    [...childNodes.flatMap(({ pods = [] }) => pods), ...childNodes, ...readNodes.flat()].map(keyOf),
  );
  const listNodes = trace.listed.flatMap((object): TreeNode[] => {
    const { namespace, name } = object.metadata;
    const node = { kind: object.kind, namespace, name, ...stateOfObject(object) };
    if (keyOf(node) === self || shown.has(keyOf(node))) return [];
    shown.add(keyOf(node));
    return [node];
  });
  const inputs = [...readNodes.flat(), ...listNodes].sort(byName);
  return { children: childNodes.sort(byName), inputs, workloads, suspects };
}

async function servedOf<T extends { readonly kind: KindInfo }>(cluster: Cluster, items: readonly T[]): Promise<T[]> {
  const served = await Promise.all(items.map(({ kind }) => cluster.serves(kind)));
  return items.filter((_, index) => served[index]);
}

function stateOfObject(object: Obj): Pick<TreeNode, 'state' | 'detail'> {
  const { deletionTimestamp, finalizers = [] } = object.metadata;
  if (deletionTimestamp)
    return { state: 'unhealthy', detail: `is being deleted, and has the finalizers ${finalizers.join(', ')}` };
  const ready = conditionsOf(object).find(({ type }) => type === 'Ready');
  if (ready && ready.status !== 'True')
    return { state: 'unhealthy', detail: `not ready: ${ready.reason}: ${ready.message}` };
  const expires = Secret.is(object) ? expiryIn(object) : undefined;
  if (expires === undefined) return { state: 'ok', detail: ready ? 'ready' : 'exists' };
  return Date.parse(expires) > Date.now()
    ? { state: 'ok', detail: `certificate expires ${until(expires)}` }
    : { state: 'unhealthy', detail: `certificate expired at ${expires}` };
}
