import type { Metadata, Obj } from './objects.ts';

export interface KindInfo {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** Watched as metadata alone; a body costs one GET for each version that a plan reads. */
  readonly metadataOnly?: boolean;
  /** Set by `pick`: the only paths that a cache keeps, beside identity, labels and owners. */
  readonly fields?: readonly string[];
  /**
   * What `listBy` finds in place of an object. A cache keeps it for every object, outside its budgets, so its size must
   * have a bound whatever the object holds. It must be pure, and must not throw. Not for a `metadataOnly` kind.
   */
  readonly summarize?: (object: Obj) => Obj;
}

type Head<Path> = Path extends `${infer First}.${string}` ? First : Path;
type Tail<Path, First> = Path extends `${First & string}.${infer Rest}` ? Rest : never;
type PickPaths<T, Path> = T extends object
  ? { [K in keyof T as K extends Head<Path> ? K : never]: K extends Path ? T[K] : PickPaths<T[K], Tail<Path, K>> }
  : T;

export type Picked<T, Path extends string> = Obj & PickPaths<Omit<T, keyof Obj>, Path>;

/** Names a kind to the API server, and its objects to the type checker. */
export interface Kind<T extends Obj = Obj> extends KindInfo {
  is(object: Obj): object is T;
}

export interface FullKind<Body> extends Kind<Obj & Body> {
  /** Builds an object of this kind. */
  of(object: Body & { readonly metadata: Metadata }): Obj & Body;
  /**
   * The same kind, cached and typed with only these dotted paths. Annotations are dropped unless picked,
   * as `metadata.annotations` or `metadata.annotations.<key>`.
   */
  pick<const Path extends string>(...fields: Path[]): Kind<Picked<Obj & Body, Path>>;
}

/** The type of a kind's objects. Of a kind made by `pick`, it has only the picked fields. */
export type ObjectOf<K> = K extends Kind<infer T> ? T : never;

/** `Body` is the object's type without `apiVersion`, `kind` and `metadata`. */
export function defineKind<Body extends object = object>(info: KindInfo): FullKind<Body> {
  const { apiVersion, kind } = info;
  const matches = (object: Obj): boolean => object.apiVersion === apiVersion && object.kind === kind;
  return {
    ...info,
    is: (object): object is Obj & Body => matches(object),
    of: (object) => ({ apiVersion, kind, ...object }),
    pick: <const Path extends string>(...fields: Path[]) => ({
      ...info,
      metadataOnly: false,
      fields,
      is: (object: Obj): object is Picked<Obj & Body, Path> => matches(object),
    }),
  };
}
