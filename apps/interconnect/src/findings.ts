import { printable } from '@flotilla/runtime';

/** What is wrong with one field of a spec. It becomes a refusal or a warning. */
export interface Finding {
  readonly field: string;
  readonly text: string;
}

const MAX_FINDINGS = 20;
const MAX_TEXT = 400;

export const when = (condition: unknown, field: string, text: string): Finding[] =>
  condition ? [{ field, text }] : [];

const shortened = (text: string): string =>
  text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT / 2)}…${text.slice(-MAX_TEXT / 2)}`.toWellFormed() : text;

/** Findings quote the spec and are kept in memory, so one spec must not give many or long ones. */
export function capped(findings: readonly Finding[]): Finding[] {
  const rest = findings.length - MAX_FINDINGS;
  const shown = findings.slice(0, MAX_FINDINGS).map(({ field, text }) => ({ field, text: shortened(printable(text)) }));
  return [...shown, ...when(rest > 0, 'spec', `has ${rest} more faults, which are shown when these are fixed`)];
}
