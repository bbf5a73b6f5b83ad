// One cluster for three originals, each from before its chart is installed. The other two need Nova and Kubernetes 1.21,
// and are tested with their operators.
import { ClusterVersion, ConfigMap, DaemonSet, Deployment, Lease, Namespace } from '@flotilla/kube-client/kinds';
import { Pod, Service, ServiceAccount, ServiceMonitor } from '@flotilla/kube-client/kinds';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Crd, Csv, PACKAGE_LAYERS, Subscription, WEBHOOK_CONFIGURATIONS } from '../../apps/cli/src/preflight/kinds.ts';
import { OPERATOR_LABELS } from '../../apps/cli/src/settings.ts';
import { FlowCollector } from '../../apps/console-plugin/src/api.ts';
import { Interconnect } from '../../apps/interconnect/src/api.ts';
import { Certificate, Issuer, Route } from '../../apps/interconnect/src/kinds.ts';
import { ManagedNotification } from '../../apps/ocm-agent/src/notification-apis.ts';
import { operator as ocmOperator } from '../../apps/ocm-agent/src/operator.ts';
import * as netobserv from '../console-plugin/netobserv.ts';
import { eventually, isWrite, kubeconfigText, startCluster } from '../harness/index.ts';
import { mesh, originalObjects, STORED_SPEC } from '../interconnect/objects.ts';
import * as ocm from '../ocm-agent/objects.ts';
import { flotilla } from './command.ts';
import { effects, mend, operatorPods, preflight, subjects, takeOver } from './preflight.ts';

const RBAC = 'rbac.authorization.k8s.io';
const ClusterRole = { apiVersion: `${RBAC}/v1`, kind: 'ClusterRole' };
const SyncSet = { apiVersion: 'hive.openshift.io/v1', kind: 'SelectorSyncSet', plural: 'selectorsyncsets' };
const ClusterSync = { apiVersion: 'hiveinternal.openshift.io/v1alpha1', kind: 'ClusterSync', plural: 'clustersyncs' };
const AGENTS = 'ocmagents.ocmagent.managed.openshift.io';
const MESHES = 'interconnects.interconnectedcloud.github.io';

const cluster = await startCluster();
afterAll(() => cluster.stop());
// Admission learns of new kinds only every 30 seconds, and refuses owner references to them until then.
beforeAll(() =>
  cluster.installStandIns(
    Interconnect,
    ...ocmOperator.apis,
    FlowCollector,
    Subscription,
    Csv,
    ...PACKAGE_LAYERS,
    SyncSet,
    { ...ClusterSync, namespaced: true },
    Route,
    ServiceMonitor,
    ClusterVersion,
    ocm.ClusterProxy,
  ),
);

const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
});
const isAdopted = (ns, { metadata: { name, uid } }) =>
  eventually(async () =>
    expect((await ns.get(Deployment, name)).metadata).toMatchObject({
      uid,
      annotations: { 'flotilla.io/owner': expect.any(String) },
    }),
  );

/** The kubeconfig of a new account that has these rights. */
async function account(name, rules) {
  const metadata = { name };
  const subjects = [{ kind: 'ServiceAccount', name, namespace: 'default' }];
  await cluster.apply([
    ServiceAccount.of({ metadata }),
    { ...ClusterRole, metadata, rules },
    {
      ...ClusterRole,
      kind: 'ClusterRoleBinding',
      metadata,
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
      subjects,
    },
  ]);
  return cluster.writeFile(name, kubeconfigText(await cluster.credentialsOf(name, 'default')));
}

