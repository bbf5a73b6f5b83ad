// What OLM asks of bundles and catalogs, on the files that packaging writes.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkFlags, flagName, readFlags, runFlags } from '@flotilla/runtime/internal';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { expand, variablesOf } from '../../apps/cli/src/container-env.ts';
import { loadOperator, OPERATORS } from '../../tools/generate/project.ts';
import { packBundles } from '../../tools/olm/index.ts';
import { containers, ofKind, render } from '../charts/helm.ts';
import { scratchFolder } from '../harness/index.ts';
import { pin, readBundle } from './installer.ts';

const registry = 'registry.example/team';
const DISCONNECTED = 'features.operators.openshift.io/disconnected';

const output = scratchFolder();
const folders = await packBundles(OPERATORS, output, { registry, pin });
const read = (path) => readFileSync(join(output, path), 'utf8');
const blobsIn = (catalog, name) =>
  parseAllDocuments(read(`${catalog}/configs/${name}/catalog.yaml`)).map((one) => one.toJS());
const supported = ({ spec }) => spec.installModes.filter((mode) => mode.supported).map(({ type }) => type);

test('three operators have a bundle, and the placeholder has a catalog of its own', () => {
  expect(folders).toEqual([
    'bundles/flotilla-interconnect',
    'bundles/flotilla-openstack-keypair',
    'bundles/flotilla-console-plugin',
    'stf/bundle',
    'catalog',
    'stf/catalog',
  ]);
  expect(existsSync(join(output, 'catalog/configs/amq7-interconnect-operator'))).toBe(false);
  const { csv, others } = readBundle(join(output, 'stf/bundle'));
  expect([others, csv.spec.install.spec, csv.spec.customresourcedefinitions]).toEqual([[], { deployments: [] }, {}]);
});

test.each([
  ['bundles/flotilla-interconnect', 'catalog', 'flotilla-interconnect', ['Interconnect']],
  ['bundles/flotilla-openstack-keypair', 'catalog', 'flotilla-openstack-keypair', ['KeyPair']],
  ['bundles/flotilla-console-plugin', 'catalog', 'flotilla-console-plugin', []],
  ['stf/bundle', 'stf/catalog', 'amq7-interconnect-operator', []],
])('%s agrees with its labels and its entry in %s', (folder, catalog, packageName, kinds) => {
  const { csv, others } = readBundle(join(output, folder));
  const { annotations } = parse(read(`${folder}/metadata/annotations.yaml`));
  const labels = Array.from(read(`${folder}/Dockerfile`).matchAll(/^LABEL (.+)=(.+)$/gm), (found) => found.slice(1));
  expect(Object.fromEntries(labels)).toEqual(annotations);
  expect(annotations['operators.operatorframework.io.bundle.package.v1']).toBe(packageName);

  const [pack, channel, bundle] = blobsIn(catalog, packageName);
  expect(channel).toMatchObject({ name: pack.defaultChannel, entries: [{ name: csv.metadata.name }] });
  expect(bundle).toMatchObject({ name: csv.metadata.name, image: pin(read(`${folder}/image.txt`).trim()) });
  expect(bundle.relatedImages).toEqual([{ name: '', image: bundle.image }, ...(csv.spec.relatedImages ?? [])]);
  const values = (type) => bundle.properties.filter((one) => one.type === type).map(({ value }) => value);
  expect(values('olm.package')).toEqual([{ packageName, version: csv.spec.version }]);
  expect(values('olm.gvk').map(({ kind }) => kind)).toEqual(kinds);
  expect(ofKind(others, 'CustomResourceDefinition').map(({ spec }) => spec.names.kind)).toEqual(kinds);
  expect(JSON.parse(csv.metadata.annotations['alm-examples']).map(({ kind }) => kind)).toEqual(kinds);
  // OLM v1 refuses a dependency, and a bundle without this mode.
  expect(csv.spec.customresourcedefinitions.required).toBeUndefined();
  expect(supported(csv)).toContain('AllNamespaces');
});

