import { CacheMiss, IncompleteList, ReadLimitExceeded, type Listing, type Omission } from '@flotilla/informers';
import { sourceOf, type Kind, type KindInfo, type Obj, type Ref, type View } from '@flotilla/kube-client';
import type { Api, Stored } from '@flotilla/manifests';
import type { Owner } from '@flotilla/owner-refs';
import type { Context, GetOptions, ListOptions, Observation, Source } from '../../authoring/context.ts';
import type { Expiry } from '../../authoring/plan.ts';
import type { DigestSource } from '../../staging/update-record.ts';
import { refTo, titleOf } from './refs.ts';
import type { ReconcileScope } from './scope.ts';

const OMITTED: Record<Omission['cause'], string | undefined> = {
  foreign: undefined,
  forbidden: 'the operator may not read it',
  'too-large': 'it has too many large ones',
  'view-failed': 'a view of one of them failed, or is too large',
};

/** Answers one run of a plan from the cache, and is the record of what it read. */
export class Reads {
  readonly context: Context;
  /** What was asked for by name, found or not. This and `listed` leave out reads of `onlyOurs`, which find no input. */
  readonly named: Ref[] = [];
  readonly listed: { readonly what: Kind | View; readonly items: Listing<unknown> }[] = [];
  readonly observed = new Map<string, Source<unknown>>();
  /** Whether an outside system was observed to have failed. */
  sawOutage = false;
  /** The operator's own kinds that the plan has read, and whether it found any. */
  readonly apisRead = new Map<Api, boolean>();
  /** The names of all kinds that it has read. */
  readonly kindsRead = new Set<string>();
  readonly digests = new Map<string, readonly (DigestSource & { readonly name: string })[]>();
  /** What the controller's `certificates` gave. */
  certificates: readonly Expiry[] = [];
  /** The times that it waits for. */
  readonly wakeUps = new Set<number>();
  readonly resourcesRead = new Map<Stored, Api>();
  /** The first read that could not be answered, even if the plan caught it. */
  interruption: Error | undefined;
  readonly #scope: ReconcileScope;
  readonly #resource: Obj | undefined;
  readonly #owners: readonly Owner[];

  constructor(scope: ReconcileScope, owner: Owner, now: number, approve: Context['approve']) {
    this.#scope = scope;
    this.#resource = owner.resource;
    this.#owners = [owner, ...scope.dependencies.shared];
    this.context = this.#newContext(now, approve);
  }

  /** The earliest of `wakeUps`, or `Infinity`. */
  get wakeAt(): number {
    return this.wakeUps.values().reduce((earliest, time) => Math.min(earliest, time), Infinity);
  }

  #newContext(now: number, approve: Context['approve']): Context {
    const { cache, standIns } = this.#scope.dependencies;
    const { reader, once, memos, state } = this.#scope;
    // The cache gives objects of the kind that it is asked for, and values of the view.
    const get = ((what: Kind | View, name: string, options?: string | GetOptions) =>
      this.#get(what, name, typeof options === 'string' ? { namespace: options } : (options ?? {}))) as Context['get'];
    const list = ((what: Kind | View, options: ListOptions = {}) => this.#list(what, options)) as Context['list'];
    const peekAll: Context['peekAll'] = (kind, options) => list(kind.metadata(), { partial: false, ...options });
    return {
      get,
      list,
      getOwn: (kind, name, namespace) => get(kind, name, { namespace, onlyOurs: true }),
      peek: (kind, name, namespace) => get(kind.metadata(), name, namespace),
      peekAll,
      peekOwn: (kind, where) => peekAll(kind, { ...where, onlyOurs: true }),
      serves: (kind) => standIns?.serves?.(kind) ?? this.#read(() => cache.watches.discovery.serves(reader, kind)),
      owns: (object) => this.#owns(object),
      passed: (time) => {
        if (time.getTime() > now) this.wakeUps.add(time.getTime());
        return time.getTime() <= now;
      },
      once: (key, make) => this.#read(() => once.get(key, make, standIns?.generated)),
      memo: (key, make) => memos.get(key, make),
      observe: (source, part) => this.#observe(source, part),
      digest: (objects) => this.#digest(objects),
      approve,
      now: new Date(now),
      failed: state.calls.failure,
    };
  }

  #owns(object: Obj): boolean {
    return this.#owners.some((owner) => owner.relationTo(object) === 'ours');
  }

