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
      const groups = status.notificationRecordByName.map((group) => withoutStaleItems(group, namespace, context));
      return { status: { notificationRecordByName: groups } };
    },
    // The agent replaces the whole status, and would erase any condition of ours.
    report: (status) => status,
  });
}

function withoutStaleItems(group: RecordGroup, namespace: string, context: Context): RecordGroup {
  const lifetime = (group.resendWait + RETENTION_HOURS) * HOUR_MS;
  const isStale = ({ lastTransitionTime: sentAt }: RecordItem): boolean => {
    if (sentAt === undefined) return true;
    const firstStaleMoment = new Date(Date.parse(sentAt) + lifetime + 1);
    return !Number.isNaN(firstStaleMoment.getTime()) && context.passed(firstStaleMoment);
  };
  // Such an item is the agent's only record that a cluster is in limited support, and its time is never renewed.
  const mustStay = isServiceLog(group, namespace, context) ? () => false : isUnresolved;
  const items = group.notificationRecordItems.filter((item) => mustStay(item) || !isStale(item));
  return { ...group, notificationRecordItems: items };
}

function isUnresolved(item: RecordItem): boolean {
  return item.firingNotificationSentCount > item.resolvedNotificationSentCount;
}

/**
 * False while the template is missing, as during a restore. The agent files a group under the name in the template's
 * spec, not the object's name, so several templates can share one group.
 */
function isServiceLog({ notificationName }: RecordGroup, namespace: string, context: Context): boolean {
  const templates = context
    .list(ManagedFleetNotification, { namespace })
    .map((stored) => ManagedFleetNotification.parse(stored))
    .flatMap((parsed) => ('resource' in parsed ? (parsed.resource.spec?.fleetNotification ?? []) : []))
    .filter(({ name }) => name === notificationName);
  return templates.length > 0 && !templates.some(({ limitedSupport }) => limitedSupport);
}
