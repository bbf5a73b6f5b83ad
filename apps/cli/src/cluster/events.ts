import { defineKind, type Obj } from '@flotilla/kube-client';
import * as z from 'zod';
import { HIDDEN, type Cluster, type Hidden } from './cluster.ts';

const EventKind = defineKind({ apiVersion: 'v1', kind: 'Event', plural: 'events', namespaced: true });

const Event = z
  .object({
    type: z.string().default('Normal'),
    reason: z.string().default(''),
    message: z.string().default(''),
    lastTimestamp: z.string().nullish(),
    eventTime: z.string().nullish(),
    series: z.object({ lastObservedTime: z.string() }).nullish(),
  })
  .transform(({ type, reason, message, series, lastTimestamp, eventTime }) => ({
    type,
    reason,
    message,
    time: series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? undefined,
  }));
export type Event = z.output<typeof Event>;

/** Newest first. The cluster keeps an event for about an hour. */
export async function eventsOf(cluster: Cluster, { metadata }: Obj): Promise<Event[] | Hidden> {
  const { namespace = 'default', uid = '' } = metadata;
  const events = await cluster.list({ kind: EventKind, namespace, fieldSelector: `involvedObject.uid=${uid}` });
  if (events === HIDDEN) return HIDDEN;
  const parsed = events.flatMap((event) => Event.safeParse(event).data ?? []);
  return parsed.reverse().sort((a, b) => Date.parse(b.time ?? '0') - Date.parse(a.time ?? '0'));
}
