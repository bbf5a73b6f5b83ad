// Which folders stand for different clusters. Nothing in a manifest says so, so it goes by names and by what repeats.
import type { Entry } from '../repository/repository.ts';
import { isWithin, withParents } from '../repository/source-file.ts';

const CLUSTER = /(?<=^|\/)(clusters|envs|environments|overlays)\/([^/]+)/gi;
const SHARED = /^(_.*|base|bases|common|shared|all|default|components|templates?)$/i;

/** Each Policy or Template counts as a folder of its own, as each may go to other clusters. */
export const placeOf = ({ source, wrapper }: Entry): string =>
  [source.folder, wrapper && `(${wrapper.replaceAll('/', ' ')})`].filter(Boolean).join('/');

/** Outermost first, such as `clusters/east`. Overlays are compared only with those beside them. */
function clustersIn(place: string): { folder: string; family: string; name: string }[] {
  return [...place.matchAll(CLUSTER)].flatMap(({ 0: match, 1: word = '', 2: name = '', index }) => {
    const family = word === 'overlays' ? place.slice(0, index) + word : word;
    return SHARED.test(name) ? [] : { folder: place.slice(0, index + match.length), family, name };
  });
}

export const clusterFolder = (place: string): { folder: string; name: string } | undefined => clustersIn(place).at(-1);

export const areOtherClusters = (a: string, b: string): boolean =>
  clustersIn(a).some((one) => clustersIn(b).some(({ family, name }) => family === one.family && name !== one.name));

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

/** How likely it is that what lies at `place` goes to the same cluster as `folder`: `apps/prod` and `secrets/prod` do. */
export function nearness(folder: string, place: string): number {
  const shared = new Set(folder.split('/')).intersection(new Set(place.split('/'))).size;
  return shared + (isWithin(folder, place) ? 0.5 : 0);
}
