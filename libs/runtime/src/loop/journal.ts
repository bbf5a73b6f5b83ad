import { appliedFields } from '@flotilla/apply';
import type { Obj } from '@flotilla/kube-client';
import type { Notice } from '../authoring/plan.ts';
import { titleOf, type Write } from './writes.ts';

const PAST = { create: 'created', update: 'updated', patch: 'patched', delete: 'deleted' } as const;

/** What one reconcile did, and the Events that tell of it. */
export class Journal {
  readonly writes: Write[] = [];
  /** How many writes and calls there have been, status included. */
  actions = 0;
  readonly #notices = new Map<string, Notice>();

  get acted(): boolean {
    return this.actions > 0;
  }

  wrote(write: Write): void {
    this.writes.push(write);
    this.actions += 1;
  }

  note(notices: readonly Notice[] = []): void {
    for (const notice of notices) this.#notices.set(`${notice.reason} ${notice.message}`, notice);
  }

  /** One sentence for the whole change set, such as "Created Service a, Deployment a; deleted Route a-8080". */
  summary(resource: Obj | undefined, manager: string): string | undefined {
    const changes = this.writes.filter(
      (write) => write.verb !== 'patch' || write.live.metadata.uid !== resource?.metadata.uid,
    );
    const parts = Array.from(
      Map.groupBy(changes, (write) => verbFor(write, manager)),
      ([verb, writes]) => [verb, [...new Set(writes.map(({ ref }) => titleOf(ref, resource)))].join(', ')].join(' '),
    );
    return parts.length === 0 ? undefined : parts.join('; ').replace(/^./, (first) => first.toUpperCase());
  }

  events(resource: Obj, manager: string): Notice[] {
    const message = this.summary(resource, manager);
    const changeSet: Notice[] = message === undefined ? [] : [{ type: 'Normal', reason: 'Applied', message }];
    return [...changeSet, ...this.#notices.values()];
  }
}

function verbFor(write: Write, manager: string): string {
  if ('repair' in write && write.repair) return 'repaired';
  return write.verb === 'update' && !appliedFields(write.live, manager) ? 'adopted' : PAST[write.verb];
}
