// From a plan's children and the stored objects to the writes that are due. It does no I/O and keeps no state.
import type { Child, PlannedEvent, Problem } from '../../authoring/plan.ts';
import { stalled, waiting } from '../../authoring/problems.ts';
import type { Hold } from '../resource/write-back-off.ts';
import { inOrder, type OrderedChild } from './child-order.ts';
import {
  BLOCKED,
  decideApplied,
  decideKept,
  decidePatch,
  decideRemoval,
  decideTakeOver,
  disturbsOriginal,
  STORED,
  type ChildDecision,
  type DiffedWorkload,
  type DiffInput,
} from './decide-child.ts';
import { prune } from './prune.ts';
import { idOf, refOfChild, titleOf } from './refs.ts';
import { objectOf, type Write } from './writes.ts';

export interface Diff {
  /** In order. Pruning comes only when all else is stored or blocked. */
  readonly writes: readonly Write[];
  /** The ids of the objects that come `after` earlier writes, and so must not be written once one has failed. */
  readonly dependent: ReadonlySet<string>;
  /** Whether a child must be built again, once those that it comes after are stored. */
  readonly needsAnotherPlan: boolean;
  readonly held: readonly (Hold & { readonly write: Write })[];
  readonly problems: readonly Problem[];
  /** Children that wait for a kept object which does not exist. The plan may have better words for that. */
  readonly missing: readonly Problem[];
  readonly warnings: readonly PlannedEvent[];
  readonly workloads: readonly DiffedWorkload[];
  /** The ids of the objects that the children name. */
  readonly named: ReadonlySet<string>;
}

/** What holds for all the children of one plan. */
interface Siblings {
  readonly byId: ReadonlyMap<string, OrderedChild>;
  readonly awaited: ReadonlySet<OrderedChild>;
  readonly isTakeOverWaiting: boolean;
}

/** Without `planned` no child is due, not even pruning. Throws if a child comes `after` itself, or after no child. */
export function diffChildren(planned: readonly Child[] | undefined, input: DiffInput): Diff {
  const byId = inOrder(planned ?? [], (child) => refOfChild(child, input.stored, input.namespace));
  const children = [...byId.values()];
  // Settled before any other child is, since the workload comes after those that its pods need.
  const takeOvers = children.flatMap(({ child, ref }) => decideTakeOver(child, ref, input) ?? []);
  const awaited = new Set(children.flatMap(({ after }) => after));
  const siblings = { byId, awaited, isTakeOverWaiting: takeOvers.length > 0 };

  const decided = new Map<OrderedChild, ChildDecision>();
  const dependent = new Set<string>();
  for (const one of children) {
    const earlier = new Set(one.after.map((other) => decided.get(other)?.state));
    if (earlier.has('unread')) dependent.add(one.id);
    decided.set(one, decideAfter(earlier, one, siblings, input));
  }

  const all = [...takeOvers, ...decided.values()];
  if (planned && takeOvers.length === 0 && !all.some(({ write }) => write)) {
    const leftovers = children.filter((one) => isLeftover(one, siblings) && decided.get(one)?.state === 'stored');
    all.push(...prune(byId, leftovers, all, input));
  }
  const annotation = input.annotation?.(all.flatMap(({ write }) => write ?? []));
  if (annotation) all.push(decidePatch(annotation, refOfChild(annotation, input.stored, input.namespace), input));
  return {
    writes: all.flatMap(({ write }) => write ?? []),
    dependent,
    needsAnotherPlan: all.some(({ state, write }) => state === 'due' && !write),
    held: all.flatMap(({ held }) => held ?? []),
    problems: all.flatMap(({ problem }) => problem ?? []),
    missing: children.flatMap((one) => missingFor(one, decided, input)),
    warnings: all.flatMap(({ warnings = [] }) => warnings),
    workloads: all.flatMap(({ workload }) => workload ?? []),
    named: new Set(children.map(({ ref }) => idOf(ref))),
  };
}

function decideAfter(
  earlier: ReadonlySet<ChildDecision['state'] | undefined>,
  one: OrderedChild,
  siblings: Siblings,
  input: DiffInput,
): ChildDecision {
  if (one.isAmbiguous) {
    const message = `The spec gives two different objects the name ${titleOf(one.ref, input.owner.resource)}`;
    return { ...BLOCKED, problem: stalled('Conflict', message, objectOf(one.ref)) };
  }
  if (earlier.has('blocked')) return BLOCKED;
  if (earlier.has('due') || (earlier.has('unread') && !('apply' in one.child))) return { state: 'due' };
  const decision = decideChild(one, siblings, input);
  // What comes after this child still waits for the earlier ones.
  return earlier.has('unread') && decision.state === 'stored' ? { ...decision, state: 'unread' } : decision;
}

function decideChild(one: OrderedChild, siblings: Siblings, input: DiffInput): ChildDecision {
  const { child, ref } = one;
  if ('patch' in child) return decidePatch(child, ref, input);
  if (!input.stored.isAvailable(ref.kind)) return STORED;
  if (siblings.isTakeOverWaiting && disturbsOriginal(child, ref, input)) return BLOCKED;
  if (!('remove' in child))
    return 'keep' in child || child.heldBy?.length ? decideKept(ref, input) : decideApplied(child, ref, input);
  const isSpared = siblings.byId.has(idOf(ref)) || isLeftover(one, siblings);
  return isSpared ? STORED : decideRemoval(child, ref, siblings.awaited.has(one), input);
}

/** A removal that nothing waits for goes with the pruning. */
function isLeftover(one: OrderedChild, { awaited }: Siblings): boolean {
  return 'remove' in one.child && one.child.uid === undefined && !awaited.has(one);
}

function missingFor(
  { ref, after }: OrderedChild,
  decided: ReadonlyMap<OrderedChild, ChildDecision>,
  { owner }: DiffInput,
): Problem[] {
  return after.flatMap((other) => {
    const decision = decided.get(other);
    if (!('keep' in other.child) || !decision?.isKept || decision.state !== 'blocked') return [];
    const message = `${titleOf(ref, owner.resource)} waits for ${titleOf(other.ref, owner.resource)}, which does not exist`;
    return waiting('DependencyMissing', message, objectOf(other.ref));
  });
}
