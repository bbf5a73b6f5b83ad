import type { Context, PlannedEvent } from '@flotilla/runtime';
import type { Spec } from '../api.ts';
import type { Site } from '../site.ts';
import { COLUMNS } from '../tables/columns.ts';
import { FIELDS } from '../tables/fields.ts';
import { FILTERS } from '../tables/filters.ts';
import type { Feature, Layout } from '../tables/types.ts';
import { sortedEntries } from '../text.ts';
import { builtInRules } from './health-rules.ts';
import { columnIn, fieldIn, filterIn } from './layout.ts';
import type { Metric } from './metrics.ts';
import { scopesOf } from './scopes.ts';
import { userRules } from './user-rules.ts';

const CONVERSATION = ['newConnection', 'heartbeat', 'endConnection'];
const RECORD_TYPES: Record<Spec['processor']['logTypes'], readonly string[]> = {
  Flows: ['flowLog'],
  Conversations: CONVERSATION,
  EndedConversations: ['endConnection'],
  All: ['flowLog', ...CONVERSATION],
};

export function frontend(
  site: Site,
  features: readonly Feature[],
  metrics: readonly Metric[],
  layout: Layout,
  context: Context,
): { settings: object; ruleOwners?: string; warnings: PlannedEvent[] } {
  const { spec, release } = site;
  const { portNaming, quickFilters } = spec.consolePlugin;
  const views = scopesOf(spec, features, metrics);
  const builtIn = builtInRules(spec, features);
  const fromUsers = userRules(site, context);
  const settings = {
    sampling: spec.agent.ebpf.sampling,
    recordTypes: RECORD_TYPES[spec.processor.logTypes],
    features,
    alertNamespaces: [spec.namespace],
    portNaming: {
      enable: portNaming.enable,
      portNames: portNaming.portNames && new Map(sortedEntries(portNaming.portNames)),
    },
    quickFilters: quickFilters.map((preset) => ({ ...preset, filter: new Map(sortedEntries(preset.filter)) })),
    scopes: views.scopes,
    recordingAnnotations: new Map([...builtIn.annotations, ...fromUsers.annotations]),
    columns: COLUMNS.map((column) => columnIn(layout, release, column)),
    filters: FILTERS.map((filter) => filterIn(release, filter)),
    fields: FIELDS.map((field) => fieldIn(layout, field)),
  };
  const warnings = [...views.warnings, ...builtIn.warnings, ...fromUsers.warnings];
  return { settings, ruleOwners: fromUsers.owners, warnings };
}
