// What one operator makes of one cluster. A simulation is slow, so only the resources that need one get it.
import { isDeepStrictEqual } from 'node:util';
import type { Obj } from '@flotilla/kube-client';
import { asGiven, isResource, nameOf, soundResources } from '@flotilla/runtime/internal';
import type { Difference, Footprint, PreviewResult, Setup } from '@flotilla/runtime/internal';
import { progress } from '../output/terminal.ts';
import { Dependencies } from './dependencies.ts';
import { differencesBetween, forecastOf, offline } from './forecast.ts';

export interface State {
  /** The same object on both sides, unless the operator's settings change. */
  readonly setup: Setup;
  /** By `nameOf`, those of the kinds that the operator uses. */
  readonly objects: ReadonlyMap<string, Obj>;
}

export interface Outcome {
  /** Of the head. A resource that has none has nothing to report. */
  readonly results: readonly PreviewResult[];
  readonly differences: readonly Difference[];
  readonly footprints: readonly Footprint[];
}

export async function outcomeOf(
  head: State,
  base: State | undefined,
  apiVersions: readonly string[],
): Promise<Outcome> {
  const { setup } = head;
  const sides = base ? [head, base] : [head];
  const resources = new Set(sides.flatMap(resourcesIn));
  const changed = base ? changesBetween(base, head) : [];
  // A shared controller reads every resource.
  const isAllAffected =
    base && (base.setup !== setup || (changed.length > 0 && setup.controllers.some(({ api }) => !api)));
  const edited = isAllAffected ? resources : resources.intersection(new Set(changed));
  const untouched = resources.difference(edited);

  const dependencies = new Dependencies();
  const footprints: Footprint[] = [];
  const results = new Map<string, PreviewResult>();
  const note = (resource: string | undefined, footprint: Footprint): void => {
    footprints.push(footprint);
    if (resource !== undefined) dependencies.add(resource, footprint);
  };

  /** A simulation shows what else its resources bear on, and is then repeated with that. */
  async function simulate(first: Iterable<string>, before: State | undefined): Promise<Difference[]> {
    for (let chosen = dependencies.around(first); chosen.size > 0;) {
      const old = before && (await forecastOf(before.setup, only(chosen, before), apiVersions));
      const next = await forecastOf(setup, only(chosen, head), apiVersions, old);
      for (const { resource, footprint } of [...(old?.results ?? []), ...next.results])
        note(resource && nameOf(resource), footprint);
      const all = dependencies.around(chosen);
      if (all.size === chosen.size) {
        for (const name of chosen) results.delete(name);
        for (const result of next.results) results.set(keyOf(result), result);
        return old ? differencesBetween(setup, old, next) : [];
      }
      chosen = all;
    }
    return [];
  }

  let planned = 0;
  const sound = await soundResources(setup, asGiven(only(untouched, head), setup.manager), {
    ...offline(apiVersions),
    onResource: () => progress(`Planning resource ${++planned} of ${untouched.size}`),
  });
  for (const [resource, footprint] of sound) note(resource, footprint);
  await simulate([...untouched.difference(sound), ...dependencies.dependent], undefined);
  const differences = await simulate([...edited, ...dependencies.readersOf(changed)], base);
  return { results: [...results.values()], differences, footprints };
}

const keyOf = ({ name, resource, problems, failure }: PreviewResult): string =>
  resource ? nameOf(resource) : JSON.stringify([name, problems, failure]);

const resourcesIn = ({ setup, objects }: State): string[] =>
  [...objects].flatMap(([name, object]) => (isResource(setup, object) ? name : []));

/** These resources, and every object that is none. */
const only = (resources: ReadonlySet<string>, { setup, objects }: State): Obj[] =>
  [...objects].flatMap(([name, object]) => (resources.has(name) || !isResource(setup, object) ? object : []));

const changesBetween = (base: State, head: State): string[] =>
  [...new Set([...base.objects.keys(), ...head.objects.keys()])].filter(
    (name) => !isDeepStrictEqual(base.objects.get(name), head.objects.get(name)),
  );
