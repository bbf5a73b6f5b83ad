import { Cache, kindId, objectIn, parseKey, type Reader, type Scope, type Store } from '@flotilla/informers';
import type { Client } from '@flotilla/kube-client';
import type { Api, Stored } from '@flotilla/manifests';
import type { Controller } from '../authoring/controller.ts';
import { resourceScopes, retention, unshardedScopes, usedScopes, type Reach } from './scopes.ts';

export interface WorldOptions {
  readonly client: Client;
  readonly manager: string;
  readonly controllers: readonly Controller[];
  readonly reach: Reach;
  onResourceChange(controller: Controller, key: string, change: 'listed' | 'added' | 'changed'): void;
  onError(what: string, error: Error): void;
}

/** The one cache that an operator's controllers share, and their resources in it. */
export class World {
  readonly cache: Cache;
  readonly #resourceScopes: Map<string, Scope[]>;

  constructor(options: WorldOptions) {
    const { client, manager, controllers, reach } = options;
    const apis = controllers.flatMap(({ api }) => api ?? []);
    const scopes = controllers.flatMap((controller) => resourceScopes(controller, reach));
    this.#resourceScopes = Map.groupBy(scopes, ({ kind }) => kindId(kind));
    this.cache = new Cache({
      client,
      scopes: [
        ...scopes,
        ...unshardedScopes(controllers, reach),
        ...controllers.flatMap((controller) => usedScopes(controller, reach, apis)),
      ],
      retention: retention(manager, controllers, (api, key) => this.#storeFor(api, key)?.entry(key) !== undefined),
      onChange: ({ kind, selector }, key, change) => {
        if (selector !== reach.selector) return;
        for (const controller of controllers)
          if (controller.api === kind) options.onResourceChange(controller, key, change);
      },
      onError: (what, error) => {
        options.onError(what, error);
      },
    });
  }

  /** Whether every resource has been listed. */
  get synced(): boolean {
    return this.#resourceStores().every(({ firstList }) => firstList.known);
  }

  /** Resources are listed first, since they decide which other objects are worth keeping. */
  async start(): Promise<void> {
    await Promise.all(this.#resourceStores().map(({ firstList }) => firstList.attempted()));
    this.cache.watches.start();
  }

  resource(api: Api, key: string, reader?: Reader): Stored | undefined {
    const entry = this.#storeFor(api, key)?.entry(key);
    return reader ? reader.objectIn(entry) : objectIn(entry);
  }

  keysOf(api: Api): string[] {
    return (this.#resourceScopes.get(kindId(api)) ?? []).flatMap((scope) => this.cache.watches.storeOf(scope).keys());
  }

  #resourceStores(): Store[] {
    return [...this.#resourceScopes.values()].flat().map((scope) => this.cache.watches.storeOf(scope));
  }

  #storeFor(api: Api, key: string): Store | undefined {
    const { namespace } = parseKey(key);
    const scope = this.#resourceScopes.get(kindId(api))?.find((one) => (one.namespace ?? namespace) === namespace);
    return scope && this.cache.watches.storeOf(scope);
  }
}
