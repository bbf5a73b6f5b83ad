import { DaemonSet, Deployment, Pod } from '@flotilla/runtime/kinds';
import { expect, it } from 'vitest';
import { ours, plan, secret, theirs } from './fixtures.ts';

const labels = { application: 'mesh', interconnect_cr: 'mesh' };
const rolledOut = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1 };
const deployment = ({ replicas = 1, image = 'a', uid = 'first', status = undefined } = {}) =>
  ours(
    Deployment.of({ metadata: { name: 'mesh', uid }, spec: { replicas, selector: {}, template: { image } }, status }),
  );
const history = ({ conditions }) =>
  conditions.filter(({ status }) => !status).map(({ type, reason }) => `${type}: ${reason}`);

const FIRST = ['Provisioning: provision spec to desired state', 'Deployed: deployment created'];
const CHANGED = 'Provisioning: Configuration changed';

it.each([
  [{}, []],
  [{ replicas: 3 }, ['ScalingUp: Instance spec count updated']],
  [{ image: 'b' }, [CHANGED]],
  [{ replicas: 0, image: 'b' }, ['ScalingDown: Instance spec count updated', CHANGED]],
  [{ uid: 'second', replicas: 3 }, ['Deployed: deployment created']],
])('records a workload that has changed by %j, once', async (change, entries) => {
  const before = await plan({}, { objects: [deployment()] });
  const world = { objects: [deployment(change)] };
  const after = await plan({}, world, before.status);
  expect(history(after.status)).toEqual([...FIRST, ...entries]);
  expect((await plan({}, world, after.status)).status).toEqual(after.status);
});

it("records a DaemonSet, and not someone else's workload", async () => {
  const spec = { deploymentPlan: { placement: 'Every' } };
  const daemonSet = DaemonSet.of({ metadata: { name: 'mesh' }, spec: { selector: {}, template: {} } });
  expect(history((await plan(spec, { objects: [ours(daemonSet)] })).status)).toEqual([
    FIRST[0],
    'Deployed: daemonset created',
  ]);
  expect(history((await plan(spec, { objects: [theirs(daemonSet)] })).status)).toEqual([FIRST[0]]);
});

it('keeps the latest six entries behind the conditions, and the first revNumber', async () => {
  let status = { revNumber: '1' };
  for (const replicas of [1, 2, 3, 4, 5, 6, 7, 1])
    ({ status } = await plan({}, { objects: [deployment({ replicas })] }, status));
  expect(status.conditions.map(({ type }) => type)).toEqual([
    'Ready',
    'Reconciling',
    ...Array(5).fill('ScalingUp'),
    'ScalingDown',
  ]);
  expect(status.revNumber).toBe('1');
});

it.each([{}, { deploymentPlan: { placement: 'Node' } }])('lists the live pods of this mesh under %j', async (spec) => {
  const pod = (name, more = {}) => theirs(Pod.of({ metadata: { name, labels, ...more } }));
  const objects = [
    pod('b'),
    pod('a'),
    pod('going', { deletionTimestamp: '2030-01-01T00:00:00Z' }),
    pod('elsewhere', { namespace: 'other' }),
    pod('stranger', { labels: { application: 'mesh' } }),
  ];
  expect((await plan(spec, { objects })).status).toMatchObject({
    pods: ['a', 'b'],
    replicas: 2,
    selector: 'application=mesh,interconnect_cr=mesh',
  });
});

const connectors = [
  { host: 'b', port: 1, allowPlaintextPassword: true, saslPasswordSecret: { name: 'login', key: 'pw' } },
];
it.each([
  [[secret('login', { pw: 'x' })], rolledOut, 'Running', 'Up to date'],
  [[secret('login', { pw: 'x' })], undefined, 'Creating', expect.stringContaining('Deployment mesh')],
  [[], rolledOut, 'Creating', 'Secret login does not exist'],
  [[secret('login')], rolledOut, 'Creating', 'Secret login has no key pw'],
])('is ready only with its routers and their Secrets (%#)', async (secrets, status, phase, message) => {
  const outcome = await plan({ users: 'none', connectors }, { objects: [...secrets, deployment({ status })] });
  expect(outcome.status.phase).toBe(phase);
  expect(outcome.status.conditions[0]).toMatchObject({ type: 'Ready', message });
  expect(outcome.find(Deployment)).toBeDefined();
});
