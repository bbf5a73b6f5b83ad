import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { keeping, machines, type Item } from './machines.ts';
import type { Entry } from './entry.ts';

/** `a@1` is the machine `a` at the address `1`. Either part may be left out, and `a@1?` is a pod that is starting. */
const items = (text: string): Item[] =>
  [...text.matchAll(/(\w*)@(\w*)(\??)/g)].map(([, hostname, address, mark]) => ({
    peer: 'peer',
    hostname: hostname || undefined,
    address: address || undefined,
    isStarting: mark === '?',
  }));
const written = (entries: readonly Entry[]) => entries.map((one) => `${one.hostname}@${one.ipAddress}`).join(' ');
const held = (found) => keeping(found, found.lost);

function published(text: string) {
  const entries = items(text).map(({ hostname, address }) => ({ hostname, ipAddress: address }));
  const byAddress = Map.groupBy(entries, ({ ipAddress }) => ipAddress);
  const byHostname = Map.groupBy(entries, ({ hostname }) => hostname);
  return { entries, byAddress, byHostname, dataAddresses: new Map() };
}

describe('after the list a@1 b@2 c@3 d@4', () => {
  const before = published('a@1 b@2 c@3 d@4');

  it.each([
    ['half go', 'a@1 b@2', 'a@1 b@2', 'c@3 d@4'],
    ['most go', 'a@1', 'a@1', 'b@2 c@3 d@4'],
    ['all go', '', '', 'a@1 b@2 c@3 d@4'],
    ['newcomers do not make up for a loss', 'a@1 x@5 y@6 z@7', 'a@1 x@5 y@6 z@7', 'b@2 c@3 d@4'],
    ['all are renamed', 'w@1 x@2 y@3 z@4', 'w@1 x@2 y@3 z@4', ''],
    ['one takes the address of another', 'a@2 c@3 d@4', 'a@2 c@3 d@4', 'b@2'],
    ['one moves, and a newcomer takes its address', 'x@1 a@9 b@2 c@3', 'x@1 b@2 c@3 a@9', 'd@4'],
    ['all move', 'a@5 b@6 c@7 d@8', 'a@5 b@6 c@7 d@8', ''],
    ['pods are missing', '@1 @2 @3', 'a@1 b@2 c@3', 'd@4'],
    ['a new pod has another name for now', 'node@1? b@2 c@3', 'a@1 b@2 c@3', 'd@4'],
    ['starting pods have swapped addresses', 'a@2? b@1? c@3 d@4', 'b@1 a@2 c@3 d@4', ''],
    ['an item has no address', 'a@ b@2 c@3', 'a@1 b@2 c@3', 'd@4'],
    ['a machine has moved from the address of a missing pod', '@1 a@9 b@2 c@3 d@4', 'b@2 c@3 d@4 a@9', ''],
  ])('%s', (_, now, entries, lost) => {
    const found = machines(items(now), before);
    expect([written(found.entries), written(found.lost)]).toEqual([entries, lost]);
  });

  it('a hold takes additions and changes', () => {
    expect(written(held(machines(items('a@9 e@5'), before)))).toBe('b@2 c@3 d@4 e@5 a@9');
  });
});

it('one new hostname stands for one of the machines at its address', () => {
  expect(written(machines(items('x@1'), published('a@1 b@1')).lost)).toBe('a@1');
});

it('a held list loses no machine, has each once, and stays as it is on the next pass', async () => {
  const list = (pattern: RegExp) => fc.array(fc.stringMatching(pattern), { maxLength: 6 }).map((all) => all.join(' '));
  const property = fc.property(list(/^[a-e]@[1-5]$/), list(/^[a-e]?@[1-5]?$/), (old, now) => {
    const found = machines(items(now), published(old));
    const first = held(found);
    const names = first.map(({ hostname }) => hostname);
    const formerNames = names.map((name) => found.renamed.get(name)?.hostname ?? name);
    expect(formerNames).toEqual(expect.arrayContaining([...published(old).byHostname.keys()]));
    if (found.lost.length > 0) expect(new Set(names).size).toBe(names.length);
    expect(written(held(machines(items(now), published(written(first)))))).toBe(written(first));
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});
