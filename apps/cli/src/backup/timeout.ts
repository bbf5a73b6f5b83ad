import { UsageError } from '@flotilla/runtime/internal';

export function parseTimeout(text = '60s'): number {
  const [match, hours = 0, minutes = 0, seconds = 0] = /^(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s?)?$/.exec(text) ?? [];
  if (!match) throw new UsageError('--timeout takes a time such as 90s or 5m');
  return ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
}
