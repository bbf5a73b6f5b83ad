// The objects with which Flux and Argo CD apply a folder. They can patch it, move it or stop applying it.
import { posix } from 'node:path';
import { isList, isRecord, valueAt } from '@flotilla/json';
import { hasStandIn } from './variables.ts';
import { textAt, typeOf } from './wrappers.ts';

const FLUX = 'kustomize.toolkit.fluxcd.io Kustomization';
/** By group and kind, the fields of the spec that bear on what is applied. */
// prettier-ignore
const FIELDS = new Map([
  [FLUX, ['path', 'sourceRef', 'kubeConfig', 'targetNamespace', 'namePrefix', 'nameSuffix', 'patches', 'images', 'components', 'postBuild.substituteFrom']],
  ['helm.toolkit.fluxcd.io HelmRelease', ['chart', 'chartRef', 'targetNamespace', 'values', 'valuesFrom', 'postRenderers']],
  ['source.toolkit.fluxcd.io OCIRepository', ['url', 'ref']],
  ['source.toolkit.fluxcd.io GitRepository', ['url', 'ref']],
  ['argoproj.io Application', ['source', 'sources', 'destination']],
  ['argoproj.io ApplicationSet', ['generators', 'template']],
]);

export const APPLIER_KINDS = new Set(FIELDS.keys().map((type) => type.replace(/.* /, '').toLowerCase()));

/** The namespace that an object gets if it names none, or with `overrides`, in any case. */
export interface Placement {
  readonly namespace: string;
  readonly overrides: boolean;
}

export interface Applier {
  readonly name: string;
  readonly line: number;
  /** The folders that it applies, from the top of the repository. They may have `*` in them. */
  readonly paths: readonly string[];
  /** Whether they start in an artifact that was made of some folder of the repository. */
  readonly isRelative: boolean;
  readonly isRecursive: boolean;
  readonly placement: Placement | undefined;
  /** A chart's values: files, from the top of the repository, and the names of Secrets and ConfigMaps. */
  readonly valuesFiles: readonly string[];
  readonly valuesFrom: readonly string[];
  /** Whether it seems to install one of our charts. */
  readonly installsOperator: boolean;
  /** The part of its spec that bears on what is applied. */
  readonly settings: Record<string, unknown>;
}

export function applierOf(value: unknown, line: number): Applier | undefined {
  const fields = FIELDS.get(typeOf(value));
  if (!fields) return undefined;
  const isFlux = typeOf(value) === FLUX;
  const spec = valueAt(value, ['spec']);
  const at = (path: string, outer = spec): unknown => valueAt(outer, path.split('.'));
  const texts = (path: string, outer = spec): string[] =>
    [at(path, outer)].flat().filter((one) => typeof one === 'string');
  const application = at('template.spec') ?? spec;
  const sources = ['source', 'sources'].flatMap((field) => at(field, application) ?? []);
  const name = `${String(textAt(value, 'kind'))} ${textAt(value, 'metadata.name') ?? ''}`;

  const written = [...texts('path'), ...sources.flatMap((source) => texts('path', source))];
  const generated = written.some((path) => path.includes('{{')) ? pathsIn(at('generators')) : [];
  const paths = [
    ...written.filter((path) => !path.startsWith('{{')).map((path) => path.replace(/\{\{.*?\}\}/g, '*')),
    ...generated,
    ...texts('chart.spec.chart').filter((chart) => chart.includes('/')),
  ];
  const [namespace] = isFlux ? texts('targetNamespace') : texts('destination.namespace', application);
  const ofArgo = sources.flatMap((source) =>
    texts('helm.valueFiles', source).map((file) =>
      file.startsWith('$') ? file.replace(/^[^/]*/, '') : posix.resolve('/', textAt(source, 'path') ?? '', file),
    ),
  );
  const chart = [name, at('url'), at('chart.spec.chart'), at('chart.spec.sourceRef'), at('chartRef'), sources];
  return {
    name,
    line,
    paths: paths.map(fromTop),
    isRelative: isFlux && textAt(spec, 'sourceRef.kind') === 'ExternalArtifact',
    isRecursive: isFlux || sources.some((source) => at('directory.recurse', source) === true),
    placement:
      namespace && !/\{\{/.test(namespace) && !hasStandIn(namespace) ? { namespace, overrides: isFlux } : undefined,
    valuesFiles: [...ofArgo, ...texts('chart.spec.valuesFiles')].map(fromTop),
    valuesFrom: [at('valuesFrom')].flat().flatMap((one) => textAt(one, 'name') ?? []),
    installsOperator: JSON.stringify(chart).includes('flotilla'),
    settings: Object.fromEntries(fields.map((field) => [field, at(field)])),
  };
}

export const fromTop = (path: string): string => posix.resolve('/', path).slice(1);

/** Of an ApplicationSet's generators: the folders, and those of the files, that it makes Applications for. */
function pathsIn(value: unknown): string[] {
  if (isList(value)) return value.flatMap(pathsIn);
  if (!isRecord(value) || value.exclude === true) return [];
  const own = typeof value.path === 'string' ? [value.path.replace(/\/[^/]*\.(json|ya?ml)$/, '')] : [];
  return [...own, ...Object.values(value).flatMap(pathsIn)];
}
