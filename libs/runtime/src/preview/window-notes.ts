// A preview shows the end state, as it cannot tell who caused a change. These notes say which restarts may come later.
import type { Obj } from '@flotilla/kube-client';
import { Owner } from '@flotilla/owner-refs';
import { whenInWords } from '../staging/coming-restarts.ts';
import { startOf } from '../staging/restart-time.ts';
import { isOpen, windowOf, type RestartWindow } from '../staging/restart-window.ts';
import { nameOfDifference, type Comparison } from './diff-report.ts';
import { nameOf } from './display.ts';

export function windowNotes(resource: Obj, { differences }: Comparison, fallback?: RestartWindow): string[] {
  const [window, now] = [windowOf(resource, fallback), Date.now()];
  if (!window || isOpen(window, now)) return [];
  const { mark } = new Owner(resource, {});
  const when = whenInWords(startOf(window, now), window);
  return differences
    .filter(({ verb, owner, restarts }) => verb !== 'delete' && owner === mark && restarts.length > 0)
    .map(
      (one) => `${nameOf(resource)}: unless an edit asks for it, ${nameOfDifference(one)} waits to restart. ${when}`,
    );
}
