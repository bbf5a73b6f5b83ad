// Restart windows as the manual describes them: open while a wall clock in the zone shows these days and hours.
import { DAY, HOUR, MINUTE } from './objects.ts';

export const WINDOW = 'flotilla.io/restart-window';
const DAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat'];
const clocks = new Map<string, Intl.DateTimeFormat>();

function shownIn(timeZone: string, time: number): { day: string; hour: string } {
  const options = { timeZone, weekday: 'short', hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const;
  const clock = clocks.get(timeZone) ?? new Intl.DateTimeFormat('en-US', options);
  clocks.set(timeZone, clock);
  const [day = '', hour = ''] = clock.format(time).split(/,?\s/);
  return { day, hour };
}

/** One that is open for two hours of each week, from that minute. */
export function windowFrom(time: number, zone: string): string {
  const { day, hour } = shownIn(zone, time);
  return `${day} ${hour}-${shownIn(zone, time + 2 * HOUR).hour} ${zone}`;
}

/** For no window, and those that `windowFrom` writes. Any other never opens. */
export function isOpenAt(window: string | undefined, time: number): boolean {
  const [, first = '', from = '', to = '', zone] = /^(\w{3}) (\S+)-(\S+) (\S+)$/.exec(window ?? '') ?? [];
  if (zone === undefined) return window === undefined;
  const { day, hour } = shownIn(zone, time);
  if (from < to) return day === first && hour >= from && hour < to;
  return (day === first && hour >= from) || (day === DAYS[(DAYS.indexOf(first) + 1) % 7] && hour < to);
}

/** A time in the first half hour of its next opening. `Infinity` if there is none. */
export function nextOpening(window: string | undefined, time: number): number {
  for (let next = time; next < time + 15 * DAY; next += 30 * MINUTE) if (isOpenAt(window, next)) return next;
  return Infinity;
}