describe.concurrent('with no CRD', () => {
  test('it is safe, but not for a user who may not look, or while a flag of our operator is not known', async () => {
    const blind = await preflight(cluster, 'contrail-provisioner', { KUBECONFIG: await account('blind', []) });
    expect(subjects(blind)).toEqual(
      expect.arrayContaining(
        ['deployments', 'pods', 'subscriptions', 'customresourcedefinitions'].map((kind) => `unknown ${kind}`),
      ),
    );

    const ns = cluster.in('installed');
    const labels = { ...OPERATOR_LABELS, 'app.kubernetes.io/name': 'contrail-provisioner' };
    const env = [
      { name: 'WATCHED', valueFrom: { configMapKeyRef: { name: 'settings', key: 'watched' } } },
      { name: 'IMAGE', valueFrom: { configMapKeyRef: { name: 'absent', key: 'image' } } },
    ];
    const args = ['--watch-namespaces=$(WATCHED)', '--init-image=$(IMAGE)'];
    await ns.apply([
      ConfigMap.of({ metadata: { name: 'settings' }, data: { watched: 'contrail' } }),
      operatorPods('installed/ours', { args, env }, { labels }),
    ]);
    const report = await preflight(cluster, 'contrail-provisioner');
    expect(subjects(report)).toEqual(['unknown --init-image']);
    expect(await mend(cluster, report.findings, { INIT_IMAGE: 'busybox:1' })).toMatch(/does not watch.*\nSafe/s);
  });

  test('misuse, and a login that is refused, end with 2', async () => {
    const expired = cluster.writeFile('expired', kubeconfigText({ ...cluster.api.credentials, token: 'expired' }));
    const cases = [
      ['', 'name one operator'],
      ['qdr-operator', 'name one operator'],
      ['interconnect --keep-running name', 'NAMESPACE/NAME'],
      ['interconnect --set interconnect.colour=red', '--colour'],
      [`interconnect --kubeconfig ${expired}`, 'Unauthorized'],
    ];
    for (const [line, cause] of cases)
      expect(await flotilla(`preflight ${line}`, { env: cluster.env })).toMatchObject({
        code: 2,
        stderr: expect.stringContaining(cause),
      });
  });

  test('the original is found as any kind of workload, and by its lock alone', async () => {
    const ns = cluster.in('disguised');
    const image = 'mirror.example:5000/acme-kupenstack-controller@sha256:0a';
    const pod = (name, metadata = {}, container = {}) =>
      Pod.of({
        metadata: { name, labels: { 'control-plane': 'controller-manager' }, ...metadata },
        spec: { containers: [{ name: 'main', image: 'other', ...container }] },
      });
    const like = (kind, name) => ({ ...operatorPods(`disguised/${name}`, { image }), kind });
    const [replicas] = await ns.apply([
      { ...operatorPods('disguised/renamed-5d4', {}), kind: 'ReplicaSet' },
      operatorPods('disguised/renamed', {}),
      operatorPods('disguised/neighbour', {}),
      like(DaemonSet.kind, 'everywhere'),
      like('StatefulSet', 'ordered'),
      pod('bare', {}, { image }),
    ]);
    const held = (holder) => ({
      metadata: { name: 'e2bdf9e1.kupenstack.io' },
      spec: {
        holderIdentity: `${holder}_1`,
        leaseDurationSeconds: 600,
        renewTime: new Date().toISOString().replace('Z', '000Z'),
      },
    });
    await ns.apply([pod('renamed-5d4-x', ownedBy(replicas)), Lease.of(held('renamed-5d4-x'))]);

    // Only the flag leads to this cluster.
    const nowhere = { KUBECONFIG: cluster.writeFile('empty', '') };
    const first = await preflight(cluster, `openstack-keypair --kubeconfig ${cluster.env.KUBECONFIG}`, nowhere);
    const found = [
      'Deployment disguised/renamed',
      'StatefulSet disguised/ordered',
      'DaemonSet disguised/everywhere',
      'Pod disguised/bare',
    ];
    expect(subjects(first)).toEqual(found.map((subject) => `original ${subject}`));
    await mend(cluster, first.findings, nowhere);

    // No kubelet ends it here.
    expect((await ns.get(Pod, 'bare')).spec.activeDeadlineSeconds).toBe(1);
    await ns.patchStatus(Pod, 'bare', { phase: 'Failed' });

    const second = await preflight(cluster, 'openstack-keypair');
    expect(subjects(second)).toEqual(['original Pod disguised/renamed-5d4-x']);
    await Promise.all([mend(cluster, second.findings), ns.delete(Pod, 'renamed-5d4-x')]);
    expect(subjects(await preflight(cluster, 'openstack-keypair'))).toEqual([
      'original Lease disguised/e2bdf9e1.kupenstack.io',
    ]);
    await ns.patch(Lease, 'e2bdf9e1.kupenstack.io', { spec: { renewTime: '2020-01-01T00:00:00.000000Z' } });

    // That leaves nothing but a CRD of another version, which must not pass for one without resources.
    const older = { apiVersion: 'kupenstack.io/v0', kind: 'KeyPair', plural: 'keypairs', namespaced: true };
    await cluster.installStandIns(older);
    const { findings } = await preflight(cluster, 'openstack-keypair');
    expect(findings).toMatchObject([{ check: 'crd', message: expect.stringContaining('upgrade Kupenstack first') }]);
  });
});

