import { defineShared, partialSpec, type Child, type Obj } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import { KeyPair } from './api.ts';

const FINALIZER = 'kupenstack.io/credentials';

/** Keeps a credentials Secret while a KeyPair refers to it, so that deleting a namespace still cleans Nova. */
export const credentialsGuard = defineShared({
  name: 'keypair-credentials',
  uses: [{ kind: Secret, access: 'patch' }],
  eachNamespaceOf: KeyPair,
  // Lets `peekAll` find a Secret whose last KeyPair went while the operator was down.
  keeps: isGuarded,
  plan(context, namespace) {
    const refs = context
      .list(KeyPair, { namespace })
      .map((keyPair) => partialSpec(KeyPair, keyPair).cloudCredentialsRef);
    const needed = new Set(refs.flatMap((ref) => ref?.secretName ?? []));
    const unguarded = [...needed]
      .flatMap((name) => context.peek(Secret, name, namespace) ?? [])
      // The API server refuses a new finalizer on an object that is being deleted.
      .filter((secret) => !isGuarded(secret) && !secret.metadata.deletionTimestamp);
    const unneeded = context
      .peekAll(Secret, { namespace })
      .filter((secret) => isGuarded(secret) && !needed.has(secret.metadata.name));
    return {
      children: [
        ...unguarded.map((secret) => setFinalizers(secret, [FINALIZER])),
        ...unneeded.map((secret) => setFinalizers(secret, [])),
      ],
    };
  },
});

function isGuarded({ metadata }: Obj): boolean {
  return metadata.finalizers?.includes(FINALIZER) ?? false;
}

function setFinalizers(secret: Obj, ours: readonly string[]): Child {
  const others = secret.metadata.finalizers?.filter((name) => name !== FINALIZER) ?? [];
  return { patch: secret, merge: { metadata: { finalizers: [...others, ...ours] } } };
}
