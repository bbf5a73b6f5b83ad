// Runs an operator against a live cluster, with its writes kept in memory.
import { danglingFields, kindId } from '@flotilla/informers';
import { canonicalJson, isRecord, parseJson, valueAt, withValueAt } from '@flotilla/json';
import {
  hasCode,
  refOf,
  type Client,
  type ConnectedClient,
  type Labels,
  type Obj,
  type Query,
} from '@flotilla/kube-client';
import type { Stored } from '@flotilla/manifests';
import { PAUSED } from '../authoring/annotations.ts';
import type { RestartWindow } from '../staging/restart-window.ts';
import type { Admitted } from './admission.ts';
import { affectedBy, AT_ONCE, withoutEarlier } from './affected.ts';
import { isConfig, isSameConfig, refusalOfUpdate, withStoredData } from './applied-config.ts';
import { comparisonOf, type Comparison } from './diff-report.ts';
import { LAST_APPLIED, nameOf } from './display.ts';
import { Overlay, type Backend, type Change } from './overlay.ts';
import { restartCauses } from './restarts.ts';
import { isWatched } from './selector.ts';
import { isResource, kindsOf, type Setup } from './setup.ts';
import { simulate, type Simulation } from './simulate.ts';
import { windowNotes } from './window-notes.ts';

/** A quota or a policy answers 403 too, and that the operator would meet as well. */
const NO_RIGHT = /cannot \w+ resource|attempting to grant RBAC permissions|owner you can't/;

interface CompareOptions extends Pick<Simulation, 'watchScope' | 'includes' | 'checkpoint'> {
  /** They take the place of the stored objects. */
  readonly manifests: readonly Admitted[];
  readonly ignorePause: boolean;
  /** If given, notes say which restarts may wait. `fallback` is the operator's default. */
  readonly windows?: { readonly fallback?: RestartWindow };
  /** Given, by `nameOf`, all that the stored resources and those of the manifests read. */
  readonly onInputs?: (names: ReadonlySet<string>) => void;
}

/**
 * `client` must have the operator's field manager. It is only asked for reads and dry runs. Beside the resources that
 * `includes` names, it covers those that a changed Secret or ConfigMap reaches, but only with what that change causes.
 */
export async function compareWithCluster(
  setup: Setup,
  client: ConnectedClient,
  options: CompareOptions,
): Promise<Comparison> {
  const { manifests, ignorePause, includes, onInputs, windows, ...scope } = options;
  const { manager } = setup;
  let local = false;
  const seen = (object: Obj): Obj => (ignorePause ? unpaused(object) : object);
  const backend = readOnly(client, setup, seen, () => (local = true));
  const { placed, changed, faults } = await applied(setup, backend, manifests, scope.checkpoint);

  // A resource that is paused is reached too, so that the comparison says why it stays as it is.
  const running = readOnly(client, setup, unpaused, () => undefined);
  const { affected: others, inputs } =
    changed.length + faults.size > 0 || onInputs
      ? await affectedBy(setup, { ...scope, backend: running, changed })
      : { affected: new Set<string>(), inputs: [] };
  const resources = placed.filter((object) => isResource(setup, object));
  for (const object of resources) others.delete(nameOf(object));
  const strangers = new Set(resources.filter((object) => !isWatched(setup, scope.watchScope, object)).map(nameOf));
  const hasResource = resources.length > strangers.size;

  const overlay = new Overlay(backend, manager);
  const run = (part: Pick<Simulation, 'controllers' | 'includes'>): ReturnType<typeof simulate> =>
    simulate({
      ...setup,
      ...scope,
      ...part,
      overlay,
      schemaOf: (kind) => client.schemaOf(kind),
      standIns: { observe: ({ inCluster, offline }) => (inCluster ? { value: offline } : undefined) },
    });
  const isOther = (resource: Obj): boolean => others.has(nameOf(resource));
  // What the others have pending, such as an upgrade, is done first. It would happen without the files too.
  const controllers = setup.controllers.filter(({ api }) => api !== undefined || !hasResource);
  const earlier = others.size > 0 ? (await run({ controllers, includes: isOther })).results : [];
  const settled = new Map(overlay.changes().map((change) => [subjectOf(change), change.after]));
  for (const object of placed) {
    overlay.place(seen(object));
    settled.delete(nameOf(object));
  }
  const isCompared = (one: Obj): boolean => (includes(one) || isOther(one)) && !strangers.has(nameOf(one));
  const { results, digests } =
    manifests.length === 0 || hasResource || others.size > 0
      ? await run({ ...setup, includes: isCompared })
      : { results: [], digests: new Map<string, string[]>() };

  const restarts = (change: Change): boolean => restartCauses(change, digests).length > 0;
  const changes = overlay.changes().map((whole) => {
    if (!settled.has(subjectOf(whole))) return whole;
    const part = { ...whole, before: settled.get(subjectOf(whole)) };
    // The files may undo what was pending, and then the pods stay.
    return whole.before && restarts(part) && !restarts(whole) ? whole : part;
  });
  const comparison = comparisonOf({ changes, results: withoutEarlier(results, earlier), digests, manager });

  const read = new Set([...inputs, ...results.flatMap(({ footprint }) => [...footprint.touches])]);
  onInputs?.(read);
  // A fault of another application's object is not ours.
  const errors = [...faults].filter(([name]) => read.has(name)).map(([name, fault]) => `${name}: error: ${fault}`);
  const incomplete = comparison.incomplete || errors.length > 0;
  const waits = results.flatMap(({ resource }) =>
    resource && windows ? windowNotes(resource, comparison, windows.fallback) : [],
  );
  return { ...comparison, notes: [...errors, ...comparison.notes, ...waits], incomplete, local };
}

