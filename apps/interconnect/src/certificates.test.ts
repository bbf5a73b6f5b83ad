import * as pki from '@flotilla/pki';
import { secretData, secretText } from '@flotilla/runtime';
import { Deployment, Secret, Service } from '@flotilla/runtime/kinds';
import { describe, expect, it } from 'vitest';
import { namesOf, ours, plan, secret, theirs } from './fixtures.ts';
import { Certificate, Issuer, Route } from './kinds.ts';

const INSIDE = ['mesh.shop.svc.cluster.local', 'mesh', 'mesh.shop', 'mesh.shop.svc'];
const withProfile = (profile, more = {}) => ({
  users: 'none',
  listeners: [{ port: 5671, sslProfile: 'p' }],
  sslProfiles: [{ name: 'p', ...profile }],
  ...more,
});

const fromCertManager = ({ metadata: { name }, data }) =>
  theirs(Secret.of({ metadata: { name, annotations: { 'cert-manager.io/certificate-name': name } }, data }));

describe('with cert-manager', () => {
  const serves = [Issuer, Certificate];
  const requests = ({ objects }) =>
    objects.flatMap(({ kind, metadata, spec }) => {
      if (kind === 'Issuer') return `Issuer ${metadata.name} < ${spec.ca?.secretName ?? 'self'}`;
      return kind === 'Certificate' ? `${metadata.name} < ${spec.issuerRef.name}` : [];
    });
  const ISSUERS = ['Issuer mesh-selfsigned < self', 'Issuer mesh-ca < mesh-selfsigned'];
  const ROOT = 'mesh-selfsigned < mesh-selfsigned';

  it.each([
    [{ credentials: 'own', caCert: 'roots' }, []],
    [{}, [...ISSUERS, ROOT, 'mesh-p-credentials < mesh-ca']],
    [{ credentials: 'own', mutualAuth: true }, [...ISSUERS, ROOT, 'mesh-p-ca < mesh-selfsigned']],
    [{ caCert: 'ca', mutualAuth: true }, [...ISSUERS, 'Issuer ca < ca', ROOT, 'mesh-p-credentials < ca']],
    [
      { caCert: 'mesh-ca', mutualAuth: true },
      [...ISSUERS, 'Issuer mesh-ca-mutual < mesh-ca', ROOT, 'mesh-p-credentials < mesh-ca-mutual'],
    ],
  ])('asks for what the profile %j needs', async (profile, expected) => {
    expect(requests(await plan(withProfile(profile), { serves }))).toEqual(expected);
  });

  it.each([
    [undefined, false],
    [{ 'cert-manager.io/certificate-name': 'mesh-p-credentials' }, true],
  ])('issues over a Secret only if cert-manager made it (%j)', async (annotations, issues) => {
    const existing = secret('mesh-p-credentials');
    const objects = [{ ...existing, metadata: { ...existing.metadata, annotations } }];
    const outcome = await plan(withProfile({}), { serves, objects });
    expect(outcome.find(Certificate, 'mesh-p-credentials') !== undefined).toBe(issues);
  });

  it('names the stored host of each Route that uses the Secret, and waits for those Routes', async () => {
    const shared = { credentials: 'shared', generateCredentials: true };
    const spec = {
      listeners: [
        { port: 1, sslProfile: 'p', expose: true },
        { port: 2, sslProfile: 'q', expose: true, exposeHost: 'chosen.example' },
        { port: 3, http: true, expose: true, exposeHost: 'plain.example' },
      ],
      sslProfiles: [
        { name: 'p', ...shared },
        { name: 'q', ...shared },
      ],
      certificates: { duration: '24h' },
    };
    const status = { ingress: [{ host: 'assigned.example' }, { host: 'shard.example' }] };
    const objects = [ours(Route.of({ metadata: { name: 'mesh-1' }, spec: { host: 'assigned.example' }, status }))];
    const { children } = await plan(spec, { serves: [...serves, Route], objects });
    const leaves = children.filter(({ apply }) => apply.metadata.name === 'shared');
    expect(leaves).toMatchObject([
      {
        apply: {
          spec: { duration: '24h', dnsNames: [...INSIDE, 'assigned.example', 'chosen.example', 'shard.example'] },
        },
      },
    ]);
    expect(namesOf(leaves[0].after.map(({ apply }) => apply))).toEqual(['Route/mesh-1', 'Route/mesh-2']);
  });

  it('asks for the CA that it has after a restore from another namespace', async () => {
    const commonName = 'mesh.former.svc.cluster.local';
    const ca = await pki.issueCa({ commonName, notBefore: new Date(0), notAfter: new Date('2099-01-01') });
    const objects = [fromCertManager(secret('mesh-selfsigned', { 'tls.crt': ca.certificate }))];
    const outcome = await plan(withProfile({}), { serves, objects });
    expect(outcome.find(Certificate, 'mesh-selfsigned').spec.commonName).toBe(commonName);
  });

  describe("and the user's issuer", async () => {
    const lasting = { notBefore: new Date(0), notAfter: new Date('2099-01-01') };
    const [first, second] = await Promise.all([0, 1].map(() => pki.issueCa({ commonName: 'company', ...lasting })));
    const caOf = ({ certificate, key }) => secret('company', { 'tls.crt': certificate, 'tls.key': key });
    const spec = withProfile({}, { deploymentPlan: { issuer: 'company' } });
    const issuedBy = async (ca, issuer) => {
      const { data } = (await plan(spec, { objects: [caOf(ca)] })).find(Secret, 'mesh-p-credentials');
      const { metadata, ...rest } = fromCertManager({ metadata: { name: 'mesh-p-credentials' }, data });
      const annotations = { ...metadata.annotations, 'cert-manager.io/issuer-name': issuer };
      return { ...rest, metadata: { ...metadata, annotations } };
    };
    const issuerWith = async (...objects) => {
      const outcome = await plan(spec, { serves, objects });
      const { name } = outcome.find(Certificate, 'mesh-p-credentials').spec.issuerRef;
      expect(outcome.find(Issuer, name).spec.ca.secretName).toBe('company');
      return name;
    };

    it('reissues once when its key changes, by naming another Issuer', async () => {
      const leaf = await issuedBy(first, 'mesh-ca');
      expect(await issuerWith(caOf(first), leaf)).toBe('mesh-ca');
      const next = await issuerWith(caOf(second), leaf);
      expect(next).toMatch(/^mesh-ca-\w{8}$/);
      expect(await issuerWith(caOf(second), await issuedBy(second, next))).toBe(next);
    });

    it('reissues nothing while its Secret is missing', async () => {
      expect(await issuerWith(await issuedBy(first, 'mesh-ca-0123abcd'))).toBe('mesh-ca-0123abcd');
    });
  });

  it.each([
    ['100h', serves, false],
    ['101h', serves, true],
    ['101h', [], false],
  ])('judges whether credentials of %s could outlive a CA of 300h (%#)', async (duration, served, isRefused) => {
    const spec = withProfile({}, { certificates: { duration, caDuration: '300h' } });
    const { problems } = await plan(spec, { serves: served });
    expect(problems.some(({ field }) => field === 'spec.certificates.duration')).toBe(isRefused);
  });

  it("cuts a CA's common name to 64 characters", async () => {
    const caCert = 'c'.repeat(70);
    const outcome = await plan(withProfile({ caCert, generateCaCert: true }), { serves });
    expect(outcome.find(Certificate, caCert).spec.commonName).toBe('c'.repeat(64));
  });
});

