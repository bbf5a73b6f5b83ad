// How the stored resources would fare under our CRDs and our operator.
import { asError, connect, type Obj } from '@flotilla/kube-client';
import type { Api, Problem } from '@flotilla/runtime';
import { compareWithCluster, LOCAL_NOTE, nameOf, outOfReach, refusalsOf, VERSION } from '@flotilla/runtime/internal';
import type { Comparison, Setup } from '@flotilla/runtime/internal';
import { progress } from '../output/terminal.ts';
import { effectsOf, type Effect } from './effects.ts';
import { Csv } from './kinds.ts';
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

/** `message` begins with the field. */
type Fault = Pick<Problem, 'field' | 'message'>;

export async function findResources(survey: Survey, { namespaces, selector }: Scope): Promise<Obj[]> {
  const queries = survey.operator.apis.flatMap((kind) =>
    (kind.namespaced && namespaces.length > 0 ? namespaces : [undefined]).map((namespace) => ({ kind, namespace })),
  );
  return (await Promise.all(queries.map((query) => survey.list({ ...query, labelSelector: selector })))).flat();
}

/** OLM v0 installs no CRD that a stored resource fails, even one that the operator does not watch. */
export async function unwatchedFindings(survey: Survey, scope: Scope, watched: readonly Obj[]): Promise<Finding[]> {
  const isWhole = scope.namespaces.length === 0 && !scope.selector;
  if (isWhole || survey.original.keepsCrds || !(await survey.cluster.serves(Csv))) return [];
  const seen = new Set(watched.map(({ metadata }) => metadata.uid));
  const all = await findResources(survey, { namespaces: [], selector: undefined });
  return all
    .filter(({ metadata }) => !seen.has(metadata.uid))
    .flatMap((resource) => {
      const parsed = survey.operator.apis.find((api) => api.is(resource))?.parse(resource);
      return (parsed && 'refusals' in parsed ? parsed.refusals : []).map(({ field, reason }) => {
        const message = `${field}: ${reason}. The operator does not watch it, but it may stop OLM from installing the CRD`;
        return refusal(survey, resource, { field, message });
      });
    });
}

/** `again` is the command that repeats this check. */
export async function forecast(
  survey: Survey,
  setup: Setup,
  { resources, scope, again }: { resources: readonly Obj[]; scope: Scope; again: string },
): Promise<Forecast> {
  // A shared controller may delete what the original left.
  if (resources.length === 0 && setup.controllers.every(({ api }) => api))
    return { findings: [], effects: [], notes: [] };
  const refused = resources.flatMap((resource) => refusalFindings(survey, setup, resource));
  const comparison = await compare(survey, setup, scope);
  if (comparison instanceof Error) {
    const unknown = { subject: 'What would change', message: comparison.message, commands: [again] };
    return { findings: [...refused, { check: 'unknown', ...unknown }], effects: [], notes: [] };
  }

  const byName = new Map(resources.map((resource) => [nameOf(resource), resource]));
  const prospects = comparison.prospects ?? [];
  const awaitsIssue = (subject: string, { object }: Problem): boolean =>
    object?.kind === 'Secret' &&
    isRequested(comparison, object.namespace ?? byName.get(subject)?.metadata.namespace, object.name);
  const told = prospects.flatMap(({ subject, blocking, failure }): Finding[] => {
    const resource = byName.get(subject);
    const unknown = (message: string): Finding => ({ check: 'unknown', subject, message, commands: [again] });
    const lasting = blocking.filter((one) => !awaitsIssue(subject, one));
    // A problem says why an outside system could not be read.
    if (lasting.length === 0) return failure === undefined ? [] : [unknown(failure)];
    return lasting.map((one) => (resource ? problemFinding(survey, resource, one, again) : unknown(one.message)));
  });
  const later = prospects
    .filter(({ subject, blocking }) => blocking.some((one) => awaitsIssue(subject, one)))
    .map(({ subject }): Effect => ({ effect: 'restart', subject, detail: 'once cert-manager has issued its Secrets' }));
  const findings = new Map([...refused, ...told].map((one) => [`${one.subject} ${one.message}`, one]));
  const leaving = resources
    .filter(({ metadata }) => metadata.deletionTimestamp)
    .map((one): Effect => ({ effect: 'delete', subject: nameOf(one), detail: 'it is being deleted already' }));
  return {
    findings: [...findings.values()],
    effects: [...leaving, ...effectsOf(comparison), ...later],
    notes: comparison.local ? [LOCAL_NOTE] : [],
  };
}

/** Whether the take-over itself asks cert-manager for this Secret. Its Certificate has the same name. */
function isRequested({ differences }: Comparison, namespace: string | undefined, name: string): boolean {
  return differences.some(
    (one) => one.verb === 'create' && one.kind === 'Certificate' && one.namespace === namespace && one.name === name,
  );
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
  const faults = [
    ...(api ? schemaFaults(api, resource, survey.original.keepsCrds === true) : []),
    ...outOfReach(setup, resource).map((fault) => ({ ...fault, message: fault.message.replace(`${subject}: `, '') })),
  ];
  return faults.map((fault) => refusal(survey, resource, fault));
}

/** Our CRD would drop an unknown field. The original's describes more than we read. */
function schemaFaults(api: Api, resource: Obj, keepsCrds: boolean): Fault[] {
  const parsed = api.parse(resource);
  const refusals = keepsCrds ? ('refusals' in parsed ? parsed.refusals : []) : refusalsOf(api, resource);
  return refusals.map(({ field, reason }) => ({ field, message: `${field}: ${reason}` }));
}

function refusal({ shell }: Survey, resource: Obj, fault: Fault): Finding {
  const [subject, message] = [nameOf(resource), `It would be refused: ${fault.message}`];
  if (fault.field !== 'metadata.name' && fault.field !== 'metadata.namespace')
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

function problemFinding(survey: Survey, resource: Obj, problem: Problem, again: string): Finding {
  const { original, shell } = survey;
  const [subject, { state, field, message }] = [nameOf(resource), problem];
  if (state === 'stalled' && field !== undefined) return refusal(survey, resource, problem);
  const remedy = original.remedies?.find((one) => one.problem.test(message));
  const [, ...place] = target(resource);
  const edit = shell.kubectl('edit', ...target(resource));
  return {
    check: 'resource',
    subject,
    message: `It would not become Ready: ${message}. ${remedy?.advice ?? 'Mend that, or change the resource'}`,
    commands: [remedy ? (remedy.command?.(shell.kubectl(...place)) ?? again) : edit],
  };
}
