import type { Obj } from '@flotilla/runtime';
import { ConfigMap } from '@flotilla/runtime/kinds';
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import * as world from './fixtures.ts';
import { historyAnnotation, limitOn, readHistory } from './list-history.ts';
import { machineId } from './machine-sets.ts';
import { namedByAnnotation, readNamedBy } from './named-by.ts';

const LIST = 'prov-provisionmanager-configmap-vrouternodes';
const minute = (count: number) => new Date(world.NOW.getTime() + count * 60_000);

/** Each letter is a machine. A capital is the machine of the small letter under a new hostname. */
const addressOf = (letter: string) => `10.1.0.${letter.toLowerCase().charCodeAt(0)}`;
const pods = [...'abcdefghwxyzABCD'].map((letter) => world.namedPod(`pod-${letter.charCodeAt(0)}`, letter));
function peer(name: string, letters: string, meta: object = {}, status: object = {}): Obj {
  const nodes = Object.fromEntries([...letters].map((letter) => [`pod-${letter.charCodeAt(0)}`, addressOf(letter)]));
  return world.contrail('Vrouter', name, { status: { nodes, ...status } }, meta);
}

/** The list of vrouters through several passes. Nothing but its ConfigMap is carried from one to the next. */
class List {
  stored;
  outcome;
  #objects;
  #now = world.NOW;

  constructor(stored?: Obj) {
    this.stored = stored;
  }

  async after(peers: string | Obj[], minutes?: number) {
    this.#objects = [world.lead(), ...pods, ...(typeof peers === 'string' ? [peer('p', peers)] : peers)];
    if (minutes !== undefined) this.#now = minute(minutes);
    return this.#pass();
  }

  approve() {
    return this.#pass(world.approving(this.outcome));
  }

  get hold() {
    return this.outcome.status.heldLists?.[0];
  }

