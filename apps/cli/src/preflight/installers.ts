// What would start the original again. Each is removed so that all which it installed stays.
import { isList, isRecord, parseJson, valueAt } from '@flotilla/json';
import type { Obj } from '@flotilla/kube-client';
import { nameOf } from '@flotilla/runtime/internal';
import { crdName } from './crds.ts';
import { hiveFindings, unlessUnderHive } from './hive.ts';
import { Csv, PACKAGE_LAYERS, Subscription } from './kinds.ts';
import type { Finding, Survey } from './survey.ts';

const PACKAGE_LABELS = ['package-operator.run/instance', 'olm.operatorframework.io/owner-name'];

/** `installed` are the original's workloads and CRDs. */
export async function installerFindings(survey: Survey, installed: readonly Obj[]): Promise<Finding[]> {
  const { original, shell } = survey;
  const installers = [...(await olm(survey, installed)), ...(await packageLayers(survey, installed))];
  const findings = installers.map(({ object, message }): Finding => {
    const removal = [...(Csv.is(object) ? [keepRoles(survey, object)] : []), shell.orphan(object)].join(' && ');
    return {
      check: 'installer',
      subject: nameOf(object),
      message,
      commands: [unlessUnderHive(shell, object, removal)],
    };
  });
  const all = [...installers.map(({ object }) => object), ...installed];
  return [...(await hiveFindings(survey, all, original.namespace)), ...findings];
}

interface Installer {
  readonly object: Obj;
  readonly message: string;
}

/** In the order in which they must go: what requires the original first, and a Subscription before its CSV. */
async function olm(survey: Survey, installed: readonly Obj[]): Promise<Installer[]> {
  const { name, packages } = survey.original;
  const crds = survey.operator.apis.map(crdName);
  const listed = await Promise.all([
    survey.list({ kind: Subscription }),
    survey.list({ kind: Csv, labelSelector: '!olm.copiedFrom' }),
  ]);
  const { ours: ownCsvs = [], others: csvs = [] } = byMaker(
    listed.flat().filter((one) => Csv.is(one)),
    (one) => one.metadata.name,
  );
  // Our placeholder has the name of the original's package. Until it is resolved, only its catalog tells them apart.
  const { ours: placeholders = [], others: subscriptions = [] } = byMaker(
    listed.flat().filter((one) => Subscription.is(one)),
    ({ spec, status }) => status?.installedCSV ?? spec?.source,
  );

  const has = (csv: Csv, role: 'owned' | 'required'): boolean =>
    csv.spec?.customresourcedefinitions?.[role]?.some((crd) => crds.includes(crd.name)) ?? false;
  const isOriginal = (csv: Csv): boolean =>
    has(csv, 'owned') ||
    installed.some(({ metadata }) => metadata.ownerReferences?.some(({ uid }) => uid === csv.metadata.uid));
  const needsOriginal = (csv: Csv): boolean => {
    const isBeside = ({ metadata }: Obj): boolean => metadata.namespace === csv.metadata.namespace;
    const lacksKind = has(csv, 'required') && !ownCsvs.some((own) => isBeside(own) && has(own, 'owned'));
    const lacks = (name: string): boolean => !placeholders.some((own) => isBeside(own) && own.spec?.name === name);
    return !isOriginal(csv) && (lacksKind || requiredPackages(csv).some((one) => packages.includes(one) && lacks(one)));
  };
  const withSubscriptions = (found: readonly Csv[], names: readonly string[], message: string): Installer[] => {
    const subscribed = subscriptions.filter(
      (one) => names.includes(one.spec?.name ?? '') || found.some((csv) => isSubscribed(one, csv)),
    );
    return [...subscribed, ...found].map((object) => ({ object, message }));
  };
  return [
    ...withSubscriptions(
      csvs.filter(needsOriginal),
      [],
      `It requires ${name}, so OLM would install that again. The command takes it out of OLM: it goes on running, with no more updates. Service Telemetry Framework can stay in OLM, if you first subscribe to the placeholder in the catalog flotilla-stf`,
    ),
    ...withSubscriptions(csvs.filter(isOriginal), packages, `OLM would start ${name} again`),
  ];
}

