import { APPLIED_HASH } from '@flotilla/apply';
import { kindId } from '@flotilla/informers';
import { withValueAt } from '@flotilla/json';
import type { KindInfo, Obj } from '@flotilla/kube-client';
import { controllerOf, OWNER } from '@flotilla/owner-refs';
import type * as z from 'zod';
import { PAUSED } from '../authoring/controller.ts';
import { UsageError } from '../cli/flags.ts';
import { displayed, inOrder, nameOf } from './display.ts';
import { fixedBackend } from './fixed-backend.ts';
import type { renderFlags } from './flags.ts';
import { kindsOf, load, type Setup } from './load.ts';
import { appliedWhole, Overlay } from './overlay.ts';
import { simulate } from './simulate.ts';
import { InputError, LimitError } from './text.ts';
import { toYaml } from './yaml.ts';

/** All of them stay in memory, and a short spec can ask for many. */
const MAX_WRITTEN = 10_000;

/** What a resource would get does not depend on its being paused or deleted, or on its children being up to date. */
const IGNORED = [
  ['metadata', 'annotations', PAUSED],
  ['metadata', 'annotations', APPLIED_HASH],
  ['metadata', 'deletionTimestamp'],
];

/** Prints the children that the input's resources would get. Resolves to the exit code. */
export async function render(setup: Setup, flags: z.output<typeof renderFlags>): Promise<number> {
  if (flags.filename.length === 0) throw new UsageError('render needs -f FILE');
  try {
    return await renderFiles(setup, flags);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    process.stderr.write(`${error.message}\n`);
    return 1;
  }
}

async function renderFiles(setup: Setup, flags: z.output<typeof renderFlags>): Promise<number> {
  const { manifests, faults } = await load(setup, flags.filename, flags.namespace ?? 'default');
  const present = new Set([...manifests.values()].map(({ object }) => kindId(object)));
  const serves = (kind: KindInfo): boolean =>
    present.has(kindId(kind)) ||
    [kind.apiVersion, `${kind.apiVersion}/${kind.kind}`].some((api) => flags.apiVersions.includes(api));
  const overlay = new Overlay(fixedBackend([], kindsOf(setup).filter(serves)), setup.manager);
  const objects = Array.from(manifests.values(), ({ object }) => object);
  for (const object of asGiven(objects, setup.manager)) overlay.place(object);
  const { results, digests } = await simulate({
    ...setup,
    overlay,
    watchScope: { namespaces: [] },
    includes: () => true,
    checkpoint() {
      if (overlay.changes().length > MAX_WRITTEN)
        throw new LimitError(
          `${flags.filename.join(', ')}: the resources and their children are more than ${MAX_WRITTEN} objects`,
        );
    },
    reads: { serves, observe: ({ offline }) => ({ value: offline }) },
  });

  const notes: string[] = [];
  for (const { name, resource, problems, notices, failure } of results) {
    const about = (field?: string): string =>
      resource ? `${manifests.get(nameOf(resource))?.placeOf(field) ?? ''}: ${nameOf(resource)}` : name;
    for (const { state, field, message } of problems) {
      if (state === 'stalled') faults.push(`${about(field)}: ${message}`);
      if (state === 'waiting') notes.push(`${about()}: waiting: ${message}`);
    }
    if (failure !== undefined) faults.push(`${about()}: ${failure}`);
    for (const message of notices) notes.push(`${about()}: warning: ${message}`);
  }
  const children = inOrder(overlay.changes()).filter(({ after }) => after?.metadata.annotations?.[OWNER] !== undefined);
  for (const { after } of children)
    process.stdout.write(`---\n${toYaml(displayed({ before: undefined, after }, digests)[1])}`);
  process.stderr.write([...new Set([...notes, ...faults])].map((line) => `${line}\n`).join(''));
  return faults.length > 0 ? 1 : 0;
}

/** Children among the objects come out as the plan has them, with nothing kept but what it sets only at creation. */
function asGiven(objects: readonly Obj[], manager: string): Obj[] {
  const uids = new Map(
    objects.flatMap((child) => {
      const { kind, name, uid } = controllerOf(child) ?? {};
      return [child.metadata.namespace, undefined].map((namespace) => [[kind, namespace, name].join(), uid] as const);
    }),
  );
  return objects.map((given) => {
    const object = IGNORED.reduce<Obj>((rest, path) => ({ ...rest, ...withValueAt(rest, path, undefined) }), given);
    const { namespace, name, annotations, managedFields = [] } = object.metadata;
    // A manifest has no uid, but children that were saved from a cluster name its owner by one.
    const uid = object.metadata.uid ?? uids.get([object.kind, namespace, name].join());
    const isChild = controllerOf(object) !== undefined || annotations?.[OWNER] !== undefined;
    const writers = managedFields.map((entry) => ({ manager: entry.manager, operation: 'Update' }));
    const owned = isChild ? [appliedWhole(object, manager)] : [];
    return { ...object, metadata: { ...object.metadata, uid, managedFields: [...owned, ...writers] } };
  });
}
