// Which folders stand for different clusters. Nothing in a manifest says so, so it goes by names and by what repeats.
import type { Entry } from '../repository/repository.ts';
import { folderOf, isWithin } from '../repository/source-file.ts';

const CLUSTER = /(?:^|\/)(?:clusters?|envs?|environments?)\/([^/]+)/gi;
const OVERLAY = /^(.*\/)?overlays\/([^/]+)/;
const SHARED = /^(_.*|base|bases|common|shared|all|default|components|templates?)$/i;

/** Each Policy or Template counts as a folder of its own, as each may go to other clusters. */
export const placeOf = ({ source, wrapper }: Entry): string =>
  [source.folder, wrapper?.replaceAll('/', ' ')].filter(Boolean).join('/');

/** Such as `clusters/prod`, for anything in it. */
export function clusterFolder(place: string): { folder: string; name: string } | undefined {
  const last = [...place.matchAll(CLUSTER)].findLast(([, name = '']) => !SHARED.test(name));
  return last && { folder: place.slice(0, last.index + last[0].length), name: last[1] ?? '' };
}

export function areOtherClusters(a: string, b: string): boolean {
  const [one, other] = [clusterFolder(a), clusterFolder(b)];
  return one !== undefined && other !== undefined && one.name !== other.name;
}

export function areOtherOverlays(a: string, b: string): boolean {
  const [one, other] = [a, b].map((place) => OVERLAY.exec(place)).filter((match) => !SHARED.test(match?.[2] ?? ''));
  return Boolean(one && other && one[1] === other[1] && one[2] !== other[2]);
}

/**
 * The folders at which the copies of one object part ways. Plain files in a folder and in its subfolder do not: whatever
 * applies the one applies the other too.
 */
export function partingFolders(entries: readonly Entry[]): string[] {
  return [...Map.groupBy(entries, ({ name }) => name).values()].flatMap((copies) => {
    if (copies.length < 2) return [];
    const places = [...new Set(copies.map(placeOf))];
    const plain = new Set(copies.filter(({ isBuilt, wrapper }) => !isBuilt && !wrapper).map(placeOf));
    const below = Map.groupBy(places.flatMap(withParents), String);
    return places.flatMap((place) => {
      const way = withParents(place);
      const isApplied = plain.has(place) && way.slice(1).some((parent) => plain.has(parent));
      return isApplied ? [] : (way.findLast((folder) => below.get(folder)?.length === 1) ?? []);
    });
  });
}

/** Itself first, and the top last. */
export const withParents = (folder: string): string[] =>
  folder === '' ? [''] : [folder, ...withParents(folderOf(folder))];

/** How likely it is that what lies at `place` goes to the same cluster as `folder`: `apps/prod` and `secrets/prod` do. */
export function nearness(folder: string, place: string): number {
  const shared = new Set(folder.split('/')).intersection(new Set(place.split('/'))).size;
  return shared + (isWithin(folder, place) ? 0.5 : 0);
}
