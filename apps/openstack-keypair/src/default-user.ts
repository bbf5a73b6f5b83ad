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

export function accessOf(keyPair: Referrer, { defaultCredentialsNamespaces, trustStatus }: Settings): Access {
  const isListed = defaultCredentialsNamespaces.some((entry) => entry === '*' || entry === keyPair.metadata.namespace);
  if (isListed || keyPair.spec.cloudCredentialsRef) return 'any keypair';
  if (!trustStatus) return 'none';
  const { id, keyPairName, publicKey } = keyPair.status ?? {};
  return id && keyPairName && publicKey && recordedCredentials(keyPair) === 'Default' ? 'recorded keypair' : 'none';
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
export function recordedCredentials(keyPair: Referrer): Status['credentials'] {
  const { credentials, id, keyPairName } = keyPair.status ?? {};
  if (credentials || !id || !keyPairName) return credentials;
  const isSafe = keyPair.spec.cloudCredentialsRef ?? (keyPairName === generatedName(keyPair) || isOfThisSpec(keyPair));
  return isSafe ? credentialsIn(keyPair) : undefined;
}

/** Whether the keypair was recorded or confirmed under the spec as it is now. */
function isOfThisSpec({ metadata, status }: Referrer): boolean {
  // Deletion raises the generation too.
  const generation = (metadata.generation ?? 1) - (metadata.deletionTimestamp ? 1 : 0);
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  return generation <= 1 || (ready?.status === 'True' && ready.observedGeneration === generation);
}
