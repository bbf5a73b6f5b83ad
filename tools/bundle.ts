import { chmod, mkdir, readFile, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { NOTICES, SBOM, bundledPackages, noticesOf, sbomOf } from './notices.ts';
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
 * V8 flags that keep an operator's peak memory down. They work only if they are set before the rest is compiled: hence the
 * launcher's dynamic import. To measure one, take it out and compare the peaks of a few restarts over 2,000 Interconnects
 * in 20 namespaces. Those vary by 10 MiB or so by chance.
 */
const OPERATOR_FLAGS: readonly string[] = [
  // Saves over 100 MiB, for a third more CPU on a restart: the young generation stays small.
  '--semi-space-growth-factor=1',
  // Saves 15 MiB, at no cost. When many functions get hot at once, finished compiler jobs would pile up.
  '--no-maglev-destroy-on-background',
  // Saves 6 MiB, and some CPU: the top compiler tier does not earn back its own work.
  '--no-turbofan',
  // Saves 4 MiB: the old generation is collected when it has grown by 15%.
  '--heap-growing-percent=15',
  // These two save a few percent of the CPU, and no memory. So small a young generation is not worth waking other threads
  // for, nor collecting before it is full.
  '--no-parallel-scavenge',
  '--no-minor-gc-task',
];

/** The command is short-lived and bound by CPU. Together these save a tenth of what `flotilla check` takes. */
const COMMAND_FLAGS: readonly string[] = ['--no-turbofan', '--no-parallel-scavenge'];

/**
 * Saves 5 MiB. An `import` of a built-in module runs all its lazy getters, and those of `node:http` load a whole fetch
 * client. A `require` runs none.
 */
const requireBuiltins: Plugin = {
  name: 'require-builtins',
  setup(bundler) {
    bundler.onResolve({ filter: /^node:/ }, ({ path, kind }) =>
      kind === 'import-statement' ? { path, namespace: 'builtin' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = require('${path}');`,
    }));
  },
};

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

/** Bundles `entry` into `folder`, with its licences, and returns the path of its `main.mjs`, which needs no `node_modules`. */
export async function bundle(entry: string, folder: string, options: BundleOptions = {}): Promise<string> {
  const isOperator = !entry.startsWith('apps/cli/');
  const { outputFiles, metafile } = await build({
    stdin: { contents: launcher(resolve(root, entry), isOperator ? OPERATOR_FLAGS : COMMAND_FLAGS), resolveDir: root },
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
    plugins: [requireBuiltins],
    write: false,
    metafile: true,
    logLevel: 'warning',
  });
  const packages = bundledPackages(metafile, root);
  const files = [
    ...outputFiles,
    { path: join(folder, 'LICENSE'), contents: await readFile(join(root, 'LICENSE')) },
    { path: join(folder, NOTICES), contents: noticesOf(packages) },
    { path: join(folder, SBOM), contents: sbomOf(packages) },
  ];

  // Whole files only, and the entry last, so that a process starting meanwhile sees one complete build.
  const isMain = (path: string): boolean => basename(path) === MAIN;
  await mkdir(folder, { recursive: true });
  for (const file of files.toSorted((a, b) => Number(isMain(a.path)) - Number(isMain(b.path)))) {
    const draft = `${file.path}.${process.pid}`;
    await writeFile(draft, file.contents);
    await chmod(draft, isMain(file.path) ? 0o755 : 0o644); // whatever the umask: an image's user must read it
    await rename(draft, file.path);
  }

  if (options.clean) {
    const current = new Set(files.map((file) => basename(file.path)));
    for (const name of await readdir(folder)) if (!current.has(name)) await rm(join(folder, name));
  }
  return join(folder, MAIN);
}

export function bundleOperator(name: string, options?: BundleOptions): Promise<string> {
  return bundle(join('apps', name, 'src/main.ts'), join(root, 'dist/apps', name), options);
}
