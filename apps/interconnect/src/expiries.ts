// When the certificates that a mesh depends on end. It must not rest on the spec alone, which may be refused.
import type { Context, Expiry, Stored } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import { Interconnect } from './api.ts';
import { tlsSecrets } from './certificates.ts';
import { withDefaults, type Mesh, type DefaultImages } from './mesh.ts';
import { isChangingCa, renewalIn } from './renewals.ts';
import { signerNamedBy, summaryOf } from './secrets.ts';
import { caFile } from './volumes.ts';
import { routerOf, storedWorkloads, type Workload } from './workload.ts';

const CERTIFICATE_FOLDERS = '/etc/qpid-dispatch-certs/';

export function expiries(resource: Stored, images: DefaultImages, context: Context): Expiry[] {
  const { uid, generation } = resource.metadata;
  const mesh = context.memo(
    `readable mesh ${[uid, generation].join()}`,
    () => meshOf(resource, images) ?? meshOf({ ...resource, spec: {} }, images),
  );
  if (!mesh) return [];
  const mounted = storedWorkloads(mesh, context).flatMap(mountedCertificates);
  const signers = mounted.flatMap((name) => signerNamedBy(context.peek(Secret, name)) ?? []);
  const caFiles = mesh.profiles.flatMap((profile) => caFile(profile) ?? []);
  // The routers trust the `ca.crt` of the first, and clients that of generated credentials.
  const withCa = new Set([
    ...caFiles.filter(({ key }) => key === 'ca.crt').map(({ secret }) => secret),
    ...mesh.profiles.flatMap(({ credentials, generateCredentials }) => (generateCredentials ? credentials : [])),
  ]);
  const mayWait = !mounted.some((name) => isChangingCa(name, context));
  return [...new Set([...tlsSecrets(mesh), ...mounted, ...signers])].flatMap((secret) => {
    const { expires, caExpires } = summaryOf(secret, context) ?? {};
    const ends = [expires, withCa.has(secret) ? caExpires : undefined].flatMap((end) => end?.getTime() ?? []);
    if (ends.length === 0) return [];
    const renewal = mayWait ? renewalIn(mesh, secret, context) : undefined;
    return { secret, expires: new Date(Math.min(...ends)), renewal };
  });
}

function meshOf(resource: Stored, images: DefaultImages): Mesh | undefined {
  const parsed = Interconnect.parse(resource);
  return 'resource' in parsed ? withDefaults(parsed.resource, images) : undefined;
}

function mountedCertificates(workload: Workload): string[] {
  const mounts = routerOf(workload)?.volumeMounts ?? [];
  const names = new Set(
    mounts.filter(({ mountPath }) => mountPath.startsWith(CERTIFICATE_FOLDERS)).map(({ name }) => name),
  );
  const volumes = workload.spec?.template.spec?.volumes ?? [];
  return volumes.flatMap(({ name, secret }) => (names.has(name) ? (secret?.secretName ?? []) : []));
}
