// The hours in which a restart may begin that no edit asked for, such as `Sat,Sun 02:00-04:00 Europe/Berlin`.
import type { Obj } from '@flotilla/kube-client';
import { fieldAt, type Refusal } from '@flotilla/manifests';
import { RESTART_WINDOW } from '../authoring/annotations.ts';

const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;
const WEEK_MS = 7 * DAY_MS;
/** From the first day of the epoch. */
const DAYS = ['thursday', 'friday', 'saturday', 'sunday', 'monday', 'tuesday', 'wednesday'];
const FORM = /^(\D+?) (\d\d?):(\d\d)-(\d\d?):(\d\d) (\S+)$/;
/** These stand for one season or for several zones, and the platform takes BST for Dhaka. */
const ABBREVIATION = /^(?!gmt|[cew]et)[a-z]{2}t$/i;
const MAX_LENGTH = 200;
const MAX_ZONES = 64;

interface Hours {
  /** In milliseconds of the zone's wall clock: each start within the week, and the length. */
  readonly starts: readonly number[];
  readonly length: number;
  readonly zone: Intl.DateTimeFormat;
}

/** One without `hours` never opens: it is `manual`, or has a `fault`. */
export interface RestartWindow {
  readonly text: string;
  readonly hours?: Hours;
  readonly fault?: string;
}

export function parseWindow(given: string): RestartWindow {
  const text = given.slice(0, MAX_LENGTH).toWellFormed().trim().replace(/\s+/g, ' ');
  const hours = given.length > MAX_LENGTH ? `is longer than ${MAX_LENGTH} characters` : hoursIn(text);
  return typeof hours === 'string' ? { text, fault: hours } : { text, hours };
}

/** The resource's own window, or else the default. Undefined if nothing waits. */
export function windowOf(resource: Obj | undefined, fallback?: RestartWindow): RestartWindow | undefined {
  const text = resource?.metadata.annotations?.[RESTART_WINDOW];
  return typeof text === 'string' ? parseWindow(text) : fallback;
}

/** For a resource in a file. No CRD can check an annotation. */
export function windowRefusals(resource: Obj): Refusal[] {
  const reason = windowOf(resource)?.fault;
  return reason === undefined ? [] : [{ field: fieldAt(['metadata', 'annotations', RESTART_WINDOW]), reason }];
}

/** It goes by what the zone's clocks show, so an hour that they skip is not in it, and one that they repeat is twice. */
export function isOpen({ hours }: RestartWindow, time: number): boolean {
  if (!hours) return false;
  const shown = time + offsetAt(hours.zone, time);
  return hours.starts.some((start) => inWeek(shown - start) < hours.length);
}

/** When it next opens or closes after `time`. `Infinity` if it never does. */
export function nextChange(window: RestartWindow, time: number): number {
  if (!window.hours) return Infinity;
  const wasOpen = isOpen(window, time);
  // A change of the clocks may take away one week's opening.
  for (let next = time; next < time + 3 * WEEK_MS;) {
    next = nextEdge(window.hours, next);
    if (isOpen(window, next) !== wasOpen) return next;
  }
  return Infinity;
}

/** The next start or end, or a change of the clocks before that. */
function nextEdge({ starts, length, zone }: Hours, time: number): number {
  const offset = offsetAt(zone, time);
  const waits = starts.flatMap((start) => [start, start + length]).map((edge) => inWeek(edge - time - offset));
  let [before, after] = [time, time + Math.min(...waits.map((wait) => wait || WEEK_MS))];
  if (offsetAt(zone, after) === offset) return after;
  while (after - before > 1) {
    const middle = Math.floor((before + after) / 2);
    if (offsetAt(zone, middle) === offset) before = middle;
    else after = middle;
  }
  return after;
}

const inWeek = (milliseconds: number): number => ((milliseconds % WEEK_MS) + WEEK_MS) % WEEK_MS;

function offsetAt(zone: Intl.DateTimeFormat, time: number): number {
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(zone.format(time)) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS;
}

/** Text is the fault. */
function hoursIn(text: string): Hours | string | undefined {
  if (text.toLowerCase() === 'manual') return undefined;
  // The space before the zone stays, since an offset may begin with a minus.
  const plain = text.replace(/\p{Dash}/gu, '-').replace(/ ?([,-]) ?(?=.* )/g, '$1');
  const [, days, fromHour, fromMinute, toHour, toMinute, name] = FORM.exec(plain) ?? [];
  if (days === undefined || name === undefined)
    return 'must be days, hours and a time zone, such as "Sat,Sun 02:00-04:00 Europe/Berlin", or "manual"';
  const spans = days.split(',');
  const unknown = spans.find((span) => daysIn(span).length === 0);
  if (unknown !== undefined) return `"${unknown}" is neither a day such as Sat, nor a range such as Mon-Fri`;
  const [from, to] = [timeOfDay(fromHour, fromMinute), timeOfDay(toHour, toMinute)];
  if (from >= DAY_MS || to > DAY_MS) return 'must begin between 00:00 and 23:59, and end between 00:00 and 24:00';
  if (from === to) return 'must not end when it begins; a whole day is 00:00-24:00';
  const zone = ABBREVIATION.test(name) ? undefined : zoneNamed(name);
  if (!zone) return `"${name}" is not a time zone such as UTC or Europe/Berlin`;
  const starts = [...new Set(spans.flatMap(daysIn))].map((day) => day * DAY_MS + from);
  return { starts, length: to > from ? to - from : to + DAY_MS - from, zone };
}

function timeOfDay(hour: string | undefined, minute: string | undefined): number {
  return Number(minute) < 60 ? (Number(hour) * 60 + Number(minute)) * MINUTE_MS : Infinity;
}

/** Empty if it is neither a day nor a range. */
function daysIn(span: string): number[] {
  const words = span.toLowerCase().split('-');
  const ends = words.map((word) => DAYS.findIndex((day) => word.length >= 3 && day.startsWith(word)));
  const [first = -1, last = first] = ends;
  if (ends.length > 2 || ends.includes(-1)) return [];
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, index) => (first + index) % 7);
}

/** Each takes long to make, and much memory outside the heap. */
const zones = new Map<string, Intl.DateTimeFormat>();

function zoneNamed(timeZone: string): Intl.DateTimeFormat | undefined {
  if (zones.size > MAX_ZONES) zones.clear();
  try {
    const zone = zones.get(timeZone) ?? new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    zones.set(timeZone, zone);
    return zone;
  } catch {
    return undefined;
  }
}
