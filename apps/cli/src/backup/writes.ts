// The writes of a restore. Each is decided from what is stored, so a second run ends what a killed one began.
import { setTimeout as sleep } from 'node:timers/promises';
import { asError, ApiError, hasCode, refOf, type Client } from '@flotilla/kube-client';
import { isPaused, type Stored } from '@flotilla/runtime';
import { nameOf, PAUSED } from '@flotilla/runtime/internal';
import { Secret } from '@flotilla/runtime/kinds';
import { mainKindOf } from './common.ts';
import { verdictOn } from './difference.ts';
import { annotated, SEAL, SOURCE, UNFINISHED } from './manifest.ts';
import { hasStatus, isWhole, missingNotes, missingRecords } from './records.ts';
import type { Item } from './survey.ts';

const RETRY_MS = [200, 1000];
const SERVERS_WORDS =
  /cannot \w+ resource "secrets"|exceeded quota|already exists|namespace \S+ because it is being terminated|(failed calling|admission) webhook "[\w.-]+"( denied the request)?/;

/** The server drops a status on creation, and the operator must not plan without it. */
const needsPause = (saved: Stored): boolean => mainKindOf(saved) !== undefined && hasStatus(saved);

function toCreate(saved: Stored): Stored {
  const object = { ...saved, status: undefined };
  return needsPause(saved) ? annotated(object, { [PAUSED]: 'true', [UNFINISHED]: 'true' }) : object;
}

interface Addition {
  readonly subresource?: 'status';
  readonly status?: unknown;
  readonly annotations?: object;
}

/** What `live` lacks of the saved object, in the order in which to write it. */
function additionsTo(live: Stored, saved: Stored): Addition[] {
  if (!mainKindOf(saved))
    return hasStatus(saved) && !hasStatus(live) ? [{ subresource: 'status', status: saved.status }] : [];
  if (isWhole(saved, live)) return [];
  const [status, notes] = [missingRecords(saved, live), missingNotes(saved, live)];
  const records: Addition[] = Object.keys(status).length > 0 ? [{ subresource: 'status', status }] : [];
  const isUnfinished = live.metadata.annotations?.[UNFINISHED] !== undefined;
  if (!isUnfinished && records.length + Object.keys(notes).length === 0) return [];
  const marks = { [SOURCE]: saved.metadata.annotations?.[SOURCE], [SEAL]: null, [UNFINISHED]: null };
  const resumed = isUnfinished && !isPaused(saved) && { [PAUSED]: null };
  return [...records, { annotations: { ...notes, ...marks, ...resumed } }];
}

export const isDue = ({ saved, live }: Item): boolean => !live || additionsTo(live, saved).length > 0;

function add(client: Client, item: Item, live: Stored, addition: Addition, dryRun = false): Promise<Stored> {
  const { subresource, status, annotations } = addition;
  // Under a pause, the operator writes only its conditions. Otherwise it may have written the same fields meanwhile.
  const resourceVersion = isPaused(live) || dryRun ? undefined : live.metadata.resourceVersion;
  const merge = { metadata: { uid: live.metadata.uid, resourceVersion, annotations }, status };
  return client.patch(refOf(item.kind, item.saved), { merge }, { subresource, dryRun });
}

/** Why the server would refuse the item's writes, by dry runs. */
export async function refusalOf(client: Client, item: Item): Promise<string | undefined> {
  const { kind, saved, live = toCreate(saved) } = item;
  // The namespace, or the object, is yet to be made. The server checks rights before it finds that out.
  const unlessAbsent = (error: unknown): void => {
    if (!hasCode(error, 404)) throw error;
  };
  try {
    if (!item.live) await client.create(kind, live, { dryRun: true }).catch(unlessAbsent);
    for (const addition of additionsTo(live, saved)) await add(client, item, live, addition, true).catch(unlessAbsent);
    return undefined;
  } catch (error) {
    return failureOf(saved, error);
  }
}

/** Tries again after a failure, from what is stored by then. */
export async function write(client: Client, item: Item): Promise<void> {
  const { kind, saved } = item;
  for (let attempt = 0; ; attempt++) {
    try {
      const found = attempt === 0 ? item.live : await client.get(refOf(kind, saved));
      if (found && typeof verdictOn(saved, found) !== 'string')
        throw new Error('someone else has written it meanwhile');
      let live: Stored = found ?? (await client.create(kind, toCreate(saved)));
      for (const addition of additionsTo(live, saved)) live = await add(client, item, live, addition);
      return;
    } catch (error) {
      const delayMs = RETRY_MS[attempt];
      const pause = needsPause(saved) ? '. It may be paused until its status is restored' : '';
      // eslint-disable-next-line preserve-caught-error -- the cause may quote a Secret
      if (delayMs === undefined) throw new Error(`${failureOf(saved, error)}${pause}`);
      await sleep(delayMs);
    }
  }
}

/** A webhook's refusal of a Secret may quote it, so only the server's own words are shown. */
function failureOf(saved: Stored, error: unknown): string {
  const { message } = asError(error);
  if (!Secret.is(saved) || !(error instanceof ApiError)) return `${nameOf(saved)}: ${message}`;
  const [known] = SERVERS_WORDS.exec(message) ?? [];
  return `${nameOf(saved)}: ${error.code} ${known ?? '(the message is not shown, as it may quote the Secret)'}`;
}
