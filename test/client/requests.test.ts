import { ApiError, refOf, ReplyTooLarge } from '@flotilla/kube-client';
import { ConfigMap, Deployment, Namespace, NetworkPolicy, Secret, Service } from '@flotilla/kube-client/kinds';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventually, startCluster } from '../harness/index.ts';
import { bedFor } from './bed.ts';

let cluster;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => cluster?.stop());

const failure = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  );

describe.concurrent('verbs', () => {
  test('creates, reads, updates, patches and deletes', async (t) => {
    const { client, proxy, configMap } = await bedFor(t, cluster);
    const created = await client.create(ConfigMap, configMap('a', { x: '1' }));
    const ref = refOf(ConfigMap, created);
    expect(await client.get(ref)).toEqual(created);
    await client.update(ConfigMap, { ...created, data: { x: '2' } });
    await expect(client.update(ConfigMap, created)).rejects.toMatchObject({ code: 409, reason: 'Conflict' });
    await client.patch(ref, { merge: { data: { y: '3' } } });
    const patched = await client.patch(ref, { json: [{ op: 'remove', path: '/data/x' }] });
    expect(patched.data).toEqual({ y: '3' });
    await expect(client.delete(ref, { uid: 'another' })).rejects.toMatchObject({ code: 409 });
    expect(await client.delete(ref, { uid: created.metadata.uid })).toBeUndefined();
    expect(await client.get(ref)).toBeUndefined();
    expect(await client.delete(ref)).toBeUndefined();
    expect(new Set(proxy.requests().map((r) => `${r.connection} ${r.headers['user-agent']}`))).toEqual(
      new Set(['1 under-test/1']),
    );
  });

  test('an apply is forced, and a dry run stores nothing', async (t) => {
    const { client, admin, configMap } = await bedFor(t, cluster);
    await admin.apply(configMap('a', { x: 'theirs' }));
    expect((await client.apply(ConfigMap, configMap('a', { x: 'dry' }), { dryRun: true })).data.x).toBe('dry');
    expect((await admin.get(ConfigMap, 'a')).data.x).toBe('theirs');
    const applied = await client.apply(ConfigMap, configMap('a', { x: 'ours' }));
    expect(applied.metadata.managedFields).toMatchObject([{ manager: 'under-test', operation: 'Apply' }]);
  });

  test('writes status through its subresource', async (t) => {
    const { client, namespace } = await bedFor(t, cluster);
    const service = Service.of({
      metadata: { name: 'a', namespace },
      spec: { type: 'LoadBalancer', ports: [{ port: 80 }] },
    });
    await client.apply(Service, service);
    const status = { loadBalancer: { ingress: [{ hostname: 'a.example' }] } };
    const stored = await client.apply(Service, Service.of({ metadata: service.metadata, status }), {
      subresource: 'status',
    });
    expect(stored.status).toEqual(status);
  });

  test('loses no field and changes no text', async (t) => {
    const { client, admin, namespace, configMap } = await bedFor(t, cluster);
    const spec = { podSelector: {}, ingress: [{ from: [{ ipBlock: { cidr: '10.0.0.0/8' } }] }] };
    await client.apply(NetworkPolicy, NetworkPolicy.of({ metadata: { name: 'a', namespace }, spec }));
    expect((await admin.get(NetworkPolicy, 'a')).spec).toMatchObject(spec);

    const data = {
      odd: 'a\u0000\u007f\u0085 \u009f \u2028 \u2029\ufeff\uffff/\\"\t\r\n',
      large: '🚢é'.repeat(100_000),
    };
    expect((await client.apply(ConfigMap, configMap('a', data))).data).toEqual(data);
  });

  test('refuses unknown fields unless lenient, and does not quote the object', async (t) => {
    const { client, namespace } = await bedFor(t, cluster);
    const secret = Secret.of({ metadata: { name: 'a', namespace }, data: { password: btoa('hunter2') } });
    await expect(client.create(Secret, { ...secret, typo: 1 })).rejects.toThrow('unknown field "typo"');
    expect(await client.create(Secret, { ...secret, typo: 1 }, { lenient: true })).not.toHaveProperty('typo');
    const { message, causes } = await failure(client.patch(refOf(Secret, secret), { merge: { typo: 1 } }));
    expect(message).toContain('unknown field "typo"');
    expect(JSON.stringify([message, causes])).not.toMatch(/password|aHVudGVyMg/);
  });

  test('an apply refuses an unknown field, in a built-in and in a custom kind', async (t) => {
    const { client, namespace, configMap } = await bedFor(t, cluster);
    await expect(client.apply(ConfigMap, { ...configMap('a', {}), typo: 1 })).rejects.toThrow('.typo');
    await cluster.installChart('interconnect');
    const type = { apiVersion: 'interconnectedcloud.github.io/v1alpha1', kind: 'Interconnect' };
    const mesh = { ...type, metadata: { name: 'a', namespace }, spec: { deploymentPlan: { typo: 1 } } };
    const applied = client.apply({ ...type, plural: 'interconnects', namespaced: true }, mesh);
    await expect(applied).rejects.toThrow('.spec.deploymentPlan.typo');
  });

  test('a delete returns only an object that lingers', async (t) => {
    const { client, namespace } = await bedFor(t, cluster);
    const held = await client.create(
      ConfigMap,
      ConfigMap.of({ metadata: { name: 'a', namespace, finalizers: ['a.example/b'] } }),
    );
    expect((await client.delete(refOf(ConfigMap, held))).metadata.deletionTimestamp).toBeDefined();
    const service = await client.create(
      Service,
      Service.of({ metadata: { name: 'a', namespace }, spec: { clusterIP: 'None' } }),
    );
    expect(await client.delete(refOf(Service, service))).toBeUndefined();
    expect(await client.delete({ kind: Namespace, name: namespace })).toMatchObject({ kind: 'Namespace' });
  });

  test('metadata-only reads have their real kind and no body', async (t) => {
    const { client, namespace, configMap } = await bedFor(t, cluster);
    const query = { kind: ConfigMap, namespace, metadataOnly: true };
    const { items, resourceVersion } = await client.list(query);
    expect(items).toEqual([]);
    const { data, ...metadataOnly } = await client.create(ConfigMap, configMap('a', { x: '1' }));
    expect(await client.get(refOf(ConfigMap, metadataOnly), { metadataOnly: true })).toEqual(metadataOnly);
    expect((await client.list(query)).items).toEqual([metadataOnly]);
    const events = client.watch(query, { resourceVersion, signal: t.signal });
    expect((await events.next()).value).toEqual({ type: 'ADDED', object: metadataOnly });
    await events.return();
  });

  test("passes on each of the server's warnings", async (t) => {
    const warnings = [];
    const { client, namespace } = await bedFor(t, cluster, { onWarning: (text) => warnings.push(text) });
    const spec = { clusterIP: 'None', externalIPs: ['192.0.2.1'], loadBalancerIP: '192.0.2.2' };
    await client.create(Service, Service.of({ metadata: { name: 'a', namespace }, spec }));
    expect(warnings.length).toBeGreaterThan(1);
    expect(warnings).toContain('spec.externalIPs is ignored for headless services');
  });

  test('a refusal names each invalid field', async (t) => {
    const { client, namespace } = await bedFor(t, cluster);
    const ports = [80, 81].map((port) => ({ name: 'web', port }));
    const error = await failure(
      client.create(Service, Service.of({ metadata: { name: 'a', namespace }, spec: { ports } })),
    );
    expect(error.causes).toEqual([
      { field: 'spec.ports[1].name', reason: 'FieldValueDuplicate', message: 'Duplicate value: "web"' },
    ]);
  });

  test('a list gives its size, and stops at maxBytes', async (t) => {
    const { client, admin, namespace, configMap } = await bedFor(t, cluster);
    await admin.apply(['a', 'b', 'c'].map((name) => configMap(name, { x: 'x'.repeat(200_000) })));
    const list = (limit) => client.list({ kind: ConfigMap, namespace }, { limit, maxBytes: 300_000 });
    await expect(list(3)).rejects.toBeInstanceOf(ReplyTooLarge);
    expect((await list(1)).bytes).toBeGreaterThan(200_000);
  });

  test('lists by label and by field', async (t) => {
    const { client, admin, namespace, configMap } = await bedFor(t, cluster);
    await admin.apply([configMap('a'), ConfigMap.of({ metadata: { name: 'b', labels: { 'x.example/y': 'z' } } })]);
    const names = async (query) =>
      (await client.list({ kind: ConfigMap, namespace, ...query })).items.map((o) => o.metadata.name);
    expect(await names({ labelSelector: 'x.example/y in (z, w)' })).toEqual(['b']);
    expect(await names({ fieldSelector: 'metadata.name=a' })).toEqual(['a']);
  });

  test.for(['', '.', '..', 'a/status', 'a%2Fb', '\ud800'])('the name %j reaches no server', async (name, t) => {
    const { client, proxy, namespace } = await bedFor(t, cluster);
    expect(await client.get({ kind: ConfigMap, namespace, name })).toBeUndefined();
    await expect(client.delete({ kind: ConfigMap, namespace, name })).rejects.toThrow('not a valid ConfigMap name');
    await expect(client.list({ kind: ConfigMap, namespace: name })).rejects.toThrow('not a valid namespace');
    expect(proxy.requests()).toEqual([]);
  });

  test('an API that is down is not one that was removed', async (t) => {
    const { client, proxy } = await bedFor(t, cluster);
    const kinds = await client.servedKinds(Deployment.apiVersion);
    expect(kinds).toContain('Deployment');
    expect(kinds).not.toContain('Scale');
    expect(await client.servedKinds('absent.example/v1')).toEqual([]);
    proxy.inject({}, { type: 'status', code: 503 }, { times: 1 });
    await expect(client.servedKinds('apps/v1')).rejects.toMatchObject({ code: 503 });
    proxy.inject({}, { type: 'body', body: '<html>sign in</html>' });
    await expect(client.servedKinds('apps/v1')).rejects.toThrow('not a list of API resources');
  });
});

