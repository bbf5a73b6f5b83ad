// The commands that set an annotation, and wait until the operator has acted on it.
import { setTimeout as sleep } from 'node:timers/promises';
import { refOf } from '@flotilla/kube-client';
import { isPaused, Reason, type Obj } from '@flotilla/runtime';
import { APPROVE, baselineOf, isWorkload, nameOf, newRequest, openRequest } from '@flotilla/runtime/internal';
import { canStoreRecord, PAUSED, RECONCILE, RESTART, UsageError } from '@flotilla/runtime/internal';
import { Cluster, type Found } from './cluster/cluster.ts';
import { serviceOf } from './cluster/installations.ts';
import { approvalOf, conditionsOf, currentReady, holds } from './cluster/state.ts';
import { argumentsFor, parseTargets, type Target } from './operators.ts';
import { CLUSTER_OPTIONS, parseTimeout, type Command, type OptionName, type Options } from './options.ts';
import { canAsk, confirm, print, progress, styled, warn } from './output/terminal.ts';
import { counted } from './output/words.ts';
import { defaultSetupOf } from './settings.ts';

const POLL_MS = 300;

interface Request {
  /** Null removes one. */
  readonly annotations: Record<string, string | null>;
  /** Whether the operator has acted. Absent if the status will not show that. */
  readonly isDone?: (resource: Obj) => boolean;
  /** Says why there was nothing to do, if the operator has found that. */
  readonly whyVain?: (resource: Obj) => string | undefined;
}

interface Action {
  readonly summary: string;
  readonly done: string;
  readonly options?: readonly OptionName[];
  /** Text says why the resource is left alone. */
  request(found: Found, options: Options): Request | string | Promise<Request | string>;
}

const showsPause = (resource: Obj): boolean | undefined => {
  const ready = currentReady(resource);
  return ready && ready.reason === Reason.Paused;
};
const isHandled = (resource: Obj): boolean => newRequest(resource) === undefined;
/** In a status that another product keeps, the operator writes its one condition and no acknowledgement. */
const isShared = (resource: Obj): boolean => (currentReady(resource)?.type ?? 'Ready') !== 'Ready';
const whilePaused = (resource: Obj): string => `is paused; first run flotilla resume ${argumentsFor(resource)}`;

export const pause = commandFor({
  summary: 'Stop the operator from changing a resource and its children.',
  done: 'paused',
  options: ['all'],
  request: () => ({ annotations: { [PAUSED]: 'true' }, isDone: (resource) => showsPause(resource) === true }),
});

export const resume = commandFor({
  summary: 'End a pause.',
  done: 'resumed',
  options: ['all'],
  request: () => ({ annotations: { [PAUSED]: null }, isDone: (resource) => showsPause(resource) === false }),
});

export const reconcile = commandFor({
  summary: 'Have the operator try again now, without its back-off.',
  done: 'reconciled',
  request({ resource }) {
    if (isPaused(resource)) return whilePaused(resource);
    const annotations = { [RECONCILE]: new Date().toISOString() };
    return { annotations, isDone: isShared(resource) ? undefined : isHandled };
  },
});

export const restart = commandFor({
  summary: 'Let a pending restart go now, or else restart the workload.',
  done: 'restarted',
  request({ resource, api, operator }) {
    const { controllers } = defaultSetupOf(operator);
    const uses = controllers.flatMap((one) => (one.api === api ? one.declaration.uses : []));
    if (!uses.some(({ kind, access }) => access === 'own' && isWorkload(kind)))
      return `cannot be restarted: the kind ${api.kind} has no workload`;
    if (isPaused(resource)) return whilePaused(resource);
    // The request would lie there, and restart the pods at whatever hour the stall ends.
    if (currentReady(resource) && holds(resource, 'Stalled'))
      return `is stalled, so its workload is left as it is; see flotilla why ${argumentsFor(resource)}`;
    const isPruned = conditionsOf(resource).length > 0 && !canStoreRecord(resource);
    return {
      annotations: { [RESTART]: new Date().toISOString() },
      isDone: isShared(resource) || isPruned ? undefined : (later) => openRequest(later) === undefined,
      whyVain: (later) => (baselineOf(later).restarted?.workloads === 0 ? 'has no pods to restart' : undefined),
    };
  },
});

