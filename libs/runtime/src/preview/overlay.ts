import { once } from 'node:events';
import { applyLocally, replacing } from '@flotilla/apply';
import { keyOf, kindId } from '@flotilla/informers';
import { hash, isRecord, mergePatch, valueAt, withValueAt } from '@flotilla/json';
import {
  ApiError,
  hasCode,
  hasLabels,
  isObj,
  refOf,
  type Client,
  type FieldSet,
  type KindInfo,
  type ManagedFields,
  type Obj,
  type Page,
  type Patch,
  type Query,
  type Ref,
  type WriteOptions,
} from '@flotilla/kube-client';
import { withServerDefaults } from './server-defaults.ts';

/** What lies under the overlay. It is only read, and asked for dry runs. */
export type Backend = Pick<Client, 'get' | 'list' | 'servedKinds'> & {
  /** The object as the server would store it after this write. It throws the server's refusal. */
  dryRun(
    ref: Ref,
    write: { readonly apply: Obj } | { readonly create: Obj } | { readonly delete: true } | Patch,
  ): Promise<Obj | undefined>;
};

export interface Change {
  readonly before: Obj | undefined;
  readonly after: Obj | undefined;
}

/** Whether the object was deleted, and another made under its name. */
export function isReplaced({ before, after }: Change): boolean {
  const [old, next] = [before?.metadata.uid, after?.metadata.uid];
  return old !== undefined && next !== undefined && old !== next;
}

interface Layer extends Change {
  /** What the next apply starts from: `before`, with our patches. */
  readonly origin: Obj | undefined;
  /** How `origin` stands to the backend's object. `apart` is one that the user gave, or that we have deleted. */
  readonly basis: 'same' | 'patched' | 'apart';
  readonly written: boolean;
}

const idOf = (object: Obj): string => `${kindId(object)} ${keyOf(object.metadata)}`;

/** A uid that is the same from run to run. */
function fixedUid(object: Obj, salt = ''): string {
  return hash(idOf(object) + salt).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}

/** The entry of a manager that has applied every field of `object`. Lists count as atomic. */
export function appliedWhole(object: Obj, manager: string): ManagedFields {
  const fieldsIn = (value: unknown): FieldSet =>
    Object.fromEntries(
      Object.entries(isRecord(value) ? value : {}).map(([key, inner]) => [`f:${key}`, fieldsIn(inner)]),
    );
  return { manager, operation: 'Apply', fieldsV1: fieldsIn(object) };
}

/** An API server in memory, on top of a real one or of nothing. The real loop runs against it, and nothing is stored. */
export class Overlay implements Client {
  readonly #backend: Backend;
  readonly #manager: string;
  readonly #layers = new Map<string, Layer>();
  /** Above any real version, so that the cache takes our replies for news. */
  #version = 10n ** 20n;

  constructor(backend: Backend, manager: string) {
    this.#backend = backend;
    this.#manager = manager;
  }

  /** Makes an object look as if the cluster held it. */
  place(object: Obj): Obj {
    const placed = this.#stamp(object);
    this.#layers.set(idOf(object), { before: placed, origin: placed, after: placed, basis: 'apart', written: false });
    return placed;
  }

