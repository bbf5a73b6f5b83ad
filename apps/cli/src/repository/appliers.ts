// The objects with which Flux and Argo CD apply a folder. They can patch it, move it or stop applying it.
import { posix } from 'node:path';
import { hash, valueAt } from '@flotilla/json';
import { textAt, typeOf } from './wrappers.ts';

/** By group and kind, the fields of the spec that bear on what is applied. */
const FIELDS = new Map([
  [
    'kustomize.toolkit.fluxcd.io Kustomization',
    // prettier-ignore
    ['path', 'sourceRef', 'kubeConfig', 'targetNamespace', 'namePrefix', 'nameSuffix', 'patches', 'images', 'components', 'postBuild'],
  ],
  [
    'helm.toolkit.fluxcd.io HelmRelease',
    ['chart', 'chartRef', 'targetNamespace', 'values', 'valuesFrom', 'postRenderers'],
  ],
  ['argoproj.io Application', ['source', 'sources', 'destination']],
  ['argoproj.io ApplicationSet', ['generators', 'template']],
]);

export const APPLIER_KINDS = Array.from(FIELDS.keys(), (type) => type.replace(/.* /, ''));

export interface Applier {
  readonly name: string;
  readonly line: number;
  /** The folders that it applies, from the top of the repository, as far as they are named. */
  readonly folders: readonly string[];
  /** Whether it seems to install one of our charts. */
  readonly installsOperator: boolean;
  readonly digest: string;
}

export function applierOf(value: unknown, line: number): Applier | undefined {
  const fields = FIELDS.get(typeOf(value));
  if (!fields) return undefined;
  const spec = valueAt(value, ['spec']);
  const application = valueAt(spec, ['template', 'spec']) ?? spec;
  const sources = ['source', 'sources'].flatMap((field) => valueAt(application, [field]) ?? []);
  const chart = textAt(spec, 'chart.spec.chart');
  const paths = [spec, ...sources].map((one) => textAt(one, 'path'));
  const name = `${String(textAt(value, 'kind'))} ${textAt(value, 'metadata.name') ?? ''}`;
  const charts = [name, chart, valueAt(spec, ['chart', 'spec', 'sourceRef']), valueAt(spec, ['chartRef']), sources];
  return {
    name,
    line,
    folders: [...paths, chart].filter((path) => path !== undefined).map(folderOf),
    installsOperator: JSON.stringify(charts).includes('flotilla'),
    digest: hash([name, fields.map((field) => valueAt(spec, [field]) ?? null)]),
  };
}

/** Of a path with a generator's `{{…}}` in it, the part before that. */
const folderOf = (path: string): string => posix.join('/', path.replace(/[^/]*\{\{.*/s, ''), '/').slice(1, -1);
