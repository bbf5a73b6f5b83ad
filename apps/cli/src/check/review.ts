// The findings and the changes of one cluster.
import { isDeepStrictEqual } from 'node:util';
import type { Obj, Operator } from '@flotilla/runtime';
import { kindsOf, nameOf, nameOfDifference, outOfReach } from '@flotilla/runtime/internal';
import type { Difference, Finding, PreviewResult, Setup } from '@flotilla/runtime/internal';
import { OPERATORS } from '../operators.ts';
import { ADVICE } from '../repository/advice.ts';
import { duplicates, faultsOf, findingOn } from '../repository/findings.ts';
import { bareName } from '../repository/inputs.ts';
import type { Entry } from '../repository/repository.ts';
import { hasStandIn } from '../repository/variables.ts';
import { dependsOnUnknown, withoutValue } from '../repository/written.ts';
import type { Cluster, Side } from './clusters.ts';
import { containersOf, isRemoved } from './containers.ts';
import { outcomeOf } from './outcome.ts';
import type { Setups } from './setups.ts';

export interface ReviewOptions {
  readonly hasBase: boolean;
  readonly apiVersions: readonly string[];
  readonly setups: Setups;
}

export interface Review {
  readonly folder: string;
  /** Whether one of its resources may really be in another namespace. */
  readonly isAdrift: boolean;
  readonly findings: Finding[];
  readonly differences: Difference[];
  /** By `nameOf`, what its resources depend on, whether or not the files have it. */
  readonly inputs: Set<string>;
  /** Those of the resources that the base has too. */
  readonly formerInputs: Set<string>;
  /** Those that the files have, before or after the change. */
  readonly used: Set<Entry>;
  /** Objects that could be read, and yet not judged. */
  readonly passedOver: Map<Entry, { readonly reason: string; readonly advice: string }>;
}

/** By `nameOf`, the objects that the cluster holds. */
interface States {
  readonly before: ReadonlyMap<string, Entry>;
  readonly after: ReadonlyMap<string, Entry>;
}

export async function reviewOf(cluster: Cluster, options: ReviewOptions): Promise<Review> {
  const { folder, head, base } = cluster;
  const all = [...head.resources, ...base.resources];
  const review: Review = {
    folder,
    isAdrift: all.some(({ isAdrift }) => isAdrift),
    findings: [...head.resources.flatMap(faultsOf), ...duplicates(head.resources)],
    differences: [],
    inputs: new Set(all.flatMap(containersOf)),
    formerInputs: new Set(base.resources.flatMap(containersOf)),
    used: new Set(),
    passedOver: new Map(),
  };
  const [before, after] = [chosenIn(base), chosenIn(head)];
  const removed = new Set(review.inputs.values().filter((name) => isRemoved(name, cluster)));
  for (const entry of head.resources) {
    const container = containersOf(entry).find((name) => removed.has(name));
    if (container !== undefined) {
      after.delete(entry.name);
      review.findings.push(findingOn(entry, 'warning', `the change removes ${container}, which deletes it too`));
    }
    const [field] = entry.object ? (entry.unknown?.keys() ?? []) : [];
    if (field !== undefined)
      review.findings.push(findingOn(entry, 'waiting', `is checked ${withoutValue(entry)}`, field));
  }
  for (const entry of base.resources.filter(({ object }) => !object)) {
    const next = after.get(entry.name);
    // The cluster may well hold an earlier form of it.
    if (!next) review.differences.push(deletionOf(entry));
    if (next?.object && entry.faults.length > 0)
      review.findings.push(findingOn(next, 'warning', 'is refused in the base, and so counts as new'));
  }

  const kinds = new Set(all.map(({ kind }) => kind));
  for (const operator of OPERATORS.filter(({ apis }) => apis.some(({ kind }) => kinds.has(kind))))
    await plan(operator, cluster, { before, after }, options, review);

  // A cluster-wide resource outlives the Namespace of its children.
  const lost = review.inputs.values().filter((name) => name.startsWith('Namespace ') && !removed.has(name));
  for (const name of lost) {
    const entry = before.get(name);
    if (!entry || !isRemoved(name, cluster)) continue;
    // The operator would make it again, which looks like a change.
    const index = review.differences.findIndex((one) => nameOfDifference(one) === name);
    review.differences.splice(index < 0 ? Infinity : index, 1, deletionOf(entry));
  }
  for (const name of review.inputs)
    for (const entry of [before.get(name), after.get(name)]) if (entry) review.used.add(entry);
  return review;
}

