import type { Obj } from '@flotilla/runtime';
import { ConfigMap, StatefulSet } from '@flotilla/runtime/kinds';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import * as world from './fixtures.ts';

const { complaints, contrail, inCluster, lead, LIST_FORM, plan, resource, stored } = world;

const ca = await world.newCa();
const bundle = world.bundle(ca.certificate);
async function workload(of: Obj, ...objects: Obj[]) {
  const found = (await plan([lead(), ...objects], { of })).find(StatefulSet);
  if (!found) throw new Error('no StatefulSet');
  return stored(found);
}
const running = await workload(resource());

describe('a bad spec', () => {
  const image = 'provisioner:1';
  const outside = (more: object) => ({ configNodesConfiguration: { apiServerIPList: ['192.0.2.1'], ...more } });
  it.each([
    ['containers', resource({ containers: undefined })],
    ['containers', resource({ containers: 'text' })],
    ['containers', resource({ containers: ['provisioner'] })],
    ['containers', resource({ containers: [] })],
    ['containers', resource({ containers: { provisioner: { image: '' } } })],
    ['containers', resource({ containers: { provisioner: { image, command: 'run' } } })],
    ['containers', resource({ containers: [...LIST_FORM.containers, { name: 'x' }, { name: 'x' }] })],
    ['globalVrouterConfiguration', resource({ globalVrouterConfiguration: {} })],
    ['replicas', resource({}, { replicas: -1 })],
    ['metadata.name', resource({}, {}, { name: 'a.b' })],
    ['metadata.name', resource({}, {}, { name: 'a'.repeat(24) })],
    ['contrail_cluster', resource({ configNodesConfiguration: { apiServerIPList: [] } }, {}, { labels: {} })],
    ['keystoneSecretName', resource({ ...outside({ authMode: 'keystone' }), keystoneInstance: 'k' })],
    [
      'keystoneInstance',
      resource({ ...outside({ authMode: 'keystone' }), keystoneSecretName: 's', keystoneInstance: '' }),
    ],
    ['apiServerIPList', resource(outside({ apiServerIPList: ['fd00::1'] }))],
  ])('is refused, naming %s (%#)', async (field, of) => {
    const outcome = await plan([lead(), running], { of });
    expect(outcome.problems).toMatchObject([{ state: 'stalled', message: expect.stringContaining(field) }]);
    expect(outcome.children).toBeUndefined();
    expect(outcome.status).toHaveProperty('active', false);
  });

  it('is not one with containers of other names, or with a name of 23 characters', async () => {
    const of = resource(
      { containers: { provisioner: { image, command: [] }, init: null, other: 1 } },
      {},
      { name: 'a'.repeat(23) },
    );
    const spec = (await workload(of)).spec?.template.spec;
    expect(spec).toMatchObject({
      initContainers: [{ image: 'docker.io/library/busybox:1.37.0' }],
      containers: [{ command: { length: 3 } }],
    });
  });
});

describe('the gate', () => {
  const inactive = lead({}, { active: false });
  it.each([
    ['no Config', [], false],
    ['an unlabelled Config', [{ ...lead(), metadata: { name: 'config', namespace: 'sdn' } }], false],
    ['an inactive lead', [inactive], false],
    ['an earlier Config that is inactive', [lead(), contrail('Config', 'a', {}, inCluster('east'))], false],
    ['a lead without addresses', [lead({}, { nodes: { api: '' } }), running], false],
    ['a lead with IPv6 alone', [lead({}, { nodes: { api: 'fd00::1' } }), running], false],
    ['a lead that has gone', [running], false],
    ['an outage after the start', [inactive, running], true],
  ])('with %s', async (_, objects, works) => {
    const outcome = await plan([bundle, ...objects]);
    expect(outcome.children !== undefined).toBe(works);
    expect(outcome.problems?.[0]).toMatchObject({ state: 'waiting', message: expect.stringMatching(/Config.*east/) });
  });

  it('is open when API servers are named, and the lead then has no say', async () => {
    const of = resource({
      containers: [{ name: 'provisioner', image: 'provisioner:R21.4' }],
      globalVrouterConfiguration: { linkLocalServices: { linkLocalServicesEntries: [] } },
      configNodesConfiguration: { apiServerIPList: ['192.0.2.9', '192.0.2.10'], apiServerPort: 99 },
    });
    const objects = [
      bundle,
      world.caSecret(ca),
      world.ownPod('prov-0', '10.0.0.7'),
      lead({ authMode: 'keystone' }, { active: false }),
    ];
    const outcome = await plan(objects, { of });
    const file = outcome.find(ConfigMap, 'prov-provisionmanager-configmap-apiserver')?.data?.[
      'apiserver-10.0.0.7.yaml'
    ];
    expect(parse(file ?? '')).toMatchObject({ apiPort: '99', apiServerList: ['192.0.2.10:99', '192.0.2.9:99'] });
    expect(complaints(outcome)).toEqual([]);
  });
});

