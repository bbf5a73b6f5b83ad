import { expect, test } from 'vitest';
import { KINDS, parseTargets } from './operators.ts';
import { isDeploymentOf, OPERATOR_LABELS, settingsOf } from './settings.ts';

const [{ operator }] = parseTargets(['interconnect']);
const deployment = (args, env = []) => ({
  metadata: { namespace: 'operators' },
  spec: { template: { spec: { containers: [{ name: 'operator', args, env }] } } },
});

test("reads a Deployment's arguments and variables, and names those that it does not understand", () => {
  const args = ['--watch-namespaces=a,b', '--watch-label-selector', 'shard=1', '--leader-elect', '--newer=1'];
  expect(settingsOf(operator, deployment(args, [{ name: 'QDROUTERD_IMAGE', value: 'env' }]))).toMatchObject({
    given: { routerImage: 'env' },
    namespaces: ['a', 'b'],
    selector: 'shard=1',
    lease: 'flotilla-interconnect',
    ignored: ['--newer'],
  });
});

test.for([
  [{ 'app.kubernetes.io/name': 'interconnect' }, true],
  [{ 'app.kubernetes.io/name': 'renamed', 'helm.sh/chart': 'interconnect-1.2.3-rc.1' }, true],
  [{ 'app.kubernetes.io/name': 'ocm-agent', 'helm.sh/chart': 'ocm-agent-1.2.3' }, false],
])('a Deployment with %j is that of the operator: %s', ([labels, expected]) => {
  const object = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { labels: { ...OPERATOR_LABELS, ...labels } } };
  expect(isDeploymentOf(operator, object)).toBe(expected);
});

const onNode = (name) => ({ name, valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } });

test.for([
  [['--router-image=$(NODE)'], ['--router-image']],
  [['--router-image', '$(NODE)'], ['--router-image']],
  [['--router-image=$(NODE)', '--router-image=b'], []],
  [['--watch-namespaces=$(NODE)', '--watch-namespaces=b'], ['--watch-namespaces']],
  [['--leader-elect', '$(NODE)'], ['$(NODE)']],
  [['--metrics-bind-address=$(NODE):8080'], []],
  [['--router-image=$(NODE)'], [], ['interconnect.router-image=b']],
  [[], ['--router-image'], [], 'QDROUTERD_IMAGE'],
  [['--router-image=b'], [], [], 'QDROUTERD_IMAGE'],
])('of %j, %j stay unknown', ([args, unknown, overrides = [], variable = 'NODE']) => {
  const settings = settingsOf(operator, deployment(args, [onNode(variable)]), overrides);
  expect([[...settings.unknown.keys()], settings.ignored]).toEqual([unknown, []]);
});

test("the operator's namespace comes from the downward API, and `$$` is one `$`", () => {
  const env = [{ name: 'POD_NAMESPACE', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } }];
  expect(settingsOf(operator, deployment(['--child-annotations={"a":"$$(POD_NAMESPACE)"}'], env)).given).toMatchObject({
    operatorNamespace: 'operators',
    childAnnotations: '{"a":"$(POD_NAMESPACE)"}',
  });
});

test("flags in `command` count, but for Node's own", () => {
  const object = deployment(['--watch-namespaces=b']);
  object.spec.template.spec.containers[0].command = ['node', '--no-opt', '/app/main.mjs', '--watch-namespaces=a'];
  expect(settingsOf(operator, object)).toMatchObject({ namespaces: ['a', 'b'], ignored: [] });
});

test('--set replaces a list, and concerns one operator', () => {
  const overrides = ['interconnect.watch-namespaces=c', 'ocm-agent.agent-namespace=d'];
  expect(settingsOf(operator, deployment(['--watch-namespaces=a']), overrides).namespaces).toEqual(['c']);
});

test('the fleet is the five main kinds, spelt as kubectl takes them', () => {
  expect(KINDS.map(({ api }) => api.kind).sort()).toEqual([
    'FlowCollector',
    'Interconnect',
    'KeyPair',
    'OcmAgent',
    'ProvisionManager',
  ]);
  const targets = parseTargets(['KeyPair/a', 'keypairs/b', 'keypair.kupenstack.io/c']);
  expect(targets.map(({ api, name }) => `${api.kind} ${name}`)).toEqual(['KeyPair a', 'KeyPair b', 'KeyPair c']);
});
