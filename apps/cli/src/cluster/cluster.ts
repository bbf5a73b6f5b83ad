import { connect, hasCode, loadUserConfig } from '@flotilla/kube-client';
import type { ClusterConfig, ConnectedClient, KindInfo, LoginOptions, Obj, Query, Ref } from '@flotilla/kube-client';
import { schemas } from '@flotilla/runtime';
import { UsageError, VERSION } from '@flotilla/runtime/internal';
import { KINDS, type FleetKind, type Target } from '../operators.ts';
import type { Options } from '../options.ts';
import { withoutProgress } from '../output/terminal.ts';

const PAGE = 250;

/** The answer to a read that the user has no right to. It is not the same as absent. */
export const HIDDEN = Symbol('hidden');
export type Hidden = typeof HIDDEN;

export interface Found extends FleetKind {
  readonly resource: Obj;
}

export function namespaceOf({ namespace }: Options): string | undefined {
  if (namespace === undefined || schemas.dnsLabel.safeParse(namespace).success) return namespace;
  throw new UsageError(`-n: "${namespace}" is not the name of a namespace`);
}

/** As kubectl reads it: whole seconds or a Go duration, and no limit unless it is above zero. */
function requestTimeoutOf({ 'request-timeout': text }: Options): number | undefined {
  if (!text) return undefined;
  const ms = schemas.parseDuration(/^\+?\d+$/.test(text) ? `${text}s` : text);
  if (ms === undefined)
    throw new UsageError(`--request-timeout: "${text}" is neither whole seconds nor a time such as 500ms, 5s or 2m`);
  return ms > 0 ? ms : Infinity;
}

/** Reads the cluster as far as the user may, and keeps a list of what was forbidden. */
export class Cluster {
  readonly config: ClusterConfig;
  readonly client: ConnectedClient;
  /** Of `-n`, or else of the context. Undefined with `-A`. */
  readonly namespace: string | undefined;
  readonly selector: string | undefined;
  readonly #unseen = new Set<string>();
  readonly #doubts = new Set<string>();
  readonly #served = new Map<string, Promise<readonly string[]>>();

  /** Goes where kubectl would. Clients that are made from `config` share one login. */
  static async open(options: Options, login?: LoginOptions): Promise<Cluster> {
    const timeoutMs = requestTimeoutOf(options);
    const loaded = await loadUserConfig({
      kubeconfig: options.kubeconfig,
      context: options.context,
      impersonate: { as: options.as, 'as-uid': options['as-uid'], 'as-groups': options['as-group'] },
      login: { stdinTaken: options.filename?.includes('-'), around: withoutProgress, ...login },
    });
    const config = { ...loaded, timeoutMs };
    const namespace = options['all-namespaces'] ? undefined : (namespaceOf(options) ?? config.namespace);
    return new Cluster(config, namespace, options.selector);
  }

  constructor(config: ClusterConfig, namespace: string | undefined, selector: string | undefined) {
    this.config = config;
    this.client = connect(config, { fieldManager: 'flotilla', userAgent: `flotilla/${VERSION}` });
    this.namespace = namespace;
    this.selector = selector;
  }

  /** Such as `secrets in shop`. */
  get unseen(): string[] {
    return [...this.#unseen].sort();
  }

  get unseenNotes(): string[] {
    const places = Map.groupBy(this.unseen, (what) => what.replace(/^\S+/, ''));
    const forbidden = Array.from(places, ([place, all]) => {
      const kinds = all.map((what) => what.replace(place, ''));
      return `Could not see, as you may not read them: ${kinds.join(', ')}${place}.`;
    });
    return [...forbidden, ...this.#doubts];
  }

  /** Adds to `unseenNotes` something that could not be known for another cause than rights. */
  doubt(note: string): void {
    this.#doubts.add(note);
  }

  async serves({ apiVersion, kind }: KindInfo): Promise<boolean> {
    const kinds = this.#served.get(apiVersion) ?? this.client.servedKinds(apiVersion);
    this.#served.set(apiVersion, kinds);
    return (await kinds).includes(kind);
  }

  get(ref: Ref, options?: { metadataOnly: boolean }): Promise<Obj | undefined | Hidden> {
    return this.client.get(ref, options).catch((error: unknown) => this.#unlessForbidden(error, ref));
  }

  /** Empty if the cluster does not serve the kind. */
  async list(query: Query): Promise<Obj[] | Hidden> {
    const items: Obj[] = [];
    try {
      let next: string | undefined;
      do {
        const page = await this.client.list(query, { limit: PAGE, continue: next });
        items.push(...page.items);
        next = page.continue;
      } while (next);
      return items;
    } catch (error) {
      return hasCode(error, 404) ? [] : this.#unlessForbidden(error, query);
    }
  }

  /** The resources of a kind that `-n`, `-A` and `-l` cover. */
  queryOf(kind: KindInfo): Query {
    return { kind, namespace: kind.namespaced ? this.namespace : undefined, labelSelector: this.selector };
  }

  /** With no target, all five kinds. Throws if a named resource is missing, or if no kind may be listed. */
  async find(targets: readonly Target[]): Promise<Found[]> {
    const lists = await Promise.all((targets.length > 0 ? targets : KINDS).map((target) => this.#find(target)));
    if (lists.every((list) => list === HIDDEN)) throw new Error(`you may not list ${this.unseen.join(', ')}`);
    const found = lists.flatMap((list) => (list === HIDDEN ? [] : list));
    return [...new Map(found.map((one) => [one.resource.metadata.uid, one])).values()];
  }

  /** The object of this name, or with `-A` those of every namespace. Throws if it may not be read. */
  async named(kind: KindInfo, name: string): Promise<readonly Obj[]> {
    if (this.selector !== undefined) throw new UsageError('give either names or -l');
    const { namespace } = this.queryOf(kind);
    if (kind.namespaced && namespace === undefined)
      return (await this.client.list({ kind, fieldSelector: `metadata.name=${name}` })).items;
    return [await this.client.get({ kind, name, namespace })].filter((object) => object !== undefined);
  }

  absenceOf(kind: KindInfo, name: string): string {
    const { namespace } = this.queryOf(kind);
    return `there is no ${kind.kind} ${name}${namespace ? ` in ${namespace}` : ''}`;
  }

  async #find({ api, operator, name }: Target): Promise<Found[] | Hidden> {
    const query = this.queryOf(api);
    if (name === undefined) {
      const resources = await this.list(query);
      return resources === HIDDEN ? HIDDEN : resources.map((resource) => ({ api, operator, resource }));
    }
    const resources = await this.named(api, name);
    if (resources.length === 0) throw new Error(this.absenceOf(api, name));
    return resources.map((resource) => ({ api, operator, resource }));
  }

  #unlessForbidden(error: unknown, { kind, namespace }: Query | Ref): Hidden {
    if (!hasCode(error, 403)) throw error;
    this.#unseen.add(kind.namespaced ? `${kind.plural} in ${namespace ?? 'all namespaces'}` : kind.plural);
    return HIDDEN;
  }
}

export const visible = <T>(list: T[] | Hidden): T[] => (list === HIDDEN ? [] : list);
