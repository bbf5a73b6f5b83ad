const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
] as const;

/** As kubectl shows an age: `45s`, `90m`, `3d`. */
export function duration(ms: number): string {
  const seconds = Math.max(Math.floor(ms / 1000), 0);
  const [unit, size] = UNITS.find(([, size]) => seconds >= 2 * size) ?? ['s', 1];
  return `${Math.floor(seconds / size)}${unit}`;
}

export const ago = (time: string | undefined): string => (time ? duration(Date.now() - Date.parse(time)) : '?');

/** `in 3d`, or `expired`. */
export function until(time: string): string {
  const ms = Date.parse(time) - Date.now();
  return ms > 0 ? `in ${duration(ms)}` : 'expired';
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
