import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadOperator, OPERATORS, VERSION } from '../../tools/generate/project.ts';
import { controllersOf } from '../../tools/generate/rights.ts';
import { parseManifests, root, run, scratchFolder } from '../harness/index.ts';
import { containers, deployments, EVERYTHING, HELMS, ofKind, render, rulesOf, template } from './helm.ts';

const DIGEST = `sha256:${'a'.repeat(64)}`;
const argsOf = async (chart: string, values: object) => containers(await render(chart, values)).flatMap(({ args }) => args);
const monitored = (serviceMonitor: object, prometheusRule = {}) => ({ monitoring: { serviceMonitor: { enabled: true, ...serviceMonitor }, prometheusRule } });

describe.each(HELMS)('%s', (helm) => {
  test('lints every chart strictly', async () => {
    const charts = [...OPERATORS, 'flotilla', 'common'].map((name) => `charts/${name}`);
    expect(await run(helm, ['lint', '--strict', ...charts], { cwd: root })).toContain(`${charts.length} chart(s) linted, 0 chart(s) failed`);
  });

  test('renders the same valid objects twice, with the longest release name and a +build version', async () => {
    const folder = scratchFolder('chart');
    const chart = join(folder, 'flotilla');
    // An archive holds real files where the checkout has links, so the edits below stay in the copy.
    await run(helm, ['package', 'charts/flotilla', '--destination', folder], { cwd: root });
    await run('tar', ['-xzf', `flotilla-${VERSION}.tgz`], { cwd: folder });
    for (const name of OPERATORS) {
      const file = join(chart, 'charts', name, 'Chart.yaml');
      writeFileSync(file, readFileSync(file, 'utf8').replace(/^(version|appVersion): .*/gm, `$&+build.${'1-'.repeat(30)}0`));
    }
    const options = { helm, release: `9${'r'.repeat(52)}` };
    const [text, again] = await Promise.all([template(chart, EVERYTHING, options), template(chart, EVERYTHING, options)]);
    expect(again).toBe(text);
    expect(text).toContain('_build.');
    expect(text).not.toContain('helm.sh/hook');

    const objects = parseManifests(text);
    const identities = objects.map(({ kind, metadata }) => `${kind} ${metadata.namespace} ${metadata.name}`);
    expect(new Set(identities).size).toBe(objects.length);
    for (const { kind, metadata } of objects) {
      if (kind !== 'CustomResourceDefinition') expect(metadata.name).toMatch(/^[a-z0-9][-a-z0-9]{0,61}[a-z0-9]$/);
      if (kind === 'Service') expect(metadata.name).toMatch(/^[a-z]/);
      for (const value of Object.values(metadata.labels ?? {})) expect(value).toMatch(/^\w([-.\w]{0,61}[a-zA-Z0-9])?$/);
    }
    for (const { image } of containers(objects)) expect(image).not.toContain('+');
  });

  test("an operator's own monitoring values win over the global ones, also when false", async () => {
    const global = { monitoring: { serviceMonitor: { enabled: true, interval: '45s' } } };
    const off = { monitoring: { serviceMonitor: { enabled: false } } };
    const objects = await render('flotilla', { global, interconnect: off }, { helm });
    const monitors = ofKind(objects, 'ServiceMonitor');
    expect(monitors).toHaveLength(OPERATORS.length - 1);
    for (const monitor of monitors) expect(monitor).toHaveProperty('spec.endpoints.0.interval', '45s');
    const annotated = ofKind(objects, 'Service').filter(({ metadata }) => metadata.annotations?.['prometheus.io/scrape']);
    expect(annotated.map(({ metadata }) => metadata.name)).toEqual(['x-interconnect-metrics']);
  });
});

