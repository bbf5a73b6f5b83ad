// The manual's commands, snippets and security claims, on one real control plane.
import { crdOf, MIN_KUBERNETES } from '@flotilla/manifests/generate';
import { ConfigMap, Deployment, RoleBinding, Secret, ServiceMonitor, StatefulSet } from '@flotilla/runtime/kinds';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { PrometheusRule } from '../../apps/console-plugin/src/kinds.ts';
import { loadOperator, OPERATORS } from '../../tools/generate/project.ts';
import { eventually, parseManifests, root, run, standInCrd, startCluster } from '../harness/index.ts';
import { Database } from '../database/operator.ts';
import { blocksOf, read } from './pages.ts';
import { SNIPPETS } from './snippets.ts';

const AGENTS = 'openshift-ocm-agent-operator';
const MARKER = 'marker-for-another-namespace';

const apis = [Database, ...(await Promise.all(OPERATORS.map(loadOperator))).flatMap((operator) => operator.apis)];
const api = (kind: string) => apis.find((one) => one.kind === kind);
const resource = (kind: string, name: string, spec: unknown) => ({
  apiVersion: api(kind).apiVersion,
  kind,
  metadata: { name },
  spec,
});

// All five operators run here, so this is where `npm test` meets the oldest version that we support.
const cluster = await startCluster({ kubernetes: process.env.FLOTILLA_KUBERNETES ?? MIN_KUBERNETES });
afterAll(() => cluster.stop());

const ready = (objects, kind: string, name: string, reason: RegExp) =>
  eventually(async () => {
    const condition = await objects.condition(api(kind), name);
    expect(condition.reason).toMatch(reason);
    return condition;
  });

/** Without `--wait`, since no pod runs here. */
function typeIn(block: string): Promise<string> {
  const env = { ...cluster.env, REGISTRY: 'registry.example.com/team' };
  return run('sh', ['-ec', block.replace(' --wait', '')], { env, cwd: root });
}

const [oneOperator, suite] = blocksOf('README.md', 'sh').filter((block) => block.startsWith('helm install'));

beforeAll(async () => {
  await cluster.apply([crdOf(Database), ...[PrometheusRule, ServiceMonitor].map(standInCrd)]);
  await typeIn(oneOperator);
  await cluster.delete(api('Interconnect'), 'mesh');
  await cluster.helm('uninstall', 'interconnect', '--namespace=flotilla');
  await cluster.kubectl('delete', 'crd', 'interconnects.interconnectedcloud.github.io');
  await typeIn(suite);
  await cluster.kubectl('wait', 'crd', '--all', '--for=condition=Established');
});

test("the README's commands install all five operators, and are those of the install page", async () => {
  const names = (await cluster.in('flotilla').list(Deployment)).map(({ metadata }) => metadata.name);
  expect(names).toEqual(OPERATORS.map((name) => `flotilla-${name}`));
  for (const block of [oneOperator, suite]) expect(read('docs/install.md')).toContain(block);
});

test.for(SNIPPETS)('the API server and the operator accept the objects of $file', async ({ objects }) => {
  for (const object of objects) {
    const { name, namespace = 'default' } = object.metadata;
    await cluster.createNamespace(namespace);
    const path = `${await cluster.api.path(object, namespace, name)}?dryRun=All&fieldManager=docs&fieldValidation=Strict`;
    const stored = await cluster.api.request('PATCH', path, object, 'application/apply-patch+yaml');
    expect(stored).toHaveProperty('metadata.uid');
    expect(api(object.kind)?.parse(stored).refusals).toBeUndefined();
  }
});

describe("the operators' rights", () => {
  async function holders(verb: string, resource: string, name?: string, group = ''): Promise<string[]> {
    const resourceAttributes = { verb, group, resource, name, namespace: 'elsewhere' };
    const review = async (operator: string) => {
      const spec = { user: `system:serviceaccount:flotilla:flotilla-${operator}`, resourceAttributes };
      const { status } = await cluster.api.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', {
        spec,
      });
      return status.allowed ? [operator] : [];
    };
    return (await Promise.all(REVIEWED.map(review))).flat();
  }
  const RBAC = 'rbac.authorization.k8s.io';
  const REVIEWED = ['console-plugin', 'contrail-provisioner', 'interconnect', 'ocm-agent', 'openstack-keypair'];
  const BUT_OCM = REVIEWED.filter((name) => name !== 'ocm-agent');

  test.for([
    [['get', 'secrets', 'any'], BUT_OCM],
    [['create', 'secrets'], BUT_OCM],
    [['get', 'secrets', 'pull-secret'], REVIEWED],
    [['patch', 'deployments', 'any', 'apps'], ['interconnect']],
    [
      ['patch', 'deployments', 'netobserv-plugin', 'apps'],
      ['console-plugin', 'interconnect'],
    ],
    [
      ['patch', 'statefulsets', 'any', 'apps'],
      ['contrail-provisioner', 'interconnect'],
    ],
    [['patch', 'pods', 'any'], ['contrail-provisioner']],
    [['create', 'rolebindings', undefined, RBAC], ['interconnect']],
    [['bind', 'clusterroles', 'netobserv-token-review', RBAC], ['console-plugin']],
    [['bind', 'clusterroles', 'cluster-admin', RBAC], []],
    [['patch', 'clusterroles', 'any', RBAC], []],
    [['escalate', 'clusterroles', 'netobserv-plugin-flowcollector', RBAC], []],
    [['escalate', 'roles', 'any', RBAC], []],
    [['impersonate', 'serviceaccounts', 'any'], []],
    [['patch', 'customresourcedefinitions', 'any', 'apiextensions.k8s.io'], []],
  ])('%j', async ([request, operators]) => {
    expect(await holders(...request)).toEqual(operators);
  });
});

