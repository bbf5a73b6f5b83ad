import { existsSync } from 'node:fs';
import { mkdir, rm, symlink } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { UserError } from '../workspace.ts';
import { cacheFolder, cached, isCached } from './cache.ts';
import { findOnPath, fromCondaForge, fromDebian, quietly } from './packages.ts';
import { type Program, type ProgramName, programs } from './programs.ts';
import { fromRelease } from './release.ts';

/** Makes a suitable version of a program available as `name`. Returns what to put in front of PATH for that. */
export async function install(name: string, program: Program): Promise<string[]> {
  const onPath = findOnPath(name);
  if (onPath !== undefined && (await problemWith(onPath, program)) === undefined) return [];

  const entry = `bin/${name}-${program.version}`;
  const folder = join(cacheFolder(), entry);
  if (isCached(entry) && !existsSync(join(folder, name))) await rm(folder, { recursive: true }); // a dangling link
  await cached(entry, async () => {
    console.error(`Installing ${name} ${program.version} into ${cacheFolder()}`);
    const path = await obtain(name, program);
    await mkdir(folder);
    await symlink(path, join(folder, name));
  });
  return [folder];
}

/** Installs programs, for this process and those that it starts. */
export async function putOnPath(...names: readonly ProgramName[]): Promise<void> {
  for (const name of names)
    process.env.PATH = [...(await install(name, programs[name])), process.env.PATH].join(delimiter);
}

async function obtain(name: string, program: Program): Promise<string> {
  const failures: string[] = [];
  for (const [source, fetchIt] of sources(name, program)) {
    try {
      const path = await fetchIt();
      const problem = await problemWith(path, program);
      if (problem === undefined) return path;
      failures.push(`${source}: ${problem}`);
    } catch (error) {
      failures.push(`${source}: ${error instanceof Error ? error.message : String(error)}`);
    }
  }
  const viaConda = program.conda === undefined ? '' : ', or install micromamba, mamba or conda';
  throw new UserError(
    [
      `${name} ${program.version} is needed, and could not be installed.`,
      'PATH: no suitable version is there',
      ...failures,
    ].join('\n  ') + `\nPut it on PATH as \`${name}\`${viaConda}, and run this again.`,
  );
}

function* sources(name: string, program: Program): Iterable<[string, () => Promise<string>]> {
  const { version, conda, debian = {}, release, file = name } = program;
  if (conda !== undefined) {
    const spec = `${conda}=${version}`;
    yield ['conda-forge', async () => join(await fromCondaForge(`${conda}-${version}`, [spec]), 'bin', file)];
  }
  for (const [archive, binary] of Object.entries(debian)) {
    yield ['Debian', async () => join(await fromDebian(archive), 'usr/bin', binary)];
  }
  const unpublished = (): Promise<string> => Promise.reject(new Error(`they publish no build for ${process.platform}`));
  yield ["its makers' releases", release ? () => fromRelease(`${name}-${version}`, release) : unpublished];
}

async function problemWith(path: string, { versionArgs, suitable }: Program): Promise<string | undefined> {
  try {
    const output = await quietly(path, versionArgs);
    return suitable.test(output) ? undefined : `${path} is of another version: ${output.trim()}`;
  } catch (error) {
    return error instanceof Error ? error.message : String(error);
  }
}
