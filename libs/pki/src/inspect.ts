// Reads certificates and keys. All of it is synchronous and none of it throws, so a plan may use it on any text.
import { createPrivateKey, hash, X509Certificate, type KeyObject } from 'node:crypto';
import { isIP } from 'node:net';
import { canonicalAddress } from './addresses.ts';
import { signingAlgorithm } from './keys.ts';
import { parsedOnce } from './quick.ts';
import type { Certificate, Names, Signer } from './types.ts';

const PEM_BLOCK = /-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]*-----END CERTIFICATE-----/g;

const parseBlock = parsedOnce((block) => attempt(() => describe(new X509Certificate(block))));
const parsePrivateKey = parsedOnce((pem) => attempt(() => createPrivateKey(pem)));

/** The certificates in a PEM text, in order. As in Go's pools, what cannot be read is skipped. */
export function parseBundle(pem: string | undefined): Certificate[] {
  return (pem?.match(PEM_BLOCK) ?? []).flatMap((block) => parseBlock(block) ?? []);
}

/** The first certificate in a PEM text. */
export function parseCertificate(pem: string | undefined): Certificate | undefined {
  const blocks = (pem ?? '').matchAll(PEM_BLOCK);
  return blocks.map(([block]) => parseBlock(block)).find(Boolean);
}

/** A chain is of use until its first certificate ends, and a bundle of CAs until the last of them does. */
export function usableUntil(bundle: readonly Certificate[]): Date | undefined {
  const [first] = bundle;
  return first?.isCa
    ? bundle.reduce((end, { notAfter }) => (notAfter > end ? notAfter : end), first.notAfter)
    : first?.notAfter;
}

/** Finds the CA that the key belongs to, or says why there is none. Whether it has expired is for the caller to ask. */
export function parseSigner(
  certificates: string | undefined,
  privateKey: string | undefined,
): { readonly signer: Signer } | { readonly fault: string } {
  const bundle = parseBundle(certificates);
  if (bundle.length === 0) return { fault: 'it holds no PEM certificate' };
  const key = parseKey(privateKey);
  if (!key) return { fault: 'it holds no unencrypted PEM private key' };
  if (!signingAlgorithm(key)) return { fault: 'its key is not RSA, Ed25519, or EC on P-256, P-384 or P-521' };
  const fitting = bundle.filter(({ x509 }) => x509.checkPrivateKey(key));
  if (fitting.length === 0) return { fault: 'its key does not fit its certificate' };
  const [certificate] = fitting.filter(({ isCa }) => isCa).sort((a, b) => +b.notAfter - +a.notAfter);
  return certificate ? { signer: { certificate, key } } : { fault: 'its certificate is not that of a CA' };
}

export function keyFits(certificate: Certificate, privateKey: string | undefined): boolean {
  const key = parseKey(privateKey);
  return key !== undefined && certificate.x509.checkPrivateKey(key);
}

/** Whether all these are among its subject alternative names. A wildcard stands only for itself. */
export function hasNames(certificate: Certificate, { dnsNames = [], ipAddresses = [] }: Names): boolean {
  const present = new Set(certificate.dnsNames.map((name) => name.toLowerCase()));
  return (
    dnsNames.every((name) => present.has(name.toLowerCase())) &&
    ipAddresses.every(
      (address) => isIP(address) !== 0 && attempt(() => certificate.x509.checkIP(canonicalAddress(address))),
    )
  );
}

/** By name and by signature. Dates are not looked at. */
export function isIssuedBy({ x509 }: Certificate, issuer: Certificate): boolean {
  return attempt(() => x509.checkIssued(issuer.x509) && x509.verify(issuer.x509.publicKey)) ?? false;
}

/** Stands for the public key, and so stays the same when a CA is renewed. */
export const keyDigest = ({ x509 }: Certificate): string =>
  hash('sha256', x509.publicKey.export({ type: 'spki', format: 'der' })).slice(0, 16);

/** Whether the first certificate leads to a trusted CA, directly or through those that follow it. */
export function chainsTo(chain: readonly Certificate[], trusted: readonly Certificate[]): boolean {
  const [first, ...rest] = chain;
  if (!first) return false;
  const signs = (issuer: Certificate): boolean => issuer.isCa && isIssuedBy(first, issuer);
  if (trusted.some(signs)) return true;
  const next = rest.find(signs);
  return next !== undefined && chainsTo([next, ...rest.filter((other) => other !== next)], trusted);
}

function describe(x509: X509Certificate): Certificate | undefined {
  const { validFromDate: notBefore, validToDate: notAfter } = x509;
  if (Number.isNaN(+notBefore) || Number.isNaN(+notAfter)) return undefined;
  // Node gives undefined for an empty subject, whatever its types say.
  const subject = x509.subject || '';
  return {
    pem: x509.toString(),
    subject,
    commonName: /^CN=(.*)$/m.exec(subject)?.[1]?.replace(/\\(.)/g, '$1'),
    dnsNames: alternativeNames(x509, 'DNS:'),
    ipAddresses: alternativeNames(x509, 'IP Address:'),
    notBefore,
    notAfter,
    isCa: x509.ca,
    x509,
  };
}

/** Node writes a name that holds a comma or a quote as a JSON string, with the comma escaped. */
function alternativeNames(x509: X509Certificate, prefix: string): string[] {
  return (x509.subjectAltName?.split(', ') ?? [])
    .filter((entry) => entry.startsWith(prefix))
    .map((entry) => entry.slice(prefix.length))
    .map((name) => (name.startsWith('"') ? String(JSON.parse(name)) : name));
}

function parseKey(pem: string | undefined): KeyObject | undefined {
  return pem ? parsePrivateKey(pem) : undefined;
}

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
