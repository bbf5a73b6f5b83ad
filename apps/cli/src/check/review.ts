// The findings and the changes of one cluster.
import { isDeepStrictEqual } from 'node:util';
import type { Obj } from '@flotilla/runtime';
import { kindsOf, nameOf, outOfReach } from '@flotilla/runtime/internal';
import type { Difference, Finding, PreviewResult, Setup } from '@flotilla/runtime/internal';
import { OPERATORS } from '../operators.ts';
import { dependsOnUnknown, withoutValue } from '../repository/contents.ts';
import type { Entry } from '../repository/repository.ts';
import { hasStandIn } from '../repository/variables.ts';
import { containersOf, isRemoved, type Cluster, type Side } from './clusters.ts';
import { duplicates, faultsOf, findingOn } from '../repository/findings.ts';
import { outcomeOf } from './outcome.ts';
import type { Setups } from './setups.ts';

export interface ReviewOptions {
  readonly hasBase: boolean;
  readonly apiVersions: readonly string[];
  readonly setups: Setups;
}

export interface Review {
  readonly findings: Finding[];
  readonly differences: Difference[];
  /** By `nameOf`, what its resources depend on, whether or not the files have it. */
  readonly inputs: Set<string>;
  /** Objects that could be read, and yet not judged, each with the reason. */
  readonly passedOver: Map<Entry, string>;
}

export async function reviewOf(cluster: Cluster, options: ReviewOptions): Promise<Review> {
  const { head, base } = cluster;
  const all = [...head.resources, ...base.resources];
  const review: Review = {
    findings: [...head.resources.flatMap(faultsOf), ...duplicates(head.resources)],
    differences: [],
    inputs: new Set(all.flatMap(containersOf)),
    passedOver: new Map(),
  };
  const [before, after] = [chosenIn(base), chosenIn(head)];
  const removed = new Set(review.inputs.values().filter((name) => isRemoved(name, cluster)));
  for (const entry of head.resources) {
    const container = containersOf(entry).find((name) => removed.has(name));
    if (container === undefined) continue;
    after.delete(entry.name);
    review.findings.push(findingOn(entry, 'warning', `the change removes ${container}, which deletes it too`));
  }
  for (const entry of base.resources) {
    if (entry.object) continue;
    // The cluster may well hold an earlier form of it.
    if (!after.has(entry.name)) review.differences.push(deletionOf(entry));
    const mended = after.get(entry.name);
    if (mended?.object && entry.faults.length > 0)
      review.findings.push(findingOn(mended, 'warning', 'is refused in the base, and so counts as new'));
  }

  for (const operator of OPERATORS.filter(({ apis }) =>
    all.some(({ kind }) => apis.some((api) => api.kind === kind)),
  )) {
    const { setup: oldSetup } = options.setups.of(operator, before);
    const { setup, inputs, findings } = options.setups.of(operator, after);
    for (const name of inputs) review.inputs.add(name);
    review.findings.push(...findings);
    // What the server would refuse, or what we cannot read, stays as it is.
    const objects = objectsFor(setup, after, before);
    const old = options.hasBase ? { setup: oldSetup, objects: objectsFor(oldSetup, before) } : undefined;
    // An API does not come or go with some other application's first or last object of it.
    const present = [...objects.values(), ...(old?.objects.values() ?? [])].map(
      (one) => `${one.apiVersion}/${one.kind}`,
    );
    const outcome = await outcomeOf({ setup, objects }, old, [...new Set([...options.apiVersions, ...present])]);

    for (const difference of outcome.differences) review.differences.push(difference);
    const read = new Set(outcome.footprints.flatMap(({ touches }) => [...touches]));
    for (const name of read) judgeInput(head, name, review);
    for (const { touches, writes } of outcome.footprints)
      for (const name of touches) if (!writes.has(name) || name.startsWith('Secret ')) review.inputs.add(name);
    for (const entry of head.resources)
      for (const { field, message } of entry.object && !entry.unknown?.size ? outOfReach(setup, entry.object) : [])
        review.findings.push({ severity: 'error', ...entry.placeOf(field), message });
    for (const result of outcome.results) judgeResult(result, after, review);
  }
  for (const entry of head.resources)
    if (entry.object && entry.unknown?.size)
      review.findings.push(
        findingOn(entry, 'waiting', `is checked ${withoutValue(entry)}`, [...entry.unknown.keys()][0]),
      );
  return review;
}

/** Of several objects with one name, the nearest. */
function chosenIn({ resources, others }: Side): Map<string, Entry> {
  const nearest = others.values().flatMap(([first]) => (first ? [first.entry] : []));
  return new Map([...nearest, ...resources.toReversed()].map((entry) => [entry.name, entry]));
}

function objectsFor(setup: Setup, chosen: Map<string, Entry>, fallback?: Map<string, Entry>): Map<string, Obj> {
  const kinds = new Set(kindsOf(setup).map(({ apiVersion, kind }) => `${apiVersion} ${kind}`));
  const objects = new Map<string, Obj>();
  for (const [name, { object = fallback?.get(name)?.object }] of chosen)
    if (object && kinds.has(`${object.apiVersion} ${object.kind}`)) objects.set(name, object);
  return objects;
}

function deletionOf({ kind, namespace, name }: Entry): Difference {
  const bare = name.replace(/^\S+ (.*\/)?/, '');
  return { verb: 'delete', kind, namespace, name: bare, owner: undefined, hunks: [], restarts: [] };
}

/** An object of another kind is judged only if a plan reads it. */
function judgeInput({ others }: Side, name: string, { findings, passedOver }: Review): void {
  const [chosen, ...rest] = others.get(name) ?? [];
  if (!chosen) return;
  findings.push(...faultsOf(chosen.entry));
  for (const { entry, nearness, folder } of rest) {
    if (nearness < chosen.nearness || !entry.object || isDeepStrictEqual(entry.object, chosen.entry.object)) continue;
    if (folder === chosen.folder && chosen.entry.object) findings.push(...duplicates([chosen.entry, entry]));
    else passedOver.set(entry, `one of several of this name, and ${chosen.entry.placeOf().file} was taken`);
  }
}

function judgeResult(result: PreviewResult, entries: ReadonlyMap<string, Entry>, review: Review): void {
  const { name, resource, problems, notices, failure } = result;
  const entry = resource && entries.get(nameOf(resource));
  if (resource && !entry?.object) return;
  const about = (severity: Finding['severity'], message: string, field?: string): Finding =>
    entry ? findingOn(entry, severity, message, field) : { severity, message: `${name}: ${message}` };
  for (const { state, message, field } of problems) {
    const isGuess = entry?.unknown?.size && (dependsOnUnknown(entry, field) || hasStandIn(message));
    if (state === 'stalled' && isGuess) review.passedOver.set(entry, withoutValue(entry));
    else if (state !== 'reconciling')
      review.findings.push(about(state === 'stalled' ? 'error' : 'waiting', message, field));
  }
  if (failure !== undefined) review.findings.push(about('error', failure));
  for (const message of notices) review.findings.push(about('warning', message));
}
