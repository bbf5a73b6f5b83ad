// docs/ocm-agent/guide.md, "What it can delete".
import { HOUR, listAt, textAt } from '../../../libs/runtime/testing/objects.ts';
import { RECORD_KIND, RESEND_HOURS } from '../steps/ocm.ts';
import type { UserPromise } from '../../../libs/runtime/testing/promises/promise.ts';
import type { Simulation } from '../../../libs/runtime/testing/simulation.ts';

const itemsOf = (record: unknown): readonly unknown[] =>
  listAt(record, 'status.notificationRecordByName').flatMap((entry) => listAt(entry, 'notificationRecordItems'));

/** An item goes only when it has expired, and never while it may stand for limited support. */
export const keepsRecords: UserPromise<Simulation> = ({ operatorName, clock }, broken) => ({
  onChange({ actor, object, before, after }) {
    if (actor !== operatorName || object.kind !== RECORD_KIND) return;
    const left = itemsOf(after).map((item) => textAt(item, 'hostedClusterID'));
    for (const item of itemsOf(before)) {
      const cluster = textAt(item, 'hostedClusterID');
      const expiry = Date.parse(textAt(item, 'lastTransitionTime')) + (RESEND_HOURS + 360) * HOUR;
      if (!left.includes(cluster) && (cluster === 'limited' || clock.now() < expiry))
        broken(`The record of the hosted cluster "${cluster}" was removed`);
    }
  },
});
