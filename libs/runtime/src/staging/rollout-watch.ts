// The workloads that this revision has restarted, from a watch of their own. The cache will not do: it drops objects that
// do not fit, and a standby's may be behind. This begins with a list, and keeps a few fields of every object.
import { reflect, type Pager, type Sink } from '@flotilla/informers';
import { refOf, type Client, type KindInfo, type Obj, type WatchEvent } from '@flotilla/kube-client';
import { restartedOf, type Observer, type Restarted } from './restarted.ts';
import { STAGED_UPDATE } from './update-record.ts';

/** What the coordinator reads of the cluster. */
export interface RestartedWorkloads {
  /** Undefined until every list has been tried, and while one is not whole. */
  all(): Iterable<Restarted> | undefined;
  has(workload: Obj): boolean;
  /** Asks the server whether the workload is among them. */
  isStored(workload: Obj): Promise<boolean>;
  /** Resolves after the first attempt at every list, whatever its result. */
  readonly attempted: Promise<unknown>;
}

export interface RolloutSource {
  readonly client: Client;
  readonly pager: Pager;
  readonly scopes: readonly { readonly kind: KindInfo; readonly namespace?: string; readonly name?: string }[];
  observer(): Observer;
  onError(kind: string, error: Error): void;
  /** A watched namespace that we may not read, or that has been deleted, has nothing that we reconcile. */
  isForbidden(namespace: string | undefined): boolean;
}

/** Watches until `signal` aborts. */
export function watchRollout(source: RolloutSource, onChange: () => void, signal: AbortSignal): RestartedWorkloads {
  const { client, pager, scopes } = source;
  const feeds = scopes.map(({ kind, namespace, name }) => {
    const feed = new Feed(source, kind, onChange);
    // Our right may be for that name alone.
    const fieldSelector = name === undefined ? undefined : `metadata.name=${name}`;
    void reflect(client, { kind, namespace, fieldSelector, labelSelector: STAGED_UPDATE }, feed, signal, pager);
    return { feed, namespace };
  });
  return {
    attempted: Promise.all(feeds.map(({ feed }) => feed.attempted.promise)),
    all() {
      const readable = feeds.filter(({ feed, namespace }) => feed.isWhole || !source.isForbidden(namespace));
      if (readable.some(({ feed }) => !feed.isWhole)) return undefined;
      return readable.values().flatMap(({ feed }) => feed.restarted.values());
    },
    has: ({ metadata }) => feeds.some(({ feed }) => feed.restarted.has(metadata.uid)),
    async isStored(workload) {
      const scope = scopes.find(({ kind }) => kind.kind === workload.kind);
      if (!scope || source.isForbidden(workload.metadata.namespace)) return false;
      const stored = await client.get(refOf(scope.kind, workload));
      return stored?.metadata.uid === workload.metadata.uid && !!stored && !!restartedOf(stored, source.observer());
    },
  };
}

class Feed implements Sink {
  /** By uid. */
  restarted = new Map<string | undefined, Restarted>();
  isWhole = false;
  readonly attempted = Promise.withResolvers<undefined>();
  readonly #source: RolloutSource;
  readonly #kind: KindInfo;
  readonly #onChange: () => void;
  #listed = new Map<string | undefined, Restarted>();

  constructor(source: RolloutSource, kind: KindInfo, onChange: () => void) {
    this.#kind = kind;
    this.#source = source;
    this.#onChange = onChange;
  }

  listing(): void {
    this.isWhole = false;
    this.#listed = new Map();
  }

  listed(workloads: readonly Obj[]): void {
    for (const workload of workloads) this.#put(this.#listed, workload);
  }

  synced(): void {
    this.restarted = this.#listed;
    this.#settle(true);
  }

  changed(event: WatchEvent): void {
    if (event.type === 'DELETED') this.restarted.delete(event.object.metadata.uid);
    else if (event.type !== 'BOOKMARK') this.#put(this.restarted, event.object);
    // A watch that was only throttled goes on without a list.
    this.#settle(true);
  }

  failed(error: Error): void {
    this.#source.onError(this.#kind.kind, error);
    this.#settle(false);
  }

  #settle(isWhole: boolean): void {
    this.isWhole = isWhole;
    this.attempted.resolve(undefined);
    this.#onChange();
  }

  #put(into: Map<string | undefined, Restarted>, workload: Obj): void {
    const { uid } = workload.metadata;
    const restarted = restartedOf(workload, this.#source.observer(), this.restarted.get(uid));
    if (restarted) into.set(uid, restarted);
    else into.delete(uid);
  }
}
