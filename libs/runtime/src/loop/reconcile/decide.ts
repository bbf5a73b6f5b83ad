// Runs the plan, and compares its outcome with the cache. Nothing here writes to the cluster.
import { CacheMiss, IncompleteList, ReadLimitExceeded } from '@flotilla/informers';
import { asError, type Obj } from '@flotilla/kube-client';
import { PersistentVolumeClaim } from '@flotilla/kube-client/kinds';
import type { Stored } from '@flotilla/manifests';
import type { PlannedCondition } from '../../authoring/conditions.ts';
import { isPaused } from '../../authoring/controller.ts';
import type { Problem } from '../../authoring/plan.ts';
import { reconciling, stalled, waiting } from '../../authoring/problems.ts';
import { Reason } from '../../authoring/reasons.ts';
import { stallNotePatch } from '../../vanished-fields/stall-note.ts';
import { isWorkload } from '../../workloads/workload.ts';
import type { DiffInput } from './decide-child.ts';
import { diffChildren, type Diff } from './diff-children.ts';
import { asHeldBy } from './expiries.ts';
import { isIrreplaceable, notePatch } from './generated-secrets.ts';
import { backOffHold, evidenceHold } from './holds.ts';
import { sparingImmutable, type StoredSecrets } from './immutable-secrets.ts';
import { ownedObjects } from './owned-objects.ts';
import { ifReadable, PlanRun, type PlanResult } from './plan-run.ts';
import { refTo } from './refs.ts';
import type { ReconcileScope } from './scope.ts';
import { workloadDown } from './workload-down.ts';
import { contentOf, isOfResource } from './writes.ts';

export interface Decision {
  readonly resource: Stored | undefined;
  readonly run: PlanRun;
  readonly planned: PlanResult;
  readonly diff: Diff;
  /** All that keeps the resource from being Ready. */
  readonly problems: readonly Problem[];
  readonly conditions: readonly PlannedCondition[];
  /** When a wait of the runtime's own ends. */
  readonly retryAt: number;
  /** Set if the plan did not run to its end. The decision then asks for nothing but the status that says so. */
  readonly fault?: { readonly error: Error; readonly panic: boolean };
}

/** Returns the `CacheMiss` to resolve first, if a read was one. With `last`, its `onceStored` stands in for the plan. */
export function decide(scope: ReconcileScope, resource: Stored | undefined, last?: PlanRun): Decision | CacheMiss {
  const run = last ?? new PlanRun(scope, resource);
  try {
    const decision = withWorkloadGauges(decisionOn(last ? run.onceStored() : run.plan(), run, scope, resource), scope);
    // A shared controller cannot leave one resource out, as that would look like its deletion.
    if (decision.diff.writes.length === 0 || !run.hasReadPruned()) return decision;
    const problem = waiting(
      Reason.FieldsVanished,
      'A resource that this controller reads has lost fields to an older CRD',
    );
    return decisionOn({ ...decision.planned, children: undefined, problems: [problem] }, run, scope, resource);
  } catch (error) {
    if (error instanceof CacheMiss) return error;
    if (error instanceof IncompleteList) return withoutPlan(scope, resource, waiting('ListIncomplete', error.message));
    if (error instanceof ReadLimitExceeded) return withoutPlan(scope, resource, stalled('TooLarge', error.message));
    // The error's text stays out of the status, as nobody has vetted it for secrets.
    const problem = waiting('InternalError', 'The operator could not work out what to do; its log has the cause');
    return withoutPlan(scope, resource, problem, { error: asError(error), panic: true });
  }
}

/** Touches no child, and reports the problem. */
export function withoutPlan(
  scope: ReconcileScope,
  resource: Stored | undefined,
  problem: Problem,
  fault?: Decision['fault'],
): Decision {
  const run = new PlanRun(scope, resource);
  const decision = { ...decisionOn(run.unplanned(problem), run, scope, resource), fault };
  return ifReadable(() => withWorkloadGauges(decision, scope)) ?? decision;
}

/** It goes by what is stored, so it also holds for a resource that is paused or refused. */
function withWorkloadGauges(decision: Decision, scope: ReconcileScope): Decision {
  const { resource, planned, problems, diff } = decision;
  // Only the last decision of a reconcile is reported.
  if (!resource || resource.metadata.deletionTimestamp || diff.writes.length > 0 || problems.length === 0)
    return decision;
  const uses = scope.controller.declaration.uses.filter(({ kind, access }) => access === 'own' && isWorkload(kind));
  const workloads = ownedObjects(scope, resource.metadata.uid ?? '', uses, () => false);
  // While a workload is kept in line, its pods are restarted before a certificate ends.
  const own = asHeldBy(diff.workloads.length === 0 ? workloads : [], planned.gauges ?? []);
  const gauges = [...own, ...workloadDown(resource, workloads, problems)];
  return gauges.length === 0 ? decision : { ...decision, planned: { ...planned, gauges } };
}

