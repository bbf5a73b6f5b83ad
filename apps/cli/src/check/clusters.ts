// Groups the resources of a repository by the cluster that they go to, each group with the other objects that it may see.
import { groupOf } from '@flotilla/kube-client';
import { OPERATORS } from '../operators.ts';
import { CRD } from '../repository/contents.ts';
import type { Entry } from '../repository/repository.ts';
import { isWithin } from '../repository/source-file.ts';
import { isDeploymentOf, settingsOf, setupOf } from '../settings.ts';
import { areOtherClusters, areOtherOverlays, clusterFolder, nearness } from './folders.ts';
import { partingFolders, placeOf, withParents } from './folders.ts';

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
}

/** `kustomized` has the folders of the head's outermost kustomizations. */
export function clustersOf(head: readonly Entry[], base: readonly Entry[], kustomized: readonly string[]): Cluster[] {
  const folders = new Set([head, base].flatMap(foldersIn));
  const known = new Map<string, string>();
  const folderOf = (entry: Entry): string => {
    const place = placeOf(entry);
    if (!known.has(place)) known.set(place, withParents(place).find((one) => folders.has(one)) ?? '');
    return known.get(place) ?? '';
  };
  const after = Map.groupBy(head.filter(isResource), folderOf);
  const standing = new Set([...kustomized, ...partingFolders(head.filter(isResource))]);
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
          const isElsewhere = isRival || areOtherClusters(folder, place) || areOtherOverlays(folder, place);
          return isElsewhere ? [] : [{ entry, folder: its, nearness: nearness(folder, place) }];
        });
      const nearestFirst = candidates.sort((a, b) => Number(a.nearness < b.nearness) - Number(b.nearness < a.nearness));
      return { resources: own, others: Map.groupBy(nearestFirst, ({ entry }) => entry.name) };
    };
    return { folder, head: sideOf(after.get(folder), headIndex), base: sideOf(before.get(folder), baseIndex) };
  });
}

const isResource = (entry: Entry): boolean => entry.isResource;

function foldersIn(entries: readonly Entry[]): string[] {
  const resources = entries.filter(isResource);
  return [
    ...entries.filter(({ isBuilt }) => isBuilt).map(({ source }) => source.folder),
    ...[...new Set(resources.map(placeOf))].flatMap((place) => clusterFolder(place)?.folder ?? []),
    ...partingFolders(entries.filter((entry) => entry.isResource || ['Secret', 'ConfigMap'].includes(entry.kind))),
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

const FAR_READERS = new Set(
  OPERATORS.filter((operator) =>
    setupOf(settingsOf(operator)).controllers.some(({ declaration }) =>
      declaration.uses.some(({ only }) => only?.namespace),
    ),
  ).flatMap(({ apis }) => apis.map(({ kind }) => kind)),
);
const readsOtherNamespaces = ({ kind, namespace }: Entry): boolean => namespace === undefined || FAR_READERS.has(kind);

const CRDS = new Map(
  OPERATORS.flatMap(({ apis }) => apis).map((api) => [
    api.kind,
    `${CRD.kind} ${api.plural}.${groupOf(api.apiVersion)}`,
  ]),
);

/** The objects that take a resource with them when they are deleted. */
export const containersOf = ({ kind, namespace }: Entry): string[] =>
  [namespace === undefined ? undefined : `Namespace ${namespace}`, CRDS.get(kind)].filter((name) => name !== undefined);

/** Whether it has left a place that had it, and has not come to a new one. */
export function isRemoved(name: string, { head, base }: Cluster): boolean {
  const [before, after] = [base.others.get(name) ?? [], head.others.get(name) ?? []];
  const isNew = ({ entry }: Candidate): boolean => !before.some((one) => one.entry.source.key === entry.source.key);
  const isLeft = ({ folder, nearness }: Candidate): boolean =>
    nearness === before[0]?.nearness && !after.some((one) => one.folder === folder);
  return before.some(isLeft) && !after.some(isNew);
}
