// Installs the programs that a task needs, and starts the task. This file and its imports run on Node 20.
import { delimiter, join } from 'node:path';
import { foreground } from './foreground.ts';
import { install } from './install/install.ts';
import { ETCD_ENV, type ProgramName, programs } from './install/programs.ts';
import { UserError, command, root } from './workspace.ts';

interface Task {
  readonly script: string;
  /** A task that does not ask for `node` runs on the Node at hand. */
  readonly needs: readonly ProgramName[];
  /** Programs that cannot be had everywhere. The tests that use one are skipped without it. */
  readonly wants?: readonly ProgramName[];
}

const cluster = ['node', 'etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl', 'helm'] as const;
const everything = [...cluster, 'helm3', 'prometheus', 'promtool', 'actionlint'] as const;

const tasks: Readonly<Record<string, Task>> = {
  build: { script: 'tasks/build.ts', needs: [] },
  bundle: { script: 'build.ts', needs: [] },
  'build-library': { script: 'build-library.ts', needs: ['node'] },
  lint: { script: 'tasks/lint.ts', needs: ['node'] },
  check: { script: 'tasks/check.ts', needs: ['node'] },
  'with-node': { script: 'tasks/exec.ts', needs: ['node'] },
  new: { script: 'tasks/new.ts', needs: ['node'] },
  release: { script: 'tasks/release.ts', needs: [] },
  generate: { script: 'generate.ts', needs: ['node'] },
  'compare-crd': { script: 'tasks/compare-crd.ts', needs: ['node'] },
  images: { script: 'tasks/images.ts', needs: [] },
  package: { script: 'tasks/package.ts', needs: ['node', 'helm'] },
  start: { script: 'tasks/start.ts', needs: cluster },
  test: { script: 'tasks/test.ts', needs: everything, wants: ['lua'] },
  'test:node': { script: 'tasks/test-node.ts', needs: ['node'] },
  bench: { script: '../test/bench/main.ts', needs: cluster },
  exec: { script: 'tasks/exec.ts', needs: everything, wants: ['lua'] },
};

function goWithout(error: unknown): string[] {
  if (!(error instanceof UserError)) throw error;
  console.error(`${error.message}\nGoing on without it.`);
  return [];
}

await command(async () => {
  const [name = '', ...args] = process.argv.slice(2);
  const task = tasks[name];
  if (!task) throw new UserError(`There is no task "${name}". Choose from: ${Object.keys(tasks).join(', ')}.`);

  Object.assign(process.env, ETCD_ENV);
  const folders: string[] = [];
  for (const need of task.needs) folders.push(...(await install(need, programs[need])));
  for (const want of task.wants ?? []) folders.push(...(await install(want, programs[want]).catch(goWithout)));
  process.env.PATH = [...folders, join(root, 'node_modules/.bin'), process.env.PATH].join(delimiter);

  const script = join(root, 'tools', task.script);
  if (task.needs.includes('node')) process.exit(await foreground('node', [script, ...args]));
  process.argv.splice(1, 2, script);
  await import(script);
});
