// What OLM v0 does with a bundle, and then the kubelet with its Deployment.
import { createHash } from 'node:crypto';
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Obj } from '@flotilla/kube-client';
import { Deployment } from '@flotilla/kube-client/kinds';
import * as z from 'zod';
import { expand, variablesOf } from '../../apps/cli/src/container-env.ts';
import { containerOf } from '../../apps/cli/src/settings.ts';
import { bundleOperator } from '../../tools/bundle.ts';
import { OperatorProcess } from '../../tools/local/operator.ts';
import { freePort, kubeconfigText, parseManifests, type AnyObj, type Cluster } from '../harness/index.ts';

const RBAC = 'rbac.authorization.k8s.io';
const SEE_NAMESPACES = { apiGroups: [''], resources: ['namespaces'], verbs: ['get', 'list', 'watch'] };

const Texts = z.record(z.string(), z.string());
const Permissions = z.array(z.object({ serviceAccountName: z.string(), rules: z.array(z.unknown()) })).default([]);
const Container = z.looseObject({ env: z.array(z.looseObject({ name: z.string() })) });
const Template = z.looseObject({
  metadata: z.looseObject({}),
  spec: z.looseObject({ serviceAccountName: z.string(), containers: z.tuple([Container]) }),
});
const Csv = z.object({
  metadata: z.object({ annotations: Texts }),
  spec: z.object({
    installModes: z.array(z.object({ type: z.string(), supported: z.boolean() })),
    install: z.object({
      spec: z.object({
        permissions: Permissions,
        clusterPermissions: Permissions,
        deployments: z.tuple([
          z.object({ name: z.string(), label: Texts, spec: z.looseObject({ template: Template }) }),
        ]),
      }),
    }),
  }),
});

export interface Subscription {
  readonly namespace: string;
  /** The OperatorGroup's. Empty for all. */
  readonly targets: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
}

/** Gives each image a made-up digest of its own. */
export const pin = (image: string): string => `${image}@sha256:${createHash('sha256').update(image).digest('hex')}`;

export function readBundle(folder: string): { csv: AnyObj | undefined; others: AnyObj[] } {
  const objects = globSync(join(folder, 'manifests/*')).flatMap((file) => parseManifests(readFileSync(file, 'utf8')));
  const csv = objects.find(({ kind }) => kind === 'ClusterServiceVersion');
  return { csv, others: objects.filter((one) => one !== csv) };
}

function modeOf({ namespace, targets }: Subscription): string {
  if (targets.length !== 1) return targets.length === 0 ? 'AllNamespaces' : 'MultiNamespace';
  return targets[0] === namespace ? 'OwnNamespace' : 'SingleNamespace';
}

/** Installs the ClusterServiceVersion's part. Returns all that it made, with the Deployment last. */
export async function install(cluster: Cluster, folder: string, subscription: Subscription): Promise<AnyObj[]> {
  const { namespace, targets, env = {} } = subscription;
  const { metadata, spec } = Csv.parse(readBundle(folder).csv);
  if (!spec.installModes.some(({ type, supported }) => supported && type === modeOf(subscription)))
    throw new Error(`The bundle does not support ${modeOf(subscription)}`);
  const { permissions, clusterPermissions, deployments } = spec.install.spec;

  const bound = (suffix: string, place: string | undefined, account: string, rules: unknown[]): object[] => {
    const [kind, name] = [place === undefined ? 'ClusterRole' : 'Role', `${account}-${namespace}-${suffix}`];
    const head = { apiVersion: `${RBAC}/v1`, metadata: { name, namespace: place } };
    const subjects = [{ kind: 'ServiceAccount', name: account, namespace }];
    return [
      { ...head, kind, rules },
      { ...head, kind: `${kind}Binding`, roleRef: { apiGroup: RBAC, kind, name }, subjects },
    ];
  };
  const roles = [
    ...permissions.flatMap(({ serviceAccountName: account, rules }) => [
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: account } },
      ...[...new Set([namespace, ...targets])].flatMap((place) => bound('role', place, account, rules)),
      ...(targets.length === 0 ? bound('lifted', undefined, account, [...rules, SEE_NAMESPACES]) : []),
    ]),
    ...clusterPermissions.flatMap((one) => bound('cluster', undefined, one.serviceAccountName, one.rules)),
  ];

  const [{ name, label: labels, spec: wanted }] = deployments;
  const { template } = wanted;
  const [container] = template.spec.containers;
  // A variable that the container has keeps its place.
  const variables = [...container.env, ...Object.entries(env).map(([name, value]) => ({ name, value }))];
  container.env = [...new Map(variables.map((one) => [one.name, one])).values()];
  template.metadata.annotations = { ...metadata.annotations, 'olm.targetNamespaces': targets.join() };
  const deployment = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name, labels }, spec: wanted };
  return cluster.in(namespace).apply([...roles, deployment], 'olm');
}

const programs = new Map<string, Promise<string>>();

/** The Deployment's container as a local process, which is not started yet. Only its ports differ. */
export async function processOf(cluster: Cluster, operator: string, object: Obj): Promise<OperatorProcess> {
  if (!Deployment.is(object)) throw new Error('Not a Deployment');
  const [{ namespace = '' }, account] = [object.metadata, object.spec?.template.spec?.serviceAccountName ?? 'default'];
  const container = containerOf(object);
  const variables = variablesOf(object, container, () => undefined);
  const [metricsPort, probePort] = [await freePort(), await freePort()];
  const main = programs.get(operator) ?? bundleOperator(operator);
  programs.set(operator, main);
  return new OperatorProcess({
    main: await main,
    args: [
      ...(container.args ?? []).map((arg) => expand(arg, variables).text),
      `--metrics-bind-address=127.0.0.1:${metricsPort}`,
      `--health-probe-bind-address=127.0.0.1:${probePort}`,
    ],
    env: {
      ...cluster.env,
      ...Object.fromEntries((container.env ?? []).map(({ name }) => [name, variables(name)?.text])),
    },
    kubeconfig: cluster.writeFile(
      'kubeconfig',
      kubeconfigText(await cluster.credentialsOf(account, namespace), namespace),
    ),
    user: `system:serviceaccount:${namespace}:${account}`,
    metricsPort,
    probePort,
    log: cluster.writeFile(`${operator}.log`, ''),
    auditLog: cluster.controlPlane.auditLog,
  });
}
