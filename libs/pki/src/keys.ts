import { generateKeyPair, generateKeyPairSync, type KeyObject, type webcrypto } from 'node:crypto';
import { promisify } from 'node:util';
import { isQuick } from './quick.ts';

type SigningAlgorithm = webcrypto.Algorithm & { readonly hash?: string; readonly namedCurve?: string };

const CURVES: Readonly<Record<string, SigningAlgorithm>> = {
  prime256v1: { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' },
  secp384r1: { name: 'ECDSA', namedCurve: 'P-384', hash: 'SHA-384' },
  secp521r1: { name: 'ECDSA', namedCurve: 'P-521', hash: 'SHA-512' },
};

/** How Web Crypto signs with this key, if it can. */
export function signingAlgorithm(key: KeyObject): SigningAlgorithm | undefined {
  switch (key.asymmetricKeyType) {
    case 'rsa':
      return { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' };
    case 'ec':
      return CURVES[key.asymmetricKeyDetails?.namedCurve ?? ''];
    case 'ed25519':
      return { name: 'Ed25519' };
    default:
      return undefined;
  }
}

/** RSA 2048, found on libuv's thread pool: the search for primes would hold up the event loop. */
export async function generateKey(): Promise<KeyObject> {
  if (isQuick()) return generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey;
  const { privateKey } = await promisify(generateKeyPair)('rsa', { modulusLength: 2048 });
  return privateKey;
}

/** PKCS#1 for RSA, as cert-manager writes it, and PKCS#8 for the rest. */
export function keyToPem(key: KeyObject): string {
  return key.export({ format: 'pem', type: key.asymmetricKeyType === 'rsa' ? 'pkcs1' : 'pkcs8' }).toString();
}
