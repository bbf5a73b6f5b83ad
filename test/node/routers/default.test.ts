// Each test goes on from the one before.
import { Deployment, Ingress } from '@flotilla/kube-client/kinds';
import { beforeAll, describe, expect, test } from 'vitest';
import { eventually } from '../../harness/index.ts';
import { isAdmitted, untilAdmitted, untilCarried, untilLinked } from './clients.ts';
import { Mesh } from './mesh.ts';
import { ROUTER, ROUTER_IMAGE, install, useRealRouters } from './setup.ts';
import { WEBSOCKET_PORT, expectClosed, outsideRouters } from './strangers.ts';
import { lostDuring } from './traffic.ts';

describe.skipIf(!ROUTER_IMAGE)('a default mesh of three real routers', () => {
  const mesh = new Mesh();
  const outsiders = outsideRouters(mesh);
  const port = 5672;

  useRealRouters();
  beforeAll(async () => {
    await install();
    await mesh.apply({ size: 3 });
    await mesh.untilReady();
  });

  test('carries messages between its pods for the generated login', async () => {
    const hosts = await mesh.podAddresses();
    expect(hosts).toHaveLength(3);
    await untilLinked(hosts, { port, ...(await mesh.login()) });
  });

  test('refuses a stranger on every port, and publishes none', async () => {
    const webSockets = ROUTER === 'qpid-dispatch' ? [WEBSOCKET_PORT] : [];
    expect(new Set((await mesh.service()).ports)).toEqual(new Set([port, ...webSockets, 55672, 45672]));
    await expectClosed(mesh);
    expect(await mesh.objects.list(Ingress)).toEqual([]);
  });

  test('speaks no AMQP on the port of its probes', async () => {
    const [host] = await mesh.podAddresses();
    expect((await fetch(`http://${host}:8888/healthz`)).status).toBe(200);
    for (const webSocket of [false, true]) expect(await isAdmitted({ host, port: 8888, webSocket })).toBe(false);
  });

  test.for(outsiders)('links to an $role router from elsewhere only once that has a login', async (router) => {
    await router.dial();
    await router.expectRefused();

    await router.dial(await mesh.login());
    await router.expectJoined();
    await router.remove();
  });

  test("links old and new routers after a client's password has changed", async () => {
    const [formerHosts, formerLogin] = [await mesh.podAddresses(), await mesh.login()];
    // Halts the roll at its first new pod.
    const holdFor = (minReadySeconds) => mesh.objects.patch(Deployment, mesh.name, { spec: { minReadySeconds } });
    await mesh.roll(async () => {
      await holdFor(500);
      await mesh.setPasswords({ guest: 'a-second-password', alice: 'her-password' });
      const host = await eventually(
        async () => (await mesh.podAddresses()).find((one) => !formerHosts.includes(one)) ?? false,
      );
      const atNewRouter = { host, port, ...(await mesh.login()) };
      for (const former of formerHosts) await untilCarried(atNewRouter, { host: former, port, ...formerLogin });
      await holdFor(null);
    });
  });

  test("loses no accepted message while a client's password changes", async () => {
    const { host } = await mesh.service();
    const formerLogin = await mesh.login();
    await untilLinked(await mesh.podAddresses(), { port, ...formerLogin });

    const change = () => mesh.roll(() => mesh.setPasswords({ guest: 'a-third-password' }));
    expect(await lostDuring({ host, port, ...(await mesh.login('alice')) }, change)).toEqual([]);
    await untilAdmitted({ host, port, ...(await mesh.login()) });
    expect(await isAdmitted({ host, port, ...formerLogin })).toBe(false);
  });
});
