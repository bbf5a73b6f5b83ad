// The agent reads and writes these kinds, and clusters are full of them: their schemas must never get narrower.
import { defineApi } from '@flotilla/runtime';
import * as z from 'zod';
import { API_VERSION } from './api.ts';

const int32 = z.int().meta({ format: 'int32' });
const dateTime = z.string().meta({ format: 'date-time' });

const template = {
  name: z.string().describe('The name by which an alert asks for this notification.'),
  summary: z.string().describe('The headline of the notification.'),
  severity: z
    .enum(['Debug', 'Low', 'Moderate', 'Important', 'Critical', 'Info', 'Warning', 'Major', 'Error', 'Fatal'])
    .describe('How serious it is. OCM has renamed `Info`, `Warning` and `Major` to `Low`, `Moderate` and `Important`.'),
  resendWait: int32.describe('Hours to wait before sending it again while the alert fires.'),
  logType: z.string().optional().describe('The category that OCM files it under.'),
  references: z
    .array(z.string().regex(/^https?:\/\/.+$/))
    .optional()
    .describe('Links to pages that help its reader.'),
};

const notification = z.object({
  ...template,
  activeBody: z.string().describe('The text to send when the alert fires.'),
  resolvedBody: z.string().optional().describe('The text to send when the alert ends.'),
});

const sendingCondition = z.object({
  type: z.enum(['AlertFiring', 'AlertResolved', 'ServiceLogSent']).describe('What the condition is about.'),
  status: z.string().describe('`True`, `False` or `Unknown`.'),
  reason: z.string().optional().describe('Why it last changed.'),
  lastTransitionTime: dateTime.optional().describe('When it last changed.'),
});

const sendingRecord = z.object({
  name: z.string().describe('The notification that this entry is about.'),
  serviceLogSentCount: int32.optional().describe('How many service logs it has caused.'),
  conditions: z.array(sendingCondition).optional().describe('The state of its alert and of its last service log.'),
});

export const ManagedNotification = defineApi({
  apiVersion: API_VERSION,
  kind: 'ManagedNotification',
  plural: 'managednotifications',
  namespaced: true,
  description: 'Templates of the service logs that a classic agent sends. The agent writes the status.',
  spec: z.object({ notifications: z.array(notification).describe('One template for each kind of alert.') }).optional(),
  status: z.object({
    notificationRecords: z.array(sendingRecord).optional().describe('What the agent has sent for each template.'),
  }),
});

const fleetNotification = z.object({
  ...template,
  notificationMessage: z.string().describe('The text to send when the alert fires.'),
  limitedSupport: z.boolean().optional().describe('Whether the alert puts the hosted cluster into limited support.'),
});

export const ManagedFleetNotification = defineApi({
  apiVersion: API_VERSION,
  kind: 'ManagedFleetNotification',
  plural: 'managedfleetnotifications',
  shortNames: ['mfn'],
  namespaced: true,
  description: 'The template of a notification that a fleet agent sends about hosted clusters.',
  spec: z.object({ fleetNotification: fleetNotification.describe('The template.') }).optional(),
  status: z.object({}),
});

// Open, because pruning writes the whole list back, and must not drop a field that a newer agent has added.
const recordItem = z.looseObject({
  hostedClusterID: z.string().describe('The hosted cluster that was notified.'),
  firingNotificationSentCount: z.int().describe('How often it was told that the alert fires.'),
  resolvedNotificationSentCount: z.int().describe('How often it was told that the alert has ended.'),
  lastTransitionTime: dateTime.optional().describe('When it was last told. An item without this counts as expired.'),
});

const recordGroup = z.looseObject({
  notificationName: z.string().describe('The notification that this group is about.'),
  resendWait: int32.describe(
    'Hours between two sendings. An item expires this many hours plus 360 after its `lastTransitionTime`.',
  ),
  notificationRecordItems: z.array(recordItem).describe('One item for each hosted cluster.'),
});

export type RecordItem = z.infer<typeof recordItem>;
export type RecordGroup = z.infer<typeof recordGroup>;

export const ManagedFleetNotificationRecord = defineApi({
  apiVersion: API_VERSION,
  kind: 'ManagedFleetNotificationRecord',
  plural: 'managedfleetnotificationrecords',
  shortNames: ['mfnr'],
  namespaced: true,
  description:
    'What a fleet agent has sent for one management cluster. The operator removes expired items, except those of a cluster that may be in limited support.',
  spec: z.undefined(),
  status: z.object({
    managementCluster: z.string().describe('The management cluster whose hosted clusters were notified.'),
    notificationRecordByName: z.array(recordGroup).describe('One group for each notification.'),
  }),
});
