import type { Condition, Obj } from '@flotilla/kube-client';
import type { Api, Resource, Rule, Stored, Use } from '@flotilla/manifests';
import type { Claims } from '@flotilla/owner-refs';
import { withConditions } from './conditions.ts';
import type { Context, Outcome } from './plan.ts';
import { invalid, waiting } from './problems.ts';

export const PAUSED = 'flotilla.io/paused';

export interface Declaration extends Claims {
  /** The operator's own custom resources need no entry: every plan may read them. */
  readonly uses: readonly Use[];
  /** Other people's objects that `list` must find, in a kind of which it finds only ours. It sees metadata alone. */
  keeps?(object: Obj): boolean;
  /** Rights that no kind implies. */
  readonly rules?: readonly Rule[];
  readonly gauges?: Readonly<Record<string, { readonly help: string; readonly labels?: readonly string[] }>>;
}

export interface Definition<Spec, Status> extends Declaration {
  /** A resource that fails this schema is `Stalled` without a plan, and its children stay as they are. */
  readonly for: Api<Spec, Status>;
  /** Watches the resources of one namespace alone. */
  readonly namespace?: string;
  plan(resource: Resource<Spec, Status>, context: Context): Outcome<Status>;
  /**
   * Set before the first child or call. On deletion its plan replaces `plan`, valid spec or not, and it is removed when
   * that leaves no write, call or problem.
   */
  readonly finalizer?: {
    readonly name: string;
    plan(resource: Resource<unknown, Status>, context: Context): Outcome<Status>;
  };
  /** Shapes every status write, also when `plan` did not run. Default: `withConditions`. */
  report?(
    status: Partial<Status>,
    conditions: readonly Condition[],
    generation: number,
    resource: Obj,
  ): Partial<Status>;
}

export interface SharedDefinition extends Declaration {
  /** Names the controller in logs and metrics, and its children's owner in their annotation. Never change it. */
  readonly name: string;
  plan(context: Context): Pick<Outcome, 'children' | 'gauges'>;
}

/** An outcome whose status type has been sealed into a function. */
export interface Planned extends Omit<Outcome, 'status'> {
  /** The top-level status fields to store, given the conditions that the reconcile ends with. */
  readonly report?: (conditions: readonly Condition[]) => object;
}

/** Made by `defineController` or `defineShared`. Its members are the runtime's, and may change. */
export interface Controller {
  readonly name: string;
  readonly declaration: Declaration;
  readonly api?: Api;
  readonly namespace?: string;
  readonly finalizer?: string;
  /** `resource` is undefined for a shared controller. */
  plan(resource: Stored | undefined, context: Context): Planned;
  /** What is stored when the plan could not run. */
  unplanned(resource: Stored | undefined): Planned;
}

export function isPaused(resource: Obj): boolean {
  return resource.metadata.annotations?.[PAUSED] === 'true';
}

export function defineController<Spec, Status extends object>(definition: Definition<Spec, Status>): Controller {
  const api = definition.for;

  function outcomeOf(stored: Stored, context: Context): Outcome<Status> {
    if (isPaused(stored)) return { problems: [waiting('Paused', `Paused by the annotation ${PAUSED}`)] };
    if (stored.metadata.deletionTimestamp) {
      return definition.finalizer?.plan({ ...stored, spec: stored.spec, status: api.statusOf(stored) }, context) ?? {};
    }
    const parsed = api.parse(stored);
    if ('resource' in parsed) return definition.plan(parsed.resource, context);
    return { problems: parsed.refusals.map(({ field, reason }) => invalid(field, reason)) };
  }

  function seal(stored: Stored, { status: changes, ...outcome }: Outcome<Status>): Planned {
    const report = (conditions: readonly Condition[]): object => {
      const status: Partial<Status> = { ...api.statusOf(stored), ...changes };
      const generation = stored.metadata.generation ?? 1;
      return (
        definition.report?.(status, conditions, generation, stored) ?? withConditions(status, conditions, generation)
      );
    };
    return { ...outcome, report };
  }

  return {
    name: api.kind.toLowerCase(),
    declaration: definition,
    api,
    namespace: definition.namespace,
    finalizer: definition.finalizer?.name,
    plan: (stored, context) => (stored ? seal(stored, outcomeOf(stored, context)) : {}),
    unplanned: (stored) => (stored ? seal(stored, {}) : {}),
  };
}

/** The one writer of objects that several resources share. It has no resource of its own, and no status. */
export function defineShared(definition: SharedDefinition): Controller {
  return {
    name: definition.name,
    declaration: definition,
    plan: (_, context) => definition.plan(context),
    unplanned: () => ({}),
  };
}
