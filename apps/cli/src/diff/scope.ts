// What a diff covers: the resources that the command line or the files name, and where to look for them.
import type { Obj } from '@flotilla/kube-client';
import type { Operator } from '@flotilla/runtime';
import { isConfig, nameOf, placeOf, UsageError, type Finding } from '@flotilla/runtime/internal';
import { HIDDEN, type Cluster, type Hidden } from '../cluster/cluster.ts';
import { OPERATORS, parseTargets } from '../operators.ts';
import type { Options } from '../options.ts';
import { warn } from '../output/terminal.ts';
import { readManifests, type Manifests } from '../repository/manifests.ts';
import { setupOf, type Settings } from '../settings.ts';

export interface Scope {
  readonly namespace?: string;
  /** By `nameOf`. Undefined for all. */
  readonly names?: ReadonlyMap<string, Obj>;
  readonly files?: Manifests;
}

export const noteOf = (finding: Finding): string => `${placeOf(finding)}: ${finding.severity}: ${finding.message}`;

export async function scopeOfFiles(paths: readonly string[], namespace: string, options: Options): Promise<Scope> {
  if (options.selector !== undefined) throw new UsageError('give either -f or -l');
  const files = await readManifests(paths, namespace, options.exclude);
  warn(files.findings.map(noteOf));
  if (files.findings.some(({ severity }) => severity === 'error')) throw new Error('the files have errors');
  const scope = { files, names: new Map(Array.from(files.manifests, ([name, { object }]) => [name, object])) };
  if (hasConfig(scope) || OPERATORS.some((operator) => resourcesOf(operator, scope).length > 0)) return scope;
  warn(files.omissions.map(noteOf));
  throw new Error('no resource of the five operators, and no Secret or ConfigMap, could be read from the files');
}

export async function scopeOfCluster(cluster: Cluster, args: readonly string[]): Promise<Scope> {
  const { namespace, selector } = cluster;
  if (args.length === 0 && namespace === undefined && selector === undefined) return {};
  const found = (await cluster.find(parseTargets(args))).filter(
    ({ api }) => api.namespaced || args.length > 0 || namespace === undefined,
  );
  return { namespace, names: new Map(found.map(({ resource }) => [nameOf(resource), resource])) };
}

export const resourcesOf = ({ apis }: Operator, { names }: Scope): Obj[] =>
  [...(names?.values() ?? [])].filter((object) => apis.some((api) => api.is(object)));

export const hasConfig = ({ files }: Scope): boolean =>
  files?.manifests.values().some(({ object }) => isConfig(object)) ?? false;

/** Whether something was left out that matters only if a resource reads it. */
export const needsInputs = ({ files }: Scope): boolean => files?.omissions.some(({ bearsOn }) => bearsOn) ?? false;

/** The namespaces that one installation is compared in: empty for all. Undefined if it has nothing to compare. */
export async function namespacesOf(
  cluster: Cluster,
  settings: Settings,
  scope: Scope,
): Promise<readonly string[] | undefined> {
  const { operator, unknown } = settings;
  const { namespace, names, files } = scope;
  const [api] = operator.apis;
  const hasResource = resourcesOf(operator, scope).length > 0;
  // Any operator's resources may read a Secret or ConfigMap of the files.
  const mayBeReached = !names || hasConfig(scope) || needsInputs(scope);
  if (!api || !(hasResource || (mayBeReached && (await cluster.serves(api))))) return undefined;
  // Any flag that is not known may name namespaces.
  const watched = unknown.size > 0 ? [] : settings.namespaces;
  function among(wanted: readonly string[]): readonly string[] | undefined {
    const common = wanted.filter((one) => watched.length === 0 || watched.includes(one));
    return common.length > 0 ? common : undefined;
  }
  if (!files) return namespace !== undefined && api.namespaced ? among([namespace]) : watched;

  const only = unknown.size > 0 ? undefined : setupOf(settings).controllers.find((one) => one.api === api)?.namespace;
  const listIn = (one: string | undefined): Promise<Obj[] | Hidden> =>
    cluster.list({ kind: api, namespace: one, metadataOnly: true });
  const stored = await listIn(only);
  if (stored !== HIDDEN) return hasResource || stored.length > 0 ? watched : undefined;
  if (!api.namespaced || only !== undefined) return hasResource ? watched : undefined;

  // Someone with rights in only some namespaces gets those of the files.
  const homes = among([
    ...new Set([...files.manifests.values()].flatMap(({ object }) => object.metadata.namespace ?? [])),
  ]);
  const lists = await Promise.all(homes?.map(listIn) ?? []);
  return hasResource || lists.some((list) => list === HIDDEN || list.length > 0) ? homes : undefined;
}
