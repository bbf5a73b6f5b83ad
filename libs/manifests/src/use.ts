import type { Kind, LabelSelector, PolicyRule } from '@flotilla/kube-client';

/** One watch, and the RBAC rules that go with it. A kind may have several. */
export interface Use {
  readonly kind: Kind;
  /** Default: read. `own` is create, repair and prune; `create` is the same without pruning. */
  readonly access?: 'own' | 'create' | 'patch';
  /** While the API is not served, reads are empty and children of the kind are skipped. */
  readonly optional?: boolean;
  /** Narrows the watch and the rights. A `name` is granted by `resourceNames`. */
  readonly only?: { readonly namespace?: string; readonly name?: string; readonly labels?: LabelSelector };
  /** No standing watch: each name or list that a plan reads is watched by itself, for as long as it is read. */
  readonly onDemand?: boolean;
}

/** A right that no kind implies: cluster-wide like the controller, or in one namespace. */
export interface Rule extends PolicyRule {
  readonly namespace?: string;
}

type Narrowing = Omit<Use, 'kind' | 'access'>;

/** A kind of children. Those that the plan names are applied, and those that it stops naming are deleted. */
export const own = (kind: Kind, narrowing?: Narrowing): Use => ({ kind, access: 'own', ...narrowing });
/** A kind that the plan may read, and never writes. */
export const read = (kind: Kind, narrowing?: Narrowing): Use => ({ kind, ...narrowing });
