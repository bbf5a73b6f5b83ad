// The Service through which clients reach the routers.
import type { Applied, Context } from '@flotilla/runtime';
import { Service } from '@flotilla/runtime/kinds';
import type { Mesh } from './mesh.ts';

/** What the cluster has given the Service. The router config and the certificates depend on it. */
export interface Assigned {
  readonly exists: boolean;
  readonly ipv6: boolean;
  /** The host names and addresses of its load balancer. */
  readonly balancer: readonly string[];
}

export function service({ name, labels, listeners, spec }: Mesh): Applied {
  const {
    serviceType = 'ClusterIP',
    serviceAnnotations,
    serviceLabels,
    ipFamilies,
    ipFamilyPolicy,
  } = spec.deploymentPlan;
  const ports = listeners.map(({ tag, port }) => ({ name: tag, port, targetPort: port, protocol: 'TCP' }));
  return {
    apply: Service.of({
      metadata: { name, labels: { ...serviceLabels, ...labels }, annotations: serviceAnnotations },
      spec: { type: serviceType, selector: labels, ports, ipFamilies, ipFamilyPolicy },
    }),
  };
}

export function assignedTo({ name, spec }: Mesh, context: Context): Assigned {
  const stored = context.get(Service, name);
  const { ipFamilies = [], ipFamilyPolicy } = spec.deploymentPlan;
  const entries = stored?.status?.loadBalancer?.ingress ?? [];
  return {
    exists: stored !== undefined,
    ipv6:
      ipFamilyPolicy === 'RequireDualStack' || [...ipFamilies, ...(stored?.spec?.ipFamilies ?? [])].includes('IPv6'),
    balancer: entries.flatMap(({ hostname, ip }) => [hostname ?? [], ip ?? []].flat()).sort(),
  };
}
