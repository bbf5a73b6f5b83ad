import { defineApi, schemas, type ResourceOf } from '@flotilla/runtime';
import * as z from 'zod';

export const API_VERSION = 'ocmagent.managed.openshift.io/v1alpha1';

const NOT_A_URL = 'must be an http:// or https:// URL';

const tokenSource = z.enum(['PullSecret', 'Provided']).optional();

const agentConfig = z.object({
  ocmBaseUrl: z
    .string()
    .max(2048)
    .regex(/^https?:\/\/[^\s/?#]\S*$/, { error: NOT_A_URL, abort: true })
    .refine((url) => URL.canParse(url), NOT_A_URL)
    .describe('The address of the OCM API, as an `http://` or `https://` URL.'),
  services: z
    .array(
      z
        .string()
        .max(253)
        .regex(/^[^,]+$/, 'must not be empty or hold a comma'),
    )
    .max(64)
    .describe(
      'The OCM services to offer. The agent knows `service_logs` and `clusters_mgmt`, and skips others. A classic agent accepts alerts only with `service_logs`.',
    ),
  clusterID: z
    .string()
    .max(253)
    .optional()
    .describe(
      'The UUID that OCM knows this cluster by: its external ID. Default: that of the ClusterVersion, or without that API the UID of the namespace `kube-system`. Not used in fleet mode.',
    ),
});

const spec = z.object({
  agentConfig: agentConfig.describe('What the agent is told about OCM.'),
  ocmAgentImage: z
    .string()
    .max(1024)
    .regex(/^\S+$/, 'must not be empty or hold white space')
    .describe('The container image of the agent.'),
  replicas: z.int32().min(0).meta({ format: 'int32' }).describe('How many pods to run.'),
  tokenSecret: schemas.objectName.describe("The Secret with the agent's credentials. `tokenSource` says who makes it."),
  tokenSource: tokenSource.describe(
    "Whether you make a classic agent's Secret (`Provided`), or the operator does, from the cluster's pull secret (`PullSecret`). Default: `Provided` if you have ever provided this agent's Secret, else `PullSecret`. Not used in fleet mode.",
  ),
  fleetMode: z
    .boolean()
    .default(false)
    .describe(
      'Whether the agent sends notifications about many hosted clusters, with client credentials, instead of about this one.',
    ),
  resources: schemas.resources
    .optional()
    .describe('Replaces the default as a whole: requests of 1m and 30Mi, and limits of 50m and 128Mi.'),
  allowedNamespaces: z
    .array(schemas.dnsLabel)
    .max(256)
    .default([])
    .describe('More namespaces whose pods may reach the agent.'),
});

const status = z.object({
  availableReplicas: z.int32().meta({ format: 'int32' }).optional().describe('How many pods are available.'),
  serviceStatus: z.string().optional().describe('`Available` with at least one available pod, else `Unavailable`.'),
  serviceURL: z
    .string()
    .optional()
    .describe(
      'Where Alertmanager should send alerts for this agent. A classic agent serves it only with `service_logs`.',
    ),
  tokenSource: tokenSource.describe(
    'Whether the operator keeps the token Secret (`PullSecret`) or you do (`Provided`).',
  ),
  ...schemas.statusFields,
});

export const OcmAgent = defineApi({
  apiVersion: API_VERSION,
  kind: 'OcmAgent',
  plural: 'ocmagents',
  namespaced: true,
  description: 'An OCM Agent with its credentials, Services, network policies, disruption budget and monitoring.',
  // `<name>-metrics` is a Service, and must fit 63 characters.
  name: schemas.dns1035Label.max(55),
  spec,
  status,
  initialStatus: { observedGeneration: -1 },
  columns: [
    schemas.columns.ready,
    schemas.columns.reason,
    { name: 'Available', type: 'integer', jsonPath: '.status.availableReplicas' },
    { name: 'Token', type: 'string', jsonPath: '.status.tokenSource' },
    { name: 'Fleet', type: 'boolean', jsonPath: '.spec.fleetMode', priority: 1 },
    { name: 'URL', type: 'string', jsonPath: '.status.serviceURL', priority: 1 },
    schemas.columns.age,
  ],
});

export type OcmAgent = ResourceOf<typeof OcmAgent>;
export type AgentStatus = z.infer<typeof status>;
