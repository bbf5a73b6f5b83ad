import type { Obj } from '@flotilla/runtime';
import { nameOf } from '@flotilla/runtime/internal';
import type { Event } from '../cluster/events.ts';
import { HEALTH_STYLES, type Condition, type State } from '../cluster/state.ts';
import { styled, table, type Line, type Span } from '../output/terminal.ts';
import { ago } from '../output/words.ts';
import type { TreeNode } from './tree-node.ts';

/** Of healthy objects of one kind. */
const SIBLINGS_SHOWN = 10;
const MARKS = { ok: '✓', unhealthy: '✗', missing: '✗', absent: '-', hidden: '?' };
const STYLES = { ok: 'green', unhealthy: 'red', missing: 'red', absent: 'dim', hidden: 'yellow' } as const;

export interface Explanation extends State {
  readonly kind: string;
  readonly namespace: string | undefined;
  readonly name: string;
  /** The conditions of a restore or a staged restart, while they hold. */
  readonly conditions: readonly Condition[];
  readonly children: readonly TreeNode[];
  readonly inputs: readonly TreeNode[];
  readonly lastRestart: { readonly time: string; readonly cause: string } | undefined;
  readonly warnings: readonly Event[];
  readonly next: readonly string[];
}

export function linesOf(resource: Obj, explanation: Explanation): Line[] {
  const { health, ready, reason, message, noOperator, lastRestart, warnings, next } = explanation;
  const section = (title: string, lines: readonly Line[]): Line[] =>
    lines.length > 0 ? ['', styled('bold', title), ...lines] : [];
  const branches = (nodes: readonly TreeNode[]): Line[] => table(rowsOf(nodes, '', resource.metadata.namespace));
  const hasWorkload = explanation.children.some(({ pods }) => pods);
  const restart = lastRestart
    ? `${ago(lastRestart.time)} ago: ${lastRestart.cause}`
    : hasWorkload && 'None is on record.';
  return [
    [styled('bold', nameOf(resource)), ': ', styled(HEALTH_STYLES[health], `Ready=${ready} ${reason}`)],
    `  ${message}`,
    ...(noOperator ? ['  No operator serves it, so its status may be out of date.'] : []),
    ...explanation.conditions.map((condition) => `  ${condition.type}: ${condition.message}`),
    ...section('Children', branches(explanation.children)),
    ...section('Inputs', branches(explanation.inputs)),
    ...section('Last restart', restart ? [`  ${restart}`] : []),
    ...section(
      'Recent warnings',
      warnings.map((event) => `  ${ago(event.time)} ago: ${event.reason}: ${event.message}`),
    ),
    ...section(
      'What to do',
      next.map((line) => `  ${line}`),
    ),
  ];
}

function rowsOf(nodes: readonly TreeNode[], indent: string, home: string | undefined): Span[][] {
  const healthy = Map.groupBy(
    nodes.filter(({ state, issuance }) => state === 'ok' && !issuance),
    ({ kind }) => kind,
  );
  const surplus = Array.from(healthy.values(), (group) => group.slice(SIBLINGS_SHOWN));
  const left = new Set(surplus.flat());
  const summaries = surplus.flatMap(([first, ...rest]) =>
    first ? [{ ...first, name: `(${rest.length + 1} more)`, namespace: home, detail: '' }] : [],
  );
  const shown = [...nodes.filter((node) => !left.has(node)), ...summaries];
  return shown.flatMap(({ kind, namespace, name, state, detail, pods = [], issuance = [] }, index) => {
    const isLast = index === shown.length - 1;
    const title = `${kind} ${namespace === undefined || namespace === home ? '' : `${namespace}/`}${name}`;
    return [
      [`${indent}${isLast ? '└─' : '├─'} ${title}`, styled(STYLES[state], `${MARKS[state]} ${detail}`)],
      ...rowsOf([...pods, ...issuance], `${indent}${isLast ? '   ' : '│  '}`, namespace),
    ];
  });
}
