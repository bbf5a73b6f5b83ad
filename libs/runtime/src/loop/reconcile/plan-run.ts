import { CacheMiss, ReadLimitExceeded, type Reader } from '@flotilla/informers';
import type { Kind, KindInfo, Obj, Ref } from '@flotilla/kube-client';
import type { Api, Stored } from '@flotilla/manifests';
import { Owner } from '@flotilla/owner-refs';
import { worstFirst, type Remark } from '../../authoring/conditions.ts';
import { isPaused, type Controller, type Planned } from '../../authoring/controller.ts';
import type { Context, Source } from '../../authoring/plan.ts';
import type { DigestSource } from '../../staging/update-record.ts';
import { Approvals } from './approvals.ts';
import type { Dependencies } from './dependencies.ts';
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
}

/** A plan's outcome, with the problems of held children and of approvals among its own. */
export interface PlanResult extends Planned {
  readonly remarks: readonly Remark[];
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
  #interruption: Error | undefined;

  constructor(dependencies: Dependencies, input: PlanInput) {
    this.#input = input;
    this.#approvals = new Approvals(input.resource);
    this.owner = new Owner(input.resource ?? input.controller.name, input.controller.declaration);
    this.now = dependencies.clock.now();
    this.context = this.#contextOver(dependencies);
  }

  /** Throws `CacheMiss` or `ReadLimitExceeded` if a read did, even one that the plan caught. */
  plan(): PlanResult {
    try {
      const result = this.#plan();
      if (this.#interruption) throw this.#interruption;
      return result;
    } catch (error) {
      throw this.#interruption ?? error;
    }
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
    const { problem, usedUp } = this.#approvals;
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
        // A plan that stopped early has not asked for what it still needs.
        ...(usedUp && planned.children ? [usedUp] : []),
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

function isApi(kind: KindInfo): kind is Api {
  return 'definition' in kind;
}
