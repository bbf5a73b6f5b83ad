// Writes OLM's bundles and catalogs. Each folder has a Dockerfile, our LICENSE, and in image.txt the name to push it under.
import { copyFile, mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import type { Pin } from '../digests.ts';
import { YAML_OPTIONS } from '../generate/formats.ts';
import { loadOperator } from '../generate/project.ts';
import { operatorImage, reference } from '../image-names.ts';
import { root, version } from '../workspace.ts';
import { bundleFiles, type Bundle, type Files } from './bundle.ts';
import { catalogFiles, OPM_IMAGE, type Entry } from './catalog.ts';
import { OFFERS } from './offers.ts';
import { operatorBundle } from './operator-bundle.ts';
import { STF_BUNDLE } from './stf.ts';

interface Options {
  readonly registry: string;
  readonly pin: Pin;
}

const imageOf = (registry: string, name: string, release: string): string =>
  reference({ registry, repository: `flotilla-${name}`, tag: release.replace('+', '_'), digest: '' });

/** `name` is an operator's, or `stf`. */
const bundleImage = (registry: string, name: string): string =>
  imageOf(registry, `${name}-bundle`, name in OFFERS ? version(name) : version());

/** What the catalogs name beside the operators' and the workloads' images. */
export function catalogImages(registry: string): string[] {
  return [...[...Object.keys(OFFERS), 'stf'].map((name) => bundleImage(registry, name)), OPM_IMAGE];
}

/**
 * Returns the folders, relative to `output`, with bundles before catalogs. The catalogs come only with all the bundles,
 * since one that lacked a package would cut its subscribers off.
 */
export async function packBundles(operators: readonly string[], output: string, options: Options): Promise<string[]> {
  const { registry, pin } = options;
  // As in the charts, a host that can never resolve. A bare name would be pulled from Docker Hub.
  const hosted = (image: string): string => (registry === '' ? `registry.invalid/${image}` : image);
  const written: string[] = [];
  const write = async (folder: string, image: string, files: Files): Promise<void> => {
    await writeFolder(join(output, folder), { ...files, 'image.txt': hosted(image) });
    written.push(folder);
  };
  const writeBundle = async (folder: string, name: string, bundle: Bundle): Promise<Entry> => {
    const image = bundleImage(registry, name);
    await write(folder, image, bundleFiles(bundle));
    return { ...bundle, image: hosted(pin(image)) };
  };

  const entries: Entry[] = [];
  for (const [name, offer] of Object.entries(OFFERS).filter(([name]) => operators.includes(name))) {
    const image = hosted(pin(operatorImage(name, registry)));
    const bundle = await operatorBundle(await loadOperator(name), offer, image, pin);
    entries.push(await writeBundle(`bundles/${bundle.packageName}`, name, bundle));
  }
  if (entries.length < Object.keys(OFFERS).length) return written;
  const [placeholder, opm] = [await writeBundle('stf/bundle', 'stf', STF_BUNDLE), pin(OPM_IMAGE)];
  await write('catalog', imageOf(registry, 'catalog', version()), catalogFiles(entries, opm));
  await write('stf/catalog', imageOf(registry, 'stf-catalog', version()), catalogFiles([placeholder], opm));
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
  await copyFile(join(root, 'LICENSE'), join(folder, 'LICENSE'));
}
