/** The ConsolePlugin and its registration. The frontend hard-codes it, so it holds beside NetObserv too. */
export const PLUGIN = 'netobserv-plugin';
export const TOKEN_REVIEW_ROLE = 'netobserv-token-review';
export const METRICS_PORT = 9002;

export const MANAGED_LABEL = 'netobserv-managed';
export const MANAGED = { [MANAGED_LABEL]: 'true' };
/** On a copy of a certificate: the namespace and name of its source. */
export const COPIED_FROM = 'flows.netobserv.io/copied-from';

/** On the pod template: the backend reads its file only once. */
export const CONFIG_DIGEST = 'flows.netobserv.io/config-digest';
export const CONFIG_FILE = 'config.yaml';
/** The ConfigMap that notes the image which NetObserv ran. It has one name, beside NetObserv and in its place. */
export const INHERITED_IMAGE_RECORD = 'netobserv-console-image';
/** The ConfigMaps of NetObserv's pipeline. Its metrics are in others, whose names add `-dynamic`. */
export const PIPELINE_CONFIGS = ['flowlogs-pipeline-config', 'flowlogs-pipeline-transformer-config'];
/** NetObserv's own NetworkPolicy, which selects every pod that has its `part-of` label. */
export const NETOBSERV_POLICY = 'netobserv';

export const SERVING_CERT_DIRECTORY = '/var/serving-cert';
export const TOKEN_DIRECTORY = '/var/run/secrets/tokens/';
export const TOKEN_PATH = TOKEN_DIRECTORY + PLUGIN;

/** The ConfigMap that OpenShift puts in every namespace. */
export const SERVICE_CA = { name: 'openshift-service-ca.crt', key: 'service-ca.crt' };

export interface Names {
  /** The Deployment, its account, Service, policy, autoscaler and monitor, and the value of the `app` label. */
  readonly app: string;
  readonly metrics: string;
  readonly config: string;
  readonly binding: string;
  /** The ClusterRole, and its binding, with which the standalone console reads the FlowCollector. */
  readonly reader: string;
  readonly servingCert: string;
  readonly copyPrefix: string;
}

export const IN_PLACE: Names = {
  app: 'netobserv-plugin',
  metrics: 'netobserv-plugin-metrics',
  config: 'console-plugin-config',
  binding: 'netobserv-token-review-plugin',
  reader: 'netobserv-plugin-flowcollector',
  servingCert: 'netobserv-plugin-cert',
  copyPrefix: '',
};

/** A running NetObserv operator rewrites or deletes whatever bears its names. */
export const BESIDE: Names = {
  app: 'netobserv-console',
  metrics: 'netobserv-console-metrics',
  config: 'netobserv-console-config',
  binding: 'netobserv-token-review-console',
  reader: 'netobserv-console-flowcollector',
  servingCert: 'netobserv-console-cert',
  copyPrefix: 'netobserv-console-',
};

/** The field manager of the NetObserv operator. */
export const ORIGINAL_MANAGER = 'manager';
