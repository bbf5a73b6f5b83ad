// What both commands need.
import type { KindInfo } from '@flotilla/kube-client';
import type { Controller, Obj } from '@flotilla/runtime';
import { UsageError, type Setup } from '@flotilla/runtime/internal';
import { ConfigMap, Secret } from '@flotilla/runtime/kinds';
import { KINDS, OPERATORS, type FleetKind } from '../operators.ts';
import type { Options } from '../options.ts';
import { counted } from '../output/words.ts';

const AT_ONCE = 16;

/** Kinds that go with an operator's main one. They have no Ready condition, and their status is a record. */
const COMPANIONS = OPERATORS.flatMap((operator) => operator.apis.slice(1).map((api) => ({ api, operator })));
export const RESOURCE_KINDS: readonly FleetKind[] = [...COMPANIONS, ...KINDS];
export const DATA_KINDS: readonly KindInfo[] = [Secret, ConfigMap];
/** In the order of a restore: no operator sees a resource before all that it must not make again. */
export const SAVED_KINDS: readonly KindInfo[] = [...DATA_KINDS, ...RESOURCE_KINDS.map(({ api }) => api)];

export const isOfKind = (one: Pick<Obj, 'apiVersion' | 'kind'>, { apiVersion, kind }: KindInfo): boolean =>
  one.apiVersion === apiVersion && one.kind === kind;

export const isData = (object: Obj): boolean => DATA_KINDS.some((kind) => isOfKind(object, kind));

export const mainKindOf = (object: Obj): FleetKind | undefined => KINDS.find(({ api }) => api.is(object));

export const controllerFor = ({ controllers }: Setup, resource: Obj): Controller | undefined =>
  controllers.find(({ api }) => api?.is(resource));

export function fileOf(args: readonly string[], options: Options): string {
  if (!options.file) throw new UsageError('name the backup with --file FILE');
  if (args.length > 0) throw new UsageError(`"${args.join(' ')}" is not understood: a backup is of whole namespaces`);
  if (options.namespace !== undefined && options['all-namespaces']) throw new UsageError('give either -n or -A');
  return options.file;
}

/** Such as `7 Secrets, 1 Interconnect`. */
export function tally(objects: readonly Obj[]): string {
  const kinds = Map.groupBy(objects, ({ kind }) => kind);
  return Array.from(kinds, ([kind, { length }]) => counted(length, kind)).join(', ');
}

/** A few at a time. After a failure, those under way end first, and no more begin. */
export async function inBatches<T, R>(items: readonly T[], task: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let start = 0; start < items.length; start += AT_ONCE) {
    const batch = items.slice(start, start + AT_ONCE).map(task);
    await Promise.allSettled(batch);
    results.push(...(await Promise.all(batch)));
  }
  return results;
}
