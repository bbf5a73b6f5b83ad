// Flux's controllers are in no package. Its command makes the artifact, and `buildChart` does source-controller's part.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import * as z from 'zod';
import { install } from '../../tools/install/install.ts';
import type { Program } from '../../tools/install/programs.ts';
import { root, run, scratchFolder } from '../harness/index.ts';

const VERSION = '2.8.8';
const RELEASE = `https://github.com/fluxcd/flux2/releases/download/v${VERSION}/flux_${VERSION}`;
const FLUX: Program = {
  version: VERSION,
  versionArgs: ['--version'],
  suitable: /^flux version 2\.([7-9]|\d\d)\./,
  conda: 'flux',
  release: {
    url: `${RELEASE}_${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}.tar.gz`,
    checksums: `${RELEASE}_checksums.txt`,
    member: 'flux',
  },
};

export async function flux(...args: string[]): Promise<string> {
  const [folder = ''] = await install('flux', FLUX);
  return run(join(folder, 'flux'), args, { cwd: root, env: { KUBECONFIG: '/dev/null' } });
}

/** A folder with the charts and deploy/, as in a fresh clone. */
export function clone(): string {
  const folder = scratchFolder('clone');
  const filter = (path: string): boolean => !/(\.tgz|Chart\.lock)$/.test(path);
  for (const name of ['charts', 'deploy'])
    cpSync(join(root, name), join(folder, name), { recursive: true, verbatimSymlinks: true, filter });
  return folder;
}

/** A folder with what Flux keeps of a repository: no link, and no file that it ignores. */
export async function artifactOf(repository: string): Promise<string> {
  const folder = scratchFolder('artifact');
  const archive = join(scratchFolder('archive'), 'artifact.tgz');
  await flux('build', 'artifact', `--path=${repository}`, `--output=${archive}`);
  await run('tar', ['-xzf', archive], { cwd: folder });
  return folder;
}

const Chart = z.looseObject({
  version: z.string(),
  dependencies: z.array(z.looseObject({ name: z.string(), repository: z.string(), alias: z.string().optional() })),
});

/** Adds the chart's own dependencies and none of theirs, and puts the commit in its version. Returns the new folder. */
export function buildChart(artifact: string, path: string, commit = '0123456789ab'): string {
  const built = scratchFolder('built');
  cpSync(join(artifact, path), built, { recursive: true });
  const chart = Chart.parse(readChart(built));
  for (const { name, repository, alias = name } of chart.dependencies) {
    const copy = join(built, 'charts', alias);
    cpSync(join(artifact, path, repository.replace('file://', '')), copy, { recursive: true });
    writeChart(copy, { ...readChart(copy), name: alias });
  }
  // The `helm` command, unlike Flux, looks for each dependency under its first name.
  const dependencies = chart.dependencies.map(({ name, alias = name, ...rest }) => ({ ...rest, name: alias }));
  writeChart(built, { ...chart, dependencies, version: `${chart.version}+${commit}` });
  return built;
}

function readChart(folder: string): Record<string, unknown> {
  return z.record(z.string(), z.unknown()).parse(parse(readFileSync(join(folder, 'Chart.yaml'), 'utf8')));
}

export function writeChart(folder: string, chart: object): void {
  writeFileSync(join(folder, 'Chart.yaml'), stringify(chart));
}
