import { APPLIED_HASH, appliedFields, fieldsAt, ownedPart } from '@flotilla/apply';
import { mergePatch, valueAt, withValueAt } from '@flotilla/json';
import type { FieldSet, Obj } from '@flotilla/kube-client';
import { OWNER } from '@flotilla/owner-refs';
import { toYaml } from '@flotilla/yaml';
import { formatPatch, OMIT_HEADERS, structuredPatch } from 'diff';
import type { Problem } from '../authoring/plan.ts';
import { Reason } from '../authoring/reasons.ts';
import { displayed, inOrder, nameOf, type Digests } from './display.ts';
import { isReplaced, type Change } from './overlay.ts';
import { restartCauses } from './restarts.ts';
import type { PreviewResult } from './simulate.ts';

/** What would happen to one object. It holds nothing secret. */
export interface Difference {
  readonly verb: 'create' | 'adopt' | 'change' | 'replace' | 'delete';
  readonly kind: string;
  readonly namespace: string | undefined;
  readonly name: string;
  /** The resource that it is a child of. */
  readonly owner: string | undefined;
  /** The lines of a unified diff. None if only the record of what was applied changes. */
  readonly hunks: readonly string[];
  /** Why its pods are replaced, if they are. */
  readonly restarts: readonly string[];
}

export interface Comparison {
  readonly differences: readonly Difference[];
  /** Writes to outside systems. */
  readonly calls: readonly string[];
  /** Changes that wait for approval. */
  readonly held: readonly string[];
  /** Of resources that are held up, which is no change. */
  readonly notes: readonly string[];
  /** A read or a dry run failed. */
  readonly incomplete: boolean;
  /** A resource would be stalled. */
  readonly refused: boolean;
  /** The user had no right to some dry run. */
  readonly local: boolean;
  /** What `calls`, `held` and `notes` put into words. Absent if no plan was run. */
  readonly prospects?: readonly Prospect[];
}

/** How one resource, or a shared controller, would fare. */
export interface Prospect extends Pick<PreviewResult, 'call' | 'failure'> {
  readonly subject: string;
  /** What keeps it from becoming Ready, apart from `failure` and approvals. */
  readonly blocking: readonly Problem[];
  readonly held: readonly Problem[];
}

interface Findings {
  readonly changes: readonly Change[];
  readonly results: readonly PreviewResult[];
  readonly digests: Digests;
  readonly manager: string;
}

export const LOCAL_NOTE =
  "You may not write, so changes were compared locally, with no dry run. The server's defaults and refusals are not shown.";

