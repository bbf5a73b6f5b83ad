// The default images: their names, and their digests in packaged charts.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { packCharts } from '../../tools/archives.ts';
import { parseImage } from '../../tools/generate/images.ts';
import { defaultImages, operatorImage } from '../../tools/image-names.ts';
import { chooseOperators, version } from '../../tools/workspace.ts';
import { attempt, root, run, scratchFolder } from '../harness/index.ts';
import { digestOf } from './registry.ts';

const REGISTRY = 'registry.example.com/team';
const operators = chooseOperators();
const images = defaultImages(operators, REGISTRY);
const pin = (image: string) => `${image}@${digestOf(image)}`;

test.each(images)('%s has a registry and a fixed tag', (image) => {
  expect(parseImage(image)).toMatchObject({ registry: expect.stringMatching(/\./), tag: expect.stringMatching(/\d/) });
});

describe('the umbrella, packed with digests', () => {
  const folder = scratchFolder();
  const render = (helm: string, ...values: string[]) =>
    run(helm, ['template', join(folder, `flotilla-${version()}.tgz`), ...values.map((one) => `--set=${one}`)]);
  const pinnedIn = (text: string) => [...new Set(text.match(/[\w.:/-]+@sha256:\w+/g))].sort();

  beforeAll(() => packCharts([...operators, 'flotilla'], folder, { registry: REGISTRY, pin }));

  test.each(['helm', 'helm3'])('pins every image under %s', async (helm) => {
    expect(pinnedIn(await render(helm))).toEqual(images.map(pin).sort());
  });

  test('keeps the digests in a mirror', async () => {
    const text = await render('helm', 'global.imageRegistry=mirror.test', 'global.operatorRegistry=mirror.test/team');
    expect(pinnedIn(text)).toEqual(images.map((image) => pin(image).replace(/^[^/]+/, 'mirror.test')).sort());
  });

  test("gives way to a user's tag, repository or digest", async () => {
    const text = await render(
      'helm',
      'interconnect.image.tag=mine',
      'interconnect.routerImage.tag=mine',
      'ocm-agent.image.repository=mine',
      `openstack-keypair.image.digest=${digestOf('mine')}`,
      'contrail-provisioner.initImage.repository=own.test/busybox',
    );
    const names = text.split(/[\s"'=;]/);
    for (const name of [
      `${REGISTRY}/flotilla-interconnect:mine`,
      'quay.io/interconnectedcloud/qdrouterd:mine',
      `${REGISTRY}/mine:${version('ocm-agent')}`,
      `${operatorImage('openstack-keypair', REGISTRY)}@${digestOf('mine')}`,
      'own.test/busybox:1.37.0',
    ])
      expect(names).toContain(name);
  });
});

test('packaging writes nothing if a digest is of an image that it does not name', async () => {
  const folder = scratchFolder();
  const [file, output] = [join(folder, 'digests.txt'), join(folder, 'packages')];
  writeFileSync(file, [images[0], `${REGISTRY}/flotilla-interconnect:0.0.1`].map(pin).join('\r\n'));
  const args = ['tools/tasks/package.ts', `--registry=${REGISTRY}`, `--digests=${file}`, `--output=${output}`];
  const { code, stderr } = await attempt('node', args, { cwd: root });
  expect([code, existsSync(output)]).toEqual([1, false]);
  expect(stderr.match(/line \d: no package names/g)).toEqual(['line 2: no package names']);
});
