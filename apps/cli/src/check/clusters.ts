// Groups the resources of a repository by the cluster that they go to, each group with the other objects that it may see.
import { OPERATORS } from '../operators.ts';
import { CONFIG_KINDS } from '../repository/inputs.ts';
import type { Entry } from '../repository/repository.ts';
import { isWithin, withParents } from '../repository/source-file.ts';
import { defaultSetupOf, isDeploymentOf } from '../settings.ts';
import { areOtherClusters, clusterFolder, nearness } from './folders.ts';
import { partingFolders, placeOf } from './folders.ts';

export interface Candidate {
  readonly entry: Entry;
  /** That of its own group. */
  readonly folder: string;
  readonly nearness: number;
}

/** A cluster, before or after the change. */
export interface Side {
  /** A name is here twice only by mistake. */
  readonly resources: readonly Entry[];
  /** By name, the nearest first. */
  readonly others: ReadonlyMap<string, readonly Candidate[]>;
}

export interface Cluster {
  readonly folder: string;
  readonly head: Side;
  readonly base: Side;
  /** The folders that something goes on applying, and so prunes. */
  readonly standing: ReadonlySet<string>;
}

/** The folders that the head builds, and those that it tells Flux or Argo CD to apply. */
interface Applied {
  readonly kustomized: readonly string[];
  readonly named: readonly string[];
}

export function clustersOf(head: readonly Entry[], base: readonly Entry[], { kustomized, named }: Applied): Cluster[] {
  const applied = [...kustomized, ...named];
  const folders = new Set([...applied, ...[head, base].flatMap((side) => foldersIn(side, kustomized))]);
  const known = new Map<string, string>();
  const folderOf = (entry: Entry): string => {
    const place = placeOf(entry);
    if (!known.has(place)) known.set(place, withParents(place).find((one) => folders.has(one)) ?? '');
    return known.get(place) ?? '';
  };
  const after = Map.groupBy(head.filter(isResource), folderOf);
  const standing = new Set([...applied, ...partingFolders(head.filter(isResource))]);
  const before = afterMoves(Map.groupBy(base.filter(isResource), folderOf), after, standing);

  const homes = new Map<string, Set<string>>();
  for (const [folder, resources] of [...before, ...after])
    for (const { name } of resources) homes.set(name, (homes.get(name) ?? new Set<string>()).add(folder));
  const [headIndex, baseIndex] = [byNamespace(head), byNamespace(base)];
  const operators = [...head, ...base].filter(isOperator);

  return [...new Set([...after.keys(), ...before.keys()])].map((folder) => {
    const resources = [...(after.get(folder) ?? []), ...(before.get(folder) ?? [])];
    const rivals = new Set(resources.flatMap(({ name }) => [...(homes.get(name) ?? [])]));
    const namespaces = resources.some(readsOtherNamespaces)
      ? undefined
      : new Set([undefined, ...[...operators, ...resources].map(({ namespace }) => namespace)]);
    const sideOf = (own: readonly Entry[] = [], index: ReturnType<typeof byNamespace>): Side => {
      // What has moved here still saw the objects beside it.
      const here = new Set([folder, ...own.map(folderOf)]);
      const candidates = [...(namespaces ?? index.keys())]
        .flatMap((namespace) => index.get(namespace) ?? [])
        .flatMap((entry): Candidate[] => {
          const [its, place] = [folderOf(entry), placeOf(entry)];
          if (here.has(its)) return [{ entry, folder: its, nearness: Infinity }];
          const isRival = rivals.has(its) && !isWithin(folder, its);
          const isElsewhere = isRival || areOtherClusters(folder, place);
          return isElsewhere ? [] : [{ entry, folder: its, nearness: nearness(folder, place) }];
        });
      const nearestFirst = candidates.sort((a, b) => Number(a.nearness < b.nearness) - Number(b.nearness < a.nearness));
      return { resources: own, others: Map.groupBy(nearestFirst, ({ entry }) => entry.name) };
    };
    return {
      folder,
      standing,
      head: sideOf(after.get(folder), headIndex),
      base: sideOf(before.get(folder), baseIndex),
    };
  });
}

const isResource = (entry: Entry): boolean => entry.isResource;

function foldersIn(entries: readonly Entry[], kustomized: readonly string[]): string[] {
  const resources = entries.filter(isResource);
  const built = new Set([
    ...kustomized,
    ...entries.filter(({ isBuilt }) => isBuilt).map(({ source }) => source.folder),
  ]);
  // A plain subfolder is no part of the kustomization above it.
  const below = resources.flatMap(({ source, isBuilt }) => {
    const way = withParents(source.folder);
    return (isBuilt ? undefined : way[way.findIndex((folder) => built.has(folder)) - 1]) ?? [];
  });
  return [
    ...built,
    ...below,
    ...[...new Set(resources.map(placeOf))].flatMap((place) => clusterFolder(place)?.folder ?? []),
    ...partingFolders(entries.filter((entry) => entry.isResource || CONFIG_KINDS.includes(entry.kind))),
  ];
}

/**
 * Puts each of the base's resources where the head has moved it. To leave a folder that is `standing`, or one cluster's
 * for another's, is no move: whatever applies the former prunes it.
 */
function afterMoves(
  before: ReadonlyMap<string, readonly Entry[]>,
  after: ReadonlyMap<string, readonly Entry[]>,
  standing: ReadonlySet<string>,
): Map<string, Entry[]> {
  const placed = (side: typeof before): { folder: string; entry: Entry; id: string }[] =>
    [...side].flatMap(([folder, all]) => all.map((entry) => ({ folder, entry, id: `${entry.name} ${folder}` })));
  const [old, next] = [placed(before), placed(after)];
  const [oldIds, nextIds] = [new Set(old.map(({ id }) => id)), new Set(next.map(({ id }) => id))];
  const arrivals = Map.groupBy(
    next.filter(({ id }) => !oldIds.has(id)),
    ({ entry }) => entry.name,
  );
  const moved = new Map<string, Entry[]>();
  for (const { folder, entry, id } of old) {
    const waiting = nextIds.has(id) || standing.has(folder) ? [] : (arrivals.get(entry.name) ?? []);
    const index = waiting.findIndex((arrival) => !areOtherClusters(folder, arrival.folder));
    const home = index < 0 ? folder : (waiting.splice(index, 1)[0]?.folder ?? folder);
    if (!moved.has(home)) moved.set(home, []);
    moved.get(home)?.push(entry);
  }
  return moved;
}

/** A Namespace counts as being in itself. */
const byNamespace = (entries: readonly Entry[]): Map<string | undefined, Entry[]> =>
  Map.groupBy(
    entries.filter((entry) => !entry.isResource),
    ({ kind, name, namespace }) => (kind === 'Namespace' ? name.slice('Namespace '.length) : namespace),
  );

const isOperator = ({ object }: Entry): boolean =>
  object !== undefined && OPERATORS.some((operator) => isDeploymentOf(operator, object));

function readsOtherNamespaces({ kind, namespace }: Entry): boolean {
  const operator = OPERATORS.find(({ apis }) => apis.some((api) => api.kind === kind));
  const controllers = operator ? defaultSetupOf(operator).controllers : [];
  return (
    namespace === undefined ||
    controllers.some(({ declaration }) => declaration.uses.some(({ only }) => only?.namespace))
  );
}