function byMaker<T>(objects: readonly T[], nameOf: (one: T) => string | undefined): { ours?: T[]; others?: T[] } {
  return Object.groupBy(objects, (one) => (nameOf(one)?.startsWith('flotilla-') ? 'ours' : 'others'));
}

function isSubscribed({ metadata, status }: Subscription, { metadata: { name, namespace } }: Csv): boolean {
  return metadata.namespace === namespace && [status?.installedCSV, status?.currentCSV].includes(name);
}

function requiredPackages({ metadata }: Csv): string[] {
  const properties = valueAt(parseJson(metadata.annotations?.['operatorframework.io/properties'] ?? ''), [
    'properties',
  ]);
  return (isList(properties) ? properties : [])
    .filter((property) => ['olm.package.required', 'olm.constraint'].includes(String(valueAt(property, ['type']))))
    .flatMap(packagesIn);
}

/** Constraints nest under `all`, `any` and `not`. */
function packagesIn(value: unknown): string[] {
  if (isList(value)) return value.flatMap(packagesIn);
  if (!isRecord(value)) return [];
  const { packageName, not: _excluded, ...rest } = value;
  return typeof packageName === 'string' ? [packageName] : Object.values(rest).flatMap(packagesIn);
}

/** OLM deletes a CSV's cluster roles by their labels, even in an orphaning delete. Running pods may use them. */
function keepRoles({ shell }: Survey, { metadata: { name, namespace = '' } }: Csv): string {
  const labels = ['olm.owner-', 'olm.owner.kind-', 'olm.owner.namespace-'];
  const selector = `olm.owner=${name},olm.owner.namespace=${namespace}`;
  return shell.kubectl('label', 'clusterroles,clusterrolebindings', '-l', selector, ...labels);
}

async function packageLayers(survey: Survey, installed: readonly Obj[]): Promise<Installer[]> {
  const labelsOf = ({ metadata }: Obj): string[] => PACKAGE_LABELS.flatMap((key) => metadata.labels?.[key] ?? []);
  const packages = new Set<unknown>([...survey.original.packages, ...installed.flatMap(labelsOf)]);
  const layers = await Promise.all(PACKAGE_LAYERS.map((kind) => survey.list({ kind })));
  const message = `It would start ${survey.original.name} again. A plain delete of it would take the CRDs, and so every resource`;
  return layers
    .flat()
    .filter((one) =>
      [one.metadata.name, valueAt(one, ['spec', 'source', 'catalog', 'packageName']), ...labelsOf(one)].some((name) =>
        packages.has(name),
      ),
    )
    .map((object) => ({ object, message }));
}

const DEPLOYERS = [
  ['Helm', 'meta.helm.sh/release-name'],
  ['Argo CD', 'argocd.argoproj.io/tracking-id'],
  ['Argo CD', 'argocd.argoproj.io/instance'],
  ['Flux', 'kustomize.toolkit.fluxcd.io/name'],
] as const;

/** What these tools will do is in their sources, which the cluster does not show. */
export function deployerNotes(installed: readonly Obj[]): string[] {
  return installed.flatMap((object) => {
    const marks = { ...object.metadata.labels, ...object.metadata.annotations };
    const [tool] = DEPLOYERS.find(([, key]) => key in marks) ?? [];
    if (tool === undefined) return [];
    return tool === 'Helm'
      ? `${nameOf(object)} is part of a Helm release. An upgrade of that would undo these changes, and an uninstall may delete the CRDs.`
      : `${tool} applies ${nameOf(object)}. Make each change in its source too, with pruning off for the CRDs.`;
  });
}
