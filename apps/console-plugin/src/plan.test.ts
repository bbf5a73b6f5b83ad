import {
  ClusterRoleBinding,
  ClusterVersion,
  ConfigMap,
  Deployment,
  HorizontalPodAutoscaler,
  Namespace,
  Service,
  ServiceMonitor,
} from '@flotilla/runtime/kinds';
import { describe, expect, test } from 'vitest';
import { deploymentWith, named, object, OPENSHIFT, ORIGINALS, planFor } from './fixtures.ts';
import { Console, ConsolePlugin } from './kinds.ts';

const podOf = (outcome) => outcome.find(Deployment).spec.template.spec;
const childOf = (outcome, kind) => outcome.children.find((child) => child.apply?.kind === kind);
const consoleWith = (plugins) => object(Console, 'cluster', { spec: { plugins } });
const pluginFor = (name) =>
  object(ConsolePlugin, 'netobserv-plugin', { spec: { backend: { service: { name } } } }, ORIGINALS);

describe('what is deployed', () => {
  test('an empty spec on plain Kubernetes gives a standalone console behind a NetworkPolicy', async () => {
    const outcome = await planFor({});
    expect(named(outcome, 'apply')).toEqual([
      'Namespace netobserv',
      'ServiceAccount netobserv-plugin',
      'ClusterRoleBinding netobserv-token-review-plugin',
      'NetworkPolicy netobserv-plugin',
      'ClusterRole netobserv-plugin-flowcollector',
      'ClusterRoleBinding netobserv-plugin-flowcollector',
      'ConfigMap console-plugin-config',
      'Deployment netobserv-plugin',
      'Service netobserv-plugin',
      'Service netobserv-plugin-metrics',
    ]);
    expect(podOf(outcome).containers[0].image).toContain('standalone-frontend');
    expect(outcome.events).toEqual([]);
  });

  test.each([
    [undefined, true],
    [false, true],
    [true, false],
  ])('with the plugin API and standalone: %s, plugin mode is %s', async (standalone, isPlugin) => {
    const version = object(ClusterVersion, 'version', {
      status: { history: [{ state: 'Completed', version: '4.18.2' }] },
    });
    const world = { serves: [...OPENSHIFT, ServiceMonitor], objects: [version, consoleWith([])] };
    const outcome = await planFor({ consolePlugin: { standalone } }, world);
    expect(outcome.find(ConsolePlugin) !== undefined).toBe(isPlugin);
    expect(outcome.children.some((child) => 'patch' in child)).toBe(isPlugin);
    expect(podOf(outcome).containers[0].image).toMatch(
      isPlugin ? /console-plugin:v1.12.0-community-pf5$/ : /standalone/,
    );
    expect(podOf(outcome).volumes.some(({ name }) => name === 'netobserv-plugin-cert')).toBe(isPlugin);
    expect(outcome.find(ServiceMonitor).spec.endpoints[0].scheme).toBe(isPlugin ? 'https' : 'http');
  });

  test('standalone: false without the plugin API deploys nothing, and says why', async () => {
    const outcome = await planFor({ consolePlugin: { standalone: false } });
    expect(outcome.children).toEqual([]);
    expect(outcome.status.components.plugin).toMatchObject({
      state: 'Failure',
      message: expect.stringContaining('ConsolePlugin'),
    });
  });

  test.each([
    { execution: { mode: 'OnHold' } },
    { consolePlugin: { enable: false } },
    { loki: { enable: false }, prometheus: { querier: { enable: false } } },
  ])("%j removes the console's objects and no others", async (spec) => {
    const objects = [
      deploymentWith({}),
      pluginFor('netobserv-plugin'),
      object(ClusterRoleBinding, 'netobserv-token-review-plugin', {}, { labels: ORIGINALS.labels }),
      object(Service, 'netobserv-plugin'),
      object(ConfigMap, 'console-plugin-config', {}, { ...ORIGINALS, labels: { 'netobserv-managed': 'false' } }),
      object(Deployment, 'flowlogs-pipeline', {}, ORIGINALS),
    ];
    const outcome = await planFor(spec, { objects, serves: OPENSHIFT });
    expect(outcome.children).toHaveLength(3);
    expect(named(outcome, 'remove')).toEqual([
      'ConsolePlugin netobserv-plugin',
      'ClusterRoleBinding netobserv-token-review-plugin',
      'Deployment netobserv-plugin',
    ]);
  });

  test('an existing namespace is not named, and one that is ending is waited for', async () => {
    expect((await planFor({}, { objects: [object(Namespace, 'netobserv')] })).find(Namespace)).toBeUndefined();
    const ending = await planFor({}, { objects: [object(Namespace, 'netobserv', {}, { deletionTimestamp: 'now' })] });
    expect(ending.children).toBeUndefined();
    expect(ending.problems).toMatchObject([{ reason: 'NamespaceTerminating' }]);
  });

  test.each([
    [ORIGINALS.ownerReferences, 'use'],
    [[], 'stall'],
  ])('an object labelled netobserv-managed: "false" with owners %j: %s', async (ownerReferences, foreign) => {
    const metadata = { ownerReferences, labels: { 'netobserv-managed': 'false' } };
    const outcome = await planFor({}, { objects: [object(ConfigMap, 'console-plugin-config', {}, metadata)] });
    expect(childOf(outcome, 'ConfigMap').foreign).toBe(foreign);
  });
});

