import { placeOf, type Finding } from '@flotilla/runtime/internal';
import type { Format } from '../options.ts';
import { bulletOf, conditionOn, effectOf, jsonOf, summaryOf, titleOf, type Effect } from '../output/effects.ts';
import { code, comment } from '../output/markdown.ts';
import { print, printJson, styled, type Line } from '../output/terminal.ts';
import { counted } from '../output/words.ts';
import type { Verdict } from './judge.ts';
import type { PassedOver } from './unread.ts';

const SEVERITIES = ['error', 'warning', 'waiting'] as const;
const MAX_ALIKE = 5;
const STYLES = {
  error: 'red',
  warning: 'yellow',
  waiting: 'dim',
  delete: 'red',
  restart: 'yellow',
  create: 'green',
  change: undefined,
} as const;

export interface Result extends Verdict {
  readonly passed: boolean;
  readonly failOn: readonly Effect[];
  /** Those of them that the change has. */
  readonly forbidden: readonly Effect[];
}

/** `shown` is applied to every text in it. */
export function report(raw: Result, format: Format, shown: (text: string) => string): void {
  const byPlace = (a: Omit<Finding, 'severity' | 'message'>, b: typeof a): number =>
    (a.file ?? '').localeCompare(b.file ?? '') || (a.line ?? 0) - (b.line ?? 0);
  const result: Result = {
    ...raw,
    findings: raw.findings
      .map((finding) => ({ ...finding, message: shown(finding.message) }))
      .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) || byPlace(a, b)),
    changes: raw.changes?.map(({ name, namespace, owner, restarts, ...change }) => ({
      ...change,
      name: shown(name),
      namespace: namespace && shown(namespace),
      owner: owner && shown(owner),
      restarts: restarts.map(shown),
    })),
    unread: raw.unread
      .map((one) => ({ ...one, reason: shown(one.reason) }))
      .sort((a, b) => Number(b.changed) - Number(a.changed) || byPlace(a, b)),
  };
  if (format === 'json') printJson({ ...result, failOn: undefined, changes: result.changes?.map(jsonOf) });
  else print((format === 'markdown' ? markdown : text)(result));
}

function verdict({ resources, files, findings, changes, unread, failOn, forbidden }: Result): string[] {
  const count = (wanted: Finding['severity']): number => findings.filter(({ severity }) => severity === wanted).length;
  const waiting = count('waiting') > 0 ? `, ${count('waiting')} waiting for an input or an approval` : '';
  const changed = unread.filter((one) => one.changed).length;
  // A refused object stays as it is, until it is mended.
  const isPartial = changed > 0 || count('error') > 0;
  return [
    `Checked ${counted(resources, 'resource')} in ${counted(files, 'file')}: ${counted(count('error'), 'error')}, ${counted(count('warning'), 'warning')}${waiting}.`,
    ...(unread.length > 0
      ? [
          `Passed over ${counted(unread.length, 'thing')} that may bear on our resources${changed > 0 ? `, of which the change touches ${changed}` : ''}.`,
        ]
      : []),
    ...(changes && !(isPartial && changes.length === 0) ? [summaryOf(changes)] : []),
    ...(changes && isPartial ? ['What the change does is not known in full.'] : []),
    ...(forbidden.length > 0 ? [`It fails because of --fail-on ${forbidden.join()}.`] : []),
    ...(failOn.length > 0 && changed > 0
      ? ['It fails because --fail-on cannot vouch for what was not read. --exclude leaves a path out for good.']
      : []),
  ];
}

const sentenceOf = ({ reason, advice, changed }: PassedOver): string => (changed ? `${reason}. ${advice}` : reason);

/** Of many that are unchanged and alike, the first few. */
function folded(unread: readonly PassedOver[]): PassedOver[] {
  return [...Map.groupBy(unread, (one) => (one.changed ? one : one.reason)).values()].flatMap((alike) => {
    const [next] = alike.slice(MAX_ALIKE);
    if (!next || alike.length === MAX_ALIKE + 1) return alike;
    const reason = `the same, as are ${alike.length - MAX_ALIKE - 1} more that -o json lists`;
    return [...alike.slice(0, MAX_ALIKE), { ...next, reason }];
  });
}

function text(result: Result): Line[] {
  const findings = result.findings.map((finding): Line => {
    const { severity, file, message } = finding;
    return [file === undefined ? '' : `${placeOf(finding)}: `, styled(STYLES[severity], severity), `: ${message}`];
  });
  const unread = folded(result.unread).map((one): Line => {
    const label = one.changed ? styled('red', 'changed, and not read') : styled('dim', 'not read');
    return [`${placeOf(one)}: `, label, `: ${sentenceOf(one)}`];
  });
  const effects = (result.changes ?? []).map((change): Line => {
    const [effect, condition] = [effectOf(change), conditionOn(change)];
    return [styled(STYLES[effect], effect.padEnd(8)), titleOf(change), condition ? `: ${condition}` : ''];
  });
  const sections = [findings, unread, effects].flatMap((lines) => (lines.length > 0 ? [...lines, ''] : []));
  return [...sections, ...verdict(result)];
}

function markdown(result: Result): string[] {
  const section = (title: string, bullets: readonly string[]): string[][] =>
    bullets.map((bullet, index) => (index === 0 ? ['', `#### ${title}`, '', bullet] : [bullet]));
  const findings = (wanted: Finding['severity']): string[] =>
    result.findings
      .filter(({ severity }) => severity === wanted)
      .map((finding) => `- ${finding.file === undefined ? '' : `${code(placeOf(finding))}: `}${code(finding.message)}`);
  const unread = (wanted: boolean): string[] =>
    folded(result.unread)
      .filter(({ changed = false }) => changed === wanted)
      .map((one) => `- ${code(placeOf(one))}: ${code(sentenceOf(one))}`);
  return comment([
    [`### flotilla check ${result.passed ? 'passed' : 'failed'}`, '', verdict(result).join(' ')],
    ...section('Errors', findings('error')),
    ...section('Changed, and not read', unread(true)),
    ...section('Changes', (result.changes ?? []).map(bulletOf)),
    ...section('Warnings', findings('warning')),
    ...section('Waiting for an input or an approval', findings('waiting')),
    ...section('Not read', unread(false)),
  ]);
}
