// Issues certificates. New keys are RSA 2048.
import { generateKey, keyToPem } from './keys.ts';
import type { CaRequest, KeyPair, LeafRequest, Signer, Validity } from './types.ts';

// The ASN.1 library takes time and memory to load, and most runs of an operator issue nothing.
const encoder = (): Promise<typeof import('./encode.ts')> => import('./encode.ts');

/** A self-signed CA with a new key. */
export async function issueCa(request: CaRequest): Promise<KeyPair> {
  const [{ encodeCa }, key] = await Promise.all([encoder(), generateKey()]);
  return { certificate: await encodeCa(request.commonName, key, request), key: keyToPem(key) };
}

/** A self-signed CA with the key and subject of this one, so that what either has signed is trusted under both. */
export async function renewCa({ certificate, key }: Signer, validity: Validity): Promise<KeyPair> {
  const { encodeCa } = await encoder();
  return { certificate: await encodeCa(certificate, key, validity), key: keyToPem(key) };
}

/** A certificate with a new key. It ends with its signer, if that is sooner than asked. */
export async function issueLeaf(signer: Signer, request: LeafRequest): Promise<KeyPair> {
  const signerEnd = signer.certificate.notAfter;
  if (signerEnd <= request.notBefore) throw new Error(`The signing CA expired at ${signerEnd.toISOString()}`);
  const notAfter = request.notAfter < signerEnd ? request.notAfter : signerEnd;
  const [{ encodeLeaf }, key] = await Promise.all([encoder(), generateKey()]);
  return { certificate: await encodeLeaf(signer, key, { ...request, notAfter }), key: keyToPem(key) };
}