const subjectOf = ({ before, after }: Change): string => {
  const object = after ?? before;
  return object ? nameOf(object) : '';
};

interface Applied {
  /** The manifests that the operator reads, as they would be stored. */
  readonly placed: Obj[];
  /** Of those, the Secrets and ConfigMaps. One that is the same as the stored one is in neither. */
  readonly changed: Obj[];
  /** By `nameOf`, why a manifest is left out. */
  readonly faults: Map<string, string>;
}

async function applied(
  setup: Setup,
  backend: Backend,
  manifests: readonly Admitted[],
  checkpoint: Simulation['checkpoint'],
): Promise<Applied> {
  const faults = new Map<string, string>();
  async function apply({ kind, object }: Admitted): Promise<Obj | undefined> {
    const live = await backend.get(refOf(kind, object));
    const next = asApplied(object, live && isResource(setup, object) ? withoutOwners(live, setup.manager) : live);
    if (!isConfig(next)) return next;
    const stored = live && isConfig(live) ? live : undefined;
    const config = withStoredData(next, stored);
    if (stored && isSameConfig(stored, config)) return undefined;
    const refusal = stored && refusalOfUpdate(stored, config);
    if (!refusal) return config;
    faults.set(nameOf(object), `the API server would refuse the change, as ${refusal}`);
    return undefined;
  }
  const unlessForbidden = ({ object }: Admitted, error: unknown): undefined => {
    if (!hasCode(error, 403) || isResource(setup, object)) throw error;
    faults.set(nameOf(object), 'you may not read it');
    return undefined;
  };

  const kinds = new Set(kindsOf(setup).map(kindId));
  const due = manifests.filter(({ kind }) => kinds.has(kindId(kind)));
  const placed: Obj[] = [];
  while (due.length > 0) {
    const batch = due
      .splice(0, AT_ONCE)
      .map((one) => apply(one).catch((error: unknown) => unlessForbidden(one, error)));
    placed.push(...(await Promise.all(batch)).filter((object) => object !== undefined));
    checkpoint?.(undefined);
  }
  return { placed, changed: placed.filter(isConfig), faults };
}

/** So that a field which the manifest leaves out counts as removed, and one that was pruned before still as pruned. */
function withoutOwners(resource: Obj, manager: string): Obj {
  return { ...resource, metadata: { ...resource.metadata, managedFields: danglingFields(resource, manager) } };
}

export function unpaused(object: Obj): Obj {
  return { ...object, ...withValueAt(object, ['metadata', 'annotations', PAUSED], undefined) };
}

/** All that `diff` can ask of the cluster: reads and dry runs. */
function readOnly(client: Client, { apis }: Setup, seen: (object: Obj) => Obj, onLocal: () => void): Backend {
  const isOurApi = ({ kind }: Query): boolean => apis.some((api) => api === kind);
  return {
    get: (ref) => client.get(ref).then((object) => object && seen(object)),
    async list(query, options) {
      try {
        const page = await client.list(query, options);
        return { ...page, items: page.items.map(seen) };
      } catch (error) {
        // Our CRDs need not be installed yet.
        if (hasCode(error, 404) && isOurApi(query)) return { items: [], resourceVersion: '1' };
        throw error;
      }
    },
    servedKinds: (apiVersion) => client.servedKinds(apiVersion),
    async dryRun(ref, write) {
      try {
        if ('delete' in write) return await client.delete(ref, undefined, { dryRun: true });
        if ('create' in write) return await client.create(ref.kind, write.create, { dryRun: true });
        return await ('apply' in write
          ? client.apply(ref.kind, write.apply, { dryRun: true })
          : client.patch(ref, write, { dryRun: true }));
      } catch (error) {
        if (!hasCode(error, 403) || !NO_RIGHT.test(error.message)) throw error;
        onLocal();
        return undefined;
      }
    },
  };
}

/** The stored object as it would be after `kubectl apply` of this manifest. */
export function asApplied(manifest: Stored, live: Stored | undefined): Stored {
  const { name, namespace, labels, annotations } = manifest.metadata;
  if (!live) return { ...manifest, metadata: { name, namespace, labels, annotations } };
  const { generation = 1 } = live.metadata;
  const metadata = {
    ...live.metadata,
    labels: { ...notLastApplied(live, 'labels'), ...labels },
    annotations: { ...notLastApplied(live, 'annotations'), ...annotations },
    generation: canonicalJson(manifest.spec) === canonicalJson(live.spec) ? generation : generation + 1,
  };
  return { ...manifest, metadata, status: live.status };
}

/** The labels or annotations that did not come from the last manifest, and so stay if the next one lacks them. */
function notLastApplied({ metadata }: Obj, field: 'labels' | 'annotations'): Labels {
  const applied = valueAt(parseJson(metadata.annotations?.[LAST_APPLIED] ?? ''), ['metadata', field]);
  return Object.fromEntries(
    Object.entries(metadata[field] ?? {}).filter(([key]) => !isRecord(applied) || !(key in applied)),
  );
}
