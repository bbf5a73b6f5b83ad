import { asError, connect, type Obj } from '@flotilla/kube-client';
import type { Operator } from '@flotilla/runtime';
import {
  compareWithCluster,
  isConfig,
  nameOf,
  nameOfDifference,
  outOfReach,
  placeOf,
  UsageError,
  VERSION,
} from '@flotilla/runtime/internal';
import type { Comparison, Loaded } from '@flotilla/runtime/internal';
import { Cluster, HIDDEN, namespaceOf, visible } from '../cluster/cluster.ts';
import { operatorDeployments, settingsIn } from '../cluster/installations.ts';
import { OPERATORS, parseTargets } from '../operators.ts';
import { CLUSTER_OPTIONS, type Command, type Options } from '../options.ts';
import { progress, warn } from '../output/terminal.ts';
import { readManifests } from '../repository/manifests.ts';
import { isDeploymentOf, otherVersionOf, setupOf, unknownNotes, type Settings } from '../settings.ts';
import { report } from './report.ts';

/** Which resources are compared. */
interface Scope {
  readonly namespace?: string;
  /** By `nameOf`. Undefined for all. */
  readonly names?: ReadonlyMap<string, Obj>;
  readonly files?: Loaded;
}

export const diff: Command = {
  usage: '[KIND/NAME… | -f PATH…] [flags]',
  summary: 'Show what the operators would do to the cluster, in every namespace unless -n names one.',
  options: [...CLUSTER_OPTIONS, 'filename', 'recursive', 'ignore-pause', 'set', 'output'],
  formats: ['json', 'markdown'],
  async run(args, options, format) {
    const namespace = namespaceOf(options);
    const isNamed = args.length > (args[0]?.includes('/') ? 0 : 1);
    const filename = options.filename && [...options.filename, ...args];
    const isEverywhere = options['all-namespaces'] === true || (namespace === undefined && !isNamed);
    const cluster = await Cluster.open({ ...options, filename, 'all-namespaces': isEverywhere });
    const scope = filename
      ? await scopeOfFiles(filename, namespace ?? cluster.config.namespace, options)
      : await scopeOfCluster(cluster, args);
    const deployments = await operatorDeployments(cluster);

    const parts: Comparison[] = [];
    for (const operator of OPERATORS) {
      const own = visible(deployments).filter((object) => isDeploymentOf(operator, object));
      const installations = await Promise.all(
        (own.length > 0 ? own : [undefined]).map((one) => settingsIn(cluster, operator, one, options.set)),
      );
      if (!(await isInScope(cluster, operator, scope))) continue;
      for (const settings of installations) {
        progress(`Comparing for the ${operator.name} operator`);
        const part = await compare(cluster, settings, scope, options['ignore-pause'] === true);
        parts.push({ ...part, notes: [...notesOn(settings, deployments === HIDDEN), ...part.notes] });
      }
    }
    const whole = merged(parts, cluster.unseenNotes);
    const hasFailed = whole.incomplete || (scope.files !== undefined && whole.refused);
    const hasChanges = whole.differences.length + whole.calls.length + whole.held.length > 0;
    report(whole, format);
    if (hasFailed) return 2;
    if (!hasChanges && hasConfig(scope) && format === 'text') warn(['No workload would restart.']);
    return hasChanges ? 1 : 0;
  },
};

async function scopeOfFiles(paths: readonly string[], namespace: string, { selector }: Options): Promise<Scope> {
  if (selector !== undefined) throw new UsageError('give either -f or -l');
  const files = await readManifests(paths, namespace);
  warn(files.findings.map((finding) => `${placeOf(finding)}: ${finding.severity}: ${finding.message}`));
  if (files.findings.some(({ severity }) => severity === 'error')) throw new Error('the files have errors');
  const names = new Map(Array.from(files.manifests, ([name, { object }]) => [name, object]));
  if (!hasConfig({ files }) && !OPERATORS.some((operator) => hasResource(operator, names)))
    throw new Error('the files hold no resource of the five operators, and no Secret or ConfigMap');
  return { files, names };
}

