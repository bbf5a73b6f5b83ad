import { compare, wanted } from '@flotilla/apply';
import { Deployment } from '@flotilla/kube-client/kinds';
import { Owner } from '@flotilla/owner-refs';
import { expect, test } from 'vitest';
import { isHealthy } from '../authoring/rollout.ts';
import { appliedWhole } from '../preview/overlay.ts';
import { baselineOf, withBaseline } from './baseline.ts';
import { parseWindow } from './restart-window.ts';
import { stageUpdate } from './stage-update.ts';
import { takeOverStart, waitingMark } from './take-over.ts';
import { revisionOf, STAGED_UPDATE, UPDATE_RECORD } from './update-record.ts';

/** One resource and its Deployment. `image` and `probe` are the operator's; the rest is the user's. */
class Scenario {
  operator = { image: 'v1', probe: '/a' };
  spec = { replicas: 1, env: 'a' };
  password = 'one';
  generation = 1;
  rollout = { room: true };
  /** Secrets that the operator mounts beside the login. */
  mounts = [];
  /** What admission makes of an image. */
  admit = (image) => image;
  window;
  now = 0;
  strategy;
  /** Set if the Secrets hold one. */
  certificate;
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
    const pending = this.status.conditions[0].baseline?.waiting;
    const phase = this.live.metadata.labels?.[STAGED_UPDATE]?.match(/[a-z]+$/)?.[0];
    return [this.container.image, pending && 'pending', phase].filter(Boolean).join(' ');
  }

  upgrade(operator, rollout = { room: false }) {
    Object.assign(this.operator, operator);
    this.rollout = rollout;
    return this;
  }

  edit(spec) {
    this.spec = { ...this.spec, ...spec };
    this.generation += 1;
    return this;
  }

  /** The status says that the generation was seen, but nothing is planned. */
  pause() {
    const baseline = baselineOf({ status: this.status });
    const conditions = withBaseline([{ type: 'Ready', reason: 'Paused' }], baseline, this.generation);
    this.status = { observedGeneration: this.generation, conditions };
    return this;
  }

  dropRecord() {
    this.live.metadata.annotations[UPDATE_RECORD] = undefined;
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
    const digest = ['digest', password, ...this.mounts].join('-');
    const sources = [password, ...this.mounts].map((one) => ({
      title: 'Secret login',
      digest: one,
      derived: false,
      certificate: this.certificate,
    }));
    const template = { metadata: { annotations: { digest } }, spec: { containers: [container] } };
    const child = Deployment.of({
      metadata: { name: 'a' },
      spec: { replicas: spec.replicas, template, ...(this.strategy && { strategy: this.strategy }) },
    });
    const want = wanted(child, new Owner(resource, {}));
    const staged = stageUpdate(want, live, live && compare(want, live, 'us'), {
      manager: 'us',
      revision: revisionOf({ '--image': operator.image, version: operator.probe }),
      resource,
      digests: new Map([[digest, sources]]),
      now: this.now,
      upToDate: false,
      window: this.window && parseWindow(this.window),
      coordinator: rollout && { claim: () => rollout.room },
    });
    const write = staged.write ?? (staged.done && isHealthy(live) ? staged.done : undefined);
    if (!write) {
      const baseline = { generation, waiting: staged.pending && { 'Deployment a': staged.pending } };
      this.status = {
        observedGeneration: generation,
        conditions: withBaseline([{ type: 'Ready' }], baseline, generation),
      };
      return;
    }
    const object = structuredClone(write.object);
    for (const one of object.spec.template.spec.containers) one.image = this.admit(one.image);
    const managedFields = [appliedWhole(object, 'us')];
    if (live?.spec.paused) object.spec.paused = true;
    const isSame =
      JSON.stringify([object.spec, object.metadata.annotations]) ===
      JSON.stringify([live?.spec, live?.metadata.annotations]);
    const metadata = {
      ...object.metadata,
      generation: (live?.metadata.generation ?? 0) + (isSame ? 0 : 1),
      managedFields,
    };
    Object.assign(this, {
      live: structuredClone({ ...object, metadata, status: live?.status }),
      causes: staged.causes,
      writes: this.writes + 1,
    });
  }
}

const ROOM = { room: true };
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
])('a workload that %s is updated at once, and does not count', (_, prepare) => {
  const one = new Scenario();
  prepare(one);
  expect(one.upgrade({ image: 'v2' }).reconcile().summary).toBe('v2');
});

const mirrored = (one) => {
  one.admit = (image) => image.replace(/^(mirror\/)?/, 'mirror/');
  one.container.image = one.admit(one.container.image);
};