  #get(what: Kind | View, name: string, { namespace, onlyOurs }: GetOptions): unknown {
    const { cache } = this.#scope.dependencies;
    const { reader } = this.#scope;
    const kind = sourceOf(what);
    const ref = refTo(kind, name, namespace ?? this.#resource?.metadata.namespace ?? this.#scope.namespace);
    if (!onlyOurs) this.named.push(ref);
    return this.#readKind(what, () => {
      const occupant = onlyOurs && cache.get(reader, ref, false);
      if (onlyOurs && !(occupant && this.#owns(occupant))) return [];
      const found = 'source' in what ? cache.view(reader, ref, what) : cache.get(reader, ref, true);
      return found === undefined ? [] : [found];
    })[0];
  }

  #list(what: Kind | View, { onlyOurs, partial, ...where }: ListOptions): Listing<unknown> {
    const { cache } = this.#scope.dependencies;
    const { reader, controller } = this.#scope;
    const kind = sourceOf(what);
    const marks = ({ mark, resource }: Owner): string[] => [mark, resource?.metadata.uid ?? mark];
    const owned = onlyOurs ? { by: this.#owners.flatMap(marks), accepts: (one: Obj) => this.#owns(one) } : undefined;
    const hasOurs = 'keeps' in controller.declaration || cache.watches.declaredFor(kind).some(({ written }) => written);
    const query = { ...where, owned, withForeign: !(onlyOurs ?? hasOurs) };
    return this.#readKind(what, () => {
      const items = cache.list(reader, kind, query, 'source' in what ? what : undefined);
      for (const { cause, namespace } of partial ? [] : items.omitted) {
        const place = namespace === undefined ? '' : ` of namespace ${namespace}`;
        if (OMITTED[cause]) throw new IncompleteList(`all ${kind.plural}${place}`, OMITTED[cause]);
      }
      if (!onlyOurs) this.listed.push({ what, items });
      return items;
    });
  }

  #observe<T>(source: Source<T>, part: string | undefined): Observation<T> {
    const { poller, standIns } = this.#scope.dependencies;
    this.observed.set(source.key, source);
    const seen = standIns?.observe?.(source) ?? this.#read(() => poller.observe(this.#scope.reader, source, part));
    this.sawOutage ||= 'error' in seen;
    return seen;
  }

  #digest(objects: readonly (Obj | undefined)[]): string {
    const { digest, parts } = this.#read(() => this.#scope.dependencies.cache.digest(this.#scope.reader, objects));
    const sources = objects.flatMap((object, index) =>
      object
        ? {
            name: titleOf({ kind: object, ...object.metadata }, undefined),
            title: titleOf({ kind: object, ...object.metadata }, this.#resource),
            digest: parts[index]?.slice(0, 8) ?? '',
            derived: object.kind === 'ConfigMap' && this.#owns(object),
            certificate: this.#certificateIn(object),
          }
        : [],
    );
    this.digests.set(digest, sources);
    return digest;
  }

  #certificateIn(object: Obj): Expiry | undefined {
    return this.certificates.find(
      ({ kind = 'Secret', secret, namespace = this.#resource?.metadata.namespace }) =>
        kind === object.kind && secret === object.metadata.name && namespace === object.metadata.namespace,
    );
  }

  #readKind<Found extends readonly unknown[]>(what: Kind | View, read: () => Found): Found {
    const kind = sourceOf(what);
    this.kindsRead.add(kind.kind);
    if (!isApi(kind)) return this.#read(read);
    if (!this.apisRead.has(kind)) this.apisRead.set(kind, false);
    const found = this.#read(read);
    if (found.length > 0) this.apisRead.set(kind, true);
    // What is read without a view is a resource of the kind.
    if (what === kind && !this.#resource) for (const one of found) this.resourcesRead.set(one as Stored, kind);
    return found;
  }

  #read<T>(read: () => T): T {
    try {
      return read();
    } catch (error) {
      if (error instanceof CacheMiss || error instanceof ReadLimitExceeded) this.interruption ??= error;
      throw error;
    }
  }
}

export function isApi(kind: KindInfo): kind is Api {
  return 'definition' in kind;
}
