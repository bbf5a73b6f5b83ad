// docs/operating.md, "Restart windows".
import {
  at,
  conditionOf,
  DAY,
  decoded,
  fieldsAt,
  hasCondition,
  HOUR,
  isSame,
  isWorkload,
  mountsOf,
  SECOND,
  templateOf,
  titleOf,
  type Manifest,
} from '../objects.ts';
import { tagIn } from '../operators.ts';
import { certificateIn } from '../platform/keys.ts';
import type { Simulation } from '../simulation.ts';
import { isOpenAt, nextOpening, WINDOW } from '../windows.ts';
import type { UserPromise } from './promise.ts';
import { isRequested, unmirrored } from './restarts.ts';
import { forEachResource } from './status.ts';

/** How far the operator's view may be behind. */
const blindFor = ({ isDisturbed }: Simulation): number => (isDisturbed ? 75 : 2) * SECOND;

const windowOf = (resource: Manifest | undefined): string | undefined => resource?.metadata.annotations?.[WINDOW];

/** When the first of the certificates ends that a pod of this workload would start with now. */
function endOfCertificates({ server }: Simulation, workload: Manifest): number {
  const ends = mountsOf(templateOf(workload)).flatMap(({ kind, name }) => {
    const text = kind === 'Secret' && fieldsAt(server.get(kind, workload.metadata.namespace, name), 'data')['tls.crt'];
    const pem = text ? decoded(text) : '';
    return pem.includes('BEGIN CERTIFICATE') ? certificateIn(pem).validToDate.getTime() : [];
  });
  return Math.min(...ends);
}

/** Outside its window, a workload restarts only if someone asks, it is down or rolled back, or a certificate cannot wait. */
export const keepsWindows: UserPromise<Simulation> = (simulation, broken) => {
  const { user, clock, operatorName, api } = simulation;
  const windowSetAt = new Map<string, number>();
  const workloads = new Map<string | undefined, { upAt: number; tags: Set<string | undefined>; end: number }>();
  return {
    onChange({ actor, object, before, after }) {
      const now = clock.now();
      if (object.kind === api.kind && windowOf(before) !== windowOf(after)) windowSetAt.set(object.metadata.name, now);
      if (!after || !isWorkload(after)) return;
      const last = workloads.get(after.metadata.uid) ?? { upAt: now, tags: new Set(), end: Infinity };
      const isUp = (one: unknown): boolean =>
        ['availableReplicas', 'numberAvailable'].some((field) => Number(at(one, `status.${field}`)) > 0);
      const isRestart = !isSame(unmirrored(before), unmirrored(after));
      const [was, is] = [before, after].map((one) => tagIn(templateOf(one)));
      workloads.set(after.metadata.uid, {
        upAt: isUp(before) ? last.upAt : now,
        tags: new Set([...last.tags, is]),
        end: isRestart ? endOfCertificates(simulation, after) : last.end,
      });

      const member = user.memberOf(after);
      if (!isRestart || actor !== operatorName || !member || user.asking.has(member) || isRequested(before, after))
        return;
      const [window, from] = [windowOf(user.resourceOf(member)), now - blindFor(simulation)];
      if (isOpenAt(window, now) || isOpenAt(window, from) || (windowSetAt.get(member.name) ?? 0) >= from) return;
      if (!isUp(before) || last.upAt >= from || (was !== is && last.tags.has(is))) return;
      // Without its record, nothing tells which certificates the pods hold.
      if (was === is && !before?.metadata.annotations?.['flotilla.io/update-record']) return;
      const opening = nextOpening(window, now);
      if (was === is && last.end <= (opening < Infinity ? opening + HOUR : now + DAY)) return;
      const cause = was === is ? '' : ` for ${is ?? ''}`;
      broken(`${titleOf(after)} restarts${cause} outside its window "${window ?? ''}", and nobody has asked`);
    },
  };
};

/** Once its window is open a restart begins, whoever else waits. And no pod waits until its certificate has expired. */
export const usesWindows: UserPromise<Simulation> = (simulation, broken) => {
  const { user, workloads, clock } = simulation;
  const ends = new Map<string | undefined, number>();
  let changedAt = 0;
  return {
    onChange({ before, after }) {
      changedAt = clock.now();
      if (after && isWorkload(after) && !isSame(templateOf(before), templateOf(after)))
        ends.set(after.metadata.uid, endOfCertificates(simulation, after));
    },
    whenCalm: forEachResource(simulation, (member, resource) => {
      const now = clock.now();
      if (!hasCondition(resource, 'UpdatePending') || !hasCondition(resource, 'Ready')) return;
      const lapsed = simulation.workloadsOf(member).find(({ metadata }) => (ends.get(metadata.uid) ?? Infinity) < now);
      if (lapsed) broken(`${titleOf(lapsed)} still waits to restart, and its pods hold an expired certificate`);

      const from = now - 70 * SECOND;
      const isFree =
        changedAt < from &&
        simulation.lasting.every(({ id }) => id.startsWith('window')) &&
        user.living.every((one) => hasCondition(user.resourceOf(one), 'Ready')) &&
        user.living.flatMap((one) => simulation.workloadsOf(one)).every((one) => workloads.healthySince(one));
      if (isFree && [from, now].every((time) => isOpenAt(windowOf(resource), time)))
        broken(`${member.name} is free to restart, and says "${conditionOf(resource, 'UpdatePending').message}"`);
    }),
  };
};