function storedSecrets({ dependencies, reader, namespace }: ReconcileScope, { owner }: PlanRun): StoredSecrets {
  const { cache, fieldManager } = dependencies;
  return {
    fieldManager,
    get({ apply }, withBody) {
      const ref = refTo(cache.kindOf(apply), apply.metadata.name, apply.metadata.namespace ?? namespace);
      const live = cache.get(reader, ref, withBody);
      return live && owner.relationTo(live) === 'ours' ? live : undefined;
    },
  };
}

function decisionOn(result: PlanResult, run: PlanRun, scope: ReconcileScope, resource: Stored | undefined): Decision {
  const spared = result.children && sparingImmutable(result.children, storedSecrets(scope, run));
  const diff = diffChildren(spared?.children, diffInput(scope, run, resource, result));
  const planned = run.withApprovals(result);
  const { problems = [], call } = planned;
  const isExplained = ({ object: missing }: Problem): boolean =>
    problems.some(
      ({ state, object }) =>
        state !== 'reconciling' || (object?.kind === missing?.kind && object?.name === missing?.name),
    );
  const all = [
    ...problems.filter(({ reason }) => reason === Reason.ApprovalNeeded),
    ...diff.problems,
    ...(spared?.problems ?? []),
    ...problems.filter(({ reason }) => reason !== Reason.ApprovalNeeded),
    ...diff.missing.filter((problem) => !isExplained(problem)),
    ...refusedPods(diff, scope),
  ];
  if (call && all.length === 0) {
    const hasFailed = scope.state.calls.failure?.call === call.name;
    all.push(
      hasFailed ? waiting('CallFailed', `Could not ${call.name}`) : reconciling('Progressing', `About to ${call.name}`),
    );
  }
  const retryAt = diff.held.reduce((earliest, { until }) => Math.min(earliest, until), Infinity);
  return { resource, run, planned, diff, problems: all, conditions: planned.conditions, retryAt };
}

function refusedPods({ writes, workloads }: Diff, { dependencies, reader }: ReconcileScope): Problem[] {
  // Only the last decision of a reconcile is reported.
  if (writes.length > 0) return [];
  return workloads.flatMap(({ live }) => (live && dependencies.refusedPods?.problemOf(reader, live)) ?? []);
}

function diffInput(scope: ReconcileScope, run: PlanRun, resource: Stored | undefined, planned: PlanResult): DiffInput {
  const { owner, now, context, window } = run;
  const { digests, kindsRead, certificates } = run.reads;
  const { children, observedSpec } = planned;
  const { dependencies, controller, state, reader, wanted, namespace } = scope;
  const { cache, fieldManager, revision, rollouts } = dependencies;
  const isSpared = (live: Obj): boolean =>
    controller.generatesSecrets === true && resource !== undefined && isIrreplaceable(live, resource, fieldManager);
  return {
    owner,
    namespace,
    wanted,
    kindsRead,
    stored: {
      kindOf: (object) => cache.kindOf(object),
      isAvailable: (kind) => cache.isAvailable(reader, kind),
      get: (ref, withBody) => cache.get(reader, ref, withBody),
      prunable(skip) {
        const owned = controller.declaration.uses.filter(({ access }) => access === 'own');
        // A claim has no owner reference, and is found by its annotation.
        const claims = resource ? owned.filter(({ kind }) => kind.kind === PersistentVolumeClaim.kind) : [];
        return [
          ...ownedObjects(scope, resource?.metadata.uid ?? owner.mark, owned, skip),
          ...(claims.length > 0 ? ownedObjects(scope, owner.mark, claims, skip) : []),
        ]
          .filter((live) => !controller.eachNamespaceOf || live.metadata.namespace === namespace)
          .filter((live) => owner.mayPrune(live, PersistentVolumeClaim.is(live)) && !isSpared(live));
      },
    },
    staging: {
      manager: fieldManager,
      revision,
      resource,
      digests,
      now,
      window,
      certificates,
      upToDate: state.upToDate,
      coordinator: rollouts && { claim: (live, newImages) => rollouts.claim(reader, live, newImages) },
    },
    holdOn: (write) => backOffHold(write, scope, resource, now) ?? evidenceHold(write, scope, resource, planned, run),
    needsReplacing: (write) => scope.immutable.size > 0 && scope.immutable.has(contentOf(write)),
    approve: (loss) => context.approve(loss),
    annotation(writes) {
      if (!resource || resource.metadata.deletionTimestamp || isPaused(resource)) return undefined;
      // One patch notes all the Secrets, and a second patch of the resource in one go would be refused.
      if (writes.some((write) => write.ref.kind.kind === 'Secret' || isOfResource(write, resource))) return undefined;
      const secrets =
        controller.generatesSecrets && children ? notePatch(resource, children, owner, context) : undefined;
      return secrets ?? stallNotePatch(resource, observedSpec);
    },
  };
}
