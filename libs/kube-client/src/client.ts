import type { KindInfo } from './kind.ts';
import type { Obj } from './objects.ts';

/** One object, by name. */
export interface Ref {
  readonly kind: KindInfo;
  readonly name: string;
  readonly namespace?: string;
}

/** What a list or a watch covers. No namespace means all of them. */
export interface Query {
  readonly kind: KindInfo;
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  readonly metadataOnly?: boolean;
}

export interface ListOptions {
  readonly limit?: number;
  readonly continue?: string;
  readonly signal?: AbortSignal;
  /** A longer reply is cancelled, and throws `ReplyTooLarge`. The same page can then be asked for with a lower limit. */
  readonly maxBytes?: number;
}

export interface Page {
  readonly items: readonly Obj[];
  readonly resourceVersion: string;
  readonly continue?: string;
  /** The size of the reply, if it came from a server. */
  readonly bytes?: number;
}

export type WatchEvent =
  | { readonly type: 'ADDED' | 'MODIFIED' | 'DELETED'; readonly object: Obj }
  | { readonly type: 'BOOKMARK'; readonly resourceVersion: string };

export interface WriteOptions {
  readonly subresource?: 'status';
  readonly dryRun?: boolean;
  /** Unknown fields are refused, unless this asks the server to drop them. */
  readonly lenient?: boolean;
}

export type Patch = { readonly merge: object } | { readonly json: readonly object[] };

/**
 * The Kubernetes API. Every object returned has its real `apiVersion` and `kind`, also from lists and metadata-only
 * reads, and has been through `cutDepth`. A refusal is an `ApiError`; any other error means that the outcome is unknown.
 */
export interface Client {
  /** Undefined if there is no such object. */
  get(ref: Ref, options?: { readonly metadataOnly?: boolean }): Promise<Obj | undefined>;
  list(query: Query, options?: ListOptions): Promise<Page>;
  /** Ends when the server ends the watch. An `ERROR` event is thrown as an `ApiError`. */
  watch(query: Query, options: { resourceVersion: string; signal: AbortSignal }): AsyncIterable<WatchEvent>;
  create(kind: KindInfo, object: Obj, options?: WriteOptions): Promise<Obj>;
  update(kind: KindInfo, object: Obj, options?: WriteOptions): Promise<Obj>;
  /** A forced server-side apply under the client's field manager. */
  apply(kind: KindInfo, object: Obj, options?: WriteOptions): Promise<Obj>;
  patch(ref: Ref, patch: Patch, options?: WriteOptions): Promise<Obj>;
  /** Deletes in the background. Returns the object if finalizers hold it, else undefined, also if it was gone. */
  delete(
    ref: Ref,
    preconditions?: { uid?: string; resourceVersion?: string },
    options?: Pick<WriteOptions, 'dryRun'>,
  ): Promise<Obj | undefined>;
  /** The kinds served in a group and version; none on a 404. Throws if the API is down, which is not the same. */
  servedKinds(apiVersion: string): Promise<readonly string[]>;
}

export function refOf(kind: KindInfo, { metadata }: Obj): Ref {
  return { kind, name: metadata.name, namespace: metadata.namespace };
}
