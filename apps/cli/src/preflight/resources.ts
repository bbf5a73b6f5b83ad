// How the stored resources would fare under our CRDs and our operator.
import { asError, connect, type Obj } from '@flotilla/kube-client';
import type { Api } from '@flotilla/runtime';
import { compareWithCluster, LOCAL_NOTE, nameOf, outOfReach, refusalsOf, VERSION } from '@flotilla/runtime/internal';
import type { Comparison, Setup } from '@flotilla/runtime/internal';
import { progress } from '../output/terminal.ts';
import { effectsOf, type Effect } from './effects.ts';
import { target } from './shell.ts';
import type { Finding, Survey } from './survey.ts';

export interface Scope {
  /** Empty for all. */
  readonly namespaces: readonly string[];
  readonly selector: string | undefined;
}

export interface Forecast {
  readonly findings: readonly Finding[];
  readonly effects: readonly Effect[];
  readonly notes: readonly string[];
}

/** One of a comparison's notes. */
const NOTE = /^(.+?): (stalled|waiting|error): (.*)$/s;

export async function findResources(survey: Survey, { namespaces, selector }: Scope): Promise<Obj[]> {
  const queries = survey.operator.apis.flatMap((kind) =>
    (kind.namespaced && namespaces.length > 0 ? namespaces : [undefined]).map((namespace) => ({ kind, namespace })),
  );
  return (await Promise.all(queries.map((query) => survey.list({ ...query, labelSelector: selector })))).flat();
}

/** `again` is the command that repeats this check. */
export async function forecast(
  survey: Survey,
  setup: Setup,
  { resources, scope, again }: { resources: readonly Obj[]; scope: Scope; again: string },
): Promise<Forecast> {
  if (resources.length === 0) return { findings: [], effects: [], notes: [] };
  const refused = resources.flatMap((resource) => refusalFindings(survey, setup, resource));
  const comparison = await compare(survey, setup, scope);
  if (comparison instanceof Error) {
    const unknown = { subject: 'What would change', message: comparison.message, commands: [again] };
    return { findings: [...refused, { check: 'unknown', ...unknown }], effects: [], notes: [] };
  }

  const byName = new Map(resources.map((resource) => [nameOf(resource), resource]));
  const known = new Set(refused.map(({ subject, message }) => `${subject} ${message}`));
  const held = comparison.notes.flatMap((note) => {
    const [, subject = 'What would change', state = 'error', message = note] = NOTE.exec(note) ?? [];
    const finding = problemFinding(survey, byName.get(subject), { subject, state, message }, again);
    return known.has(`${subject} ${finding.message}`) ? [] : finding;
  });
  // A plan says why an outside system could not be read.
  const explained = new Set(held.filter(({ check }) => check !== 'unknown').map(({ subject }) => subject));
  const told = held.filter(({ check, subject }) => check !== 'unknown' || !explained.has(subject));
  const leaving = resources
    .filter(({ metadata }) => metadata.deletionTimestamp)
    .map((one): Effect => ({ effect: 'delete', subject: nameOf(one), detail: 'it is being deleted already' }));
  return {
    findings: [...refused, ...told],
    effects: [...leaving, ...effectsOf(comparison)],
    notes: comparison.local ? [LOCAL_NOTE] : [],
  };
}

/** A pause is ignored, since it only puts a take-over off. */
async function compare({ cluster }: Survey, setup: Setup, watchScope: Scope): Promise<Comparison | Error> {
  // A dry run has to name the operator as the field manager.
  const client = connect(cluster.config, { fieldManager: setup.manager, userAgent: `flotilla/${VERSION} (preflight)` });
  const checkpoint = (): void => progress('Working out what would change');
  return compareWithCluster(setup, client, {
    manifests: [],
    watchScope,
    includes: () => true,
    ignorePause: true,
    checkpoint,
  })
    .catch(asError)
    .finally(() => client.close());
}

function refusalFindings(survey: Survey, setup: Setup, resource: Obj): Finding[] {
  const api = setup.apis.find((one) => one.is(resource));
  const subject = nameOf(resource);
  const messages = [
    ...(api ? schemaFaults(api, resource, survey.original.keepsCrds === true) : []),
    ...outOfReach(setup, resource).map(({ message }) => message.replace(`${subject}: `, '')),
  ];
  return messages.map((message) => refusal(survey, resource, message));
}

/** Our CRD would drop an unknown field. The original's describes more than we read. */
function schemaFaults(api: Api, resource: Obj, keepsCrds: boolean): string[] {
  const parsed = api.parse(resource);
  const refusals = keepsCrds ? ('refusals' in parsed ? parsed.refusals : []) : refusalsOf(api, resource);
  return refusals.map(({ field, reason }) => `${field}: ${reason}`);
}

function refusal({ shell }: Survey, resource: Obj, fault: string): Finding {
  const [subject, message] = [nameOf(resource), `It would be refused: ${fault}`];
  if (!/^metadata\.name/.test(fault))
    return { check: 'resource', subject, message, commands: [shell.kubectl('edit', ...target(resource))] };
  // Deleting the old one takes its workload, so that is left to its owner.
  const copy = `\${KUBE_EDITOR:-\${EDITOR:-vi}} "$f" && ${shell.kubectl('create', '-f')} "$f"`;
  return {
    check: 'resource',
    subject,
    message: `${message}. That cannot be edited: make a copy that differs in it, and delete this one once its users have moved`,
    commands: [`f=$(mktemp) && ${shell.kubectl('get', ...target(resource), '-o', 'yaml')} >"$f" && ${copy}`],
  };
}

function problemFinding(
  survey: Survey,
  resource: Obj | undefined,
  { subject, state, message }: { subject: string; state: string; message: string },
  again: string,
): Finding {
  const { original, shell } = survey;
  if (resource && state === 'stalled' && /^(spec|metadata)\b\S*: /.test(message))
    return refusal(survey, resource, message);
  if (!resource || state === 'error') return { check: 'unknown', subject, message, commands: [again] };
  const remedy = original.remedies?.find(({ problem }) => problem.test(message));
  const [, ...place] = target(resource);
  return {
    check: 'resource',
    subject,
    message: [`It would not become Ready: ${message}`, remedy?.advice ?? []].flat().join('. '),
    commands: [
      remedy ? (remedy.command?.(shell.kubectl(...place)) ?? again) : shell.flotilla('why', ...target(resource)),
    ],
  };
}
