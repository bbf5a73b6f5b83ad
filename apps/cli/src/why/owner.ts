// From a child or a pod to the resource that it belongs to.
import { defineKind, groupOf, hasLabels, type KindInfo, type Obj } from '@flotilla/kube-client';
import { DaemonSet, Deployment, Pod, Secret, StatefulSet } from '@flotilla/kube-client/kinds';
import { controllerOf, markOn } from '@flotilla/owner-refs';
import { nameOf, UsageError } from '@flotilla/runtime/internal';
import { HIDDEN, visible, type Cluster, type Found } from '../cluster/cluster.ts';
import { isSpellingOf, KINDS, type FleetKind } from '../operators.ts';
import { warn } from '../output/terminal.ts';
import { defaultSetupOf } from '../settings.ts';
import { adviceOnIssuance, CertificateRequest, Issuances } from './cert-manager.ts';
import { isWorkload } from './workloads.ts';

const ReplicaSet = defineKind({ apiVersion: 'apps/v1', kind: 'ReplicaSet', plural: 'replicasets', namespaced: true });

/** Owner references may form a ring. */
const MAX_STEPS = 8;

const SHORT_NAMES: Partial<Record<string, string[]>> = {
  Certificate: ['cert', 'certs'],
  CertificateRequest: ['cr', 'crs'],
  ConfigMap: ['cm'],
  DaemonSet: ['ds'],
  Deployment: ['deploy'],
  HorizontalPodAutoscaler: ['hpa'],
  Ingress: ['ing'],
  Namespace: ['ns'],
  NetworkPolicy: ['netpol'],
  PersistentVolumeClaim: ['pvc'],
  Pod: ['po'],
  PodDisruptionBudget: ['pdb'],
  PodMonitor: ['pmon'],
  ReplicaSet: ['rs'],
  Service: ['svc'],
  ServiceAccount: ['sa'],
  ServiceMonitor: ['smon'],
  StatefulSet: ['sts'],
};

export interface Child {
  /** The versions of one kind. */
  readonly kinds: readonly [KindInfo, ...KindInfo[]];
  readonly name: string;
}

/** The kinds that the operators make, and those that others make of them. */
function childKinds(): KindInfo[] {
  const controllers = KINDS.flatMap(({ operator }) => defaultSetupOf(operator).controllers);
  const uses = controllers.flatMap(({ declaration }) => declaration.uses);
  const made = uses.filter(({ access }) => access === 'own' || access === 'create').map(({ kind }) => kind);
  return [Pod, ReplicaSet, CertificateRequest, ...made];
}

/** Reads `KIND/NAME` or `KIND NAME`. Undefined if the kind is one of the five, or if none is given. */
export function parseChild(args: readonly string[]): Child | undefined {
  const [text, name, ...more] = args.flatMap((arg) => arg.split('/'));
  if (text === undefined || KINDS.some(({ api }) => isSpellingOf(api, api.definition.shortNames ?? [], text)))
    return undefined;
  const [kind, ...versions] = childKinds().filter((one) => isSpellingOf(one, SHORT_NAMES[one.kind] ?? [], text));
  if (!kind) {
    const ours = KINDS.map(({ api }) => api.kind.toLowerCase()).join(', ');
    throw new UsageError(
      `"${text}" is not one of the kinds ${ours}, nor a kind of their children, such as deployment or pod`,
    );
  }
  if (!name || more.length > 0) throw new UsageError('name one resource, child or pod, as KIND/NAME');
  return { kinds: [kind, ...versions], name };
}

