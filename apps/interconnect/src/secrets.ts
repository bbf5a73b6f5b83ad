// What a plan knows of a Secret, and what keeps a generated one from being lost.
import { parseCertificate } from '@flotilla/pki';
import { controllerOf, secretText, stalled, waiting } from '@flotilla/runtime';
import type { Applied, Child, Context, Labels, Obj, Problem } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import { Interconnect } from './api.ts';
import { Certificate } from './kinds.ts';
import type { Mesh } from './mesh.ts';
import { NAMES } from './wanted-certificates.ts';

/** Labels the Secrets that the built-in CA issues, with the name of their mesh. */
export const ISSUED_FOR = 'flotilla.io/built-in-ca';
const MAX_KEYS = 64;

/** Kept in place of the data, which may be large. */
interface Summary {
  /** Undefined if there are too many. */
  readonly keys: readonly string[] | undefined;
  /** The first key that the image cannot turn into a login. */
  readonly unusableLogin: string | undefined;
  /** Of the certificate in `tls.crt`. */
  readonly expires: Date | undefined;
  readonly isCa: boolean;
}

function summarize(secret: Secret): Summary {
  const keys = Object.keys(secret.data ?? {});
  const certificate = parseCertificate(secretText(secret, 'tls.crt'));
  return {
    keys: keys.length <= MAX_KEYS ? keys : undefined,
    unusableLogin: keys.find((key) => /^[-.]/.test(key)),
    expires: certificate?.notAfter,
    isCa: certificate?.isCa ?? false,
  };
}

export const summaryOf = (name: string, context: Context): Summary | undefined =>
  context.derive(Secret, name, summarize);

export const secretMissing = (name: string, key?: string): Problem =>
  waiting('SecretMissing', `Secret ${name} ${key === undefined ? 'does not exist' : `has no key ${key}`}`);

export const secretInUse = (name: string, holds: string, wanted: string): Problem =>
  stalled(
    'SecretInUse',
    `Secret ${name} holds ${holds}, so it is not overwritten with ${wanted}. Name another Secret, or delete this one`,
  );

/**
 * Names a Secret that exists, without changing its data. The runtime then never prunes it, and a restored mesh waits for
 * it instead of generating another. That goes for someone else's Secret too, which is not written at all.
 */
export function retained({ metadata: { name, labels, annotations } }: Obj): Applied {
  const metadata = {
    name,
    labels: only(labels, [ISSUED_FOR, 'application', 'interconnect_cr']),
    annotations: only(annotations, [NAMES]),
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
export function formerSecrets(mesh: Mesh, planned: readonly Applied[], context: Context): Applied[] {
  const names = new Set(planned.flatMap(({ apply }) => (Secret.is(apply) ? apply.metadata.name : [])));
  const logins = context.peekOwn(Secret, { namespace: mesh.namespace, labels: mesh.labels });
  return [...issuedSecrets(mesh, context), ...logins]
    .filter(({ metadata }) => !names.has(metadata.name) && !metadata.deletionTimestamp)
    .map(retained);
}

/**
 * The garbage collector deletes a Secret only with its last owner. So the mesh becomes an owner of each Secret that it
 * names and that would otherwise be deleted with another mesh, or with a mesh's Certificate.
 */
export function sharedSecrets(
  { metadata: { name, uid = '' } }: Obj,
  names: readonly string[],
  context: Context,
): Child[] {
  const { apiVersion, kind } = Interconnect;
  return [...new Set(names)].flatMap((secretName) => {
    const secret = context.peek(Secret, secretName);
    const owners = secret?.metadata.ownerReferences ?? [];
    if (!secret || secret.metadata.deletionTimestamp || owners.some((owner) => owner.uid === uid)) return [];
    if (context.owns(secret) || !hangsFromMesh(secret, context)) return [];
    return { patch: secret, merge: { metadata: { ownerReferences: [...owners, { apiVersion, kind, name, uid }] } } };
  });
}

function hangsFromMesh(object: Obj | undefined, context: Context): boolean {
  const controller = object && controllerOf(object);
  if (controller?.kind === Certificate.kind && object?.kind === Secret.kind) {
    return hangsFromMesh(context.peek(Certificate, controller.name), context);
  }
  return controller?.kind === Interconnect.kind && controller.apiVersion === Interconnect.apiVersion;
}
