// Settings that are accepted, but that will not do what their author expects.
import { isDeepStrictEqual } from 'node:util';
import type { PlannedEvent } from '@flotilla/runtime';
import type { Spec } from '../api.ts';
import { has } from '../release.ts';
import { ROUTES } from '../routes.ts';
import type { Site } from '../site.ts';
import { AGENT_FEATURES } from '../spec/pipeline.ts';
import { HEALTH_TEMPLATES } from '../tables/health.ts';
import { METRICS } from '../tables/metrics.ts';
import { someOf } from '../text.ts';
import { hasHealthPage } from './access.ts';
import { usesClusterMonitoring } from './prometheus.ts';

const QUERIER = 'spec.prometheus.querier';

const warning = (reason: string, message: string): PlannedEvent => ({ type: 'Warning', reason, message });

export function warningsFor(site: Site): PlannedEvent[] {
  const standalone = site.standalone ? [...unguarded(site.spec), ...noUserToken(site), ...noHealthPage(site)] : [];
  return [...standalone, ...alertmanagerTls(site.spec), ...unknownNames(site.spec)];
}

function unguarded({ networkPolicy }: Spec): PlannedEvent[] {
  const message =
    'The standalone console has no login, and spec.networkPolicy.enable is false: ' +
    'unless a policy of your own guards it, every pod can read every flow';
  return networkPolicy.enable ? [] : [warning('NoAuthentication', message)];
}

/** The setting is kept, because a proxy in front of the console may supply the token. */
function noUserToken(site: Site): PlannedEvent[] {
  const { loki, prometheus } = site.spec;
  const { enable, manual } = prometheus.querier;
  const settings = [
    loki.enable && loki.mode === 'LokiStack' && 'spec.loki.mode: LokiStack',
    loki.enable &&
      loki.mode === 'Manual' &&
      loki.manual.authToken === 'Forward' &&
      'spec.loki.manual.authToken: Forward',
    enable && !usesClusterMonitoring(site) && manual.forwardUserToken && `${QUERIER}.manual.forwardUserToken`,
  ].filter((setting) => setting !== false);
  if (settings.length === 0) return [];
  const message =
    `The standalone console has no user's token to forward (${settings.join(', ')}). ` +
    'Those queries will fail, unless a proxy in front of the console adds an Authorization header';
  return [warning('NoUserToken', message)];
}

function noHealthPage(site: Site): PlannedEvent[] {
  if (!site.spec.prometheus.querier.enable || hasHealthPage(site)) return [];
  const need = has(site.release, 'consoleMode')
    ? `the annotation ${ROUTES}=open on the FlowCollector. Whoever reaches the console can then send any query to Prometheus, and read the FlowCollector`
    : `${QUERIER}.mode: Manual, with manual.alertManager.url`;
  const message = `The health page of the standalone console needs ${need}`;
  return [warning('NoHealthPage', message)];
}

function alertmanagerTls({ prometheus: { querier } }: Spec): PlannedEvent[] {
  const { tls, alertManager } = querier.manual;
  if (!querier.enable || querier.mode !== 'Manual' || !alertManager.url || !alertManager.tls.enable) return [];
  if (isDeepStrictEqual(alertManager.tls, tls)) return [];
  const message =
    `The console's backend ignores ${QUERIER}.manual.alertManager.tls, ` +
    "and checks Alertmanager's certificate by manual.tls. Put both CAs in that bundle";
  return [warning('AlertmanagerTLSIgnored', message)];
}

/** These names belong to the pipeline, which may be newer than this operator. */
function unknownNames({ agent, processor: { metrics } }: Spec): PlannedEvent[] {
  const metricNames = METRICS.map(({ name }) => name);
  const lists: [field: string, given: readonly string[], known: readonly string[]][] = [
    ['agent.ebpf.features', agent.ebpf.features, AGENT_FEATURES],
    ['processor.metrics.includeList', metrics.includeList ?? [], metricNames],
    ['processor.metrics.additionalIncludeList', metrics.additionalIncludeList, metricNames],
    [
      'processor.metrics.healthRules',
      metrics.healthRules.map(({ template }) => template),
      HEALTH_TEMPLATES.map(({ name }) => name),
    ],
  ];
  const found = lists.flatMap(([field, given, known]) => {
    const unknown = [...new Set(given)].filter((name) => !known.includes(name));
    return unknown.length > 0 ? [`${someOf(unknown)} in spec.${field}`] : [];
  });
  if (found.length === 0) return [];
  return [
    warning('UnknownNames', `The console runs without names that this operator does not know: ${found.join('; ')}`),
  ];
}
