// What goes into a backup. It follows from the operators' declarations, their plans, and the runtime's notes.
import { refOf, type KindInfo } from '@flotilla/kube-client';
import { markOn, Owner } from '@flotilla/owner-refs';
import { controllerOf, OWNER, type Controller, type Obj, type Stored } from '@flotilla/runtime';
import { isIrreplaceable, nameOf, type Setup } from '@flotilla/runtime/internal';
import { Secret } from '@flotilla/runtime/kinds';
import { HIDDEN, type Cluster, type Found } from '../cluster/cluster.ts';
import { serviceOf } from '../cluster/installations.ts';
import { OPERATORS } from '../operators.ts';
import { progress } from '../output/terminal.ts';
import { defaultSetupOf, settingsOf, setupOf, type Settings } from '../settings.ts';
import { controllerFor, DATA_KINDS, inBatches, isOfKind, mainKindOf, RESOURCE_KINDS } from './common.ts';
import { isHalfRestored, manifestOf, notedSecrets } from './manifest.ts';
import { Rehearsal, type Needs } from './rehearsal.ts';

export interface Contents {
  readonly objects: readonly Stored[];
  /** Secrets among them that others made, in the place of ones that an operator would generate. */
  readonly supplied: readonly string[];
  /** The inputs that are left out, each with the resources that read it. */
  readonly inputs: ReadonlyMap<string, readonly string[]>;
  readonly notes: readonly string[];
  /** What the cluster itself lacks, and an earlier backup may have. */
  readonly gaps: readonly string[];
}

interface Member extends Needs {
  readonly resource: Stored;
  readonly controller: Controller;
  readonly setup: Setup;
}

/** Throws if it cannot read something that a restore needs. */
export async function contentsOf(cluster: Cluster): Promise<Contents> {
  // Resources first: a Secret is stored before the note that lists it.
  const namespaced = await resourcesOf(cluster, ({ namespaced }) => namespaced);
  const data = (await Promise.all(DATA_KINDS.map((kind) => listAll(cluster, kind, true)))).flat();
  // The backup of one namespace has a cluster-scoped resource only if that has children there.
  const isInScope = ({ kind }: KindInfo): boolean =>
    cluster.namespace === undefined || data.some((object) => ownerMark(object)?.startsWith(`${kind}/`));
  const all = [...namespaced, ...(await resourcesOf(cluster, (kind) => !kind.namespaced && isInScope(kind)))];
  const [leaving, found] = [all.filter(isDeleted), all.filter((one) => !isDeleted(one))];
  const mains = found.filter(({ resource }) => mainKindOf(resource));
  const unfinished = mains.filter(({ resource }) => isHalfRestored(resource));
  const members = await rehearse(
    cluster,
    mains.filter((one) => !unfinished.includes(one)),
  );

  const stored = new Map(data.map((object) => [nameOf(object), object]));
  const kept = irreplaceable(stored, members);
  const bodies = await inBatches(kept, (object) => bodyOf(cluster, object));
  const held = new Set(kept.map(nameOf));
  const reads = members.flatMap(({ resource, inputs }) =>
    [...new Set(inputs.map(nameOf)).difference(held)].map((input) => ({ input, reader: nameOf(resource) })),
  );
  const byInput = Map.groupBy(reads, ({ input }) => input);
  const companions: Stored[] = found.map(({ resource }) => resource).filter((resource) => !mainKindOf(resource));
  return {
    objects: [
      ...bodies.map((body) => manifestOf(body)),
      ...companions.map((resource) => manifestOf(resource, resource.status)),
      ...members.map(({ resource, records }) => manifestOf(resource, records)),
    ],
    supplied: kept.filter((object) => !controllerOf(object) && !object.metadata.annotations?.[OWNER]).map(nameOf),
    inputs: new Map(Array.from(byInput, ([input, readers]) => [input, readers.map(({ reader }) => reader)])),
    notes: [
      ...leaving.map(({ resource }) => `${nameOf(resource)} is being deleted, and is left out.`),
      ...members.flatMap(({ resource, stopped }) =>
        stopped
          ? `${nameOf(resource)} is saved with no record from its status, and may have more inputs, as its plan stops early: ${stopped}`
          : [],
      ),
    ],
    gaps: [
      ...unfinished.map(({ resource }) => `The restore of ${nameOf(resource)} did not finish, so it is left out.`),
      ...members.flatMap(({ resource }) => {
        const missing = notedSecrets(resource)
          .map(nameOf)
          .filter((name) => !stored.has(name));
        return missing.length > 0 ? `${nameOf(resource)} lacks its ${missing.join(', ')}.` : [];
      }),
    ],
  };
}

const isDeleted = ({ resource }: Found): boolean => resource.metadata.deletionTimestamp !== undefined;

