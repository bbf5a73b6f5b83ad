// What is stored as status, once the runtime knows how the reconcile ended.
import { isDeepStrictEqual } from 'node:util';
import {
  isPaused,
  mergeConditions,
  printable,
  Reason,
  withConditions,
  type Condition,
  type Obj,
} from '@flotilla/runtime';
import { FlowCollector, type PluginStatus, type Status } from './api.ts';
import { LOKISTACK_REASON } from './lokistack.ts';
import { POD_REASONS } from './readiness.ts';

const CONSOLE_READY = 'ConsoleReady';
const WAITING: Readonly<Record<string, Condition['status']>> = { Unused: 'Unknown', Ready: 'False' };

export function reportInPlace(
  status: Status,
  conditions: readonly Condition[],
  generation: number,
  collector: Obj,
): Status {
  const ready = conditions.find(({ type }) => type === 'Ready');
  if (!ready || isPaused(collector)) return withConditions(status, conditions, generation);

  const plugin = pluginStatus(status.components?.plugin, ready);
  const { state = '', reason = ready.reason, message = ready.message } = plugin;
  const waiting = {
    ...ready,
    type: 'WaitingWebConsole',
    status: WAITING[state] ?? 'True',
    reason,
    message: printable(message),
  };
  const stored = status.conditions?.filter(({ type }) => type !== CONSOLE_READY);
  const ours = { ...status, components: { ...status.components, plugin }, conditions: stored };
  const report = withConditions(ours, [...conditions, waiting], generation);
  // The CRD of NetObserv 1.11 drops `components` and `integrations`. Writing them alone would change nothing, for ever.
  const before = FlowCollector.statusOf(collector);
  const isDropped = !before?.components && isDeepStrictEqual(before?.conditions, report.conditions);
  return isDropped ? { ...before } : report;
}

/** One condition, kept in its place: NetObserv rewrites the rest, and two writers must not fight over the order. */
export function reportBeside(status: Status, conditions: readonly Condition[]): Status {
  const ready = conditions.find(({ type }) => type === 'Ready');
  if (!ready) return {};
  const { state, reason = ready.reason, message = ready.message } = status.components?.plugin ?? {};
  const cause = ready.status === 'True' && state !== 'Ready' ? { reason, message: printable(message) } : {};
  const notes = conditions.filter(({ type }) => type === Reason.UpdatePending || type === Reason.InvalidRestartWindow);
  const said = { ...ready, ...cause, type: CONSOLE_READY };
  const text = [said, ...notes].map((one) => one.message).join('. ');
  const stored = status.conditions ?? [];
  const [ours = ready] = mergeConditions(stored, [{ ...said, message: text }]);
  const place = stored.findIndex(({ type }) => type === CONSOLE_READY);
  // Our CRD's default for observedGeneration would otherwise stay for ever.
  return {
    observedGeneration: undefined,
    conditions: stored.toSpliced(place < 0 ? stored.length : place, 1, { ...ours }),
  };
}

function pluginStatus(planned: PluginStatus | undefined, { status, reason, message }: Condition): PluginStatus {
  if (reason === 'ChildTerminating') return { ...planned, state: 'InProgress', reason, message };
  const failed = status !== 'True' && !POD_REASONS.includes(reason) && !reason.startsWith(LOKISTACK_REASON);
  return planned && !failed ? planned : { ...planned, state: 'Failure', reason, message };
}
