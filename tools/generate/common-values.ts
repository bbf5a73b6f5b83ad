// The values that every operator's chart has. charts/common turns them into objects.
import { schemas } from '@flotilla/manifests';
import * as z from 'zod';
import { digest } from './images.ts';
import { monitoringValues } from './monitoring-values.ts';
import { anyObject, flag, group, list, object, optionalLabel, stringMap, text, type Values } from './values.ts';

interface Traits {
  readonly egressPorts?: readonly number[];
  /** Why the operator cannot work on rights in namespaces alone. */
  readonly needsCluster?: string;
}

const secretName = z.union([z.string().min(1), z.strictObject({ name: z.string().min(1) })]);
const countOrPercent = z.union([z.int().min(0), z.string().regex(/^[0-9]+%$/)]);

/** Only the form. The operator checks the days and the time zone as it starts. */
const WINDOW = /^\s*([Mm]anual|MANUAL|[A-Za-z][A-Za-z, -]*\s\d\d?:\d\d\s*-\s*\d\d?:\d\d\s+\S+)?\s*$/;

const children = {
  labels: stringMap('Added to every child and to its pods, never to a selector. A change restarts those pods.'),
  annotations: stringMap('Added to every child and to its pods. A change restarts those pods.'),
  imagePullSecrets: list(secretName, "Pull Secrets for the workloads' pods. Each must exist in the pod's namespace."),
};

export const globalValues: Values = {
  operatorRegistry: text('', "The registry that holds the operators' images, such as `registry.example.com/team`."),
  imageRegistry: text('', "A mirror that holds every image: the workloads' and, unless set otherwise, the operators'."),
  imagePullSecrets: list(secretName, "Pull Secrets for the operators' pods."),
  commonLabels: stringMap('Added to every object of the chart.'),
  commonAnnotations: stringMap('Added to every object of the chart.'),
  priorityClassName: text('', "The priority class of the operators' pods."),
  clusterDomain: schemas.clusterDomain,
  crds: group("The operators' CustomResourceDefinitions.", {
    enabled: flag(true, 'False leaves out the CRDs of every operator.'),
    only: flag(false, 'Install the CRDs and their additions to the built-in roles, and no operator.'),
  }),
  children: group('Settings for the objects that the operators create.', children),
  monitoring: group('Prometheus and Grafana.', monitoringValues('global')),
};

function behaviour(operator: string): Values {
  return {
    image: group("The operator's image. None is published: build it with `npm run images`, and name your registry.", {
      registry: text('', 'Empty: `global.operatorRegistry`, then `global.imageRegistry`, then `registry.invalid`.'),
      repository: text(`flotilla-${operator}`, 'The path in the registry, or a whole name that starts with a host.'),
      tag: text('', "Empty: the chart's `appVersion`."),
      digest: digest.default('').describe('`sha256:...`, to pin the image.'),
      pullPolicy: z.enum(['IfNotPresent', 'Always', 'Never']).default('IfNotPresent').describe('When to pull.'),
    }),
    imagePullSecrets: list(secretName, "Pull Secrets for the operator's pods, beside the global ones."),
    watchNamespaces: list(
      schemas.dnsLabel,
      'Watch only these namespaces, and hold rights only there. They must exist.',
    ),
    watchLabelSelector: text('', 'Reconcile only the resources that match this label selector.'),
    warnOfOtherReleases: flag(
      true,
      "Warn in Helm's notes and in the log if another release serves the same resources. Both list RoleBindings for that.",
    ),
    concurrent: z
      .int()
      .min(1)
      .max(256)
      .optional()
      .meta({ examples: [16] })
      .describe('How many resources are reconciled at once.'),
    logLevel: z
      .enum(['trace', 'debug', 'info', 'warn', 'error'])
      .default('info')
      .describe('The least severe level to log.'),
    stagedRestarts: group('When a new version, default image or flag changes the pods of many resources.', {
      enabled: flag(true, 'Restart a few at a time, and stop if one does not become healthy. False: all at once.'),
      first: z.int().min(1).default(1).describe('How many restart first. The others wait until those are healthy.'),
      atOnce: z.int().min(1).default(5).describe('How many restart at once after that.'),
      soakSeconds: z
        .int()
        .min(0)
        .default(60)
        .describe('How long a restarted workload must stay healthy before the next ones restart.'),
    }),
    restartWindow: z
      .string()
      .regex(WINDOW)
      .default('')
      .describe(
        'When restarts that no edit asked for may begin, unless a resource has the annotation `flotilla.io/restart-window`: such as `Sat,Sun 02:00-04:00 Europe/Berlin`, or `manual`. Empty: at any time.',
      ),
    leaderElection: group('One replica works, and the others stand by.', {
      enabled: flag(true, 'Needed with more than one replica.'),
      id: text(`flotilla-${operator}`, "The Lease's name. Two releases in one namespace each need their own."),
    }),
    children: group('Settings for the objects that the operator creates, beside `global.children`.', children),
  };
}