async function listAll(cluster: Cluster, kind: KindInfo, metadataOnly = false): Promise<Obj[]> {
  const query = { ...cluster.queryOf(kind), metadataOnly };
  // Asked first, since the server also forbids a list of a kind that it does not have.
  const objects = (await cluster.serves(kind)) ? await cluster.list(query) : [];
  if (objects !== HIDDEN) return objects;
  throw new Error(
    `you may not list ${kind.plural} in ${query.namespace ?? 'the cluster'}, so a backup would be partial`,
  );
}

async function resourcesOf(cluster: Cluster, accepts: (kind: KindInfo) => boolean): Promise<Found[]> {
  const lists = RESOURCE_KINDS.filter(({ api }) => accepts(api)).map(async (kind) =>
    (await listAll(cluster, kind.api)).map((resource) => ({ ...kind, resource })),
  );
  return (await Promise.all(lists)).flat();
}

/** As the owner annotation would name the object's owner. */
function ownerMark(object: Obj): string | undefined {
  const controller = controllerOf(object);
  if (!controller) return markOn(object);
  const isGlobal = RESOURCE_KINDS.some(({ api }) => !api.namespaced && isOfKind(controller, api));
  return [controller.kind, ...(isGlobal ? [] : [object.metadata.namespace]), controller.name].join('/');
}

async function rehearse(cluster: Cluster, found: readonly Found[]): Promise<Member[]> {
  const service = await serviceOf(cluster, found);
  const defaults = new Map(OPERATORS.map((operator) => [operator, settingsOf(operator)]));
  const settingsFor = (one: Found): Settings | undefined => service(one).settings ?? defaults.get(one.operator);
  const members: Member[] = [];
  for (const [settings, group] of Map.groupBy(found, settingsFor)) {
    if (!settings) continue;
    const setup = setupOf(settings);
    const rehearsal = new Rehearsal(cluster, setup, group[0]?.api.namespaced ? cluster.namespace : undefined);
    try {
      for (const { resource } of group) {
        progress(`Reading resources: ${members.length} of ${found.length}`);
        const controller = controllerFor(setup, resource);
        if (!controller)
          throw new Error(`the ${settings.operator.name} operator has no controller of ${resource.kind}`);
        members.push({ resource, controller, setup, ...(await rehearsal.needsOf(controller, resource)) });
      }
    } finally {
      rehearsal.stop();
    }
  }
  return members;
}

/** Of these Secrets and ConfigMaps, by their metadata. */
function irreplaceable(stored: ReadonlyMap<string, Obj>, members: readonly Member[]): Obj[] {
  const awaited = new Set(members.flatMap((member) => awaitedSecrets(member, stored)));
  const owners = new Map(
    members.map((member) => {
      const owner = new Owner(member.resource, member.controller.declaration);
      return [owner.mark, { ...member, owner }];
    }),
  );
  const generators = OPERATORS.flatMap((operator) => defaultSetupOf(operator).controllers).filter(
    ({ generatesSecrets }) => generatesSecrets,
  );
  return [...stored.values()].filter((object) => {
    if (awaited.has(object)) return true;
    const mark = ownerMark(object) ?? '';
    const { owner, resource, controller, setup } = owners.get(mark) ?? {};
    const isOurs = owner?.relationTo(object) === 'ours';
    // A plan may keep its records in any of its ConfigMaps.
    if (!Secret.is(object)) return isOurs;
    // Any other Secret of a resource's is a copy of an input.
    if (isOurs && resource && setup && controller?.generatesSecrets && isIrreplaceable(object, resource, setup.manager))
      return true;
    // A key that has outlived its resource, or that the original made, may be one that servers still trust.
    return (
      !controllerOf(object) &&
      generators.some(({ api, declaration }) => mark.startsWith(`${api?.kind}/`) || declaration.keeps?.(object))
    );
  });
}

/** One that a controller unknown to the operator keeps, as that of Sealed Secrets does, is left to it. */
function awaitedSecrets({ resource, controller, generated }: Member, stored: ReadonlyMap<string, Obj>): Obj[] {
  const kinds = [resource.kind, ...controller.declaration.uses.map(({ kind }) => kind.kind)];
  return [...notedSecrets(resource), ...generated]
    .flatMap((secret) => stored.get(nameOf(secret)) ?? [])
    .filter((secret) => kinds.includes(controllerOf(secret)?.kind ?? resource.kind));
}

async function bodyOf(cluster: Cluster, object: Obj): Promise<Obj> {
  const kind = DATA_KINDS.find((one) => isOfKind(object, one));
  const body = kind && (await cluster.get(refOf(kind, object)));
  if (body === HIDDEN) throw new Error(`you may not read ${nameOf(object)}, so a backup would be partial`);
  if (!body) throw new Error(`${nameOf(object)} was deleted during the backup: try again`);
  return body;
}
