import { parseCertificate } from '@flotilla/pki';
import { certificateExpiry, secretText, type Child, type Context, type Problem, type Sample } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import { builtInCa, usesBuiltInCa } from './built-in-ca.ts';
import { certManagerObjects } from './cert-manager.ts';
import type { Entrance } from './exposure.ts';
import { Certificate } from './kinds.ts';
import type { Mesh } from './mesh.ts';
import { generates, serverSigner, wantedCas, wantedLeaves } from './wanted-certificates.ts';

interface Certificates {
  /** For cert-manager to fulfil. */
  readonly requests: readonly Child[];
  /** From the built-in CA. */
  readonly secrets: readonly Child[];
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
  // A mesh that has the built-in CA keeps it, since its peers trust that CA.
  if (context.serves(Certificate) && !usesBuiltInCa(mesh, context)) {
    return { requests: certManagerObjects(mesh, wanted, context), secrets: [], problems: [] };
  }
  const { children, problems } = builtInCa(mesh, wanted, context);
  return { requests: [], secrets: children, problems };
}

/** The Secrets of the profiles, and that of the CA for server certificates. */
export function tlsSecrets(mesh: Mesh): string[] {
  const ofProfiles = mesh.profiles.flatMap(({ credentials, caCert }) => [credentials ?? [], caCert ?? []].flat());
  return [...new Set([...ofProfiles, ...(generates(mesh) ? [serverSigner(mesh)] : [])])];
}

export function expiries(mesh: Mesh, context: Context): Sample[] {
  return tlsSecrets(mesh).flatMap((secret) => {
    const certificate = parseCertificate(secretText(context.get(Secret, secret), 'tls.crt'));
    return certificate ? [certificateExpiry.sample(mesh, secret, certificate.notAfter)] : [];
  });
}
