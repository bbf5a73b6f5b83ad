// What each operator's chart adds to the common one. Its templates/_settings.tpl turns these values into flags.
import { schemas } from '@flotilla/manifests';
import type { Operator } from '@flotilla/runtime';
import * as z from 'zod';
import { imageFields, parseImage, workloadImage } from './images.ts';
import { anyObject, flag, group, list, text, type Values } from './values.ts';

export interface Chart {
  readonly values: Values;
  /** The values that change the operator's rights, each with the flag that it sets. */
  readonly rightsDependOn?: Readonly<Record<string, { flag: string; type: 'namespace' | 'namespaces' | 'boolean' }>>;
  /** Its resources give power beyond a namespace, so the built-in `edit` and `admin` roles may not write them. */
  readonly adminsOnly?: boolean;
  /** TCP ports that it calls, beside the API server's. */
  readonly egressPorts?: readonly number[];
}

/** The default of one of the operator's flags. */
type DefaultOf = (flag: string) => string;

const clusterDomain = text('', "The cluster's DNS domain. Empty: `global.clusterDomain`.");

const interconnect = (defaultOf: DefaultOf): Chart => ({
  // The routers' default `livenessPort`.
  egressPorts: [8888],
  values: {
    clusterDomain,
    routerImage: workloadImage(defaultOf('routerImage'), 'The router, for an Interconnect that names no image.'),
    skupperRouterImage: workloadImage(defaultOf('skupperRouterImage'), 'The same, with `router: skupper-router`.'),
    shards: list(
      z.strictObject({
        name: schemas.dnsLabel.max(40).describe('The value of the label `flotilla.io/shard` that this shard takes.'),
        replicaCount: z.int().min(0).optional().describe('Replaces `replicaCount` for this shard.'),
        resources: anyObject.optional().describe('Merged over `resources` for this shard.'),
      }),
      'More Deployments of the operator, each with its own Lease. The default one then takes only the Interconnects ' +
        'without the label `flotilla.io/shard`, and none takes a label that is not listed here.',
    ),
  },
});

const contrailProvisioner = (defaultOf: DefaultOf): Chart => ({
  adminsOnly: true,
  values: {
    initImage: workloadImage(defaultOf('initImage'), 'The init container, for a ProvisionManager that names none.'),
  },
});

const ocmAgent = (defaultOf: DefaultOf): Chart => ({
  rightsDependOn: { agentNamespace: { flag: 'agentNamespace', type: 'namespace' } },
  values: {
    agentNamespace: schemas.dnsLabel.default(defaultOf('agentNamespace')).describe('Where the agents run.'),
    clusterDomain,
    agent: group('What the agents need in their namespace.', {
      createNamespace: flag(true, 'Create the namespace, unless Helm finds it there. It is kept at uninstall.'),
      createServiceAccount: flag(true, 'Create the ServiceAccount `ocm-agent`. It is kept at uninstall.'),
      createRole: flag(true, 'Create the Role and RoleBinding `ocm-agent`. They are kept at uninstall.'),
      createPrometheusRole: flag(
        false,
        "Let OpenShift's Prometheus find the agents and the operator: a Role and RoleBinding in each of the two " +
          'namespaces, and the label `openshift.io/cluster-monitoring` on an agent namespace that the chart creates.',
      ),
    }),
  },
});