describe('with the built-in CA', async () => {
  const [CA, LEAF] = ['mesh-selfsigned', 'mesh-p-credentials'];
  const hour = (count) => new Date(Date.UTC(2030, 0, 1) + count * 36e5);
  const spec = withProfile({}, { certificates: { duration: '30h', caDuration: '300h' } });

  /** Plans at a time, and stores the Secrets as the runtime would. */
  async function step(at, objects, changes = {}, serves = []) {
    const outcome = await plan({ ...spec, ...changes }, { now: hour(at), objects, serves });
    const before = (name) => objects.find(({ metadata }) => metadata.name === name);
    const secrets = outcome.objects.filter(Secret.is).map((one) => (one.data ? ours(one) : before(one.metadata.name)));
    const text = (name, key) => secretText(outcome.find(Secret, name), key);
    const dataBefore = (name) => JSON.stringify(before(name)?.data);
    const written = secrets.filter(({ metadata, data }) => dataBefore(metadata.name) !== JSON.stringify(data));
    return {
      ...outcome,
      secrets,
      text,
      issued: written.map(({ metadata }) => metadata.name),
      certificate: (name) => pki.parseCertificate(text(name, 'tls.crt')),
    };
  }
  const first = await step(0, []);

  it('issues a CA and a leaf, and starts the routers after them', () => {
    expect(first.certificate(CA)).toMatchObject({ commonName: INSIDE[0], isCa: true, notAfter: hour(300) });
    expect(first.certificate(LEAF)).toMatchObject({ commonName: 'mesh', dnsNames: INSIDE, notAfter: hour(30) });
    expect(pki.isIssuedBy(first.certificate(LEAF), first.certificate(CA))).toBe(true);
    expect(first.text(LEAF, 'ca.crt')).toBe(first.text(CA, 'tls.crt'));
    const routers = first.children.find(({ apply }) => Deployment.is(apply));
    expect(namesOf(routers.after.map(({ apply }) => apply))).toContain(`Secret/${LEAF}`);
  });

  it('issues nothing before two thirds of a life, asks to be woken then, and reports expiry', async () => {
    const early = await step(19.9, first.secrets);
    expect(early.issued).toEqual([]);
    expect(early.wakeUps).toEqual(expect.arrayContaining([hour(20), hour(200)]));
    expect(early.gauges.map(({ labels, value }) => [labels, value * 1000])).toEqual([
      [{ resource_namespace: 'shop', name: 'mesh', secret: LEAF }, +hour(30)],
      [{ resource_namespace: 'shop', name: 'mesh', secret: CA }, +hour(300)],
    ]);
  });

  it('renews the leaf alone at two thirds of its life', async () => {
    const due = await step(20, first.secrets);
    expect(due.issued).toEqual([LEAF]);
    expect(due.certificate(LEAF).notAfter).toEqual(hour(50));
  });

  it.each([200, 1000])('renews the CA at hour %i with its key and subject, and its young leaf follows', async (at) => {
    const young = await step(199, first.secrets);
    const due = await step(at, young.secrets);
    expect(due.issued).toEqual([CA, LEAF]);
    expect(due.text(CA, 'tls.key')).toBe(first.text(CA, 'tls.key'));
    expect(due.certificate(CA)).toMatchObject({ subject: first.certificate(CA).subject, notAfter: hour(at + 300) });
    expect(pki.isIssuedBy(due.certificate(LEAF), first.certificate(CA))).toBe(true);
    expect((await step(at, due.secrets)).issued).toEqual([]);
  });

  it('reissues a leaf when a name comes, and when it goes', async () => {
    const listeners = [{ port: 5671, sslProfile: 'p', expose: true, exposeHost: 'a.example' }];
    const exposed = await step(1, first.secrets, { listeners });
    expect(exposed.certificate(LEAF).dnsNames).toEqual([...INSIDE, 'a.example']);
    expect((await step(2, exposed.secrets)).certificate(LEAF).dnsNames).toEqual(INSIDE);
  });

  it.each(['tls.crt', 'tls.key', 'ca.crt'])('reissues a leaf whose %s is damaged', async (key) => {
    const [ca, leaf] = first.secrets;
    const repaired = await step(1, [ca, { ...leaf, data: { ...leaf.data, ...secretData({ [key]: 'junk' }) } }]);
    expect(repaired.certificate(LEAF).notAfter).toEqual(hour(31));
  });

  it('reissues the leaves of a lost CA', async () => {
    expect((await step(1, first.secrets.slice(1))).issued).toEqual([CA, LEAF]);
  });

  it('does not trade a leaf for one that ends sooner', async () => {
    const certificates = { duration: '1h', caDuration: '300h' };
    expect((await step(25, first.secrets, { certificates })).issued).toEqual([]);
    expect((await step(29.5, first.secrets, { certificates })).issued).toEqual([LEAF]);
  });

  it('stays when cert-manager arrives', async () => {
    const later = await step(1, first.secrets, {}, [Issuer, Certificate]);
    expect(later.secrets).toEqual(first.secrets);
    expect(later.find(Certificate)).toBeUndefined();
  });

  it('is not brought in by a copy from a namesake, once cert-manager issues', async () => {
    const annotations = { 'flotilla.io/owner': 'Interconnect/east/mesh' };
    const [{ metadata, ...body }] = first.secrets;
    const copy = theirs({ ...body, metadata: { name: 'east-ca', labels: metadata.labels, annotations } });
    const outcome = await plan(spec, { objects: [copy, fromCertManager(secret(CA))], serves: [Issuer, Certificate] });
    expect(outcome.find(Certificate, CA)).toBeDefined();
  });

  it('leaves credentials that the user supplied', async () => {
    expect((await step(0, [secret(LEAF)])).issued).toEqual([CA]);
  });

  describe("and the user's issuer", async () => {
    const pair = await pki.issueCa({ commonName: 'company', notBefore: hour(0), notAfter: hour(40) });
    const issuer = secret('company', { 'tls.crt': pair.certificate + pair.key, 'tls.key': pair.key });
    const changes = { deploymentPlan: { issuer: 'company' } };
    const last = await step(15, [issuer, ...first.secrets], changes);

    it('signs with it, no further than its end, and hands on no key', async () => {
      expect(last.issued).toEqual([LEAF]);
      expect(last.certificate(LEAF).notAfter).toEqual(hour(40));
      expect(last.text(LEAF, 'ca.crt')).toBe(pair.certificate);
      const late = await step(39.9, [issuer, ...last.secrets], changes);
      expect(late.issued).toEqual([]);
      expect(late.wakeUps).toEqual([hour(40)]);
    });

    it.each([
      ['SignerExpired', 40, [issuer]],
      ['SignerMissing', 16, []],
      ['SignerInvalid', 16, [secret('company', { 'tls.crt': pair.certificate })]],
    ])('reports %s, and keeps the leaf and the routers', async (reason, at, signers) => {
      const outcome = await step(at, [...signers, ...last.secrets], changes);
      expect(outcome.status.conditions[0]).toMatchObject({ reason, message: expect.stringContaining('company') });
      expect(outcome.secrets).toEqual(last.secrets);
      expect(outcome.find(Deployment)).toBeDefined();
    });
  });
});