test.each([
  ['interconnect', { replicaCont: 2 }, 'replicaCont'],
  ['interconnect', { image: { digest: 'abc' } }, 'digest'],
  ['flotilla', { interconect: { enabled: false } }, 'interconect'],
  ['flotilla', { global: { imageRegistri: 'a' } }, 'imageRegistri'],
  ['flotilla', { 'openstack-keypair': { openstack: { pollSecs: 1 } } }, 'pollSecs'],
  ['interconnect', { replicaCount: 2, leaderElection: { enabled: false } }, 'needs leaderElection.enabled'],
  ['interconnect', { serviceAccount: { create: false } }, 'serviceAccount.name is required'],
  ['interconnect', { resources: { limits: { memory: '256m' } } }, 'at least 64Mi'],
  ['interconnect', { shards: [{ name: 'a' }, { name: 'a' }] }, 'used twice'],
  ['interconnect', { monitoring: { prometheusRule: { enabled: true } } }, 'needs monitoring.serviceMonitor.enabled'],
  ['interconnect', { global: EVERYTHING.global, monitoring: { prometheusRule: { disabledAlerts: ['Nope'] } } }, 'no alert Nope'],
  ['interconnect', monitored({ interval: '15s', scrapeTimeout: '1m' }), 'scrapeTimeout (1m) is longer than the interval (15s)'],
  ['interconnect', monitored({ interval: '0s' }), 'must be more than 0'],
  ['interconnect', monitored({ interval: '30s1m' }), 'interval'],
  ['interconnect', monitored({ interval: '5m' }, { enabled: true }), 'interval under 5m'],
  ['interconnect', monitored({}, { alertLabels: { 'on-call': 'a' } }), 'on-call'],
  ['interconnect', { crds: { only: true, enabled: false } }, 'would install nothing'],
  ['interconnect', { rbac: { namespaced: true, allowTeamInstalls: true } }, 'release that installs the CRDs'],
  ['contrail-provisioner', { rbac: { namespaced: true } }, /needs cluster-wide rights on .*nodes/],
  ['console-plugin', { rbac: { namespaced: true } }, /needs cluster-wide rights on .*flowcollectors/],
  ['ocm-agent', { rbac: { allowTeamInstalls: true } }, /needs cluster-wide rights on .*clusterversions/],
  ['ocm-agent', { watchNamespaces: ['a'] }, 'must include agentNamespace'],
])('%s refuses %j', async (chart, values, cause) => {
  await expect(template(chart, values)).rejects.toThrow(cause);
});

test.each([
  [{ interval: '15s' }, '15s'],
  [{ interval: '1m30s', scrapeTimeout: '90000ms' }, '90000ms'],
  [{ interval: '08m' }, '30s'],
])('under %j, a scrape may take %s', async (serviceMonitor, timeout) => {
  const [monitor] = ofKind(await render('interconnect', monitored(serviceMonitor)), 'ServiceMonitor');
  expect(monitor).toHaveProperty('spec.endpoints.0.scrapeTimeout', timeout);
});

test.each([
  [true, 'Prune=false,Delete=false'],
  [false, 'Prune=confirm'],
])('with crds.keep: %s, Argo CD prunes no CRD unasked', async (keep, options) => {
  const [crd] = ofKind(await render('interconnect', { crds: { keep } }), 'CustomResourceDefinition');
  expect(crd.metadata.annotations).toHaveProperty(['argocd.argoproj.io/sync-options'], options);
});

test('the umbrella leaves out an operator that is not enabled', async () => {
  const text = await template('flotilla', { 'ocm-agent': { enabled: false } });
  expect(deployments(parseManifests(text))).toHaveLength(OPERATORS.length - 1);
  expect(text).not.toContain('ocm');
});

test.each(OPERATORS)('the notes of %s warn of finalizers if it sets any', async (name) => {
  const args = ['install', 'x', `charts/${name}`, '--dry-run=client'];
  const notes = (await run('helm', args, { cwd: root, env: { KUBECONFIG: '/dev/null' } })).split('\nNOTES:\n')[1];
  const finalizes = controllersOf(await loadOperator(name)).some(({ finalizer }) => finalizer);
  expect(notes?.includes('carry a finalizer')).toBe(finalizes);
});

test('what is kept is kept from Helm and from Argo CD, and has a switch', async () => {
  const kept = async (values: object) =>
    (await render('flotilla', values)).filter(({ metadata }) => metadata.annotations?.['helm.sh/resource-policy']);
  const objects = await kept({});
  expect(ofKind(objects, 'CustomResourceDefinition')).toEqual(ofKind(await render('flotilla'), 'CustomResourceDefinition'));
  for (const { metadata } of objects) {
    expect(metadata.annotations).toHaveProperty(['argocd.argoproj.io/sync-options'], 'Prune=false,Delete=false');
    expect(metadata.annotations).toHaveProperty(['argocd.argoproj.io/compare-options'], 'IgnoreExtraneous');
  }
  const crds = { enabled: false };
  expect(
    await kept({
      ...Object.fromEntries(OPERATORS.map((name) => [name, { crds }])),
      'ocm-agent': { crds, agent: { createNamespace: false, createServiceAccount: false, createRole: false } },
      'console-plugin': { crds, createTokenReviewRole: false },
    }),
  ).toEqual([]);
});

