// Runs a resource's plan as it would run after a restore, with no write, to learn what that would need.
import { systemClock } from '@flotilla/clock';
import { hash, isRecord, withValueAt } from '@flotilla/json';
import { sourceOf, type Ref } from '@flotilla/kube-client';
import { controllerOf, OWNER, type Child, type Controller, type Obj, type Stored } from '@flotilla/runtime';
import { nameOf, OFFLINE, Overlay, parseKey, Planner, unpaused } from '@flotilla/runtime/internal';
import type { Backend, Decision, Setup } from '@flotilla/runtime/internal';
import { Secret } from '@flotilla/runtime/kinds';
import { HIDDEN, visible, type Cluster } from '../cluster/cluster.ts';
import { isData, isOfKind, RESOURCE_KINDS } from './common.ts';

/** What a cluster has by itself, and nobody restores. */
const AMBIENT = ['Pod', 'Node', 'Namespace', 'CustomResourceDefinition'];

export interface Needs {
  /** The Secrets that the plan marks as generated. */
  readonly generated: readonly Obj[];
  /** Other people's objects that it reads. */
  readonly inputs: readonly Obj[];
  /** The fields of the status without which it would ask for other children. */
  readonly records?: object;
  /** Why the plan did not get as far as its children, so that the above may lack some. */
  readonly stopped?: string;
}

const isFleetKind = (one: Pick<Obj, 'apiVersion' | 'kind'>): boolean =>
  RESOURCE_KINDS.some(({ api }) => isOfKind(one, api));

function isChild(object: Obj): boolean {
  const controller = controllerOf(object);
  return controller ? isFleetKind(controller) : object.metadata.annotations?.[OWNER] !== undefined;
}

export class Rehearsal {
  /** Sees no child but Secrets and ConfigMaps. */
  readonly #restored: Planner;
  /** Sees no child at all, so the plan also reads what it needs only to make one, such as a CA's key. */
  readonly #blank: Planner;
  readonly #seen = new Map<string, Obj>();

  constructor(cluster: Cluster, setup: Setup, namespace: string | undefined) {
    const plannerOver = (shows: (object: Obj) => boolean): Planner =>
      new Planner({
        ...setup,
        client: new Overlay(this.#backend(cluster, shows), setup.manager),
        clock: systemClock,
        fieldManager: setup.manager,
        watchScope: { namespaces: namespace === undefined ? [] : [namespace] },
        standIns: { ...OFFLINE, generated: new Map() },
      });
    this.#restored = plannerOver((object) => !isChild(object) || isData(object));
    this.#blank = plannerOver((object) => !isChild(object));
  }

  async needsOf(controller: Controller, stored: Stored): Promise<Needs> {
    const resource = unpaused(stored);
    const restored = await this.#restored.decide(controller, resource);
    const asNew = { ...resource, metadata: { ...resource.metadata, annotations: {} }, status: undefined };
    const blank = await this.#blank.decide(controller, asNew);
    const { children } = restored.planned;
    const { namespace } = resource.metadata;
    return {
      generated: (children ?? []).flatMap((child) =>
        'apply' in child && child.generated ? Secret.of({ metadata: { namespace, ...child.apply.metadata } }) : [],
      ),
      inputs: [restored, blank]
        .flatMap(refsRead)
        .flatMap(({ kind: { kind }, ...metadata }) => this.#seen.get(nameOf({ kind, metadata })) ?? [])
        .filter((object) => !AMBIENT.includes(object.kind) && !isFleetKind(object) && !isChild(object)),
      // A finalizer deletes what the status names, so a copy with that status would delete what is the first's.
      records: children && !controller.finalizer ? await this.#recordsOf(controller, resource, children) : undefined,
      stopped: children ? undefined : restored.problems[0]?.message,
    };
  }

  stop(): void {
    this.#restored.stop();
    this.#blank.stop();
  }

  async #recordsOf(controller: Controller, resource: Stored, children: readonly Child[]): Promise<object | undefined> {
    const suffices = async (status: unknown): Promise<boolean> => {
      const { planned } = await this.#restored.decide(controller, { ...resource, status });
      return digestOf(planned.children) === digestOf(children);
    };
    if (!isRecord(resource.status) || (await suffices(undefined))) return undefined;
    // These would say that the restored resource is Ready.
    let records: object = { ...resource.status, conditions: undefined, observedGeneration: undefined };
    for (const field of Object.keys(records)) {
      const fewer = withValueAt(records, [field], undefined);
      if (await suffices(fewer)) records = fewer;
    }
    return records;
  }

  /** What the user may not read is absent to the plan. `Cluster.unseen` names it. */
  #backend(cluster: Cluster, shows: (object: Obj) => boolean): Backend {
    const shown = (objects: readonly Obj[]): Obj[] => {
      for (const { apiVersion, kind, metadata } of objects)
        this.#seen.set(nameOf({ kind, metadata }), { apiVersion, kind, metadata });
      return objects.filter(shows);
    };
    return {
      get: (ref) => cluster.get(ref).then((object) => (object && object !== HIDDEN ? shown([object])[0] : undefined)),
      list: async (query) => ({ items: shown(visible(await cluster.list(query))), resourceVersion: '1' }),
      servedKinds: (apiVersion) => cluster.client.servedKinds(apiVersion),
      dryRun: () => Promise.resolve(undefined),
    };
  }
}

function refsRead({ run: { reads } }: Decision): Ref[] {
  const listed = reads.listed.flatMap(({ what, items }) =>
    items.objectKeys.map((key) => ({ kind: sourceOf(what), ...parseKey(key) })),
  );
  return [...reads.named, ...listed];
}

/** Leaves out a Secret's data, which each run may generate anew. */
function digestOf(children: readonly Child[] = []): string {
  const applied = children.filter((child) => 'apply' in child);
  return hash(applied.map(({ apply }) => (Secret.is(apply) ? apply.metadata.name : apply)));
}
