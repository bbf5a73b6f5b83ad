import { canonicalAddress, isIssuedBy, keyDigest, parseBundle, parseCertificate } from '@flotilla/pki';
import { invalid, schemas, secretText } from '@flotilla/runtime';
import type { Applied, Context, Labels, ObjectOf, Problem } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import { Certificate, Issuer } from './kinds.ts';
import type { Mesh } from './mesh.ts';
import { secretInUse, summaryOf } from './secrets.ts';
import {
  mayLackNames,
  namesAnnotation,
  selfSigned,
  serverSigner,
  type WantedCertificates,
  type WantedLeaf,
} from './wanted-certificates.ts';

/** On the Secrets that cert-manager issues. */
export const CERTIFICATE_NAME = 'cert-manager.io/certificate-name';
const ISSUER_NAME = 'cert-manager.io/issuer-name';
/** Names that were put off are added this early, so that one reissue serves both purposes. */
const AHEAD_OF_RENEWAL_MS = 60_000;
const MIN_LIFETIME_MS = 3_600_000;

export function certManagerObjects(
  mesh: Mesh,
  { cas, leaves }: WantedCertificates,
  context: Context,
): { requests: Applied[]; problems: Problem[] } {
  const { duration, caDuration } = mesh.lifetimes;
  const fixed = { root: selfSigned(mesh), server: `${mesh.name}-ca` };
  const usualIssuer = ({ isMutual, signer }: WantedLeaf): string => {
    if (!isMutual) return fixed.server;
    return Object.values(fixed).includes(signer) ? `${signer}-mutual` : signer;
  };
  // cert-manager would overwrite a Secret that the user supplied.
  const isIssuable = ({ name }: { name: string }): boolean => {
    const secret = context.peek(Secret, name);
    return !secret || secret.metadata.annotations?.[CERTIFICATE_NAME] !== undefined;
  };
  const overCas = leaves.filter((leaf) => isIssuable(leaf) && summaryOf(leaf.name, context)?.isCa);
  const issuers = new Map(
    leaves
      .filter((leaf) => isIssuable(leaf) && !overCas.includes(leaf))
      .map((leaf) => [leaf, issuerFor(leaf, usualIssuer(leaf), context)]),
  );
  const signers = new Map([
    [fixed.server, serverSigner(mesh)],
    ...leaves.map((leaf) => [usualIssuer(leaf), leaf.signer] as const),
    ...issuers.entries().map(([leaf, name]) => [name, leaf.signer] as const),
  ]);
  const requests = [
    issuer(fixed.root, { selfSigned: {} }),
    ...[...signers].map(([name, secretName]) => issuer(name, { ca: { secretName } })),
    ...cas.filter(isIssuable).map(({ name, commonName }) =>
      certificate({
        secretName: name,
        commonName: (name === fixed.root ? issuedRootName(mesh, context) : undefined) ?? commonName,
        duration: caDuration,
        issuerRef: { name: fixed.root },
        isCA: true,
        // With the same key, peers that hold the old CA still trust what the renewed one signs.
        privateKey: { rotationPolicy: 'Never' },
      }),
    ),
    ...[...issuers].map(([leaf, issuerName]) => {
      const { name, commonName, usages, after } = leaf;
      const { lacksNames, ...names } = namesOf(mesh, leaf, context);
      const spec = { secretName: name, commonName, duration, issuerRef: { name: issuerName }, ...names, usages };
      return { ...certificate(spec, namesAnnotation(mesh, lacksNames)), after };
    }),
  ];
  return { requests, problems: overCas.map(({ name }) => secretInUse(name, 'a CA', 'credentials')) };
}

/**
 * cert-manager reissues nothing when an Issuer's CA changes, but does for another Issuer. So credentials that their CA
 * has not signed get an Issuer that is named after that CA's key, and then keep it.
 */
function issuerFor({ name, signer }: WantedLeaf, usual: string, context: Context): string {
  const secret = context.get(Secret, name);
  const noted = secret?.metadata.annotations?.[ISSUER_NAME] ?? '';
  const kept = new RegExp(`^${usual.replaceAll('.', '\\.')}-[\\da-f]{8}$`).test(noted) ? noted : usual;
  const issued = parseCertificate(secretText(secret, 'tls.crt'));
  const cas = issued ? parseBundle(secretText(context.get(Secret, signer), 'tls.crt')) : [];
  const [ca] = cas;
  if (!issued || !ca || cas.some((one) => isIssuedBy(issued, one))) return kept;
  return `${usual}-${keyDigest(ca).slice(0, 8)}`;
}

