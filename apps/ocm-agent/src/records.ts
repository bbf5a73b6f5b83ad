import { defineController, read, type Context, type Controller } from '@flotilla/runtime';
import {
  ManagedFleetNotification,
  ManagedFleetNotificationRecord,
  type RecordGroup,
  type RecordItem,
} from './notification-apis.ts';

const HOUR_MS = 3_600_000;
const RETENTION_HOURS = 360;

export function recordController(namespace: string): Controller {
  return defineController({
    for: ManagedFleetNotificationRecord,
    namespace,
    uses: [read(ManagedFleetNotification, { only: { namespace } })],
    plan({ status }, context) {
      if (!status) return {};
      const serviceLogs = serviceLogNames(namespace, context);
      const groups = status.notificationRecordByName.map((group) => withoutStaleItems(group, serviceLogs, context));
      return { status: { notificationRecordByName: groups } };
    },
    // The agent replaces the whole status, and would erase any condition of ours.
    report: (status) => status,
  });
}

function withoutStaleItems(group: RecordGroup, serviceLogs: ReadonlySet<string>, context: Context): RecordGroup {
  const lifetime = (group.resendWait + RETENTION_HOURS) * HOUR_MS;
  const isStale = ({ lastTransitionTime: sentAt }: RecordItem): boolean => {
    if (sentAt === undefined) return true;
    const firstStaleMoment = new Date(Date.parse(sentAt) + lifetime + 1);
    return !Number.isNaN(firstStaleMoment.getTime()) && context.passed(firstStaleMoment);
  };
  // Such an item is the agent's only record that a cluster is in limited support, and its time is never renewed.
  const mustStay = serviceLogs.has(group.notificationName) ? () => false : isUnresolved;
  const items = group.notificationRecordItems.filter((item) => mustStay(item) || !isStale(item));
  return { ...group, notificationRecordItems: items };
}

function isUnresolved(item: RecordItem): boolean {
  return item.firingNotificationSentCount > item.resolvedNotificationSentCount;
}

/**
 * A name is not among them while its template is missing, as during a restore. The agent files a group under the name in
 * the template's spec, not the object's name, so several templates can share one group.
 */
function serviceLogNames(namespace: string, context: Context): Set<string> {
  const templates = context
    .list(ManagedFleetNotification, { namespace })
    .map((stored) => ManagedFleetNotification.parse(stored))
    .flatMap((parsed) => ('resource' in parsed ? (parsed.resource.spec?.fleetNotification ?? []) : []));
  const limiting = templates.filter(({ limitedSupport }) => limitedSupport);
  return new Set(templates.map(({ name }) => name)).difference(new Set(limiting.map(({ name }) => name)));
}
