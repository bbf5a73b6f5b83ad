import { runPlan } from '@flotilla/runtime/testing';
import { expect, test } from 'vitest';
import { ManagedFleetNotification, ManagedFleetNotificationRecord } from './notification-apis.ts';
import { recordController } from './records.ts';

const HOUR = 3_600_000;
const now = new Date('2026-06-01T00:00:00Z');
const hoursAgo = (hours: number) => new Date(now.getTime() - hours * HOUR).toISOString();
const item = (hostedClusterID: string, lastTransitionTime?: string) => ({
  hostedClusterID,
  firingNotificationSentCount: 4,
  resolvedNotificationSentCount: 4,
  lastTransitionTime,
});
const statusWith = (resendWait: number, notificationRecordItems: object[]) => ({
  managementCluster: 'hub',
  notificationRecordByName: [{ notificationName: 'audit', resendWait, notificationRecordItems }],
});

function prune(status?: object, objects = []) {
  const { apiVersion, kind } = ManagedFleetNotificationRecord;
  return runPlan(
    recordController('agents'),
    { apiVersion, kind, metadata: { name: 'hub', namespace: 'agents' }, status },
    { now, objects },
  );
}

test.each([
  ['past its time', 24, hoursAgo(384.001), false],
  ['exactly at its time', 24, hoursAgo(384), true],
  ['without a time', 24, undefined, false],
  ["with Go's zero time", 24, '0001-01-01T00:00:00Z', false],
  ['with an offset', 0, '2026-05-17T01:00:00+02:00', false],
  ['from the future', 0, hoursAgo(-5), true],
  ['with a negative wait', -360, hoursAgo(1), false],
  ['with the longest wait', 2 ** 31 - 1, '9999-01-01T00:00:00Z', true],
  ['with a time that cannot be read', 0, 'soon', true],
])('an item %s', async (_, resendWait, time, stays) => {
  const { status } = await prune(statusWith(resendWait, [item('a', time)]));
  expect(status).toEqual(statusWith(resendWait, stays ? [item('a', time)] : []));
});

test('the rest keep their order, and each is looked at again when it expires', async () => {
  const [z, a] = [item('z', hoursAgo(1)), item('a', hoursAgo(1000))];
  const { status, wakeUps } = await prune(statusWith(720, [item('x'), z, item('y'), item('w', hoursAgo(2000)), a]));
  expect(status).toEqual(statusWith(720, [z, a]));
  expect(wakeUps.map((time) => time.getTime() - now.getTime())).toEqual([1079 * HOUR + 1, 80 * HOUR + 1]);
});

test('a record without a status gets none', async () => {
  expect((await prune()).status).toEqual({});
});

const template = (name: string, fields: object = {}, namespace = 'agents') =>
  ManagedFleetNotification.of({
    metadata: { name, namespace },
    spec: {
      fleetNotification: { name, summary: 's', notificationMessage: 'm', severity: 'Info', resendWait: 0, ...fields },
    },
  });
const LIMITED = { limitedSupport: true };

test.each([
  ['is for limited support', [template('audit', LIMITED)], true],
  ['is missing', [template('other')], true],
  ['is in another namespace', [template('audit', {}, 'elsewhere')], true],
  ['cannot be read', [template('audit', { severity: 7 })], true],
  ['has no spec', [{ ...template('audit'), spec: undefined }], true],
  ['only has that object name', [template('audit', { name: 'other' })], true],
  [
    'shares its name with one for limited support',
    [template('audit'), template('b', { name: 'audit', ...LIMITED })],
    true,
  ],
  ['is for service logs', [template('audit')], false],
  ['is for service logs, under another object name', [template('b', { name: 'audit', limitedSupport: false })], false],
])('expired items that are not resolved, whose template %s', async (_, objects, stay) => {
  const unresolved = [item('old', hoursAgo(9000)), item('undated')].map((one) => ({
    ...one,
    resolvedNotificationSentCount: 3,
  }));
  const { status } = await prune(statusWith(0, [...unresolved, item('resolved', hoursAgo(9000))]), objects);
  expect(status).toEqual(statusWith(0, stay ? unresolved : []));
});

test('fields that a newer agent adds to an item survive the pruning of another', async () => {
  const newer = { ...item('a', hoursAgo(1)), limitedSupportReasonID: 'reason-1' };
  expect((await prune(statusWith(0, [item('b'), newer]))).status).toEqual(statusWith(0, [newer]));
});