describe('the Manager merge', () => {
  const hostAliases = [{ ip: '192.0.2.1', hostnames: ['a'] }];
  const own = { replicas: 5, hostNetwork: true, nodeSelector: { from: 'own' }, hostAliases };
  const owned = (controller?: boolean) =>
    resource({}, own, {
      ownerReferences: [
        { apiVersion: 'contrail.juniper.net/v1alpha1', kind: 'Manager', name: 'm', uid: 'm', controller },
      ],
    });
  const manager = (shared: object, commonConfiguration: object, name = 'prov') =>
    contrail('Manager', 'm', {
      spec: {
        commonConfiguration: shared,
        services: { provisionManager: { metadata: { name }, spec: { commonConfiguration } } },
      },
    });
  const defaults = { replicas: 5, hostNetwork: false, nodeSelector: undefined, hostAliases: undefined };
  const shared = { replicas: 3, hostNetwork: true, nodeSelector: { from: 'shared' } };

  it.each([
    ['keeps only replicas of the resource', owned(true), [manager({}, {})], defaults],
    [
      'inherits all but hostAliases',
      owned(true),
      [manager({ ...shared, hostAliases }, { nodeSelector: {}, replicas: null })],
      shared,
    ],
    [
      'takes fields whole, false and 0 too',
      owned(true),
      [manager(shared, { replicas: 0, hostNetwork: false, nodeSelector: { a: 'b' }, hostAliases })],
      { replicas: 0, hostNetwork: false, nodeSelector: { a: 'b' }, hostAliases },
    ],
    ['skips an entry of another name', owned(true), [manager(shared, {}, 'other')], own],
    [
      'skips a Manager without an entry',
      owned(true),
      [contrail('Manager', 'm', { spec: { commonConfiguration: shared } })],
      own,
    ],
    ['skips a Manager that is gone', owned(true), [], own],
    ['skips an owner that is not the controller', owned(), [manager(shared, {})], own],
  ])('%s', async (_, of, objects, expected) => {
    const { spec } = await workload(of, ...objects);
    const { hostNetwork, nodeSelector, hostAliases } = spec?.template.spec ?? {};
    expect({ replicas: spec?.replicas, hostNetwork, nodeSelector, hostAliases }).toEqual(expected);
  });

  it('stalls on a bad value, naming the Manager', async () => {
    const outcome = await plan([lead(), manager({ replicas: -1 }, {})], { of: owned(true) });
    expect(complaints(outcome)).toEqual([
      expect.stringMatching(/^InvalidManager: Manager m: commonConfiguration.replicas/),
    ]);
    expect(outcome.children).toBeUndefined();
  });
});

