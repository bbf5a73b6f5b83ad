// What the user keeps in git, and what the user has meant to happen. Promises judge the operator by it.
import { mergePatch } from '@flotilla/json';
import { Actor } from './cluster/actor.ts';
import type { Edit } from './fleets/fleet.ts';
import { asManifest, conditionOf, idOf, type Manifest } from './objects.ts';
import { SHARD } from './operators.ts';
import type { Simulation } from './simulation.ts';

export const USER = 'kubectl';

/** One resource of the fleet. */
export interface Member {
  readonly index: number;
  readonly name: string;
  edits: readonly Edit[];
  isDeleted: boolean;
  shard: string | undefined;
}

export interface Approval {
  readonly member: Member;
  /** What the user was told would be lost. */
  readonly message: string;
  readonly token: string;
}

export class User extends Actor {
  namespace: string;
  readonly members: Member[];
  /** What the fleet needs beside its resources, by `idOf`. */
  readonly inputs = new Map<string, Manifest>();
  readonly approvals: Approval[] = [];
  /** Set while one that came just before its change is due to take effect. */
  earlyApproval: Approval | undefined;
  /** Those whose pods the user has given a cause to restart. */
  readonly restarting = new Set<Member>();
  readonly #simulation: Simulation;

  constructor(simulation: Simulation) {
    super(simulation.server, USER);
    const { fleet, setup } = simulation;
    this.#simulation = simulation;
    this.namespace = fleet.namespace;
    this.members = Array.from({ length: setup.size }, (_, index) => ({
      index,
      name: fleet.resource(index, fleet.namespace).metadata.name,
      edits: [],
      isDeleted: false,
      shard: setup.shards && index % 2 === 1 ? 'east' : undefined,
    }));
    for (const input of fleet.inputs(fleet.namespace)) this.inputs.set(idOf(input), input);
  }

  get living(): Member[] {
    return this.members.filter(({ isDeleted }) => !isDeleted);
  }

  manifestOf({ index, edits, shard }: Member): Manifest {
    const patches = [...edits.map(({ spec }) => ({ spec })), shard ? { metadata: { labels: { [SHARD]: shard } } } : {}];
    return asManifest(patches.reduce(mergePatch, this.#simulation.fleet.resource(index, this.namespace)));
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
    if (!member.isDeleted && !this.resourceOf(member)?.metadata.deletionTimestamp) this.apply(this.manifestOf(member));
  }

  syncAll(): void {
    for (const input of this.inputs.values()) this.apply(input);
    for (const member of this.members) this.sync(member);
  }

  commit(input: Manifest): void {
    this.inputs.set(idOf(input), input);
    this.apply(input);
  }

  mayRestart(...members: readonly Member[]): void {
    for (const member of members) this.restarting.add(member);
  }

  annotate(member: Member, name: string, value: string | null): void {
    this.patch(this.manifestOf(member), { metadata: { annotations: { [`flotilla.io/${name}`]: value } } });
  }

  /** The approval that a resource asks for, if any. */
  askedOf(member: Member): Approval | undefined {
    const { message } = conditionOf(this.resourceOf(member), 'Ready');
    const token = /flotilla\.io\/approve=([\w-]+)/.exec(message)?.[1];
    return token === undefined ? undefined : { member, message, token };
  }

  approve(approval: Approval): void {
    this.approvals.push(approval);
    this.mayRestart(...this.members);
    this.annotate(approval.member, 'approve', approval.token);
  }
}
