// A file-based catalog. It holds only the newest bundle of each package, which replaces every earlier one.
import { CHANNEL, type Bundle, type Files } from './bundle.ts';

export const OPM_IMAGE = 'quay.io/operator-framework/opm:v1.73.0';

export interface Entry extends Bundle {
  /** Where the bundle is pushed. */
  readonly image: string;
}

export function catalogFiles(entries: readonly Entry[], opmImage: string): Files {
  const serve = '"serve", "/configs", "--cache-dir=/tmp/cache"';
  return {
    ...Object.fromEntries(entries.map((entry) => [`configs/${entry.packageName}/catalog.yaml`, blobsOf(entry)])),
    Dockerfile: [
      `FROM ${opmImage}`,
      'LABEL operators.operatorframework.io.index.configs.v1=/configs',
      'COPY configs /configs',
      `RUN ["/bin/opm", ${serve}, "--cache-only"]`,
      'ENTRYPOINT ["/bin/opm"]',
      `CMD [${serve}]`,
    ].join('\n'),
  };
}

function blobsOf({ packageName, image, csv: { metadata, spec } }: Entry): object[] {
  const { name, annotations } = metadata;
  const { version, description, displayName, installModes, maintainers, minKubeVersion, nativeAPIs, provider } = spec;
  const kinds = (spec.customresourcedefinitions.owned ?? []).map((crd) => ({
    type: 'olm.gvk',
    value: { group: crd.name.replace(/^[^.]+\./, ''), kind: crd.kind, version: crd.version },
  }));
  // Consoles show a package by this, without pulling its bundle.
  const shown = {
    ...{ annotations, description, displayName, installModes, maintainers, minKubeVersion, nativeAPIs, provider },
    apiServiceDefinitions: {},
    crdDescriptions: spec.customresourcedefinitions,
  };
  const entries = [{ name, skipRange: annotations['olm.skipRange'] }];
  return [
    { schema: 'olm.package', name: packageName, defaultChannel: CHANNEL, description, icon: spec.icon[0] },
    { schema: 'olm.channel', package: packageName, name: CHANNEL, entries },
    {
      schema: 'olm.bundle',
      package: packageName,
      name,
      image,
      properties: [
        ...kinds,
        { type: 'olm.package', value: { packageName, version } },
        { type: 'olm.csv.metadata', value: shown },
      ],
      relatedImages: [{ name: '', image }, ...(spec.relatedImages ?? [])],
    },
  ];
}
