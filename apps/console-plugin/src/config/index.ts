// The console's config.yaml.
import type { Context, PlannedEvent, Problem } from '@flotilla/runtime';
import type { StackHealth } from '../lokistack.ts';
import type { Site } from '../site.ts';
import { accessOf } from './access.ts';
import { featuresOf } from './features.ts';
import { frontend } from './frontend.ts';
import { layoutOf } from './layout.ts';
import { lokiSource } from './loki.ts';
import { metricsOf } from './metrics.ts';
import { overridden, type Overrides } from './overrides.ts';
import { prometheusSource } from './prometheus.ts';
import type { Mount } from './tls.ts';
import { warningsFor } from './warnings.ts';
import { toYaml } from './yaml.ts';

export interface Config {
  readonly text: string;
  /** Which namespace each of the users' recording rules belongs to. */
  readonly ruleOwners?: string;
  /** The certificates that its paths point at. */
  readonly mounts: readonly Mount[];
  readonly usesToken: boolean;
  /** Whether the console's account needs the right to read the FlowCollector. */
  readonly readsCollector: boolean;
  readonly refusals: readonly Problem[];
  readonly warnings: readonly PlannedEvent[];
}

export function configure(site: Site, stack: StackHealth | undefined, overrides: Overrides, context: Context): Config {
  const { spec } = site;
  const features = featuresOf(spec);
  const layout = layoutOf(site, features, context);
  const metrics = metricsOf(site, features, layout);
  const loki = lokiSource(spec, features, stack?.problems.length === 0);
  const prometheus = prometheusSource(site, metrics);
  const views = frontend(site, features, metrics, layout, context);
  const sources = { loki: loki.settings, prometheus: prometheus.settings };
  const access = accessOf(site, sources, overrides);
  const file = { ...access.settings, ...sources, frontend: views.settings };
  return {
    text: toYaml(overridden(file, access.overrides)),
    ruleOwners: views.ruleOwners,
    mounts: [...loki.mounts, ...prometheus.mounts],
    usesToken: [loki, prometheus].some(({ settings }) => 'tokenPath' in settings),
    readsCollector: access.readsCollector,
    refusals: [...loki.refusals, ...prometheus.refusals],
    warnings: [...warningsFor(site), ...views.warnings],
  };
}
