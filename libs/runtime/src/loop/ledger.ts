import { hash } from 'node:crypto';
import type { Obj } from '@flotilla/kube-client';
import type { Applied, Problem } from '../authoring/plan.ts';

/** What the passes of one reconcile have learnt about its children. */
export class Ledger {
  /** The writes that have been tried in vain, by child. */
  readonly failed = new Map<string, Problem>();
  readonly #current = new Set<string>();

  /** Records that a stored object is as a plan asks. Later passes mostly ask the same, and need not compare again. */
  markCurrent(request: string, stored: Obj): void {
    this.#current.add(entryOf(request, stored));
  }

  isCurrent(request: string, stored: Obj): boolean {
    return this.#current.has(entryOf(request, stored));
  }
}

/** Stands for all that a plan asks of a child. It is never stored, so it needs no canonical form. */
export function requestOf({ apply, initial, owners }: Applied, resource: Obj | undefined): string {
  const uids = owners?.map(({ metadata }) => metadata.uid) ?? resource?.metadata.uid;
  return hash('sha256', JSON.stringify([apply, initial, uids]), 'base64');
}

function entryOf(request: string, { metadata }: Obj): string {
  return `${request} ${metadata.uid ?? ''} ${metadata.resourceVersion ?? ''}`;
}
