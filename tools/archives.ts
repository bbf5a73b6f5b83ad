import { cp, glob, mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { type Document, isMap, isSeq, parseDocument } from 'yaml';
import { run, scratchFolder } from '../test/harness/processes.ts';
import { bundle } from './bundle.ts';
import { chooseApps, chooseOperators, manifest, root } from './workspace.ts';

/** Writes the archive of each operator's chart and of the umbrella. A `registry` becomes their default. */
export async function packCharts(destination: string, version: string, registry = ''): Promise<void> {
  const copy = scratchFolder('charts');
  const charts = [...chooseOperators(), 'flotilla'];
  for (const chart of charts)
    await cp(join(root, 'charts', chart), join(copy, chart), { recursive: true, dereference: true });

  for await (const file of glob(join(copy, '**/Chart.yaml'))) {
    if (!charts.includes(basename(dirname(file)))) continue;
    await editYaml(file, (chart) => {
      chart.set('version', version);
      chart.set('appVersion', version);
      const dependencies = chart.get('dependencies');
      for (const each of isSeq(dependencies) ? dependencies.items.filter(isMap) : []) {
        if (charts.includes(String(each.get('name')))) each.set('version', version);
      }
    });
    if (registry === '') continue;
    await editYaml(join(dirname(file), 'values.yaml'), (values) =>
      values.setIn(['global', 'operatorRegistry'], registry),
    );
  }
  await run('helm', ['package', `--destination=${destination}`, ...charts], { cwd: copy });
}

/** Writes an npm tarball of the operators' commands and `flotilla`. It has no dependencies and no install script. */
export async function packCommands(destination: string, version: string): Promise<void> {
  const folder = scratchFolder('npm');
  for (const app of chooseApps()) {
    await bundle(join('apps', app, 'src/main.ts'), join(folder, 'dist/apps', app), { version });
  }
  const { name, description, license, type, bin } = manifest;
  const published = { name, version, description, license, type, bin, engines: { node: '>=24' } };
  await writeFile(join(folder, 'package.json'), JSON.stringify(published, undefined, 2));
  for await (const file of glob('{README.md,LICENSE}', { cwd: root })) await cp(join(root, file), join(folder, file));
  await mkdir(destination, { recursive: true });
  await run('npm', ['pack', `--pack-destination=${destination}`], { cwd: folder });
}

async function editYaml(file: string, edit: (document: Document) => void): Promise<void> {
  const document = parseDocument(await readFile(file, 'utf8'));
  edit(document);
  await writeFile(file, document.toString({ lineWidth: 0 }));
}
