import { readFileSync } from 'node:fs';
import { Deployment } from '@flotilla/runtime/kinds';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { configFor, OPENSHIFT, planFor } from '../fixtures.ts';

const warningOf = async (wanted, spec, setting) =>
  (await planFor(spec, setting)).events.find(({ reason }) => reason === wanted)?.message;
const querier = (manual, mode = 'Manual') => ({ prometheus: { querier: { mode, manual } } });
const onOpenShift = { serves: OPENSHIFT };

describe('a token that the standalone console lacks', () => {
  test.each([
    ['spec.loki.mode', 'loki', { loki: { mode: 'LokiStack' } }],
    ['spec.loki.manual.authToken', 'loki', { loki: { mode: 'Manual', manual: { authToken: 'Forward' } } }],
    ['manual.forwardUserToken', 'prometheus', querier({ forwardUserToken: true })],
    ['manual.forwardUserToken', 'prometheus', querier({ forwardUserToken: true }, 'Auto')],
  ])('is still forwarded where %s asks for it, with a warning', async (field, source, spec) => {
    expect((await configFor(spec))[source].forwardUserToken).toBe(true);
    expect(await warningOf('NoUserToken', spec)).toContain(field);
    expect(await warningOf('NoUserToken', spec, onOpenShift)).toBeUndefined();
  });

  test.each([
    { loki: { enable: false, mode: 'LokiStack' } },
    { loki: { manual: { authToken: 'Forward' } } },
    querier({ forwardUserToken: true }, 'Auto'),
  ])('is no matter in a setting that is not in use: %j', async (spec) => {
    expect(
      await warningOf('NoUserToken', { ...spec, consolePlugin: { standalone: true } }, onOpenShift),
    ).toBeUndefined();
  });
});

describe('the health page', () => {
  const alertManager = { url: 'https://am' };

  test('works in the example', async () => {
    const { spec } = parse(readFileSync(new URL('../../examples/flowcollector.yaml', import.meta.url), 'utf8'));
    expect((await configFor(spec)).prometheus.alertManager.url).toMatch(/^http/);
    expect(await warningOf('NoHealthPage', spec)).toBeUndefined();
  });

  test.each([querier({}), querier({ alertManager }, 'Auto')])(
    'is missing from a standalone 1.11.4 with %j',
    async (spec) => {
      const flags = { standaloneImage: 'console:v1.11.4-community' };
      expect(await warningOf('NoHealthPage', spec, { flags })).toContain('alertManager.url');
      expect(await warningOf('NoHealthPage', spec)).toBeUndefined();
      expect(await warningOf('NoHealthPage', spec, onOpenShift)).toBeUndefined();
    },
  );

  test("is warned of a CA for Alertmanager that is not Prometheus's", async () => {
    const tls = (name) => ({ enable: true, caCert: { name, certFile: 'ca.crt' } });
    const spec = (name) => querier({ tls: tls('shared'), alertManager: { ...alertManager, tls: tls(name) } });
    expect(await warningOf('AlertmanagerTLSIgnored', spec('own'))).toContain('alertManager.tls');
    expect(await warningOf('AlertmanagerTLSIgnored', spec('shared'))).toBeUndefined();
  });
});

test.each([
  ['agent.ebpf.features', { agent: { ebpf: { features: ['FlowRTT', 'Later'] } } }],
  ['processor.metrics.includeList', { processor: { metrics: { includeList: ['node_tls_flows_total', 'Later'] } } }],
  ['processor.metrics.additionalIncludeList', { processor: { metrics: { additionalIncludeList: ['Later'] } } }],
  ['processor.metrics.healthRules', { processor: { metrics: { healthRules: [{ template: 'Later' }] } } }],
])('a name of a later NetObserv in %s is reported, and the console runs', async (field, spec) => {
  expect((await planFor(spec)).find(Deployment)).toBeDefined();
  expect(await warningOf('UnknownNames', spec)).toMatch(new RegExp(`know: Later in spec.${field}$`));
});
