import { canonicalJson, isRecord, valueAt, withValueAt } from '@flotilla/json';
import {
  connect,
  hasCode,
  loadConfig,
  refOf,
  type Client,
  type Labels,
  type Obj,
  type Query,
} from '@flotilla/kube-client';
import type { Stored } from '@flotilla/manifests';
import type * as z from 'zod';
import { PAUSED } from '../authoring/controller.ts';
import type { clusterFlags } from '../cli/settings.ts';
import { VERSION } from '../authoring/version.ts';
import { diffReport } from './diff-report.ts';
import { LAST_APPLIED, nameOf } from './display.ts';
import type { diffFlags } from './flags.ts';
import { load, type Setup } from './load.ts';
import { Overlay, type Backend } from './overlay.ts';
import { simulate } from './simulate.ts';

type Flags = z.output<typeof diffFlags> & z.output<typeof clusterFlags>;

/** Prints what the operator would do to a live cluster. Resolves to the exit code of `kubectl diff`. */
export async function diff(setup: Setup, flags: Flags): Promise<number> {
  const config = await loadConfig(flags);
  const { manifests, faults } = await load(setup, flags.filename, flags.namespace ?? config.namespace);
  if (faults.length > 0) {
    process.stderr.write(faults.map((line) => `${line}\n`).join(''));
    return 2;
  }
  const client = connect(config, { fieldManager: setup.manager, userAgent: `${setup.manager}/${VERSION} (diff)` });
  const seen = (object: Obj): Obj => (flags.ignorePause ? unpaused(object) : object);
  const backend = readOnly(client, setup, seen);
  if (manifests.size === 0) await requireCrd(client, setup);

  const overlay = new Overlay(backend, setup.manager);
  for (const { kind, object } of manifests.values())
    overlay.place(seen(asApplied(object, await backend.get(refOf(kind, object)))));
  const { results, digests } = await simulate({
    ...setup,
    overlay,
    watchScope: { namespaces: flags.watchNamespaces, selector: flags.watchLabelSelector },
    includes: (resource) => manifests.size === 0 || manifests.has(nameOf(resource)),
  });

  const colour =
    flags.color === 'always' || (flags.color === 'auto' && process.stdout.isTTY && process.stdout.hasColors());
  const report = diffReport({ changes: overlay.changes(), results, digests, manager: setup.manager, colour });
  process.stdout.write(report.text);
  process.stderr.write(report.notes);
  if (results.some(({ failure }) => failure !== undefined)) throw new Error('the diff is incomplete');
  if (manifests.size > 0 && results.some(({ problems }) => problems.some(({ state }) => state === 'stalled'))) return 2;
  return report.text === '' ? 0 : 1;
}

async function requireCrd(client: Client, { apis: [api] }: Setup): Promise<void> {
  if (!api || (await client.servedKinds(api.apiVersion)).includes(api.kind)) return;
  throw new Error(`the cluster does not serve ${api.apiVersion} ${api.kind}; name resources with -f FILE`);
}

function unpaused(object: Obj): Obj {
  return { ...object, ...withValueAt(object, ['metadata', 'annotations', PAUSED], undefined) };
}

/** All that `diff` can ask of the cluster: reads and dry runs. */
function readOnly(client: Client, { apis }: Setup, seen: (object: Obj) => Obj): Backend {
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
    dryRun: (ref, write) =>
      'apply' in write
        ? client.apply(ref.kind, write.apply, { dryRun: true })
        : client.patch(ref, write, { dryRun: true }),
  };
}

/** The stored object as it would be after `kubectl apply` of this manifest. */
function asApplied(manifest: Stored, live: Stored | undefined): Stored {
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
  const applied = valueAt(parseJson(metadata.annotations?.[LAST_APPLIED]), ['metadata', field]);
  return Object.fromEntries(
    Object.entries(metadata[field] ?? {}).filter(([key]) => !isRecord(applied) || !(key in applied)),
  );
}

function parseJson(text = ''): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
