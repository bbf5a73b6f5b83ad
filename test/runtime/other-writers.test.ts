// The runtime among other writers and a server that says no, shown on the operator in test/website.
import { crdOf } from '@flotilla/manifests/generate';
import { ConfigMap, Deployment, Secret, Service } from '@flotilla/runtime/kinds';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually, startCluster } from '../harness/index.ts';
import { Website } from '../website/operator.ts';

const Event = { apiVersion: 'events.k8s.io/v1', kind: 'Event' };
const site = { apiVersion: Website.apiVersion, kind: 'Website', metadata: { name: 'a' }, spec: { html: 'hello' } };
let cluster;

beforeAll(async () => {
  cluster = await startCluster();
  await cluster.apply(crdOf(Website));
});
afterAll(() => cluster?.stop());

const start = (namespace, args = [], name = namespace) =>
  cluster.startOperator(name, { entry: 'test/website/main.ts', args: [`--watch-namespaces=${namespace}`, ...args] });

async function running(namespace, { onTestFinished }) {
  const ns = cluster.in(namespace);
  await ns.apply(site);
  const operator = await start(namespace);
  onTestFinished(() => operator.kill());
  await eventually(() => ns.condition(Website, 'a', 'Ready'));
  const notes = async (wanted) =>
    (await ns.list(Event)).filter(({ reason }) => reason === wanted).map(({ note }) => note);
  return { ns, operator, notes };
}

test.concurrent('only the fields that make our apply invalid are removed, and an event names them', async (context) => {
  const { ns, notes } = await running('invalid', context);
  const sidecar = { name: 'sidecar', image: 'theirs', volumeMounts: [{ name: 'page', mountPath: '/page' }] };
  const { spec } = (await ns.get(Deployment, 'a')).spec.template;
  const web = { ...spec.containers[0], env: [{ name: 'THEIRS', value: 'stays' }] };
  const volumes = [{ name: 'page', emptyDir: {} }];
  await ns.patch(Deployment, 'a', {
    spec: { minReadySeconds: 7, template: { spec: { containers: [web, sidecar], volumes } } },
  });
  await ns.patch(Service, 'a', { spec: { sessionAffinity: 'ClientIP', ports: [{ port: 81 }] } });

  await eventually(async () =>
    expect((await notes('FieldsRemoved')).map((note) => note.split(': ')[1]).sort()).toEqual([
      'spec.ports[port=81,protocol=TCP]',
      'spec.template.spec.volumes[name=page].emptyDir',
    ]),
  );
  expect((await ns.get(Service, 'a')).spec).toMatchObject({ sessionAffinity: 'ClientIP', ports: [{ port: 80 }] });
  expect((await ns.get(Deployment, 'a')).spec).toMatchObject({
    minReadySeconds: 7,
    template: { spec: { containers: [{ env: web.env }, sidecar], volumes: [{ configMap: { name: 'a' } }] } },
  });
});

test.concurrent('a second release under the same field manager is slowed down and named', async (context) => {
  const { ns, notes } = await running('twins', context);
  const twin = await start('twins', ['--image=other'], 'twin');
  context.onTestFinished(() => twin.kill());
  await eventually(async () => expect((await notes('Contested')).join()).toMatch(/Another release .* Deployment a/));
  expect((await ns.get(Deployment, 'a')).metadata.generation).toBeLessThan(25);
});

test.concurrent(
  'a new value of flotilla.io/reconcile tries a refused write at once, and is acknowledged',
  async (context) => {
    const { ns, operator, notes } = await running('asked', context);
    await ns.patch(ConfigMap, 'a', { immutable: true });
    await ns.patch(Website, 'a', { spec: { html: 'new' } });
    await eventually(async () => expect(await notes('ChildRefused')).toHaveLength(1));
    for (const value of ['1', '2', '3']) {
      const before = operator.writes().filter(({ code }) => code === 422).length;
      await ns.patch(Website, 'a', { metadata: { annotations: { 'flotilla.io/reconcile': value } } });
      await eventually(async () =>
        expect((await ns.condition(Website, 'a', 'ReconcileHandled')).message).toBe(`flotilla.io/reconcile=${value}`),
      );
      expect(operator.writes().filter(({ code }) => code === 422).length).toBeGreaterThan(before);
    }
  },
);

test.concurrent('a restored resource waits for its Secret, and makes a new one only when approved', async (context) => {
  const { ns, operator, notes } = await running('restored', context);
  const { annotations } = (await ns.get(Website, 'a')).metadata;
  await ns.delete(Website, 'a');
  await eventually(async () => expect(await ns.find(Secret, 'a')).toBeUndefined());
  await ns.apply({ ...site, metadata: { name: 'a', annotations } });

  const [note] = await eventually(async () => {
    expect(await notes('ApprovalNeeded')).toHaveLength(1);
    return notes('ApprovalNeeded');
  });
  expect(await operator.metrics()).toMatch(/^flotilla_approval_needed\{.*name="a".*\} 1$/m);
  expect(await ns.find(Secret, 'a')).toBeUndefined();
  await ns.patch(Website, 'a', { metadata: { annotations: { 'flotilla.io/approve': note.split('=').at(-1) } } });
  await eventually(() => ns.condition(Website, 'a', 'Approved'));
  expect(await ns.find(Secret, 'a')).toBeDefined();
  expect(await operator.metrics()).not.toMatch(/^flotilla_approval_needed\{/m);
});

test.concurrent('an immutable Secret is taken back in another namespace, with all that was added', async (context) => {
  const { ns } = await running('moved-from', context);
  const added = { labels: { backup: 'nightly' }, annotations: { 'example.org/copy-to': 'edge' } };
  await ns.patch(Secret, 'a', { metadata: added, data: { alice: 'c2VjcmV0' }, immutable: true });
  const backup = [await ns.get(Website, 'a'), await ns.get(Secret, 'a')];

  const there = cluster.in('moved-to');
  await there.apply(ConfigMap.of({ metadata: { name: 'makes-the-namespace' } }));
  for (const { metadata, ...body } of backup) {
    const { name, labels, annotations } = metadata;
    const path = await cluster.api.path(body, 'moved-to');
    await cluster.api.request('POST', `${path}?fieldManager=restorer`, {
      ...body,
      metadata: { name, labels, annotations },
    });
  }
  const operator = await start('moved-to');
  context.onTestFinished(() => operator.kill());
  await eventually(() => there.get(Deployment, 'a'));
  expect(await there.get(Secret, 'a')).toMatchObject({
    metadata: { ...added, ownerReferences: [{ uid: (await there.get(Website, 'a')).metadata.uid }] },
    data: backup[1].data,
    immutable: true,
  });
});