const pods: Values = {
  replicaCount: z.int().min(0).default(1).describe('More than one gives a faster failover, not more throughput.'),
  resources: object('Requests and limits. The JavaScript heap may take three quarters of the memory limit.', {
    requests: { cpu: '10m', memory: '96Mi' },
    limits: { memory: '256Mi' },
  }),
  strategy: object("The Deployment's strategy. Empty: `RollingUpdate`, or `Recreate` without leader election."),
  podDisruptionBudget: group('Created when there is more than one replica.', {
    enabled: flag(true, 'Create it.'),
    maxUnavailable: countOrPercent.default(1).describe('How many pods may be evicted at once.'),
  }),
  podLabels: stringMap("Added to the operator's pods."),
  podAnnotations: stringMap("Added to the operator's pods."),
  nodeSelector: z
    .record(z.string(), z.string())
    .default({ 'kubernetes.io/os': 'linux' })
    .describe('Where the pods may run.'),
  affinity: object("The pods' affinity."),
  tolerations: list(anyObject, "The pods' tolerations."),
  topologySpreadConstraints: list(anyObject, 'One without a `labelSelector` gets that of its Deployment.'),
  priorityClassName: text('', 'Empty: `global.priorityClassName`.'),
  podSecurityContext: object('Meets the `restricted` level. It sets no uid, since OpenShift assigns one.', {
    runAsNonRoot: true,
    seccompProfile: { type: 'RuntimeDefault' },
  }),
  containerSecurityContext: object('Meets the `restricted` level.', {
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    capabilities: { drop: ['ALL'] },
  }),
  livenessProbe: object('Timing of the probe of `/healthz`.', {
    periodSeconds: 20,
    timeoutSeconds: 5,
    failureThreshold: 6,
  }),
  readinessProbe: object('Timing of the probe of `/readyz`.', { periodSeconds: 5, timeoutSeconds: 5 }),
};

function access({ egressPorts = [], needsCluster }: Traits): Values {
  const tcp = [53, 443, 5353, 6443, 8443, ...egressPorts].map((port) => ({ port, protocol: 'TCP' }));
  const dns = [53, 5353].map((port) => ({ port, protocol: 'UDP' }));
  return {
    crds: group('The CustomResourceDefinitions. `helm upgrade` updates them.', {
      enabled: flag(true, 'Install them.'),
      only: flag(false, 'Install them and their additions to the built-in roles, and not the operator.'),
      keep: flag(true, 'Keep them at uninstall. Deleting a CRD deletes its resources, and so their workloads.'),
    }),
    serviceAccount: group("The operator's identity.", {
      create: flag(true, 'Create it.'),
      name: text('', 'Empty: the full name of the release. Required if `create` is false.'),
      annotations: stringMap('Added to it.'),
    }),
    rbac: group('Roles and bindings.', {
      create: flag(true, 'Give the operator its rights.'),
      aggregateClusterRoles: z
        .boolean()
        .optional()
        .describe(
          'Add the custom resources to the built-in `view`, `edit` and `admin` roles. Unset: if the CRDs are installed.',
        ),
      allowTeamInstalls: flag(
        false,
        needsCluster
          ? 'Cannot be used: see `rbac.namespaced`.'
          : "With the CRDs: add the operator's rights to the built-in `admin` role, so that a namespace's admin can install it.",
      ),
      namespaced: flag(
        false,
        needsCluster
          ? `Cannot be used. ${needsCluster}`
          : 'Create no cluster-scoped object, so no CRD either. The operator serves `watchNamespaces`, or else its own namespace.',
      ),
    }),
    networkPolicy: group("A NetworkPolicy for the operator's pods.", {
      enabled: flag(false, 'Create it.'),
      metricsFrom: list(anyObject, 'The peers that may scrape the metrics. Empty: any.'),
      egress: z
        .array(anyObject)
        .default([{ ports: [...dns, ...tcp] }])
        .describe('Egress rules. By default, the usual ports of DNS and of the servers that the operator calls.'),
    }),
  };
}

const extension: Values = {
  nameOverride: optionalLabel.default('').describe("Replaces the chart's name in names and labels."),
  fullnameOverride: optionalLabel.default('').describe("Replaces the name of the release's objects."),
  namespaceOverride: optionalLabel.default('').describe("Runs the operator in a namespace other than the release's."),
  commonLabels: stringMap('Added to every object of the chart, beside the global ones.'),
  commonAnnotations: stringMap('Added to every object of the chart, beside the global ones.'),
  extraArgs: list(z.string(), 'More flags for the operator.'),
  extraEnv: list(anyObject, 'More environment variables. One with the name of a built-in variable replaces it.'),
  volumes: list(anyObject, 'More volumes for the pods.'),
  volumeMounts: list(anyObject, 'More mounts for the container.'),
  extraObjects: list(z.union([anyObject, z.string()]), 'More objects to install. Each is rendered as a template.'),
};

export function commonValues(operator: string, traits: Traits): Values {
  return {
    ...behaviour(operator),
    ...pods,
    ...access(traits),
    monitoring: group(
      'Prometheus and Grafana. What is not set here comes from `global.monitoring`.',
      monitoringValues('chart'),
    ),
    ...extension,
    // Loose, since a parent chart passes down all of its own.
    global: z.looseObject(globalValues).prefault({}).describe('Settings that an umbrella chart shares.'),
    enabled: z.boolean().optional().describe('Read by an umbrella chart: install this operator.'),
    common: anyObject.optional().describe('Filled by Helm for the library chart. Leave it unset.'),
  };
}
