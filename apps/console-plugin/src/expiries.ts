// When the certificates in the Secrets that the console mounts end: its own, and those with which it logs in.
import { X509Certificate } from 'node:crypto';
import { partialSpec, secretText, type Context, type Expiry, type Obj } from '@flotilla/runtime';
import { Deployment, Secret } from '@flotilla/runtime/kinds';
import { FlowCollector } from './api.ts';
import type { Flags } from './flags.ts';
import { mayUseSecrets } from './ownership.ts';
import { namesOf } from './site.ts';

export function expiries(collector: Obj & { readonly spec?: unknown }, flags: Flags, context: Context): Expiry[] {
  const { namespace } = partialSpec(FlowCollector, collector);
  if (namespace === undefined || !mayUseSecrets(flags, namespace)) return [];
  const volumes = context.getOwn(Deployment, namesOf(flags).app, namespace)?.spec?.template.spec?.volumes ?? [];
  return [...new Set(volumes.flatMap(({ secret }) => secret?.secretName ?? []))].flatMap((secret) => {
    const expires = context.derive(Secret, secret, endOf, namespace);
    return expires ? { secret, expires } : [];
  });
}

/** A CA's without a key may be the first of a bundle that has others. With one it is in use: `openssl req -x509` makes such. */
function endOf(secret: Secret): Date | undefined {
  try {
    const certificate = new X509Certificate(secretText(secret, 'tls.crt') ?? '');
    return certificate.ca && !secretText(secret, 'tls.key') ? undefined : certificate.validToDate;
  } catch {
    return undefined;
  }
}
