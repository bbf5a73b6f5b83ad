// Issues and renews certificates where there is no cert-manager. Their Secrets are its only memory.
import * as pki from '@flotilla/pki';
import { schemas, secretData, secretText, timestamp, waiting } from '@flotilla/runtime';
import type { Applied, Child, Context, Labels, Problem } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import type { Mesh } from './mesh.ts';
import {
  mayLackNames,
  namesAnnotation,
  USAGES,
  type WantedCa,
  type WantedCertificates,
  type WantedLeaf,
} from './wanted-certificates.ts';

/** Labels the Secrets that it issues, with the name of their mesh. */
const ISSUED_FOR = 'flotilla.io/built-in-ca';

interface Contents extends pki.KeyPair {
  readonly ca: string;
}

interface Authority {
  readonly signer: pki.Signer;
  /** Its whole `tls.crt`, which for an intermediate CA may go on to the root. */
  readonly chain: string;
}

export function usesBuiltInCa({ name, namespace }: Mesh, context: Context): boolean {
  return context.list(Secret, { namespace, labels: { [ISSUED_FOR]: name } }).some((secret) => context.owns(secret));
}

export function builtInCa(
  mesh: Mesh,
  { cas, leaves }: WantedCertificates,
  context: Context,
): { children: Child[]; problems: Problem[] } {
  const isOursToIssue = ({ name }: WantedCa): boolean => {
    const secret = context.get(Secret, name);
    return !secret || context.owns(secret);
  };
  const ourCas = new Map(
    cas.filter(isOursToIssue).map((ca) => {
      const contents = caContents(ca, mesh.lifetimes.caDuration, context);
      return [ca.name, { contents, child: tlsSecret(mesh, ca.name, contents) }];
    }),
  );
  const children: Child[] = [...ourCas.values()].map(({ child }) => child);
  const problems: Problem[] = [];
  for (const leaf of leaves.filter(isOursToIssue)) {
    const ourCa = ourCas.get(leaf.signer);
    const authority = authorityOf(leaf.signer, ourCa?.contents ?? stored(leaf.signer, context), context);
    if ('reason' in authority) problems.push(authority);
    // While its signer is unusable, a leaf stays as it is.
    const contents = 'signer' in authority ? leafContents(mesh, leaf, authority, context) : stored(leaf.name, context);
    const after = ourCa ? [...leaf.after, ourCa.child] : leaf.after;
    if (!contents) continue;
    const annotations = namesAnnotation(mesh, lacksNames(leaf, contents));
    children.push({ ...tlsSecret(mesh, leaf.name, contents, annotations), after });
  }
  return { children, problems };
}

function caContents({ name, commonName }: WantedCa, duration: string, context: Context): Contents {
  const pair = pki.ensureCa({ name, commonName, lifetimeMs: millisecondsOf(duration) }, stored(name, context), context);
  return { ...pair, ca: pair.certificate };
}

function authorityOf(name: string, contents: Contents | undefined, context: Context): Authority | Problem {
  if (!contents) return waiting('SignerMissing', `Secret ${name}, which is to sign certificates, does not exist`);
  const parsed = pki.parseSigner(contents.certificate, contents.key);
  if ('fault' in parsed) return waiting('SignerInvalid', `Secret ${name} cannot sign certificates: ${parsed.fault}`);
  const { notAfter } = parsed.signer.certificate;
  if (context.passed(notAfter)) {
    return waiting('SignerExpired', `The CA in Secret ${name} expired at ${timestamp(notAfter)}`);
  }
  // Read and written anew, so that a key kept in the same file is not handed on.
  return {
    signer: parsed.signer,
    chain: pki
      .parseBundle(contents.certificate)
      .map(({ pem }) => pem)
      .join(''),
  };
}

function leafContents(mesh: Mesh, leaf: WantedLeaf, { signer, chain }: Authority, context: Context): Contents {
  const { name, commonName, dnsNames, ipAddresses } = leaf;
  const mayLack = mayLackNames(mesh, context.peek(Secret, name)) ? leaf.newer : [];
  const lifetimeMs = millisecondsOf(mesh.lifetimes.duration);
  const current = stored(name, context);
  const pair = pki.ensureLeaf<never>(
    { name, commonName, dnsNames, ipAddresses, mayLack, mayHaveOthers: leaf.isPartial, usages: USAGES, lifetimeMs },
    current?.ca === chain ? current : undefined,
    { trusted: [signer.certificate], signer: () => signer },
    context,
  );
  return { ...pair, ca: chain };
}

function lacksNames(leaf: WantedLeaf, contents: Contents): boolean {
  const certificate = leaf.newer.length > 0 ? pki.parseCertificate(contents.certificate) : undefined;
  return certificate !== undefined && !pki.hasNames(certificate, leaf);
}

const millisecondsOf = (duration: string): number => schemas.parseDuration(duration) ?? 0;

function stored(name: string, context: Context): Contents | undefined {
  const secret = context.get(Secret, name);
  const text = (key: string): string => secretText(secret, key) ?? '';
  return secret && { certificate: text('tls.crt'), key: text('tls.key'), ca: text('ca.crt') };
}

function tlsSecret(mesh: Mesh, name: string, { certificate, key, ca }: Contents, annotations?: Labels): Applied {
  return {
    apply: Secret.of({
      metadata: { name, labels: { [ISSUED_FOR]: mesh.name }, annotations },
      type: 'kubernetes.io/tls',
      data: secretData({ 'tls.crt': certificate, 'tls.key': key, 'ca.crt': ca }),
    }),
    foreign: 'use',
  };
}