describe('images', () => {
  test.each([
    [{}, 'registry.invalid/flotilla-interconnect:t'],
    [{ global: { imageRegistry: 'mirror.test' } }, 'mirror.test/flotilla-interconnect:t'],
    [{ global: { imageRegistry: 'mirror.test', operatorRegistry: 'own.test/a/' } }, 'own.test/a/flotilla-interconnect:t'],
    [{ image: { repository: 'whole.test:5000/op', digest: DIGEST } }, `whole.test:5000/op:t@${DIGEST}`],
  ])("the operator's image under %j", async (values, image) => {
    const objects = await render('interconnect', { ...values, image: { tag: 't', ...('image' in values && values.image) } });
    expect(containers(objects)[0]?.image).toBe(image);
  });

  test("by default, the workloads' images are the operators' own defaults, letter for letter", async () => {
    const args = await argsOf('flotilla', { global: { operatorRegistry: 'own.test' } });
    const defaults = await Promise.all(OPERATORS.map(async (name) => Object.entries((await loadOperator(name)).flags.parse({}))));
    const images = defaults.flat().filter(([flag]) => /Images?$/.test(flag));
    const flags = images.map(([flag, image]) => `--${flag.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}=${image}`);
    expect(args.filter((arg) => /-images?=/.test(arg)).toSorted()).toEqual(flags.toSorted());
  });

  test('every workload image follows the mirror and takes a digest', async () => {
    const values = { global: { imageRegistry: 'mirror.test' }, interconnect: { routerImage: { digest: DIGEST } } };
    const args = (await argsOf('flotilla', values)).filter((arg) => /-images?=/.test(arg));
    const images = args.flatMap((arg) => arg.split(';')).map((entry) => entry.split('=').at(-1));
    expect(images.length).toBeGreaterThanOrEqual(4);
    for (const image of images) expect(image).toMatch(/^mirror\.test\//);
    expect(images.filter((image) => image?.endsWith(`@${DIGEST}`))).toHaveLength(1);
  });
});

describe('the Deployment', () => {
  test.each([
    ['256Mi', 192],
    ['1.5Gi', 1152],
    ['1G', 714],
    [536870912, 384],
    [null, undefined],
  ])('a memory limit of %s allows a heap of %s MiB', async (memory, heap) => {
    const [container] = containers(await render('interconnect', { resources: { limits: { memory } } }));
    expect(container?.env.find(({ name }) => name === 'NODE_OPTIONS')?.value).toBe(heap && `--max-old-space-size=${heap}`);
  });

  test('takes its placement and extensions from the values', async () => {
    const pod = {
      affinity: { nodeAffinity: {} },
      tolerations: [{ operator: 'Exists' }],
      priorityClassName: 'high',
      volumes: [{ name: 'v', emptyDir: {} }],
    };
    const objects = await render('interconnect', {
      ...pod,
      fullnameOverride: 'op',
      namespaceOverride: 'elsewhere',
      nodeSelector: { disk: 'ssd' },
      topologySpreadConstraints: [{ maxSkew: 1 }],
      podLabels: { team: 'a', 'app.kubernetes.io/name': 'stolen' },
      podAnnotations: { note: 'b' },
      global: { imagePullSecrets: ['one'], commonLabels: { tier: 'c' } },
      imagePullSecrets: [{ name: 'two' }, 'one'],
      volumeMounts: [{ name: 'v', mountPath: '/v' }],
      extraEnv: [{ name: 'NODE_OPTIONS', value: '--trace-gc' }],
      extraArgs: ['--more'],
      extraObjects: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: '{{ .Release.Name }}-more' } }],
    });
    const [deployment] = deployments(objects);
    const [container] = containers(objects);
    expect(ofKind(objects, 'Deployment')[0]?.metadata).toMatchObject({ name: 'op', namespace: 'elsewhere', labels: { tier: 'c' } });
    expect(deployment?.template).toMatchObject({
      metadata: { labels: { ...deployment?.selector.matchLabels, team: 'a', tier: 'c' }, annotations: { note: 'b' } },
      spec: {
        ...pod,
        nodeSelector: { disk: 'ssd' },
        imagePullSecrets: [{ name: 'one' }, { name: 'two' }],
        topologySpreadConstraints: [{ maxSkew: 1, labelSelector: deployment?.selector }],
      },
    });
    expect(deployment?.selector.matchLabels).not.toHaveProperty('tier');
    expect(container?.args.at(-1)).toBe('--more');
    expect(container?.volumeMounts).toEqual([{ name: 'v', mountPath: '/v' }]);
    expect(container?.env.filter(({ name }) => name === 'NODE_OPTIONS')).toEqual([{ name: 'NODE_OPTIONS', value: '--trace-gc' }]);
    expect(ofKind(objects, 'ConfigMap')[0]?.metadata.name).toBe('x-more');
  });

  test('passes the settings for children as flags', async () => {
    const args = await argsOf('interconnect', {
      global: { children: { labels: { a: '1', b: '1' }, imagePullSecrets: ['one'] } },
      children: { labels: { b: '2' }, annotations: { c: '$(POD_NAMESPACE)' }, imagePullSecrets: ['two'] },
    });
    expect(args).toContain('--child-labels={"a":"1","b":"2"}');
    expect(args).toContain('--child-annotations={"c":"$$(POD_NAMESPACE)"}');
    expect(args).toContain('--workload-pull-secrets=one,two');
  });

  test('never runs two pods at once without leader election', async () => {
    const objects = await render('interconnect', { leaderElection: { enabled: false } });
    expect(deployments(objects)[0]?.strategy).toEqual({ type: 'Recreate' });
    expect(containers(objects)[0]?.args.join()).not.toContain('leader-elect');
  });

  test('each shard has its own pods, Lease, selector and budget', async () => {
    const shards = [{ name: 'big', replicaCount: 2, resources: { limits: { memory: '1Gi' } } }];
    const objects = await render('interconnect', { shards, watchLabelSelector: 'team=a' });
    const settings = containers(objects).map(({ args }) => args.filter((arg) => /^--(leader-elect-id|watch-label)/.test(arg)));
    expect(settings).toEqual([
      ['--leader-elect-id=flotilla-interconnect', '--watch-label-selector=team=a,!flotilla.io/shard'],
      ['--leader-elect-id=flotilla-interconnect-shard-big', '--watch-label-selector=team=a,flotilla.io/shard=big'],
    ]);
    const [main, big] = deployments(objects);
    expect(big?.template.metadata.labels).not.toMatchObject(main?.selector.matchLabels ?? {});
    expect(containers(objects)).toMatchObject([
      { resources: { limits: { memory: '256Mi' } } },
      { resources: { limits: { memory: '1Gi' }, requests: { cpu: '10m' } } },
    ]);
    expect(ofKind(objects, 'PodDisruptionBudget')).toMatchObject([{ spec: { selector: big?.selector } }]);
  });
});