describe.for([
  ['interconnect', 4, {}],
  ['openstack-keypair', 4, {}],
  ['console-plugin', 1, { besideNetObserv: true, crds: { enabled: false } }],
])('%s', async ([name, modes, values]) => {
  const [operator, chart] = await Promise.all([loadOperator(name), render(name, values, { release: 'flotilla' })]);
  const { csv, others } = readBundle(join(output, `bundles/flotilla-${name}`));
  const [{ spec, name: deploymentName }] = csv.spec.install.spec.deployments;
  const [container] = spec.template.spec.containers;
  const variables = variablesOf({ metadata: { namespace: 'operators' }, spec }, container, () => undefined);
  const flagsFrom = (args) => {
    const given = readFlags([operator.flags, runFlags], args, {});
    return { ...checkFlags(operator.flags, given), ...checkFlags(runFlags, given) };
  };
  const args = container.args.map((arg) => expand(arg, variables).text);

  test("has its modes, the chart's CRDs, and no object that OLM or a Helm release makes", () => {
    expect(supported(csv)).toHaveLength(modes);
    const crds = (objects) =>
      ofKind(objects, 'CustomResourceDefinition').map((crd) => [crd.metadata.annotations, crd.spec]);
    expect(crds(others)).toEqual(crds(chart));
    const extras = others.filter(({ kind }) => kind !== 'CustomResourceDefinition');
    expect(extras.filter(({ kind }) => kind !== 'ClusterRole')).toEqual([]);
    const names = [deploymentName, spec.template.spec.serviceAccountName, ...extras.map((one) => one.metadata.name)];
    expect(chart.filter(({ metadata }) => names.includes(metadata.name))).toEqual([]);
    expect(JSON.stringify(csv)).not.toMatch(/FLOTILLA_SERVES|helm\.sh/);
  });

  test("its variables' defaults give the chart's settings", () => {
    const unpinned = args.map((arg) => arg.replace(/@sha256:\w+/g, ''));
    expect(flagsFrom(unpinned)).toEqual(flagsFrom(containers(chart)[0].args));
  });

  test('a pod that OLM starts without the settings is ended before its operator starts', () => {
    expect(spec.strategy).toEqual({ type: 'Recreate' });
    const { image, securityContext } = container;
    expect(spec.template.spec.initContainers).toMatchObject([{ image, securityContext }]);
  });

  test('each flag has a variable, unless the pod or its rights depend on it', () => {
    const fixed = Object.keys({ ...runFlags.shape, ...operator.flags.shape })
      .map(flagName)
      .filter((flag) => !container.args.some((arg) => arg.startsWith(`${flag}=$(`)));
    const always = [
      '--kubeconfig',
      '--context',
      '--metrics-bind-address',
      '--health-probe-bind-address',
      '--leader-elect',
    ];
    expect(fixed).toEqual([...always, ...(values.besideNetObserv ? ['--beside-netobserv'] : [])]);
  });

  test('relatedImages and the RELATED_IMAGE variables have each image of its flags, by digest', () => {
    const passed = args.join(' ').match(/[\w.-]+\.\w+\/[^\s;]+/g) ?? [];
    const related = container.env.filter((one) => one.name.startsWith('RELATED_IMAGE_')).map(({ value }) => value);
    expect(related).toEqual(passed.toSorted((a, b) => related.indexOf(a) - related.indexOf(b)));
    const images = csv.spec.relatedImages.map(({ image }) => image);
    expect(images).toEqual([container.image, ...related]);
    expect(images).toEqual(images.map((image) => pin(image.replace(/@.*/, ''))));
    expect(csv.metadata.annotations[DISCONNECTED]).toBe('true');
  });
});

test('one operator gets no catalog, loses what an earlier run left, and needs every digest to be disconnected', async () => {
  vi.stubEnv('FLOTILLA_VERSION', '1.2.3-RC.1+b7');
  onTestFinished(() => vi.unstubAllEnvs());
  const [folder, bundle] = [scratchFolder(), 'bundles/flotilla-interconnect'];
  const options = { registry: '', pin: (image) => (image.includes('skupper') ? image : pin(image)) };
  await packBundles(['interconnect'], folder, options);
  writeFileSync(join(folder, bundle, 'manifests/old.yaml'), '');
  expect(await packBundles(['interconnect', 'ocm-agent'], folder, options)).toEqual([bundle]);
  expect(existsSync(join(folder, bundle, 'manifests/old.yaml'))).toBe(false);
  expect(readBundle(join(folder, bundle)).csv.metadata).toMatchObject({
    name: 'flotilla-interconnect.v1.2.3-rc.1-b7',
    annotations: {
      [DISCONNECTED]: 'false',
      containerImage: pin('registry.invalid/flotilla-interconnect:1.2.3-RC.1_b7'),
    },
  });
});
