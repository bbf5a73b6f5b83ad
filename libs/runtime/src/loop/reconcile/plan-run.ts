import type { Api, Stored } from '@flotilla/manifests';
import { Owner } from '@flotilla/owner-refs';
import {
  entriesOf,
  ownConditions,
  storedCondition,
  worstFirst,
  type PlannedCondition,
} from '../../authoring/conditions.ts';
import { isPaused, type Planned } from '../../authoring/controller.ts';
import type { Context } from '../../authoring/context.ts';
import type { Expiry, Problem } from '../../authoring/plan.ts';
import { stalled } from '../../authoring/problems.ts';
import { Reason } from '../../authoring/reasons.ts';
import { windowOf, type RestartWindow } from '../../staging/restart-window.ts';
import type { Verdict } from '../../vanished-fields/field-guard.ts';
import { canStoreRecord, type ObservedSpec } from '../../vanished-fields/observed-spec.ts';
import { Approvals } from './approvals.ts';
import { expiredCertificates, expirySamples } from './expiries.ts';
import { unrestored } from './generated-secrets.ts';
import { Reads } from './reads.ts';
import type { ReconcileScope } from './scope.ts';

/** A spec at its limits can have a hundred thousand faults, and a condition's message holds a few dozen. */
const MAX_PROBLEMS = 100;

/** A plan's outcome, with the problems of held children among its own. */
export interface PlanResult extends Omit<Planned, 'conditions'> {
  /** The runtime's, and the plan's own. */
  readonly conditions: readonly PlannedCondition[];
  /** The plan's own, as it gave them. */
  readonly own?: Planned['conditions'];
  /** Undefined leaves the stored one. */
  readonly observedSpec?: ObservedSpec;
}

/**
 * One run of a plan over the cache, and what it was seen to depend on. It writes nothing. The operator, the previews
 * and `runPlan` all answer a plan's reads here.
 */
export class PlanRun {
  readonly owner: Owner;
  readonly now: number;
  readonly context: Context;
  readonly reads: Reads;
  /** Undefined if no restart waits for one. */
  readonly window: RestartWindow | undefined;
  readonly #scope: ReconcileScope;
  readonly #resource: Stored | undefined;
  readonly #approvals: Approvals;
  #planned: Planned | undefined;

