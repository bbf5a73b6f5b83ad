import { ConfigMap, Deployment, NetworkPolicy, Pod } from '@flotilla/runtime/kinds';
import { describe, expect, test } from 'vitest';
import { configFor, named, object, OPENSHIFT, originalConsole, ORIGINALS, planFor, stored } from './fixtures.ts';

const approvalIn = ({ problems }) => problems.find(({ reason }) => reason === 'ApprovalNeeded')?.message;

test('it admits its own and the listed namespaces, and anyone to the metrics', async () => {
  const outcome = await planFor({ namespace: 'flows', networkPolicy: { additionalNamespaces: ['ingress'] } });
  const { metadata, spec } = outcome.find(NetworkPolicy);
  expect(metadata.namespace).toBe('flows');
  expect(spec).toEqual({
    podSelector: outcome.find(Deployment).spec.selector,
    policyTypes: ['Ingress'],
    ingress: [
      {
        from: [
          { podSelector: {} },
          { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'ingress' } } },
        ],
      },
      { ports: [{ protocol: 'TCP', port: 9002 }] },
    ],
  });
});

test("it opens no port that NetObserv's policy has closed", async () => {
  const objects = [...originalConsole('standalone'), object(NetworkPolicy, 'netobserv', {}, ORIGINALS)];
  expect((await planFor({}, { objects })).find(NetworkPolicy).spec.ingress).toEqual([{ from: [{ podSelector: {} }] }]);
});

test('it comes before the right to read the FlowCollector, the file and the pods', async () => {
  const { children } = await planFor({});
  const later = children.filter(({ after = [] }) => after.some(({ apply }) => NetworkPolicy.is(apply)));
  expect(later.map(({ apply }) => apply.kind)).toEqual(['ClusterRoleBinding', 'ConfigMap', 'Deployment']);
});

test('beside NetObserv, it has our name and selects our pods', async () => {
  const outcome = await planFor({ consolePlugin: { enable: false } }, { flags: { besideNetobserv: true } });
  const { metadata, spec } = outcome.find(NetworkPolicy);
  expect([metadata.name, spec.podSelector.matchLabels.app]).toEqual(['netobserv-console', 'netobserv-console']);
});

test('enable: false removes it, with a warning', async () => {
  const outcome = await planFor({ networkPolicy: { enable: false } }, { objects: stored(await planFor({})) });
  expect(named(outcome, 'remove')).toEqual(['NetworkPolicy netobserv-plugin']);
  expect(outcome.events[0]).toMatchObject({ type: 'Warning', reason: 'NoAuthentication' });
});

test('no other web site may read the standalone console', async () => {
  expect((await configFor({})).server.corsOrigin).toBe('');
});

describe('a standalone console that runs without one', () => {
  const objects = originalConsole('standalone');

  test('stays open until that is approved, and the token outlasts a longer list', async () => {
    const first = await planFor({}, { objects });
    const again = await planFor({}, { objects: stored(first) });
    expect(again.find(NetworkPolicy)).toBeUndefined();
    expect(again.find(ConfigMap, 'console-plugin-config').data['config.yaml']).not.toContain('corsOrigin');
    expect(approvalIn(again)).toMatch(/port 9001 .*additionalNamespaces.*corsOrigin.*enable: false\. To go ahead/);

    const annotations = { 'flotilla.io/approve': approvalIn(again).split('=').at(-1) };
    const approved = await planFor({ networkPolicy: { additionalNamespaces: ['ingress'] } }, { objects, annotations });
    expect([approvalIn(approved), approved.find(NetworkPolicy)?.kind]).toEqual([undefined, 'NetworkPolicy']);
  });

  test.each([
    ["NetObserv's policy covers it", async () => [...objects, object(NetworkPolicy, 'netobserv', {}, ORIGINALS)]],
    ['ours was deleted', async () => stored(await planFor({})).filter((one) => !NetworkPolicy.is(one))],
    ['it was the plugin', async () => originalConsole('plugin', 'quay.io/netobserv/plugin:v1.11.0')],
  ])('gets it at once if %s', async (_, world) => {
    const outcome = await planFor({ consolePlugin: { standalone: true } }, { objects: await world() });
    expect([approvalIn(outcome), outcome.find(NetworkPolicy)?.kind]).toEqual([undefined, 'NetworkPolicy']);
  });
});

test.each([
  ['becomes the plugin', {}],
  ['is turned off', { consolePlugin: { enable: false } }],
])('when the console %s, the policy goes only after its last open pod', async (_, spec) => {
  const before = await planFor({});
  const pod = object(Pod, 'web-1', {}, before.find(Deployment).spec.template.metadata);
  const policy = stored(before).find(NetworkPolicy.is);
  const removes = async (objects) =>
    named(await planFor(spec, { objects, serves: OPENSHIFT }), 'remove').includes('NetworkPolicy netobserv-plugin');
  const after = [policy, ...stored(await planFor(spec, { serves: OPENSHIFT }))];
  expect([await removes(stored(before)), await removes([...after, pod]), await removes(after)]).toEqual([
    false,
    false,
    true,
  ]);
});
