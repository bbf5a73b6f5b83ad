import type { ChartValue } from '@flotilla/runtime';
import type { Format } from '../options.ts';
import { print, printJson, styled, type Line } from '../output/terminal.ts';
import { counted } from '../output/words.ts';
import type { Effect } from './effects.ts';
import type { Finding } from './survey.ts';
import { helmArgument } from './values.ts';

export interface Report {
  readonly operator: string;
  readonly safe: boolean;
  readonly resources: number;
  /** In the order in which to mend them. */
  readonly findings: readonly Finding[];
  readonly effects: readonly Effect[];
  readonly values: readonly ChartValue[];
  readonly notes: readonly string[];
}

export function report(whole: Report, format: Format): void {
  if (format === 'json') printJson(whole);
  else print(linesOf(whole));
}

function linesOf({ operator, safe, resources, findings, effects, values, notes }: Report): Line[] {
  const section = (title: string, lines: readonly Line[]): Line[] =>
    lines.length === 0 ? [] : [styled('bold', title), ...lines, ''];
  const verdict = safe
    ? styled('green', `Safe: ${operator} can take over ${counted(resources, 'resource')}.`)
    : styled('red', `Not safe: ${counted(findings.length, 'finding')}. Mend from the top, and run this again.`);
  return [
    ...findingLines(findings),
    ...section(
      'A take-over would:',
      effects.map(({ effect, subject, detail }) => `  ${VERBS[effect]} ${subject}${detail ? `: ${detail}` : ''}`),
    ),
    ...section(
      'Give the chart these values:',
      values.map((value) => `  ${helmArgument(value)}   # ${value.why}`),
    ),
    ...section(
      'Notes:',
      notes.map((note) => `  ${note}`),
    ),
    verdict,
  ];
}

const VERBS = {
  delete: 'delete',
  restart: 'restart',
  close: 'close',
  held: 'hold a change of',
  call: 'call an outside system for',
};

/** Neighbours that say the same are told once. */
function findingLines(findings: readonly Finding[]): Line[] {
  const groups: Finding[][] = [];
  for (const finding of findings) {
    const last = groups.at(-1);
    if (last?.[0]?.message === finding.message) last.push(finding);
    else groups.push([finding]);
  }
  return groups.flatMap((group) => [
    ...group.map(({ check, subject }) => [styled('red', `${check}: `), styled('bold', subject)]),
    `  ${group[0]?.message.replace(/\.?$/, '.') ?? ''}`,
    ...Array.from(new Set(group.flatMap(({ commands }) => commands)), (command) => styled('cyan', `    ${command}`)),
    '',
  ]);
}