/**
 * Credentials keep the copy of their CA that they were issued with. cert-manager renews a CA with a third of its life
 * left, and does not end a certificate with its CA.
 */
export function outlivingCa({ lifetimes }: Mesh, { cas, leaves }: WantedCertificates): Problem[] {
  const [duration = 0, caDuration = 0] = [lifetimes.duration, lifetimes.caDuration].map(schemas.parseDuration);
  if (duration * 3 <= caDuration || !leaves.some(({ signer }) => cas.some(({ name }) => name === signer))) return [];
  const text = `must be at most a third of caDuration (${lifetimes.caDuration}) under cert-manager, or credentials could outlive the CA that they trust`;
  return [invalid('spec.certificates.duration', text)];
}

/** cert-manager's webhook would refuse the Certificates. */
export function shortLifetimes({ lifetimes }: Mesh, { cas, leaves }: WantedCertificates): Problem[] {
  const used = [
    ...(leaves.length > 0 ? ['duration' as const] : []),
    ...(cas.length > 0 ? ['caDuration' as const] : []),
  ];
  return used
    .filter((name) => (schemas.parseDuration(lifetimes[name]) ?? 0) < MIN_LIFETIME_MS)
    .map((name) => invalid(`spec.certificates.${name}`, 'must be at least 1h under cert-manager'));
}

/** The name holds the namespace, which a restore may change. To clients, a CA with another name is another CA. */
function issuedRootName(mesh: Mesh, context: Context): string | undefined {
  const { isCa, commonName } = summaryOf(selfSigned(mesh), context) ?? {};
  return isCa && commonName?.startsWith(`${mesh.name}.`) ? commonName : undefined;
}

interface Names extends Pick<WantedLeaf, 'dnsNames' | 'ipAddresses'> {
  readonly lacksNames: boolean;
}

/** cert-manager reissues a certificate as soon as its names change, and the routers then restart. */
function namesOf(mesh: Mesh, leaf: WantedLeaf, context: Context): Names {
  const mayLack = leaf.newer.length > 0 && mayLackNames(mesh, context.peek(Certificate, leaf.name));
  const stored = mayLack || leaf.isPartial ? context.get(Certificate, leaf.name) : undefined;
  const { dnsNames = [], ipAddresses = [] } = stored?.spec ?? {};
  const renewal = Date.parse(stored?.status?.renewalTime ?? '');
  const canWait = mayLack && (Number.isNaN(renewal) || !context.passed(new Date(renewal - AHEAD_OF_RENEWAL_MS)));
  const requested = [...dnsNames, ...ipAddresses].map(asGoWrites);
  const lacking = canWait ? leaf.newer.map(asGoWrites).filter((name) => !requested.includes(name)) : [];
  const names = (wanted: readonly string[], present: readonly string[]): string[] =>
    [...new Set([...(leaf.isPartial ? present : []), ...wanted].map(asGoWrites))].filter(
      (name) => !lacking.includes(name),
    );
  return {
    dnsNames: names(leaf.dnsNames, dnsNames),
    ipAddresses: names(leaf.ipAddresses, ipAddresses),
    lacksNames: lacking.length > 0,
  };
}

/** Older cert-managers compare addresses as text, and never take a request for one that is spelt otherwise as done. */
function asGoWrites(name: string): string {
  return canonicalAddress(name).replace(/^::ffff:(\w+):(\w+)$/, (_, high: string, low: string) =>
    Buffer.from(high.padStart(4, '0') + low.padStart(4, '0'), 'hex').join('.'),
  );
}

function issuer(name: string, spec: ObjectOf<typeof Issuer>['spec']): Applied {
  return { apply: Issuer.of({ metadata: { name }, spec }), foreign: 'use' };
}

function certificate(spec: ObjectOf<typeof Certificate>['spec'], annotations?: Labels): Applied {
  return { apply: Certificate.of({ metadata: { name: spec.secretName, annotations }, spec }), foreign: 'use' };
}