const openstackKeypair = (defaultOf: DefaultOf): Chart => ({
  // Keystone and Nova, plain and behind the usual TLS proxy.
  egressPorts: [5000, 8774, 13000, 13774],
  values: {
    openstack: group('How the operator reaches OpenStack.', {
      pollSeconds: z
        .number()
        .min(1)
        .default(Number(defaultOf('pollSeconds')))
        .describe('How often Nova is compared, and the longest wait before a retry of anything but a refused login.'),
      credentialsSecret: text(
        '',
        "A Secret in the operator's namespace with the default credentials: `clouds.yaml`, and if needed " +
          '`secure.yaml`, `clouds-public.yaml`, `cacert`, `cert` and `key`. Its keys are mounted in `/etc/openstack`.',
      ),
      cloudName: z.string().min(1).default('openstack').describe('The cloud to use from that `clouds.yaml`.'),
      defaultCredentialsNamespaces: list(
        z
          .string()
          .max(63)
          .regex(/^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$/),
        'The namespaces that may act as the default user, and so adopt, replace or delete any of its keypairs. `*` is all. Empty: none.',
      ),
      trustStatus: z
        .boolean()
        .optional()
        .describe(
          "Let a KeyPair of any other namespace keep the default user's keypair that is in its status. " +
            "Unset: yes, unless `rbac.allowTeamInstalls` lets a namespace's admin write that status.",
        ),
      allowedHosts: list(
        z.string().regex(/^(@public|@default-cloud|[^@/]+(\/\d+)?)$/),
        "The only hosts that a tenant's credentials may make the operator call: `host`, `host:port`, `*.domain`, an address range, " +
          "`@default-cloud`, `@public` or `*`. Empty: the default cloud's hosts and public addresses.",
      ),
    }),
  },
});

const consolePlugin = (defaultOf: DefaultOf): Chart => ({
  adminsOnly: true,
  rightsDependOn: {
    besideNetObserv: { flag: 'besideNetobserv', type: 'boolean' },
    certificateNamespaces: { flag: 'certificateNamespaces', type: 'namespaces' },
  },
  values: {
    pluginImages: z
      .array(
        z.strictObject({
          from: z
            .string()
            .regex(/^(default|[0-9]+\.[0-9]+\.[0-9]+)$/)
            .describe('`default`, or the first OpenShift version.'),
          ...imageFields(),
        }),
      )
      .min(1)
      .default(defaultOf('consolePluginImages').split(';').map(pluginImage))
      .describe('The console plugin for each range of OpenShift versions: `default` first, then in rising order.'),
    standaloneImage: workloadImage(defaultOf('standaloneImage'), 'The console, when it runs outside OpenShift.'),
    netObservRelease: z
      .string()
      .regex(/^(v?[0-9]+\.[0-9]+(\.[0-9]+)?([-+].*)?)?$/)
      .default('')
      .describe("The release of NetObserv, such as `1.12.0`, for an image that has a digest or lacks NetObserv's tag."),
    configOverrides: anyObject
      .default({})
      .describe("Merged over the `config.yaml` of the console's backend, for keys that the operator does not set."),
    besideNetObserv: flag(false, 'Run beside the full NetObserv operator, in place of its console alone.'),
    certificateNamespaces: list(
      schemas.dnsLabel,
      "The only namespaces whose Secrets the operator may use, the console's own among them. They must exist. Empty: all.",
    ),
    createTokenReviewRole: flag(
      true,
      'Create the ClusterRole `netobserv-token-review`, unless `besideNetObserv` is set. It is kept at uninstall.',
    ),
  },
});

function pluginImage(entry: string): { from: string } {
  const [from = '', reference = ''] = entry.includes('=') ? entry.split('=') : ['default', entry];
  return { from, ...parseImage(reference) };
}

const CHARTS: Readonly<Record<string, (defaultOf: DefaultOf) => Chart>> = {
  'console-plugin': consolePlugin,
  'contrail-provisioner': contrailProvisioner,
  interconnect,
  'ocm-agent': ocmAgent,
  'openstack-keypair': openstackKeypair,
};

export function chartOf({ name, flags }: Operator): Chart {
  const defaults = z.record(z.string(), z.unknown()).parse(flags.parse({}));
  const defaultOf: DefaultOf = (key) => {
    const value = defaults[key];
    if (typeof value !== 'string' && typeof value !== 'number') throw new Error(`the flag ${key} needs a default`);
    return String(value);
  };
  return CHARTS[name]?.(defaultOf) ?? { values: {} };
}