// In each of these, the operator's change could pass for someone else's, and so reach every workload at once.
test.each([
  ['admission rewrites its image', mirrored],
  ['it has no record, and admission rewrites its image', (one) => mirrored(one.dropRecord())],
  ['it has no record, and was paused', (one) => one.dropRecord().pause()],
  ['it was paused after an edit that left it alone', (one) => one.edit({ unrelated: true }).reconcile().pause()],
  ['it has no record, and its resource no status', (one) => (one.dropRecord().status = undefined)],
  ['it was restored', (one) => (one.live.metadata.managedFields = [{ manager: 'backup', operation: 'Update' }])],
  ['its controller has yet to see a new annotation', (one) => (one.live.metadata.generation += 1)],
  ['the new version mounts one more Secret', (one) => one.mounts.push('new')],
  ['it has no record, and its digest changes', (one) => one.dropRecord().mounts.push('new')],
])('no part of the new template comes early if %s', (_, prepare) => {
  const one = new Scenario();
  prepare(one);
  const { template } = structuredClone(one.live.spec);
  expect(one.upgrade({ image: 'v2', probe: '/b' }).reconcile().live.spec.template).toEqual(template);
  expect(one.edit({ replicas: 2 }).pause().reconcile().live.spec).toEqual({ replicas: 2, template });
  expect(one.becomeHealthy().upgrade({}, ROOM).reconcile().summary).toMatch(/v2 started$/);
});

test.each([
  ['has no place', undefined, 'v1 pending'],
  ['has one', ROOM, 'v2 started'],
])('an edit during a pause comes at once after an upgrade, and the image waits if it %s', (_, rollout, expected) => {
  const one = new Scenario().pause().edit({ env: 'b' }).pause().upgrade({ image: 'v2' }, rollout).reconcile();
  expect([one.container.args[1], one.summary]).toEqual(['b', expected]);
});

test('an edit that comes along with an upgrade which changes no image waits its turn, and a later one does not', () => {
  const one = new Scenario().edit({ unrelated: true }).upgrade({ probe: '/b' }).reconcile();
  expect([one.summary, one.writes]).toEqual(['v1 pending', 0]);
  expect(one.edit({ env: 'b' }).reconcile().container.args).toEqual(['/b', 'b']);
  expect(new Scenario().edit({ unrelated: true }).upgrade({ probe: '/b' }, ROOM).reconcile().summary).toBe(
    'v1 started',
  );
});

test('an edit that brings no image of the operator proves nothing', () => {
  expect(new Scenario().edit({ image: 'mine' }).upgrade({ image: 'v2' }, ROOM).reconcile().summary).toBe('mine');
});

test.each([1, 0])('a paused Deployment with %i pods available takes no place until it is resumed', (count) => {
  const one = new Scenario();
  one.live.spec.paused = true;
  one.live.status.availableReplicas = count;
  expect(one.upgrade({ image: 'v2' }, ROOM).reconcile().summary).toBe('v1 pending');
  delete one.live.spec.paused;
  expect(one.becomeHealthy().reconcile().summary).toBe('v2 started');
});

