// docs/operating.md, "Staged restarts". What runs is taken from the pods, never from the operator's labels.
import {
  at,
  conditionOf,
  isOwnedBy,
  isPaused,
  isSame,
  isWorkload,
  SECOND,
  templateOf,
  titleOf,
  type Manifest,
} from '../objects.ts';
import { SHARD, tagIn } from '../operators.ts';
import { USER, type Member } from '../user.ts';
import type { UserPromise } from './promise.ts';
import { isRequested } from './restarts.ts';
import type { Simulation } from '../simulation.ts';

/** How far the operator's view may be behind when nothing is wrong. */
const GRACE_MS = 2 * SECOND;

interface Followed {
  workload: Manifest;
  readonly member: Member;
  /** The releases that its template has named, oldest first. */
  readonly tags: string[];
  /** Set if the operator restarted it for its present release, while it was healthy. */
  restartedIn?: { readonly shard: string | undefined };
  /** Set while the user has taken it off a release that it got in a stage. */
  putBack?: { readonly tag: string | undefined; readonly at: number; readonly shard: string | undefined };
  healthySince: number | undefined;
  unhealthyAt: number;
  isProven: boolean;
}

const cannotRoll = (workload: Manifest): boolean => at(workload, 'spec.paused') === true;

/** No more workloads run an unproven release than the stage allows. One is proven after `soakSeconds` of health. */
export const stagesHold =
  ({ soakSeconds }: { soakSeconds: number }): UserPromise<Simulation> =>
  (simulation, broken) => {
    const { operatorName, workloads, clock, setup, user } = simulation;
    const followed = new Map<string | undefined, Followed>();
    const provenTags = new Set<string | undefined>();
    const moves = new Map<string, { readonly from: string | undefined; readonly at: number }>();

    function observe(one: Followed): void {
      const now = clock.now();
      const since = workloads.healthySince(one.workload);
      const from = one.healthySince ?? since;
      if (from !== undefined && now - from >= soakSeconds * SECOND) {
        one.isProven = true;
        provenTags.add(one.tags.at(-1));
      }
      if (since === undefined || one.healthySince === undefined) one.unhealthyAt = now;
      one.healthySince = since === undefined ? undefined : (one.healthySince ?? now);
    }

    function judge(one: Followed, tag: string): void {
      // The workload of a resource that is gone only waits for the garbage collector.
      const present = [...followed.values()].filter(({ member, workload }) => {
        const resource = user.resourceOf(member);
        return resource !== undefined && isOwnedBy(workload, resource);
      });
      const peers = present.filter(
        ({ tags, restartedIn, member, workload }) =>
          tags.at(-1) === tag &&
          restartedIn &&
          !cannotRoll(workload) &&
          [restartedIn.shard, member.shard].every((shard) => shard === one.member.shard),
      );
      const unproven = peers.filter(({ isProven }) => !isProven).map(({ member }) => member.name);
      const allowed = provenTags.has(tag) ? setup.atOnce : 1;
      if (unproven.length > allowed)
        broken(`${unproven.join(', ')} all run ${tag} without having proved it, where the stage allows ${allowed}`);
      const isFailing = ({ workload }: Followed): boolean =>
        workloads
          .podsOf(workload)
          .some(
            ({ state, since, revision }) =>
              state === 'CrashLoopBackOff' && revision.includes(tag) && since < clock.now() - GRACE_MS,
          );
      const failing = soakSeconds > 0 && !simulation.isDisturbed ? peers.find(isFailing) : undefined;
      if (failing) broken(`${one.member.name} was given ${tag} while ${failing.member.name} fails on it`);
      const isPutBack = ({ putBack, member }: Followed): boolean =>
        putBack?.tag === tag &&
        putBack.at < clock.now() - GRACE_MS &&
        [putBack.shard, member.shard].every((shard) => shard === one.member.shard);
      const rejected = soakSeconds > 0 && !simulation.isDisturbed ? present.find(isPutBack) : undefined;
      if (rejected)
        broken(`${one.member.name} was given ${tag}, though ${rejected.member.name} was taken off it by hand`);
    }

    return {
      onChange({ actor, object, before, after }) {
        const [from, to] = [before, after].map((one) => one?.metadata.labels?.[SHARD]);
        if (before && after && object.kind === simulation.api.kind && from !== to)
          moves.set(object.metadata.name, { from, at: clock.now() });
        const member = isWorkload(object) && user.memberOf(object);
        if (!member) return;
        const { uid } = object.metadata;
        const fresh = { workload: object, member, tags: [], healthySince: undefined, unhealthyAt: 0, isProven: false };
        const one: Followed = followed.get(uid) ?? fresh;
        const tag = tagIn(templateOf(object)) ?? '';
        const blindFor = simulation.isDisturbed ? 75 * SECOND : GRACE_MS;
        const wasHealthy = one.healthySince !== undefined && one.unhealthyAt < clock.now() - blindFor;
        // One that has proved its release leaves the rollout when its user then has it restarted.
        const isRestarted = actor === operatorName && !isSame(templateOf(one.workload), templateOf(object));
        if (one.isProven && isRestarted && tag === one.tags.at(-1) && user.restarting.has(member))
          one.restartedIn = undefined;
        one.workload = object;
        followed.set(uid, one);
        for (const each of followed.values()) observe(each);
        if (!after) followed.delete(uid);
        if (!after || tag === one.tags.at(-1)) return;

        // A restart for the user's own cause keeps the images, but takes the rest of the new template.
        const isOfUser =
          user.restarting.has(member) && !new RegExp(`"image":"[^"]*${tag}`).test(JSON.stringify(object));
        const isExempt = !wasHealthy || one.tags.includes(tag) || one.tags.at(-1) === '' || isOfUser;
        const isStaged = actor === operatorName && tag !== '' && !isExempt && !isRequested(before, after);
        const isRejected = actor === USER && one.restartedIn;
        one.putBack = isRejected ? { ...isRejected, tag: one.tags.at(-1), at: clock.now() } : undefined;
        one.tags.push(tag);
        // The shard that it has just left may not know that yet.
        const move = moves.get(member.name);
        const shard = move && move.at > clock.now() - GRACE_MS ? move.from : member.shard;
        Object.assign(one, {
          isProven: false,
          healthySince: undefined,
          restartedIn: isStaged ? { shard } : undefined,
        });
        if (isStaged && !cannotRoll(object)) judge(one, tag);
      },
    };
  };

