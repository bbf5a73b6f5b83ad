// Today's build takes over what each earlier release stored.
import { isDeepStrictEqual } from 'node:util';
import { ClusterRoleBinding } from '@flotilla/kube-client/kinds';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ConsolePlugin } from '../../apps/console-plugin/src/kinds.ts';
import { finishRollouts, templateOf } from '../faults/rollouts.ts';
import { titleOf } from '../faults/state.ts';
import { eventually, startCluster } from '../harness/index.ts';
import { skipWithoutOpenStack, startOpenStack } from '../../tools/local/openstack.ts';
import { isRecorded, readFixture, recordedReleases, restore } from './fixture.ts';
import { INSTALLATIONS } from './installations.ts';
import { cloudEnv, inInstallation, isResource, untilReady } from './steps.ts';

const [MINUTE, DAY] = [60_000, 86_400_000];

/** For the newer default image. */
const CONSOLES = [
  'Deployment netobserv/netobserv-plugin: restarted once',
  'Deployment netobserv/netobserv-console: restarted once',
];

/** What an upgrade from each release may change. CHANGELOG.md must give the reason for each entry. */
const EXPECTED = {
  '0.1.0': [
    ...CONSOLES,
    // Copies that the console never used. Their sources stay.
    'ConfigMap netobserv/flows-ca-bundle: deleted',
    'Secret netobserv/flows-query-frontend-http: deleted',
  ],
  '0.2.0': CONSOLES,
};

/** The resources that wait for approval after the upgrade, with what changes once they have it. */
const ON_APPROVAL = {
  'Interconnect routers/mesh': [
    'Deployment routers/mesh: restarted once',
    'Ingress routers/mesh-8080: deleted',
    'Ingress routers/mesh-55671: deleted',
    // The certificate no longer names that Ingress's host. Its CA stays.
    'Secret routers/mesh-inter-router-credentials: data changed',
  ],
  'Interconnect routers/orders': ['Deployment routers/orders: restarted once'],
  'Interconnect routers/gateway': ['Deployment routers/gateway: restarted once'],
};
const ON_APPROVAL_IF_STANDALONE = {
  'FlowCollector /cluster': ['Deployment netobserv/netobserv-plugin: restarted once'],
};

let cluster, installedValues, openStack;
beforeAll(async () => {
  cluster = await startCluster();
});
afterAll(async () => {
  await cluster?.stop();
  await openStack?.stop();
});

/** Restores a fixture, and runs `act` while its operators believe that it was recorded `age` milliseconds ago. */
async function takeOver(release, installation, age, act) {
  const { values = {}, examples, needsOpenStack } = installation;
  if (!isDeepStrictEqual(values, installedValues))
    await cluster.installChart('flotilla', { values, args: ['--reset-values'] });
  installedValues = values;
  const user = needsOpenStack ? await (openStack ??= await startOpenStack()).addUser() : undefined;
  const fixture = readFixture(release, installation.name);
  // By the real clock, the fixture's certificates would come up for renewal within months.
  const env = {
    ...cloudEnv(cluster, user),
    NODE_OPTIONS: `--import=${import.meta.resolve('./clock.js')}`,
    CLOCK_STARTS_AT: new Date(Date.parse(fixture.recordedAt) + age).toISOString(),
  };
  await inInstallation(cluster, installation, async () => {
    const stored = await restore(cluster, fixture, user);
    const operators = await Promise.all(Object.keys(examples).map((name) => cluster.startOperator(name, { env })));
    try {
      await act({ stored, operators, user, fixture });
    } finally {
      await Promise.all(operators.map((operator) => operator.kill()));
    }
  });
}

const currentOf = (object) => cluster.find(object, object.metadata.name, object.metadata.namespace);

/** What has happened to the stored objects that a user would notice. */
async function changesTo(stored) {
  const changes = [];
  for (const before of stored) {
    const after = await currentOf(before);
    const differs = (part) => !isDeepStrictEqual(part(before), part(after));
    const note = (what) => changes.push(`${titleOf(before)}: ${what}`);
    if (after?.metadata.uid !== before.metadata.uid || after.metadata.deletionTimestamp) note('deleted');
    else if (before.kind === 'Secret' && differs(({ data }) => data)) note('data changed');
    else if (/nodes$/.test(before.metadata.name) && differs(({ data }) => data)) note('machines changed');
    else if (differs(templateOf))
      note(after.metadata.generation === before.metadata.generation + 1 ? 'restarted once' : 'restarted repeatedly');
    // A new CRD may add defaults.
    if (after && isResource(before)) expect(after.spec).toMatchObject(before.spec);
  }
  return changes;
}