test.concurrent('interconnect: from qdr-operator under OLM, which another bundle requires', async () => {
  const [shop, olm] = [cluster.in('shop'), cluster.in('olm')];
  const [resource] = await shop.update(
    mesh(STORED_SPEC, { annotations: { 'flotilla.io/paused': 'true' } }),
    'qdr-operator',
  );
  const children = await shop.update(originalObjects(resource), 'qdr-operator');
  await cluster.in('typo').apply(mesh({ listeners: [{ port: 5672 }, { port: 5672 }] }));
  await cluster.in('loose').apply(mesh({ deploymentPlan: { serviceType: 'Loadbalancer' }, colour: 'red' }));
  const required = { type: 'olm.package.required', value: { packageName: 'amq7-interconnect-operator' } };
  const annotations = { 'operatorframework.io/properties': JSON.stringify({ properties: [required] }) };
  const owning = { customresourcedefinitions: { owned: [{ name: MESHES }] } };
  const [csv, unrelated] = await olm.apply([
    Csv.of({ metadata: { name: 'amq.v1' }, spec: owning }),
    Csv.of({ metadata: { name: 'unrelated.v1' } }),
    Csv.of({ metadata: { name: 'amq.v1', namespace: 'shop', labels: { 'olm.copiedFrom': 'olm' } }, spec: owning }),
    Csv.of({ metadata: { name: 'telemetry.v1', annotations } }),
    Subscription.of({ metadata: { name: 'amq' }, spec: { name: 'repackaged' }, status: { installedCSV: 'amq.v1' } }),
    Subscription.of({ metadata: { name: 'pending' }, spec: { name: 'qdr-operator' } }),
    { ...ClusterRole, metadata: { name: 'amq', labels: { 'olm.owner': 'amq.v1', 'olm.owner.namespace': 'olm' } } },
  ]);
  await olm.apply([
    operatorPods('olm/routers', { image: 'mirror.example/amq7/amq-interconnect-operator@sha256:0a' }, ownedBy(csv)),
    operatorPods('olm/links', { image: 'mirror.example/cloud-interconnect-operator:1' }),
    operatorPods('olm/spared', { command: ['/usr/bin/qdr-operator'] }, ownedBy(unrelated)),
  ]);
  const line = 'interconnect --keep-running olm/spared';

  const admin = await account('admin-of-all', [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }]);
  const before = await preflight(cluster, line, { KUBECONFIG: admin });
  const writes = cluster.audit().filter((request) => request.user.endsWith('admin-of-all') && isWrite(request));
  expect(writes.filter(({ uri }) => !uri.includes('dryRun=All'))).toEqual([]);
  expect(subjects(before)).toEqual([
    'installer ClusterServiceVersion olm/telemetry.v1',
    'installer Subscription olm/amq',
    'installer Subscription olm/pending',
    'installer ClusterServiceVersion olm/amq.v1',
    'original Deployment olm/routers',
    'resource Interconnect loose/mesh',
    'resource Interconnect loose/mesh',
    'resource Interconnect typo/mesh',
  ]);
  const { stdout } = await flotilla(`preflight ${line}`, { env: cluster.env });
  expect(stdout).toContain('\n    kubectl scale deployment.apps/routers -n olm --replicas=0\n');
  expect(stdout).toContain('\n  close Service shop/mesh: port 9999\n');
  expect(stdout + JSON.stringify(before)).not.toMatch(/eightish|ZWlnaHRpc2g/);

  const narrow = await account('meshes-only', [
    { apiGroups: ['interconnectedcloud.github.io'], resources: ['*'], verbs: ['*'] },
  ]);
  expect(subjects(await preflight(cluster, line, { KUBECONFIG: narrow }))).toContain('unknown Interconnect shop/mesh');

  const edit = "sed -i -e /colour/d -e s/Loadbalancer/LoadBalancer/ -e '0,/^  - port: 5672/s//  - port: 5673/'";
  await mend(cluster, before.findings, { KUBE_EDITOR: edit });
  const after = await preflight(cluster, line);
  expect(after).toMatchObject({ safe: true, resources: 3 });
  expect(effects(after)).toEqual([
    'delete DaemonSet shop/mesh',
    'delete Route shop/mesh-9999',
    'restart Deployment shop/mesh',
    'close Service shop/mesh',
  ]);
  expect((await olm.get(Deployment, 'routers')).spec.replicas).toBe(0);
  expect((await cluster.get(ClusterRole, 'amq')).metadata.labels).toBeUndefined();

  const operator = await takeOver(cluster, 'interconnect', after);
  await shop.patch(Interconnect, 'mesh', { metadata: { annotations: null } });
  await isAdopted(shop, children.find(Deployment.is));
  await operator.stop();

  // One Secret is missing, and the other is for cert-manager to issue.
  await cluster.installStandIns(Certificate, Issuer);
  const tls = {
    listeners: [{ port: 5671, sslProfile: 'own' }],
    sslProfiles: [{ name: 'own', credentials: 'own-tls' }],
  };
  await cluster.in('needy').apply(mesh(tls));
  await cluster.in('issued').apply(mesh({ ...tls, sslProfiles: [{ name: 'own', generateCredentials: true }] }));
  const last = await preflight(cluster, line);
  expect(last.findings).toMatchObject([
    {
      subject: 'Interconnect needy/mesh',
      message: expect.stringContaining('own-tls'),
      commands: [expect.stringMatching(/^kubectl edit /)],
    },
  ]);
  expect(effects(last)).toContain('restart Interconnect issued/mesh');
});

