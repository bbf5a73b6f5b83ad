import { defineApi, schemas, type ResourceOf } from '@flotilla/runtime';
import * as z from 'zod';
import { consolePlugin } from './spec/console.ts';
import { agent, processor } from './spec/pipeline.ts';
import { loki, prometheus } from './spec/sources.ts';

const DEFAULT_NAMESPACE = 'netobserv';

const namespace = z
  .string()
  .max(63)
  .regex(/^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$/, 'must be the name of a namespace')
  .default(DEFAULT_NAMESPACE)
  .overwrite((name) => name || DEFAULT_NAMESPACE);

const networkPolicy = z.looseObject({
  enable: z.boolean().default(true).describe('Set it to false only if a policy of your own guards the console.'),
  additionalNamespaces: z
    .array(z.string().max(253))
    .max(1024)
    .default([])
    .describe("Namespaces whose pods may connect beside those of `spec.namespace`, such as your proxy's."),
});

// Open, like every object that is described in part: the rest of a FlowCollector configures the flow pipeline.
const spec = z.looseObject({
  namespace: namespace.describe('Where the console runs. It is created if missing, and cannot be changed.'),
  execution: z
    .object({
      mode: z
        .enum(['Running', 'OnHold', ''])
        .default('Running')
        .describe('`OnHold` removes the console and keeps this resource.'),
    })
    .prefault({})
    .describe('Whether anything runs.'),
  consolePlugin: consolePlugin.prefault({}).describe('The web console.'),
  networkPolicy: networkPolicy.prefault({}).describe('Who can reach the standalone console, which has no login.'),
  loki: loki.prefault({}).describe('Where the console reads flow records.'),
  prometheus: prometheus.prefault({}).describe('Where the console reads flow metrics.'),
  agent: agent.prefault({}).describe('What the flow agent captures. The console offers views to match.'),
  processor: processor.prefault({}).describe('What the flow pipeline produces. The console offers views to match.'),
});

const component = {
  reason: z.string().optional().describe('The cause of the state, as one word for programs.'),
  message: z.string().optional().describe('The cause of the state, for people.'),
};

const plugin = z.looseObject({
  state: z.string().optional().describe('`Ready`, `InProgress`, `Degraded`, `Failure` or `Unused`.'),
  ...component,
  desiredReplicas: z.int().optional().describe('How many pods the Deployment asks for.'),
  readyReplicas: z.int().optional().describe('How many of them are ready.'),
  unhealthyPodCount: z.int().optional().describe('How many pods crash, cannot pull or cannot be scheduled.'),
  podIssues: z.string().optional().describe('What is wrong with those pods.'),
});

const lokiStack = z.looseObject({
  state: z.string().optional().describe('`Ready`, `InProgress`, `Degraded` or `Failure`.'),
  ...component,
});

const status = z.looseObject({
  ...schemas.statusFields,
  components: z
    .looseObject({ plugin: plugin.optional().describe('The web console.') })
    .optional()
    .describe('The state of each part of NetObserv.'),
  integrations: z
    .looseObject({ loki: lokiStack.optional().describe('The LokiStack, in that mode.') })
    .optional()
    .describe('The state of the systems that NetObserv relies on.'),
});

const namespaceIn = (object: string): string =>
  `(has(${object}.spec) && has(${object}.spec.__namespace__) && ${object}.spec.__namespace__ != ''` +
  ` ? ${object}.spec.__namespace__ : '${DEFAULT_NAMESPACE}')`;

export const FlowCollector = defineApi({
  apiVersion: 'flows.netobserv.io/v1beta2',
  kind: 'FlowCollector',
  plural: 'flowcollectors',
  namespaced: false,
  description:
    'Network observability for the cluster. This operator runs its web console, and stores the rest as given.',
  name: z.string().regex(/^cluster$/, 'must be "cluster"'),
  spec: spec.prefault({}),
  status,
  initialStatus: { observedGeneration: -1 },
  validations: [
    {
      rule: `${namespaceIn('self')} == ${namespaceIn('oldSelf')}`,
      message: 'spec.namespace cannot be changed',
    },
  ],
  columns: [
    schemas.columns.ready,
    schemas.columns.reason,
    { name: 'Console', type: 'string', jsonPath: '.status.components.plugin.state' },
    schemas.columns.age,
  ],
});

export type FlowCollector = ResourceOf<typeof FlowCollector>;
export type Spec = z.output<typeof spec>;
export type Status = z.output<typeof status>;
export type PluginStatus = z.output<typeof plugin>;
