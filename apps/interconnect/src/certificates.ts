import type { Applied, Context, Problem } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import { builtInCa } from './built-in-ca.ts';
import { CERTIFICATE_NAME, certManagerObjects, outlivingCa, shortLifetimes } from './cert-manager.ts';
import type { Entrance } from './exposure.ts';
import { Certificate } from './kinds.ts';
import type { Mesh } from './mesh.ts';
import { issuedSecrets, retained } from './secrets.ts';
import { generates, serverSigner, wantedCas, wantedLeaves, type WantedCertificates } from './wanted-certificates.ts';

interface Certificates {
  /** For cert-manager to fulfil. */
  readonly requests: readonly Applied[];
  /** Those that the built-in CA issues, and those that someone else has. */
  readonly secrets: readonly Applied[];
  readonly problems: readonly Problem[];
}

export function certificates(
  mesh: Mesh,
  entrances: readonly Entrance[],
  balancer: readonly string[],
  context: Context,
): Certificates {
  if (!generates(mesh)) return { requests: [], secrets: [], problems: [] };
  const wanted = { cas: wantedCas(mesh), leaves: wantedLeaves(mesh, entrances, balancer) };
  const supplied = [...wanted.cas, ...wanted.leaves]
    .flatMap(({ name }) => context.peek(Secret, name) ?? [])
    .filter((secret) => !context.owns(secret))
    .map(retained);
  if (usesCertManager(mesh, wanted, context)) {
    return { ...certManagerObjects(mesh, wanted, context), secrets: supplied };
  }
  const { secrets, problems } = builtInCa(mesh, wanted, context);
  return { requests: [], secrets: [...secrets, ...supplied], problems };
}

/** These depend on who issues the certificates, and so on more than the spec. */
export function certificateRefusals(mesh: Mesh, context: Context): Problem[] {
  if (!generates(mesh)) return [];
  const wanted = { cas: wantedCas(mesh), leaves: wantedLeaves(mesh, [], []) };
  const refusals = [...shortLifetimes(mesh, wanted), ...outlivingCa(mesh, wanted)];
  return refusals.length > 0 && usesCertManager(mesh, wanted, context) ? refusals : [];
}

const usesCertManager = (mesh: Mesh, wanted: WantedCertificates, context: Context): boolean =>
  !hasBuiltInCa(mesh, wanted, context) && context.serves(Certificate);

/**
 * A mesh keeps the issuer that it has, since its peers trust that CA. A Secret that it does not ask for does not outweigh
 * one from cert-manager, as it may be a copy from a mesh of the same name elsewhere.
 */
function hasBuiltInCa(mesh: Mesh, { cas, leaves }: WantedCertificates, context: Context): boolean {
  const names = [...cas, ...leaves].map(({ name }) => name);
  const issued = issuedSecrets(mesh, context);
  if (issued.some(({ metadata }) => names.includes(metadata.name))) return true;
  const isFromCertManager = (name: string): boolean =>
    context.peek(Secret, name)?.metadata.annotations?.[CERTIFICATE_NAME] !== undefined;
  return issued.length > 0 && !names.some(isFromCertManager);
}

/** The Secrets of the profiles, and that of the CA for server certificates. */
export function tlsSecrets(mesh: Mesh): string[] {
  const ofProfiles = mesh.profiles.flatMap(({ credentials, caCert }) => [credentials ?? [], caCert ?? []].flat());
  return [...new Set([...ofProfiles, ...(generates(mesh) ? [serverSigner(mesh)] : [])])];
}
