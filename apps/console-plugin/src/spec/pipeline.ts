// The parts of the agent's and the pipeline's settings that decide what the console can show.
import * as z from 'zod';

export const AGENT_FEATURES = [
  'PacketDrop',
  'DNSTracking',
  'FlowRTT',
  'NetworkEvents',
  'PacketTranslation',
  'EbpfManager',
  'UDNMapping',
  'IPSec',
  'TLSTracking',
] as const;

/** A name that the pipeline defines. Any is accepted, since a newer NetObserv has more of them. */
const pipelineName = z.string().max(253);

const sampledRules = z
  .array(z.looseObject({ sampling: z.int32().optional().describe('Above 1, the sampling metrics are produced.') }))
  .max(1024)
  .default([]);

const opaqueList = z.array(z.looseObject({})).max(4096).default([]);

const ebpf = z.looseObject({
  sampling: z.int32().min(0).default(50).describe('One packet in this many is captured. 0 and 1 mean all.'),
  features: z
    .array(pipelineName)
    .max(64)
    .default([])
    .describe(
      `What the agent records beyond plain flows. The console has views for ${AGENT_FEATURES.map((name) => `\`${name}\``).join(', ')}.`,
    ),
  privileged: z.boolean().default(false).describe('A privileged agent sees drops and secondary networks.'),
  flowFilter: z
    .looseObject({ rules: sampledRules.describe('Rules for which packets are captured.') })
    .prefault({})
    .describe('Filtering in the agent.'),
});

export const agent = z.looseObject({ ebpf: ebpf.prefault({}).describe('The eBPF agent.') });

const ruleMode = z.enum(['Alert', 'Recording']);
const threshold = z.string().max(64).optional();

const healthVariant = z.looseObject({
  mode: ruleMode.optional().describe("Overrides the rule's `mode`."),
  groupBy: pipelineName
    .optional()
    .describe('`Node`, `Namespace` or `Workload`: each gets its own score. If unset, the whole cluster gets one.'),
  thresholds: z
    .object({
      info: threshold.describe('The percentage from which its severity is info.'),
      warning: threshold.describe('The percentage from which it is a warning.'),
      critical: threshold.describe('The percentage from which it is critical.'),
    })
    .prefault({})
    .describe('Where each severity starts.'),
});

const healthRule = z.looseObject({
  template: pipelineName.describe('The built-in rule whose default this replaces, such as `DNSErrors`.'),
  mode: ruleMode
    .default('Alert')
    .describe('The operator describes `Recording` rules to the health page. An `Alert` carries its own description.'),
  variants: z.array(healthVariant).max(16).default([]).describe('One rule for each grouping.'),
});

const metricNames = z.array(pipelineName).max(256);

const metrics = z.looseObject({
  includeList: metricNames
    .optional()
    .describe('The metrics that are produced, in place of the default set. Leave out the prefix `netobserv_`.'),
  additionalIncludeList: metricNames.default([]).describe('Metrics beyond the default set, if `includeList` is unset.'),
  healthRules: z.array(healthRule).max(64).default([]).describe('Changes to the built-in health rules.'),
  disableAlerts: z.array(pipelineName).max(128).default([]).describe('Health templates that are turned off.'),
});

export const processor = z.looseObject({
  logTypes: z
    .enum(['Flows', 'Conversations', 'EndedConversations', 'All'])
    .default('Flows')
    .describe('Whether records are single flows, events of whole conversations, or both.'),
  addZone: z.boolean().default(false).describe('Flows carry the availability zone of each end.'),
  multiClusterDeployment: z.boolean().default(false).describe('Flows carry the name of their cluster.'),
  subnetLabels: z
    .looseObject({
      autoDetect: z.boolean().optional().describe('The newer name of `openShiftAutoDetect`, which it overrides.'),
      openShiftAutoDetect: z
        .boolean()
        .optional()
        .describe('False turns off the labels for machine, pod and Service subnets.'),
      customLabels: opaqueList.describe('Your own names for address ranges.'),
    })
    .prefault({})
    .describe('Names for address ranges. The console shows them unless there are none.'),
  filters: sampledRules.describe('Rules for which flows are kept.'),
  metrics: metrics.prefault({}).describe('The metrics and health rules that are derived from flows.'),
  advanced: z
    .looseObject({ secondaryNetworks: opaqueList.describe('With any entry, the console shows network names.') })
    .prefault({})
    .describe('Settings that are seldom needed.'),
});
