// The one file that uses @peculiar/x509, which throws unless reflect-metadata was loaded before it.
import 'reflect-metadata';
import * as x509 from '@peculiar/x509';
import { createPublicKey, type KeyObject } from 'node:crypto';
import { isIP } from 'node:net';
import { canonicalAddress } from './addresses.ts';
import { signingAlgorithm } from './keys.ts';
import type { Certificate, LeafRequest, Signer, Validity } from './types.ts';

const { digitalSignature, keyEncipherment, keyCertSign, cRLSign } = x509.KeyUsageFlags;
const USAGES = { 'server auth': x509.ExtendedKeyUsage.serverAuth, 'client auth': x509.ExtendedKeyUsage.clientAuth };

interface Party {
  readonly name: x509.Name;
  readonly key: KeyObject;
  readonly keyId: string;
}

/** `identity` is a common name, or an earlier certificate of the same CA. */
export async function encodeCa(identity: string | Certificate, key: KeyObject, validity: Validity): Promise<string> {
  const ca = await party(identity, key);
  return sign(ca, ca, validity, [
    new x509.BasicConstraintsExtension(true, undefined, true),
    new x509.KeyUsagesExtension(digitalSignature | keyCertSign | cRLSign, true),
  ]);
}

export async function encodeLeaf(signer: Signer, key: KeyObject, request: LeafRequest): Promise<string> {
  const { commonName, dnsNames = [], ipAddresses = [], usages } = request;
  const names: x509.JsonGeneralName[] = [
    ...dnsNames.map((value) => ({ type: 'dns' as const, value })),
    ...[...new Set(ipAddresses.map(encodable))].map((value) => ({ type: 'ip' as const, value })),
  ];
  return sign(await party(commonName, key), await party(signer.certificate, signer.key), request, [
    new x509.BasicConstraintsExtension(false, undefined, true),
    new x509.KeyUsagesExtension(digitalSignature | keyEncipherment, true),
    ...(usages.length > 0 ? [new x509.ExtendedKeyUsageExtension(usages.map((usage) => USAGES[usage]))] : []),
    ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : []),
  ]);
}

/** The library writes wrong bytes for a dotted tail, or for what is no address. Such a leaf would be renewed for ever. */
function encodable(address: string): string {
  if (isIP(address) === 0) throw new Error(`${JSON.stringify(address)} is not an IP address`);
  return canonicalAddress(address);
}

/** Verifiers match an issuer by the bytes of its name and by its key identifier, so both are copied, not derived. */
async function party(identity: string | Certificate, key: KeyObject): Promise<Party> {
  const { keyId } = await x509.SubjectKeyIdentifierExtension.create(publicKeyOf(key));
  if (typeof identity === 'string') return { name: new x509.Name([{ CN: [{ utf8String: identity }] }]), key, keyId };
  const known = new x509.X509Certificate(identity.pem);
  return {
    name: known.subjectName,
    key,
    keyId: known.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId ?? keyId,
  };
}

async function sign(subject: Party, issuer: Party, validity: Validity, extensions: x509.Extension[]): Promise<string> {
  const algorithm = signingAlgorithm(issuer.key);
  if (!algorithm) throw new Error(`Cannot sign with a key of type ${String(issuer.key.asymmetricKeyType)}`);
  const pkcs8 = issuer.key.export({ format: 'der', type: 'pkcs8' });
  const certificate = await x509.X509CertificateGenerator.create({
    subject: subject.name,
    issuer: issuer.name,
    notBefore: wholeSeconds(validity.notBefore),
    notAfter: wholeSeconds(validity.notAfter),
    publicKey: publicKeyOf(subject.key),
    signingKey: await crypto.subtle.importKey('pkcs8', pkcs8, algorithm, false, ['sign']),
    signingAlgorithm: algorithm,
    extensions: [
      ...extensions,
      new x509.SubjectKeyIdentifierExtension(subject.keyId),
      new x509.AuthorityKeyIdentifierExtension(issuer.keyId),
    ],
  });
  return `${certificate.toString('pem')}\n`;
}

function publicKeyOf(key: KeyObject): x509.PublicKey {
  return new x509.PublicKey(createPublicKey(key).export({ format: 'der', type: 'spki' }));
}

function wholeSeconds(time: Date): Date {
  return new Date(Math.floor(time.getTime() / 1000) * 1000);
}
