// Runs the user's own kustomize. It enables no plugin, so that a pull request cannot have a program run.
import { execFile } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { FairQueue } from '@flotilla/fairness';
import { valueAt } from '@flotilla/json';
import { progress } from '../output/terminal.ts';
import { withBases, type Kustomization } from './kustomizations.ts';
import { MAX_BYTES } from './source-file.ts';

const PROGRAMS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const;
const TIMEOUT_MS = 120_000;

const limit = availableParallelism();
const queue = new FairQueue({ limit, limitPerKey: limit });

/** Its output, or why there is none. That is never the program's own message, which may quote a Secret. */
export async function build(kustomization: Kustomization): Promise<Buffer | string> {
  const all = withBases(kustomization);
  const refusal = all.find((one) => one.refusal)?.refusal;
  if (refusal !== undefined) return refusal;
  const { absolute, path } = kustomization.file;
  // As Flux builds it.
  const flags = all.some(({ reachesUp }) => reachesUp) ? ['--load-restrictor=LoadRestrictionsNone'] : [];
  const env = { ...process.env, GIT_TERMINAL_PROMPT: '0' };
  for (const [program, verb] of PROGRAMS) {
    try {
      const { stdout } = await queue.run('', () => {
        progress(`Building ${path}`);
        const options = { encoding: 'buffer', env, maxBuffer: MAX_BYTES, timeout: TIMEOUT_MS } as const;
        return promisify(execFile)(program, [verb, dirname(absolute), ...flags], options);
      });
      return stdout;
    } catch (error) {
      if (valueAt(error, ['code']) === 'ENOENT') continue;
      if (valueAt(error, ['killed']) === true) return `${program} took more than ${TIMEOUT_MS / 1000} s`;
      const guess = all.some(({ needs }) => needs.length > 0) ? 'it needs Helm or a plugin' : undefined;
      return all.find((one) => one.fault)?.fault ?? guess ?? `run "${program} ${verb} ${dirname(path)}" to see why`;
    }
  }
  return 'neither kustomize nor kubectl is installed';
}