describe('with the operators running', () => {
  let operators;
  beforeAll(async () => {
    const options = { namespace: 'flotilla', env: { OF_THE_OPERATOR: MARKER } };
    operators = await Promise.all(OPERATORS.map((name) => cluster.startOperator(name, options)));
  });

  test("a tenant gets neither another namespace's Secret nor the operator's environment", async () => {
    const stringData = { password: MARKER, 'clouds.yaml': MARKER, access_token: MARKER };
    await cluster.in('vault').apply(Secret.of({ metadata: { name: 'admin' }, stringData }));
    const tenant = cluster.in('tenant');
    const saslPasswordSecret = { name: 'admin', key: 'password' };
    const login = { saslUsername: 'a', saslPasswordSecret, allowPlaintextPassword: true };
    const provisioner = (keystoneSecretName: string) => ({
      serviceConfiguration: {
        containers: { provisioner: { image: 'provisioner' } },
        configNodesConfiguration: { apiServerIPList: ['192.0.2.1'], authMode: 'keystone' },
        keystoneInstance: 'identity',
        keystoneSecretName,
      },
    });
    const agent = parseManifests(read('apps/ocm-agent/examples/agent.yaml')).at(-1);
    await tenant.apply([
      resource('Interconnect', 'mesh', { connectors: [{ host: '${OF_THE_OPERATOR}', port: 5672, ...login }] }),
      resource('KeyPair', 'key', { cloudCredentialsRef: { secretName: 'admin', cloudName: 'a' } }),
      resource('ProvisionManager', 'name', provisioner('admin')),
      resource('ProvisionManager', 'path', provisioner('vault/admin')),
      resource('OcmAgent', 'agent', { ...agent.spec, tokenSecret: 'admin' }),
    ]);
    for (const [kind, name, words] of [
      ['Interconnect', 'mesh', /Secret admin/],
      ['KeyPair', 'key', /Secret admin does not exist/],
      ['ProvisionManager', 'name', /Secret admin does not exist/],
      ['ProvisionManager', 'path', /Secret vault\/admin does not exist/],
      ['OcmAgent', 'agent', /metadata\.namespace/],
    ]) {
      await eventually(async () => expect((await tenant.condition(api(kind), name)).message).toMatch(words));
    }
    const made = await Promise.all([Secret, ConfigMap, Deployment, StatefulSet].map((kind) => tenant.list(kind)));
    const decoded = made[0].flatMap(({ data = {} }) => Object.values(data).map((value) => atob(value)));
    expect(JSON.stringify([made, decoded])).not.toContain(MARKER);
    expect(operators.flatMap((operator) => operator.requests()).filter(({ uri }) => uri.includes('vault'))).toEqual([]);

    // What the page admits: any Secret of the tenant's own namespace is mounted.
    await tenant.apply(Secret.of({ metadata: { name: 'admin' }, stringData: { password: 'theirs' } }));
    await eventually(async () => {
      const { template } = (await tenant.get(Deployment, 'mesh')).spec;
      expect(JSON.stringify(template.spec.volumes)).toContain('"admin"');
      expect(JSON.stringify(template)).toContain('${OF_THE_OPERATOR}');
    });
  });

  test('a mesh that is named after an existing account does not run under it', async () => {
    const tenant = cluster.in('namesake');
    await tenant.apply(resource('Interconnect', 'default', {}));
    expect((await ready(tenant, 'Interconnect', 'default', /Conflict/)).message).toContain('ServiceAccount default');
    expect([...(await tenant.list(Deployment)), ...(await tenant.list(RoleBinding))]).toEqual([]);
  });

  test.concurrent.for([
    ['interconnect/examples/mesh.yaml', 'loose', { listeners: 'none' }, /RollingOut/],
    ['openstack-keypair/examples/generated.yaml', 'loose', { cloudCredentialsRef: 7 }, /CredentialsNotFound/],
    ['contrail-provisioner/examples/outside-api.yaml', 'loose', { serviceConfiguration: [] }, /CANotFound/],
    ['ocm-agent/examples/agent.yaml', AGENTS, { replicas: 'two' }, /RollingOut/],
    ['console-plugin/examples/flowcollector.yaml', 'default', { loki: 'none' }, /RollingOut/],
  ])(
    'objects stored under a looser CRD are Stalled, and do not hold up %s',
    async ([file, namespace, wrong, reason]) => {
      const objects = cluster.in(namespace);
      const example = parseManifests(read(`apps/${file}`));
      const { kind, metadata, spec } = example.at(-1);
      await cluster.update(standInCrd(api(kind)), 'original');
      const misfits = {
        field: {
          ...resource(kind, 'field', { ...spec, ...wrong }),
          status: { conditions: 'none', observedGeneration: [] },
        },
        text: resource(kind, 'text', 'no map'),
      };
      await eventually(() => objects.apply(Object.values(misfits)));
      await objects.apply(example);

      expect((await ready(objects, kind, 'field', /InvalidSpec/)).message).toContain(`spec.${Object.keys(wrong)[0]}`);
      await ready(objects, kind, 'text', /InvalidSpec/);
      for (const name of Object.keys(misfits)) {
        expect(await objects.condition(api(kind), name, 'Stalled')).toMatchObject({ status: 'True' });
      }
      await ready(objects, kind, metadata.name, reason);
      for (const name of Object.keys(misfits)) await objects.delete(api(kind), name);
      await eventually(async () => (await objects.list(api(kind))).length === 1);
      expect(operators.map((operator) => operator.running)).not.toContain(false);
    },
  );
});
