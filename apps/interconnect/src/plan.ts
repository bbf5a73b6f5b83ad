import { workloadProblems, type Applied, type Context, type Outcome } from '@flotilla/runtime';
import { policy } from './access.ts';
import type { Interconnect, Status } from './api.ts';
import { certificateRefusals, certificates, tlsSecrets } from './certificates.ts';
import { headlessService, identity } from './discovery.ts';
import { exposure } from './exposure.ts';
import { networkPolicy } from './hardening.ts';
import { heldFront, heldNetwork, heldWorkloads, holdOf } from './held-routers.ts';
import { inheritedImage, withInherited } from './images.ts';
import { keptOpen, withKeptOpen } from './kept-open.ts';
import { linkChangeNotice, peerOutages, withFormerLink } from './link-change.ts';
import { links } from './links.ts';
import { withDefaults, type Cluster, type DefaultImages, type Mesh } from './mesh.ts';
import { taken } from './ownership.ts';
import { podMonitor } from './pod-monitor.ts';
import { podTemplate } from './pod-template.ts';
import { withStoredProbes } from './probes.ts';
import { queryHealth } from './query-mesh.ts';
import { refusals } from './refusals.ts';
import { routerConfig } from './router-config.ts';
import { routerLogin } from './router-login.ts';
import { logins } from './sasl.ts';
import { formerSecrets, summaryOf } from './secrets.ts';
import { assignedTo, service, type Assigned } from './service.ts';
import { sharedSecrets } from './shared-secrets.ts';
import { observedStatus } from './status.ts';
import { missingSecrets, mountedSecrets, volumesOf } from './volumes.ts';
import { warnings } from './warnings.ts';
import { disruptionBudget, storedWorkload, storedWorkloads, takesDefaultRequests, workload } from './workload.ts';

export function plan(
  resource: Interconnect,
  images: DefaultImages,
  cluster: Cluster,
  context: Context,
): Outcome<Status> {
  const { metadata, status: last } = resource;
  // One reconcile plans several times, and what follows from the spec alone is the costly part.
  const key = [metadata.uid, metadata.generation].join();
  const written = context.memo(`mesh ${key}`, () => withDefaults(resource, images, cluster));

  // What the stored routers bring with them: an image, and ports that may not be closed yet.
  const inherited = inheritedImage(written, last, context);
  const wanted = inherited
    ? {
        ...withDefaults(resource, withInherited(images, inherited, written, context), cluster),
        inheritedImage: inherited,
      }
    : written;
  const assigned = assignedTo(wanted, context);
  const memo = <T>(what: string, make: () => T): T => context.memo([what, key, assigned.ipv6, inherited].join(), make);
  const wantedConfig = memo('config', () => routerConfig(wanted, assigned.ipv6));
  const { open, safeDefaults } = keptOpen(wanted, wantedConfig, last, context);
  const mesh = open ? withKeptOpen(wanted, open) : wanted;
  const config = open ? routerConfig(mesh, assigned.ipv6) : wantedConfig;
  const ofSpec = <T>(what: string, make: () => T): T => (open ? make() : memo(what, make));

  const defaultRequests = takesDefaultRequests(mesh, last, context);
  const observed = (): Status => observedStatus(mesh, last, { safeDefaults, defaultRequests }, context);
  const status = {
    ...observed(),
    inheritedImage: inherited,
    keptOpen: open,
  };
  const faults = ofSpec('refusals', () => refusals(mesh, config));
  const refused = faults.length > 0 ? faults : certificateRefusals(mesh, context);
  // Without `children`, whatever runs stays as it is.
  if (refused.length > 0) return { problems: refused, status };

  const next = open ? mesh : withFormerLink(mesh, context);
  const nextConfig = next === mesh ? config : routerConfig(next, assigned.ipv6);
  const { onceStored, ...outcome } = planChildren(
    resource,
    { ...next, defaultRequests },
    { config: nextConfig, access: ofSpec('policy', () => policy(mesh)) },
    assigned,
    context,
  );
  const users = mesh.users === undefined ? undefined : summaryOf(mesh.users, context);
  const warned = ofSpec(['warnings', users?.unusableLogin, users?.keys].join(), () =>
    warnings(mesh, assigned.ipv6, users),
  );
  const messages = warned.length > 0 ? warned.map(({ message }) => message) : undefined;
  const whole = { ...status, ...outcome.status, warnings: messages };
  return {
    ...outcome,
    status: whole,
    onceStored: onceStored && (() => ({ ...onceStored(), status: { ...whole, ...observed() } })),
    events: [
      ...warned.map((notice) => ({ ...notice, sent: last?.warnings?.includes(notice.message) })),
      ...(outcome.events ?? []),
    ],
  };
}

