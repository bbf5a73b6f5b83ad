import {
  certificateExpiry,
  defineController,
  own,
  read,
  rollout,
  type Context,
  type Controller,
  type Outcome,
} from '@flotilla/runtime';
import * as kinds from '@flotilla/runtime/kinds';
import { qdrOperator } from './adoption.ts';
import { Interconnect, type Status } from './api.ts';
import { certificates, expiries, tlsSecrets } from './certificates.ts';
import { headlessService, identity, READ_PODS } from './discovery.ts';
import { exposure } from './exposure.ts';
import { networkPolicy } from './hardening.ts';
import { AlphaTLSRoute, Certificate, HTTPRoute, Issuer, PodMonitor, Route, RouterPod, TLSRoute } from './kinds.ts';
import { DEFAULT_IMAGES, withDefaults, type Mesh } from './mesh.ts';
import { stillInUse, taken } from './ownership.ts';
import { podMonitor } from './pod-monitor.ts';
import { podTemplate } from './pod-template.ts';
import { queryHealth } from './query-mesh.ts';
import { refusals } from './refusals.ts';
import { routerConfig } from './router-config.ts';
import { logins } from './sasl.ts';
import { assignedTo, service } from './service.ts';
import { observedStatus, report } from './status.ts';
import { missingSecrets, mountedSecrets, volumesOf } from './volumes.ts';
import { warnings } from './warnings.ts';
import { disruptionBudget, storedWorkload, storedWorkloads, workload } from './workload.ts';

export function interconnectController(dispatchImage: string, skupperImage = ''): Controller {
  const images = {
    'qpid-dispatch': dispatchImage || DEFAULT_IMAGES['qpid-dispatch'],
    'skupper-router': skupperImage || DEFAULT_IMAGES['skupper-router'],
  };
  return defineController({
    for: Interconnect,
    uses: [
      own(kinds.ServiceAccount),
      own(kinds.Role),
      own(kinds.RoleBinding),
      own(kinds.Secret),
      own(kinds.ConfigMap),
      own(kinds.Service),
      own(kinds.Ingress),
      own(kinds.Deployment),
      own(kinds.StatefulSet),
      own(kinds.DaemonSet),
      own(kinds.NetworkPolicy),
      own(kinds.PodDisruptionBudget),
      own(Route, { optional: true }),
      own(HTTPRoute, { optional: true }),
      own(TLSRoute, { optional: true }),
      { kind: AlphaTLSRoute, access: 'create', optional: true },
      own(PodMonitor, { optional: true }),
      own(Issuer, { optional: true }),
      own(Certificate, { optional: true }),
      read(RouterPod, { only: { labels: { application: true } } }),
    ],
    rules: [
      // We can grant the routers only what we hold.
      READ_PODS,
      // To relink a mesh after a pod's IP has changed.
      { apiGroups: [''], resources: ['pods'], verbs: ['delete'] },
      { apiGroups: ['route.openshift.io'], resources: ['routes/custom-host'], verbs: ['create', 'update'] },
    ],
    gauges: certificateExpiry.gauges,
    inherit: qdrOperator,
    plan: (resource, context) => plan(withDefaults(resource, images), resource.status, context),
    report,
  });
}

function plan(mesh: Mesh, last: Status | undefined, context: Context): Outcome<Status> {
  const observed = observedStatus(mesh, last, context);
  const assigned = assignedTo(mesh, context);
  const config = routerConfig(mesh, assigned.ipv6);
  const refused = refusals(mesh, config);
  // Without `children`, whatever runs stays as it is.
  if (refused.length > 0) return { problems: refused, status: observed, gauges: expiries(mesh, context) };

  const exposed = exposure(mesh, last, context);
  const tls = certificates(mesh, exposed.entrances, assigned.balancer, context);
  const volumes = volumesOf(mesh);

  // The routers are written after what their pods need, so that they start once: with every Secret in the digest, and
  // with the IP families that the Service is given.
  const front = service(mesh);
  const needed = [
    ...identity(mesh, storedWorkloads(mesh, context)),
    ...networkPolicy(mesh),
    ...headlessService(mesh),
    ...logins(mesh, context),
    ...tls.secrets,
  ];
  const beside = [front, ...exposed.children, ...disruptionBudget(mesh), ...podMonitor(mesh)];
  const after = [...needed, ...(assigned.exists ? [] : [front]), ...taken(beside, context)];
  const routers = workload(mesh, podTemplate(mesh, config, volumes, context), after, context);
  const kept = stillInUse([...mountedSecrets(volumes), ...tlsSecrets(mesh)], needed, context);

  const progress = rollout(storedWorkload(mesh, context));
  const links = queryHealth(mesh, last, progress.length > 0, context);
  const warned = warnings(mesh, assigned.ipv6);
  return {
    children: [...needed, ...beside, ...tls.requests, ...routers.children, ...links.children, ...kept],
    problems: [
      ...tls.problems,
      ...missingSecrets(mesh, volumes, context),
      ...exposed.entrances.flatMap(({ problems }) => problems),
      ...progress,
      ...links.problems,
    ],
    status: {
      ...observed,
      warnings: warned.length > 0 ? warned.map(({ message }) => message) : undefined,
      exposedBy: exposed.kind,
      dialledIPs: links.dialledIPs,
    },
    events: [...warned.filter(({ message }) => !last?.warnings?.includes(message)), ...routers.events, ...links.events],
    gauges: expiries(mesh, context),
  };
}
