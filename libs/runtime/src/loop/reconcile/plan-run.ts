import { CacheMiss, ReadLimitExceeded, type Reader } from '@flotilla/informers';
import { isObj, type Kind, type KindInfo, type Obj, type Ref } from '@flotilla/kube-client';
import type { Api, Stored } from '@flotilla/manifests';
import { Owner } from '@flotilla/owner-refs';
import { entriesOf, storedRemark, worstFirst, type Remark } from '../../authoring/conditions.ts';
import { isPaused, type Controller, type Planned } from '../../authoring/controller.ts';
import type { Context, Expiry, Problem, Source } from '../../authoring/plan.ts';
import { stalled } from '../../authoring/problems.ts';
import type { DigestSource } from '../../staging/update-record.ts';
import type { FieldGuard, Verdict } from '../../vanished-fields/field-guard.ts';
import { canStoreRecord, type ObservedSpec } from '../../vanished-fields/observed-spec.ts';
import type { UsedDigests } from '../resource/key-state.ts';
import { Approvals } from './approvals.ts';
import type { Dependencies } from './dependencies.ts';
import { expiredCertificates, expirySamples } from './expiries.ts';
import { unrestored } from './generated-secrets.ts';
import type { OnceValues } from './once-values.ts';
import { refTo, titleOf } from './refs.ts';

/** A spec at its limits can have a hundred thousand faults, and a condition's message holds a few dozen. */
const MAX_PROBLEMS = 100;

export interface PlanInput {
  readonly controller: Controller;
  /** Undefined for a shared controller. */
  readonly resource: Stored | undefined;
  readonly namespace: string | undefined;
  readonly reader: Reader;
  readonly once: OnceValues;
  readonly memos: OnceValues;
  readonly failed: Context['failed'];
  readonly remembered?: ObservedSpec;
  readonly usedDigests?: UsedDigests;
}

/** A plan's outcome, with the problems of held children and of approvals among its own. */
export interface PlanResult extends Planned {
  readonly remarks: readonly Remark[];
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
  readonly observed = new Map<string, Source<unknown>>();
  /** The operator's own kinds that the plan has read, and whether it found any. */
  readonly apisRead = new Map<Api, boolean>();
  /** The names of all kinds that it has read. */
  readonly kindsRead = new Set<string>();
  readonly digests = new Map<string, readonly DigestSource[]>();
  /** The earliest time that the plan waits for. */
  wakeAt = Infinity;
  readonly #input: PlanInput;
  readonly #approvals: Approvals;
  readonly #fieldGuard: FieldGuard | undefined;
  readonly #resourcesRead = new Map<Stored, Api>();
  #interruption: Error | undefined;

  constructor(dependencies: Dependencies, input: PlanInput) {
    this.#input = input;
    this.#fieldGuard = dependencies.fieldGuard;
    this.owner = new Owner(input.resource ?? input.controller.name, input.controller.declaration);
    this.now = dependencies.clock.now();
    this.#approvals = new Approvals(input.resource, this.now, input.usedDigests);
    this.context = this.#contextOver(dependencies);
  }

  /** Throws `CacheMiss` or `ReadLimitExceeded` if a read did, even one that the plan caught. */
  plan(): PlanResult {
    try {
      // Read first, so that they are known even if a read of the plan's fails.
      const expiries = this.#expiries();
      const result = this.#withExpiries(this.#planIfWhole(), expiries);
      if (this.#interruption) throw this.#interruption;
      return result;
    } catch (error) {
      throw this.#interruption ?? error;
    }
  }

  get usesUnnotedApproval(): boolean {
    return this.#approvals.isUnnoted;
  }

  /** What is reported when the plan cannot run. */
  unplanned(problem: Problem): PlanResult {
    const { controller, resource } = this.#input;
    const result = { ...controller.unplanned(resource), problems: [problem], remarks: this.#remarksHeldOver() };
    return this.#withExpiries(result, ifReadable(() => this.#expiries()) ?? []);
  }

  #expiries(): readonly Expiry[] {
    const { controller, resource } = this.#input;
    const isLive = resource && !resource.metadata.deletionTimestamp;
    return (isLive && controller.certificates?.(resource, this.context)) || [];
  }

  #withExpiries(result: PlanResult, expiries: readonly Expiry[]): PlanResult {
    const { resource } = this.#input;
    if (!resource || expiries.length === 0) return result;
    const expired = isPaused(resource) ? [] : expiredCertificates(expiries, this.context);
    return {
      ...result,
      problems: expired.length > 0 ? [...(result.problems ?? []), ...expired] : result.problems,
      gauges: [...(result.gauges ?? []), ...expirySamples(resource, expiries)],
    };
  }