async function approve(resource) {
  const { name, namespace } = resource.metadata;
  const objects = namespace ? cluster.in(namespace) : cluster;
  const [, token] = /approve=([\w-]+)/.exec((await objects.condition(resource, name)).message);
  await objects.patch(resource, name, { metadata: { annotations: { 'flotilla.io/approve': token } } });
}

for (const release of recordedReleases()) {
  describe(`from ${release}`, () => {
    for (const installation of INSTALLATIONS.filter(({ name }) => isRecorded(release, name))) {
      const skip = installation.needsOpenStack && skipWithoutOpenStack('the upgrade of openstack-keypair');

      test(`${installation.name}: no Secret's data changes, and no pod template without approval`, { skip }, () =>
        takeOver(release, installation, MINUTE, async ({ stored, operators, user, fixture }) => {
          const resources = stored.filter(isResource);
          const settled = () => Promise.all(operators.map((operator) => operator.settled(500)));
          await settled();
          // The stored conditions say Ready already. Without them, Ready shows that today's build has reconciled.
          for (const resource of resources) {
            const { name, namespace } = resource.metadata;
            await cluster.in(namespace).patchStatus(resource, name, { conditions: [] });
          }
          const isStandalone = !installation.standIns?.includes(ConsolePlugin);
          const onApproval = { ...ON_APPROVAL, ...(isStandalone && ON_APPROVAL_IF_STANDALONE) };
          const waiting = resources.filter((resource) => titleOf(resource) in onApproval);
          await untilReady(cluster, resources, (one) => (waiting.includes(one) ? 'ApprovalNeeded' : undefined));
          await settled();
          expect((await changesTo(stored)).filter((one) => !EXPECTED[release]?.includes(one))).toEqual([]);

          const upgraded = (await Promise.all(stored.map(currentOf))).filter(Boolean);
          for (const resource of waiting) await approve(resource);
          await untilReady(cluster, resources);
          await settled();
          expect((await changesTo(upgraded)).sort()).toEqual(waiting.flatMap((one) => onApproval[titleOf(one)]).sort());
          // Whoever reaches a standalone console would read the FlowCollector with it.
          expect(await cluster.find(ClusterRoleBinding, 'netobserv-plugin-flowcollector')).toBeUndefined();
          expect(await user?.keys()).toEqual(fixture.cloud?.keys);
          expect(user?.proxy.writes ?? []).toEqual([]);
        }),
      );
    }
  });
}

test.for([
  ['without-loki', { standaloneImage: { tag: 'v1.11.3-community' } }],
  [
    'beside-netobserv',
    {
      besideNetObserv: true,
      pluginImages: [
        {
          from: 'default',
          registry: 'quay.io',
          repository: 'netobserv/network-observability-console-plugin',
          tag: 'v1.11.3-community-pf4',
        },
      ],
    },
  ],
])('from 0.2.0, %s: a console that is pinned to 1.11.3 keeps its file and its pods', ([name, pinned]) => {
  const installation = { ...INSTALLATIONS.find((one) => one.name === name), values: { 'console-plugin': pinned } };
  return takeOver('0.2.0', installation, MINUTE, async ({ stored, operators: [operator] }) => {
    const file = stored.find(({ data }) => data?.['config.yaml']);
    // A repair shows that today's build has reconciled.
    const { name: fileName, namespace } = file.metadata;
    await cluster.in(namespace).delete(file, fileName);
    expect((await eventually(() => cluster.get(file, fileName, namespace))).data).toEqual(file.data);
    await operator.settled(500);
    expect(await changesTo(stored.filter((one) => one !== file))).toEqual([]);
  });
});

test('the comparison can fail: 300 days after the recording, certificates are renewed and routers restart', () => {
  const [{ examples, ...kubernetes }] = INSTALLATIONS;
  const routers = { ...kubernetes, examples: { interconnect: examples.interconnect } };
  return takeOver('0.1.0', routers, 300 * DAY, ({ stored }) =>
    eventually(async () => {
      await finishRollouts(cluster);
      const changes = (await changesTo(stored)).join('\n');
      expect(changes).toMatch(/^Secret routers\/mesh-.*: data changed$/m);
      expect(changes).toMatch(/^Deployment routers\/mesh: restarted/m);
    }),
  );
});