/** A Deployment that is paused keeps no other from a good release, and its resource names it. */
export const passesOverPaused: UserPromise<Simulation> = (simulation, broken) => {
  const { user, workloads, operators, clock } = simulation;
  let changedAt = 0;
  return {
    onChange: () => (changedAt = clock.now()),
    whenCalm() {
      const all = user.living.flatMap((member) =>
        simulation.workloadsOf(member).map((workload) => ({ member, workload })),
      );
      const stuck = all.find(({ workload }) => cannotRoll(workload) && workloads.healthySince(workload) === undefined);
      const resource = stuck && user.resourceOf(stuck.member);
      if (!stuck || !resource || isPaused(resource)) return;
      const { reason, message } = conditionOf(resource, 'Ready');
      if (reason === 'RollingOut' && !/paused/i.test(message))
        broken(`${titleOf(stuck.workload)} is paused and cannot roll, but its resource only says "${message}"`);
      // One that was paused while its new pods fail still halts the rest.
      const mayFail = (workload: Manifest): boolean =>
        workloads.podsOf(workload).some(({ template }) => isSame(template, templateOf(workload))) &&
        workloads.podsOf(workload).some(({ state }) => state !== 'ready');
      const areOthersWell = all.every(({ workload }) =>
        cannotRoll(workload) ? !mayFail(workload) : workloads.healthySince(workload) !== undefined,
      );
      const waiting = all.find(
        ({ member, workload }) =>
          !cannotRoll(workload) && conditionOf(user.resourceOf(member), 'UpdatePending').status === 'True',
      );
      const isOnlyCause = simulation.lasting.every(({ id }) => id.startsWith('Deployment'));
      if (waiting && areOthersWell && isOnlyCause && clock.now() > changedAt + 70 * SECOND)
        broken(
          `${waiting.member.name} waits for ${operators.release.tag} behind ${titleOf(stuck.workload)}, which is paused`,
        );
    },
  };
};
