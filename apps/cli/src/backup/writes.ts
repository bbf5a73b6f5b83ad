// The writes of a restore. Each is decided from what is stored, so a second run ends what a killed one began.
import { asError, ApiError, hasCode, refOf, type Client } from '@flotilla/kube-client';
import { isPaused, type Stored } from '@flotilla/runtime';
import { nameOf, PAUSED } from '@flotilla/runtime/internal';
import { Secret } from '@flotilla/runtime/kinds';
import { mainKindOf } from './common.ts';
import { hasStatus, missingRecords, wasPlanned } from './difference.ts';
import { annotated, UNFINISHED } from './manifest.ts';
import type { Item } from './survey.ts';

/** The server drops a status on creation, and the operator must not plan without it. */
const needsPause = (saved: Stored): boolean => mainKindOf(saved) !== undefined && hasStatus(saved);
const isUnfinished = ({ metadata }: Stored): boolean => metadata.annotations?.[UNFINISHED] !== undefined;

function lacksStatus({ saved, live }: Item): boolean {
  if (!live || !hasStatus(saved)) return hasStatus(saved);
  if (!needsPause(saved)) return !hasStatus(live);
  return isUnfinished(live) ? isPaused(live) : !wasPlanned(live) && missingRecords(saved, live).length > 0;
}

export const isDue = (item: Item): boolean => !item.live || isUnfinished(item.live) || lacksStatus(item);

function toCreate(saved: Stored): Stored {
  const object = { ...saved, status: undefined };
  return needsPause(saved) ? annotated(object, { [PAUSED]: 'true', [UNFINISHED]: 'true' }) : object;
}

/** Why the server would refuse the item's writes, by dry runs. */
export async function refusalOf(client: Client, item: Item): Promise<string | undefined> {
  const { kind, saved, live } = item;
  // The namespace, or the object, is yet to be made. The server checks rights before it finds that out.
  const unlessAbsent = (error: unknown): void => {
    if (!hasCode(error, 404)) throw error;
  };
  try {
    if (!live) await client.create(kind, toCreate(saved), { dryRun: true }).catch(unlessAbsent);
    if (lacksStatus(item)) {
      const patch = { merge: { status: saved.status } };
      await client.patch(refOf(kind, saved), patch, { subresource: 'status', dryRun: true }).catch(unlessAbsent);
    }
    return undefined;
  } catch (error) {
    return failureOf(saved, error);
  }
}

export async function write(client: Client, item: Item): Promise<void> {
  const { kind, saved } = item;
  const ref = refOf(kind, saved);
  try {
    const live = item.live ?? (await client.create(kind, toCreate(saved)));
    const { uid, resourceVersion } = live.metadata;
    if (lacksStatus({ ...item, live })) {
      // Nothing but the operator's conditions can change under a pause. Any other status is its writer's from then on.
      const metadata = isUnfinished(live) ? { uid } : { uid, resourceVersion };
      await client.patch(ref, { merge: { metadata, status: saved.status } }, { subresource: 'status' });
    }
    if (isUnfinished(live)) {
      const annotations = { [UNFINISHED]: null, ...(!isPaused(saved) && { [PAUSED]: null }) };
      await client.patch(ref, { merge: { metadata: { uid, annotations } } });
    }
  } catch (error) {
    const isLeftPaused = needsPause(saved) && (item.live !== undefined || !(await withdraw(client, item)));
    // eslint-disable-next-line preserve-caught-error -- the cause may quote a Secret
    throw new Error(`${failureOf(saved, error)}${isLeftPaused ? '. It may be left paused' : ''}`);
  }
}

/** Deletes a resource that this run has made and not unpaused, which therefore owns nothing. False if that fails. */
async function withdraw(client: Client, { kind, saved }: Item): Promise<boolean> {
  try {
    const live = await client.get(refOf(kind, saved));
    if (live && isUnfinished(live) && isPaused(live))
      await client.delete(refOf(kind, saved), { uid: live.metadata.uid });
    return true;
  } catch {
    return false;
  }
}

/** A webhook's refusal of a Secret may quote it, so only the server's own words on rights and quotas are shown. */
function failureOf(saved: Stored, error: unknown): string {
  const { message } = asError(error);
  if (!Secret.is(saved) || !(error instanceof ApiError)) return `${nameOf(saved)}: ${message}`;
  const [known] = /cannot \w+ resource "secrets"|exceeded quota|already exists/.exec(message) ?? [];
  return `${nameOf(saved)}: ${error.code} ${known ?? '(the message is not shown, as it may quote the Secret)'}`;
}
