import { hash, timestamp, withConditions, type Condition, type Context, type Obj } from '@flotilla/runtime';
import type { Status } from './api.ts';
import type { Mesh } from './mesh.ts';
import { routerPods } from './pods.ts';
import { isReplicated, storedWorkload, type Workload } from './workload.ts';

type Seen = NonNullable<Status['workload']>;

interface Change {
  readonly type: string;
  readonly reason: string;
}

const HISTORY_LENGTH = 6;

/** The pods, and what has happened to the workload since the stored status was written. */
export function observedStatus(
  mesh: Mesh,
  before: Status | undefined,
  { safeDefaults, defaultRequests }: { readonly safeDefaults: boolean; readonly defaultRequests: boolean },
  context: Context,
): Status {
  const { labels } = mesh;
  const pods = routerPods(mesh, context)
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map(({ metadata }) => metadata.name);
  const selector = Object.entries(labels)
    .map((pair) => pair.join('='))
    .join(',');
  const workload = storedWorkload(mesh, context);
  if (!workload) return { pods, selector, replicas: pods.length };

  // The mark is inside `workload`, which a version with laxer defaults replaces whole when it opens the ports again.
  const seen = { ...summaryOf(workload, context), safeDefaults, defaultRequests: defaultRequests || undefined };
  const transitionTime = timestamp(context.now);
  const entries = changes(before?.workload, seen, workload.kind).map((change) => ({ ...change, transitionTime }));
  return {
    pods,
    selector,
    replicas: (isReplicated(workload) ? workload.status?.replicas : undefined) ?? pods.length,
    workload: seen,
    conditions: [...(before?.conditions ?? []), ...entries],
  };
}

/** Adds what holds for every status, also that of a paused resource or of one that fails the schema. */
export function report(status: Status, conditions: readonly Condition[], generation: number, resource: Obj): Status {
  const { conditions: entries = [], pods = [], revNumber = resource.metadata.resourceVersion } = status;
  const history = entries.filter((entry) => entry.status === undefined);
  if (status.revNumber === undefined) {
    const transitionTime = conditions[0]?.lastTransitionTime;
    history.unshift({ type: 'Provisioning', reason: 'provision spec to desired state', transitionTime });
  }
  const others = [...entries.filter((entry) => entry.status !== undefined), ...history.slice(-HISTORY_LENGTH)];
  const phase = phaseOf(conditions);
  return withConditions({ ...status, pods, revNumber, phase, conditions: others }, conditions, generation);
}

function phaseOf(conditions: readonly Condition[]): string {
  const holds = (type: string): boolean => conditions.some((one) => one.type === type && one.status === 'True');
  if (holds('Stalled')) return 'Failed';
  return holds('Ready') ? 'Running' : 'Creating';
}

function summaryOf(workload: Workload, context: Context): Seen {
  const { uid, resourceVersion } = workload.metadata;
  return {
    uid,
    replicas: isReplicated(workload) ? workload.spec?.replicas : undefined,
    templateHash: context.memo(['template', uid, resourceVersion].join(), () => hash(workload.spec?.template)),
  };
}

/** Compares states rather than noting writes, so that a crash between a write and the status loses no entry. */
function changes(before: Seen | undefined, now: Seen, kind: string): Change[] {
  if (!before || before.uid !== now.uid) return [{ type: 'Deployed', reason: `${kind.toLowerCase()} created` }];
  const growth = (now.replicas ?? 0) - (before.replicas ?? 0);
  return [
    ...(growth === 0
      ? []
      : [{ type: growth > 0 ? 'ScalingUp' : 'ScalingDown', reason: 'Instance spec count updated' }]),
    ...(now.templateHash === before.templateHash ? [] : [{ type: 'Provisioning', reason: 'Configuration changed' }]),
  ];
}
