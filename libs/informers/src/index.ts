// List and watch, and the cache that plans read. From the server to a plan, an object goes through:
// reflector.ts (list, then watch) -> store.ts (one for each scope) -> cache.ts (reads) -> working-set.ts (one reconcile).
export { Cache } from './cache.ts';
export { CacheMiss } from './cache-miss.ts';
export { danglingFields } from './dangling-fields.ts';
export type { Digests } from './digest.ts';
export { heapLimit, limitsFor, type Limits } from './limits.ts';
export { Pager, PAGES_AT_ONCE } from './pages.ts';
export { reflect } from './reflector.ts';
export { keyOf, kindId, parseKey, scopeId, type Scope } from './scope.ts';
export type { Sink } from './sink.ts';
export type { Change, Retention, Store } from './store.ts';
export { Publisher, Reader } from './subscriptions.ts';
export { ReadLimitExceeded } from './working-set.ts';
