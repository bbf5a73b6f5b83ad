import { schemas } from '@flotilla/runtime';
import * as z from 'zod';
import { METRICS_PORT } from '../names.ts';
import { QUICK_FILTERS } from '../tables/quick-filters.ts';
import { autoscaler } from './autoscaler.ts';

const MAX_PORT_NAMES = 4096;
const MAX_FILTERS = 64;
const PORT_TAKEN = `port ${METRICS_PORT} serves the console's metrics: choose another`;

const portNaming = z.object({
  enable: z.boolean().default(true).describe('Shows the names of well-known services beside port numbers.'),
  portNames: z
    .record(z.string(), z.string().max(253))
    .refine((names) => Object.keys(names).length <= MAX_PORT_NAMES, `has more than ${MAX_PORT_NAMES} entries`)
    .meta({ maxProperties: MAX_PORT_NAMES })
    .optional()
    .describe('More names, by port number, such as `"3100": loki`.'),
});

const quickFilter = z.object({
  name: z.string().max(253).describe('What the menu calls it.'),
  filter: schemas.stringMap
    .refine((map) => Object.keys(map).length <= MAX_FILTERS, `has more than ${MAX_FILTERS} entries`)
    .meta({ maxProperties: MAX_FILTERS })
    .describe('Values by filter id. Commas separate alternatives; quotes ask for an exact match.'),
  default: z.boolean().optional().describe('Whether it is on when the console opens.'),
});

const resources = schemas.resources.extend({
  claims: z
    .array(
      z.object({
        name: z.string().max(253).describe('The name of the claim.'),
        request: z.string().max(253).optional().describe('One request of the claim.'),
      }),
    )
    .max(64)
    .optional()
    .describe('Stored and not used: the pod has no resource claims to refer to.'),
});

const scheduling = z.object({
  nodeSelector: schemas.stringMap.optional().describe('Labels that the node must have.'),
  tolerations: schemas.tolerations.optional().describe('Taints that the pods tolerate.'),
  affinity: z
    .object({
      nodeAffinity: z.looseObject({}).optional().describe('Nodes to run on.'),
      podAffinity: z.looseObject({}).optional().describe('Pods to run near.'),
      podAntiAffinity: z.looseObject({}).optional().describe('Pods to stay away from.'),
    })
    .optional()
    .describe('Placement rules, as in a pod spec.'),
  priorityClassName: z.string().max(253).optional().describe('The PriorityClass of the pods.'),
});

const advanced = z.object({
  port: schemas.port
    .refine((port) => port !== METRICS_PORT, PORT_TAKEN)
    .meta({ 'x-kubernetes-validations': [{ rule: `self != ${METRICS_PORT}`, message: PORT_TAKEN }] })
    .default(9001)
    .describe(`The port of the console and its Service. Not ${METRICS_PORT}, which serves metrics.`),
  register: z
    .boolean()
    .default(true)
    .describe('Adds the plugin to the list in Console `cluster`. Turning this off does not take it out again.'),
  env: schemas.stringMap.optional().describe('More environment variables. They may replace `GODEBUG`.'),
  args: z.array(z.string().max(4096)).max(128).optional().describe('More arguments, after the standard ones.'),
  scheduling: scheduling.optional().describe('Where the pods run.'),
});

export const consolePlugin = z.object({
  enable: z
    .boolean()
    .default(true)
    .describe('Whether the console runs. Beside the NetObserv operator, ours runs while this is false.'),
  standalone: z
    .boolean()
    .optional()
    .describe(
      'Serves plain HTTP with no login. If unset, true where the ConsolePlugin API is missing and the console has never had a login.',
    ),
  replicas: z.int32().min(0).default(1).describe('The number of pods.'),
  unmanagedReplicas: z
    .boolean()
    .default(false)
    .describe('Uses `replicas` at creation only, and then leaves the count to others.'),
  autoscaler: autoscaler.prefault({}).describe('Scales the console with its load.'),
  imagePullPolicy: z
    .enum(['IfNotPresent', 'Always', 'Never'])
    .default('IfNotPresent')
    .describe('When a node pulls the image.'),
  resources: resources
    .prefault({ requests: { cpu: '100m', memory: '50Mi' }, limits: { memory: '100Mi' } })
    .describe('CPU and memory of the container. A value replaces the whole default.'),
  logLevel: z
    .enum(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'panic'])
    .default('info')
    .describe("How much the console's backend logs."),
  portNaming: portNaming.prefault({}).describe('How ports are shown.'),
  quickFilters: z
    .array(quickFilter)
    .max(MAX_FILTERS)
    .prefault(QUICK_FILTERS)
    .describe('The presets of the filter menu. `[]` means none.'),
  advanced: advanced.prefault({}).describe('Settings that are seldom needed.'),
});
