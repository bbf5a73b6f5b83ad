// What an operator keeps on a resource, in its status and its annotations. A manifest from git has neither.
import { isRecord, valueAt } from '@flotilla/json';
import { groupOf } from '@flotilla/kube-client';
import type { Labels, Stored } from '@flotilla/runtime';
import { PAUSED, RECONCILE, RESTART, RESTART_WINDOW } from '@flotilla/runtime/internal';
import { descendsFrom, SEAL, UNFINISHED } from './manifest.ts';

/** The annotations that people set. Their absence is a choice. */
const REQUESTS = [PAUSED, RECONCILE, RESTART, RESTART_WINDOW];

export const hasStatus = ({ status }: Stored): boolean => isRecord(status) && Object.keys(status).length > 0;

/** Whether `live` has had all that was saved, so that what it lacks now was given up. */
export function isWhole(saved: Stored, live: Stored): boolean {
  return descendsFrom(live, saved) && [SEAL, UNFINISHED].every((key) => live.metadata.annotations?.[key] === undefined);
}

export function missingRecords({ status }: Stored, live: Stored): object {
  const fields = Object.entries(isRecord(status) ? status : {});
  return Object.fromEntries(fields.filter(([field]) => valueAt(live.status, [field]) === undefined));
}

export function missingNotes({ apiVersion, metadata: { annotations = {} } }: Stored, live: Stored): Labels {
  const isNote = (key: string): boolean =>
    ['flotilla.io', groupOf(apiVersion)].some((prefix) => key.startsWith(`${prefix}/`)) && !REQUESTS.includes(key);
  const missing = Object.entries(annotations).filter(([key]) => live.metadata.annotations?.[key] === undefined);
  return Object.fromEntries(missing.filter(([key]) => isNote(key)));
}
