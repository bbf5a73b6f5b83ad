// Compares the children of an outcome with the cache, and finds the writes that are due. It does no I/O.
import { isDeepStrictEqual } from 'node:util';
import { compare, wanted } from '@flotilla/apply';
import type { Scope } from '@flotilla/informers';
import { mergePatch } from '@flotilla/json';
import type { Obj, Ref } from '@flotilla/kube-client';
import { controllerOf } from '@flotilla/owner-refs';
import type { Applied, Child, Notice, Patched, Problem } from '../authoring/plan.ts';
import { reconciling, stalled, waiting } from '../authoring/problems.ts';
import { decorate } from './decoration.ts';
import { requestOf, type Ledger } from './ledger.ts';
import type { Pass } from './pass.ts';
import { withPullPolicies } from './pull-policy.ts';
import { idOf, subjectOf, titleOf, type Write } from './writes.ts';

/** A held workload may still mount these, though the plan no longer names them. */
const MOUNTABLE: readonly string[] = ['Secret', 'ConfigMap', 'ServiceAccount'];

/** `due` will be stored by a later pass; `blocked` will not. */
type Standing = 'stored' | 'due' | 'blocked';

const removalOf = (ref: Ref): string => `${idOf(ref)} removed`;

export class Assessment {
  readonly writes: Write[] = [];
  readonly problems: Problem[] = [];
  readonly warnings: Notice[] = [];
  readonly #pass: Pass;
  readonly #ledger: Ledger;
  readonly #children = new Map<string, Child>();
  readonly #standings = new Map<string, Standing>();
  #holding = false;

  /** `prunable` is what is declared `own`. */
  constructor(pass: Pass, children: readonly Child[] | undefined, ledger: Ledger, prunable: readonly Scope[]) {
    this.#pass = pass;
    this.#ledger = ledger;
    if (!children) return;
    for (const child of children) this.#name(child);
    for (const child of children) if (this.#standingOf(child) === 'blocked') this.#holding = true;
    if (this.writes.length === 0) this.#prune(children, prunable);
    pass.memory.retain((id) => this.#children.has(id));
  }

  #refOf(child: Child): Ref {
    const pass = this.#pass;
    if ('keep' in child) return pass.refTo(child.keep, child.name, child.namespace);
    if ('remove' in child) return pass.refTo(child.remove, child.name, child.namespace);
    const object = 'apply' in child ? child.apply : child.patch;
    return pass.refTo(pass.services.cache.kindOf(object), object.metadata.name, object.metadata.namespace);
  }

  /** Patches and removals have ids of their own, as they do not name a child. */
  #idOf(child: Child): string {
    const ref = this.#refOf(child);
    if ('patch' in child) return `${idOf(ref)} ${JSON.stringify(child.merge)}`;
    return 'remove' in child ? removalOf(ref) : idOf(ref);
  }

  #title(ref: Ref): string {
    return titleOf(ref, this.#pass.owner.resource);
  }

