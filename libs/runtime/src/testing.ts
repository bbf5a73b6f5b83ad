// Runs a plan against a fixed world, for table tests.
import { Unknown } from '@flotilla/informers';
import { hasLabels, type Kind, type Obj } from '@flotilla/kube-client';
import type { Stored } from '@flotilla/manifests';
import { Owner } from '@flotilla/owner-refs';
import { conditionsFor } from './authoring/conditions.ts';
import type { Controller } from './authoring/controller.ts';
import { digest } from './authoring/digest.ts';
import { Generated } from './loop/generated.ts';
import type { Context, Observation, Outcome, Source } from './authoring/plan.ts';

export interface World {
  readonly objects?: readonly Obj[];
  /** The optional APIs that are served. */
  readonly serves?: readonly Kind[];
  /** The operator's shared controllers, whose objects `owns` also accepts. */
  readonly shared?: readonly Controller[];
  readonly now?: Date;
  /** Default: each source's `offline` value. */
  readonly observe?: <T>(source: Source<T>) => Observation<T>;
  readonly failed?: Context['failed'];
}

export interface TestOutcome extends Omit<Outcome, 'status'> {
  /** The status as it would be stored, conditions included. */
  readonly status: object;
  /** The objects of the children that are applied. */
  readonly objects: readonly Obj[];
  /** The times that the plan asked to be woken at. */
  readonly wakeUps: readonly Date[];
  find<T extends Obj>(kind: Kind<T>, name?: string): T | undefined;
}

/** One pass of a controller, with the schema's defaults and refusals. Leave `resource` out for a shared controller. */
export async function runPlan(controller: Controller, resource?: Stored, world: World = {}): Promise<TestOutcome> {
  const generated = new Generated();
  for (;;) {
    const wakeUps: Date[] = [];
    const context = fixedContext(controller, resource, world, generated, wakeUps);
    try {
      const { report, ...outcome } = controller.plan(resource, context);
      const objects = (outcome.children ?? []).flatMap((child) => ('apply' in child ? [child.apply] : []));
      const conditions = conditionsFor(outcome.problems ?? [], resource?.metadata.generation ?? 1, context.now);
      const find = <T extends Obj>(kind: Kind<T>, name?: string): T | undefined =>
        objects
          .filter((object) => kind.is(object))
          .find(({ metadata }) => name === undefined || metadata.name === name);
      return { ...outcome, status: report?.(conditions) ?? {}, objects, wakeUps, find };
    } catch (error) {
      if (!(error instanceof Unknown)) throw error;
      await error.find();
    }
  }
}

function fixedContext(
  controller: Controller,
  resource: Stored | undefined,
  world: World,
  generated: Generated,
  wakeUps: Date[],
): Context {
  const now = world.now ?? new Date();
  const owners = [
    new Owner(resource ?? controller.name, controller.declaration),
    ...(world.shared ?? []).map(({ name, declaration }) => new Owner(name, declaration)),
  ];
  const list: Context['list'] = (kind, { namespace, labels = {} } = {}) =>
    (world.objects ?? [])
      .filter((object) => kind.is(object))
      .filter(
        (object) => (namespace === undefined || object.metadata.namespace === namespace) && hasLabels(object, labels),
      )
      .sort((a, b) => (place(a) < place(b) ? -1 : 1));
  const get: Context['get'] = (kind, name, namespace = resource?.metadata.namespace) =>
    list(kind, kind.namespaced ? { namespace } : {}).find(({ metadata }) => metadata.name === name);
  return {
    get,
    peek: get,
    list,
    serves: ({ apiVersion, kind }) =>
      (world.serves ?? []).some((one) => one.apiVersion === apiVersion && one.kind === kind),
    owns: (object) => owners.some((owner) => owner.relationTo(object) === 'ours'),
    passed(time) {
      if (time > now) wakeUps.push(time);
      return time <= now;
    },
    once: (key, make) => generated.get(key, make),
    observe: (source) => world.observe?.(source) ?? { value: source.offline },
    digest,
    now,
    failed: world.failed,
  };
}

const place = ({ metadata }: Obj): string => `${metadata.namespace ?? ''}/${metadata.name}`;
