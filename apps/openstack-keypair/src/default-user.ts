// Who may act as the default user. It rests on the operator's flags and on status, never on what `edit` can write.
import { waiting, type Obj, type Problem } from '@flotilla/runtime';
import type { Spec, Status } from './api.ts';
import type { Settings } from './clouds.ts';
import { generatedName } from './names.ts';

export type Referrer = Obj & {
  readonly spec: Pick<Spec, 'cloudCredentialsRef'>;
  readonly status?: Partial<Status>;
};

/** `recorded keypair` lets a KeyPair keep, replace and delete the keypair in its status, and reach no other. */
export type Access = 'any keypair' | 'recorded keypair' | 'none';

export function accessOf(keyPair: Referrer, settings: Settings): Access {
  if (keyPair.spec.cloudCredentialsRef || isListed(keyPair, settings)) return 'any keypair';
  const { id, keyPairName, publicKey } = keyPair.status ?? {};
  const hasKeypair = id && keyPairName && publicKey && recordedCredentials(keyPair, settings) === 'Default';
  return hasKeypair && settings.trustStatus ? 'recorded keypair' : 'none';
}

export function isListed({ metadata }: Obj, { defaultCredentialsNamespaces }: Settings): boolean {
  return defaultCredentialsNamespaces.some((entry) => entry === '*' || entry === metadata.namespace);
}

export function notListed({ metadata: { namespace = '' } }: Obj): Problem {
  return waiting(
    'CredentialsNotFound',
    `The namespace ${namespace} may not use the default credentials. Set spec.cloudCredentialsRef, or have an ` +
      'administrator add the namespace to the chart value openstack.defaultCredentialsNamespaces',
  );
}

export function credentialsIn({ spec }: Referrer): Status['credentials'] {
  return spec.cloudCredentialsRef ? 'Secret' : 'Default';
}

/**
 * The credentials that the status came from. `status.id` cannot tell, since a tenant's own Keystone may report any id.
 * A status that does not say is taken for the default user's only if that cannot hand over someone else's keypair.
 */
export function recordedCredentials(keyPair: Referrer, settings: Settings): Status['credentials'] {
  const { credentials, id, keyPairName } = keyPair.status ?? {};
  if (credentials || !id || !keyPairName) return credentials;
  if (keyPair.spec.cloudCredentialsRef) return 'Secret';
  const isSafe = keyPairName === generatedName(keyPair) || wasAdmitted(keyPair) || wasOpenToAll(keyPair, settings);
  return isSafe ? 'Default' : undefined;
}

/** The reasons that only a KeyPair which may use its credentials can have. */
const ADMITTED = new Set<unknown>(['Reconciled', 'CloudUnavailable', 'AuthenticationFailed', 'QuotaExceeded']);

/** Whether the KeyPair has acted as the default user under its spec as it is now. */
function wasAdmitted(keyPair: Referrer): boolean {
  const { generation = 1, deletionTimestamp } = keyPair.metadata;
  const { reason, observedGeneration } = readyOf(keyPair) ?? {};
  if (generation <= 1 || (observedGeneration === generation && ADMITTED.has(reason))) return true;
  // Deletion raises the generation too.
  return (
    !!deletionTimestamp && (generation === 2 || (observedGeneration === generation - 1 && reason === 'Reconciled'))
  );
}

/** Before 0.3.0 an empty list admitted every namespace. Only later releases write `observedSpec`, under any CRD. */
function wasOpenToAll(keyPair: Referrer, { defaultCredentialsNamespaces }: Settings): boolean {
  const ready = readyOf(keyPair);
  return defaultCredentialsNamespaces.length === 0 && !ready?.observedSpec && ready?.reason !== 'CredentialsNotFound';
}

export function readyOf({ status }: Referrer): NonNullable<Status['conditions']>[number] | undefined {
  return status?.conditions?.find(({ type }) => type === 'Ready');
}
