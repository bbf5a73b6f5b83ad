// What makes a change of a mounted Secret a renewal, whose restart can wait: old and new routers, and their clients,
// cannot tell the two certificates apart. Another name, CA or password is no renewal, and restarts the routers at once.
import { renewalTime } from '@flotilla/pki';
import { hash, type Context, type Expiry } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import { millisecondsOf } from './built-in-ca.ts';
import { CERTIFICATE_NAME } from './cert-manager.ts';
import { Certificate } from './kinds.ts';
import type { Mesh } from './mesh.ts';
import { ISSUED_FOR, signerNamedBy, summaryOf } from './secrets.ts';
import { caFile } from './volumes.ts';
import { mayLackNames, specDigest } from './wanted-certificates.ts';

export function renewalIn(mesh: Mesh, name: string, context: Context): Expiry['renewal'] {
  const [secret, summary] = [context.peek(Secret, name), summaryOf(name, context)];
  if (!secret || !summary) return undefined;
  const isTrusted = mesh.profiles.map(caFile).some((file) => file?.secret === name && file.key === 'tls.crt');
  const { lasting, names, cas } = summary;
  const identity = (part: string): string => hash([lasting, isTrusted && cas['tls.crt'], part]).slice(0, 8);
  const identities = [identity(names), identity(specDigest(mesh))];
  const signer = signerNamedBy(secret);
  const times = [name, ...(signer === undefined ? [] : [signer])].flatMap((one) => dueOf(mesh, one, context) ?? []);
  return {
    identities: gainsNames(mesh, name, context) ? identities.toReversed() : identities,
    due: times.length > 0 ? new Date(Math.min(...times)) : undefined,
  };
}

/** Whether the built-in CA is between two steps of a change of CA, each of which waits for a restart. */
export function isChangingCa(name: string, context: Context): boolean {
  const signer = signerNamedBy(context.peek(Secret, name));
  const keys = signer === undefined ? undefined : summaryOf(signer, context)?.cas['tls.crt'];
  return keys !== undefined && (summaryOf(name, context)?.cas['ca.crt'] ?? []).some((key) => !keys.includes(key));
}

/** Whether its next renewal brings names that were put off, as long as the spec stays as it is. */
function gainsNames(mesh: Mesh, name: string, context: Context): boolean {
  if (!mesh.profiles.some(({ credentials, generateCredentials }) => generateCredentials && credentials === name))
    return false;
  const secret = context.peek(Secret, name);
  const isRequested = secret?.metadata.annotations?.[CERTIFICATE_NAME] !== undefined && context.serves(Certificate);
  const noted = isRequested ? context.peek(Certificate, name) : secret;
  return noted !== undefined && context.owns(noted) && mayLackNames(mesh, noted);
}

/** Both issuers renew with a third of the lifetime left. Nothing tells when anyone else will. */
function dueOf({ lifetimes }: Mesh, name: string, context: Context): number | undefined {
  const { labels, annotations } = context.peek(Secret, name)?.metadata ?? {};
  const { validity, isCa } = summaryOf(name, context) ?? {};
  if (!validity) return undefined;
  if (labels?.[ISSUED_FOR] !== undefined)
    return +renewalTime(validity, { lifetimeMs: millisecondsOf(isCa ? lifetimes.caDuration : lifetimes.duration) });
  return annotations?.[CERTIFICATE_NAME] === undefined ? undefined : +renewalTime(validity, { lifetimeMs: Infinity });
}