describe('the pods', () => {
  test('env is sorted and may replace GODEBUG, args are appended, and resources replace the default', async () => {
    const advanced = { env: { ZED: '1', GODEBUG: '', ALPHA: '2' }, args: ['-x'], port: 8443 };
    const [container] = podOf(
      await planFor({ consolePlugin: { advanced, resources: { limits: { cpu: 1 } } } }),
    ).containers;
    expect(container.env.map(({ name, value }) => `${name}=${value}`)).toEqual(['GODEBUG=', 'ALPHA=2', 'ZED=1']);
    expect(container.args).toEqual(['-loglevel', 'info', '-config', '/opt/app-root/config.yaml', '-x']);
    expect(container.resources).toEqual({ limits: { cpu: '1' } });
    expect(container.readinessProbe).toEqual({ tcpSocket: { port: 8443 } });
  });

  test('they roll when the file changes, and not for the order of a map', async () => {
    const template = async (filter) =>
      (await planFor({ consolePlugin: { quickFilters: [{ name: 'x', filter }] } })).find(Deployment).spec.template;
    expect(await template({ a: '1', b: '2' })).toEqual(await template({ b: '2', a: '1' }));
    expect(await template({ a: '1', b: '2' })).not.toEqual(await template({ a: '1', b: '3' }));
  });

  test.each([
    [{}, undefined, false],
    [{ unmanagedReplicas: true }, ['spec.replicas'], false],
    [{ autoscaler: { status: 'Enabled' } }, ['spec.replicas'], true],
  ])('with %j, set only at creation: %j', async (consolePlugin, initial, autoscaled) => {
    const outcome = await planFor({ consolePlugin });
    expect(childOf(outcome, 'Deployment').initial).toEqual(initial);
    expect(outcome.find(HorizontalPodAutoscaler) !== undefined).toBe(autoscaled);
  });
});

describe('registration', () => {
  test.each([
    [['b', 'a'], true, [{ spec: { plugins: ['b', 'a', 'netobserv-plugin'] } }]],
    [undefined, true, [{ spec: { plugins: ['netobserv-plugin'] } }]],
    [['netobserv-plugin', 'a'], true, []],
    [['netobserv-plugin'], false, []],
    [[], false, []],
  ])('plugins %j with register: %s', async (plugins, register, merges) => {
    const outcome = await planFor(
      { consolePlugin: { advanced: { register } } },
      { serves: OPENSHIFT, objects: [consoleWith(plugins)] },
    );
    expect(outcome.children.flatMap((child) => child.merge ?? [])).toEqual(merges);
  });

  test('without a Console, the rest is deployed', async () => {
    const outcome = await planFor({}, { serves: OPENSHIFT });
    expect(outcome.find(ConsolePlugin)).toBeDefined();
    expect(outcome.status.components.plugin).toMatchObject({ state: 'Failure', reason: 'ConsoleMissing' });
  });
});

describe('beside NetObserv', () => {
  const flags = { besideNetobserv: true };

  test('only the ConsolePlugin keeps its name, and pods lack part-of', async () => {
    const spec = { consolePlugin: { enable: false, autoscaler: { status: 'Enabled' } } };
    const outcome = await planFor(spec, { flags, serves: [...OPENSHIFT, ServiceMonitor] });
    expect(named(outcome, 'apply').filter((name) => !/netobserv-(token-review-)?console/.test(name))).toEqual([
      'Namespace netobserv',
      'ConsolePlugin netobserv-plugin',
    ]);
    expect(Object.keys(outcome.find(Deployment).spec.template.metadata.labels)).toEqual(['app', 'version']);
    expect(
      JSON.stringify([outcome.find(ServiceMonitor), outcome.find(Service), outcome.find(ConsolePlugin).spec]),
    ).not.toContain('netobserv-plugin');
  });

  test.each([
    ['netobserv-console', ['ConsolePlugin netobserv-plugin']],
    ['netobserv-plugin', []],
  ])(
    'when its own console is on, a ConsolePlugin that points at %s gives the removals %j',
    async (service, removed) => {
      const outcome = await planFor(
        {},
        { flags, serves: OPENSHIFT, objects: [pluginFor(service), deploymentWith({})] },
      );
      expect(named(outcome, 'remove')).toEqual(removed);
      expect(outcome.objects).toEqual([]);
    },
  );

  test('a hand-back removes the ConsolePlugin before what it points at', async () => {
    const ours = [Deployment, Service].map((kind) => object(kind, 'netobserv-console', {}, ORIGINALS));
    const { children } = await planFor(
      {},
      { flags, serves: OPENSHIFT, objects: [...ours, pluginFor('netobserv-console')] },
    );
    const plugin = { remove: ConsolePlugin };
    expect(children).toMatchObject([
      plugin,
      { remove: Deployment, after: [plugin] },
      { remove: Service, after: [plugin] },
    ]);
  });
});