test.concurrent('ocm-agent: from Package Operator under Hive', async () => {
  const agents = cluster.in(ocm.NS);
  const [hive, instance] = [{ 'hive.openshift.io/managed': 'true' }, { 'package-operator.run/instance': 'oao' }];
  await cluster.apply([...ocm.openShift, Namespace.of({ metadata: { name: ocm.NS, labels: hive } })]);
  const route = { metadata: { name: 'ocm-agent' }, data: { serviceURL: ocm.urlOf('classic') } };
  await cluster.in('openshift-monitoring').update(ConfigMap.of(route), 'ocm-agent-operator');
  expect(effects(await preflight(cluster, 'ocm-agent'))).toEqual(['delete ConfigMap openshift-monitoring/ocm-agent']);

  let owner;
  for (const layer of PACKAGE_LAYERS.slice(2)) {
    const metadata = owner ? { name: 'oao-1', labels: instance, ...ownedBy(owner) } : { name: 'oao', labels: hive };
    [owner] = await cluster.apply(layer.of({ metadata }));
  }
  const packaged = { labels: instance, ...ownedBy(owner) };
  await cluster.patch(Crd, AGENTS, { metadata: packaged });
  const [agent] = await agents.update(ocm.agent('classic'), 'kubectl');
  const children = await agents.update(ocm.childrenOfOriginal(agent), 'ocm-agent-operator');
  const notifications = ['Low', 'Moderate', 'Important', 'Warning'].map((severity) => ({
    name: severity,
    severity,
    summary: 'summary',
    activeBody: 'body',
    resendWait: 1,
  }));
  await agents.apply(ManagedNotification.of({ metadata: { name: 'all' }, spec: { notifications } }));
  const synced = (...names) => ({ selectorSyncSets: names.map((name) => ({ name })) });
  await agents.apply([
    operatorPods(`${ocm.NS}/oao`, { image: 'mirror.example/ocm-agent-operator:1' }, packaged),
    operatorPods(`${ocm.NS}/catalog`, { image: 'mirror.example/ocm-agent-operator-registry:1' }),
    {
      apiVersion: SyncSet.apiVersion,
      kind: SyncSet.kind,
      metadata: { name: 'oao' },
      spec: { resourceApplyMode: 'Sync' },
    },
    {
      apiVersion: ClusterSync.apiVersion,
      kind: ClusterSync.kind,
      metadata: { name: 'east', namespace: 'hub' },
      status: synced('oao', 'other'),
    },
  ]);

  const before = await preflight(cluster, 'ocm-agent');
  expect(subjects(before)).toEqual([
    `installer ClusterPackage oao, Namespace ${ocm.NS}`,
    'installer ClusterPackage oao',
    'installer ClusterObjectDeployment oao-1',
    'installer ClusterObjectSet oao-1',
    `original Deployment ${ocm.NS}/oao`,
  ]);

  // The cluster stands in for Hive's too. Until Hive has let go, neither finding can be pasted away.
  const hub = { HIVE_CONTEXT: 'flotilla', HIVE_NAMESPACE: 'hub', SYNC_SET: 'oao' };
  for (const env of [{}, hub, { ...hub, HIVE_NAMESPACE: 'mistyped' }])
    await expect(mend(cluster, before.findings.slice(0, 1), env)).rejects.toThrow();
  await expect(mend(cluster, before.findings.slice(1, 2))).rejects.toThrow();
  expect((await cluster.get(PACKAGE_LAYERS[2], 'oao')).metadata.labels).toEqual(hive);
  await cluster.in('hub').patchStatus(ClusterSync, 'east', synced('other'));
  await mend(cluster, before.findings, hub);

  const after = await preflight(cluster, 'ocm-agent');
  expect(after).toMatchObject({ safe: true, resources: 2 });
  expect(effects(after)).toContain(`delete Secret ${ocm.NS}/former-token`);
  expect((await cluster.get(Crd, AGENTS)).metadata).not.toHaveProperty('deletionTimestamp');
  const operator = await takeOver(cluster, 'ocm-agent', after);
  await isAdopted(agents, children.find(Deployment.is));
  await operator.settled();
  await operator.stop();

  await cluster.in('elsewhere').apply(ocm.agent('stray'));
  const { findings } = await preflight(cluster, 'ocm-agent');
  expect(findings).toMatchObject([
    { subject: 'OcmAgent elsewhere/stray', message: expect.stringContaining(`must be ${ocm.NS}`) },
  ]);
  await mend(cluster, findings, { KUBE_EDITOR: `sed -i s/elsewhere/${ocm.NS}/` });
  expect((await agents.get(ocm.OcmAgent, 'stray')).spec).toEqual(ocm.agent('stray').spec);
});