  changes(): Change[] {
    return [...this.#layers.values()].filter(({ written }) => written);
  }

  /** What has been placed or written, and not deleted. */
  objects(): Obj[] {
    return [...this.#layers.values()].flatMap(({ after }) => after ?? []);
  }

  async get(ref: Ref): Promise<Obj | undefined> {
    return (await this.#layerOf(ref)).after;
  }

  async list(query: Query, options?: Parameters<Client['list']>[1]): Promise<Page> {
    const page = await this.#backend.list(query, options);
    const items = page.items.filter((object) => !this.#layers.has(idOf(object)));
    const ours = page.continue ? [] : this.objects().filter((object) => matches(query, object));
    return { ...page, items: [...items, ...ours] };
  }

  /** Nothing happens here but our own writes, whose replies the cache has already. */
  async *watch(_: Query, { signal }: { signal: AbortSignal }): AsyncGenerator<never> {
    if (!signal.aborted) await once(signal, 'abort');
    yield* [];
  }

  servedKinds(apiVersion: string): Promise<readonly string[]> {
    return this.#backend.servedKinds(apiVersion);
  }

  async apply(kind: KindInfo, applied: Obj): Promise<Obj> {
    const ref = refOf(kind, applied);
    const layer = await this.#layerOf(ref);
    const { origin, basis } = layer;
    if (layer.after && applied.metadata.uid === undefined) throw new ApiError(409, 'Conflict', 'the name is taken');
    const bare = { ...applied, metadata: { ...applied.metadata, uid: undefined, resourceVersion: undefined } };
    const local = origin ? applyLocally(origin, bare, this.#manager) : bare;
    // The server has not seen our patches, so its own apply would start from the wrong object.
    const write = basis === 'patched' && origin ? replacing(origin, local) : { apply: bare };
    const stored = basis === 'apart' ? undefined : await this.#backend.dryRun(ref, write).catch(unlessNotFound);
    const result = stored ?? (basis === 'apart' ? local : { ...local, ...withServerDefaults(local, origin) });
    // From here on all of it counts as ours, so that the loop finds no drift in it.
    const managedFields = [appliedWhole(applied, this.#manager)];
    // An object that is made again after a delete is another.
    const uid = layer.after?.metadata.uid ?? fixedUid(applied, layer.written ? String(this.#version) : '');
    return this.#write(layer, { ...result, metadata: { ...result.metadata, uid, managedFields } });
  }

  async patch(ref: Ref, patch: Patch, options?: WriteOptions): Promise<Obj> {
    const layer = await this.#layerOf(ref);
    if (!layer.after) throw new ApiError(404, 'NotFound', `${ref.kind.kind} ${ref.name} not found`);
    if (options?.dryRun) return (await this.#backend.dryRun(ref, patch)) ?? layer.after;
    // A JSON patch tests the version, and the server knows none that we have made up.
    if (!options?.subresource && ('merge' in patch || !layer.written)) {
      const unguarded =
        'merge' in patch ? { merge: withValueAt(patch.merge, ['metadata', 'resourceVersion'], undefined) } : patch;
      await this.#askServer(ref, layer, unguarded);
    }
    const origin = layer.origin && patched(layer.origin, patch);
    const basis = origin && layer.basis === 'same' ? 'patched' : layer.basis;
    return this.#write({ ...layer, origin, basis }, patched(layer.after, patch));
  }

  async delete(ref: Ref): Promise<undefined> {
    const layer = await this.#layerOf(ref);
    await this.#askServer(ref, layer, { delete: true });
    if (layer.after)
      this.#layers.set(idOf(layer.after), {
        ...layer,
        origin: undefined,
        after: undefined,
        basis: 'apart',
        written: true,
      });
    return undefined;
  }

  async create(kind: KindInfo, object: Obj, options?: WriteOptions): Promise<Obj> {
    if (!options?.dryRun) throw new Error('the loop creates by apply');
    return (await this.#backend.dryRun(refOf(kind, object), { create: object })) ?? object;
  }

  update(): Promise<Obj> {
    return Promise.reject(new Error('the loop updates by apply'));
  }

  /** Throws if the server would refuse this write to an object that it holds. */
  async #askServer(ref: Ref, { before, basis }: Layer, write: Parameters<Backend['dryRun']>[1]): Promise<void> {
    if (before && basis !== 'apart') await this.#backend.dryRun(ref, write).catch(unlessNotFound);
  }

  async #layerOf(ref: Ref): Promise<Layer> {
    const known = this.#layers.get(`${kindId(ref.kind)} ${keyOf(ref)}`);
    if (known) return known;
    const live = await this.#backend.get(ref);
    return { before: live, origin: live, after: live, basis: 'same', written: false };
  }

  #write(layer: Layer, object: Obj): Obj {
    const after = this.#stamp(object);
    this.#layers.set(idOf(after), { ...layer, after, written: true });
    return after;
  }

  #stamp(object: Obj): Obj {
    const { uid = fixedUid(object), generation = 1 } = object.metadata;
    return { ...object, metadata: { ...object.metadata, uid, generation, resourceVersion: String(++this.#version) } };
  }
}

/** A dry run finds no namespace or Role that exists only in the overlay. */
function unlessNotFound(error: unknown): undefined {
  if (hasCode(error, 404)) return undefined;
  throw error;
}

/** Understands the selectors that scopes produce. A shard's selector is left to the backend. */
export function matches({ kind, namespace, labelSelector = '', fieldSelector }: Query, object: Obj): boolean {
  const terms = labelSelector.split(',').flatMap((term) => {
    const [, key, value] = /^([\w./-]+)(?:=([\w.-]*))?$/.exec(term) ?? [];
    return key === undefined ? [] : [[key, value ?? true] as const];
  });
  const isNamed = fieldSelector === undefined || fieldSelector === `metadata.name=${object.metadata.name}`;
  const isPlaced = namespace === undefined || namespace === object.metadata.namespace;
  return kindId(kind) === kindId(object) && isPlaced && isNamed && hasLabels(object, Object.fromEntries(terms));
}

/** The loop's JSON patches only ever set a value. */
function patched(object: Obj, patch: Patch): Obj {
  const stepsOf = (operation: object): string[] => String(valueAt(operation, ['path'])).split('/');
  const set = (target: object, operation: object): object =>
    withValueAt(target, stepsOf(operation).slice(1), valueAt(operation, ['value']));
  const result = 'merge' in patch ? mergePatch(object, patch.merge) : patch.json.reduce(set, object);
  if (!isObj(result)) throw new ApiError(422, 'Invalid', 'the patch leaves no object');
  return result;
}