describe('bad specs', () => {
  const labels = ['Namespace', 'OwnerName', 'Type'].flatMap((label) => [`SrcK8S_${label}`, `DstK8S_${label}`]);
  const excludeLabels = [...labels, 'K8S_FlowLayer', 'FlowDirection'];
  const tls = { enable: true, caCert: { name: 'ca' } };
  const caAt = (reference) => ({ enable: true, caCert: { certFile: 'ca.crt', ...reference } });

  test.each([
    ['consolePlugin.advanced.port', { consolePlugin: { advanced: { port: 9002 } } }],
    ['consolePlugin.autoscaler.minReplicas', { consolePlugin: { autoscaler: { status: 'Enabled', minReplicas: 4 } } }],
    ['networkPolicy.additionalNamespaces[1]', { networkPolicy: { additionalNamespaces: ['ops', '*'] } }],
    ['loki.readTimeout', { loki: { readTimeout: '1d' } }],
    ['prometheus.querier.timeout', { prometheus: { querier: { timeout: '30' } } }],
    ['loki.advanced.excludeLabels', { loki: { advanced: { excludeLabels } } }],
    ['loki.monolithic.url', { loki: { monolithic: { url: '' } } }],
    ['loki.manual.querierUrl', { loki: { mode: 'Manual', manual: { querierUrl: ' ' } } }],
    ['loki.lokiStack.name', { loki: { mode: 'LokiStack', lokiStack: { name: '' } } }],
    ['prometheus.querier.manual.url', { prometheus: { querier: { manual: { url: '' } } } }],
    ['loki.monolithic.tls.caCert.certFile', { loki: { monolithic: { tls } } }],
    [
      'loki.monolithic.tls.caCert.certFile',
      { loki: { monolithic: { tls: caAt({ name: 'a', certFile: '../run/token' }) } } },
    ],
    ['loki.monolithic.tls.caCert.name', { loki: { monolithic: { tls: caAt({ name: 'a/b' }) } } }],
    [
      'loki.manual.statusTls.userCert.certFile',
      { loki: { mode: 'Manual', manual: { statusTls: { enable: true, userCert: { name: 'u' } } } } },
    ],
    [
      'loki.monolithic.tls.caCert',
      { loki: { monolithic: { tls: caAt({ name: 'netobserv-plugin-cert', namespace: 'x' }) } } },
    ],
    [
      'loki.monolithic.tls.caCert',
      {
        loki: { monolithic: { tls: caAt({ name: 'ca', namespace: 'x' }) } },
        prometheus: { querier: { manual: { tls: caAt({ name: 'ca' }) } } },
      },
    ],
  ])('%s is refused, and no child is touched', async (field, spec) => {
    const outcome = await planFor(spec);
    expect(outcome.problems).toMatchObject([{ state: 'stalled', field: `spec.${field}` }]);
    expect(outcome.children).toBeUndefined();
    expect(outcome.status.components.plugin.state).toBe('Failure');
  });

  test.each([
    { consolePlugin: { autoscaler: { minReplicas: 4, maxReplicas: 0 } } },
    { loki: { advanced: { excludeLabels } }, processor: { addZone: true } },
    { loki: { enable: false, monolithic: { url: '', tls }, advanced: { excludeLabels } } },
    { loki: { manual: { querierUrl: '', tls }, lokiStack: { name: '' } } },
    { loki: { monolithic: { tls: { ...tls, insecureSkipVerify: true } } } },
    { loki: { monolithic: { tls: { enable: true, userCert: { name: 'unused' } } } } },
    { prometheus: { querier: { manual: { url: '', alertManager: { tls } } } } },
    { networkPolicy: { additionalNamespaces: ['*'] } },
    { namespace: '', execution: { mode: '' } },
  ])('a flaw in a setting that is not in use does no harm: %j', async (spec) => {
    expect((await planFor(spec, { serves: OPENSHIFT })).find(Deployment).metadata.namespace).toBe('netobserv');
  });
});
