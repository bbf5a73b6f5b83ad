// An operator's bundle, from its definition and its chart.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { groupOf, type PolicyRule } from '@flotilla/kube-client';
import { MIN_KUBERNETES } from '@flotilla/manifests/generate';
import type { Operator } from '@flotilla/runtime';
import { chartOf } from '../generate/charts.ts';
import { rightsOf, rulesIn } from '../generate/rights.ts';
import { parseManifests } from '../local/objects.ts';
import { root, version } from '../workspace.ts';
import { csvOf, INSTALL_MODES, type Bundle, type Csv } from './bundle.ts';
import { renderChart } from './chart.ts';
import type { Offer } from './offers.ts';
import { settingsOf } from './settings.ts';

const SETTINGS_WAIT_MS = 30_000;

/** To find a cluster-wide Helm release. In a Role, as OLM makes for chosen namespaces, it grants nothing. */
const HELM_RELEASES: PolicyRule = {
  apiGroups: ['rbac.authorization.k8s.io'],
  resources: ['clusterrolebindings'],
  verbs: ['list', 'watch'],
};

export const ownsCrds = ({ original }: Operator): boolean => original?.keepsCrds !== true;

/** `image` is the operator's own, and is not pinned yet. */
export async function operatorBundle(
  operator: Operator,
  { displayName, categories, about, switchedOn = [], example }: Offer,
  image: string,
  pin: (image: string) => string,
): Promise<Bundle> {
  const packageName = `flotilla-${operator.name}`;
  // A Helm release named `flotilla` has the package's name. OLM would overwrite its objects, and Helm delete OLM's.
  const name = `${packageName}-olm`;
  const release = version(operator.name);
  const values = {
    ...Object.fromEntries(switchedOn.map((value) => [value, true])),
    crds: { enabled: ownsCrds(operator) },
    strategy: { type: 'Recreate' },
  };
  const { deployment, others } = await renderChart(operator.name, name, release, values);

  const chart = chartOf(operator);
  const { template } = deployment.spec;
  const fixed = switchedOn.flatMap((value) => chart.rightsDependOn?.[value]?.flag ?? []);
  const { images, ...settings } = settingsOf(operator, template.spec.containers[0], fixed, pin);
  const container = { ...template.spec.containers[0], image: pin(image), ...settings };
  const pod = { ...template.spec, initContainers: [awaitSettings(container)], containers: [container] };
  const spec = { ...deployment.spec, template: { ...template, spec: pod } };
  const relatedImages = [{ name: 'operator', image: container.image }, ...images];

  const rights = rightsOf(operator, chart);
  const granted = (scopes: Parameters<typeof rulesIn>[1], ...more: PolicyRule[]): object[] => [
    { serviceAccountName: name, rules: [...rulesIn(rights, scopes, switchedOn), ...more] },
  ];
  const permissions = rights.needsCluster
    ? { permissions: granted(['operator']), clusterPermissions: granted(['cluster', 'watched'], HELM_RELEASES) }
    : { permissions: granted(['operator', 'watched'], HELM_RELEASES) };

  const examples = example ? readFileSync(join(root, 'apps', operator.name, 'examples', example), 'utf8') : [];
  const annotations = {
    'alm-examples': JSON.stringify(parseManifests(examples)),
    capabilities: 'Seamless Upgrades',
    categories,
    containerImage: container.image,
    description: operator.description,
    'olm.skipRange': `<${release}`,
    ...features(relatedImages.every((one) => one.image.includes('@sha256:'))),
  };
  const csv = csvOf(packageName, annotations, {
    version: release,
    displayName,
    description: `${operator.description.replace(/\.?$/, '.')}\n\n${about}`,
    minKubeVersion: `${operator.minKubernetes ?? MIN_KUBERNETES}.0`,
    installModes: INSTALL_MODES.map((type) => ({ type, supported: !rights.needsCluster || type === 'AllNamespaces' })),
    ...apisOf(operator),
    relatedImages,
    install: {
      strategy: 'deployment',
      spec: { ...permissions, deployments: [{ name, label: deployment.metadata.labels, spec }] },
    },
  });
  return { packageName, csv, others };
}

/**
 * OLM v0 first writes the Deployment without the Subscription's settings, and adds them seconds later. That first pod
 * would restart workloads outside their window, so it waits, and `Recreate` ends it. Nothing tells when OLM is done.
 */
function awaitSettings({ image, resources, securityContext }: Readonly<Record<string, unknown>>): object {
  const command = ['node', '--eval', `setTimeout(() => {}, ${SETTINGS_WAIT_MS})`];
  return { name: 'await-settings', image, command, resources, securityContext };
}

/** A CRD of someone else's is awaited as a native API. As a required one it would be a dependency, which OLM v1 refuses. */
function apisOf(operator: Operator): Pick<Csv['spec'], 'customresourcedefinitions' | 'nativeAPIs'> {
  const kinds = operator.apis.map(({ apiVersion, kind, plural, definition: { description } }) => {
    const [group, version] = [groupOf(apiVersion), apiVersion.slice(apiVersion.indexOf('/') + 1)];
    return {
      native: { group, version, kind },
      owned: { name: `${plural}.${group}`, version, kind, displayName: kind, description },
    };
  });
  return ownsCrds(operator)
    ? { customresourcedefinitions: { owned: kinds.map(({ owned }) => owned) } }
    : { customresourcedefinitions: {}, nativeAPIs: kinds.map(({ native }) => native) };
}

/** A mirror serves images only by digest, so only a pinned bundle works `disconnected`. */
function features(disconnected: boolean): Record<string, string> {
  const lacking = ['fips-compliant', 'tls-profiles', 'token-auth-aws', 'token-auth-azure', 'token-auth-gcp'];
  const all = { disconnected, 'proxy-aware': true, ...Object.fromEntries(lacking.map((feature) => [feature, false])) };
  return Object.fromEntries(
    Object.entries(all).map(([feature, has]) => [`features.operators.openshift.io/${feature}`, String(has)]),
  );
}
