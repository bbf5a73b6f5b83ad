import { Reason, type Obj } from '@flotilla/runtime';
import { nameOf, recordOf, UsageError } from '@flotilla/runtime/internal';
import { Cluster, visible, type Found } from '../cluster/cluster.ts';
import { eventsOf, type Event } from '../cluster/events.ts';
import { serviceOf, type Service } from '../cluster/installations.ts';
import { conditionsOf, stateOf } from '../cluster/state.ts';
import { parseTargets } from '../operators.ts';
import { CLUSTER_OPTIONS, type Command } from '../options.ts';
import { print, printJson, warn } from '../output/terminal.ts';
import { settingsOf, setupOf } from '../settings.ts';
import { adviceFor } from './advice.ts';
import { parseChild, resourceBehind } from './owner.ts';
import { linesOf, type Explanation } from './report.ts';
import { traceOf } from './trace.ts';
import { treeOf } from './tree.ts';

const WARNINGS_SHOWN = 3;
const CONDITIONS: readonly string[] = [
  Reason.Restoring,
  Reason.UpdatePending,
  Reason.RolloutHalted,
  Reason.InvalidRestartWindow,
];

export const why: Command = {
  usage: 'KIND/NAME [flags]',
  summary: 'Explain the state of one resource, or of the one that a child or pod belongs to, and what to do.',
  options: [...CLUSTER_OPTIONS, 'output'],
  formats: ['json'],
  async run(args, options, format) {
    const child = parseChild(args);
    const targets = child ? [] : parseTargets(args);
    if (!child && !options.selector && (targets.length !== 1 || targets[0]?.name === undefined))
      throw new UsageError('name one resource, child or pod, as KIND/NAME');
    const cluster = await Cluster.open(options);
    const all = child ? [await resourceBehind(cluster, child)] : await cluster.find(targets);
    const [found, second] = all;
    if (!found) throw new Error('no resource matches');
    if (second)
      throw new UsageError(
        `name one of ${all
          .slice(0, 10)
          .map(({ resource }) => nameOf(resource))
          .join(', ')}`,
      );

    const explanation = await explain(cluster, found, (await serviceOf(cluster, all))(found));
    if (format === 'json') printJson({ ...explanation, unseen: cluster.unseen });
    else print(linesOf(found.resource, explanation));
    warn(cluster.unseenNotes);
    return explanation.health === 'ready' ? 0 : 1;
  },
};

async function explain(cluster: Cluster, found: Found, service: Service): Promise<Explanation> {
  const { api, operator, resource } = found;
  const setup = setupOf(service.settings ?? settingsOf(operator));
  const controller = setup.controllers.find((one) => one.api === api);
  if (!controller) throw new Error(`the ${operator.name} operator has no controller of ${api.kind}`);
  const trace = await traceOf(cluster, setup, controller, resource);
  if (trace.failure) warn([`The inputs are not known, as the plan could not run: ${trace.failure}`]);
  const tree = await treeOf(cluster, controller, resource, trace);
  const events = visible(await eventsOf(cluster, resource));
  const state = stateOf(resource, service);
  const isNews = ({ type, reason }: Event): boolean => type === 'Warning' && reason !== state.reason;
  return {
    kind: resource.kind,
    namespace: resource.metadata.namespace,
    name: resource.metadata.name,
    ...state,
    conditions: conditionsOf(resource).filter(({ type, status }) => CONDITIONS.includes(type) && status === 'True'),
    children: tree.children,
    inputs: tree.inputs,
    lastRestart: lastRestart(tree.workloads),
    warnings: events.filter(isNews).slice(0, WARNINGS_SHOWN),
    next: adviceFor(resource, state, tree),
  };
}

function lastRestart(workloads: readonly Obj[]): Explanation['lastRestart'] {
  const [last] = workloads.flatMap((workload) => recordOf(workload)?.restart ?? []).sort((a, b) => b.at - a.at);
  return last && { time: new Date(last.at).toISOString(), cause: last.causes.join('; ') };
}
