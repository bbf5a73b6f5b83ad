import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { startOf } from './restart-time.ts';
import { isOpen, nextChange, parseWindow, windowRefusals } from './restart-window.ts';

const at = (text) => Date.parse(`${text}Z`);
const shown = (time) => (time < Infinity ? new Date(time).toISOString().slice(0, 16) : 'never');

// Berlin's clocks go forward on 2027-03-28, and back on 2027-10-31. 2027-01-01 is a Friday.
test.each([
  ['Sat,Sun 02:00-04:00 Europe/Berlin', '2027-01-01T00:00', '2027-01-02T01:00', '2027-01-02T03:00'],
  [' saturday , SUN  2:00 - 4:00\teurope/berlin\r\n', '2027-01-01T00:00', '2027-01-02T01:00', '2027-01-02T03:00'],
  ['\uFEFFFri – Mon\u00A002:00—04:00 CET', '2027-01-04T04:00', '2027-01-08T01:00', '2027-01-08T03:00'],
  ['Fri 20:00-21:00 -05:00', '2027-01-01T00:00', '2027-01-02T01:00', '2027-01-02T02:00'],
  ['Fri 22:00-02:00 UTC', '2027-01-01T01:00', '2027-01-01T22:00', '2027-01-02T02:00'],
  ['Sat-Mon 00:00-24:00 UTC', '2027-01-01T00:00', '2027-01-02T00:00', '2027-01-05T00:00'],
  ['Sun 23:00-00:00 Asia/Kathmandu', '2027-01-01T00:00', '2027-01-03T17:15', '2027-01-03T18:15'],
  ['Fri 20:00-21:00 America/Port-au-Prince', '2027-01-01T00:00', '2027-01-02T01:00', '2027-01-02T02:00'],
  ['Sun 02:30-04:00 Europe/Berlin', '2027-03-27T00:00', '2027-03-28T01:00', '2027-03-28T02:00'],
  ['Sun 02:00-03:00 Europe/Berlin', '2027-03-21T02:00', '2027-04-04T00:00', '2027-04-04T01:00'],
  ['Sun 02:00-04:00 Europe/Berlin', '2027-10-30T00:00', '2027-10-31T00:00', '2027-10-31T03:00'],
  ['Sun 02:00-02:30 Europe/Berlin', '2027-10-31T00:30', '2027-10-31T01:00', '2027-10-31T01:30'],
])('%j, after %s, is open from %s to %s', (text, from, opens, closes) => {
  const window = parseWindow(text);
  expect([isOpen(window, at(from)), isOpen(window, at(opens)), isOpen(window, at(closes))]).toEqual([
    false,
    true,
    false,
  ]);
  expect([from, opens].map((time) => shown(nextChange(window, at(time))))).toEqual([opens, closes]);
});

test.each([
  ['Mon-Sun 00:00-24:00 Europe/Berlin', true],
  ['Manual', false],
])('%s never changes', (text, open) => {
  const [window, now] = [parseWindow(text), at('2027-03-27T00:00')];
  expect([window.fault, isOpen(window, now), nextChange(window, now)]).toEqual([undefined, open, Infinity]);
});

test.each([
  ['', 'must be days, hours and a time zone'],
  ['Sat 02:00-04:00', 'must be days, hours and a time zone'],
  ['0 2 * * 6', 'must be days, hours and a time zone'],
  ['Sat,Son 02:00-04:00 UTC', '"Son" is neither a day'],
  ['Sat, 02:00-04:00 UTC', 'must be days'],
  ['Mon-Wed-Fri 02:00-04:00 UTC', '"Mon-Wed-Fri" is neither'],
  ['Sat 24:00-04:00 UTC', 'must begin between'],
  ['Sat 02:00-03:60 UTC', 'must begin between'],
  ['Sat 02:00-02:00 UTC', 'must not end when it begins'],
  ['Sat 02:00-04:00 Europe/Berln', '"Europe/Berln" is not a time zone'],
  ['Sat 02:00-04:00 BST', '"BST" is not a time zone'],
  ['Sat 02:00-04:00 est', '"est" is not a time zone'],
  ['Sat,'.repeat(99), 'is longer than'],
])('%j is refused', (text, reason) => {
  expect(windowRefusals({ metadata: { annotations: { 'flotilla.io/restart-window': text } } })).toEqual([
    { field: expect.stringContaining('flotilla.io/restart-window'), reason: expect.stringContaining(reason) },
  ]);
  expect(isOpen(parseWindow(text), at('2027-01-02T02:30'))).toBe(false);
});

test('a window is open just while the wall clock shows its hours, and stays as it is until its next change', async () => {
  const DAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];
  const clock = fc.nat(47).map((half) => `${String(half >> 1).padStart(2, '0')}:${half % 2 ? '30' : '00'}`);
  const zones = fc.constantFrom('Europe/Berlin', 'America/Santiago', 'Australia/Lord_Howe', 'Pacific/Kiritimati');
  const times = fc.integer({ min: at('2027-03-20T00:00'), max: at('2027-04-10T00:00') });
  const property = fc.property(fc.nat(6), clock, clock, zones, times, (day, from, to, timeZone, time) => {
    fc.pre(from !== to);
    const window = parseWindow(`${DAYS[day]} ${from}-${to} ${timeZone}`);
    const wall = new Intl.DateTimeFormat('en-GB', { timeZone, weekday: 'short', hour: '2-digit', minute: '2-digit' });
    const isShown = (moment) => {
      const [weekday, hour] = wall.format(moment).split(/,? /);
      const [today, tomorrow] = [weekday === DAYS[day] && hour >= from, weekday === DAYS[(day + 1) % 7]];
      return from < to ? today && hour < to : today || (tomorrow && hour < to);
    };
    const [open, change] = [isOpen(window, time), nextChange(window, time)];
    expect([isShown(time), isShown(change - 1), isShown(change)]).toEqual([open, open, !open]);
    for (let moment = time; moment < change; moment += 1_800_000) if (isShown(moment) !== open) return false;
    return true;
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test.each([
  ['Sun 02:00-04:00 UTC', '2027-01-03T03:00', '2027-01-03T02:00', false],
  ['Sun 02:00-04:00 UTC', '2027-01-03T02:30', '2027-01-01T00:00', true],
  ['manual', '2027-01-20T00:00', '2027-01-19T00:00', true],
  ['manual', '2027-01-01T09:00', '2027-01-01T00:00', true],
  ['manual', undefined, 'never', false],
])('under %s, pods whose certificate ends at %s restart at %s', (text, end, expected, isForced) => {
  const deadlines = end ? [{ title: 'Secret a', expires: at(end) }] : [];
  const { time, forcedBy } = startOf(parseWindow(text), at('2027-01-01T00:00'), deadlines);
  expect([shown(time), forcedBy !== undefined]).toEqual([expected, isForced]);
});