describe('rights', () => {
  const aggregated = (role: { metadata: object }) => JSON.stringify(role.metadata).includes('aggregate-to');

  test('users may write meshes and KeyPairs, and nothing else, through the built-in roles', async () => {
    const rules = rulesOf(ofKind(await render('flotilla'), 'ClusterRole').filter(aggregated));
    const resources = (verb: string) => rules.filter(({ verbs }) => verbs.includes(verb)).flatMap((rule) => rule.resources);
    const written = ['create', 'update', 'patch', 'delete'].flatMap(resources);
    expect(resources('get')).toEqual(expect.arrayContaining(['flowcollectors', 'provisionmanagers', 'ocmagents']));
    expect(new Set(written)).toEqual(new Set(['interconnects', 'interconnects/scale', 'keypairs']));
  });

  test.each(['interconnect', 'openstack-keypair'])('with watchNamespaces, %s has no right in the cluster', async (chart) => {
    const objects = await render(chart, { watchNamespaces: ['a', 'b'] });
    expect(ofKind(objects, 'ClusterRoleBinding')).toEqual([]);
    expect(ofKind(objects, 'RoleBinding').map(({ metadata }) => metadata.namespace)).toEqual(['a', 'b', 'operators']);
  });

  test.each([
    ['interconnect', { rbac: { namespaced: true } }],
    ['openstack-keypair', { crds: { enabled: false }, watchNamespaces: ['a'] }],
  ])('%s with %j has no cluster-scoped object', async (chart, values) => {
    expect((await render(chart, values)).filter(({ metadata }) => !metadata.namespace)).toEqual([]);
  });

  test('crds.only gives the CRDs and their additions to the built-in roles, and nothing else', async () => {
    const objects = await render('flotilla', { ...EVERYTHING, global: { ...EVERYTHING.global, crds: { only: true } } });
    expect(ofKind(objects, 'CustomResourceDefinition').length).toBeGreaterThanOrEqual(OPERATORS.length);
    expect(objects.filter((object) => object.kind !== 'CustomResourceDefinition' && !aggregated(object))).toEqual([]);
  });

  test('the additions to the built-in roles come with the CRDs, unless asked for', async () => {
    const roles = async (values: object) => ofKind(await render('interconnect', values), 'ClusterRole').filter(aggregated);
    expect(await roles({ crds: { only: true } })).toHaveLength(2);
    expect(await roles({ global: { crds: { enabled: false } } })).toEqual([]);
    expect(await roles({ crds: { enabled: false }, rbac: { aggregateClusterRoles: true } })).toHaveLength(2);
  });

  test.each([
    ['ocm-agent', { agentNamespace: 'agents' }, ['agents']],
    ['console-plugin', { certificateNamespaces: ['a', 'b'] }, ['a', 'b']],
    ['console-plugin', {}, [undefined]],
  ])('%s with %j may list Secrets only in %j', async (chart, values, namespaces) => {
    const roles = (await render(chart, values)).filter(({ kind }) => kind.endsWith('Role'));
    const listing = roles.filter((role) => rulesOf([role]).some((rule) => rule.resources.includes('secrets') && !rule.resourceNames));
    expect(listing.map(({ metadata }) => metadata.namespace)).toEqual(namespaces);
  });
});
