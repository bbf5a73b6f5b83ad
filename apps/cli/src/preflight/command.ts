import { Deployment } from '@flotilla/kube-client/kinds';
import { checkFlags, nameOf, UsageError } from '@flotilla/runtime/internal';
import { Cluster } from '../cluster/cluster.ts';
import { settingsIn } from '../cluster/installations.ts';
import { isFromOlm, rivalries } from '../cluster/olm.ts';
import { OPERATORS } from '../operators.ts';
import { CONNECTION_OPTIONS, listOf, type Command, type Options } from '../options.ts';
import { isDeploymentOf, otherVersionOf, setupOf, type Settings } from '../settings.ts';
import { crdFindings, findCrds } from './crds.ts';
import { finalizerFindings } from './finalizers.ts';
import { deployerNotes, installerFindings } from './installers.ts';
import { isOurs } from './recognize.ts';
import { report, type Report } from './report.ts';
import { findResources, forecast, unwatchedFindings } from './resources.ts';
import { findOriginal, isKept, runningFindings } from './running.ts';
import { Shell } from './shell.ts';
import { Survey, type Finding } from './survey.ts';
import { helmArgument, overrideFor, subscriptionVariable, unknownFlags, valuesFor } from './values.ts';
import { webhookFindings } from './webhooks.ts';

export const preflight: Command = {
  usage: 'OPERATOR [flags]',
  summary: 'Say whether an operator can safely take over from its original, and what to mend first.',
  options: [...CONNECTION_OPTIONS, 'set', 'keep-running', 'output'],
  formats: ['json'],
  async run(args, options, format) {
    const known = OPERATORS.filter(({ original }) => original);
    const operator = known.find(({ name }) => args.length === 1 && name === args[0]?.toLowerCase());
    if (!operator?.original) throw new UsageError(`name one operator: ${known.map(({ name }) => name).join(', ')}`);
    const unplaced = listOf(options['keep-running']).find((name) => !/^[^/]+\/[^/]+$/.test(name));
    if (unplaced !== undefined) throw new UsageError(`--keep-running: "${unplaced}" is not of the form NAMESPACE/NAME`);

    const survey = new Survey(await Cluster.open(options), operator, operator.original, new Shell(options));
    const whole = await examine(survey, options);
    report(whole, format);
    return whole.safe ? 0 : 1;
  },
};

async function examine(survey: Survey, options: Options): Promise<Report> {
  const { cluster, operator, original, shell } = survey;
  const kept = listOf(options['keep-running']);
  const rerun = (sets: readonly string[]): string =>
    shell.flotilla(
      'preflight',
      operator.name,
      ...sets.flatMap((set) => ['--set', set]),
      ...kept.flatMap((name) => ['--keep-running', name]),
    );
  const deployments = await survey.list({ kind: Deployment, labelSelector: 'app.kubernetes.io/part-of=flotilla' });
  const ours = deployments.filter((one) => isDeploymentOf(operator, one));
  const settings = await settingsIn(cluster, operator, ours[0], options.set);
  // Even whether the original has to stop may depend on such a flag.
  if (settings.unknown.size > 0) {
    const findings = unknownFlags(settings, rerun(options.set ?? []));
    const notes = ['Nothing else was checked.'];
    return { operator: operator.name, safe: false, resources: 0, findings, effects: [], values: [], notes };
  }
  const { namespaces, selector } = ours.length > 1 ? { namespaces: [], selector: undefined } : settings;
  const scope = { namespaces, selector };
  const stops = !original.runsBeside?.(checkFlags(operator.flags, settings.given));

  const [crds, resources] = await Promise.all([findCrds(survey), findResources(survey, scope)]);
  const foreignCrds = crds.filter((crd) => !isOurs(crd));
  const values = valuesFor(survey, settings, { resources, foreignCrds });
  const unset = values.flatMap((value) => [overrideFor(value, settings) ?? []].flat().map((set) => ({ value, set })));
  // A list that is given twice would grow.
  const flagOf = (set: string): string => set.replace(/=.*/s, '');
  const others = (options.set ?? []).filter((given) => !unset.some(({ set }) => flagOf(set) === flagOf(given)));
  const overrides = [...others, ...unset.map(({ set }) => set)];
  const again = rerun(overrides);
  const byOlm = isFromOlm(settings);
  const unsetValues = unset.map(({ value }): Finding => {
    const need = byOlm
      ? `The Subscription needs ${subscriptionVariable(value)}`
      : `The chart needs ${helmArgument(value)}`;
    const message = `${need}: ${value.why}. The rest of this report assumes it`;
    return { check: 'value', subject: value.name, message, commands: [again] };
  });

  const running = stops ? await findOriginal(survey) : { workloads: [], pods: [], leases: [] };
  const stopping = running.workloads.filter((one) => !isKept(one, kept));
  const installed = [...stopping, ...foreignCrds];
  const obstacles = stops
    ? [
        ...(await webhookFindings(survey, stopping)),
        ...(await installerFindings(survey, installed)),
        ...runningFindings(survey, running, kept),
        ...(await finalizerFindings(survey)),
      ]
    : [];
  const setup = setupOf(await settingsIn(cluster, operator, ours[0], overrides));
  const { effects, ...outcome } = await forecast(survey, setup, { resources, scope, again });
  const unwatched = await unwatchedFindings(survey, scope, resources);
  const rivals = rivalries(await Promise.all(ours.map((one) => settingsIn(cluster, operator, one))));

  const findings = [
    ...survey.unknowns(again),
    ...crds.flatMap((crd) => crdFindings(survey, crd, stops)),
    ...obstacles,
    ...rivals.map((message): Finding => ({ check: 'installer', subject: operator.name, message, commands: [again] })),
    ...unsetValues,
    ...outcome.findings,
    ...unwatched,
  ];
  const notes = [
    ...(stops ? deployerNotes(installed) : []),
    ...installationNotes(settings),
    ...kept.map((name) => `This holds only if ${name} writes none of the objects that are taken over.`),
    ...(namespaces.length > 0 || selector ? ['Resources that the operator does not watch were left out.'] : []),
    ...(others.length > 0 ? [`This holds only if the chart's values also give ${others.join(', ')}.`] : []),
    ...outcome.notes,
  ];
  const safe = findings.length === 0;
  return {
    operator: operator.name,
    safe,
    resources: resources.length,
    findings,
    effects,
    values: byOlm ? [] : values,
    notes,
  };
}

function installationNotes(settings: Settings): string[] {
  const { operator, deployment, ignored } = settings;
  const version = otherVersionOf(settings);
  return [
    ...(deployment ? [`This goes by the settings of ${nameOf(deployment)}.`] : []),
    ...ignored.map((flag) => `This version does not understand its ${flag}.`),
    ...(version ? [`It has version ${version}, and this shows what ${operator.version} would do.`] : []),
  ];
}
