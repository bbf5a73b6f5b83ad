// The workflow's publishing code and the manual's checks. A key stands in for the workflow's identity, and plain uploads
// for Docker.
import { once } from 'node:events';
import { appendFileSync, cpSync, globSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { writeSchemas } from '../../tools/editor-schemas.ts';
import { putOnPath } from '../../tools/install/install.ts';
import { publish } from '../../tools/publish.ts';
import { declaredRelease } from '../../tools/release.ts';
import { declaredVersion } from '../../tools/workspace.ts';
import { blocksOf, read } from '../docs/pages.ts';
import { attempt, root, run, scratchFolder } from '../harness/index.ts';
import { type Registry, digestOf, startRegistry } from './registry.ts';

const VERSION = declaredVersion('interconnect');
const [SIGNER, FILES, IMAGE, CHART] = blocksOf('docs/install.md', 'sh').filter((block) => /cosign/i.test(block));

const isInstalled = await putOnPath('cosign', 'docker-registry').then(
  () => true,
  (error) => {
    if (process.env.CI === 'true') throw error;
    process.stderr.write(`\n*** SKIPPED: the signing of a release. ${error.message} ***\n\n`);
    return false;
  },
);

/** A bundle that names the operator's image and a foreign one, and a catalog that names the bundle. */
function packBundles([operator], output, { registry, pin }) {
  const write = (folder: string, ...names: string[]) => {
    mkdirSync(join(output, folder), { recursive: true });
    writeFileSync(join(output, folder, 'image.txt'), `${registry}/${folder}:${VERSION}\n`);
    writeFileSync(join(output, folder, 'Dockerfile'), names.map(pin).join('\n'));
    return folder;
  };
  const bundle = write('bundle', `${registry}/flotilla-${operator}:${VERSION}`, 'foreign.test/workload:1');
  return Promise.resolve([bundle, write('catalog', `${registry}/bundle:${VERSION}`)]);
}

describe.runIf(isInstalled)('a published release', () => {
  const [keys, output] = [scratchFolder(), scratchFolder()];
  const pushed = new Map<string, { digest: string; content: string }>();
  let registry: Registry;
  let REGISTRY: string;
  let publication;

  // Go sends all but loopback to the proxy, so this keeps cosign from Sigstore's services, and shows if it tried.
  let outside = 0;
  const proxy = createServer((socket) => {
    outside++;
    socket.destroy();
  });

  const check = (block: string, { cwd = output, key = 'ours', env = {} } = {}) =>
    attempt('sh', ['-c', block], {
      cwd,
      env: { REGISTRY, VERSION, COSIGN_KEY: join(keys, `${key}.pub`), COSIGN_PRIVATE_INFRASTRUCTURE: 'true', ...env },
    });
  const passes = async (block: string, options?) => {
    const { code, stdout, stderr } = await check(block, options);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  const fails = async (block: string, cause: RegExp, options?) => {
    const { code, stdout, stderr } = await check(block, options);
    expect(stdout + stderr).toMatch(cause);
    expect(code).not.toBe(0);
  };

  beforeAll(async () => {
    registry = await startRegistry();
    REGISTRY = `${registry.host}/team`;
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const noServices = (name: string, type: string) => {
      writeFileSync(join(keys, name), JSON.stringify({ mediaType: `application/vnd.dev.sigstore.${type}` }));
      return join(keys, name);
    };
    const env = {
      HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`,
      HTTP_PROXY: `http://127.0.0.1:${proxy.address().port}`,
      NO_PROXY: '127.0.0.1',
      npm_config_update_notifier: 'false',
      SSL_CERT_FILE: registry.certificate,
      DOCKER_CONFIG: keys,
      COSIGN_PASSWORD: '',
      COSIGN_KEY: join(keys, 'ours.key'),
      COSIGN_SIGNING_CONFIG: noServices('signing.json', 'signingconfig.v0.2+json'),
      COSIGN_TRUSTED_ROOT: noServices('root.json', 'trustedroot+json;version=0.1'),
    };
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    for (const name of ['ours', 'theirs'])
      await run('cosign', ['generate-key-pair', `--output-key-prefix=${name}`], { cwd: keys });

    const builder = {
      async push(image: string, context: string) {
        const files = context === root ? ['Dockerfile'] : globSync('**/{Dockerfile,*.yaml}', { cwd: context });
        const content = files.map((file) => readFileSync(join(context, file), 'utf8')).join('\n');
        pushed.set(image, { digest: await registry.push(image, content), content });
        return pushed.get(image).digest;
      },
      digestOf: (image: string) => Promise.resolve(digestOf(image)),
    };
    const release = declaredRelease(`interconnect-v${VERSION}`);
    publication = { ...release, registry: REGISTRY, output, builder, buildArgs: {}, packBundles };
    await publish(publication);
  });

  afterAll(async () => {
    vi.unstubAllEnvs();
    proxy.close();
    await registry?.stop();
    expect(outside).toBe(0);
  });

  const pinned = (name: string) =>
    `${REGISTRY}/${name}:${VERSION}@${pushed.get(`${REGISTRY}/${name}:${VERSION}`).digest}`;

  test("passes the manual's checks, which cover each of its files", async () => {
    const schemas = scratchFolder();
    await writeSchemas(schemas);
    const files = [`chart-interconnect-${VERSION}.tgz`, 'images.txt', ...readdirSync(schemas)].sort();
    expect(readdirSync(output).sort()).toEqual(['SHA256SUMS', 'SHA256SUMS.sigstore.json', ...files]);
    expect((await passes(FILES)).match(/.+(?=: OK)/g)).toEqual(files);

    const attestation = JSON.parse((await passes(IMAGE)).trim().split('\n').at(-1));
    expect(JSON.parse(atob(attestation.payload)).predicate.components.map(({ name }) => name)).toContain('zod');
    for (const image of pushed.keys()) await passes(`cosign verify ${image}`);
  });

  test("has a chart that installs by the verified digest, and pins the operator's image but no workload's", async () => {
    const [digest] = /sha256:\w+/.exec(await passes(CHART));
    const rendered = await run('helm', ['template', `oci://${REGISTRY}/charts/interconnect@${digest}`]);
    expect(rendered.match(/[\w.:/-]+@sha256:\w+/g)).toEqual([pinned('flotilla-interconnect')]);
    expect(readFileSync(join(output, 'images.txt'), 'utf8').match(/.*@.*/g)).toEqual([pinned('flotilla-interconnect')]);
  });

  test('has a bundle and a catalog that name each image by digest', () => {
    const contentOf = (name: string) => pushed.get(`${REGISTRY}/${name}:${VERSION}`).content.split('\n');
    const foreign = 'foreign.test/workload:1';
    expect(contentOf('bundle')).toEqual([pinned('flotilla-interconnect'), `${foreign}@${digestOf(foreign)}`]);
    expect(contentOf('catalog')).toEqual([pinned('bundle')]);
  });

  test('is not signed along with files that were in its folder', () =>
    expect(publish(publication)).rejects.toThrow('is not empty'));

  test('fails each check for another signer', async () => {
    for (const block of [FILES, IMAGE, CHART]) await fails(block, /signature/i, { key: 'theirs' });
  });

  test("fails the check for the manual's signer, which is the release workflow", async () => {
    const [workflow] = /\.github\/workflows\/[\w.]+/.exec(SIGNER);
    expect(read(workflow)).toContain('tools/tasks/publish.ts');
    expect(SIGNER).toContain(`VERSION=${declaredVersion()}\n`);
    const keyless = { env: { COSIGN_KEY: undefined } };
    await fails(FILES, /--certificate-identity.* is required/, keyless);
    await fails(SIGNER + FILES, /bundle is signed with a public key/, keyless);
  });

  test('fails with a changed file, also if the checksums were made again', async () => {
    const cwd = scratchFolder();
    cpSync(output, cwd, { recursive: true });
    appendFileSync(join(cwd, 'images.txt'), 'other.test/image:1\n');
    await fails(FILES, /images.txt: FAILED/, { cwd });
    writeFileSync(join(cwd, 'SHA256SUMS'), await run('sha256sum', ['images.txt'], { cwd }));
    await fails(FILES, /signature/i, { cwd });
  });

  test('fails once a tag names another image or chart', async () => {
    for (const name of ['flotilla-interconnect', 'charts/interconnect'])
      await registry.push(`${REGISTRY}/${name}:${VERSION}`, 'something else');
    for (const block of [IMAGE, CHART]) await fails(block, /no signatures found/);
  });
});
