// The pages that a reader follows step by step, typed in as they stand. Each test starts where the last one ended.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hash } from '@flotilla/runtime';
import { Secret, StatefulSet } from '@flotilla/runtime/kinds';
import { afterAll, expect, test } from 'vitest';
import { bundle } from '../../tools/bundle.ts';
import { attempt, eventually, root, scratchFolder, startCluster } from '../harness/index.ts';
import { blocksOf } from './pages.ts';
import { standInNodes } from './stand-in-nodes.ts';

const Interconnect = { apiVersion: 'interconnectedcloud.github.io/v1alpha1', kind: 'Interconnect' };
const [cluster, main] = await Promise.all([startCluster(), bundle('apps/cli/src/main.ts', scratchFolder())]);
const shop = cluster.in('shop');
const stopNodes = standInNodes(cluster, 'shop');
afterAll(() => stopNodes().then(() => cluster.stop()));

const cwd = scratchFolder();
mkdirSync(join(cwd, 'bin'));
symlinkSync(join(root, 'charts'), join(cwd, 'charts'));
writeFileSync(join(cwd, 'bin/flotilla'), `#!/bin/sh\nexec "${process.execPath}" "${main}" "$@"\n`, { mode: 0o755 });
const env = { ...cluster.env, REGISTRY: 'registry.example.com/team', PATH: `${cwd}/bin:${process.env.PATH}` };

/** Without Helm's `--wait`, since the operator's own pod does not run here. */
const shell = (text) =>
  attempt('sh', ['-ec', text.replace(' --wait', '').replace('--timeout=5m', '--timeout=30s')], { env, cwd });
async function type(...blocks) {
  for (const block of blocks) {
    const { code, stderr } = await shell(block);
    expect(code, `${block}${stderr}`).toBe(0);
  }
}

/** Ages, dates and tokens differ from run to run. */
const words = (text) =>
  text
    .replace(/approve=\S+/, '')
    .replace(/\d+[a-z]?/g, '0')
    .split(/\s+/)
    .filter(Boolean)
    .join(' ');
/** `...` stands for output that the page leaves out. */
const shows = (block) =>
  eventually(async () => {
    const [command, ...output] = block.split('\n');
    const { stdout } = await shell(command.slice('$ '.length));
    const parts = output.join('\n').split('...').map(words);
    expect(words(stdout)).toMatch(new RegExp(`^${parts.map(RegExp.escape).join('.+')}$`));
  });

function blockWith(page, text) {
  const block = blocksOf(`docs/${page}.md`, 'sh').find((one) => one.includes(text));
  if (!block) throw new Error(`no command of ${page}.md has "${text}"`);
  return block;
}
const operating = (text) => blockWith('operating', text);

const secrets = async () =>
  Object.fromEntries((await shop.list(Secret)).map(({ metadata, data }) => [metadata.name, hash(data)]));
let operator;

test('the tutorial ends with a hardened mesh, and its output is real', async () => {
  const [install, create, login, user, mistake, undo] = blocksOf('docs/tutorial.md', 'sh');
  const [status, event, why] = blocksOf('docs/tutorial.md', 'console');
  await type(install);
  await cluster.controlPlane.restartControllers();
  operator = await cluster.startOperator('interconnect', { namespace: 'flotilla', args: ['--leader-elect'] });
  await type(create);
  await shows(status);
  await type(login, user);
  await operator.settled();
  await shows(event);
  const before = await secrets();
  await type(mistake);
  await operator.settled();
  await shows(why);
  await type(undo);
  expect(await secrets()).toEqual(before);
  expect((await shop.get(StatefulSet, 'orders')).spec.replicas).toBe(3);
});

test('the commands of the troubleshooting page work', async () => {
  await type(...blocksOf('docs/troubleshooting.md', 'sh').filter((block) => !block.includes('approve')));
  await type('flotilla reconcile interconnect/orders -n shop');
  expect(await shop.condition(Interconnect, 'orders', 'ReconcileHandled')).toMatchObject({ status: 'True' });
});

test('a mesh takes its restart window, and restarts on request', async () => {
  const template = async () => (await shop.get(StatefulSet, 'orders')).spec.template;
  const before = await template();
  await type(operating('restart-window='));
  await operator.settled();
  const { metadata, status } = await shop.get(Interconnect, 'orders');
  expect(metadata.annotations).toHaveProperty(['flotilla.io/restart-window']);
  expect(status.conditions.map(({ type }) => type)).not.toContain('InvalidRestartWindow');
  expect(await template()).toEqual(before);
  await type(operating('flotilla restart'));
  expect(await template()).not.toEqual(before);
});

test('a namespace comes back from its backup with the same Secrets, or waits for approval without them', async () => {
  const [backUp, restore, elsewhere, mutable] = ['backup', 'restore', '-n store', 'immutable'].map(operating);
  const deleteNamespace = () => cluster.kubectl('delete', 'namespace', 'shop');
  const before = await secrets();
  await type(backUp);
  await deleteNamespace();
  await type(restore);
  expect(await secrets()).toEqual(before);
  await type(`${elsewhere.trim()} --timeout 0`, mutable);
  expect(hash((await cluster.in('store').get(Secret, 'orders-users')).data)).toBe(before['orders-users']);
  await cluster.in('store').delete(Interconnect, 'orders');

  const { metadata, spec } = await shop.get(Interconnect, 'orders');
  await shop.delete(Interconnect, 'orders');
  await eventually(async () => expect(await secrets()).toEqual({}));
  await shop.apply({ ...Interconnect, metadata: { name: 'orders', annotations: metadata.annotations }, spec });
  await operator.settled();
  await shows(blocksOf('docs/troubleshooting.md', 'console')[0]);
  // The reader answers at a terminal.
  await type(`${blockWith('troubleshooting', 'approve').trim()} --yes`);
  await eventually(async () => expect(Object.keys(await secrets())).toEqual(Object.keys(before)));
});

test('a resource that is deleted as the page says gets its keys back', async () => {
  await operator.settled();
  const before = await secrets();
  await type(operating('--cascade=orphan'), 'kubectl apply -f orders.yaml');
  await eventually(async () => expect((await shop.condition(Interconnect, 'orders')).status).toBe('True'));
  expect(await secrets()).toEqual(before);
});

test('the commands for an upgrade, a standby and a shard work', async () => {
  await type(...['helm upgrade', 'replicaCount', 'shards'].map(operating));
  const listed = await cluster.kubectl(
    'get',
    'deployments',
    '-n',
    'flotilla',
    '-o',
    'jsonpath={.items[*].spec.replicas}',
  );
  expect(listed).toBe('2 2');
});

test('removing the operator keeps the keys, and removing everything does not', async () => {
  const [operatorAlone, everything] = ['helm uninstall', 'delete crd'].map(operating);
  const before = await secrets();
  await operator.kill();
  await type(operatorAlone);
  expect(await secrets()).toEqual(before);
  await type(blockWith('tutorial', 'helm install'), everything);
  await eventually(async () => expect(await secrets()).toEqual({}));
});