function planChildren(
  resource: Interconnect,
  mesh: Mesh,
  { config, access }: { readonly config: string; readonly access: readonly Applied[] },
  assigned: Assigned,
  context: Context,
): Outcome<Status> {
  const last = resource.status;
  const exposed = exposure(mesh, last, context);
  const tls = certificates(mesh, exposed.entrances, assigned.balancer, context);
  const users = logins(mesh, last, context);
  const mounted = [...users.children, ...routerLogin(mesh, context), ...access, ...tls.secrets];
  const account = identity(mesh, storedWorkloads(mesh, context));
  const volumes = volumesOf(mesh);
  const template = podTemplate(mesh, config, volumes, context);
  const hold = holdOf(mesh, template, [...mounted, ...tls.requests], last, context);

  // The routers are written after what their pods need, so that they start once: with every Secret in the digest, and
  // with the IP families that the Service is given.
  const front = service(mesh);
  const network = hold ? heldNetwork(mesh, hold, context) : [...networkPolicy(mesh), ...headlessService(mesh)];
  const needed = [...account, ...network, ...mounted];
  const entrances = hold ? heldFront(front, exposed, hold, context) : [front, ...exposed.children];
  const beside = [...entrances, ...disruptionBudget(mesh), ...podMonitor(mesh)];
  const after = [...needed, ...(assigned.exists ? [] : [front]), ...taken(beside, context)];
  const stored = storedWorkload(mesh, context);
  const routers = hold
    ? { children: heldWorkloads(mesh, template, hold, context), events: [] }
    : workload(mesh, template, { after, tolerates: withStoredProbes(mesh, template, stored) }, context);
  const named = [...mountedSecrets(volumes), ...tlsSecrets(mesh)];
  const kept = [...formerSecrets(resource, mesh, mounted, context), ...sharedSecrets(resource, mesh, named, context)];

  const progress = workloadProblems(stored, context);
  const query = queryHealth(mesh, last, progress.length > 0, context);
  const isAtRest =
    !hold && progress.length + query.problems.length === 0 && storedWorkloads(mesh, context).length === 1;
  const linking = links(mesh, last, isAtRest, context);
  const notice = hold ? { events: [], linkCas: last?.linkCas } : linkChangeNotice(mesh, last, context);
  const unlinked = [...query.problems, ...linking.problems];
  const problems = [
    ...users.problems,
    ...tls.problems,
    ...missingSecrets(mesh, volumes, context),
    ...exposed.entrances.flatMap(({ problems }) => problems),
  ];
  const isNew = !last?.workload && !hold && storedWorkloads(mesh, context).length === 0;
  return {
    children: [
      ...needed,
      ...beside,
      ...tls.requests,
      ...routers.children,
      ...query.children,
      ...linking.children,
      ...kept,
    ],
    problems: [...problems, ...progress, ...unlinked],
    // A new mesh's first workload is made from all the rest, and so changes none of it.
    onceStored: isNew
      ? () => ({
          problems: [...problems, ...workloadProblems(storedWorkload(mesh, context), context), ...unlinked],
        })
      : undefined,
    status: {
      ...users.status,
      routersHeld: hold && true,
      exposedBy: exposed.kind,
      dialledIPs: query.dialledIPs,
      replacedRouter: linking.replacedRouter,
      linkCas: notice.linkCas,
    },
    conditions: { Linked: linking.linked },
    events: [...routers.events, ...notice.events, ...peerOutages(mesh, context), ...query.events, ...linking.events],
  };
}
