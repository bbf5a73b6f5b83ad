// Secrets that a mesh uses and another has generated. They must outlast that mesh, and so must what renews them.
import { controllerOf, type Child, type Context, type Obj } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import { Interconnect } from './api.ts';
import { CERTIFICATE_NAME } from './cert-manager.ts';
import { Certificate, Issuer } from './kinds.ts';
import type { Mesh } from './mesh.ts';
import { overdueRenewals } from './overdue-renewals.ts';
import { signerNamedBy } from './secrets.ts';

/**
 * The garbage collector deletes an object only with its last owner. So the mesh becomes an owner of each that it depends
 * on and that would otherwise be deleted with another mesh, or with a mesh's Certificate.
 */
export function sharedSecrets(resource: Obj, mesh: Mesh, names: readonly string[], context: Context): Child[] {
  const { name, uid = '' } = resource.metadata;
  const { apiVersion, kind } = Interconnect;
  const needed = withWhatRenews(names, context);
  const ownerships = needed.flatMap((object) => {
    const owners = object.metadata.ownerReferences ?? [];
    if (owners.some((owner) => owner.uid === uid) || context.owns(object) || !hangsFromMesh(object, context)) return [];
    return { patch: object, merge: { metadata: { ownerReferences: [...owners, { apiVersion, kind, name, uid }] } } };
  });
  const secrets = needed.filter((object) => object.kind === Secret.kind);
  return [...ownerships, ...overdueRenewals(mesh, secrets, context)];
}

/** The metadata of these Secrets, and of the signers, Certificates and Issuers behind them. */
function withWhatRenews(names: readonly string[], context: Context): Obj[] {
  const pending = new Set(names);
  const found = new Map<string, Obj>();
  for (const name of pending) {
    const secret = context.peek(Secret, name);
    if (!secret) continue;
    const { objects, signer = signerNamedBy(secret) } = requestFor(secret, context);
    for (const object of [secret, ...objects]) found.set(`${object.kind}/${object.metadata.name}`, object);
    if (signer !== undefined) pending.add(signer);
  }
  return [...found.values()].filter(({ metadata }) => !metadata.deletionTimestamp);
}

/** What cert-manager needs to renew the Secret, if another mesh has asked for it. */
function requestFor({ metadata }: Obj, context: Context): { readonly objects: Obj[]; readonly signer?: string } {
  const name = metadata.annotations?.[CERTIFICATE_NAME];
  const request = name === undefined ? undefined : context.peek(Certificate, name);
  if (!request || context.owns(request) || !request.metadata.ownerReferences?.some(isMesh)) return { objects: [] };
  const issuerName = context.get(Certificate, request.metadata.name)?.spec.issuerRef.name;
  const issuer = issuerName === undefined ? undefined : context.get(Issuer, issuerName);
  if (!issuer) return { objects: [request] };
  return { objects: [request, issuer], signer: 'ca' in issuer.spec ? issuer.spec.ca.secretName : undefined };
}

const isMesh = ({ apiVersion, kind }: Pick<Obj, 'apiVersion' | 'kind'>): boolean =>
  kind === Interconnect.kind && apiVersion === Interconnect.apiVersion;

/** Also once the mesh that made it is gone, and only those that share it are left. */
function hangsFromMesh(object: Obj | undefined, context: Context): boolean {
  const controller = object && controllerOf(object);
  if (controller?.kind === Certificate.kind && object?.kind === Secret.kind) {
    return hangsFromMesh(context.peek(Certificate, controller.name), context);
  }
  return (controller ? [controller] : (object?.metadata.ownerReferences ?? [])).some(isMesh);
}
