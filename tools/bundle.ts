import { chmod, mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { build } from 'esbuild';
import { root, version } from './workspace.ts';

export interface BundleOptions {
  readonly version?: string;
  /** Removes the chunks of earlier builds, which a process started from one may still want to load. */
  readonly clean?: boolean;
}

const MAIN = 'main.mjs';

// pino and prom-client call `require`, which an ES module lacks.
const REQUIRE = `import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);`;

/**
 * What an operator runs under, to keep its peak memory down (docs/performance.md has the target). Each figure is from taking that
 * flag out, against a stand-in API server. They work only if they are set before the rest is compiled: hence the
 * launcher's dynamic import.
 */
const OPERATOR_FLAGS = [
  // Keeps the young generation small. With only its growth turned off, the peak at 2,000 is 139 MiB, not 126, for a
  // fifth less CPU.
  '--optimize-for-size',
  // Saves 13 MiB at 500, and costs no CPU there: the top compiler tier does not earn back its own work.
  '--no-turbofan',
  // Collects the old generation when it has grown by 15%. Saves 6 MiB at 500.
  '--heap-growing-percent=15',
];

function launcher(entry: string, flags: readonly string[]): string {
  return `#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
if (Number.parseInt(process.versions.node) < 24) {
  console.error('This program needs Node 24 or newer, and was started with Node ' + process.versions.node + '.');
  process.exit(1);
}
for (const flag of ${JSON.stringify(flags)}) setFlagsFromString(flag);
await import(${JSON.stringify(entry)});`;
}

/** Bundles `entry` into `folder`, and returns the path of its `main.mjs`, which needs no `node_modules`. */
export async function bundle(entry: string, folder: string, options: BundleOptions = {}): Promise<string> {
  // The command is short-lived, and bound by CPU.
  const flags = entry.startsWith('apps/cli/') ? [] : OPERATOR_FLAGS;
  const { outputFiles } = await build({
    stdin: { contents: launcher(resolve(root, entry), flags), resolveDir: root },
    absWorkingDir: root,
    outdir: folder,
    entryNames: 'main',
    chunkNames: 'chunk-[hash]',
    outExtension: { '.js': '.mjs' },
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    platform: 'node',
    target: 'node24',
    // Its build for Node is CommonJS, of which a lazy import gets only `default` in a bundle.
    alias: { yaml: './node_modules/yaml/browser/index.js' },
    banner: { js: REQUIRE },
    define: { FLOTILLA_VERSION: JSON.stringify(options.version ?? version()) },
    write: false,
    logLevel: 'warning',
  });

  // Whole files only, and the entry last, so that a process starting meanwhile sees one complete build.
  const isMain = (path: string): boolean => basename(path) === MAIN;
  await mkdir(folder, { recursive: true });
  for (const file of outputFiles.toSorted((a, b) => Number(isMain(a.path)) - Number(isMain(b.path)))) {
    const draft = `${file.path}.${process.pid}`;
    await writeFile(draft, file.contents);
    await chmod(draft, isMain(file.path) ? 0o755 : 0o644); // whatever the umask: an image's user must read it
    await rename(draft, file.path);
  }

  if (options.clean) {
    const current = new Set(outputFiles.map((file) => basename(file.path)));
    for (const name of await readdir(folder)) if (!current.has(name)) await rm(join(folder, name));
  }
  return join(folder, MAIN);
}

export function bundleOperator(name: string, options?: BundleOptions): Promise<string> {
  return bundle(join('apps', name, 'src/main.ts'), join(root, 'dist/apps', name), options);
}