async function plan(
  operator: Operator,
  { head }: Cluster,
  { before, after }: States,
  { setups, hasBase, apiVersions }: ReviewOptions,
  review: Review,
): Promise<void> {
  const { setup: oldSetup } = setups.of(operator, before);
  const { setup, inputs, findings } = setups.of(operator, after);
  // What the server would refuse, or what we cannot read, stays as it is.
  const objects = objectsFor(setup, after, before);
  const old = hasBase ? { setup: oldSetup, objects: objectsFor(oldSetup, before) } : undefined;
  // An API does not come or go with some other application's first or last object of it.
  const present = [...objects.values(), ...(old?.objects.values() ?? [])].map((one) => `${one.apiVersion}/${one.kind}`);
  const outcome = await outcomeOf({ setup, objects }, old, [...new Set([...apiVersions, ...present])]);

  review.findings.push(...findings);
  for (const difference of outcome.differences) review.differences.push(difference);
  for (const result of outcome.results) judgeResult(result, after, review);
  for (const entry of head.resources)
    for (const { field, message } of entry.object && !entry.unknown?.size ? outOfReach(setup, entry.object) : [])
      review.findings.push({ severity: 'error', ...entry.placeOf(field), message });

  for (const name of new Set(outcome.footprints.flatMap(({ touches }) => [...touches]))) judgeInput(head, name, review);
  for (const name of inputs) for (const set of [review.inputs, review.formerInputs]) set.add(name);
  for (const { touches, writes } of outcome.footprints) {
    const isFormer = writes.values().some((name) => before.get(name)?.isResource);
    for (const name of touches) {
      if (isFormer) review.formerInputs.add(name);
      // A user may supply a Secret in the place of a generated one.
      if (!writes.has(name) || name.startsWith('Secret ')) review.inputs.add(name);
      if (writes.has(name) && name.includes('/'))
        review.inputs.add(`Namespace ${name.slice(name.indexOf(' ') + 1, name.indexOf('/'))}`);
    }
  }
}

/** Of several objects with one name, the nearest. */
function chosenIn({ resources, others }: Side): Map<string, Entry> {
  const nearest = others.values().flatMap(([first]) => (first ? [first.entry] : []));
  return new Map([...nearest, ...resources.toReversed()].map((entry) => [entry.name, entry]));
}

function objectsFor(setup: Setup, chosen: States['after'], fallback?: States['before']): Map<string, Obj> {
  const kinds = new Set(kindsOf(setup).map(({ apiVersion, kind }) => `${apiVersion} ${kind}`));
  const objects = new Map<string, Obj>();
  for (const [name, { object = fallback?.get(name)?.object }] of chosen)
    if (object && kinds.has(`${object.apiVersion} ${object.kind}`)) objects.set(name, object);
  return objects;
}

function deletionOf({ kind, namespace, name }: Entry): Difference {
  return { verb: 'delete', kind, namespace, name: bareName(name), owner: undefined, hunks: [], restarts: [] };
}

/** An object of another kind is judged only if a plan reads it. */
function judgeInput({ others }: Side, name: string, { findings, passedOver }: Review): void {
  const [chosen, ...rest] = others.get(name) ?? [];
  if (!chosen) return;
  findings.push(...faultsOf(chosen.entry));
  for (const { entry, nearness, folder } of rest) {
    if (nearness < chosen.nearness || !entry.object || isDeepStrictEqual(entry.object, chosen.entry.object)) continue;
    if (folder === chosen.folder && chosen.entry.object) findings.push(...duplicates([chosen.entry, entry]));
    else
      passedOver.set(entry, {
        reason: `one of several of this name, and ${chosen.entry.placeOf().file} was taken`,
        advice: ADVICE.separate,
      });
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
    if (state === 'stalled' && isGuess)
      review.passedOver.set(entry, { reason: withoutValue(entry), advice: ADVICE.set });
    else if (state !== 'reconciling')
      review.findings.push(about(state === 'stalled' ? 'error' : 'waiting', message, field));
  }
  if (failure !== undefined) review.findings.push(about('error', failure));
  for (const message of notices) review.findings.push(about('warning', message));
}
