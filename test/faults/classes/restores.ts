import assert from 'node:assert/strict';
import { isRecord } from '@flotilla/json';
import { RequestFailed, type AnyObj } from '../../harness/index.ts';
import type { Bed } from '../bed.ts';
import { begin, type FaultClass } from '../reference.ts';
import { isChild } from '../state.ts';
import { asNew } from './tampering.ts';

type Part = 'data' | 'others' | 'resource' | 'inputs' | 'operator';

// Secrets and ConfigMaps always come before the operator meets the resource, as in every backup tool: it could not
// otherwise know that there was a password.
const ORDERS: readonly (readonly Part[])[] = [
  ['resource', 'inputs', 'others', 'data', 'operator'],
  ['operator', 'inputs', 'data', 'others', 'resource'],
  ['operator', 'data', 'others', 'resource', 'inputs'],
  ['operator', 'data', 'inputs', 'resource', 'others'],
];

/** Re-creates every object with a new uid, no owner and no status. */
export const restores: FaultClass = (bed, reference) =>
  ORDERS.map((order) => ({
    name: order.join(', '),
    async run() {
      await begin(bed, reference);
      const [backup, keys] = [await bed.objects(), await bed.cloud?.keys()];
      const parts = Map.groupBy(backup, (object) => partOf(bed, object));
      await bed.wipe();
      for (const part of order) {
        if (part === 'operator') await bed.operator.start();
        for (const object of parts.get(part) ?? []) await restore(bed, object);
        if (bed.operator.running) await bed.quiet();
      }
      // Other controllers fill in their status again, one by one.
      for (const input of parts.get('inputs') ?? []) {
        if (isRecord(input.status))
          await bed
            .beside(input)
            .patchStatus(input, input.metadata.name, input.status)
            .then(() => bed.quiet());
      }
      await bed.reaches(reference.first);
      bed.history.assertDataIsStable('Secret');
      bed.history.assertDataIsStable('ConfigMap');
      assert.deepEqual(await bed.cloud?.keys(), keys, 'the keypairs in Nova changed');
    },
  }));

function partOf({ api }: Bed, object: AnyObj): Part {
  if (object.kind === api.kind) return 'resource';
  if (!isChild(object)) return 'inputs';
  return ['Secret', 'ConfigMap'].includes(object.kind) ? 'data' : 'others';
}

/** An object that is there already is skipped. */
async function restore({ cluster }: Bed, object: AnyObj): Promise<void> {
  const path = await cluster.api.path(object, object.metadata.namespace);
  await cluster.api.request('POST', `${path}?fieldManager=backup-tool`, asNew(object)).catch((error: unknown) => {
    if (!(error instanceof RequestFailed && error.code === 409)) throw error;
  });
}