test.concurrent('console-plugin: from an old NetObserv under OLM v1, with its webhooks and finalizer', async () => {
  const home = cluster.in(netobserv.NAMESPACE);
  const { ORIGINAL_CRD } = netobserv;
  const [current] = ORIGINAL_CRD.spec.versions;
  const storing = (version) => ['v1beta1', 'v1beta2'].map((name) => ({ ...current, name, storage: name === version }));
  for (const version of ['v1beta1', 'v1beta2'])
    await cluster.patch(Crd, ORIGINAL_CRD.metadata.name, { spec: { versions: storing(version) } });
  const [owner] = await cluster.update(netobserv.collector({ agent: { type: 'eBPF' } }), 'manager');
  await cluster.patch(FlowCollector, 'cluster', { metadata: { finalizers: ['flows.netobserv.io/finalizer'] } });
  const children = await cluster.update(netobserv.originals(owner).console, 'manager');
  const [extension] = await cluster.apply(
    PACKAGE_LAYERS[0].of({
      metadata: { name: 'flows' },
      spec: { source: { catalog: { packageName: 'netobserv-operator' } } },
    }),
  );
  const service = { namespace: netobserv.NAMESPACE, name: 'hooks' };
  const webhook = (name, clientConfig, group = 'flows.netobserv.io', resource = '*') => ({
    name,
    clientConfig,
    rules: [{ apiGroups: [group], apiVersions: ['*'], operations: ['CREATE', 'UPDATE'], resources: [resource] }],
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  });
  const [Validating] = WEBHOOK_CONFIGURATIONS;
  const gone = { service: { ...service, name: 'gone' } };
  const webhooks = [
    webhook('other.example.com', gone, 'example.com'),
    webhook('renamed.example.com', { service }),
    webhook('left.example.com', gone, '*', 'flowcollectors'),
  ];
  await home.apply([
    operatorPods('netobserv/flows', { args: ['--flowlogs-pipeline-image=flp'] }, ownedBy(extension)),
    // With no address, so that the API server dials nothing.
    Service.of({
      metadata: service,
      spec: { clusterIP: 'None', selector: { 'control-plane': 'controller-manager' }, ports: [{ port: 443 }] },
    }),
    Validating.of({ metadata: { name: 'hooks' }, webhooks }),
  ]);
  const conversion = { strategy: 'Webhook', webhook: { clientConfig: { service }, conversionReviewVersions: ['v1'] } };
  await cluster.patch(Crd, ORIGINAL_CRD.metadata.name, { spec: { conversion } });

  const before = await preflight(cluster, 'console-plugin');
  expect(subjects(before).filter((one) => !one.startsWith('unknown'))).toEqual([
    `crd CustomResourceDefinition ${ORIGINAL_CRD.metadata.name}`,
    `crd CustomResourceDefinition ${ORIGINAL_CRD.metadata.name}`,
    'webhook ValidatingWebhookConfiguration hooks',
    'webhook ValidatingWebhookConfiguration hooks',
    'installer ClusterExtension flows',
    'original Deployment netobserv/flows',
    'finalizer FlowCollector cluster',
  ]);
  const beside = await preflight(cluster, 'console-plugin --set console-plugin.beside-netobserv=true');
  expect(beside).toMatchObject({ safe: true, values: [{ name: 'crds.enabled' }, { name: 'besideNetObserv' }] });

  // The conversion webhook stays for as long as older objects may need it.
  await expect(mend(cluster, before.findings.slice(1, 2))).rejects.toThrow();
  // No original answers its webhooks here, so they are mended first.
  await mend(cluster, [...before.findings.slice(2, 4), ...before.findings]);
  const after = await preflight(cluster, 'console-plugin');
  expect(after).toMatchObject({ safe: true, values: [{ name: 'crds.enabled', value: false }] });
  expect(effects(after)).toContain('restart Deployment netobserv/netobserv-plugin');
  const policies = (await cluster.get(Validating, 'hooks')).webhooks.map(({ failurePolicy }) => failurePolicy);
  expect(policies).toEqual(['Fail', 'Ignore', 'Ignore']);
  const operator = await takeOver(cluster, 'console-plugin', after);
  await isAdopted(home, children.find(Deployment.is));
  await operator.stop();

  // Removing the finalizer now would delete the pipeline.
  await cluster.patch(FlowCollector, 'cluster', { metadata: { finalizers: ['flows.netobserv.io/finalizer'] } });
  await cluster.delete(FlowCollector, 'cluster');
  const { findings } = await preflight(cluster, 'console-plugin');
  expect(findings).toMatchObject([{ check: 'finalizer', commands: [expect.stringMatching(/^flotilla backup /)] }]);
});
