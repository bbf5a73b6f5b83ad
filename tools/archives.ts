import { cp, glob, mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { type Document, isMap, isSeq, parseDocument } from 'yaml';
import { run, scratchFolder } from './local/processes.ts';
import { bundle } from './bundle.ts';
import type { Pin } from './digests.ts';
import { operatorImage, reference, workloadImages } from './image-names.ts';
import { buildLibrary } from './library.ts';
import { chooseApps, chooseOperators, manifest, root, version } from './workspace.ts';

/** Read by charts/common/templates/_images.tpl. */
const DIGESTS = 'flotilla.io/digests';

interface ChartOptions {
  /** Where the operators' images are by default, unless it is empty. */
  readonly registry: string;
  readonly pin: Pin;
}

/** Writes an archive of each chart. */
export async function packCharts(charts: readonly string[], destination: string, options: ChartOptions): Promise<void> {
  const { registry } = options;
  const copy = scratchFolder('charts');
  for (const chart of charts) {
    await cp(join(root, 'charts', chart), join(copy, chart), { recursive: true, dereference: true });
    await cp(join(root, 'LICENSE'), join(copy, chart, 'LICENSE'));
  }

  for await (const file of glob(join(copy, '**/Chart.yaml'))) {
    const name = basename(dirname(file));
    if (!charts.includes(name)) continue;
    await editYaml(file, (chart) => {
      chart.set('version', version(name));
      chart.set('appVersion', version(name));
      const digests = chooseOperators().includes(name) ? digestsOf(name, options) : [];
      if (digests.length > 0) chart.setIn(['annotations', DIGESTS], JSON.stringify(Object.fromEntries(digests)));
      const dependencies = chart.get('dependencies');
      for (const each of isSeq(dependencies) ? dependencies.items.filter(isMap) : []) {
        each.delete('repository'); // the archive holds its dependencies
        const dependency = String(each.get('name'));
        if (charts.includes(dependency)) each.set('version', version(dependency));
      }
    });
    if (registry === '') continue;
    await editYaml(join(dirname(file), 'values.yaml'), (values) =>
      values.setIn(['global', 'operatorRegistry'], registry),
    );
  }
  await run('helm', ['package', `--destination=${destination}`, ...charts], { cwd: copy });
}

/** By `repository:tag`, without the registry, since a mirror has the same digests. */
function digestsOf(operator: string, { registry, pin }: ChartOptions): (readonly [string, string])[] {
  const names = [
    [operatorImage(operator, ''), operatorImage(operator, registry)] as const,
    ...workloadImages(operator).map((image) => [`${image.repository}:${image.tag}`, reference(image)] as const),
  ];
  return names.flatMap(([key, image]) => {
    const [, digest] = pin(image).split('@');
    return digest === undefined ? [] : [[key, digest] as const];
  });
}

/** Writes an npm tarball of the operators' commands and `flotilla`. It has no dependencies and no install script. */
export async function packCommands(destination: string): Promise<void> {
  const folder = scratchFolder('npm');
  for (const app of chooseApps()) {
    await bundle(join('apps', app, 'src/main.ts'), join(folder, 'dist/apps', app), { version: version(app) });
  }
  const { name, description, license, type, bin } = manifest;
  const published = { name, version: version(), description, license, type, bin, engines: { node: '>=24' } };
  await writeFile(join(folder, 'package.json'), JSON.stringify(published, undefined, 2));
  for await (const file of glob('{README.md,LICENSE}', { cwd: root })) await cp(join(root, file), join(folder, file));
  await npmPack(folder, destination);
}

export async function packLibrary(library: string, destination: string): Promise<void> {
  const folder = scratchFolder('library');
  await buildLibrary(library, folder, version());
  await npmPack(folder, destination);
}

async function npmPack(folder: string, destination: string): Promise<void> {
  await mkdir(destination, { recursive: true });
  await run('npm', ['pack', `--pack-destination=${destination}`], { cwd: folder });
}

async function editYaml(file: string, edit: (document: Document) => void): Promise<void> {
  const document = parseDocument(await readFile(file, 'utf8'));
  edit(document);
  await writeFile(file, document.toString({ lineWidth: 0 }));
}
