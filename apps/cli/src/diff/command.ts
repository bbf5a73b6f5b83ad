import { asError, connect } from '@flotilla/kube-client';
import {
  checkFlags,
  compareWithCluster,
  isWatched,
  nameOf,
  nameOfDifference,
  outOfReach,
  runFlags,
  UsageError,
  VERSION,
  type Comparison,
} from '@flotilla/runtime/internal';
import { Cluster, HIDDEN, namespaceOf, visible } from '../cluster/cluster.ts';
import { operatorDeployments, settingsIn } from '../cluster/installations.ts';
import { rivalries } from '../cluster/olm.ts';
import { OPERATORS } from '../operators.ts';
import { CLUSTER_OPTIONS, type Command } from '../options.ts';
import { progress, warn } from '../output/terminal.ts';
import { Inputs } from '../repository/inputs.ts';
import { isDeploymentOf, otherVersionOf, setupOf, unknownNotes, type Settings } from '../settings.ts';
import { report } from './report.ts';
import { hasConfig, namespacesOf, needsInputs, noteOf, resourcesOf, scopeOfCluster, scopeOfFiles } from './scope.ts';
import type { Scope } from './scope.ts';

const NOTHING: Comparison = {
  differences: [],
  calls: [],
  held: [],
  notes: [],
  incomplete: false,
  refused: false,
  local: false,
};

export const diff: Command = {
  usage: '[KIND/NAME… | -f PATH…] [flags]',
  summary: 'Show what the operators would do to the cluster, in every namespace unless -n names one.',
  options: [...CLUSTER_OPTIONS, 'filename', 'recursive', 'exclude', 'ignore-pause', 'set', 'output'],
  formats: ['json', 'markdown'],
  async run(args, options, format) {
    const namespace = namespaceOf(options);
    const isNamed = args.length > (args[0]?.includes('/') ? 0 : 1);
    const filename = options.filename && [...options.filename, ...args];
    if (options.exclude && !filename) throw new UsageError('--exclude needs -f');
    const isEverywhere = options['all-namespaces'] === true || (namespace === undefined && !isNamed);
    const cluster = await Cluster.open({ ...options, filename, 'all-namespaces': isEverywhere });
    const scope = filename
      ? await scopeOfFiles(filename, namespace ?? cluster.config.namespace, options)
      : await scopeOfCluster(cluster, args);
    const deployments = await operatorDeployments(cluster);

    const parts: Comparison[] = [];
    const inputs = new Set<string>();
    const onInputs = (names: ReadonlySet<string>): void => {
      for (const name of names) if (/^(Secret|ConfigMap) /.test(name)) inputs.add(name);
    };
    const manner = { ignorePause: options['ignore-pause'] === true, ...(needsInputs(scope) && { onInputs }) };
    for (const operator of OPERATORS) {
      const own = visible(deployments).filter((object) => isDeploymentOf(operator, object));
      const installations = await Promise.all(
        (own.length > 0 ? own : [undefined]).map((one) => settingsIn(cluster, operator, one, options.set)),
      );
      for (const note of rivalries(installations)) cluster.doubt(note);
      parts.push(unserved(installations, scope));
      for (const settings of installations) {
        const namespaces = await namespacesOf(cluster, settings, scope);
        if (!namespaces) continue;
        progress(`Comparing for the ${operator.name} operator`);
        const part = await compare(cluster, { ...settings, namespaces }, scope, manner);
        parts.push({ ...part, notes: [...notesOn(settings, deployments === HIDDEN), ...part.notes] });
      }
    }
    const whole = merged([...parts, omitted(scope, new Inputs(inputs))], cluster.unseenNotes);
    const hasFailed = whole.incomplete || (scope.files !== undefined && whole.refused);
    const hasChanges = whole.differences.length + whole.calls.length + whole.held.length > 0;
    report(whole, format);
    if (hasFailed) return 2;
    if (!hasChanges && hasConfig(scope) && format === 'text')
      warn([`No workload would restart${cluster.unseen.length > 0 ? ', as far as you may see' : ''}.`]);
    return hasChanges ? 1 : 0;
  },
};

/** What was left out of the files, and bears on our resources. */
function omitted({ files }: Scope, inputs: Inputs): Comparison {
  const omissions = files?.omissions.filter(({ bearsOn }) => bearsOn?.(inputs) ?? true) ?? [];
  const incomplete = omissions.some(({ severity }) => severity === 'error');
  const advice = incomplete ? ['Mend, render or decrypt what was not read, or leave it out with --exclude.'] : [];
  return { ...NOTHING, notes: [...omissions.map(noteOf), ...advice], incomplete };
}

/** Nothing would be done for such a resource, which must not pass for its being up to date. */
function unserved(installations: readonly Settings[], scope: Scope): Comparison {
  const [first] = installations;
  const resources = first && scope.files ? resourcesOf(first.operator, scope) : [];
  const notes = resources
    .filter((resource) => !installations.some((settings) => isWatched(setupOf(settings), settings, resource)))
    .map((resource) => `${nameOf(resource)}: warning: no operator watches this namespace and these labels`);
  return { ...NOTHING, notes };
}

/** One operator that cannot be compared does not hide the changes of the others. */
async function compare(
  cluster: Cluster,
  settings: Settings,
  { names, files }: Scope,
  manner: Pick<Parameters<typeof compareWithCluster>[2], 'ignorePause' | 'onInputs'>,
): Promise<Comparison> {
  const setup = setupOf(settings);
  if (settings.unknown.size > 0) {
    const { name } = settings.operator;
    const advice = `${name}: error: nothing was compared. Give what is not known with --set ${name}.FLAG=VALUE.`;
    return { ...NOTHING, notes: [...unknownNotes(settings), advice], incomplete: true };
  }
  const manifests = [...(files?.manifests.values() ?? [])];
  const refusals = manifests.flatMap(({ object }) => outOfReach(setup, object).map(({ message }) => message));
  if (refusals.length > 0) return { ...NOTHING, notes: refusals, refused: true };

  // A dry run has to name the operator as the field manager.
  const client = connect(cluster.config, { fieldManager: setup.manager, userAgent: `flotilla/${VERSION} (diff)` });
  try {
    return await compareWithCluster(setup, client, {
      manifests,
      watchScope: { namespaces: settings.namespaces, selector: settings.selector },
      includes: (resource) => names?.has(nameOf(resource)) ?? true,
      windows: { fallback: checkFlags(runFlags, settings.given).restartWindow },
      ...manner,
      checkpoint: () => progress(`Comparing for the ${settings.operator.name} operator`),
    });
  } catch (error) {
    return { ...NOTHING, notes: [`${settings.operator.name}: error: ${asError(error).message}`], incomplete: true };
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
