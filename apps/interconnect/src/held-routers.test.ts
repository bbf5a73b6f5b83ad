import { Deployment, Ingress, NetworkPolicy, Service } from '@flotilla/runtime/kinds';
import { describe, expect, it } from 'vitest';
import { namesOf, OPEN_LISTENERS, plan, secret, settled, SUPPLIED } from './fixtures.ts';
import { Certificate } from './kinds.ts';

const objects = [...(await settled(OPEN_LISTENERS)), secret('other', { key: 'a' })];
const { status } = await plan(OPEN_LISTENERS, { objects });
const edit = (spec, world = { objects }) => plan({ ...OPEN_LISTENERS, ...spec }, world, status);
const messageOf = ({ status }) => status.conditions[0].message;
const workloadsOf = ({ objects }) => namesOf(objects).filter((name) => /^(Deployment|\w+Set)/.test(name));

const typo = { sslProfiles: [{ name: 'p', credentials: 'typo' }] };
const variable = (secretKeyRef) => ({ deploymentPlan: { env: [{ name: 'A', valueFrom: { secretKeyRef } }] } });
const volume = (source) => ({ deploymentPlan: { volumes: [{ name: 'a', ...source }] } });

it.each([
  [typo, 'Secret typo does not exist'],
  [{ sslProfiles: [{ name: 'p', caCert: 'other' }] }, 'Secret other has no key tls.crt'],
  [{ ...typo, deploymentPlan: { placement: 'Every' } }, 'Secret typo does not exist'],
  [{ ...typo, deploymentPlan: { discovery: 'Names' } }, 'Secret typo does not exist'],
  [variable({ name: 'typo', key: 'key' }), 'Secret typo does not exist'],
  [variable({ name: 'other', key: 'typo' }), 'Secret other has no key typo'],
  [volume({ secret: { secretName: 'typo' } }), 'Secret typo does not exist'],
  [volume({ projected: { sources: [{ secret: { name: 'typo' } }] } }), 'Secret typo does not exist'],
  [volume({ configMap: { name: 'typo' } }), 'ConfigMap typo does not exist'],
  [{ deploymentPlan: { imagePullSecrets: [{ name: 'typo' }] } }, 'Secret typo does not exist'],
])('routers that are up keep their template under %j', async (spec, message) => {
  const outcome = await edit(spec);
  expect([workloadsOf(outcome), messageOf(outcome)]).toEqual([[], message]);
  expect(outcome.children.filter((child) => 'remove' in child)).toEqual([]);
});

it.each([
  ['an optional Secret is missing', volume({ secret: { secretName: 'typo', optional: true } }), objects],
  ['the Secret has come', typo, [...objects, secret('typo')]],
  ['no router is up', typo, objects.map((one) => ({ ...one, status: undefined }))],
])('the template changes if %s', async (_, spec, objects) => {
  expect(workloadsOf(await edit(spec, { objects }))).toEqual(['Deployment/mesh']);
});

it('a mounted Secret that is deleted restarts nothing', async () => {
  const before = await settled({ ...OPEN_LISTENERS, ...typo }, { objects: [secret('typo')] });
  expect(workloadsOf(await edit(typo, { objects: before.slice(1) }))).toEqual([]);
});

describe('while the routers are held', () => {
  it('they stay so through a moment in which none is ready, and until the slip is mended', async () => {
    const down = objects.map((one) => ({ ...one, status: undefined }));
    const spec = { ...OPEN_LISTENERS, ...typo };
    const held = await plan(spec, { objects: down }, (await edit(typo)).status);
    expect(workloadsOf(held)).toEqual([]);
    const mended = await plan(spec, { objects: [...down, secret('typo')] }, held.status);
    expect([workloadsOf(mended), mended.status.routersHeld]).toEqual([['Deployment/mesh'], undefined]);
  });

  it('what waits is the new template, for a check that lifts the hold', async () => {
    const held = (await edit(typo)).children.find(({ apply }) => apply?.kind === Deployment.kind);
    const free = await edit(typo, { objects: objects.map((one) => ({ ...one, status: undefined })) });
    expect(held.apply).toEqual(free.find(Deployment));
  });

  it('their headless Service is made again if it is deleted', async () => {
    const spec = { ...OPEN_LISTENERS, deploymentPlan: { discovery: 'Names' } };
    const objects = (await settled(spec)).filter(({ metadata }) => metadata.name !== 'mesh-headless');
    const outcome = await plan({ ...spec, ...typo }, { objects }, status);
    expect([workloadsOf(outcome), outcome.find(Service, 'mesh-headless')?.spec.clusterIP]).toEqual([[], 'None']);
  });

  it('they can be scaled', async () => {
    const { children } = await edit({ ...typo, deploymentPlan: { size: 3 } });
    expect(children.filter(({ patch }) => patch?.kind === Deployment.kind)).toMatchObject([
      { merge: { spec: { replicas: 3 } } },
    ]);
  });

  it('their ports stay reachable, and none is published', async () => {
    const listeners = [{ port: 5672, expose: true }];
    const slip = { hardened: true, sslProfiles: SUPPLIED, listeners, deploymentPlan: { serviceType: 'LoadBalancer' } };
    const outcome = await plan(slip, { objects }, status);
    expect([outcome.find(Service, 'mesh'), outcome.find(Ingress)]).toEqual([undefined, undefined]);
    const admitted = outcome.find(NetworkPolicy).spec.ingress.flatMap(({ ports }) => ports.map(({ port }) => port));
    expect(admitted).toEqual([5672, 8080, 45672, 55672, 8888]);
  });

  it('a deleted Service is made again', async () => {
    expect((await edit(typo, { objects: objects.filter((one) => !Service.is(one)) })).find(Service)).toBeDefined();
  });

  it('cert-manager is asked for the missing certificate, which needs its Ingress first', async () => {
    const listeners = [{ port: 5671, sslProfile: 'default', expose: true }];
    const outcome = await edit({ listeners }, { objects, serves: [Certificate] });
    expect(workloadsOf(outcome)).toEqual([]);
    expect(namesOf(outcome.objects)).toEqual(
      expect.arrayContaining(['Certificate/mesh-default-credentials', 'Ingress/mesh-5671']),
    );
  });
});
