// What a plan knows of a Secret, and what keeps a generated one from being lost.
import {
  chainsTo,
  keyDigest,
  lastQuarterOf,
  parseBundle,
  usableUntil,
  type Certificate,
  type KeyPair,
  type Signer,
  type Validity,
} from '@flotilla/pki';
import { hash, isStrayCopy, secretText, stalled, waiting } from '@flotilla/runtime';
import type { Applied, Context, Labels, Obj, Problem } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import type { Mesh } from './mesh.ts';
import { MAX_COMMON_NAME, NAMES, selfSigned } from './wanted-certificates.ts';

/** Labels the Secrets that the built-in CA issues, with the name of their mesh. */
export const ISSUED_FOR = 'flotilla.io/built-in-ca';
/** On credentials that the built-in CA issues: the Secret of the CA that signed them. */
export const SIGNED_BY = 'flotilla.io/signed-by';
const MAX_KEYS = 64;
const MAX_CAS = 8;
/** The files that a renewal writes, cert-manager's other formats among them. */
const RENEWED_FILES = /\.(crt|key|pem|der|jks|p12)$/;

export interface Contents extends KeyPair {
  readonly ca: string;
}

export interface Authority {
  readonly signer: Signer;
  /** Its whole `tls.crt`, which for an intermediate CA may go on to the root. */
  readonly chain: string;
}

/** Kept in place of the data, which may be large. */
interface Summary {
  /** Undefined if there are too many. */
  readonly keys: readonly string[] | undefined;
  /** The first key that the image cannot turn into a login. */
  readonly unusableLogin: string | undefined;
  /** Of `tls.crt`, and of `ca.crt`. */
  readonly expires: Date | undefined;
  readonly caExpires: Date | undefined;
  /** Digests of the keys of the CAs in each of the two. Undefined if there are none, or too many. */
  readonly cas: Readonly<Record<'tls.crt' | 'ca.crt', string[] | undefined>>;
  /** From then on, `tls.crt` should long have been renewed. */
  readonly overdue: Date | undefined;
  readonly validity: Validity | undefined;
  /** Digests of what a renewal leaves as it is: the names in `tls.crt`, and all the rest. */
  readonly names: string;
  readonly lasting: string;
  readonly isCa: boolean;
  readonly commonName: string | undefined;
  /** Such as `orders.shop`, if the certificate names that Service. */
  readonly service: string | undefined;
}

export const SecretSummary = Secret.view((secret): Summary => {
  const keys = Object.keys(secret.data ?? {});
  const bundle = parseBundle(secretText(secret, 'tls.crt'));
  const [certificate] = bundle;
  const trusted = parseBundle(secretText(secret, 'ca.crt'));
  return {
    keys: keys.length <= MAX_KEYS ? keys : undefined,
    unusableLogin: keys.find((key) => /^[-.]/.test(key)),
    expires: usableUntil(bundle),
    caExpires: usableUntil(trusted),
    cas: { 'tls.crt': caKeys(bundle), 'ca.crt': caKeys(trusted) },
    overdue: certificate && lastQuarterOf(certificate),
    validity: certificate && { notBefore: certificate.notBefore, notAfter: certificate.notAfter },
    names: hash([certificate?.dnsNames.toSorted(), certificate?.ipAddresses.toSorted()]).slice(0, 16),
    lasting: hash([
      secret.metadata.uid,
      certificate?.subject,
      trusted.map((ca) => [keyDigest(ca), chainsTo(bundle, [ca])]),
      Object.entries(secret.data ?? {}).filter(([key]) => !RENEWED_FILES.test(key)),
    ]).slice(0, 16),
    isCa: certificate?.isCa ?? false,
    commonName: certificate?.commonName?.slice(0, MAX_COMMON_NAME),
    service: certificate?.dnsNames.find((name) => /^[^.]{1,63}\.[^.]{1,63}\.svc$/.test(name))?.replace(/\.svc$/, ''),
  };
});

function caKeys(bundle: readonly Certificate[]): string[] | undefined {
  const cas = bundle.filter(({ isCa }) => isCa);
  return cas.length > 0 && cas.length <= MAX_CAS ? cas.map(keyDigest) : undefined;
}

export const summaryOf = (name: string, context: Context): Summary | undefined => context.get(SecretSummary, name);

/** The Secret of the CA behind credentials from the built-in CA. Before 0.3.0 that was not noted, and was mostly the root. */
export function signerNamedBy(secret: Obj | undefined): string | undefined {
  const { labels, annotations } = secret?.metadata ?? {};
  const name = labels?.[ISSUED_FOR];
  if (name === undefined) return undefined;
  return annotations?.[SIGNED_BY] ?? (annotations?.[NAMES] === undefined ? undefined : selfSigned({ name }));
}

export const secretMissing = (name: string, key?: string): Problem =>
  waiting('SecretMissing', `Secret ${name} ${key === undefined ? 'does not exist' : `has no key ${key}`}`, {
    kind: 'Secret',
    name,
  });

export const secretInUse = (name: string, holds: string, wanted: string): Problem =>
  stalled('SecretInUse', `Secret ${name} holds ${holds}, so it is not overwritten with ${wanted}. Name another Secret`);

/**
 * Names a Secret that exists, without changing its data. The runtime then never prunes it, and a restored mesh waits for
 * it instead of generating another. That goes for someone else's Secret too, which is not written at all.
 */
export function retained({ metadata: { name, labels, annotations } }: Obj): Applied {
  const metadata = {
    name,
    labels: only(labels, [ISSUED_FOR, 'application', 'interconnect_cr']),
    annotations: only(annotations, [NAMES, SIGNED_BY]),
  };
  return { apply: Secret.of({ metadata }), initial: ['data', 'type'], foreign: 'use', generated: true };
}

const only = (map: Labels | undefined, keys: readonly string[]): Labels | undefined => {
  const entries = Object.entries(map ?? {}).filter(([key]) => keys.includes(key));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
};

export const issuedSecrets = ({ name, namespace }: Mesh, context: Context): readonly Obj[] =>
  context.peekOwn(Secret, { namespace, labels: { [ISSUED_FOR]: name } });

/** What the mesh has generated and no longer does. The edit may have been a slip, so these stay as long as the mesh. */
export function formerSecrets(resource: Obj, mesh: Mesh, planned: readonly Applied[], context: Context): Applied[] {
  const names = new Set(planned.flatMap(({ apply }) => (Secret.is(apply) ? apply.metadata.name : [])));
  const logins = context.peekOwn(Secret, { namespace: mesh.namespace, labels: mesh.labels });
  return [...issuedSecrets(mesh, context), ...logins]
    .filter(({ metadata }) => !names.has(metadata.name) && !metadata.deletionTimestamp)
    .filter((secret) => !isStrayCopy(secret, resource))
    .map(retained);
}
