import { pause } from '@flotilla/clock';
import { asError } from '@flotilla/kube-client';
import { expiriesOf } from '../cluster/certificates.ts';
import type { Cluster, Found } from '../cluster/cluster.ts';
import { follow } from '../cluster/follow.ts';
import { serviceOf } from '../cluster/installations.ts';
import { KINDS, type Target } from '../operators.ts';
import type { Format } from '../options.ts';
import { print, printJson, warn } from '../output/terminal.ts';
import { counted } from '../output/words.ts';
import { idOf, rowsOf, show, tableOf, type Facts, type Row } from './table.ts';

const REDRAW_MS = 500;
const OPERATORS_MS = 5000;
/** Those of a resource that changes are read sooner. */
const CERTIFICATES_MS = 600_000;
/** For the heading and the notes. */
const SPARE_LINES = 8;

/** Runs until it is interrupted. A terminal gets the table again, and a pipe the rows that changed, as from kubectl. */
export async function watch(
  cluster: Cluster,
  targets: readonly Target[],
  first: readonly Found[],
  firstFacts: Facts,
  format: Format,
): Promise<number> {
  const stop = new AbortController();
  process.stdout.once('error', () => stop.abort());
  const current = followAll(cluster, targets.length > 0 ? targets : KINDS, first, stop.signal);
  const factsFor = refreshing(cluster, first, firstFacts);
  let rows = rowsOf(first, firstFacts);
  let drawnAt = Date.now();
  while (!stop.signal.aborted) {
    await pause(REDRAW_MS, stop.signal);
    const [before, found] = [rows, current()];
    rows = rowsOf(found, await factsFor(found));
    const news = changesBetween(before, rows);
    if (format === 'text' && process.stdout.isTTY) {
      if (news.length === 0 && Date.now() < drawnAt + OPERATORS_MS) continue;
      drawnAt = Date.now();
      const room = Math.max(process.stdout.rows - SPARE_LINES, 5);
      console.clear();
      show(cluster, rows.slice(0, room), format);
      if (rows.length > room) print([`And ${counted(rows.length - room, 'more resource')}.`]);
    } else if (news.length > 0) {
      if (format === 'json') printJson({ resources: rows, unseen: cluster.unseen });
      else print(tableOf(cluster, [...news, ...rows]).slice(1, news.length + 1));
    }
  }
  return 0;
}

function followAll(
  cluster: Cluster,
  targets: readonly Target[],
  first: readonly Found[],
  signal: AbortSignal,
): () => Found[] {
  const lists = targets.map(({ api, operator, name }) => {
    const known = first.filter((one) => one.api === api && (name === undefined || name === one.resource.metadata.name));
    const objects = new Map(known.map(({ resource }) => [resource.metadata.uid, resource]));
    void follow(cluster, { ...cluster.queryOf(api), fieldSelector: name && `metadata.name=${name}` }, objects, signal);
    return () => Array.from(objects.values(), (resource): Found => ({ api, operator, resource }));
  });
  return () => lists.flatMap((list) => list());
}

/** Reads the facts again every few seconds, and for a new resource. During an outage the last ones stand. */
function refreshing(
  cluster: Cluster,
  first: readonly Found[],
  facts: Facts,
): (found: readonly Found[]) => Promise<Facts> {
  const versionsOf = (found: readonly Found[]): Map<unknown, unknown> =>
    new Map(found.map(({ resource: { metadata } }) => [metadata.uid, metadata.resourceVersion]));
  let [readAt, allReadAt, versions] = [Date.now(), Date.now(), versionsOf(first)];
  return async (found) => {
    const hasNew = found.some(({ resource }) => !versions.has(resource.metadata.uid));
    if (!hasNew && Date.now() < readAt + OPERATORS_MS) return facts;
    const readsAll = Date.now() > allReadAt + CERTIFICATES_MS;
    const due = found.filter(
      ({ resource: { metadata } }) => readsAll || versions.get(metadata.uid) !== metadata.resourceVersion,
    );
    try {
      const [service, fresh] = await Promise.all([serviceOf(cluster, found), expiriesOf(cluster, due)]);
      facts = { service, expiries: new Map([...(readsAll ? [] : facts.expiries), ...fresh]) };
    } catch (error) {
      warn([`The table may be out of date: ${asError(error).message}`]);
    }
    [readAt, allReadAt, versions] = [Date.now(), readsAll ? Date.now() : allReadAt, versionsOf(found)];
    return facts;
  };
}

function changesBetween(before: readonly Row[], after: readonly Row[]): Row[] {
  // The cause has a time in it, which is no news.
  const gistOf = (row: Row): string => JSON.stringify({ ...row, noOperator: Boolean(row.noOperator) });
  const [old, ids] = [new Set(before.map(gistOf)), new Set(after.map(idOf))];
  const gone = before.filter((row) => !ids.has(idOf(row)));
  return [
    ...after.filter((row) => !old.has(gistOf(row))),
    ...gone.map((row): Row => ({ ...row, ready: 'Unknown', reason: 'Deleted', noOperator: undefined })),
  ];
}