const STYLES = [
  [/^#/, 'bold'],
  [/^@@/, 'cyan'],
  [/^\+/, 'green'],
  [/^-/, 'red'],
] as const;

export const diffStyle = (line: string): (typeof STYLES)[number][1] | undefined =>
  STYLES.find(([start]) => start.test(line))?.[1];

export const isHeld = ({ reason }: Problem): boolean => reason === Reason.ApprovalNeeded;

function prospectOf({ resource, name, problems, call, failure }: PreviewResult): Prospect {
  const blocking = problems.filter(
    (problem) => problem.state !== 'reconciling' && problem.message !== failure && !isHeld(problem),
  );
  return { subject: resource ? nameOf(resource) : name, blocking, held: problems.filter(isHeld), call, failure };
}

export function comparisonOf({ changes, results, digests, manager }: Findings): Comparison {
  const prospects = results.map(prospectOf);
  const notes = prospects.flatMap(({ subject, blocking, failure }) => [
    ...blocking.map(({ state, message }) => `${subject}: ${state}: ${message}`),
    ...(failure === undefined ? [] : [`${subject}: error: ${failure}`]),
  ]);
  return {
    differences: differencesOf(changes, digests, manager),
    prospects,
    calls: prospects.flatMap(({ subject, call }) => (call === undefined ? [] : [`${subject}: ${call}`])),
    held: prospects.flatMap(({ subject, held }) => held.map(({ message }) => `${subject}: ApprovalNeeded: ${message}`)),
    notes: [...new Set(notes)],
    incomplete: results.some(({ failure }) => failure !== undefined),
    refused: results.some(({ problems }) => problems.some(({ state }) => state === 'stalled')),
    local: false,
  };
}

export function differencesOf(changes: readonly Change[], digests: Digests, manager: string): Difference[] {
  return inOrder(changes).flatMap((change) => {
    const { before, after } = change;
    const object = after ?? before;
    if (!object) return [];
    const shown = before && isReplaced(change) ? { before: withoutDefaults(before), after } : change;
    const [old = '', next = ''] = displayed(shown, digests).map((side) => (side === undefined ? '' : toYaml(side)));
    const isReapplied = before?.metadata.annotations?.[APPLIED_HASH] !== after?.metadata.annotations?.[APPLIED_HASH];
    if (old === next && !isReapplied && !isReplaced(change)) return [];
    const patch = structuredPatch('', '', old, next, undefined, undefined, { context: 3 });
    const { namespace, name, annotations } = object.metadata;
    return {
      verb: verbFor(change, manager),
      kind: object.kind,
      namespace,
      name,
      owner: annotations?.[OWNER],
      hunks: old === next ? [] : formatPatch(patch, OMIT_HEADERS).trimEnd().split('\n'),
      restarts: restartCauses(change, digests),
    };
  });
}

/** No dry run can give a replacement the server's defaults, so they would look removed. They are what no writer owns. */
function withoutDefaults(object: Obj): Obj {
  // Field sets hold nothing but field sets, so merging them gives another.
  const owned = (object.metadata.managedFields ?? [])
    .map(({ fieldsV1 = {} }) => fieldsV1)
    .reduce(mergePatch, {}) as FieldSet;
  if (!fieldsAt(owned, ['spec'])) return object;
  return [['spec'], ['metadata', 'labels']].reduce<Obj>(
    (rest, path) => ({ ...rest, ...withValueAt(rest, path, ownedPart(fieldsAt(owned, path), valueAt(rest, path))) }),
    object,
  );
}

function verbFor({ before, after }: Change, manager: string): Difference['verb'] {
  if (!before) return 'create';
  if (!after) return 'delete';
  if (isReplaced({ before, after })) return 'replace';
  return !appliedFields(before, manager) && appliedFields(after, manager) ? 'adopt' : 'change';
}

export const nameOfDifference = ({ kind, namespace, name }: Difference): string =>
  nameOf({ kind, metadata: { namespace, name } });

/** The text form. It is empty if nothing would change. */
export function diffLines({ differences, calls, held, incomplete }: Comparison): string[] {
  const sections = [
    ...differences.flatMap(section),
    ...calls.map((call) => `# call for ${call}`),
    ...held.map((change) => `# held for ${change}`),
  ];
  if (sections.length === 0) return [];
  const restarted = differences.filter(({ restarts }) => restarts.length > 0);
  const causes = restarted.flatMap((one) => [
    `# restart ${nameOfDifference(one)}, because`,
    ...one.restarts.map((cause) => `#   ${cause}`),
  ]);
  const count = restarted.length > 1 ? `${restarted.length} workloads` : `${restarted.length || 'No'} workload`;
  const ending = incomplete ? 'This is incomplete: more may change, and more may restart.' : `${count} would restart.`;
  return [...sections, '#', ...causes, `# ${ending}`];
}

function section(difference: Difference): string[] {
  const { verb, owner, hunks } = difference;
  const heading = `# ${verb} ${nameOfDifference(difference)}${owner === undefined ? '' : ` (for ${owner})`}`;
  if (hunks.length === 0) return [heading, '#   Only the record of what was applied changes.'];
  const path = nameOfDifference(difference).replace(' ', '/');
  return [
    heading,
    `--- ${verb === 'create' ? '/dev/null' : `live/${path}`}`,
    `+++ ${verb === 'delete' ? '/dev/null' : `planned/${path}`}`,
    ...hunks,
  ];
}