async function scopeOfCluster(cluster: Cluster, args: readonly string[]): Promise<Scope> {
  const { namespace, selector } = cluster;
  if (args.length === 0 && namespace === undefined && selector === undefined) return {};
  const found = (await cluster.find(parseTargets(args))).filter(
    ({ api }) => api.namespaced || args.length > 0 || namespace === undefined,
  );
  return { namespace, names: new Map(found.map(({ resource }) => [nameOf(resource), resource])) };
}

const hasResource = ({ apis }: Operator, objects: ReadonlyMap<string, Obj>): boolean =>
  objects.values().some((object) => apis.some((api) => api.is(object)));

const hasConfig = ({ files }: Scope): boolean =>
  files?.manifests.values().some(({ object }) => isConfig(object)) ?? false;

/** Any operator's resources may read a Secret or ConfigMap of the files. */
async function isInScope(cluster: Cluster, operator: Operator, scope: Scope): Promise<boolean> {
  const [api] = operator.apis;
  if (scope.names && hasResource(operator, scope.names)) return true;
  return (!scope.names || hasConfig(scope)) && api !== undefined && (await cluster.serves(api));
}

/** One operator that cannot be compared does not hide the changes of the others. */
async function compare(
  cluster: Cluster,
  settings: Settings,
  { namespace, names, files }: Scope,
  ignorePause: boolean,
): Promise<Comparison> {
  const setup = setupOf(settings);
  const nothing = { differences: [], calls: [], held: [], notes: [], incomplete: false, refused: false, local: false };
  if (settings.unknown.size > 0) {
    const { name } = settings.operator;
    const advice = `${name}: error: nothing was compared. Give what is not known with --set ${name}.FLAG=VALUE.`;
    return { ...nothing, notes: [...unknownNotes(settings), advice], incomplete: true };
  }
  const manifests = [...(files?.manifests.values() ?? [])];
  const refusals = manifests.flatMap(({ object }) => outOfReach(setup, object).map(({ message }) => message));
  if (refusals.length > 0) return { ...nothing, notes: refusals, refused: true };
  const narrowed = namespace !== undefined && setup.apis.every((api) => api.namespaced);
  if (narrowed && settings.namespaces.length > 0 && !settings.namespaces.includes(namespace)) return nothing;

  // A dry run has to name the operator as the field manager.
  const client = connect(cluster.config, { fieldManager: setup.manager, userAgent: `flotilla/${VERSION} (diff)` });
  try {
    return await compareWithCluster(setup, client, {
      manifests,
      watchScope: { namespaces: narrowed ? [namespace] : settings.namespaces, selector: settings.selector },
      includes: (resource) => names?.has(nameOf(resource)) ?? true,
      ignorePause,
      checkpoint: () => progress(`Comparing for the ${settings.operator.name} operator`),
    });
  } catch (error) {
    return { ...nothing, notes: [`${settings.operator.name}: error: ${asError(error).message}`], incomplete: true };
  } finally {
    client.close();
  }
}

function notesOn(settings: Settings, isHidden: boolean): string[] {
  const { operator, deployment, ignored } = settings;
  const { name } = operator;
  if (!deployment)
    return [
      `${name}: using the default settings, as ${isHidden ? 'you may not look for its Deployment' : 'it has no Deployment'}. --set changes them.`,
    ];
  const unknown = ignored.length > 0 ? `, but for ${ignored.join(', ')}, which this version does not understand` : '';
  const other = otherVersionOf(settings);
  const warning = `${name}: warning: the operator has version ${other ?? ''}, and this command ${operator.version}. This shows what ${operator.version} would do.`;
  return [`${name}: using the settings of ${nameOf(deployment)}${unknown}.`, ...(other ? [warning] : [])];
}

/** Shards share some children, and each sees all the resources of the files. */
function merged(parts: readonly Comparison[], notes: readonly string[]): Comparison {
  const differences = parts.flatMap((part) => part.differences);
  return {
    differences: [...new Map(differences.map((one) => [nameOfDifference(one), one])).values()],
    calls: [...new Set(parts.flatMap((part) => part.calls))],
    held: [...new Set(parts.flatMap((part) => part.held))],
    notes: [...new Set([...parts.flatMap((part) => part.notes), ...notes])],
    incomplete: parts.some((part) => part.incomplete),
    refused: parts.some((part) => part.refused),
    local: parts.some((part) => part.local),
  };
}
