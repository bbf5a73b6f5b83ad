// A take-over and the interconnect guide's first mesh, typed in as they stand. The second test needs the first's operator.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMap, Deployment } from '@flotilla/runtime/kinds';
import { afterAll, expect, test } from 'vitest';
import { Interconnect } from '../../apps/interconnect/src/api.ts';
import { Route } from '../../apps/interconnect/src/kinds.ts';
import { main } from '../cli/command.ts';
import { mend, operatorPods, preflight } from '../cli/preflight.ts';
import { attempt, eventually, root, scratchFolder, startCluster } from '../harness/index.ts';
import { mesh, originalObjects, STORED_SPEC } from '../interconnect/objects.ts';
import { blocksOf } from './pages.ts';
import { standInNodes } from './stand-in-nodes.ts';

const cluster = await startCluster();
const stopNodes = standInNodes(cluster, 'default');
afterAll(() => stopNodes().then(() => cluster.stop()));

const cwd = scratchFolder();
symlinkSync(join(root, 'charts'), join(cwd, 'charts'));

function type(block: string) {
  const flotilla = `flotilla() { '${process.execPath}' '${main}' "$@"; }`;
  const env = { ...cluster.env, REGISTRY: 'registry.example.com/team' };
  return attempt('sh', ['-c', `${flotilla}\n${block.replace('--timeout=5m', '--timeout=30s')}`], { env, cwd });
}

test("the steps of a take-over adopt qdr-operator's mesh, once it is resumed", async () => {
  const [check, pause, install, resume] = blocksOf('docs/migrating.md', 'sh');
  const shop = cluster.in('shop');
  await cluster.installStandIns(Interconnect, Route);
  const [resource] = await shop.update(mesh(STORED_SPEC), 'qdr-operator');
  const before = (await shop.update(originalObjects(resource), 'qdr-operator')).find(Deployment.is);
  await shop.apply(operatorPods('shop/qdr-operator', { name: 'qdr-operator' }));

  expect(await type(check)).toMatchObject({ code: 1, stdout: expect.stringContaining('--replicas=0') });
  await mend(cluster, (await preflight(cluster, 'interconnect')).findings);
  expect(await type(`set -e\n${check}${pause}${install}`)).toMatchObject({ code: 0 });
  const operator = await cluster.startOperator('interconnect', { namespace: 'flotilla' });
  await operator.settled();
  expect((await shop.get(Deployment, 'mesh')).spec).toEqual(before.spec);

  expect((await type(resume)).stdout).toContain('Deployment shop/mesh');
  await eventually(async () => {
    const { metadata } = await shop.get(Deployment, 'mesh');
    expect(metadata).toMatchObject({
      uid: before.metadata.uid,
      annotations: { 'flotilla.io/owner': 'Interconnect/shop/mesh' },
    });
  });
});

test('the mesh with two logins gives each its own addresses, and has no warning', async () => {
  const [first] = blocksOf('docs/interconnect/guide.md', 'sh');
  expect(await type(`set -e\n${first}grep -q CERTIFICATE ca.crt`)).toMatchObject({ code: 0 });

  const home = cluster.in('default');
  const [[, { groups }]] = JSON.parse((await home.get(ConfigMap, 'shop-access')).data['access.json']);
  expect(Object.values(groups).map(({ users, sources, targets }) => [users, sources, targets.split(',')[0]])).toEqual([
    ['web@shop', undefined, 'orders'],
    ['stock@shop', 'orders', '/parcels.*'],
  ]);
  expect((await home.get(Interconnect, 'shop')).status.warnings).toBeUndefined();
});
