import { MIRROR } from '../steps/cluster.ts';
import { fieldsAt, isSame, isWorkload, templateOf, titleOf } from '../objects.ts';
import { tagIn } from '../operators.ts';
import { differences } from './differences.ts';
import type { UserPromise } from './promise.ts';
import type { Simulation } from '../simulation.ts';

const RESTART = 'flotilla.io/restart';

export const unmirrored = (workload: unknown): unknown =>
  JSON.parse(JSON.stringify(templateOf(workload)).replaceAll(MIRROR, ''));

/** Whether this write of a workload carries out a `flotilla restart`. */
export function isRequested(before: unknown, after: unknown): boolean {
  const [was, is] = [before, after].map((one) => fieldsAt(templateOf(one), 'metadata.annotations')[RESTART]);
  return is !== undefined && is !== was;
}

/** Pods are replaced only for a new release, an edit, a new password, a renewed certificate or a repair. */
export const restartsHaveCause: UserPromise<Simulation> = ({ operatorName, user }, broken) => {
  return {
    onChange({ actor, before, after }) {
      if (actor !== operatorName || !before || !isWorkload(before)) return;
      const member = user.memberOf(after ?? before);
      if (!after && member && !user.restarting.has(member)) broken(`${titleOf(before)} is deleted with no cause`);
      if (!after || !member || user.restarting.has(member) || isSame(templateOf(before), templateOf(after))) return;
      const [was, is] = [unmirrored(before), unmirrored(after)];
      const [difference] = differences(was, is);
      if (difference && tagIn(was) === tagIn(is)) broken(`${titleOf(after)} restarts with no cause: ${difference}`);
    },
  };
};
