// What a list has held in the last hour, so that neither small steps nor additions get round the limit on removals.
import { parseJson, type Context, type Labels, type Obj } from '@flotilla/runtime';
import * as z from 'zod';
import { countOf, type Entry } from './entry.ts';
import { machineId, packedSets, packSets, type Membership } from './machine-sets.ts';

const HISTORY = 'flotilla.io/list-history';
const HOUR_MS = 3600 * 1000;
/** Past this the hour is recorded as unknown, and so every removal waits. */
const MAX_BYTES = 80 * 1024;

/** Each machine that came or went, with the time in ISO 8601 and UTC, which sorts as text. */
export interface ListHistory {
  readonly added: readonly Membership[];
  /** Without approval. An approved removal counts against no later one. */
  readonly removed: readonly Membership[];
  /** The list is older than its history, which starts then. */
  readonly unknownBefore?: string;
}

export interface ListWithHistory {
  readonly entries: readonly Entry[];
  readonly byHostname: ReadonlyMap<string, readonly Entry[]>;
  readonly history: ListHistory;
}

const time = z.iso.datetime({ precision: 3 });
const changes = packedSets(time).default([]);
const stored = z.object({ added: changes, removed: changes, unknownBefore: time.optional() });

const NONE: ListHistory = { added: [], removed: [] };

const hourAfter = (start: string): Date => new Date(Date.parse(start) + HOUR_MS);

/** `configMap` is undefined if no list with machines is stored. */
export function readHistory(configMap: Obj['metadata'] | undefined, context: Context): ListHistory {
  if (!configMap) return NONE;
  const history = stored.safeParse(parseJson(configMap.annotations?.[HISTORY] ?? 'null')).data;
  if (history) return history;
  const created = configMap.creationTimestamp;
  const wasThere = created === undefined || context.passed(hourAfter(created));
  return wasThere ? { ...NONE, unknownBefore: context.now.toISOString() } : NONE;
}

/**
 * Why `leaving` may not go without approval, if it may not. The list must keep half of what it held at each moment of
 * the last hour, which also guards a list that is younger than that, or has grown since.
 */
export function limitOn(
  leaving: readonly Entry[],
  staying: readonly Entry[],
  { entries, history }: ListWithHistory,
  context: Context,
): string | undefined {
  if (leaving.length === 0) return undefined;
  const [listed, gone] = [new Set(entries.map(machineId)), new Set(leaving.map(machineId))];
  const kept = new Set(staying.map(machineId)).union(listed).difference(gone);
  const losesMostOf = (ids: ReadonlySet<string>): boolean =>
    !ids.isDisjointFrom(gone) && ids.intersection(kept).size * 2 < ids.size;
  if (losesMostOf(listed)) return 'it would lose more than half of its machines';

  const isRecent = (start: string): boolean => !context.passed(hourAfter(start));
  if (history.unknownBefore && isRecent(history.unknownBefore)) return 'there is no record of what it held an hour ago';
  return earlierLists(listed, history, isRecent).some(losesMostOf)
    ? 'it would lose more than half of the machines that it had within the last hour'
    : undefined;
}

/** Undoes the recent changes one by one, from the last. Each list is good only until the next is taken. */
function* earlierLists(
  listed: ReadonlySet<string>,
  history: ListHistory,
  isRecent: (time: string) => boolean,
): Generator<ReadonlySet<string>> {
  const added = Map.groupBy(history.added, ([, at]) => at);
  const removed = Map.groupBy(history.removed, ([, at]) => at);
  const list = new Set(listed);
  for (const at of [...new Set([...added.keys(), ...removed.keys()])].filter(isRecent).sort().reverse()) {
    for (const [id] of added.get(at) ?? []) list.delete(id);
    for (const [id] of removed.get(at) ?? []) list.add(id);
    yield list;
  }
}

export interface ListChange {
  readonly entries: readonly Entry[];
  /** The machines that go without approval. */
  readonly dropped: readonly Entry[];
  /** The former entry of each machine that has a new hostname, by that hostname. */
  readonly renamed: ReadonlyMap<string, Entry>;
}

/** Old times are dropped only when machines come or go, so the end of an hour causes no write. */
export function historyAnnotation(change: ListChange, published: ListWithHistory, now: Date): Labels {
  if (change.entries.length === 0) return {};
  const isSame =
    change.entries.every(({ hostname }) => published.byHostname.has(hostname)) &&
    countOf(change.entries) === published.byHostname.size;
  const text = textOf(isSame ? published.history : historyAfter(change, published, now));
  return { [HISTORY]: text.length <= MAX_BYTES ? text : textOf({ ...NONE, unknownBefore: now.toISOString() }) };
}

function historyAfter({ entries, dropped, renamed }: ListChange, published: ListWithHistory, now: Date): ListHistory {
  const { added, removed, unknownBefore } = published.history;
  const isRecent = (start: string): boolean => hourAfter(start) > now;
  const newIds = new Map([...renamed].map(([hostname, former]) => [machineId(former), machineId({ hostname })]));
  const accounted = new Set([...entries, ...dropped].map(machineId));
  const approved = new Set(published.entries.map(machineId)).difference(accounted).difference(newIds);
  const extended = (before: readonly Membership[], more: readonly Entry[]): Membership[] => [
    ...before
      .filter(([id, at]) => isRecent(at) && !approved.has(id))
      .map(([id, at]): Membership => [newIds.get(id) ?? id, at]),
    ...more.map((entry): Membership => [machineId(entry), now.toISOString()]),
  ];
  const newcomers = entries.filter(({ hostname }) => !published.byHostname.has(hostname) && !renamed.has(hostname));
  return {
    // An empty list has nothing to keep half of, so its first machines need no time.
    added: extended(added, published.entries.length > 0 ? newcomers : []),
    removed: extended(removed, dropped),
    unknownBefore: unknownBefore && isRecent(unknownBefore) ? unknownBefore : undefined,
  };
}

function textOf({ added, removed, unknownBefore }: ListHistory): string {
  const pack = (all: readonly Membership[]): object | undefined => (all.length > 0 ? packSets(all) : undefined);
  return JSON.stringify({ added: pack(added), removed: pack(removed), unknownBefore });
}