describe.concurrent('faults', () => {
  test('waits as Retry-After says, and reports and fences each attempt', async (t) => {
    const calls = [];
    const beforeWrite = () => calls.push('fence');
    const onRequest = ({ method, code }) => calls.push(`${method} ${code}`);
    const { client, proxy, configMap } = await bedFor(t, cluster, { beforeWrite, onRequest });
    proxy.inject({}, { type: 'status', code: 429, retryAfter: 1 }, { times: 1 });
    await client.get(refOf(ConfigMap, await client.create(ConfigMap, configMap('a'))));
    const [first, second] = proxy.requests();
    expect(second.at - first.at).toBeGreaterThan(990);
    expect(calls).toEqual(['fence', 'POST 429', 'fence', 'POST 201', 'GET 200']);
  });

  test.for([
    ['get', 429, 0, 5],
    ['get', 500, 0, 5],
    ['get', 500, undefined, 1],
    ['get', 429, 3600, 1],
    ['get', 403, 0, 1],
    ['get', 401, undefined, 1],
    ['create', 503, 0, 5],
    ['create', 500, 0, 1],
    ['create', 504, 0, 1],
  ])('a %s answered %i with Retry-After %s is sent %i times', async ([verb, code, retryAfter, attempts], t) => {
    const { client, proxy, configMap } = await bedFor(t, cluster);
    const rule = proxy.inject({ verb }, { type: 'status', code, retryAfter });
    const object = configMap('a');
    const error = await failure(
      verb === 'get' ? client.get(refOf(ConfigMap, object)) : client.create(ConfigMap, object),
    );
    expect(error).toMatchObject({ code, retryAfterMs: retryAfter && retryAfter * 1000 });
    expect(rule.hits).toBe(attempts);
  });

  test('a write whose reply is lost is not sent again', async (t) => {
    const { client, proxy, admin, configMap } = await bedFor(t, cluster);
    proxy.inject({ write: true }, { type: 'lose-reply' }, { skip: 1 });
    await client.create(ConfigMap, configMap('a'));
    expect(await failure(client.create(ConfigMap, configMap('b')))).not.toBeInstanceOf(ApiError);
    expect(await admin.find(ConfigMap, 'b')).toBeDefined();
    expect(proxy.requests()).toHaveLength(2);
  });

  test('nor is one whose connection is reset once it is stored', async (t) => {
    const { client, proxy, configMap } = await bedFor(t, cluster);
    const crashed = proxy.afterWrite(2, (request) => (proxy.reset(), request.name));
    await client.apply(ConfigMap, configMap('a'));
    expect(await failure(client.apply(ConfigMap, configMap('b')))).not.toBeInstanceOf(ApiError);
    expect(await crashed).toBe('b');
    expect(await client.get(refOf(ConfigMap, configMap('b')))).toBeDefined();
    expect(proxy.requests({ write: true })).toHaveLength(2);
  });

  test('a write that the server refused to begin is sent again', async (t) => {
    const { client, proxy, configMap } = await bedFor(t, cluster);
    proxy.inject({}, { type: 'refuse' }, { times: 1 });
    await client.create(ConfigMap, configMap('a'));
    expect(proxy.requests().map(({ code }) => code)).toEqual([undefined, 201]);
  });

  test('a fence that throws keeps the write off the wire', async (t) => {
    const beforeWrite = () => {
      throw new Error('not leading');
    };
    const { client, proxy, configMap } = await bedFor(t, cluster, { beforeWrite });
    await expect(client.apply(ConfigMap, configMap('a'))).rejects.toThrow('not leading');
    await expect(client.delete(refOf(ConfigMap, configMap('a')))).rejects.toThrow('not leading');
    expect(await client.get(refOf(ConfigMap, configMap('a')))).toBeUndefined();
    expect(proxy.requests({ write: true })).toEqual([]);
  });

  test('a request times out, and the next leaves its connection', async (t) => {
    const { client, proxy } = await bedFor(t, cluster, { timeoutMs: 3000 });
    await eventually(() => client.servedKinds('v1'));
    proxy.blackHole('open');
    await expect(client.servedKinds('v1')).rejects.toThrow('got no answer within 3 s');
    expect(await client.servedKinds('v1')).toContain('Pod');
  });

  test('a server that never completes the handshake is given up', async (t) => {
    const { client, proxy } = await bedFor(t, cluster, { timeoutMs: 500 });
    proxy.blackHole();
    await expect(client.servedKinds('v1')).rejects.toThrow('no answer within 0.5 s');
  });

  test('GOAWAY lets a write in flight finish, and later ones go elsewhere', async (t) => {
    const { client, proxy, configMap } = await bedFor(t, cluster);
    const goneAway = proxy.afterWrite(1, () => proxy.goAway());
    await client.create(ConfigMap, configMap('a'));
    await goneAway;
    await client.create(ConfigMap, configMap('b'));
    expect(proxy.requests().map(({ connection }) => connection)).toEqual([1, 2]);
  });

  test('more watches than a connection allows starve neither each other nor a request', async (t) => {
    const { client, proxy, namespace, configMap } = await bedFor(t, cluster, { maxStreams: 10 });
    const query = { kind: ConfigMap, namespace };
    const { resourceVersion } = await client.list(query);
    const firstEvents = Array.from({ length: 25 }, async () => {
      for await (const event of client.watch(query, { resourceVersion, signal: t.signal })) {
        if (event.type !== 'BOOKMARK') return event.type;
      }
    });
    await eventually(() => proxy.openWatches().length === 25);
    await client.create(ConfigMap, configMap('a'));
    expect(await Promise.all(firstEvents)).toEqual(Array(25).fill('ADDED'));
    expect(new Set(proxy.requests({ verb: 'watch' }).map(({ connection }) => connection))).toEqual(new Set([2, 3, 4]));
    await eventually(() => proxy.openWatches().length === 0);
  });

  test('writes that hang, more than a connection allows, hold up no other request', async (t) => {
    const { client, proxy, configMap } = await bedFor(t, cluster, { maxStreams: 10 });
    const rule = proxy.inject({ write: true }, { type: 'hang' }, { times: 25 });
    for (let n = 0; n < 25; n++) void client.apply(ConfigMap, configMap(`hung-${n}`)).catch(() => {});
    await eventually(() => rule.hits === 25);
    expect(await client.apply(ConfigMap, configMap('other'))).toMatchObject({ kind: 'ConfigMap' });
  });

  test('close ends what is in flight, and refuses more', async (t) => {
    const { client, proxy } = await bedFor(t, cluster);
    const rule = proxy.inject({}, { type: 'hang' });
    const pending = failure(client.servedKinds('v1'));
    await eventually(() => rule.hits === 1);
    client.close();
    expect((await pending).message).toContain('the client is closed');
    await expect(client.servedKinds('v1')).rejects.toThrow('the client is closed');
  });
});
