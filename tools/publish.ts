// Pushes and signs a release. cosign takes its signer from the environment: the workflow's identity, or COSIGN_KEY.
import { existsSync, globSync, readdirSync } from 'node:fs';
import { cp, mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { bundleOperator } from './bundle.ts';
import { CHECKSUMS, writeChecksums } from './checksums.ts';
import type { Pin } from './digests.ts';
import { operatorImage } from './image-names.ts';
import { attempt, run, scratchFolder } from './local/processes.ts';
import { SBOM } from './notices.ts';
import type { Release } from './release.ts';
import { UserError, root } from './workspace.ts';

export interface Builder {
  /** Builds the Dockerfile in `context`, pushes it as `image`, and returns its digest. */
  push(image: string, context: string, buildArgs?: Readonly<Record<string, string>>): Promise<string>;
  digestOf(image: string): Promise<string>;
}

export interface Publication extends Release {
  readonly registry: string;
  /** Where the files for the release's page go. */
  readonly output: string;
  readonly builder: Builder;
  /** For each operator's image, beside its name and version. */
  readonly buildArgs: Readonly<Record<string, string>>;
  /**
   * Writes OLM's folders, each with a Dockerfile and its image's name in image.txt. Returns them relative to `output`,
   * each after those whose images it names.
   */
  packBundles(operators: readonly string[], output: string, options: { registry: string; pin: Pin }): Promise<string[]>;
}

export async function publish(publication: Publication): Promise<void> {
  const { operators, packages, registry, output } = publication;
  if (existsSync(output) && readdirSync(output).length > 0)
    throw new UserError(`${output} is not empty, and all that it holds would be signed. Remove it first.`);

  const digests = new Map<string, string>();
  for (const operator of operators)
    digests.set(operatorImage(operator, registry), await publishOperator(operator, publication));

  // The charts pin only the operators' images: a digest on a workload's would restart its pods at the upgrade.
  const scratch = scratchFolder('publish');
  const [list, packed] = [join(scratch, 'digests.txt'), join(scratch, 'packages')];
  await writeFile(list, [...digests].map(([image, digest]) => `${image}@${digest}\n`).join(''));
  const options = [`--registry=${registry}`, `--digests=${list}`, `--output=${packed}`];
  await run(process.execPath, [join(root, 'tools/tasks/package.ts'), ...packages, ...options]);

  await publishBundles(publication, digests);
  const charts = globSync(join(packed, 'charts/*.tgz'));
  for (const chart of charts) await signImage(await pushChart(chart, `${registry}/charts`));

  // A release's page has no folders, and the umbrella's archive has the name of the npm tarball.
  await mkdir(output, { recursive: true });
  for (const chart of charts) await cp(chart, join(output, `chart-${basename(chart)}`));
  for (const file of globSync(['*.tgz', 'images.txt', 'schemas/*'], { cwd: packed }))
    await cp(join(packed, file), join(output, basename(file)));
  writeChecksums(output);
  await run('cosign', ['sign-blob', '--yes', `--bundle=${CHECKSUMS}.sigstore.json`, CHECKSUMS], { cwd: output });
}

/** Returns the digest of its image. */
async function publishOperator(operator: string, publication: Publication): Promise<string> {
  const { version, registry, builder, buildArgs } = publication;
  const sbom = join(dirname(await bundleOperator(operator, { clean: true, version })), SBOM);
  const image = operatorImage(operator, registry);
  const digest = await builder.push(image, root, { ...buildArgs, OPERATOR: operator, VERSION: version });
  await signImage(`${image}@${digest}`);
  // A scan of the image may see only its base, since the npm packages are bundled.
  await run('cosign', ['attest', '--yes', '--type=cyclonedx', `--predicate=${sbom}`, `${image}@${digest}`]);
  return digest;
}

/** Mirrors of OLM's catalogs copy by digest, so each folder is written anew once all that it names has one. */
async function publishBundles(publication: Publication, known: ReadonlyMap<string, string>): Promise<void> {
  const { operators, registry, builder } = publication;
  const digests = new Map(known);
  const named = new Set<string>();
  const pin: Pin = (image) => {
    named.add(image);
    const digest = digests.get(image);
    return digest === undefined ? image : `${image}@${digest}`;
  };
  const output = scratchFolder('bundles');
  const pack = (): Promise<string[]> => publication.packBundles(operators, output, { registry, pin });

  const contexts = new Map<string, string>();
  for (const folder of await pack())
    contexts.set((await readFile(join(output, folder, 'image.txt'), 'utf8')).trim(), join(output, folder));
  for (const image of named)
    if (!digests.has(image) && !contexts.has(image)) digests.set(image, await builder.digestOf(image));
  for (const [image, context] of contexts) {
    await pack();
    digests.set(image, await builder.push(image, context));
    await signImage(pin(image));
  }
}

/** Returns its name, by digest. */
async function pushChart(archive: string, repository: string): Promise<string> {
  const { code, stdout, stderr } = await attempt('helm', ['push', archive, `oci://${repository}`]);
  const [, name, digest] = /^Pushed: (\S+)\nDigest: (\S+)$/m.exec(stdout + stderr) ?? [];
  if (code !== 0 || !name || !digest) throw new UserError(`helm did not push ${archive}:\n${stderr}${stdout}`);
  return `${name}@${digest}`;
}

/** Takes a name with the digest that the push gave, since a tag may have moved meanwhile. */
async function signImage(image: string): Promise<void> {
  await run('cosign', ['sign', '--yes', '--recursive', image]);
  console.log(`Signed ${image}`);
}
