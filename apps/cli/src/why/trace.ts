// Runs a resource's plan against the cluster, with no write, to learn what it reads and what it asks for.
import { asError, type KindInfo, type Ref } from '@flotilla/kube-client';
import type { Child, Context, Controller, Obj, Problem } from '@flotilla/runtime';
import { nameOf, Overlay, simulate, unpaused, type Backend, type Setup } from '@flotilla/runtime/internal';
import { HIDDEN, visible, type Cluster, type Found } from '../cluster/cluster.ts';

/** Of the objects that one `listBy` finds. Each costs a request. */
const MAX_LOOKED_UP = 20;

export interface Trace {
  /** By name. The namespace is undefined if the plan left it to the resource's. */
  readonly reads: readonly Ref[];
  readonly lists: readonly { readonly kind: KindInfo; readonly items: readonly Obj[] }[];
  readonly children: readonly Child[];
  readonly problems: readonly Problem[];
  /** Why the plan could not run. */
  readonly failure?: string;
}

export async function traceOf(cluster: Cluster, setup: Setup, { api, resource }: Found): Promise<Trace> {
  // The first run that ends counts. Later ones see what the simulation has written.
  const traces: Trace[] = [];
  const traced = (controller: Controller): Controller => ({
    ...controller,
    plan(stored, context) {
      if (controller.api !== api || traces.length > 0) return controller.unplanned(stored);
      const { reads, lists, recorder } = recording(context, stored);
      const { children = [], problems = [] } = controller.plan(stored && unpaused(stored), recorder);
      const holds = children.flatMap((child) => ('apply' in child ? (child.heldBy ?? []) : []));
      traces.push({ reads, lists, children, problems: [...problems, ...holds] });
      return controller.unplanned(stored);
    },
  });

  const { namespace } = resource.metadata;
  const failure = await simulate({
    ...setup,
    controllers: setup.controllers.map(traced),
    overlay: new Overlay(visiblePart(cluster), setup.manager),
    watchScope: { namespaces: namespace === undefined ? [] : [namespace] },
    includes: (other) => nameOf(other) === nameOf(resource),
    reads: { observe: ({ offline }) => ({ value: offline }) },
  }).then(
    ({ results }) => results.find((result) => result.resource)?.failure,
    (error: unknown) => asError(error).message,
  );
  return traces[0] ?? { reads: [], lists: [], children: [], problems: [], failure };
}

/** `getOwn` and `peekOwn` are left out: what they find is a child, and what they miss is no input. */
function recording(
  context: Context,
  resource: Obj | undefined,
): Pick<Trace, 'reads' | 'lists'> & { recorder: Context } {
  const reads: Ref[] = [];
  const lists: { kind: KindInfo; items: readonly Obj[] }[] = [];
  const listed = <T extends Obj>(kind: KindInfo, items: readonly T[]): readonly T[] => {
    lists.push({ kind, items });
    return items;
  };
  const recorder: Context = {
    ...context,
    get(kind, name, namespace) {
      reads.push({ kind, name, namespace });
      return context.get(kind, name, namespace);
    },
    peek(kind, name, namespace) {
      reads.push({ kind, name, namespace });
      return context.peek(kind, name, namespace);
    },
    list: (kind, where) => listed(kind, context.list(kind, where)),
    // A summary has no conditions, so the tree must read the object itself.
    listBy(kind, field, value) {
      const summaries = context.listBy(kind, field, value);
      const others = summaries.filter(({ metadata }) => metadata.uid !== resource?.metadata.uid);
      for (const { metadata } of others.slice(0, MAX_LOOKED_UP))
        reads.push({ kind, name: metadata.name, namespace: metadata.namespace });
      return summaries;
    },
    peekAll: (kind, where) => listed(kind, context.peekAll(kind, where)),
  };
  return { reads, lists, recorder };
}

/** To the plan, what the user may not read is absent. The tree reads each object again, and tells the two apart. */
function visiblePart(cluster: Cluster): Backend {
  return {
    get: (ref) => cluster.get(ref).then((object) => (object === HIDDEN ? undefined : object)),
    list: async (query) => ({ items: visible(await cluster.list(query)), resourceVersion: '1' }),
    servedKinds: (apiVersion) => cluster.client.servedKinds(apiVersion),
    dryRun: () => Promise.resolve(undefined),
  };
}
