// Runs test/argocd in a network namespace of its own, since Argo CD's controller listens on every address.
import { delimiter, join } from 'node:path';
import { install } from './install/install.ts';
import { findOnPath, fromDebian, quietly } from './install/packages.ts';
import { programs } from './install/programs.ts';
import { type Tally, runVitest } from './tally.ts';

/** A machine that cannot run it skips it, unless CI is `true`. */
export async function testArgoCd(args: readonly string[] = []): Promise<Tally> {
  let launcher: string[];
  try {
    launcher = await prepare();
  } catch (error) {
    console.error(`\n*** The Argo CD test cannot run: ${error instanceof Error ? error.message : String(error)} ***\n`);
    const required = process.env.CI === 'true';
    return { passed: 0, failed: required ? 1 : 0, skipped: required ? 0 : 1 };
  }
  return runVitest(['--config=test/argocd/vitest.config.ts', ...args], launcher);
}

/** Installs the programs, and returns the words to put before a command. */
async function prepare(): Promise<string[]> {
  process.env.PATH = [process.env.PATH, '/usr/sbin', '/sbin'].join(delimiter);
  const ip = findOnPath('ip') ? 'ip' : `${await busybox()} ip`;
  const unshare = ['--net', ...(process.getuid?.() === 0 ? [] : ['--map-root-user'])];
  const launcher = [...unshare, 'sh', '-c', `${ip} link set lo up && exec "$@"`, 'sh'];
  await quietly('unshare', [...launcher, 'true']);
  for (const name of ['argocd', 'redis-server'] as const) {
    process.env.PATH = [...(await install(name, programs[name])), process.env.PATH].join(delimiter);
  }
  return ['unshare', ...launcher];
}

async function busybox(): Promise<string> {
  return `'${join(await fromDebian('busybox-static'), 'bin/busybox')}'`;
}
