// Bundles the product with the simulation, and runs histories in worker threads.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { build, type Plugin } from 'esbuild';
import { root } from '../../../tools/workspace.ts';
import { Result, type Job } from './job.ts';

/** A change to the product's source, such as the removal of a guard. */
export interface Mutation {
  readonly file: string;
  readonly find: RegExp;
  readonly replaceWith: string;
}

export interface Options {
  readonly threads?: number;
  readonly mutations?: readonly Mutation[];
  readonly onResult?: (result: Result) => void;
}

/** Makes a pure function of one argument compute each result once. `key` is an expression of `value`. */
function remembering(file: string, name: string, key: string): Mutation {
  const replaceWith = `const remembered = new Map();
    export const ${name} = (value) => {
      const key = ${key};
      if (remembered.size > 100) remembered.clear();
      return remembered.get(key) ?? remembered.set(key, compute(value)).get(key);
    };
    function compute`;
  return { file, find: new RegExp(`export function ${name}\\b`), replaceWith };
}

const SHORT_CUTS = [
  remembering('apps/console-plugin/src/config/yaml.ts', 'toYaml', 'JSON.stringify(value)'),
  remembering('libs/manifests/src/generate/schema.ts', 'structuralSchemaOf', 'value'),
];

function substitutions(mutations: readonly Mutation[]): Plugin {
  return {
    name: 'simulation',
    setup(bundler) {
      bundler.onResolve({ filter: /^\.\/encode\.ts$/ }, ({ importer }) =>
        importer.includes('/libs/pki/') ? { path: join(root, 'test/simulation/platform/certificates.ts') } : undefined,
      );
      for (const [file, ofFile] of Map.groupBy(mutations, ({ file }) => file))
        bundler.onLoad({ filter: new RegExp(`${file}$`) }, () => ({
          contents: sourceWith(file, ofFile),
          loader: 'ts',
        }));
    },
  };
}

export function sourceWith(file: string, mutations: readonly Mutation[]): string {
  return mutations.reduce(
    (source, { find, replaceWith }) => {
      assert.ok(find.test(source), `${file} has changed, and ${String(find)} is no longer in it`);
      return source.replace(find, replaceWith);
    },
    readFileSync(join(root, file), 'utf8'),
  );
}

/** Resolves to the results in the order of their seeds. */
export async function simulate(job: Job, { threads = 1, mutations = [], onResult }: Options = {}): Promise<Result[]> {
  const folder = mkdtempSync(join(tmpdir(), 'flotilla-simulation-'));
  const outfile = join(folder, 'worker.mjs');
  const results: Result[] = [];
  const work = async (thread: number): Promise<void> => {
    const workerData = { ...job, seeds: job.seeds.filter((_, index) => index % threads === thread) };
    // Nothing of the user's environment, such as a proxy or a cloud, reaches the operators.
    const worker = new Worker(outfile, { workerData, env: {}, resourceLimits: { maxYoungGenerationSizeMb: 192 } });
    worker.on('message', (message) => {
      const result = Result.parse(message);
      results.push(result);
      onResult?.(result);
    });
    assert.deepEqual(await once(worker, 'exit'), [0], 'a history never ended');
  };
  try {
    await build({
      absWorkingDir: root,
      entryPoints: ['test/simulation/runner/worker.ts'],
      outfile,
      bundle: true,
      format: 'esm',
      platform: 'node',
      external: ['@kubernetes/client-node'],
      alias: { yaml: './node_modules/yaml/browser/index.js' },
      banner: { js: "import { createRequire as ofUrl } from 'node:module'; const require = ofUrl(import.meta.url);" },
      plugins: [substitutions([...SHORT_CUTS, ...mutations])],
      logLevel: 'error',
    });
    await Promise.all(Array.from({ length: threads }, (_, thread) => work(thread)));
    return results.sort((a, b) => a.seed - b.seed);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export const seedsFrom = (first: number, count: number): number[] =>
  Array.from({ length: count }, (_, index) => first + index);
