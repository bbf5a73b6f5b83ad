import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { OPERATORS } from '../../tools/generate/project.ts';
import { findOnPath } from '../../tools/install/packages.ts';
import { root, run } from '../harness/index.ts';

const checks: Record<string, string> = parse(readFileSync(join(root, 'charts/flotilla/generated/argocd-cm.yaml'), 'utf8')).data;

function toLua(value: unknown): string {
  if (Array.isArray(value)) return `{${value.map(toLua).join()}}`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value) ?? 'nil';
  return `{${Object.entries(value).map(([key, field]) => `[${toLua(key)}]=${toLua(field)}`).join()}}`;
}

/** Like Argo CD, gives the script `obj` and none of the standard libraries. */
async function health(object: object) {
  const script = checks['resource.customizations.health.flows.netobserv.io_FlowCollector'];
  const program = `
    local function check(obj, string, math, os, io) ${script} end
    local health = check(${toLua(object)})
    io.write(health.status, ": ", health.message)`;
  return run('lua', ['-'], { input: program });
}

const is = (type: string, status: string, observedGeneration = 2) => ({ type, status, observedGeneration, message: `${type} says` });
const having = (...conditions: object[]) => ({ status: { observedGeneration: 2, conditions } });
const UNSEEN = 'Progressing: Waiting for the operator to see this generation';

test("each operator's kind gets the same check", () => {
  const ours = Object.entries(checks).filter(([key]) => !key.endsWith('_Application'));
  expect(ours).toHaveLength(OPERATORS.length);
  expect(ours.map(([key]) => key.split('_')[1])).toEqual(expect.arrayContaining(['FlowCollector', 'ProvisionManager', 'Interconnect', 'OcmAgent', 'KeyPair']));
  expect(new Set(ours.map(([, script]) => script)).size).toBe(1);
});

// Lua's makers publish no binary, so `npm test` cannot install it everywhere.
test.skipIf(findOnPath('lua') === undefined).each([
  ['no status', {}, {}, UNSEEN],
  ["the CRD's default status", {}, { status: { observedGeneration: -1 } }, UNSEEN],
  ['ready', {}, having(is('Ready', 'True'), { type: 'Deployed' }), 'Healthy: Ready says'],
  ['ready for an older spec', {}, having(is('Ready', 'True', 1)), UNSEEN],
  ['stalled for an older spec', {}, having(is('Ready', 'False', 1), is('Stalled', 'True', 1)), UNSEEN],
  ['rolling out', {}, having(is('Ready', 'False'), is('Reconciling', 'True')), 'Progressing: Ready says'],
  ['stalled', {}, having(is('Ready', 'False'), is('Stalled', 'True')), 'Degraded: Ready says'],
  ['waiting for a Secret', {}, having({ ...is('Ready', 'False'), reason: 'SecretMissing' }), 'Degraded: Ready says'],
  ['waiting for approval', {}, having({ ...is('Ready', 'False'), reason: 'ApprovalNeeded' }), 'Degraded: Ready says'],
  ['waiting for Contrail to start', {}, having({ ...is('Ready', 'False'), reason: 'ConfigNotReady' }), 'Progressing: Ready says'],
  ["under NetObserv's CRD", {}, { status: { conditions: [is('Ready', 'True')] } }, 'Healthy: Ready says'],
  ['beside NetObserv', {}, having(is('Ready', 'True'), { ...is('ConsoleReady', 'False'), reason: 'RollingOut' }), 'Progressing: ConsoleReady says'],
  ['refused beside NetObserv', {}, having(is('Reconciling', 'True'), is('ConsoleReady', 'False')), 'Degraded: ConsoleReady says'],
  ['being deleted', { deletionTimestamp: 'now' }, having(is('Ready', 'True')), 'Progressing: Being deleted'],
  ['held by a finalizer', { deletionTimestamp: 'now' }, having(is('Ready', 'False')), 'Progressing: Ready says'],
  ['paused', { annotations: { 'flotilla.io/paused': 'true' } }, {}, 'Suspended: Paused by the annotation flotilla.io/paused'],
])('%s', async (_, metadata, rest, expected) => {
  expect(await health({ metadata: { generation: 2, ...metadata }, ...rest })).toBe(expected);
});