export const approve = commandFor({
  summary: 'Show what a held change will do, and let it go ahead.',
  done: 'approved',
  options: ['yes'],
  async request({ resource }, { yes }) {
    if (isPaused(resource)) return whilePaused(resource);
    const approval = approvalOf(resource);
    if (!approval) return 'has nothing to approve';
    const change = [styled('bold', `${nameOf(resource)} holds this change:`), `  ${approval.message}`];
    print(change);
    if (!yes && !canAsk()) return 'was not approved: there is no terminal to ask on. To approve it, add --yes';
    if (!yes && !(await confirm(change, 'Approve it?'))) return 'was not approved';
    // The token stands for just what was shown, so a change that came since stays held.
    const { token } = approval;
    return { annotations: { [APPROVE]: token }, isDone: (later) => approvalOf(later)?.token !== token };
  },
});

function commandFor(action: Action): Command {
  const takesAll = action.options?.includes('all') ?? false;
  return {
    usage: `(KIND/NAME… | [KIND] -l LABELS${takesAll ? ' | [KIND] --all' : ''}) [flags]`,
    summary: action.summary,
    options: [...CLUSTER_OPTIONS, 'timeout', ...(action.options ?? [])],
    async run(args, options) {
      const targets = parseTargets(args);
      const isNamed = checkSelection(targets, options, takesAll);
      const timeoutMs = parseTimeout(options.timeout);
      const cluster = await Cluster.open(options);
      const resources = await cluster.find(targets);
      if (resources.length === 0) warn(['No resource matches.']);

      const requests = new Map<Found, Request>();
      for (const found of resources) {
        const request = await action.request(found, options);
        if (typeof request === 'string') warn([`${nameOf(found.resource)} ${request}.`]);
        else {
          const metadata = { uid: found.resource.metadata.uid, annotations: request.annotations };
          await cluster.client.patch(refOf(found.api, found.resource), { merge: { metadata } });
          requests.set(found, request);
          if (timeoutMs === 0) print([`${nameOf(found.resource)} annotated.`]);
        }
      }
      const isWhole = requests.size > 0 && requests.size === resources.length;
      const acted = timeoutMs === 0 || (await awaitEffects(cluster, requests, action.done, timeoutMs));
      if (!isNamed) warn(cluster.unseenNotes);
      return isWhole && acted ? 0 : 1;
    },
  };
}

/** Whether the resources are named. Throws unless it is plain which are meant. */
function checkSelection(targets: readonly Target[], options: Options, takesAll: boolean): boolean {
  const isNamed = targets.length > 0 && targets.every(({ name }) => name !== undefined);
  if (options.all && (isNamed || options.selector !== undefined))
    throw new UsageError('--all takes neither a name nor -l');
  if (!isNamed && !options.all && !options.selector?.trim())
    throw new UsageError(`name a resource as KIND/NAME, or select some with -l${takesAll ? ' or --all' : ''}`);
  if (isNamed && options['all-namespaces']) throw new UsageError('a name needs its namespace: use -n, not -A');
  return isNamed;
}

/** Whether the operator acted on each in time. */
async function awaitEffects(
  cluster: Cluster,
  requests: ReadonlyMap<Found, Request>,
  done: string,
  timeoutMs: number,
): Promise<boolean> {
  const waiting = new Map(requests);
  let wasVain = false;
  const deadline = Date.now() + timeoutMs;
  while (waiting.size > 0 && Date.now() < deadline) {
    progress(`Waiting for the operator: ${counted(waiting.size, 'resource')}`);
    await sleep(POLL_MS);
    for (const [found, request] of waiting) {
      const resource = await cluster.client.get(refOf(found.api, found.resource));
      if (resource && request.isDone?.(resource) === false) continue;
      waiting.delete(found);
      const ready = resource && currentReady(resource);
      const state = !resource
        ? ' It is now deleted.'
        : ready
          ? ` Ready=${ready.status} ${ready.reason}: ${ready.message}`
          : '';
      const vain = resource && request.isDone && request.whyVain?.(resource);
      wasVain ||= vain !== undefined;
      (vain ? warn : print)([`${nameOf(found.resource)} ${vain ?? (request.isDone ? done : 'annotated')}.${state}`]);
    }
  }
  const service = await serviceOf(cluster, [...waiting.keys()]);
  for (const found of waiting.keys()) {
    const { cause } = service(found);
    const why = cause === undefined ? '' : ` No operator serves it: ${cause}.`;
    warn([
      `${nameOf(found.resource)} is annotated, but the operator has not acted within ${timeoutMs / 1000} s.${why}`,
    ]);
  }
  return waiting.size === 0 && !wasVain;
}
