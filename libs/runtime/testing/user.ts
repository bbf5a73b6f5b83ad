// What the user keeps in git, and what the user has meant to happen. Promises judge the operator by it.
import { mergePatch } from '@flotilla/json';
import { Actor } from './cluster/actor.ts';
import type { Edit } from './fleet.ts';
import { asManifest, at, conditionOf, fieldsAt, idOf, isSame, type Manifest } from './objects.ts';
import { SHARD } from './operators.ts';
import { conformed } from './server/defaults.ts';
import type { Simulation } from './simulation.ts';
import { WINDOW } from './windows.ts';

export const USER = 'kubectl';

/** One resource of the fleet. */
export interface Member {
  readonly index: number;
  readonly name: string;
  edits: readonly Edit[];
  isDeleted: boolean;
  shard: string | undefined;
  /** Its restart window. */
  window?: string;
  /** When an edit that may restart its pods was last applied. */
  editedAt: number;
}

export interface Approval {
  readonly member: Member;
  /** What the user was told would be lost. */
  readonly message: string;
  readonly token: string;
  /** The resource as it was when it asked. */
  readonly shownIn: Manifest | undefined;
}

export class User extends Actor {
  namespace: string;
  readonly members: Member[];
  /** What the fleet needs beside its resources, by `idOf`. */
  readonly inputs = new Map<string, Manifest>();
  readonly approvals: Approval[] = [];
  /** Every approval that a resource has asked for, oldest first. */
  readonly shown: Approval[] = [];
  /** Those whose pods the user has given a cause to restart. */
  readonly restarting = new Set<Member>();
  /** Those of them whose cause is an act of the user's, and not only the passing of time. */
  readonly asking = new Set<Member>();
  /** Those with an edit that may restart their pods, and that the server has not accepted yet. */
  readonly #unapplied = new Set<Member>();
  readonly #simulation: Simulation;

  constructor(simulation: Simulation) {
    super(simulation.server, USER);
    const { fleet, setup } = simulation;
    this.#simulation = simulation;
    this.namespace = fleet.namespace;
    this.members = fleet.resources.slice(0, setup.size).map(({ metadata }, index) => ({
      index,
      name: metadata.name,
      editedAt: -Infinity,
      edits: [],
      isDeleted: false,
      shard: setup.shards && index % 2 === 1 ? 'east' : undefined,
    }));
    this.mayRestart(...this.members);
    simulation.server.listeners.add(({ object }) => {
      const member = object.kind === fleet.api.kind && this.members.find(({ name }) => name === object.metadata.name);
      const approval = member && this.askedOf(member);
      if (approval && !this.shown.some(({ token }) => token === approval.token)) this.shown.push(approval);
    });
    for (const input of fleet.inputs) this.inputs.set(idOf(input), input);
  }

  get living(): Member[] {
    return this.members.filter(({ isDeleted }) => !isDeleted);
  }

  manifestOf({ index, edits, shard, window }: Member): Manifest {
    const patches: object[] = [
      ...edits.map(({ spec }) => ({ spec })),
      shard ? { metadata: { labels: { [SHARD]: shard } } } : {},
    ];
    if (window !== undefined) patches.push({ metadata: { annotations: { [WINDOW]: window } } });
    const { fleet, api } = this.#simulation;
    const placed = mergePatch(fleet.resources[index], {
      metadata: { namespace: api.namespaced ? this.namespace : null },
    });
    return asManifest(patches.reduce<unknown>(mergePatch, placed));
  }

  resourceOf({ name }: Member): Manifest | undefined {
    return this.#simulation.server.get(this.#simulation.api.kind, this.namespace, name);
  }

  /** The member that controls an object. */
  memberOf({ metadata }: Manifest): Member | undefined {
    const owner = metadata.ownerReferences?.find(({ controller }) => controller);
    return this.members.find(({ name }) => owner?.kind === this.#simulation.api.kind && owner.name === name);
  }

  sync(member: Member): void {
    const { server, api } = this.#simulation;
    const manifest = this.manifestOf(member);
    // The server refuses an apply with a field that the CRD lacks.
    const isValid = isSame(
      conformed(manifest.spec, at(server.kinds.get(api.kind), 'schema.properties.spec')),
      manifest.spec,
    );
    if (!isValid || (member.isDeleted && !this.resourceOf(member))) return;
    if (this.#unapplied.delete(member)) {
      member.editedAt = this.#simulation.clock.now();
      this.mayRestart(member);
    }
    this.apply(manifest);
  }

  /** Makes an edit, or undoes it. It is a cause for a restart from when the server accepts it, which may be later. */
  toggle(member: Member, edit: Edit): void {
    const others = member.edits.filter((one) => one !== edit);
    if (edit.isFinal && member.edits.includes(edit)) return;
    member.edits = member.edits.includes(edit) ? others : [...others, edit];
    if (!edit.keepsPods) this.#unapplied.add(member);
    this.sync(member);
  }

  syncAll(): void {
    const { server } = this.#simulation;
    for (const input of this.inputs.values()) {
      const before = server.current(input);
      const data = fieldsAt(before, 'data');
      if (before?.immutable === true && !isSame(data, { ...data, ...fieldsAt(input, 'data') })) this.delete(before);
      this.apply(input);
      // Such as passwords, over those that were generated while theirs were lost.
      if (before && !isSame(before.data, server.current(input)?.data)) this.mayRestart(...this.members);
    }
    for (const member of this.members) this.sync(member);
  }

  commit(input: Manifest): void {
    this.inputs.set(idOf(input), input);
    this.apply(input);
  }

  mayRestart(...members: readonly Member[]): void {
    for (const member of members) for (const set of [this.restarting, this.asking]) set.add(member);
  }

  mayRenew(): void {
    for (const member of this.members) this.restarting.add(member);
  }

  /** Forgets the causes of the restarts that are over. */
  noteCalm(): void {
    if (this.living.some((member) => conditionOf(this.resourceOf(member), 'Ready').status !== 'True')) return;
    for (const member of this.restarting) {
      const resource = this.resourceOf(member);
      const isCurrent = at(resource, 'status.observedGeneration') === resource?.metadata.generation;
      if (isCurrent && conditionOf(resource, 'UpdatePending').reason !== 'UpdatePending') this.asking.delete(member);
      if (isCurrent && conditionOf(resource, 'UpdatePending').status !== 'True') this.restarting.delete(member);
    }
  }

  annotate(member: Member, name: string, value: string | null): void {
    this.patch(this.manifestOf(member), { metadata: { annotations: { [`flotilla.io/${name}`]: value } } });
  }

  /** The approval that a resource asks for, if any. */
  askedOf(member: Member): Approval | undefined {
    const resource = this.resourceOf(member);
    const { message } = conditionOf(resource, 'Ready');
    const token = /flotilla\.io\/approve=([\w-]+)/.exec(message)?.[1];
    return token === undefined ? undefined : { member, message, token, shownIn: resource };
  }

  approve(approval: Approval): void {
    this.approvals.push(approval);
    this.mayRestart(...this.members);
    this.annotate(approval.member, 'approve', approval.token);
  }
}
