import { Deployment, Role, Service, StatefulSet } from '@flotilla/runtime/kinds';
import { describe, expect, it } from 'vitest';
import { ours, plan, podOf, resource, controller, unschedulable } from './fixtures.ts';
import { runPlan } from '@flotilla/runtime/testing';

const specOf = (deploymentPlan) => ({
  users: 'none',
  listeners: [{ port: 5672, authenticatePeer: false }],
  deploymentPlan: { size: 3, ...deploymentPlan },
});
const NO_FREE_NODE = unschedulable('new', "3 node(s) didn't match pod anti-affinity rules");
const NO_MEMORY = unschedulable('new', '3 Insufficient memory');

/** The workload of this plan as stored, with so many pods ready. */
async function running(deploymentPlan, ready) {
  const outcome = await plan(specOf(deploymentPlan));
  const workload = outcome.find(Deployment) ?? outcome.find(StatefulSet);
  const { replicas } = workload.spec;
  const status = {
    observedGeneration: 1,
    replicas,
    updatedReplicas: replicas,
    readyReplicas: ready,
    availableReplicas: ready,
  };
  return ours({ ...workload, status });
}

const stepsOf = ({ children }) =>
  children
    .map((child) => {
      const [verb, { kind, spec }] = Object.entries(child)[0];
      return [verb, kind, (child.merge?.spec ?? spec)?.replicas].join(' ').trim();
    })
    .filter((step) => /Deployment|StatefulSet/.test(step));

describe('discovery by name', () => {
  it('names the headless Service to the routers, and needs no token', async () => {
    const outcome = await plan(specOf({ discovery: 'Names' }));
    expect(outcome.find(StatefulSet).spec).toMatchObject({
      serviceName: 'mesh-headless',
      podManagementPolicy: 'Parallel',
    });
    expect(outcome.find(Service, 'mesh-headless').spec).toMatchObject({
      clusterIP: 'None',
      publishNotReadyAddresses: true,
    });
    expect(
      podOf(outcome)
        .containers[0].env.slice(-2)
        .map(({ value }) => value),
    ).toEqual(['INFER', 'mesh-headless']);
    expect([podOf(outcome).automountServiceAccountToken, outcome.find(Role)]).toEqual([false, undefined]);
    expect(podOf(await plan(specOf({ discovery: 'Names', size: 9 })))).toEqual(podOf(outcome));
  });

  it('shortens the names that a long mesh name would make invalid', async () => {
    const metadata = { ...resource.metadata, name: 'm'.repeat(63) };
    const outcome = await runPlan(controller, { ...resource, metadata, spec: specOf({ discovery: 'Names' }) });
    const {
      metadata: { name },
      spec: { serviceName },
    } = outcome.find(StatefulSet);
    expect([name.length, serviceName.length]).toEqual([52, 63]);
    expect(outcome.find(Service, serviceName).spec.clusterIP).toBe('None');
  });
});

describe('a change of discovery', () => {
  const [APPLY, KEEP] = ['apply StatefulSet 3', 'keep Deployment'];

  it.each([
    ['keeps the old routers at first', undefined, [], [APPLY, KEEP]],
    ['keeps them while some new ones are not ready', 2, [], [APPLY, KEEP]],
    ['frees one node', 0, [NO_FREE_NODE], [APPLY, KEEP, 'patch Deployment 2']],
    ['frees the next when a new router is ready', 1, [NO_MEMORY], [APPLY, KEEP, 'patch Deployment 1']],
    ['deletes them at last', 3, [], [APPLY, 'remove Deployment']],
  ])('%s', async (_, ready, pods, expected) => {
    const next = ready === undefined ? [] : [await running({ discovery: 'Names' }, ready)];
    const outcome = await plan(specOf({ discovery: 'Names' }), { objects: [await running({}, 3), ...next, ...pods] });
    expect(stepsOf(outcome)).toEqual(expected);
    expect(outcome.find(Role)).toBeDefined();
    expect(outcome.events.some(({ message }) => message.includes('replaces Deployment mesh'))).toBe(ready !== 3);
  });

  it.each([
    [NO_MEMORY, []],
    [NO_FREE_NODE, ['patch Deployment 0']],
  ])('stops the only old router just if it is in the way (%#)', async (pod, patch) => {
    const objects = [await running({ size: 1 }, 1), await running({ size: 1, discovery: 'Names' }, 0), pod];
    expect(stepsOf(await plan(specOf({ size: 1, discovery: 'Names' }), { objects })).slice(2)).toEqual(patch);
  });

  it('back to Query starts spread routers one by one', async () => {
    const placement = 'AntiAffinity';
    const objects = [await running({ placement, discovery: 'Names' }, 3), await running({ placement, size: 1 }, 1)];
    expect(stepsOf(await plan(specOf({ placement }), { objects }))).toEqual(['apply Deployment 2', 'keep StatefulSet']);
  });
});

it.each([
  [{}, [], 1, []],
  [{}, [NO_MEMORY], 1, []],
  [{}, [NO_FREE_NODE], 0, ['Outage']],
  [{ size: 2 }, [NO_FREE_NODE], 0, []],
  [{ discovery: 'Names' }, [], undefined, ['Outage']],
])('one router with AntiAffinity surges, or warns (%#)', async (more, objects, maxSurge, warnings) => {
  const outcome = await plan(specOf({ size: 1, placement: 'AntiAffinity', ...more }), { objects });
  expect(outcome.find(Deployment)?.spec.strategy.rollingUpdate.maxSurge).toBe(maxSurge);
  expect(outcome.events.map(({ reason }) => reason)).toEqual(warnings);
});
