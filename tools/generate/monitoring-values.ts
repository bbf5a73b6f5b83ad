import * as z from 'zod';
import { group, optionalLabel, type Values } from './values.ts';

const duration = z
  .string()
  .regex(/^([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?$/)
  .min(2);
/** The Prometheus Operator ignores a whole PrometheusRule that has another label name. */
const alertLabels = z.record(z.string().regex(/^[a-zA-Z_][a-zA-Z0-9_]*$/), z.string());

/** Under `global` each setting has a default. In an operator's own values it has none, so that `global` shows through. */
export function monitoringValues(place: 'global' | 'chart'): Values {
  const setting = <T>(type: z.ZodType<T>, initial: z.core.util.NoUndefined<T>, about: string): z.ZodType =>
    (place === 'global' ? type.default(initial) : type.optional().meta({ examples: [initial] })).describe(about);
  const labels = z.record(z.string(), z.string());
  return {
    scrapeAnnotations: setting(
      z.boolean(),
      true,
      'Annotate the metrics Service for scraping, unless a ServiceMonitor does.',
    ),
    serviceMonitor: group('A ServiceMonitor for the Prometheus Operator.', {
      enabled: setting(z.boolean(), false, 'Create it.'),
      interval: setting(duration, '60s', 'Time between scrapes.'),
      scrapeTimeout: setting(
        duration,
        '30s',
        'Time allowed for a scrape. At most `interval`; the default is shortened to fit.',
      ),
      labels: setting(labels, {}, 'Labels by which your Prometheus selects it.'),
    }),
    prometheusRule: group('Alerts, as a PrometheusRule. They read the series that the ServiceMonitor scrapes.', {
      enabled: setting(z.boolean(), false, 'Create it.'),
      labels: setting(labels, {}, 'Labels by which your Prometheus selects it.'),
      alertLabels: setting(
        alertLabels,
        {},
        'Labels added to every alert, for routing. A name has letters, digits and `_`.',
      ),
      disabledAlerts: setting(z.array(z.string()), [], 'Names of alerts to leave out.'),
      runbookUrl: setting(z.string(), '', 'Where you serve `docs/monitoring.md`. Each alert links to its section.'),
    }),
    grafanaDashboard: group("A dashboard, in a ConfigMap for Grafana's sidecar.", {
      enabled: setting(z.boolean(), false, 'Create it.'),
      namespace: setting(optionalLabel, '', "Where the sidecar looks. Empty: the operator's namespace."),
      labels: setting(labels, { grafana_dashboard: '1' }, 'Labels by which the sidecar selects it.'),
    }),
  };
}
