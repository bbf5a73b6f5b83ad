import { compare, wanted } from '@flotilla/apply';
import { Deployment } from '@flotilla/kube-client/kinds';
import { Owner } from '@flotilla/owner-refs';
import { expect, test } from 'vitest';
import { appliedWhole } from '../preview/overlay.ts';
import { rolloutRemarks } from './rollout-remarks.ts';
import { stageUpdate } from './stage-update.ts';
import { revisionOf, STAGED_UPDATE, UPDATE_RECORD } from './update-record.ts';

/** One resource and its Deployment. `image` and `probe` are the operator's; the rest is the user's. */
class Scenario {
  operator = { image: 'v1', probe: '/a' };
  spec = { replicas: 1, env: 'a' };
  password = 'one';
  generation = 1;
  rollout = { room: true, underWay: false };
  status;
  live;
  causes;

  constructor() {
    this.reconcile().becomeHealthy();
  }

  get container() {
    return this.live.spec.template.spec.containers[0];
  }

  get summary() {
    const pending = this.status.conditions.some(({ type }) => type === 'UpdatePending');
    const phase = this.live.metadata.labels?.[STAGED_UPDATE]?.match(/[a-z]+$/)?.[0];
    return [this.container.image, pending && 'pending', phase].filter(Boolean).join(' ');
  }

  upgrade(operator, rollout = { room: false, underWay: true }) {
    Object.assign(this.operator, operator);
    this.rollout = rollout;
    return this;
  }

  edit(spec) {
    this.spec = { ...this.spec, ...spec };
    this.generation += 1;
    return this;
  }

  becomeHealthy() {
    const { replicas } = this.live.spec;
    const counts = { replicas, updatedReplicas: replicas, availableReplicas: replicas };
    this.live.status = { observedGeneration: this.live.metadata.generation, ...counts };
    return this;
  }

  /** Runs until nothing is written, as the loop does. */
  reconcile() {
    this.writes = 0;
    for (let before; before !== JSON.stringify([this.live, this.status]);) {
      before = JSON.stringify([this.live, this.status]);
      expect(this.writes).toBeLessThan(3);
      this.#step();
    }
    return this;
  }

  #step() {
    const { spec, operator, password, generation, status, live, rollout } = this;
    const resource = { apiVersion: 'a/v1', kind: 'Toy', metadata: { name: 'a', uid: 'u', generation }, spec, status };
    const container = { name: 'main', image: spec.image ?? operator.image, args: [operator.probe, spec.env] };
    const template = { metadata: { annotations: { digest: `digest-${password}` } }, spec: { containers: [container] } };
    const child = Deployment.of({ metadata: { name: 'a' }, spec: { replicas: spec.replicas, template } });
    const want = wanted(child, new Owner(resource, {}));
    const staged = stageUpdate(want, live, live && compare(want, live, 'us'), {
      manager: 'us',
      revision: revisionOf({ '--image': operator.image, version: operator.probe }),
      resource,
      digests: new Map([[`digest-${password}`, [{ title: 'Secret login', digest: password, derived: false }]]]),
      now: 0,
      upToDate: false,
      rollout: rollout && { isUnderWay: () => rollout.underWay, claim: () => rollout.room },
    });
    if (!staged.write) {
      this.status = {
        observedGeneration: generation,
        conditions: rolloutRemarks([{ ...staged, live }], [], 0).remarks,
      };
      return;
    }
    const { object } = staged.write;
    const isSame =
      JSON.stringify([object.spec, object.metadata.annotations]) ===
      JSON.stringify([live?.spec, live?.metadata.annotations]);
    const metadata = {
      ...object.metadata,
      generation: (live?.metadata.generation ?? 0) + (isSame ? 0 : 1),
      managedFields: [appliedWhole(object, 'us')],
    };
    Object.assign(this, {
      live: structuredClone({ ...object, metadata, status: live?.status }),
      causes: staged.causes,
      writes: this.writes + 1,
    });
  }
}

const ROOM = { room: true, underWay: false };
const waitingForV2 = () => new Scenario().upgrade({ image: 'v2' }).reconcile();

test('an update that has a place is started, names the setting, and is done once healthy', () => {
  const one = new Scenario().upgrade({ image: 'v2' }, ROOM).reconcile();
  expect([one.summary, one.causes]).toEqual(['v2 started', ["the operator's --image changed"]]);
  const { generation } = one.live.metadata;
  expect(one.becomeHealthy().reconcile().summary).toBe('v2 done');
  expect(one.live.metadata.generation).toBe(generation);
});

test('an update that has no place waits without a write, and goes when it has one', () => {
  const one = waitingForV2();
  expect([one.summary, one.writes]).toEqual(['v1 pending', 0]);
  expect(one.upgrade({}, ROOM).reconcile().summary).toBe('v2 started');
});

test('a workload that a release without records made waits too', () => {
  const one = new Scenario();
  one.live.metadata.annotations[UPDATE_RECORD] = undefined;
  expect([one.upgrade({ image: 'v2' }).reconcile().summary, one.writes]).toEqual(['v1 pending', 0]);
  expect([one.edit({ replicas: 2 }).reconcile().summary, one.live.spec.replicas]).toEqual(['v1 pending', 2]);
});

