// Changes to the default values, for the test of `helm upgrade`. Values that depend on each other share an entry.
const DIGEST = `sha256:${'a'.repeat(64)}`;

export const NAMESPACES = ['operators', 'elsewhere', 'one', 'two', 'openshift-ocm-agent-operator'];

/** One list of alternatives for each independent choice. */
export function choicesFor(operator: string): object[][] {
  const forTeams = ['interconnect', 'openstack-keypair'].includes(operator);
  const monitor = { enabled: true, interval: '15s', scrapeTimeout: '5s', labels: { release: 'a' } };
  const rule = { enabled: true, labels: { release: 'a' }, alertLabels: { team: 'a' }, runbookUrl: 'https://docs.test' };
  const each = (values: object): object[][] => Object.entries(values).map((entry) => [Object.fromEntries([entry])]);
  return [
    [
      { leaderElection: { enabled: false } },
      { strategy: { type: 'Recreate' }, leaderElection: { id: `lease-${operator}` } },
      { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } }, replicaCount: 2 },
      { replicaCount: 3, podDisruptionBudget: { maxUnavailable: '50%' } },
      { replicaCount: 2, podDisruptionBudget: { enabled: false } },
      { replicaCount: 0 },
    ],
    [
      { nameOverride: `other-${operator}` },
      { fullnameOverride: `fixed-${operator}` },
      { fullnameOverride: `fixed-${operator}`, nameOverride: `other-${operator}` },
    ],
    [
      { rbac: { aggregateClusterRoles: false }, crds: { enabled: false } },
      { rbac: { create: false }, crds: { keep: false } },
      { crds: { only: true } },
      ...(forTeams ? [{ rbac: { allowTeamInstalls: true } }, { rbac: { namespaced: true } }] : []),
    ],
    [
      { serviceAccount: { create: false, name: 'default' } },
      { serviceAccount: { name: `account-${operator}`, annotations: { a: 'b' } } },
    ],
    [
      { monitoring: { serviceMonitor: monitor, prometheusRule: { ...rule, disabledAlerts: ['FlotillaWatchStale'] } } },
      { monitoring: { scrapeAnnotations: false, grafanaDashboard: { enabled: true, namespace: 'one', labels: { a: 'b' } } } },
    ],
    [
      { networkPolicy: { enabled: true, metricsFrom: [{ podSelector: { matchLabels: { a: 'b' } } }] } },
      { networkPolicy: { enabled: true, egress: [] } },
    ],
    [
      { volumes: [{ name: 'v', emptyDir: {} }], volumeMounts: [{ name: 'v', mountPath: '/v' }] },
      { volumes: [{ name: 'v', configMap: { name: 'v' } }] },
    ],
    [
      { extraEnv: [{ name: 'POD_NAMESPACE', value: 'operators' }] },
      { extraEnv: [{ name: 'NODE_OPTIONS', valueFrom: { configMapKeyRef: { name: 'a', key: 'b' } } }] },
    ],
    [{ livenessProbe: { tcpSocket: { port: 'health' } } }, { livenessProbe: { periodSeconds: 7 } }],
    ...each({
      image: { registry: 'own.test', repository: 'a', tag: 'b', digest: DIGEST, pullPolicy: 'Always' },
      imagePullSecrets: ['one', { name: 'two' }],
      watchNamespaces: ['one', 'openshift-ocm-agent-operator'],
      watchLabelSelector: 'team=a',
      warnOfOtherReleases: false,
      concurrent: 4,
      logLevel: 'debug',
      stagedRestarts: { enabled: false, first: 2, atOnce: 3, soakSeconds: 0 },
      restartWindow: 'Sat,Sun 02:00-04:00 Europe/Berlin',
      children: { labels: { a: 'b' }, annotations: { c: 'd' }, imagePullSecrets: ['e'] },
      resources: { requests: null, limits: { memory: '1Gi', cpu: '2' } },
      podLabels: { a: 'b' },
      podAnnotations: { a: 'b' },
      nodeSelector: { disk: 'ssd' },
      affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: 'zone' }] } },
      tolerations: [{ operator: 'Exists' }],
      topologySpreadConstraints: [{ maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'ScheduleAnyway' }],
      priorityClassName: 'high',
      podSecurityContext: { runAsUser: 1000, seccompProfile: null },
      containerSecurityContext: { readOnlyRootFilesystem: false },
      readinessProbe: { periodSeconds: 9 },
      namespaceOverride: 'elsewhere',
      commonLabels: { c: 'd' },
      commonAnnotations: { c: 'd' },
      extraArgs: ['--log-level=warn'],
      extraObjects: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: operator, namespace: 'one' } }],
      ...OWN[operator],
    }),
  ];
}

const OWN: Readonly<Record<string, object>> = {
  interconnect: { clusterDomain: 'corp.test', routerImage: { tag: '1.19.0' }, shards: [{ name: 'a', replicaCount: 1 }] },
  'contrail-provisioner': { initImage: { digest: DIGEST } },
  'ocm-agent': { clusterDomain: 'corp.test', agent: { createServiceAccount: false, createRole: false, createPrometheusRole: true } },
  'openstack-keypair': { openstack: { credentialsSecret: 'clouds', pollSeconds: 5, allowedHosts: ['a.test'] } },
  'console-plugin': { besideNetObserv: true, certificateNamespaces: ['two'], createTokenReviewRole: false, netObservRelease: '1.11.5' },
};

export const GLOBAL_CHOICES: object[][] = [
  [{ operatorRegistry: 'own.test' }, { imageRegistry: 'mirror.test', imagePullSecrets: ['mirror'] }],
  [{ commonLabels: { e: 'f' }, commonAnnotations: { e: 'f' }, priorityClassName: 'low', clusterDomain: 'all.test' }],
  [{ children: { labels: { e: 'f' } } }],
  [{ monitoring: { serviceMonitor: { enabled: true, interval: '20s' } } }],
];