  /** `Restoring` is all that tells a restored resource from a running one, once its uid has been noted. */
  #remarksHeldOver(): Remark[] {
    return [storedRemark(this.#input.resource?.status, 'Restoring') ?? [], this.#approvalRemarks(false)].flat();
  }

  #approvalRemarks(isPlanComplete: boolean): Remark[] {
    const { remark, until } = this.#approvals.standing(isPlanComplete);
    if (until !== undefined) this.context.passed(new Date(until));
    return remark ? [remark] : [];
  }

  /** Whether the plan has read a resource that lacks fields, and so may have taken that for an edit. May throw `CacheMiss`. */
  hasReadPruned(): boolean {
    return this.#resourcesRead.entries().some(([resource, api]) => {
      const verdict = this.#examine(api, resource);
      if (verdict?.state === 'pruned') return !new Approvals(resource, this.now).ask(verdict.loss);
      return verdict?.state === 'unknown';
    });
  }

  #examine(api: Api, resource: Stored, remembered?: ObservedSpec): Verdict | undefined {
    const observe: Context['observe'] = (source) => this.context.observe(source);
    return this.#fieldGuard?.examine(api, resource, { reader: this.#input.reader, observe, remembered });
  }

  /** A spec that has lost fields to an older CRD is not planned, not even for a deletion. */
  #planIfWhole(): PlanResult {
    const { controller, resource, remembered } = this.#input;
    const verdict = controller.api && resource && this.#examine(controller.api, resource, remembered);
    if (!verdict) return this.#plan();
    if (verdict.state === 'whole') return { ...this.#plan(), observedSpec: verdict.accepted };
    if (verdict.state === 'pruned' && !isPaused(resource) && this.#approvals.ask(verdict.loss)) {
      // Where no record can be stored, the approval must not be used up: it is all that outlasts this process.
      return { ...this.#plan(), observedSpec: canStoreRecord(resource) ? verdict.accepted : verdict.stalled };
    }

    const problem =
      verdict.state === 'unknown' ? verdict.problem : stalled('FieldsVanished', this.#approvals.problem?.message ?? '');
    const planned = isPaused(resource) ? this.#plan() : { ...controller.unplanned(resource), problems: [problem] };
    return {
      ...planned,
      report: verdict.isStatusWorthWriting && !isReportedPaused(resource) ? planned.report : undefined,
      remarks: this.#remarksHeldOver(),
      observedSpec: verdict.state === 'pruned' ? verdict.stalled : undefined,
    };
  }

  #plan(): PlanResult {
    const { controller, resource, namespace } = this.#input;
    const mayGenerate =
      controller.generatesSecrets && resource && !resource.metadata.deletionTimestamp && !isPaused(resource);
    const loss = mayGenerate ? unrestored(resource, this.owner, this.context) : undefined;
    const isRestoring = loss !== undefined && !this.#approvals.ask(loss);
    const planned = isRestoring ? controller.unplanned(resource) : controller.plan(resource, this.context, namespace);

    const applied = (planned.children ?? []).filter((child) => 'apply' in child);
    if (!controller.generatesSecrets && applied.some(({ generated }) => generated))
      throw new Error('A child is `generated`, but the controller does not declare `generatesSecrets`');
    const { problem } = this.#approvals;
    const held = applied.flatMap(({ heldBy = [] }) => heldBy);
    const added = [...new Set([...(problem ? [problem] : []), ...held])];
    const problems =
      added.length > 0
        ? [...added, ...(planned.problems ?? []).filter((one) => !added.includes(one))]
        : planned.problems;
    return {
      ...planned,
      problems: problems && problems.length > MAX_PROBLEMS ? worstFirst(problems).slice(0, MAX_PROBLEMS) : problems,
      remarks: [
        ...(isRestoring
          ? [{ type: 'Restoring', reason: 'SecretsMissing', message: 'Waiting for generated Secrets to be restored' }]
          : []),
        ...this.#approvalRemarks(planned.children !== undefined),
      ],
    };
  }

  #contextOver({ cache, poller, shared }: Dependencies): Context {
    const { reader, resource, once, memos, failed } = this.#input;
    const place = resource?.metadata.namespace ?? this.#input.namespace;
    const owners = [this.owner, ...shared];
    const owns = (object: Obj): boolean => owners.some((one) => one.relationTo(object) === 'ours');
    const find = <T>(
      kind: KindInfo,
      name: string,
      namespace: string | undefined,
      read: (ref: Ref) => T | undefined,
    ): T | undefined => this.#readKind(kind, () => [read(refTo(kind, name, namespace ?? place))])[0];
    const peek: Context['peek'] = (kind, name, namespace) =>
      find(kind, name, namespace, (ref) => cache.peek(reader, ref));
    const ifOurs = <T extends Obj>(object: T | undefined): T | undefined =>
      object && owns(object) ? object : undefined;
    const get = <T extends Obj>(kind: Kind<T>, name: string, namespace?: string): T | undefined => {
      const object = find(kind, name, namespace, (ref) => cache.get(reader, ref, true));
      return object && kind.is(object) ? object : undefined;
    };
    return {
      get,
      peek,
      getOwn(kind, name, namespace) {
        // The body of someone else's Secret is never fetched.
        if (kind.metadataOnly && !ifOurs(peek(kind, name, namespace))) return undefined;
        return ifOurs(get(kind, name, namespace));
      },
      derive: (kind, name, summarize, namespace) =>
        find(kind, name, namespace, (ref) => cache.derive(reader, { ...ref, kind }, summarize)),
      list: (kind, where = {}) =>
        this.#readKind(kind, () => cache.list(reader, kind, where)).filter((object) => kind.is(object)),
      listBy: (kind, field, value) =>
        this.#readKind(kind, () => cache.listBy(reader, kind, field, value)).filter((object) => kind.is(object)),
      peekAll: (kind, where = {}) => this.#readKind(kind, () => cache.peekAll(reader, kind, where)),
      peekOwn: (kind, where = {}) => {
        const ids = owners.flatMap((one) => [one.mark, one.resource?.metadata.uid ?? []].flat());
        return this.#readKind(kind, () => cache.peekAll(reader, kind, where, ids)).filter(owns);
      },
      serves: (kind) => this.#read(() => cache.watches.discovery.serves(reader, kind)),
      owns,
      passed: (time) => {
        if (time.getTime() > this.now) this.wakeAt = Math.min(this.wakeAt, time.getTime());
        return time.getTime() <= this.now;
      },
      once: (key, make) => this.#read(() => once.get(key, make)),
      memo: (key, make) => memos.get(key, make),
      observe: (source, part) => {
        this.observed.set(source.key, source);
        return this.#read(() => poller.observe(reader, source, part));
      },
      digest: (objects) => {
        const { digest, parts } = this.#read(() => cache.digest(reader, objects));
        const sources = objects.flatMap((object, index) =>
          object
            ? {
                title: titleOf({ kind: object, ...object.metadata }, resource),
                digest: parts[index]?.slice(0, 8) ?? '',
                derived: object.kind === 'ConfigMap' && owns(object),
              }
            : [],
        );
        this.digests.set(digest, sources);
        return digest;
      },
      approve: (loss) => this.#approvals.ask(loss),
      now: new Date(this.now),
      failed,
    };
  }

  #readKind<T>(kind: KindInfo, read: () => T[]): T[] {
    this.kindsRead.add(kind.kind);
    if (isApi(kind) && !this.apisRead.has(kind)) this.apisRead.set(kind, false);
    const found = this.#read(read);
    if (isApi(kind) && found[0] !== undefined) this.apisRead.set(kind, true);
    // What was only peeked at has no spec to lack.
    if (isApi(kind) && !this.#input.resource)
      for (const one of found) if (isObj(one) && ('spec' in one || 'status' in one)) this.#resourcesRead.set(one, kind);
    return found;
  }

  #read<T>(read: () => T): T {
    try {
      return read();
    } catch (error) {
      if (error instanceof CacheMiss || error instanceof ReadLimitExceeded) this.#interruption ??= error;
      throw error;
    }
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

function isApi(kind: KindInfo): kind is Api {
  return 'definition' in kind;
}

/** Whether the resource is paused, and its status says so for this generation. */
function isReportedPaused(resource: Stored): boolean {
  const { status, metadata } = resource;
  const says = ({ reason, observedGeneration }: Record<string, unknown>): boolean =>
    reason === 'Paused' && observedGeneration === metadata.generation;
  return isPaused(resource) && entriesOf(status).some(says);
}
