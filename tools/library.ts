// Compiles a workspace library into a package of JavaScript and declarations that needs no other workspace package.
import { existsSync, globSync, readFileSync } from 'node:fs';
import { cp, mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import ts from 'typescript';
import * as z from 'zod';
import { UserError, manifest, root } from './workspace.ts';

export const PUBLIC_LIBRARIES = ['runtime', 'openstack-client-ts'];

/** A user's schemas and ours have to come from one copy. */
const PEERS = ['zod'];
/** What a dependency's declarations need, and it does not ask for. */
const MISSING_TYPES: Readonly<Record<string, Record<string, string>>> = {
  '@kubernetes/client-node': { '@types/ws': '^8.18.0' },
};
const SPECIFIER = /(\bfrom |\bimport ?\(?)(['"])([^'"\n]+)\2/g;
const LIBS = join(root, 'libs');

const Strings = z.record(z.string(), z.string());
const Package = z.object({
  name: z.string(),
  license: z.string(),
  exports: Strings,
  dependencies: Strings.default({}),
});
type Library = z.infer<typeof Package> & { readonly folder: string };

/** Writes the package of `libs/<folder>` to `destination`. The private libraries that it imports go inside it. */
export async function buildLibrary(folder: string, destination: string, version: string): Promise<void> {
  const libraries = workspaceLibraries();
  const library = libraries.find((each) => each.folder === folder);
  if (!library) throw new UserError(`There is no library "${folder}".`);
  // `./internal` is for the apps of this repository.
  const entries = Object.entries(library.exports)
    .filter(([subpath]) => subpath !== './internal')
    .map(([subpath, file]) => [subpath, join(folder, file)] as const);

  const sourceOf = new Map(
    libraries.flatMap(({ name, folder, exports }) =>
      Object.entries(exports).map(([subpath, file]) => [name + subpath.slice(1), join(LIBS, folder, file)] as const),
    ),
  );
  const imported = new Set<string>();
  const link = (from: string, specifier: string): string => {
    const source = sourceOf.get(specifier);
    if (source === undefined && !specifier.startsWith('.')) {
      imported.add(/^(@[^/]+\/)?[^/]+/.exec(specifier)?.[0] ?? specifier);
      return specifier;
    }
    return (source ? `./${relative(dirname(from), source)}` : specifier)
      .replace(/\.ts$/, '.js')
      .replace(/^\.\/(?=\.\.\/)/, '');
  };

  await rm(destination, { recursive: true, force: true });
  const roots = entries.map(([, file]) => join(LIBS, file));
  for (const [file, text] of compile(roots, sourceOf)) {
    const linked = text.replace(SPECIFIER, (_, lead: string, __, name: string) => `${lead}'${link(file, name)}'`);
    // TypeScript 6 loads no global types unless it is told to.
    const isEntry = file.endsWith('.d.ts') && roots.includes(file.replace(/\.d\.ts$/, '.ts'));
    const path = join(destination, 'lib', relative(LIBS, file));
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, (isEntry ? '/// <reference types="node" />\n' : '') + linked);
  }

  const ranges = libraries
    .flatMap(({ dependencies }) => Object.entries(dependencies))
    .filter(([name]) => imported.has(name));
  const nodeTypes = z.object({ '@types/node': z.string() }).parse(manifest.devDependencies);
  const missingTypes = [...imported].flatMap((name) => Object.entries(MISSING_TYPES[name] ?? {}));
  const output = (file: string, extension: string): string => `./lib/${file.replace(/\.ts$/, extension)}`;
  const published = {
    name: library.name,
    version,
    license: library.license,
    type: 'module',
    sideEffects: false,
    engines: { node: '>=24' },
    exports: Object.fromEntries(
      entries.map(([subpath, file]) => [subpath, { types: output(file, '.d.ts'), default: output(file, '.js') }]),
    ),
    dependencies: {
      ...nodeTypes,
      ...Object.fromEntries([...missingTypes, ...ranges.filter(([name]) => !PEERS.includes(name))]),
    },
    peerDependencies: Object.fromEntries(ranges.filter(([name]) => PEERS.includes(name))),
  };
  await writeFile(join(destination, 'package.json'), `${JSON.stringify(published, undefined, 2)}\n`);
  for (const file of [join(root, 'LICENSE'), join(LIBS, folder, 'README.md')].filter((path) => existsSync(path))) {
    await cp(file, join(destination, relative(dirname(file), file)));
  }
}

function workspaceLibraries(): Library[] {
  return globSync('*/package.json', { cwd: LIBS }).map((file) => ({
    ...Package.parse(JSON.parse(readFileSync(join(LIBS, file), 'utf8'))),
    folder: dirname(file),
  }));
}

/** The output for these files and for all that they import from the workspace, by path beside the source. */
function compile(roots: readonly string[], sourceOf: ReadonlyMap<string, string>): Map<string, string> {
  const base: unknown = JSON.parse(readFileSync(join(root, 'tsconfig.base.json'), 'utf8'));
  const { options } = ts.parseJsonConfigFileContent(base, { ...ts.sys, readDirectory: () => [] }, root);
  // What TypeScript finds through node_modules, it does not emit.
  const paths = Object.fromEntries([...sourceOf].map(([specifier, file]) => [specifier, [file]]));
  const program = ts.createProgram(roots, {
    ...options,
    paths,
    rootDir: LIBS,
    noEmit: false,
    declaration: true,
    noCheck: true,
  });
  const files = new Map<string, string>();
  const { diagnostics } = program.emit(undefined, (file, text) => files.set(file, text));
  if (diagnostics.length > 0) throw new UserError(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options)));
  return files;
}
