// Each test goes on from the one before.
import { Secret } from '@flotilla/kube-client/kinds';
import { secretText } from '@flotilla/runtime';
import { beforeAll, describe, expect, test } from 'vitest';
import { run } from '../../harness/index.ts';
import { isAdmitted, untilLinked } from './clients.ts';
import { Mesh } from './mesh.ts';
import { HOME, ROUTER_IMAGE, install, useRealRouters } from './setup.ts';
import { waysIn } from './strangers.ts';
import { lostDuring } from './traffic.ts';

describe.skipIf(!ROUTER_IMAGE)('a hardened mesh of three real routers', () => {
  const mesh = new Mesh();
  let client;

  useRealRouters();
  beforeAll(async () => {
    await run('kubectl', ['label', 'namespace', HOME, 'pod-security.kubernetes.io/enforce=restricted']);
    await install();
    await mesh.apply({ size: 3 }, { hardened: true });
    await mesh.untilReady();
    const ca = secretText(await mesh.objects.get(Secret, 'mesh-default-credentials'), 'ca.crt');
    const { host } = await mesh.service();
    client = { host, port: 5671, tls: { servername: `mesh.${HOME}.svc`, ca }, ...(await mesh.login()) };
  });

  test('turns strangers away', async () => {
    expect(await waysIn(client)).toEqual([]);
    expect(await isAdmitted({ ...client, tls: undefined }), 'plain text').toBe(false);
    expect(await isAdmitted({ host: client.host, port: 45671 }), 'the edge port').toBe(false);
  });

  test('carries messages between its pods', async () => {
    const hosts = await mesh.podAddresses();
    expect(hosts).toHaveLength(3);
    await untilLinked(hosts, client);
  });

  test('loses no accepted message while a user is added', async () => {
    const addUser = () => mesh.roll(() => mesh.setPasswords({ alice: 'her-password' }));
    expect(await lostDuring(client, addUser)).toEqual([]);
    expect(await isAdmitted({ ...client, ...(await mesh.login('alice')) })).toBe(true);
  });
});