describe('the StatefulSet', async () => {
  const versionOf = ({ spec }: StatefulSet) => spec?.template.metadata?.labels?.version;
  const first = await workload(resource(LIST_FORM));
  const labelled = (version: string) => ({
    ...first.spec,
    selector: {},
    template: { metadata: { labels: { version } } },
  });

  it.each([
    ['scaling', resource(LIST_FORM, { replicas: 3 }), first, '1'],
    [
      'defaults written out',
      resource(
        { ...LIST_FORM, globalVrouterConfiguration: { encapPriority: '' } },
        { tolerations: [], hostNetwork: false },
      ),
      first,
      '1',
    ],
    ['an edit of its label', resource(LIST_FORM), { ...first, spec: labelled('9') }, '1'],
    ['a toleration', resource(LIST_FORM, { tolerations: [{ operator: 'Exists' }] }), first, '2'],
    [
      'vRouter settings',
      resource({ ...LIST_FORM, globalVrouterConfiguration: { encapPriority: 'VXLAN' } }),
      first,
      '2',
    ],
  ])('has, after %s, a version that lasts', async (_, of, before, version) => {
    const next = await workload(of, before);
    expect(versionOf(next)).toBe(version);
    expect(await workload(of, next)).toEqual(next);
  });

  it('keeps its running version when a change that still waits its turn is undone', async () => {
    const waiting = { ...(await workload(resource(LIST_FORM, { hostNetwork: true }), first)), spec: first.spec };
    expect(await workload(resource(LIST_FORM), waiting)).toEqual(first);
  });

  it('has another version for vRouter settings that are edited while a change waits', async () => {
    const waiting = { ...(await workload(resource(LIST_FORM, { hostNetwork: true }), first)), spec: first.spec };
    const settings = { ...LIST_FORM, globalVrouterConfiguration: { encapPriority: 'VXLAN' } };
    const edited = await workload(resource(settings, { hostNetwork: true }), waiting);
    expect(versionOf(edited)).toBe('3');
    expect(await workload(resource(LIST_FORM), { ...edited, spec: first.spec })).toEqual(first);
  });

  it('merges repeats that server-side apply would refuse', async () => {
    const hostAliases = ['a', 'b'].map((name) => ({ ip: '192.0.2.1', hostnames: [name] }));
    expect(
      (await workload(resource({}, { imagePullSecrets: ['x', 'x'], hostAliases }))).spec?.template.spec,
    ).toMatchObject({
      imagePullSecrets: [{ name: 'x' }],
      hostAliases: [{ ip: '192.0.2.1', hostnames: ['a', 'b'] }],
    });
  });

  it('keeps later pods apart, also under a nodeSelector', async () => {
    const { spec } = await workload(resource(LIST_FORM, { nodeSelector: { a: 'b' } }));
    expect(Object.keys(spec?.template.spec?.affinity ?? {})).toEqual(['podAntiAffinity']);
  });

  it('hashes on the chosen fields alone, if any is chosen', async () => {
    const of = resource({ ...LIST_FORM, globalVrouterConfiguration: { ecmpHashingIncludeFields: { sourceIp: true } } });
    const file = (await plan([lead()], { of })).find(ConfigMap, 'prov-provisionmanager-configmap-globalvrouter');
    const fields = JSON.parse(file?.data?.['globalvrouter.json'] ?? '').ecmpHashingIncludeFields;
    expect(Object.keys(fields).filter((field) => fields[field])).toEqual(['sourceIp']);
  });

  it.each([
    [2, 2, true],
    [2, 1, false],
    [1, 2, false],
    [0, undefined, true],
  ])('makes the resource with %d replicas and %s ready active: %s', async (replicas, readyReplicas, active) => {
    const observed = StatefulSet.of({ ...first, status: { replicas, readyReplicas } });
    expect((await plan([observed], { of: resource({}, { replicas }) })).status).toMatchObject({ active });
  });

  const original = stored(
    StatefulSet.of({ metadata: { name: first.metadata.name, namespace: 'sdn' }, spec: labelled('4') }),
  );
  const keystoneMode = {
    configNodesConfiguration: { apiServerIPList: ['192.0.2.1'], authMode: 'keystone' },
    keystoneInstance: 'k',
    keystoneSecretName: 's',
  };

  it('of the Go operator keeps its version when adopted', async () => {
    expect(versionOf(await workload(resource(), original, bundle, world.caSecret(ca)))).toBe('4');
  });

  it.each([
    ['the bundle is missing', resource(), [world.caSecret(ca)]],
    ["the CA's key is missing", resource(), [bundle]],
    ['the password is missing', resource(keystoneMode), [bundle, world.caSecret(ca)]],
  ])('of the Go operator is kept, with its password ConfigMap, while %s', async (_, of, objects) => {
    const outcome = await plan([lead(), original, ...objects], { of });
    expect(outcome.find(StatefulSet)).toBeUndefined();
    expect(outcome.children?.filter((child) => 'remove' in child)).toEqual([]);
  });

  it("of the Go operator is replaced only after the certificates' Secret, which may be someone else's", async () => {
    const { children } = await plan([lead(), original, bundle, world.caSecret(ca)]);
    const { after } = children.find(({ apply }) => apply?.kind === 'StatefulSet');
    expect(after.map(({ apply }) => apply.metadata.name)).toContain('prov-secret-certificates');
  });

  describe('of the Go operator has, as its init image,', async () => {
    const template = { spec: { initContainers: [{ name: 'init', image: 'python:alpine' }] } };
    const initImageAfter = async (before: Obj, options: object = {}) => {
      const next = (await plan([lead(), before, bundle, world.caSecret(ca)], options)).find(StatefulSet);
      return [next.spec.template.spec.initContainers[0].image, stored(next)];
    };
    const [image, adopted] = await initImageAfter({ ...original, spec: { selector: {}, template } });
    const naming = resource({ containers: { provisioner: { image: 'p' }, init: { image: 'named' } } });

    it('the one that it runs, also after another edit', async () => {
      expect(image).toBe('python:alpine');
      expect(await initImageAfter(adopted)).toEqual([image, adopted]);
      expect((await initImageAfter(adopted, { of: resource({}, { hostNetwork: true }) }))[0]).toBe(image);
    });

    it("the one that it runs, under a chart's stored values that say `busybox`", async () => {
      expect(await initImageAfter(adopted, { initImage: 'busybox' })).toEqual([image, adopted]);
    });

    it.each([
      ['the spec', { of: naming }],
      ['the flag', { initImage: 'named' }],
    ])('one that %s names, and the default from then on', async (_, options) => {
      const [named, next] = await initImageAfter(adopted, options);
      expect([named, (await initImageAfter(next))[0]]).toEqual(['named', 'docker.io/library/busybox:1.37.0']);
    });
  });

  describe('whose init image was', () => {
    const under = async (initImage: string, ...before: Obj[]) =>
      stored((await plan([lead(), ...before, bundle, world.caSecret(ca)], { initImage })).find(StatefulSet));
    const DIGEST = `@sha256:${'a'.repeat(64)}`;

    it.each([
      ['busybox', 'docker.io/library/busybox:1.37.0'],
      ['mirror.test/hub/busybox', 'mirror.test/hub/library/busybox:1.37.0'],
      ['mirror.test/library/busybox', 'mirror.test/library/busybox:1.37.0'],
      ['busybox:1.36', 'docker.io/library/busybox:1.36'],
      [`busybox${DIGEST}`, `docker.io/library/busybox:1.37.0${DIGEST}`],
      ['alpine', 'docker.io/alpine:1.37.0'],
    ])('%s does not restart for the same chart values, which now give %s', async (old, flag) => {
      const before = await under(old);
      expect(await under(flag, before)).toEqual(before);
    });

    it.each([
      ['busybox', 'docker.io/library/busybox:1.36'],
      ['busybox', 'mirror.test/library/busybox:1.37.0'],
      ['busybox', `docker.io/library/busybox:1.37.0${DIGEST}`],
      ['mirror.test/busybox', 'docker.io/library/busybox:1.37.0'],
      ['mirror.test/library/busybox:1.37.0', 'mirror.test/busybox:1.37.0'],
    ])('%s follows the flag to %s', async (old, flag) => {
      expect((await under(flag, await under(old))).spec.template.spec.initContainers[0].image).toBe(flag);
    });
  });

  describe('whose pods are up', async () => {
    const signer = world.caSecret(ca);
    const up = async (of: Obj) => [
      ...world.storedChildren(await plan([lead()], { of })).filter(ConfigMap.is),
      { ...(await workload(of)), status: { replicas: 1, readyReplicas: 1 } },
    ];
    const tolerations = [{ operator: 'Exists' }];
    const [plain, edited] = [resource(), resource({}, { tolerations })];
    const pulling = resource({}, { imagePullSecrets: ['pull'] });
    const login = resource({ keystoneInstance: 'k', keystoneSecretName: 'slip' }, { tolerations });

    it.each([
      ['a pull Secret', pulling, [lead(), bundle, signer], /Secret pull/],
      ['the bundle', edited, [lead(), signer], /csr-signer-ca/],
      ["the CA's key", edited, [lead(), bundle], /contrail-ca-certificate/],
      ['the password', login, [lead({ authMode: 'keystone' }), bundle, signer], /Secret slip/],
    ])('keeps its template while %s is missing', async (_, of, objects, message) => {
      const outcome = await plan([...objects, ...(await up(plain))], { of });
      expect(outcome.find(StatefulSet)).toBeUndefined();
      expect(complaints(outcome)).toContainEqual(expect.stringMatching(message));
    });

    it('keeps its template while a list is missing', async () => {
      const children = (await up(plain)).filter(({ metadata }) => !metadata.name.endsWith('vrouternodes'));
      const outcome = await plan([lead(), bundle, signer, contrail('Vrouter', 'v'), ...children], { of: edited });
      expect(outcome.find(StatefulSet)).toBeUndefined();
    });

    it.each([
      ['a pull Secret that exists', plain, pulling, [bundle, signer, world.secret('pull', {})]],
      [
        'a pull Secret that it did without',
        pulling,
        resource({}, { imagePullSecrets: ['pull'], tolerations }),
        [bundle, signer],
      ],
      [
        "no CA's key, on the host network",
        resource({}, { hostNetwork: true }),
        resource({}, { hostNetwork: true, tolerations }),
        [bundle],
      ],
      ['no bundle, to be scaled', plain, resource({}, { replicas: 2 }), []],
      ['no bundle, to be stopped', plain, resource({}, { replicas: 0, tolerations }), []],
    ])('is updated with %s', async (_, before, of, objects) => {
      expect((await plan([lead(), ...objects, ...(await up(before))], { of })).find(StatefulSet)).toBeDefined();
    });
  });

  it("gives its pods' reason for not being ready", async () => {
    const pod = world.ownPod('prov-0');
    const initContainerStatuses = [{ name: 'init', state: { waiting: { reason: 'ImagePullBackOff' } } }];
    const outcome = await plan([lead(), bundle, running, { ...pod, status: { initContainerStatuses } }]);
    expect(complaints(outcome)).toEqual([expect.stringMatching(/^UnhealthyPods: .*prov-0: ImagePullBackOff/)]);
  });
});