test('a workload whose restart is undone along with its record gets it again, and must prove healthy anew', () => {
  const one = new Scenario();
  const { spec, metadata } = structuredClone(one.live);
  one.upgrade({ image: 'v2' }, ROOM).reconcile().becomeHealthy().reconcile();
  one.live.spec = spec;
  one.live.metadata.annotations = metadata.annotations;
  expect(one.upgrade({}).reconcile().summary).toBe('v2 started');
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
  ['was restored, with its generations', undefined, [waitingSince(7)], 'v1 pending'],
  ['is paused', ROOM, [(one) => (one.live.spec.paused = true)], 'v1 pending'],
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
  const container = { 'k:{"name":"main"}': { 'f:name': {}, 'f:args': {} } };
  one.live.metadata.managedFields[0].fieldsV1['f:spec']['f:template']['f:spec']['f:containers'] = container;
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

test.each([
  ['an edit of its template', (one) => one.edit({ env: 'b' }), 'v2'],
  ['scaling', (one) => one.edit({ replicas: 2 }), 'v2 done'],
  ['a new password', (one) => (one.password = 'two'), 'v2 done'],
  ['an edit while it fails', (one) => (one.edit({ env: 'b' }).live.status.availableReplicas = 0), 'v2 done'],
])('a workload that has proved healthy, after %s', (_, change, expected) => {
  const one = new Scenario().upgrade({ image: 'v2' }, ROOM).reconcile().becomeHealthy().reconcile();
  change(one);
  expect(one.reconcile().summary).toBe(expected);
});

test('a failed update stays one when its user names an image, as the rest of the template is still unproven', () => {
  const one = new Scenario().upgrade({ image: 'v2', probe: '/b' }, ROOM).reconcile();
  expect(one.edit({ image: 'mine' }).reconcile().summary).toBe('mine started');
});

test('a failed update stays one through a new password', () => {
  const one = new Scenario().upgrade({ image: 'v2' }, ROOM).reconcile();
  one.password = 'two';
  expect(one.reconcile().summary).toBe('v2 started');
});

/** The scenario's clock stands at midnight before a Thursday. */
const CLOSED = 'Sat 02:00-04:00 UTC';
const within = (window, one = new Scenario()) => Object.assign(one, { window });
const ofTwoPods = () => new Scenario().edit({ replicas: 2 }).reconcile().becomeHealthy();
const ofOriginal = (one) =>
  Object.assign(one.live.metadata, { annotations: {}, managedFields: [{ manager: 'original', operation: 'Update' }] });

test.each([
  ['is closed', CLOSED, ROOM, [], 'v1 pending'],
  ['is manual', 'manual', ROOM, [], 'v1 pending'],
  ['cannot be read', 'soon', ROOM, [], 'v1 pending'],
  ['is closed, with staging off', CLOSED, null, [], 'v1 pending'],
  ['is closed, and a pod is missing', CLOSED, ROOM, [available(1)], 'v1 pending'],
  ['is closed, and all pods are', CLOSED, ROOM, [available(0)], 'v2'],
  ['is open', 'Wed 23:00-01:00 UTC', ROOM, [], 'v2 started'],
  ['is open, and the stage is full', 'Wed 23:00-01:00 UTC', undefined, [], 'v1 pending'],
])('an upgrade, and a take-over, when the window %s', (_, window, rollout, changes, expected) => {
  for (const prepare of [() => undefined, ofOriginal]) {
    const one = within(window, ofTwoPods());
    for (const change of [prepare, ...changes]) change(one);
    expect(one.upgrade({ image: 'v2' }, rollout).reconcile().summary).toBe(expected);
  }
});

test('outside the window an edit goes at once on the old image, and so does a rollback', () => {
  const one = within(CLOSED).upgrade({ image: 'v2' }, ROOM).reconcile().edit({ env: 'b' }).reconcile();
  expect([one.summary, one.container.args[1]]).toEqual(['v1 pending', 'b']);
  expect(within(undefined, one).becomeHealthy().reconcile().becomeHealthy().reconcile().summary).toBe('v2 done');
  expect(within(CLOSED, one).upgrade({ image: 'v1' }).reconcile().summary).toBe('v1');
});

test('the gap in which an edit replaces the only pod lets no upgrade in, unless the pod stays away', () => {
  const one = Object.assign(within('manual'), { strategy: { type: 'Recreate' } })
    .reconcile()
    .becomeHealthy();
  one.upgrade({ image: 'v2' }, ROOM).reconcile().edit({ env: 'b' }).reconcile();
  available(0)(one);
  expect(one.reconcile().summary).toBe('v1 pending');
  one.now += 10 * 60_000;
  expect(one.reconcile().summary).toBe('v2');
});

test('an edit that cannot be told from the upgrade waits for its turn, but not for the window', () => {
  const one = within(CLOSED).edit({ env: 'b' }).upgrade({ probe: '/b' }).reconcile();
  expect([one.summary, one.writes]).toEqual(['v1 pending', 0]);
  expect(one.upgrade({}, ROOM).reconcile().container.args).toEqual(['/b', 'b']);
});

test('nor if the rest of that edit is written meanwhile', () => {
  for (const one of [within(CLOSED), within(CLOSED).dropRecord()]) {
    one.edit({ env: 'b', replicas: 2 }).upgrade({ probe: '/b' }).reconcile().becomeHealthy();
    expect([one.summary, one.live.spec.replicas]).toEqual(['v1 pending', 2]);
    expect(one.upgrade({}, ROOM).reconcile().container.args).toEqual(['/b', 'b']);
  }
});

test.each([{ probe: '/b' }, { probe: '/b', image: 'v2' }])(
  'scaling along with the upgrade %j restarts nothing',
  (to) => {
    for (const [one, rollout] of [
      [within(CLOSED), ROOM],
      [within(undefined), undefined],
    ]) {
      const { template } = one.live.spec;
      expect(one.edit({ replicas: 3 }).upgrade(to, rollout).reconcile().live.spec).toEqual({ replicas: 3, template });
      expect(one.becomeHealthy().reconcile().summary).toBe('v1 pending');
    }
  },
);

test("a take-over that waits goes by the end of the pods' certificate, though another issuer has renewed it", () => {
  const DAY_MS = 86_400_000;
  const staging = (days) => ({
    window: parseWindow('manual'),
    now: 0,
    certificates: [{ secret: 'tls', expires: new Date(days * DAY_MS), renewal: { identities: ['a'] } }],
  });
  const { live } = new Scenario();
  for (const days of [30, 90]) Object.assign(live.metadata, waitingMark(live, staging(days)).metadata);
  expect(takeOverStart(live, staging(90)).time).toBe(29 * DAY_MS);
});

test('an edit that goes back to the default image does not wait for the window', () => {
  const one = within(CLOSED).edit({ image: 'mine' }).reconcile().becomeHealthy();
  expect(one.upgrade({ image: 'v2', probe: '/b' }, ROOM).reconcile().summary).toBe('mine pending');
  expect(one.edit({ image: undefined }).reconcile().summary).toBe('v2 started');
});

test('a certificate that has changed unrecorded does not wait along with an upgrade, as its end is unknown', () => {
  const one = Object.assign(within('manual').dropRecord(), { certificate: { expires: new Date(1) }, password: 'two' });
  expect(one.upgrade({ image: 'v2' }, ROOM).reconcile().summary).toBe('v1 pending');
  expect(one.live.spec.template.metadata.annotations.digest).toBe('digest-two');
});