describe.each([
  ['the built-in CA', []],
  ['cert-manager', [Issuer, Certificate]],
])("a load balancer's names, with %s,", async (_, serves) => {
  const LEAF = 'mesh-p-credentials';
  const day = (count) => new Date(Date.UTC(2030, 0, 1 + count));
  const deploymentPlan = { serviceType: 'LoadBalancer' };
  const ingress = [{ hostname: 'lb.example' }, { ip: '192.0.2.1' }];
  const balancer = ours(Service.of({ metadata: { name: 'mesh' }, status: { loadBalancer: { ingress } } }));
  const BOTH = ['lb.example', '192.0.2.1'];

  async function step(objects, at = 0, changes = {}) {
    const outcome = await plan(withProfile({}, { deploymentPlan, ...changes }), { serves, objects, now: day(at) });
    const { dnsNames, ipAddresses } =
      outcome.find(Certificate, LEAF)?.spec ?? pki.parseCertificate(secretText(outcome.find(Secret, LEAF), 'tls.crt'));
    const stored = outcome.objects
      .filter((object) => Secret.is(object) || Certificate.is(object))
      .map((object) => ours({ ...object, status: { renewalTime: day(60).toISOString() } }));
    return { stored, names: [...dnsNames.slice(INSIDE.length), ...ipAddresses] };
  }
  const first = await step([]);
  const older = first.stored.map((object) => ({ ...object, metadata: { ...object.metadata, annotations: undefined } }));
  const upgraded = await step([balancer, ...older]);

  it('are added when they are assigned, and stay while the balancer has none', async () => {
    const assigned = await step([balancer, ...first.stored]);
    expect(assigned.names).toEqual(BOTH);
    expect((await step(assigned.stored)).names).toEqual(BOTH);
  });

  it('hold an address with a dotted tail as their issuer compares it, and then stay', async () => {
    const ingress = ['::ffff:10.0.0.1', '64:FF9B::192.0.2.1'].map((ip) => ({ ip }));
    const service = { ...balancer, status: { loadBalancer: { ingress } } };
    const assigned = await step([service, ...first.stored]);
    expect(assigned.names).toEqual(
      serves.length > 0 ? ['64:ff9b::c000:201', '10.0.0.1'] : ['64:FF9B:0:0:0:0:C000:201', '0:0:0:0:0:FFFF:A00:1'],
    );
    expect(await step([service, ...assigned.stored], 1)).toEqual(assigned);
  });

  it.each([
    ['not by an upgrade', 59, {}, []],
    ['not by scaling', 1, { deploymentPlan: { ...deploymentPlan, size: 2 } }, []],
    ['by another edit', 1, { addresses: [{ prefix: 'a' }] }, BOTH],
    ['at renewal', 60, {}, BOTH],
  ])("are added to an older version's certificate %s", async (_, at, changes, names) => {
    expect(upgraded.names).toEqual([]);
    expect((await step([balancer, ...upgraded.stored], at, changes)).names).toEqual(names);
  });
});

it.each([
  ['59m', [Issuer, Certificate], ['spec.certificates.duration: must be at least 1h under cert-manager']],
  ['1h', [Issuer, Certificate], []],
  ['59m', [], []],
])('a lifetime under an hour is refused only under cert-manager: %s, case %#', async (duration, serves, messages) => {
  const { problems } = await plan(withProfile({}, { certificates: { duration } }), { serves });
  expect(problems.filter(({ field }) => field).map(({ message }) => message)).toEqual(messages);
});
