import { defineApi, schemas, type ResourceOf } from '@flotilla/runtime';
import * as z from 'zod';

export const API_VERSION = 'contrail.juniper.net/v1alpha1';

const text = z.string().max(1024);
const texts = z.array(text).max(1024);
// Contrail's own operator writes 0 for a port that is not set.
const port = z.int().min(0).max(65535);
const UNUSED = 'Accepted, and has no effect.';

const hostAlias = z.object({
  ip: text.min(1).describe('The address that the names resolve to.'),
  hostnames: texts.optional().describe('The names.'),
});

/** No defaults here: the merge with a Manager has to know which fields are set. */
export const commonConfiguration = z.object({
  replicas: z
    .int()
    .min(0)
    .max(2 ** 31 - 1)
    .optional()
    .describe('How many pods to run. Default: 1.'),
  hostNetwork: z.boolean().optional().describe("Whether the pods use their node's network. Default: false."),
  nodeSelector: schemas.stringMap
    .optional()
    .describe('The labels that a node must have. Default: any control-plane node.'),
  tolerations: schemas.tolerations
    .optional()
    .describe('The taints to tolerate. Default: all with the effect `NoSchedule` or `NoExecute`.'),
  imagePullSecrets: z.array(text).max(128).optional().describe('Names of the Secrets to pull images with.'),
  hostAliases: z.array(hostAlias).max(1024).optional().describe("Entries for the pods' `/etc/hosts`."),
  create: z.boolean().optional().describe(UNUSED),
  activate: z.boolean().optional().describe(UNUSED),
});

const hashes = (what: string): z.ZodOptional<z.ZodBoolean> => z.boolean().optional().describe(`Hash on ${what}.`);

const linkLocalService = z.object({
  linkLocalServiceName: text.optional().describe('The name of the service.'),
  linkLocalServiceIP: text.optional().describe('The link-local address that workloads call.'),
  linkLocalServicePort: port.optional().describe('The port that workloads call.'),
  ipFabricDNSServiceName: text.optional().describe('The DNS name of the real service.'),
  ipFabricServiceIP: texts.optional().describe('The addresses of the real service.'),
  ipFabricServicePort: port.optional().describe('The port of the real service.'),
});

const globalVrouterConfiguration = z.object({
  encapPriority: text.optional().describe('Encapsulations, best first. Default: `VXLAN,MPLSoGRE,MPLSoUDP`.'),
  vxlanNetworkIdentifierMode: text.optional().describe('How VXLAN identifiers are chosen. Default: `automatic`.'),
  ecmpHashingIncludeFields: z
    .object({
      hashingConfigured: z.boolean().optional().describe('Whether the other five fields apply.'),
      sourceIp: hashes('the source address'),
      destinationIp: hashes('the destination address'),
      ipProtocol: hashes('the protocol'),
      sourcePort: hashes('the source port'),
      destinationPort: hashes('the destination port'),
    })
    .optional()
    .describe('What picks one of several equal paths. If no field is true, all six are.'),
  linkLocalServices: z
    .object({
      linkLocalServicesEntries: z
        .array(linkLocalService)
        .max(256)
        .optional()
        .describe(
          "They replace all of Contrail's, so `[]` removes them. If unset, a provisioner that would remove them waits for approval.",
        ),
    })
    .optional()
    .describe('Services of the fabric that workloads reach at a link-local address.'),
});

const configNodesConfiguration = z.object({
  apiServerIPList: z
    .array(text.regex(/^[^:\s]+$/, 'must be an IPv4 address without a port'))
    .max(1024)
    .optional()
    .describe('IPv4 addresses of the config API.'),
  apiServerPort: port.optional().describe('The port of the config API. Default: 8082.'),
  authMode: z.enum(['noauth', 'keystone']).optional().describe('How to log in to the config API. Default: `noauth`.'),
  analyticsServerIPList: texts.optional().describe(UNUSED),
  analyticsServerPort: z.int().optional().describe(UNUSED),
  collectorServerIPList: texts.optional().describe(UNUSED),
  collectorPort: z.int().optional().describe(UNUSED),
  redisPort: z.int().optional().describe(UNUSED),
});

const serviceConfiguration = z.object({
  // A CRD cannot type a field that is a map or a list, so containers.ts checks it.
  containers: z
    .unknown()
    .optional()
    .describe(
      'The `image` and optional `command` of the containers `provisioner` (required) and `init`. ' +
        'A list of items with a `name` for images of R2005 and later; a map by name for older ones.',
    ),
  keystoneSecretName: text
    .optional()
    .describe("The Secret whose key `password` is Keystone's admin password. Required in Keystone mode."),
  keystoneInstance: text.optional().describe('The name of the Keystone resource. Required in Keystone mode.'),
  globalVrouterConfiguration: globalVrouterConfiguration
    .optional()
    .describe('Settings for all vRouters. Only with `containers` as a list. A change restarts the pods.'),
  configNodesConfiguration: configNodesConfiguration
    .optional()
    .describe("A config API to use in place of the cluster's Config. In force when `apiServerIPList` is not empty."),
});

export const ProvisionManager = defineApi({
  apiVersion: API_VERSION,
  kind: 'ProvisionManager',
  plural: 'provisionmanagers',
  namespaced: true,
  description: "Runs Contrail's provisioner, which keeps the SDN's machines registered with its config API.",
  name: z
    .string()
    .max(23, 'must have at most 23 characters, since volume names are made from it')
    .regex(/^[^.]*$/, 'must have no dot, since volume names are made from it'),
  spec: z.object({
    commonConfiguration: commonConfiguration
      .optional()
      .describe("Settings of the pods. If a Manager owns and names this resource, the Manager's settings count."),
    serviceConfiguration: serviceConfiguration.describe('Settings of the provisioner.'),
  }),
  status: z.object({
    active: z.boolean().optional().describe('Whether as many pods are ready as are wanted.'),
    nodes: z
      .record(z.string(), z.string())
      .optional()
      .describe("The address of each provisioner pod, by the pod's name."),
    globalConfiguration: z.record(z.string(), z.string()).optional().describe('Never set.'),
    heldLists: z
      .array(z.string())
      .optional()
      .describe('The node lists that are held because they would lose machines, each with the cause and the machines.'),
    ...schemas.statusFields,
  }),
  initialStatus: { observedGeneration: -1 },
  columns: [
    schemas.columns.ready,
    schemas.columns.reason,
    { name: 'Active', type: 'boolean', jsonPath: '.status.active' },
    { name: 'Cluster', type: 'string', jsonPath: '.metadata.labels.contrail_cluster' },
    schemas.columns.age,
  ],
});

export type ProvisionManager = ResourceOf<typeof ProvisionManager>;
export type Status = NonNullable<ProvisionManager['status']>;
export type CommonConfiguration = z.infer<typeof commonConfiguration>;
export type GlobalVrouterConfiguration = z.infer<typeof globalVrouterConfiguration>;
