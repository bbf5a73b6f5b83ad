// RELEASE_0_2_0 is the path of a built checkout of that release. Each test goes on from the one before.
import { Ingress } from '@flotilla/kube-client/kinds';
import { beforeAll, describe, expect, test } from 'vitest';
import { untilLinked } from './clients.ts';
import { Interconnect, Mesh } from './mesh.ts';
import { ROUTER_IMAGE, install, useRealRouters } from './setup.ts';
import { expectClosed, outsideRouters, waysIn } from './strangers.ts';
import { lostDuring } from './traffic.ts';

const { RELEASE_0_2_0 } = process.env;

describe.skipIf(!ROUTER_IMAGE || !RELEASE_0_2_0)('a default mesh of three real routers that 0.2.0 made', () => {
  const mesh = new Mesh();
  const outsiders = outsideRouters(mesh);
  const containers = async () =>
    (await mesh.pods()).map(({ metadata, status }) => [
      metadata.deletionTimestamp,
      status.containerStatuses[0].containerID,
    ]);
  const expectLinked = async () => {
    const hosts = await mesh.podAddresses();
    expect(hosts).toHaveLength(3);
    await untilLinked(hosts, { port: 5672, ...(await mesh.login()) });
  };

  useRealRouters();
  beforeAll(async () => {
    await install(RELEASE_0_2_0);
    await mesh.apply({ size: 3 });
    await mesh.untilReady();
    await expectLinked();
  });

  test('stays open after the upgrade, on the same containers', async () => {
    const before = await containers();
    await install();
    await expect.poll(() => mesh.readyCondition()).toMatchObject({ reason: 'ApprovalNeeded' });

    const [{ host }, login] = [await mesh.service(), await mesh.login()];
    for (const port of [5672, 55672, 45672]) {
      expect(await waysIn({ host, port, ...login }), `port ${port}`).toEqual(['no SASL', 'ANONYMOUS']);
    }
    for (const router of outsiders) await router.dial();
    for (const router of outsiders) await router.expectJoined();
    expect(await mesh.objects.list(Ingress)).toHaveLength(1);
    expect(await containers()).toEqual(before);
  });

  test('loses no accepted message when it is approved', async () => {
    const [, token] = /flotilla\.io\/approve=([\w-]+)/.exec((await mesh.readyCondition()).message);
    const metadata = { annotations: { 'flotilla.io/approve': token } };
    const approve = () => mesh.roll(() => mesh.objects.patch(Interconnect, mesh.name, { metadata }));

    const { host } = await mesh.service();
    expect(await lostDuring({ host, port: 5672, ...(await mesh.login()) }, approve)).toEqual([]);
    await expectLinked();
  });

  test('then refuses strangers and their routers, and has no Ingress', async () => {
    await expectClosed(mesh);
    for (const router of outsiders) await router.expectRefused();
    expect(await mesh.objects.list(Ingress)).toEqual([]);
  });
});
