import { Deployment } from '@flotilla/runtime/kinds';
import { runPlan } from '@flotilla/runtime/testing';
import { describe, expect, it } from 'vitest';
import { interconnectController } from './controller.ts';
import { entitiesOf, ours, podOf, resource, running, SUPPLIED } from './fixtures.ts';
import { DEFAULT_IMAGES } from './images.ts';

const [PATCHED, DEFAULT] = ['registry.example/patched:1.19', DEFAULT_IMAGES['qpid-dispatch']];
const deployment = (metadata) =>
  ours(
    Deployment.of({
      metadata: { name: 'mesh', ...metadata },
      spec: {
        selector: { matchLabels: { application: 'mesh' } },
        template: {
          spec: {
            containers: [
              { name: 'sidecar', image: 'proxy' },
              { name: 'mesh', image: PATCHED },
            ],
          },
        },
      },
    }),
  );
const original = deployment({ managedFields: [{ manager: 'qdr-operator' }] });

const planWith = ({ flag = '', deploymentPlan = {}, objects = [], status = undefined }) =>
  runPlan(interconnectController(flag), { ...resource, spec: { users: 'none', deploymentPlan }, status }, { objects });
const imageWith = async (input) => podOf(await planWith(input)).containers[0].image;

it.each([
  [{}, PATCHED],
  [{ objects: [deployment()] }, PATCHED],
  [{ flag: 'mirror.example/qdrouterd:1.13.0' }, PATCHED],
  [{ flag: `${DEFAULT}@sha256:0a` }, PATCHED],
  [{ flag: 'qdrouterd@sha256:0a' }, 'qdrouterd@sha256:0a'],
  [{ flag: 'registry.example/chosen:2' }, 'registry.example/chosen:2'],
  [{ deploymentPlan: { image: 'named:3' } }, 'named:3'],
  [{ deploymentPlan: { router: 'skupper-router' } }, DEFAULT_IMAGES['skupper-router']],
])('a take-over with %j runs %s', async (input, image) => {
  expect(await imageWith({ objects: [original], ...input })).toBe(image);
});

describe('after a take-over', async () => {
  const first = await planWith({ objects: [original] });
  const [objects, { status }] = [running(first), first];

  it.each([
    ['a restore without the status', { objects }],
    ['the deletion of the workload', { status }],
  ])('the image outlasts %s', async (_, input) => {
    expect(await imageWith(input)).toBe(PATCHED);
  });

  it('routers that already run a pinned default keep it', async () => {
    const flag = `${DEFAULT}@sha256:0a`;
    const moved = await planWith({ objects, status, deploymentPlan: { image: flag } });
    expect(await imageWith({ objects: running(moved), status, flag })).toBe(flag);
  });

  it('a rollback of the chart value brings it back', async () => {
    const upgraded = await planWith({ objects, status, flag: 'registry.example/chosen:2' });
    expect(await imageWith({ objects: running(upgraded), status: upgraded.status })).toBe(PATCHED);
  });
});

it('an image that someone puts into a workload of ours is drift', async () => {
  const objects = running(await planWith({}));
  const { status } = await planWith({ objects });
  expect(await imageWith({ objects: [deployment()], status })).toBe(DEFAULT);
});

it('an inherited image that takes no login between routers gives them certificates', async () => {
  const spec = { sslProfiles: SUPPLIED };
  const outcome = await runPlan(interconnectController(''), {
    ...resource,
    spec,
    status: { inheritedImage: 'qdrouterd:1.9.0' },
  });
  expect(entitiesOf(outcome, 'listener')).toContainEqual(
    expect.objectContaining({ port: '55672', saslMechanisms: 'EXTERNAL' }),
  );
});
