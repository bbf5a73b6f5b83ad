// The security contexts. With `hardened`, they meet the `restricted` Pod Security Standard.
import type { Context } from '@flotilla/runtime';
import { ClusterVersion, type Container, type PodSpec } from '@flotilla/runtime/kinds';
import * as z from 'zod';
import { when, type Finding } from './findings.ts';
import { Route, SecurityContextConstraints } from './kinds.ts';
import type { Mesh } from './mesh.ts';
import { isUp, storedWorkloads } from './workload.ts';

/** The Dispatch image names no user. skupper-router's has this one. */
const UID = 10000;
const LOW_PORTS = { name: 'net.ipv4.ip_unprivileged_port_start', value: '0' };

export function podSecurityContext(mesh: Mesh, context: Context): PodSpec['securityContext'] {
  const given = mesh.spec.deploymentPlan.podSecurityContext;
  if (!mesh.hardened) return given;
  const hasLowPort = mesh.livenessPort < 1024 || mesh.listeners.some(({ port }) => port < 1024);
  return {
    runAsNonRoot: true,
    ...(!assignsUids(mesh, context) && { runAsUser: UID, runAsGroup: UID }),
    seccompProfile: { type: 'RuntimeDefault' },
    ...(hasLowPort && { sysctls: [LOW_PORTS] }),
    ...given,
  };
}

export function containerSecurityContext({ hardened, spec }: Mesh): Container['securityContext'] {
  const given: Container['securityContext'] = spec.deploymentPlan.containerSecurityContext;
  if (!hardened) return given;
  const capabilities = { drop: ['ALL'], ...given?.capabilities };
  return { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, ...given, capabilities };
}

/** OpenShift gives each namespace its own uids, and refuses a pod that asks for another. */
function assignsUids(mesh: Mesh, context: Context): boolean {
  const stored = storedWorkloads(mesh, context);
  // Routers that are up without one have settled it, so they do not wait for an API that is down.
  const runsWithout = stored.filter(isUp).some(({ spec }) => {
    const { runAsNonRoot, runAsUser } = spec?.template.spec?.securityContext ?? {};
    return runAsNonRoot === true && runAsUser === undefined;
  });
  if (runsWithout || context.serves(ClusterVersion) || context.serves(SecurityContextConstraints)) return true;
  // The Route API can be installed on any cluster, and its arrival must not take the uid from routers that have it.
  const hasUid = stored.some(({ spec }) => spec?.template.spec?.securityContext?.runAsUser === UID);
  return !hasUid && context.serves(Route);
}

const only = (...values: (string | boolean)[]): z.ZodType =>
  z.literal(values, `must be ${values.join(' or ')}`).optional();
const unset = z.literal('', 'must be unset').optional();
const profile = z.object({ type: only('RuntimeDefault', 'Localhost') }).optional();

const common = {
  runAsNonRoot: only(true),
  runAsUser: z.int().min(1, 'must not be 0').optional(),
  seccompProfile: profile,
  appArmorProfile: profile,
  seLinuxOptions: z
    .object({
      user: unset,
      role: unset,
      type: only('container_t', 'container_init_t', 'container_kvm_t', 'container_engine_t'),
    })
    .optional(),
  windowsOptions: z.object({ hostProcess: only(false) }).optional(),
};

const SAFE_SYSCTL =
  /^(kernel\.shm_rmid_forced|net\.ipv4\.(ip_local_(port_range|reserved_ports)|ip_unprivileged_port_start|ping_group_range|tcp_(syncookies|fin_timeout|keepalive_(time|intvl|probes)|[rw]mem)))$/;
const VOLUME_TYPES = [
  'configMap',
  'csi',
  'downwardAPI',
  'emptyDir',
  'ephemeral',
  'image',
  'persistentVolumeClaim',
  'projected',
  'secret',
];

const restricted = z.object({
  podSecurityContext: z
    .object({
      ...common,
      sysctls: z.array(z.object({ name: z.string().regex(SAFE_SYSCTL, 'must be a safe sysctl') })).optional(),
    })
    .optional(),
  containerSecurityContext: z
    .object({
      ...common,
      privileged: only(false),
      allowPrivilegeEscalation: only(false),
      readOnlyRootFilesystem: only(true),
      procMount: only('Default'),
      capabilities: z
        .object({
          add: z.array(only('NET_BIND_SERVICE')).optional(),
          drop: z
            .array(z.string())
            .refine((list) => list.includes('ALL'), 'must include ALL')
            .optional(),
        })
        .optional(),
    })
    .optional(),
});

/** The user's settings that would take the pods below the `restricted` level, or make their root writable. */
export function privileges({ spec: { deploymentPlan } }: Mesh): Finding[] {
  const issues = restricted.safeParse(deploymentPlan).error?.issues ?? [];
  return [
    ...issues.map(({ path, message }) => ({
      field: `spec.deploymentPlan.${z.core.toDotPath(path)}`,
      text: `${message} when spec.hardened is true`,
    })),
    ...(deploymentPlan.volumes ?? []).flatMap((volume, index) =>
      when(
        Object.keys(volume).some((key) => key !== 'name' && !VOLUME_TYPES.includes(key)),
        `spec.deploymentPlan.volumes[${index}]`,
        `must be one of ${VOLUME_TYPES.join(', ')} when spec.hardened is true`,
      ),
    ),
  ];
}
