import {
  certificateExpiry,
  defineController,
  own,
  read,
  workloadProblems,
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
import { DEFAULT_IMAGES, withDefaults, type DefaultImages } from './mesh.ts';
import { taken } from './ownership.ts';
import { podMonitor } from './pod-monitor.ts';
import { podTemplate } from './pod-template.ts';
import { queryHealth } from './query-mesh.ts';
import { refusals } from './refusals.ts';
import { routerConfig } from './router-config.ts';
import { logins, unusableLogin } from './sasl.ts';
import { formerSecrets, sharedSecrets } from './secrets.ts';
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
      // Every plan reads its Service, so watching whole ones spares a GET for each mesh.
      own({ ...kinds.Service, metadataOnly: false }),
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
    generatesSecrets: true,
    inherit: qdrOperator,
    plan: (resource, context) => plan(resource, images, context),
    report,
  });
}

function plan(resource: Interconnect, images: DefaultImages, context: Context): Outcome<Status> {
  // One reconcile plans several times, and what follows from the spec alone is the costly part.
  const { uid, generation } = resource.metadata;
  const ofSpec = <T>(what: string, make: () => T): T => context.memo([what, uid, generation].join(), make);
  const mesh = ofSpec('mesh', () => withDefaults(resource, images));
  const last = resource.status;
  const observed = observedStatus(mesh, last, context);
  const assigned = assignedTo(mesh, context);
  const family = assigned.ipv6 ? 'IPv6' : 'IPv4';
  const config = ofSpec(`${family} config`, () => routerConfig(mesh, assigned.ipv6));
  const refused = ofSpec(`${family} refusals`, () => refusals(mesh, config));
  // Without `children`, whatever runs stays as it is.
  if (refused.length > 0) return { problems: refused, status: observed, gauges: expiries(mesh, context) };

  const exposed = exposure(mesh, last, context);
  const tls = certificates(mesh, exposed.entrances, assigned.balancer, context);
  const users = logins(mesh, last, context);
  const volumes = volumesOf(mesh);

  // The routers are written after what their pods need, so that they start once: with every Secret in the digest, and
  // with the IP families that the Service is given.
  const front = service(mesh);
  const needed = [
    ...identity(mesh, storedWorkloads(mesh, context)),
    ...networkPolicy(mesh),
    ...headlessService(mesh),
    ...users.children,
    ...tls.secrets,
  ];
  const beside = [front, ...exposed.children, ...disruptionBudget(mesh), ...podMonitor(mesh)];
  const after = [...needed, ...(assigned.exists ? [] : [front]), ...taken(beside, context)];
  const routers = workload(mesh, podTemplate(mesh, config, volumes, context), after, context);
  const named = [...mountedSecrets(volumes), ...tlsSecrets(mesh)];
  const kept = [...formerSecrets(mesh, needed, context), ...sharedSecrets(resource, named, context)];

  const progress = workloadProblems(storedWorkload(mesh, context), context);
  const links = queryHealth(mesh, last, progress.length > 0, context);
  const login = unusableLogin(mesh, context);
  const warned = ofSpec(`${family} warnings ${login ?? ''}`, () => warnings(mesh, assigned.ipv6, login));
  return {
    children: [...needed, ...beside, ...tls.requests, ...routers.children, ...links.children, ...kept],
    problems: [
      ...users.problems,
      ...tls.problems,
      ...missingSecrets(mesh, volumes, context),
      ...exposed.entrances.flatMap(({ problems }) => problems),
      ...progress,
      ...links.problems,
    ],
    status: {
      ...observed,
      warnings: warned.length > 0 ? warned.map(({ message }) => message) : undefined,
      awaitedUsers: users.awaited,
      exposedBy: exposed.kind,
      dialledIPs: links.dialledIPs,
    },
    events: [
      ...warned.map((notice) => ({ ...notice, sent: last?.warnings?.includes(notice.message) })),
      ...routers.events,
      ...links.events,
    ],
    gauges: expiries(mesh, context),
  };
}
