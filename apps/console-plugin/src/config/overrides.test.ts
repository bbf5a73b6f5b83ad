import { Deployment } from '@flotilla/runtime/kinds';
import { expect, test } from 'vitest';
import { configFor, planFor } from '../fixtures.ts';
import { flags } from '../flags.ts';

const given = (overrides) => ({ flags: { configOverrides: JSON.stringify(overrides) } });

test('keys are added, replaced and removed, and the rest stay', async () => {
  const spec = { consolePlugin: { portNaming: { portNames: { 80: 'web' } } } };
  const usual = await configFor(spec);
  const { tenantID: _, ...loki } = usual.loki;
  const overrides = {
    loki: { tenantID: null, labels: ['no'], useMocks: false },
    frontend: { portNaming: { portNames: { 81: 'on' } } },
    later: { nested: { size: 0, unset: null } },
  };
  expect(await configFor(spec, given(overrides))).toEqual({
    ...usual,
    loki: { ...loki, labels: ['no'], useMocks: false },
    frontend: { ...usual.frontend, portNaming: { enable: true, portNames: { 80: 'web', 81: 'on' } } },
    later: { nested: { size: 0 } },
  });
});

test('a map in the place of a list edits its entries by id or name, in place', async () => {
  const usual = await configFor({});
  const [first, second, ...others] = usual.frontend.columns;
  const { frontend, prometheus } = await configFor(
    {},
    given({
      frontend: { columns: { [first.id]: null, [second.id]: { width: 5 }, SrcASN: { name: 'ASN' } } },
      prometheus: { metrics: { netobserv_later_total: { enabled: true } } },
    }),
  );
  expect(frontend.columns).toEqual([{ ...second, width: 5 }, ...others, { id: 'SrcASN', name: 'ASN' }]);
  expect(prometheus.metrics).toEqual([...usual.prometheus.metrics, { name: 'netobserv_later_total', enabled: true }]);
});

test('the pods roll for a change of an override, and not for the order of its keys', async () => {
  const template = async (server) => (await planFor({}, given({ server }))).find(Deployment).spec.template;
  expect(await template({ a: 1, b: 2 })).toEqual(await template({ b: 2, a: 1 }));
  expect(await template({ a: 1, b: 2 })).not.toEqual(await template({ a: 1, b: 3 }));
});

test.each([
  ['frontend: {}', 'JSON object'],
  ['[]', 'JSON object'],
  ['{"server": null}', 'section'],
  ['{"server": {"port": 80}}', 'advanced.port'],
  ['{"server": {"metricsPort": null}}', 'metricsPort'],
])('the flag refuses %s', (configOverrides, words) => {
  expect(flags.safeParse({ configOverrides }).error?.message).toContain(words);
});
