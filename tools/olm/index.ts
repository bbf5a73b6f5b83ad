// Writes OLM's bundles and catalogs. Each folder has a Dockerfile, and in image.txt the name to push it under.
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { YAML_OPTIONS } from '../generate/formats.ts';
import { loadOperator } from '../generate/project.ts';
import { operatorImage } from '../image-names.ts';
import { version } from '../workspace.ts';
import { bundleFiles, type Bundle, type Files } from './bundle.ts';
import { catalogFiles, OPM_IMAGE, type Entry } from './catalog.ts';
import { OFFERS } from './offers.ts';
import { operatorBundle } from './operator-bundle.ts';
import { STF_BUNDLE } from './stf.ts';

interface Options {
  readonly registry: string;
  /** Adds an image's digest, where packaging was given it. */
  readonly pin: (image: string) => string;
}

/**
 * Returns the folders, relative to `output`, with bundles before catalogs. The catalogs come only with all the bundles,
 * since one that lacked a package would cut its subscribers off.
 */
export async function packBundles(operators: readonly string[], output: string, options: Options): Promise<string[]> {
  // As in the charts, a host that can never resolve. A bare name would be pulled from Docker Hub.
  const { registry, pin } = { ...options, registry: options.registry || 'registry.invalid' };
  const written: string[] = [];
  const write = async (folder: string, repository: string, release: string, files: Files): Promise<string> => {
    const image = `${registry}/${repository}:${release.replace('+', '_')}`;
    await writeFolder(join(output, folder), { ...files, 'image.txt': image });
    written.push(folder);
    return pin(image);
  };
  const publish = async (folder: string, name: string, bundle: Bundle, release: string): Promise<Entry> => ({
    ...bundle,
    image: await write(folder, `${name}-bundle`, release, bundleFiles(bundle)),
  });

  const entries: Entry[] = [];
  for (const [name, offer] of Object.entries(OFFERS).filter(([name]) => operators.includes(name))) {
    const bundle = await operatorBundle(await loadOperator(name), offer, operatorImage(name, registry), pin);
    entries.push(await publish(`bundles/${bundle.packageName}`, bundle.packageName, bundle, version(name)));
  }
  if (entries.length < Object.keys(OFFERS).length) return written;
  const placeholder = await publish('stf/bundle', 'flotilla-stf', STF_BUNDLE, version());
  await write('catalog', 'flotilla-catalog', version(), catalogFiles(entries, pin(OPM_IMAGE)));
  await write('stf/catalog', 'flotilla-stf-catalog', version(), catalogFiles([placeholder], pin(OPM_IMAGE)));
  return written;
}

/** OLM would install a manifest that an earlier run left there. */
async function writeFolder(folder: string, files: Files): Promise<void> {
  await rm(folder, { recursive: true, force: true });
  for (const [path, content] of Object.entries(files)) {
    const text =
      typeof content === 'string' ? `${content}\n` : content.map((one) => stringify(one, YAML_OPTIONS)).join('---\n');
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
}
