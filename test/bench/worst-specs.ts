// For each operator, the specs that cost it most: lists at their limits, the most values, and the most text.
import { API_VERSION as CONTRAIL } from '../../apps/contrail-provisioner/src/api.ts';
import { API_VERSION as OCM } from '../../apps/ocm-agent/src/api.ts';
import { range } from './measure.ts';
import { Interconnect } from './rig.ts';

export interface Worst {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  /** Each with the reason of `Ready` that shows that the plan has gone as far as it can. */
  readonly specs: Readonly<Record<string, readonly [spec: object, reason: RegExp]>>;
}

const PLANNED = /RollingOut/;
const REFUSED = /InvalidSpec/;

const many = <T>(count: number, make: (index: number) => T): T[] => range(count).map(make);
const names = (count: number, prefix = 'n'): string[] => many(count, (index) => `${prefix}${index}`);
const mapOf = (count: number, value = 'v', prefix = 'n'): object =>
  Object.fromEntries(names(count, prefix).map((name) => [name, value]));

const nodeSelector = mapOf(256);
const tolerations = names(128).map((key) => ({ key, operator: 'Equal', value: 'v', effect: 'NoSchedule' }));
/** Five values for each. */
const nodeAffinity = (count: number): object => ({
  requiredDuringSchedulingIgnoredDuringExecution: {
    nodeSelectorTerms: [{ matchExpressions: names(count).map((key) => ({ key, operator: 'In', values: ['v'] })) }],
  },
});
/** As much as etcd stores, and more values than a spec may have. */
const pastTheLimit = { x: many(450_000, () => []) };

const listeners = (first: number, more: (index: number) => object): object[] =>
  many(128, (index) => ({ port: first + index, authenticatePeer: true, ...more(index) }));
const connectors = (prefix: string): object[] =>
  names(128, prefix).map((name) => ({
    name,
    host: name,
    port: 1,
    saslUsername: 'u',
    saslPasswordSecret: { name, key: 'k' },
    allowPlaintextPassword: true,
  }));

const interconnect: Worst['specs'] = {
  'listeners and connectors': [
    {
      listeners: listeners(10_000, () => ({ http: true, expose: true })),
      interRouterListeners: listeners(11_000, () => ({ sslProfile: 'default', expose: true })),
      edgeListeners: listeners(12_000, () => ({ sslProfile: 'default', expose: true })),
      connectors: connectors('a'),
      interRouterConnectors: connectors('b'),
      edgeConnectors: connectors('c'),
    },
    /SecretMissing/,
  ],
  certificates: [
    {
      listeners: listeners(10_000, (index) => ({ sslProfile: `n${index % 64}` })),
      sslProfiles: names(64).map((name) => ({ name, mutualAuth: true })),
    },
    PLANNED,
  ],
  addresses: [{ addresses: names(3000).map((prefix) => ({ prefix })) }, PLANNED],
  'pod settings': [
    {
      deploymentPlan: {
        nodeSelector,
        tolerations,
        podAnnotations: mapOf(256),
        imagePullSecrets: names(128).map((name) => ({ name })),
        env: names(128).map((name) => ({ name, value: 'x'.repeat(8000) })),
        volumes: names(128).map((name) => ({ name, emptyDir: {} })),
        volumeMounts: names(128).map((name) => ({ name, mountPath: `/${name}` })),
        affinity: { nodeAffinity: nodeAffinity(3400) },
      },
    },
    PLANNED,
  ],
  'past the limit': [{ deploymentPlan: { affinity: pastTheLimit } }, REFUSED],
  'past the limit, in one map': [{ deploymentPlan: { affinity: mapOf(100_000, '') } }, REFUSED],
};

const templates = ['DNSErrors', 'DNSNxDomain', 'LatencyHighTrend', 'ExternalEgressHighTrend'];
const variant = (index: number): object => ({ groupBy: index % 2 ? 'Node' : `g${index}` });
const standalone = (consolePlugin: object, rest: object = {}): object => ({
  consolePlugin: { standalone: true, ...consolePlugin },
  ...rest,
});

const consolePlugin: Worst['specs'] = {
  'port names and filters': [
    standalone({
      portNaming: { portNames: mapOf(4096, 'v', '') },
      quickFilters: names(64).map((name) => ({ name, filter: mapOf(64) })),
    }),
    PLANNED,
  ],
  'health rules': [
    standalone(
      {},
      {
        agent: { ebpf: { features: ['DNSTracking', 'FlowRTT'] } },
        processor: {
          metrics: {
            healthRules: many(64, (index) => ({
              template: templates[index % templates.length],
              mode: 'Recording',
              variants: many(16, variant),
            })),
          },
        },
      },
    ),
    PLANNED,
  ],
  'pod settings': [
    standalone(
      {
        advanced: {
          env: mapOf(256, 'x'.repeat(2000)),
          args: names(128, 'x'.repeat(4000)),
          scheduling: { nodeSelector, tolerations, affinity: { nodeAffinity: nodeAffinity(3400) } },
        },
      },
      { networkPolicy: { additionalNamespaces: names(1024) } },
    ),
    PLANNED,
  ],
  'past the limit': [pastTheLimit, REFUSED],
};

const provisioner = (commonConfiguration: object, containers: object): object => ({
  commonConfiguration,
  serviceConfiguration: { containers, keystoneInstance: 'identity', keystoneSecretName: 'admin' },
});

const contrail: Worst['specs'] = {
  'pod settings': [
    provisioner(
      {
        nodeSelector,
        tolerations,
        imagePullSecrets: names(128),
        hostAliases: many(1024, (index) => ({ ip: `10.0.${index >> 8}.${index & 255}`, hostnames: names(14) })),
      },
      { provisioner: { image: 'provisioner:1', command: names(1024, 'x'.repeat(800)) } },
    ),
    PLANNED,
  ],
  'past the limit': [provisioner({}, pastTheLimit), REFUSED],
};

const amounts = mapOf(32, '1', 'example.com/n');
const ocmAgent: Worst['specs'] = {
  'every list': [
    {
      agentConfig: { ocmBaseUrl: 'https://ocm.example', services: names(64, 'x'.repeat(250)), clusterID: 'id' },
      ocmAgentImage: 'agent:1',
      replicas: 1,
      tokenSecret: 'token',
      tokenSource: 'Provided',
      resources: { requests: amounts, limits: amounts },
      allowedNamespaces: names(256),
    },
    PLANNED,
  ],
};

const keyPair: Worst['specs'] = {
  'the longest key': [{ publicKey: `ssh-rsa ${'A'.repeat(32_760)}`, name: 'n'.repeat(255) }, /./],
};

export const WORST: Readonly<Record<string, Worst>> = {
  interconnect: { ...Interconnect, namespace: 'default', name: 'mesh', specs: interconnect },
  'console-plugin': {
    apiVersion: 'flows.netobserv.io/v1beta2',
    kind: 'FlowCollector',
    namespace: 'default',
    name: 'cluster',
    specs: consolePlugin,
  },
  'contrail-provisioner': {
    apiVersion: CONTRAIL,
    kind: 'ProvisionManager',
    namespace: 'default',
    name: 'prov',
    specs: contrail,
  },
  'ocm-agent': {
    apiVersion: OCM,
    kind: 'OcmAgent',
    namespace: 'openshift-ocm-agent-operator',
    name: 'agent',
    specs: ocmAgent,
  },
  'openstack-keypair': {
    apiVersion: 'kupenstack.io/v1alpha1',
    kind: 'KeyPair',
    namespace: 'default',
    name: 'key',
    specs: keyPair,
  },
};
