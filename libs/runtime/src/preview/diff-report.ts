import { styleText } from 'node:util';
import { APPLIED_HASH, appliedFields } from '@flotilla/apply';
import { OWNER } from '@flotilla/owner-refs';
import { formatPatch, OMIT_HEADERS, structuredPatch } from 'diff';
import { displayed, inOrder, nameOf, type Digests } from './display.ts';
import type { Change } from './overlay.ts';
import { restartCauses } from './restarts.ts';
import type { PreviewResult } from './simulate.ts';
import { toYaml } from './yaml.ts';

interface Findings {
  readonly changes: readonly Change[];
  readonly results: readonly PreviewResult[];
  readonly digests: Digests;
  readonly manager: string;
  readonly colour: boolean;
}

const STYLES = [
  [/^#/, 'bold'],
  [/^@@/, 'cyan'],
  [/^\+/, 'green'],
  [/^-/, 'red'],
] as const;

/** `text` is empty if nothing would change. `notes` tells of resources that are held up, which is no change. */
export function diffReport({ changes, results, digests, manager, colour }: Findings): {
  text: string;
  notes: string;
} {
  const subject = ({ resource, name }: PreviewResult): string => (resource ? nameOf(resource) : name);
  const calls = results.flatMap((result) =>
    result.call === undefined ? [] : [`# call for ${subject(result)}: ${result.call}`],
  );
  const ordered = inOrder(changes);
  const sections = [...ordered.flatMap((change) => section(change, digests, manager)), ...calls];
  const restarts = restartLines(ordered, digests);
  const ending = results.some(({ failure }) => failure !== undefined)
    ? ['# This is incomplete: more may change, and more may restart.']
    : restarts.length === 0
      ? ['# No workload would restart.']
      : [];
  const lines = sections.length === 0 ? [] : [...sections, '#', ...restarts, ...ending];
  const paint = (line: string): string => {
    const style = colour ? STYLES.find(([start]) => start.test(line))?.[1] : undefined;
    return style ? styleText(style, line, { validateStream: false }) : line;
  };
  const notes = results.flatMap((result) => {
    const { problems, failure } = result;
    const held = problems.filter(({ state, message }) => state !== 'reconciling' && message !== failure);
    return [
      ...held.map(({ state, message }) => `${state}: ${message}`),
      ...(failure === undefined ? [] : [`error: ${failure}`]),
    ].map((note) => `${subject(result)}: ${note}\n`);
  });
  return { text: lines.map((line) => `${paint(line)}\n`).join(''), notes: [...new Set(notes)].join('') };
}

function section(change: Change, digests: Digests, manager: string): string[] {
  const { before, after } = change;
  const object = after ?? before;
  if (!object) return [];
  const [old = '', next = ''] = displayed(change, digests).map((side) => (side === undefined ? '' : toYaml(side)));
  const isReapplied = before?.metadata.annotations?.[APPLIED_HASH] !== after?.metadata.annotations?.[APPLIED_HASH];
  if (old === next && !isReapplied) return [];

  const owner = object.metadata.annotations?.[OWNER];
  const heading = `# ${verbFor(change, manager)} ${nameOf(object)}${owner === undefined ? '' : ` (for ${owner})`}`;
  if (old === next) return [heading, '#   Only the record of what was applied changes.'];
  const path = nameOf(object).replace(' ', '/');
  const hunks = formatPatch(structuredPatch(path, path, old, next, undefined, undefined, { context: 3 }), OMIT_HEADERS);
  return [
    heading,
    `--- ${before ? `live/${path}` : '/dev/null'}`,
    `+++ ${after ? `planned/${path}` : '/dev/null'}`,
    ...hunks.trimEnd().split('\n'),
  ];
}

function verbFor({ before, after }: Change, manager: string): string {
  if (!before) return 'create';
  if (!after) return 'delete';
  return !appliedFields(before, manager) && appliedFields(after, manager) ? 'adopt' : 'change';
}

function restartLines(changes: readonly Change[], digests: Digests): string[] {
  return changes.flatMap((change) => {
    const causes = restartCauses(change, digests);
    return change.before && causes.length > 0
      ? [`# restart ${nameOf(change.before)}, because`, ...causes.map((cause) => `#   ${cause}`)]
      : [];
  });
}