/** Says on standard error which resource it is. Throws if the child belongs to none. */
export async function resourceBehind(cluster: Cluster, { kinds, name }: Child): Promise<Found> {
  const served = await Promise.all(kinds.map((one) => cluster.serves(one)));
  const kind = kinds[served.indexOf(true)];
  if (!kind) throw new Error(`the cluster does not serve the kind ${kinds[0].kind}`);
  const objects = await cluster.named(kind, name);
  if (objects.length > 1) throw new UsageError(`name one of ${objects.slice(0, 10).map(nameOf).join(', ')}, with -n`);

  const [object] = objects;
  const place = { name, namespace: object ? object.metadata.namespace : cluster.queryOf(kind).namespace };
  const title = nameOf({ kind: kind.kind, metadata: place });
  const issuances = new Issuances(cluster);
  const isSecret = kind.kind === Secret.kind && place.namespace !== undefined;
  // A Secret that cert-manager issues has no owner, and may not exist yet.
  const found =
    (await ownerOf(cluster, object)) ??
    (isSecret ? await ownerOf(cluster, await issuances.certificateOf(place)) : undefined);
  if (found) {
    warn([`${title} belongs to ${nameOf(found.resource)}.`]);
    return found;
  }
  if (isSecret) warn(adviceOnIssuance(name, (await issuances.of(place, !object)) ?? []));
  warn(cluster.unseenNotes);
  if (!object) throw new Error(cluster.absenceOf(kind, name));
  const controller = controllerOf(object);
  const doubt = cluster.unseen.length > 0 ? ', as far as you may see' : '';
  const other = controller ? `; ${controller.kind} ${controller.name} controls it` : '';
  throw new Error(`${title} belongs to no resource of the five operators${doubt}${other}`);
}

async function ownerOf(cluster: Cluster, start: Obj | undefined): Promise<Found | undefined> {
  let object = start;
  for (let step = 0; object && step < MAX_STEPS; step++) {
    const controller = controllerOf(object);
    const mark = markOn(object);
    if (!controller && mark !== undefined) return marked(cluster, object, mark);
    const isIt = ({ apiVersion, kind }: KindInfo): boolean =>
      kind === controller?.kind && groupOf(apiVersion) === groupOf(controller.apiVersion);
    const { namespace } = object.metadata;
    const ours = KINDS.find(({ api }) => isIt(api));
    if (controller && ours) return resourceOf(cluster, object, ours, controller.name, namespace);
    const kind = childKinds().find(isIt);
    if (controller && !kind) return undefined;
    const parent = controller && kind && (await cluster.get({ kind, name: controller.name, namespace }));
    object = parent && parent !== HIDDEN ? parent : await workloadOf(cluster, object);
  }
  return undefined;
}

/** The annotation names a resource, or else a shared controller. */
function marked(cluster: Cluster, object: Obj, mark: string): Promise<Found> | undefined {
  const [kind, ...place] = mark.split('/');
  const [name, namespace] = place.reverse();
  const ours = KINDS.find(({ api }) => api.kind === kind);
  if (ours && name !== undefined) return resourceOf(cluster, object, ours, name, namespace);
  const keeper = KINDS.find(({ operator }) => defaultSetupOf(operator).controllers.some((one) => one.name === mark));
  if (!keeper) return undefined;
  const { api, operator } = keeper;
  throw new Error(
    `${nameOf(object)} belongs to no one resource: the ${operator.name} operator keeps it for all. List them: flotilla status ${api.plural} -A`,
  );
}

async function resourceOf(
  cluster: Cluster,
  child: Obj,
  { api, operator }: FleetKind,
  name: string,
  home: string | undefined,
): Promise<Found> {
  const place = { name, namespace: api.namespaced ? home : undefined };
  const resource = await cluster.get({ kind: api, ...place });
  if (resource && resource !== HIDDEN) return { api, operator, resource };
  const owner = nameOf({ kind: api.kind, metadata: place });
  throw new Error(`${nameOf(child)} belongs to ${owner}, which ${resource ? 'you may not read' : 'no longer exists'}`);
}

/** By its selector, for a pod whose controller is gone or may not be read. */
async function workloadOf(cluster: Cluster, pod: Obj): Promise<Obj | undefined> {
  if (!Pod.is(pod)) return undefined;
  const { namespace } = pod.metadata;
  const lists = await Promise.all(
    [Deployment, StatefulSet, DaemonSet].map((kind) => cluster.list({ kind, namespace })),
  );
  return lists
    .flatMap(visible)
    .filter(isWorkload)
    .find(({ spec }) => spec?.selector.matchLabels && hasLabels(pod, spec.selector.matchLabels));
}