  async #pass(of?: Obj) {
    this.outcome = await world.plan([...this.#objects, ...(this.stored ? [this.stored] : [])], { now: this.#now, of });
    this.stored = world.stored(this.outcome.find(ConfigMap, LIST));
    const names = JSON.parse(this.stored.data['vrouternodes.yaml']).map(({ hostname }) => hostname);
    return names.sort().join('');
  }
}

describe('of the peers p (a to f) and q (g, h)', () => {
  const [p, q] = [peer('p', 'abcdef'), peer('q', 'gh')];
  const unknownPod = { nodes: { 'pod-103': addressOf('g'), unknown: '10.9.9.9' } };
  async function start() {
    const list = new List();
    await list.after([p, q]);
    return list;
  }

  it.each([
    ['is deleted', [], /q was deleted or relabelled.*machines g, h$/, 'abcdef'],
    ['is relabelled', [peer('q', 'gh', world.inCluster('west'))], /relabelled/, 'abcdef'],
    ['is being deleted', [peer('q', 'g', { deletionTimestamp: '2030-01-01T00:00:00Z' })], /deleted/, 'abcdefg'],
    ['is made again with no machines', [peer('q', '', { uid: 'new' })], /q names no pods/, 'abcdef'],
    ['is made again with some', [peer('q', 'g', { uid: 'new' })], /deleted.*machine h$/, 'abcdefg'],
    ['is not active', [peer('q', 'g', {}, { active: false })], /q is not active/, 'abcdefg'],
    ['names a pod that is missing', [peer('q', '', {}, unknownPod)], /a pod of Vrouter q is missing/, 'abcdefg'],
  ])('no machine leaves without approval when q %s, however long that lasts', async (_, peers, hold, approved) => {
    const list = await start();
    expect([await list.after([p, ...peers]), await list.after([p, ...peers], 600)]).toEqual(['abcdefgh', 'abcdefgh']);
    expect(list.hold).toMatch(hold);
    expect(await list.approve()).toBe(approved);
  });

  it('the machines of a deleted peer are held, while others come and go', async () => {
    const list = await start();
    expect(await list.after([peer('p', 'abcdex')])).toBe('abcdeghx');
    expect(list.hold).toMatch(/machines g, h$/);
  });

  it("a pod without an address stands only for a machine of its own peer's", async () => {
    const list = await start();
    await list.after([peer('p', '', {}, { nodes: { ...p.status.nodes, one: '', two: '' } })]);
    expect(list.hold).toMatch(/machines g, h$/);
  });

  it('a machine that has moved belongs to its new peer', async () => {
    const list = await start();
    expect([await list.after([peer('p', 'abcdefgh')]), list.hold]).toEqual(['abcdefgh', undefined]);
    expect(await list.after([peer('p', 'abcdefg')])).toBe('abcdefg');
  });

  it('a machine that both name stays when one stops, and the other is deleted', async () => {
    const list = await start();
    await list.after([peer('p', 'abcdefg'), q]);
    expect(await list.after([p])).toBe('abcdefgh');
  });

  it('a restored peer can drop a machine once it has named it', async () => {
    const list = await start();
    await list.after([p, peer('q', 'gh', { uid: 'new' })]);
    expect(await list.after([p, peer('q', 'g', { uid: 'new' })])).toBe('abcdefg');
  });
});

describe('a list keeps half', () => {
  // The peer's machines, and a minute after each colon. Then the list after the last of these.
  it.each([
    ['half go', 'abcd ab', 'ab'],
    ['most go', 'abcd a', 'abcd'],
    ['the only one is replaced', 'a x', 'ax'],
    ['they go in steps', 'abcdefgh abcdef:1 abcd:2 abc:3', 'abcd'],
    ['the hour has nearly passed', 'abcdefgh abcd:10 ab:69', 'abcd'],
    ['the hour has passed', 'abcdefgh abcd:10 ab:11 ab:70', 'ab'],
    ['most went at once, hours ago', 'abcd a a:600', 'abcd'],
    ['others come at the same time', 'abcd awxyz', 'abcdwxyz'],
    ['others came first', 'abcd abcdwxyz:1 awxyz:2', 'abcdwxyz'],
    ['others came over an hour ago', 'abcd abcdwxyz:1 awxyz:61', 'awxyz'],
    ['newcomers go', 'abcd abcdwx:1 abcd:2', 'abcd'],
    ['newcomers go that were most of it', 'a abcd:1 abcdwxyz:2 awxyz:3', 'abcdwxyz'],
    ['some that went have come back', 'abcd ab:1 abcd:2 ac:3', 'ac'],
    ['one that is back does not pad the time that it was away', 'ab b:1 ax:2 ax:3', 'abx'],
    ['all are renamed', 'abcd ABCD', 'ABCD'],
    ['some go after all were renamed', 'abcd ABCD:1 AB:2', 'AB'],
    ['a renamed one goes after half did', 'abcd ab:1 AB:2 A:3', 'AB'],
  ])('%s', async (_, steps, expected) => {
    const list = new List();
    let last;
    for (const [letters, minutes] of steps.split(' ').map((step) => step.split(':'))) {
      last = await list.after(letters, minutes && Number(minutes));
    }
    expect(last).toBe(expected);
  });

  it('and is woken when a held removal may go', async () => {
    const list = new List();
    await list.after('abcdefgh');
    await list.after('abcd', 10);
    await list.after('ab', 11);
    expect(list.hold).toMatch(/within the last hour.*machines c, d$/);
    expect(list.outcome.wakeUps).toContainEqual(minute(70));
  });

  it('but an approved removal counts against no later one', async () => {
    const list = new List();
    await list.after('abcdefgh');
    await list.after('ab', 1);
    expect([await list.approve(), await list.after('a', 2)]).toEqual(['ab', 'a']);
  });

  it('and is not written again when the hour ends', async () => {
    const list = new List();
    await list.after('abcd');
    await list.after('abcx', 1);
    const { stored } = list;
    await list.after('abcx', 600);
    expect(list.stored).toEqual(stored);
  });

  it('of what it held at any moment of the last hour, whatever its peer does', async () => {
    const step = fc.tuple(fc.subarray([...'abcdefgh'], { minLength: 1 }), fc.integer({ min: 1, max: 40 }));
    const property = fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 8 }), async (steps) => {
      const list = new List();
      const past = [];
      let [now, before] = [0, ''];
      for (const [letters, wait] of steps) {
        now += wait;
        past.push({ machines: [...before], until: now });
        const names = (before = await list.after(letters.join(''), now));
        expect([...names]).toEqual(expect.arrayContaining(letters));
        for (const { machines } of past.filter(({ until }) => until > now - 60)) {
          expect(machines.filter((one) => names.includes(one)).length * 2).toBeGreaterThanOrEqual(machines.length);
        }
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });
});

describe('a list with no records', () => {
  const text = [...'abcd'].map((letter) => `- ipAddress: ${addressOf(letter)}\n  hostname: ${letter}\n`).join('');
  function found(age: number, annotations?: object) {
    const { metadata, ...rest } = world.stored(world.configMap(LIST, { 'vrouternodes.yaml': text }));
    return new List({ ...rest, metadata: { ...metadata, annotations, creationTimestamp: minute(-age).toISOString() } });
  }

  it.each([
    ['at all', undefined],
    ['that can be read', { 'flotilla.io/named-by': '[1', 'flotilla.io/list-history': '{"added":{"noon":"x"}}' }],
  ])('%s keeps a machine that no peer names', async (_, annotations) => {
    const list = found(600, annotations);
    expect([await list.after('abc'), await list.after('abc', 600)]).toEqual(['abcd', 'abcd']);
    expect(list.hold).toMatch(/no record of which Vrouter.*machine d$/);
    expect(await list.approve()).toBe('abc');
  });

  it('loses no machine for an hour, unless it did not exist an hour ago', async () => {
    const [old, young] = [found(600), found(5)];
    for (const list of [old, young]) await list.after('abcd');
    expect([await old.after('abc', 59), await young.after('abc', 1)]).toEqual(['abcd', 'abc']);
    expect(old.hold).toMatch(/no record of what it held an hour ago/);
    expect(await old.after('abc', 60)).toBe('abc');
  });
});

describe('the records', () => {
  const many = (count: number) =>
    Array.from({ length: count }, (_, i) => ({ ipAddress: '10.1.0.1', hostname: `worker-${i}.${'x'.repeat(200)}` }));
  const context = { now: world.NOW, passed: (time: Date) => time <= world.NOW };
  function grown(entries) {
    const first = entries.slice(0, 1);
    const history = readHistory(undefined, context);
    const published = { entries: first, byHostname: Map.groupBy(first, ({ hostname }) => hostname), history };
    const annotations = {
      ...namedByAnnotation(entries, () => ['workers/uid'], readNamedBy({})),
      ...historyAnnotation({ entries, dropped: [], renamed: new Map() }, published, world.NOW),
    };
    const stored = { entries, history: readHistory({ annotations }, context) };
    return {
      bytes: JSON.stringify(annotations).length,
      peers: readNamedBy(annotations)(entries[1]),
      limit: limitOn([entries[1]], [], stored, context),
    };
  }

  it('name a machine as they always have', () => {
    expect(machineId({ hostname: 'worker-1' })).toBe('EwKfnoPR');
  });

  it.each([
    [10_000, ['workers/uid'], undefined],
    [25_000, [], 'there is no record of what it held an hour ago'],
  ])('of %d new machines fit in annotations, or else are unknown', (count, peers, limit) => {
    const { bytes, ...read } = grown(many(count));
    expect(read).toEqual({ peers, limit });
    expect(bytes).toBeLessThan(240 * 1024);
  });
});
