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
  readonly mutation?: Mutation;
  readonly onResult?: (result: Result) => void;
}

function substitutions(mutation: Mutation | undefined): Plugin {
  return {
    name: 'simulation',
    setup(bundler) {
      bundler.onResolve({ filter: /^\.\/encode\.ts$/ }, ({ importer }) =>
        importer.includes('/libs/pki/') ? { path: join(root, 'test/simulation/platform/certificates.ts') } : undefined,
      );
      if (!mutation) return;
      const { file, find, replaceWith } = mutation;
      const source = readFileSync(join(root, file), 'utf8');
      assert.match(source, find, `${file} has changed: take this guard out in another way`);
      bundler.onLoad({ filter: new RegExp(`${file}$`) }, () => ({ contents: source.replace(find, replaceWith), loader: 'ts' }));
    },
  };
}

/** Resolves to the results in the order of their seeds. */
export async function simulate(job: Job, { threads = 1, mutation, onResult }: Options = {}): Promise<Result[]> {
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
      plugins: [substitutions(mutation)],
      logLevel: 'error',
    });
    await Promise.all(Array.from({ length: threads }, (_, thread) => work(thread)));
    return results.sort((a, b) => a.seed - b.seed);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export const seedsFrom = (first: number, count: number): number[] => Array.from({ length: count }, (_, index) => first + index);