  #name(child: Child): void {
    const id = this.#idOf(child);
    const twin = this.#children.get(id);
    if (!twin || ('keep' in twin && 'apply' in child)) this.#children.set(id, child);
    else if ('apply' in twin && 'apply' in child && !isDeepStrictEqual(twin.apply, child.apply)) {
      const problem = stalled(
        'Conflict',
        `The spec gives two different objects the name ${this.#title(this.#refOf(child))}`,
      );
      this.#standings.set(id, this.#block(problem));
    }
  }

  #standingOf(mention: Child): Standing {
    const id = this.#idOf(mention);
    const child = this.#children.get(id);
    if (!child) throw new Error(`A child comes after ${id}, which is not among the children`);
    const known = this.#standings.get(id);
    if (known) return known;
    const earlier = (child.after ?? []).map((other) => this.#standingOf(other));
    const standing = earlier.includes('blocked') ? 'blocked' : earlier.includes('due') ? 'due' : this.#judge(child);
    this.#standings.set(id, standing);
    return standing;
  }

  #judge(child: Child): Standing {
    const { services, reader } = this.#pass;
    const ref = this.#refOf(child);
    if ('patch' in child) return this.#judgePatch(child, ref);
    if ('remove' in child || !services.cache.isAvailable(reader, ref.kind)) return 'stored';
    const live = services.cache.get(reader, ref, false);
    if ('apply' in child)
      return (live && this.#judgeOccupant(child, ref, live)) ?? this.#judgeContent(child, ref, live);
    this.#holding = true;
    return live ? 'stored' : 'blocked';
  }

  #judgePatch({ patch: live, merge }: Patched, ref: Ref): Standing {
    const plain: unknown = JSON.parse(JSON.stringify(live));
    return isDeepStrictEqual(mergePatch(plain, merge), plain)
      ? 'stored'
      : this.#queue({ verb: 'patch', ref, live, merge });
  }

  /** Undefined if the object in the child's place is ours to write. */
  #judgeOccupant({ foreign = 'stall' }: Applied, ref: Ref, live: Obj): Standing | undefined {
    const relation = this.#pass.owner.relationTo(live);
    if (relation === 'foreign') {
      if (foreign === 'use') return 'stored';
      const controller = controllerOf(live);
      const whose = controller ? `belongs to ${controller.kind} ${controller.name}` : 'was not made by this operator';
      return this.#block(
        (foreign === 'wait' ? waiting : stalled)('Conflict', `${this.#title(ref)} already exists and ${whose}`),
      );
    }
    if (relation === 'ours' && !live.metadata.deletionTimestamp) return undefined;
    return this.#block(reconciling('ChildTerminating', `Waiting for the former ${this.#title(ref)} to be deleted`));
  }

  #judgeContent(child: Applied, ref: Ref, live: Obj | undefined): Standing {
    const { services, owner, memory } = this.#pass;
    const request = requestOf(child, owner.resource);
    if (live && this.#ledger.isCurrent(request, live)) return 'stored';
    const placed = { ...child.apply, metadata: { ...child.apply.metadata, namespace: ref.namespace } };
    const want = wanted(withPullPolicies(decorate(placed, services.decoration)), owner, child);
    const state = live && compare(want, live, services.manager);
    if (live && state === 'current') {
      this.#ledger.markCurrent(request, live);
      return 'stored';
    }
    const verdict = memory.verdictOn(idOf(ref), subjectOf(want, live));
    if (verdict) return verdict.refusal ? this.#block(verdict.refusal) : 'stored';

    const repair = live ? state === 'drifted' : memory.hasLost(idOf(ref));
    const heldUntil = repair ? memory.repairHeldUntil(idOf(ref)) : undefined;
    if (heldUntil !== undefined && heldUntil > this.#pass.now) return this.#yieldTo(ref, live, heldUntil);
    return this.#queue(
      live
        ? { verb: 'update', ref, wanted: want, request, repair, live }
        : { verb: 'create', ref, wanted: want, request, repair },
    );
  }

  #yieldTo(ref: Ref, live: Obj | undefined, until: number): Standing {
    const others = (live?.metadata.managedFields ?? []).filter(
      ({ manager, subresource }) => manager !== this.#pass.services.manager && subresource !== 'status',
    );
    const latest = others.toSorted((a, b) => (a.time ?? '').localeCompare(b.time ?? '')).at(-1);
    const who = latest ? `The field manager "${latest.manager ?? ''}"` : 'Another writer';
    const message = `${who} keeps ${live ? 'changing' : 'deleting'} ${this.#title(ref)}, so repairs have slowed down`;
    this.#pass.wakeBy(until);
    this.warnings.push({ type: 'Warning', reason: 'Contested', message });
    return this.#block(waiting('Contested', message));
  }

  #prune(children: readonly Child[], prunable: readonly Scope[]): void {
    const { services, reader, owner } = this.#pass;
    const { cache } = services;
    const isNamed = (ref: Ref): boolean => this.#children.has(idOf(ref));
    // An object that is named for removal goes when that child's turn has come, and not before.
    const isSpokenFor = (ref: Ref): boolean => isNamed(ref) || this.#children.has(removalOf(ref));
    const attached = cache
      .ownedBy(reader, owner.resource?.metadata.uid ?? owner.mark, prunable, isSpokenFor)
      .filter((live) => owner.mayPrune(live));
    const leftovers = children
      .filter((child) => 'remove' in child && this.#standingOf(child) === 'stored')
      .map((child) => this.#refOf(child))
      .flatMap((ref) => (isNamed(ref) ? [] : (cache.get(reader, ref, false) ?? [])))
      .filter((live) => owner.relationTo(live) === 'ours');

    for (const live of new Map([...attached, ...leftovers].map((object) => [object.metadata.uid, object])).values()) {
      if (live.metadata.deletionTimestamp || (this.#holding && MOUNTABLE.includes(live.kind))) continue;
      this.#queue({ verb: 'delete', ref: this.#refOf({ apply: live }), live });
    }
  }

  #queue(write: Write): Standing {
    const failure = this.#ledger.failed.get(idOf(write.ref));
    if (failure) return this.#block(failure);
    this.writes.push(write);
    return 'due';
  }

  #block(problem: Problem): Standing {
    this.problems.push(problem);
    return 'blocked';
  }
}
