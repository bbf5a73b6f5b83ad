// What a KeyPair notes on itself. A backup keeps annotations, and usually drops the status.
import type { Child, Obj } from '@flotilla/runtime';
import { isPublicKey } from './public-key.ts';

const NAME = 'kupenstack.io/external-keypair-name';
/** Where the key is. Exactly one of the two is set. */
const SECRET = 'kupenstack.io/private-key-secret';
const PUBLIC_KEY = 'kupenstack.io/public-key';
/** Outlasts `spec.adopt`, so that removing that field does not make the keypair ours to delete. */
const ADOPTED = 'kupenstack.io/adopted';

interface Noted {
  readonly keyPairName?: string;
  readonly publicKey?: string;
  readonly privateKey?: { readonly secret?: string };
}

export function annotate(
  keyPair: Obj & { readonly spec: { readonly adopt?: boolean } },
  { keyPairName, publicKey, privateKey }: Noted,
): Child {
  const secret = privateKey?.secret;
  const annotations = {
    [NAME]: keyPairName,
    [SECRET]: secret ?? null,
    [PUBLIC_KEY]: secret ? null : (publicKey ?? null),
    ...(keyPair.spec.adopt && { [ADOPTED]: 'true' }),
  };
  return { patch: keyPair, merge: { metadata: { annotations } } };
}

export function annotatedName({ metadata }: Obj): string | undefined {
  return metadata.annotations?.[NAME] || undefined;
}

export function annotatedSecret({ metadata }: Obj): string | undefined {
  return metadata.annotations?.[SECRET] || undefined;
}

export function wasAdopted({ metadata }: Obj): boolean {
  return metadata.annotations?.[ADOPTED] === 'true';
}

export function annotatedKey({ metadata }: Obj): string | undefined {
  const text = metadata.annotations?.[PUBLIC_KEY];
  return text && isPublicKey(text) ? text.trim() : undefined;
}