  /** `resource` is undefined for a shared controller. */
  constructor(scope: ReconcileScope, resource: Stored | undefined) {
    this.#scope = scope;
    this.#resource = resource;
    this.owner = new Owner(resource ?? scope.controller.name, scope.controller.declaration);
    this.now = scope.dependencies.clock.now();
    const { windows } = scope.dependencies;
    this.window = windows && windowOf(resource, windows.fallback);
    this.#approvals = new Approvals(resource, this.now, scope.state.usedDigests);
    this.reads = new Reads(scope, this.owner, this.now, (loss) => this.#approvals.ask(loss));
    this.context = this.reads.context;
  }

  /** Throws `CacheMiss` or `ReadLimitExceeded` if a read did, even one that the plan caught. */
  plan(): PlanResult {
    try {
      // Read first, so that they are known even if a read of the plan's fails.
      const expiries = (this.reads.certificates = this.#expiries());
      const result = this.#withExpiries(this.#planIfWhole(), expiries);
      if (this.reads.interruption) throw this.reads.interruption;
      return result;
    } catch (error) {
      throw this.reads.interruption ?? error;
    }
  }

  /** The same children, with the status and the problems that the plan gives for when they are stored. */
  onceStored(): PlanResult {
    const { report, problems } = this.#planned?.onceStored?.() ?? {};
    this.#planned = { ...this.#planned, report, problems };
    return this.plan();
  }

  /** Adds what follows from the approvals that the plan and the diff have asked for. */
  withApprovals(result: PlanResult): PlanResult {
    const { problems, conditions, children } = result;
    const { condition, until } = this.#approvals.outcome(children !== undefined);
    if (until !== undefined) this.context.passed(new Date(until));
    // That stall asks for its approval itself.
    const hasVanished = problems?.some(({ reason }) => reason === Reason.FieldsVanished);
    const problem = hasVanished ? undefined : this.#approvals.problem;
    return {
      ...result,
      problems: problem ? [problem, ...(problems ?? [])] : problems,
      conditions: condition ? [...conditions, condition] : conditions,
    };
  }

  get usesUnnotedApproval(): boolean {
    return this.#approvals.isUnnoted;
  }

  /** What is reported when the plan cannot run. */
  unplanned(problem: Problem): PlanResult {
    const unplanned = this.#scope.controller.unplanned(this.#resource);
    const result = { ...unplanned, problems: [problem], conditions: this.#conditionsHeldOver() };
    return this.#withExpiries(result, ifReadable(() => this.#expiries()) ?? []);
  }

  #expiries(): readonly Expiry[] {
    const { controller } = this.#scope;
    const resource = this.#resource;
    const isLive = resource && !resource.metadata.deletionTimestamp;
    return (isLive && controller.certificates?.(resource, this.context)) || [];
  }

  #withExpiries(result: PlanResult, expiries: readonly Expiry[]): PlanResult {
    const resource = this.#resource;
    if (!resource || expiries.length === 0) return result;
    const expired = isPaused(resource) ? [] : expiredCertificates(expiries, this.context);
    return {
      ...result,
      problems: expired.length > 0 ? [...(result.problems ?? []), ...expired] : result.problems,
      gauges: [...(result.gauges ?? []), ...expirySamples(resource, expiries)],
    };
  }

  /** `Restoring` is all that tells a restored resource from a running one, once its uid has been noted. */
  #conditionsHeldOver(): PlannedCondition[] {
    const restoring = storedCondition(this.#resource?.status, Reason.Restoring);
    return restoring ? [restoring] : [];
  }

  /** Whether the plan has read a resource that lacks fields, and so may have taken that for an edit. May throw `CacheMiss`. */
  hasReadPruned(): boolean {
    return this.reads.resourcesRead.entries().some(([resource, api]) => {
      const verdict = this.#examine(api, resource);
      if (verdict?.state === 'pruned') return !new Approvals(resource, this.now).ask(verdict.loss);
      return verdict?.state === 'unknown';
    });
  }

  #examine(api: Api, resource: Stored, remembered?: ObservedSpec): Verdict | undefined {
    const observe: Context['observe'] = (source) => this.context.observe(source);
    return this.#scope.dependencies.fieldGuard?.examine(api, resource, {
      reader: this.#scope.reader,
      observe,
      remembered,
    });
  }

  /** A spec that has lost fields to an older CRD is not planned, not even for a deletion. */
  #planIfWhole(): PlanResult {
    const { controller, state } = this.#scope;
    const resource = this.#resource;
    const verdict = controller.api && resource && this.#examine(controller.api, resource, state.observedSpec);
    if (!verdict) return this.#plan();
    if (verdict.state === 'whole') return { ...this.#plan(), observedSpec: verdict.accepted };
    if (verdict.state === 'pruned' && !isPaused(resource) && this.#approvals.ask(verdict.loss)) {
      // Where no record can be stored, the approval must not be used up: it is all that outlasts this process.
      return { ...this.#plan(), observedSpec: canStoreRecord(resource) ? verdict.accepted : verdict.stalled };
    }

    const { message = '', token } = this.#approvals.problem ?? {};
    const problem =
      verdict.state === 'unknown' ? verdict.problem : { ...stalled(Reason.FieldsVanished, message), token };
    const planned = isPaused(resource) ? this.#plan() : { ...controller.unplanned(resource), problems: [problem] };
    return {
      ...planned,
      report: verdict.isStatusWorthWriting && !isReportedPaused(resource) ? planned.report : undefined,
      conditions: this.#conditionsHeldOver(),
      observedSpec: verdict.state === 'pruned' ? verdict.stalled : undefined,
    };
  }

  #plan(): PlanResult {
    const { controller, namespace } = this.#scope;
    const resource = this.#resource;
    const mayGenerate =
      controller.generatesSecrets && resource && !resource.metadata.deletionTimestamp && !isPaused(resource);
    const loss = mayGenerate ? unrestored(resource, this.owner, this.context) : undefined;
    const isRestoring = loss !== undefined && !this.#approvals.ask(loss);
    const planned = isRestoring
      ? controller.unplanned(resource)
      : (this.#planned ??= controller.plan(resource, this.context, namespace));

    const applied = (planned.children ?? []).filter((child) => 'apply' in child);
    if (!controller.generatesSecrets && applied.some(({ generated }) => generated))
      throw new Error('A child is `generated`, but the controller does not declare `generatesSecrets`');
    if (applied.some(({ generated, replace }) => generated && replace))
      throw new Error('A child is `generated`, and so cannot have `replace`: its data would be lost');
    const held = new Set(applied.flatMap(({ heldBy = [] }) => heldBy));
    const problems = held.size > 0 ? [...held.union(new Set(planned.problems))] : planned.problems;
    const restoring = {
      type: Reason.Restoring,
      reason: 'SecretsMissing',
      message: 'Waiting for generated Secrets to be restored',
    };
    return {
      ...planned,
      problems: problems && problems.length > MAX_PROBLEMS ? worstFirst(problems).slice(0, MAX_PROBLEMS) : problems,
      conditions: isRestoring ? [restoring] : ownConditions(planned.conditions),
      own: planned.conditions,
    };
  }
}

/** For a read that only adds to the report of a reconcile which has failed already, perhaps at this very read. */
export function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Whether the resource is paused, and its status says so for this generation. */
function isReportedPaused(resource: Stored): boolean {
  const { status, metadata } = resource;
  const says = ({ reason, observedGeneration }: Record<string, unknown>): boolean =>
    reason === Reason.Paused && observedGeneration === metadata.generation;
  return isPaused(resource) && entriesOf(status).some(says);
}
