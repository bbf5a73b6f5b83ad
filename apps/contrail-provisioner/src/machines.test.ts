import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { held, machines, type Item } from './machines.ts';
import type { Entry } from './published.ts';

/** `a@1` is the machine `a` at the address `1`. Either part may be left out, and `a@1?` is a pod that is starting. */
const items = (text: string): Item[] =>
  [...text.matchAll(/(\w*)@(\w*)(\??)/g)].map(([, hostname, address, mark]) => ({
    hostname: hostname || undefined,
    address: address || undefined,
    isStarting: mark === '?',
  }));
const written = (entries: readonly Entry[]) => entries.map((one) => `${one.hostname}@${one.ipAddress}`).join(' ');

function published(text: string) {
  const entries = items(text).map(({ hostname, address }) => ({ hostname, ipAddress: address }));
  const byAddress = Map.groupBy(entries, ({ ipAddress }) => ipAddress);
  const byHostname = Map.groupBy(entries, ({ hostname }) => hostname);
  return { exists: true, entries, byAddress, byHostname, dataAddresses: new Map() };
}

describe('after the list a@1 b@2 c@3 d@4', () => {
  const before = published('a@1 b@2 c@3 d@4');

  it.each([
    ['half go', 'a@1 b@2', 'a@1 b@2', 'c@3 d@4', false],
    ['most go', 'a@1', 'a@1', 'b@2 c@3 d@4', true],
    ['all go', '', '', 'a@1 b@2 c@3 d@4', true],
    ['newcomers do not make up for a loss', 'a@1 x@5 y@6 z@7', 'a@1 x@5 y@6 z@7', 'b@2 c@3 d@4', true],
    ['all are renamed', 'w@1 x@2 y@3 z@4', 'w@1 x@2 y@3 z@4', 'a@1 b@2 c@3 d@4', true],
    ['all move', 'a@5 b@6 c@7 d@8', 'a@5 b@6 c@7 d@8', '', false],
    ['pods are missing', '@1 @2 @3', 'a@1 b@2 c@3', 'd@4', false],
    ['a new pod has another name for now', 'node@1? b@2 c@3', 'a@1 b@2 c@3', 'd@4', false],
    ['starting pods have swapped addresses', 'a@2? b@1? c@3 d@4', 'b@1 a@2 c@3 d@4', '', false],
    ['an item has no address', 'a@ b@2 c@3', 'a@1 b@2 c@3', 'd@4', false],
    ['an item has no address, and no known name', 'node@? @ c@3 d@4', 'a@1 b@2 c@3 d@4', '', false],
    ['a machine has moved from the address of a missing pod', '@1 a@9 b@2 c@3 d@4', 'b@2 c@3 d@4 a@9', '', false],
  ])('%s', (_, now, entries, lost, losesMost) => {
    const found = machines(items(now), before);
    expect([written(found.entries), written(found.lost), found.losesMost]).toEqual([entries, lost, losesMost]);
  });

  it('a hold takes additions and changes', () => {
    expect(written(held(machines(items('a@9 e@5'), before)))).toBe('b@2 c@3 d@4 e@5 a@9');
  });
});

it('a held list loses no hostname, has each once, and stays as it is on the next pass', async () => {
  const list = (pattern: RegExp) => fc.array(fc.stringMatching(pattern), { maxLength: 6 }).map((all) => all.join(' '));
  const property = fc.property(list(/^[a-e]@[1-5]$/), list(/^[a-e]?@[1-5]?$/), (old, now) => {
    const first = held(machines(items(now), published(old)));
    const names = first.map(({ hostname }) => hostname);
    expect(names).toEqual(expect.arrayContaining([...published(old).byHostname.keys()]));
    expect(new Set(names).size).toBe(names.length);
    expect(written(held(machines(items(now), published(written(first)))))).toBe(written(first));
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});
