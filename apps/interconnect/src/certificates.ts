import type { Applied, Context, Problem } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import { builtInCa } from './built-in-ca.ts';
import { certManagerObjects } from './cert-manager.ts';
import type { Entrance } from './exposure.ts';
import { Certificate } from './kinds.ts';
import type { Mesh } from './mesh.ts';
import { issuedSecrets, retained } from './secrets.ts';
import { generates, serverSigner, wantedCas, wantedLeaves } from './wanted-certificates.ts';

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
  // A mesh that has the built-in CA keeps it, since its peers trust that CA.
  if (issuedSecrets(mesh, context).length === 0 && context.serves(Certificate)) {
    return { ...certManagerObjects(mesh, wanted, context), secrets: supplied };
  }
  const { secrets, problems } = builtInCa(mesh, wanted, context);
  return { requests: [], secrets: [...secrets, ...supplied], problems };
}

/** The Secrets of the profiles, and that of the CA for server certificates. */
export function tlsSecrets(mesh: Mesh): string[] {
  const ofProfiles = mesh.profiles.flatMap(({ credentials, caCert }) => [credentials ?? [], caCert ?? []].flat());
  return [...new Set([...ofProfiles, ...(generates(mesh) ? [serverSigner(mesh)] : [])])];
}
