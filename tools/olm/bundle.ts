// OLM's `registry+v1` format.
import { UserError } from '../workspace.ts';

export const CHANNEL = 'stable';
export const INSTALL_MODES = ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces'] as const;
/** OLM makes a label's value of a ClusterServiceVersion's name. */
const MAX_NAME = 63;

const ICON =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 64 64"><rect width="64" height="64" rx="12" fill="#16406b"/>' +
  '<path d="M30 10v30H12zM34 18v22h16zM10 44h44l-8 10H18z" fill="#fff"/></svg>';

export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string };
}

export interface RelatedImage {
  readonly name: string;
  readonly image: string;
}

interface OwnedCrd {
  readonly name: string;
  readonly version: string;
  readonly kind: string;
  readonly displayName: string;
  readonly description: string;
}

interface CsvFields {
  readonly version: string;
  readonly displayName: string;
  readonly description: string;
  readonly minKubeVersion?: string;
  readonly installModes: readonly { readonly type: string; readonly supported: boolean }[];
  readonly customresourcedefinitions: { readonly owned?: readonly OwnedCrd[] };
  readonly nativeAPIs?: readonly { readonly group: string; readonly version: string; readonly kind: string }[];
  readonly relatedImages?: readonly RelatedImage[];
  readonly install: { readonly strategy: 'deployment'; readonly spec: object };
}

export interface Csv extends Manifest {
  readonly metadata: { readonly name: string; readonly annotations: Readonly<Record<string, string>> };
  readonly spec: CsvFields & {
    readonly provider: { readonly name: string };
    readonly maintainers: readonly { readonly name: string }[];
    readonly icon: readonly [{ readonly base64data: string; readonly mediatype: string }];
  };
}

export interface Bundle {
  readonly packageName: string;
  readonly csv: Csv;
  /** CRDs and extras. */
  readonly others: readonly Manifest[];
}

export function csvOf(prefix: string, annotations: Csv['metadata']['annotations'], fields: CsvFields): Csv {
  const name = `${prefix}.v${fields.version.toLowerCase().replace('+', '-')}`;
  if (name.length > MAX_NAME)
    throw new UserError(`The version is too long for OLM: ${name} has over ${MAX_NAME} characters.`);
  return {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: { name, annotations },
    spec: {
      provider: { name: 'Flotilla' },
      maintainers: [{ name: 'The Flotilla maintainers' }],
      icon: [{ base64data: btoa(ICON), mediatype: 'image/svg+xml' }],
      ...fields,
    },
  };
}

/** Text for a Dockerfile, and objects for YAML. */
export type Files = Readonly<Record<string, string | readonly object[]>>;

export function bundleFiles({ packageName, csv, others }: Bundle): Files {
  const facts = {
    'mediatype.v1': 'registry+v1',
    'manifests.v1': 'manifests/',
    'metadata.v1': 'metadata/',
    'package.v1': packageName,
    'channels.v1': CHANNEL,
    'channel.default.v1': CHANNEL,
  };
  const labels = Object.entries(facts).map(
    ([key, value]) => [`operators.operatorframework.io.bundle.${key}`, value] as const,
  );
  const manifests = others.map(
    (one) => [`manifests/${one.metadata.name}.${one.kind.toLowerCase()}.yaml`, [one]] as const,
  );
  return {
    [`manifests/${packageName}.clusterserviceversion.yaml`]: [csv],
    ...Object.fromEntries(manifests),
    'metadata/annotations.yaml': [{ annotations: Object.fromEntries(labels) }],
    Dockerfile: [
      'FROM scratch',
      ...labels.map(([key, value]) => `LABEL ${key}=${value}`),
      'COPY manifests /manifests/',
      'COPY metadata /metadata/',
    ].join('\n'),
  };
}
