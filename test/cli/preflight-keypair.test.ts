import { Namespace } from '@flotilla/runtime/kinds';
import { expect, onTestFinished, test } from 'vitest';
import { KeyPair } from '../../apps/openstack-keypair/src/api.ts';
import { generateKey } from '../../apps/openstack-keypair/src/private-key.ts';
import { skipWithoutOpenStack, startOpenStack } from '../../tools/local/openstack.ts';
import { eventually, standInCrd, startCluster } from '../harness/index.ts';
import { mend, operatorPods, preflight, subjects, takeOver } from './preflight.ts';

const skip = skipWithoutOpenStack('The take-over from Kupenstack');

test.skipIf(skip)('preflight leads from Kupenstack to a take-over that writes nothing to Nova', async () => {
  const [cluster, cloud] = await Promise.all([startCluster(), startOpenStack()]);
  onTestFinished(() => Promise.all([cluster.stop(), cloud.stop()]));
  const [user, { publicKey }] = await Promise.all([cloud.addUser(), generateKey('ed25519')]);
  const [team, finalizer] = [cluster.in('team'), 'kupenstack.io/finalizer'];
  await user.importKey('login-x7k2p', publicKey);
  await cluster.update(standInCrd(KeyPair), 'kubectl');
  await cluster.apply([
    Namespace.of({ metadata: { name: 'team', finalizers: [finalizer] } }),
    Namespace.of({ metadata: { name: 'leaving', finalizers: ['test.io/other', finalizer] } }),
    operatorPods('kupenstack/cloud', { args: ['--kupenstack-configuration-file', 'config.yaml'] }),
  ]);
  await cluster.delete(Namespace, 'leaving');
  const annotations = { 'kupenstack.io/external-keypair-name': 'login-x7k2p' };
  const metadata = { name: 'login', annotations, finalizers: [finalizer] };
  await team.update(KeyPair.of({ metadata, spec: { publicKey }, status: { id: user.id } }), 'manager');

  const before = await preflight(cluster, 'openstack-keypair');
  expect(subjects(before)).toEqual([
    'original Deployment kupenstack/cloud',
    'finalizer Namespace leaving',
    'finalizer Namespace team',
    'value openstack.defaultCredentialsNamespaces',
    'resource KeyPair team/login',
  ]);
  expect(before.findings.at(-1).message).toContain('Export OS_CLOUD');

  const env = {
    OS_CLIENT_CONFIG_FILE: cluster.writeFile('clouds.yaml', user.cloudsYaml()),
    OS_CLOUD: 'openstack',
    no_proxy: '*',
  };
  // Its last command is preflight itself, with the value.
  expect(await mend(cluster, before.findings, env)).toContain('Safe: openstack-keypair can take over 1 resource.');
  const finalizers = async (name) => (await cluster.get(Namespace, name)).metadata.finalizers;
  expect([await finalizers('team'), await finalizers('leaving')]).toEqual([undefined, ['test.io/other']]);

  await takeOver(cluster, 'openstack-keypair', before, env);
  await eventually(async () => expect(await team.condition(KeyPair, 'login')).toMatchObject({ status: 'True' }));
  expect((await team.get(KeyPair, 'login')).status.keyPairName).toBe('login-x7k2p');
  expect(user.proxy.writes).toEqual([]);
  expect(subjects(await preflight(cluster, 'openstack-keypair', env))).toEqual([]);
});
