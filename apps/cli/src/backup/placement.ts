// Which objects of a backup are restored, and where.
import { parseJson, valueAt } from '@flotilla/json';
import { refOf } from '@flotilla/kube-client';
import { markOn, Owner } from '@flotilla/owner-refs';
import type { Controller, Obj, Stored } from '@flotilla/runtime';
import { GENERATED_SECRETS, nameOf, PAUSED, UsageError } from '@flotilla/runtime/internal';
import { namespaceOf, visible, type Cluster } from '../cluster/cluster.ts';
import { operatorDeployments } from '../cluster/installations.ts';
import type { Options } from '../options.ts';
import { warn } from '../output/terminal.ts';
import { isDeploymentOf, settingsOf, setupOf } from '../settings.ts';
import { controllerFor, inBatches, mainKindOf } from './common.ts';
import { annotated } from './manifest.ts';

export const namespacesOf = (objects: readonly Obj[]): string[] =>
  [...new Set(objects.flatMap(({ metadata }) => metadata.namespace ?? []))].sort();

/** Without `-n`, each goes where it came from, whatever the context's namespace is. */
export async function placed(cluster: Cluster, objects: readonly Stored[], options: Options): Promise<Stored[]> {
  const target = namespaceOf(options);
  const sources = namespacesOf(objects);
  if (sources.length > 1 && !options['all-namespaces']) {
    if (target !== undefined && sources.includes(target)) return partIn(target, objects);
    throw new UsageError(
      `the backup is of the namespaces ${sources.join(', ')}: restore all with -A, or one of them with -n`,
    );
  }
  if (target === undefined || sources.every((source) => source === target)) return [...objects];
  const global = objects.find(({ metadata }) => metadata.namespace === undefined);
  if (global) throw new Error(`${nameOf(global)} has no namespace, so it cannot move to ${target}: restore without -n`);
  const deployments = visible(await operatorDeployments(cluster));
  return inBatches(objects, (object) => moved(cluster, object, target, deployments));
}

/** With the cluster-scoped resources that keep something there. */
function partIn(namespace: string, objects: readonly Stored[]): Stored[] {
  const inside = objects.filter(({ metadata }) => metadata.namespace === namespace);
  const marks = new Set(inside.map(markOn));
  const global = objects.filter(({ metadata }) => metadata.namespace === undefined);
  return [...inside, ...global.filter((resource) => marks.has(new Owner(resource, {}).mark))];
}

async function moved(cluster: Cluster, saved: Stored, namespace: string, deployments: readonly Obj[]): Promise<Stored> {
  const copy = { ...saved, metadata: { ...saved.metadata, namespace } };
  const main = mainKindOf(saved);
  if (!main) return copy;
  const { api, operator } = main;
  const installations = deployments
    .filter((deployment) => isDeploymentOf(operator, deployment))
    .map((deployment) => settingsOf(operator, deployment))
    .filter(({ namespaces }) => namespaces.length === 0 || namespaces.includes(namespace))
    .map((settings) => ({ ...settings, controller: controllerFor(setupOf(settings), saved) }));
  const homes = installations.map(({ controller }) => controller && homeOf(controller));
  if (homes.length > 0 && homes.every((home) => home !== undefined && home !== namespace))
    throw new Error(`${nameOf(saved)} cannot move to ${namespace}: its operator runs it only in ${homes.join(', ')}`);

  // One that the user may not see is taken to be there.
  if (!(await cluster.get(refOf(api, saved), { metadataOnly: true }))) return copy;
  const isBlind = ({ namespaces, controller }: (typeof installations)[number]): boolean =>
    controller?.finalizer !== undefined &&
    namespaces.length > 0 &&
    !namespaces.includes(saved.metadata.namespace ?? '');
  if (installations.some(isBlind))
    throw new Error(
      `${nameOf(saved)} still exists, and the operator of ${namespace} does not watch it. Deleting a copy would delete what both have outside the cluster`,
    );
  const notes = personalNotes(saved);
  if (notes.length === 0) return copy;
  warn([
    `${nameOf(saved)} may still exist, and two of it could undo each other's work outside the cluster. So its copy is restored paused, and starts as a new one after flotilla resume.`,
  ]);
  return annotated(copy, { ...Object.fromEntries(notes.map((key) => [key, undefined])), [PAUSED]: 'true' });
}

/** The one namespace in which the controller may have children, if there is one. */
function homeOf({ declaration }: Controller): string | undefined {
  const [home, ...others] = declaration.uses
    .filter(({ access }) => access === 'own')
    .map(({ only }) => only?.namespace);
  return others.every((other) => other === home) ? home : undefined;
}

/** A note that names a uid records what that resource was let do. Its successor may go on from there, but not its twin. */
function personalNotes({ metadata: { annotations = {} } }: Obj): string[] {
  return Object.entries(annotations)
    .filter(([key, text]) => key.startsWith('flotilla.io/') && valueAt(parseJson(text), ['uid']) !== undefined)
    .map(([key]) => key)
    .filter((key) => key !== GENERATED_SECRETS);
}
