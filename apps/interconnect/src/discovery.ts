// How the routers of a mesh find each other. The image does it at start, in the mode that a variable names.
import type { Applied } from '@flotilla/runtime';
import { Role, RoleBinding, Service, ServiceAccount, type EnvVar, type PodTemplateSpec } from '@flotilla/runtime/kinds';
import { meshListener, type Mesh } from './mesh.ts';
import { shortened } from './names.ts';

/** With `Query`, an interior router lists the pods of its namespace. */
export const READ_PODS = { apiGroups: [''], resources: ['pods'], verbs: ['get', 'list'] };

export const headlessName = ({ name }: Mesh): string => shortened(`${name}-headless`);

/** An edge router never uses its token, but taking it away restarts the pod, so only `hardened` does. */
export const needsToken = ({ discovery, role, hardened }: Mesh): boolean =>
  discovery === 'Query' && (role === 'interior' || !hardened);

export function discoveryEnv(mesh: Mesh): EnvVar[] {
  if (mesh.role === 'edge') return [];
  if (mesh.discovery === 'Query') return [{ name: 'QDROUTERD_AUTO_MESH_DISCOVERY', value: 'QUERY' }];
  return [
    { name: 'QDROUTERD_AUTO_MESH_DISCOVERY', value: 'INFER' },
    { name: 'QDROUTERD_AUTO_MESH_SERVICE_NAME', value: headlessName(mesh) },
  ];
}

/** The Role stays while one of the `stored` workloads has the token, since its routers may yet restart. */
export function identity(
  mesh: Mesh,
  stored: readonly { readonly spec?: { readonly template: PodTemplateSpec } }[],
): Applied[] {
  const { name, namespace } = mesh;
  const listsPods =
    needsToken(mesh) || stored.some(({ spec }) => spec?.template.spec?.automountServiceAccountToken !== false);
  const metadata = { name };
  const account = { apply: ServiceAccount.of({ metadata, automountServiceAccountToken: listsPods }) };
  if (!listsPods) return [account];
  const role = { apply: Role.of({ metadata, rules: [READ_PODS] }) };
  const binding = RoleBinding.of({
    metadata,
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: Role.kind, name },
    subjects: [{ kind: ServiceAccount.kind, name, namespace }],
  });
  // Binding a namesake that is someone else's would hand out rights.
  return [account, role, { apply: binding, after: [account, role] }];
}

/** Gives each pod of the StatefulSet a DNS name as soon as it has an IP. */
export function headlessService(mesh: Mesh): Applied[] {
  if (mesh.discovery !== 'Names') return [];
  const { ipFamilies, ipFamilyPolicy } = mesh.spec.deploymentPlan;
  const listener = meshListener(mesh);
  const ports = listener && [{ name: listener.tag, port: listener.port, targetPort: listener.port, protocol: 'TCP' }];
  const spec = {
    clusterIP: 'None',
    publishNotReadyAddresses: true,
    selector: mesh.labels,
    ports,
    ipFamilies,
    ipFamilyPolicy,
  };
  return [{ apply: Service.of({ metadata: { name: headlessName(mesh) }, spec }) }];
}