test.each([
  ['was unhealthy beforehand', (one) => (one.live.status.availableReplicas = 0)],
  ['has no pods', (one) => one.edit({ replicas: 0 }).reconcile().becomeHealthy()],
  ['was restored', (one) => (one.live.metadata.managedFields = [{ manager: 'backup', operation: 'Update' }])],
])('a workload that %s is updated at once, and does not count', (_, prepare) => {
  const one = new Scenario();
  prepare(one);
  expect(one.upgrade({ image: 'v2' }).reconcile().summary).toBe('v2');
});

const waitingSince = (generation) => (one) => (one.live.metadata.labels = { [STAGED_UPDATE]: `waiting.${generation}` });
const available = (count) => (one) => (one.live.status.availableReplicas = count);

test.each([
  ['has a place', ROOM, [], 'v2 started'],
  ['has none', undefined, [], 'v1 pending'],
  ['is not staged', null, [], 'v2'],
  ['lacked a pod beforehand', undefined, [available(1)], 'v2'],
  ['loses a pod while it waits', undefined, [waitingSince(2), available(1)], 'v1 pending'],
  ['loses them all', undefined, [waitingSince(2), available(0)], 'v2 exempt'],
  ['has been edited since it began to wait', undefined, [waitingSince(1)], 'v2 exempt'],
])('a take-over that %s', (_, rollout, changes, expected) => {
  const one = new Scenario().edit({ replicas: 2 }).reconcile().becomeHealthy();
  Object.assign(one.live.metadata, { annotations: {}, managedFields: [{ manager: 'original', operation: 'Update' }] });
  for (const change of changes) change(one);
  expect(one.upgrade({ image: 'v2' }, rollout).reconcile().summary).toBe(expected);
});

test('with staging off, every workload is updated at once', () => {
  expect(new Scenario().upgrade({ image: 'v2' }, null).reconcile().summary).toBe('v2');
});

test('scaling a workload that waits restarts nothing, although it is unhealthy for a while', () => {
  const one = new Scenario().upgrade({ image: 'v2', probe: '/b' }).reconcile();
  const { template } = one.live.spec;
  expect(one.edit({ replicas: 3 }).reconcile().live.spec).toEqual({ replicas: 3, template });
  expect(one.summary).toBe('v1 pending');
});

test.each([
  ['an edit', (one) => one.edit({ env: 'b' }), ['spec.env changed']],
  ['a new password', (one) => (one.password = 'two'), ['the data of Secret login changed']],
])('%s does not wait, and keeps the image while a rollout is under way', (_, change, causes) => {
  for (const one of [waitingForV2(), new Scenario().upgrade({ image: 'v2' })]) {
    change(one);
    expect([one.reconcile().summary, one.writes, one.causes]).toEqual(['v1 pending', 1, causes]);
    expect([one.container.args[1], one.live.spec.template.metadata.annotations.digest]).toEqual([
      one.spec.env,
      `digest-${one.password}`,
    ]);
    expect(one.becomeHealthy().upgrade({}, ROOM).reconcile().summary).toBe('v2 started');
  }
});

test('an image that the user chooses is not kept back', () => {
  expect(waitingForV2().edit({ image: 'mine' }).reconcile().summary).toBe('mine');
});

test("someone's edit of a waiting workload is undone, to the image that it ran", () => {
  const one = waitingForV2();
  one.container.image = 'tampered';
  delete one.live.metadata.managedFields[0].fieldsV1['f:spec']['f:template']['f:spec'];
  expect(one.reconcile().summary).toBe('v1 pending');
});

test('an edit that left the workload alone long ago does not let an upgrade jump the queue', () => {
  const one = new Scenario().edit({ unrelated: true }).reconcile();
  expect([one.upgrade({ probe: '/b' }).reconcile().container.args[0], one.summary]).toEqual(['/a', 'v1 pending']);
});

test('a rollback does not wait, and trying the bad version again does', () => {
  const one = new Scenario().upgrade({ image: 'v2' }, ROOM).reconcile().becomeHealthy().reconcile();
  expect(one.upgrade({ image: 'v1' }).reconcile().summary).toBe('v1');
  expect(one.becomeHealthy().upgrade({ image: 'v2' }).reconcile().summary).toBe('v1 pending');
});

test('a failed update stays one through a new password', () => {
  const one = new Scenario().upgrade({ image: 'v2' }, ROOM).reconcile();
  one.password = 'two';
  expect(one.reconcile().summary).toBe('v2 started');
});

test.each([
  ['is under way', [], 599_000, []],
  ['has run out of time', [], 600_000, ['RolloutHalted']],
  ['has pods that fail', [{ reason: 'UnhealthyPods' }], 0, ['RolloutHalted']],
])('an update that %s', (_, problems, now, expected) => {
  const { live } = new Scenario().upgrade({ image: 'v2' }, ROOM).reconcile();
  expect(rolloutRemarks([{ live, startedAt: 0 }], problems, now).remarks.map(({ type }) => type)).toEqual(expected);
});
