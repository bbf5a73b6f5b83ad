// An import that Nova refuses is not tried again until the spec changes. `status.refused` is the memory of it.
import { invalid, type Context, type Problem } from '@flotilla/runtime';
import { OpenStackError } from 'openstack-client-ts';
import type { KeyPair, Status } from './api.ts';
import { importName } from './calls.ts';
import { specKey } from './claim.ts';
import { sameKey } from './public-key.ts';

export type Refused = NonNullable<Status['refused']>['what'];

export const REFUSALS: Readonly<Record<Refused, Problem>> = {
  publicKey: invalid('spec.publicKey', 'Nova refuses this key (400)'),
  keyType: invalid('spec.keyType', 'Nova refuses generated keys of this type (400)'),
  name: invalid('spec.name', 'this Nova is too old for "." or "@" in a name (406)'),
  apiVersion: invalid('spec', 'this Nova lacks compute API 2.2 (406)'),
};

/** The changes to status that note a new refusal and take the refused key out, or that forget an outdated one. */
export function refusalStatus(keyPair: KeyPair, context: Context): Partial<Status> {
  const { generation = 1 } = keyPair.metadata;
  const what = justRefused(keyPair, context);
  if (what) return { ...undo(keyPair), refused: { what, generation } };
  return keyPair.status?.refused?.generation === generation ? {} : { refused: undefined };
}

function justRefused(keyPair: KeyPair, { failed }: Context): Refused | undefined {
  const { keyPairName, publicKey, previousPublicKey } = keyPair.status ?? {};
  if (!keyPairName || !publicKey || failed?.call !== importName(keyPairName, publicKey)) return undefined;
  const kind = failed.error instanceof OpenStackError ? failed.error.kind : undefined;
  if (kind === 'unsupported') return /[.@]/.test(keyPairName) ? 'name' : 'apiVersion';
  if (kind !== 'invalid') return undefined;
  return specKey(keyPair) || previousPublicKey ? 'publicKey' : 'keyType';
}

function undo(keyPair: KeyPair): Partial<Status> {
  const { id, keyPairName, publicKey, previousPublicKey, fingerprint } = keyPair.status ?? {};
  if (previousPublicKey) return { publicKey: previousPublicKey, previousPublicKey: undefined };
  if (fingerprint !== undefined || !sameKey(publicKey, specKey(keyPair))) return {};
  return { publicKey: undefined, keyPairName: id ? keyPairName : undefined };
}
