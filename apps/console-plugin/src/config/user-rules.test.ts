import { ConfigMap } from '@flotilla/runtime/kinds';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { object, planFor, stored } from '../fixtures.ts';
import { PrometheusRule } from '../kinds.ts';

const labels = { netobserv: 'true' };
const BUILT_IN = 'netobserv:health:external_egress:node:src:rate2m';

function annotated(path, text, rules, creationTimestamp = '2026-06-01T00:00:00Z') {
  const metadata = { labels, creationTimestamp, annotations: { 'netobserv.io/network-health': text } };
  return object(PrometheusRule, path, { spec: { groups: [{}, { rules }] } }, metadata);
}

const rule = (path, record, summary = path, created) =>
  annotated(path, JSON.stringify({ [record]: { summary } }), [{ record, labels }], created);

async function plan(objects) {
  const outcome = await planFor({}, { objects });
  const { data } = outcome.find(ConfigMap);
  const skipped = outcome.events.find(({ reason }) => reason === 'HealthRulesSkipped')?.message;
  return { outcome, data, skipped, rules: parse(data['config.yaml']).frontend.recordingAnnotations };
}

test('a description is taken if its rule is recorded and labelled', async () => {
  const text = JSON.stringify({ mine: { summary: 'yes' }, unlabelled: {}, unrecorded: {} });
  const { rules } = await plan([annotated('a/good', text, [{ record: 'mine', labels }, { record: 'unlabelled' }])]);
  expect(Object.entries(rules).filter(([name]) => !name.startsWith('netobserv:'))).toEqual([
    ['mine', { summary: 'yes' }],
  ]);
});

test.each([
  ['not JSON', '{'],
  ['of another shape', '{"bad": {"summary": 1}}'],
  ['nested without end', '['.repeat(100_000) + ']'.repeat(100_000)],
  ['too large once escaped', JSON.stringify({ bad: { summary: '\u007f'.repeat(100_000) } })],
])('an annotation that is %s is skipped with a warning, and harms no other', async (_, text) => {
  const { rules, skipped } = await plan([
    annotated('a/bad', text, [{ record: 'bad', labels }]),
    rule('b/good', 'good'),
  ]);
  expect(['bad', 'good'].filter((name) => name in rules)).toEqual(['good']);
  expect(skipped).toContain('PrometheusRule a/bad');
});

test.each([BUILT_IN, 'netobserv:health:dns_errors:rate2m'])('a tenant cannot describe %s', async (name) => {
  const { data, skipped } = await plan([rule('shop/mine', name)]);
  expect(data).toEqual((await plan([])).data);
  expect(skipped).toContain(`${name}, which is built in`);
});

test("the console's own namespace can", async () => {
  expect((await plan([rule('netobserv/ours', BUILT_IN)])).rules[BUILT_IN]).toEqual({ summary: 'netobserv/ours' });
});

test.each(['a/rival', 'z/rival'])(
  '%s cannot take the rule of another namespace, be it younger or older',
  async (path) => {
    const first = await plan([rule('m/owner', 'orders'), rule(path, 'orders', path, '2026-07-01T00:00:00Z')]);
    expect(first.rules.orders).toEqual({ summary: 'm/owner' });
    expect(first.skipped).toContain(`${path} (only for orders, which namespace m describes)`);
    const older = rule(path, 'orders', path, '2020-01-01T00:00:00Z');
    const later = await plan([...stored(first.outcome), rule('m/owner', 'orders', 'edited'), older]);
    expect(later.rules.orders).toEqual({ summary: 'edited' });
  },
);

test.each(['a', 'z'])('namespace %s gets the room that the others leave, and no more', async (namespace) => {
  const many = Array.from({ length: 60 }, (_, index) => rule(`${namespace}/${index}`, `r${index}`, 'x'.repeat(10_000)));
  const { rules, data, skipped } = await plan([
    ...many,
    rule('m/large', 'large', 'x'.repeat(200_000)),
    rule('n/small', 'small'),
  ]);
  expect(Object.keys(rules)).toEqual(expect.arrayContaining(['large', 'small']));
  expect(Object.keys(JSON.parse(data['rule-owners.json'])).filter((name) => /^r\d/.test(name))).toHaveLength(32);
  expect(skipped).toContain("past its namespace's share");
});
