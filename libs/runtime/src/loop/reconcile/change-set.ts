import { appliedFields } from '@flotilla/apply';
import type { Obj } from '@flotilla/kube-client';
import type { PlannedEvent } from '../../authoring/plan.ts';
import { someOf } from '../../authoring/problems.ts';
import { isWorkload } from '../../workloads/workload.ts';
import { templateChanges } from '../../workloads/template-changes.ts';
import { titleOf } from './refs.ts';
import { isOfResource, type Sent, type Write } from './writes.ts';

const PAST = { create: 'created', update: 'updated', patch: 'patched', delete: 'deleted' } as const;

/** A write that was stored. It keeps no object, as a reconcile may write many large ones. */
export interface Change {
  readonly verb: (typeof PAST)[keyof typeof PAST] | 'repaired' | 'adopted';
  readonly kind: string;
  readonly title: string;
}

/** What one reconcile did, and the Events that tell of it. They are sent when it ends, so a crash loses them. */
export class ChangeSet {
  readonly changes: Change[] = [];
  /** How many writes and calls there have been, status included. */
  actions = 0;
  isOfNewResource = false;
  readonly #fieldManager: string;
  readonly #events = new Map<string, PlannedEvent>();

  constructor(fieldManager: string) {
    this.#fieldManager = fieldManager;
  }

  get acted(): boolean {
    return this.actions > 0;
  }

  wrote(write: Write, { stored, removed = [] }: Sent, repair: boolean, resource: Obj | undefined): void {
    this.actions += 1;
    if (isOfResource(write, resource)) return;
    const title = titleOf(write.ref, resource);
    const adopted = write.verb === 'update' && !appliedFields(write.live, this.#fieldManager);
    const verb = repair ? 'repaired' : adopted ? 'adopted' : PAST[write.verb];
    this.changes.push({ verb, kind: write.ref.kind.kind, title });

    if (removed.length > 0) {
      const message = `Removed from ${title} what others had set, as the update was invalid with it: ${removed.join(', ')}`;
      this.note([{ type: 'Warning', reason: 'FieldsRemoved', message }]);
    }
    if (write.verb === 'update' && write.notice) this.note([write.notice]);
    const paths = write.verb === 'update' && stored && isWorkload(stored) ? templateChanges(write.live, stored) : [];
    if (write.verb !== 'update' || paths.length === 0) return;
    const own = adopted ? ['it was taken over'] : repair ? ["someone else's change was undone"] : (write.causes ?? []);
    const message = `Restarting ${title}${own.length > 0 ? `, because ${own.join(' and ')}` : ''}. In its pod template, ${someOf(paths)}`;
    this.note([{ type: 'Normal', reason: 'Restarting', message }]);
  }

  note(events: readonly PlannedEvent[] = []): void {
    for (const event of events) if (!event.sent) this.#events.set(`${event.reason} ${event.message}`, event);
  }

  /** Adds a Warning of the runtime's own, unless the plan has given one in the same words. */
  warn({ reason, message }: Pick<PlannedEvent, 'reason' | 'message'>): void {
    const isTold = this.#events.values().some((event) => event.type === 'Warning' && event.message === message);
    if (!isTold) this.note([{ type: 'Warning', reason, message }]);
  }

  /** One sentence for all the changes, such as "Created Service a, Deployment a; deleted Route a-8080". */
  get summary(): string | undefined {
    const parts = Array.from(
      Map.groupBy(this.changes, ({ verb }) => verb),
      ([verb, changes]) => `${verb} ${[...new Set(changes.map(({ title }) => title))].join(', ')}`,
    );
    return parts.length === 0 ? undefined : parts.join('; ').replace(/^./, (first) => first.toUpperCase());
  }

  get events(): PlannedEvent[] {
    // That a new resource got its children is only logged: in a bulk import, the Event is a tenth of the requests.
    const isPlainCreation = this.isOfNewResource && this.changes.every(({ verb }) => verb === 'created');
    const message = isPlainCreation ? undefined : this.summary;
    const applied: PlannedEvent[] = message === undefined ? [] : [{ type: 'Normal', reason: 'Applied', message }];
    return [...applied, ...this.#events.values()];
  }
}
