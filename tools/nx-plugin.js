// Gives every project its nx targets. It is JavaScript, since nx may load it on Node 20.
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** @typedef {import('nx/src/devkit-exports.js').TargetConfiguration} Target */

const root = fileURLToPath(new URL('..', import.meta.url));
const RUN = 'node tools/run.js';

/** What a project's tests in test/ read, beside the project, its dependencies and the harness. */
const READS = new Map([
  ['libs/runtime', ['docs/writing-an-operator.md']],
  ['apps/cli', ['charts/**/*', 'docs/**/*', 'test/**/*', 'tools/**/*']],
]);

/** @type {(pattern: string) => string} */
const inWorkspace = (pattern) => `{workspaceRoot}/${pattern}`;

/**
 * The folders of test/ that test this project alone.
 * @param {string} project
 * @returns {string[]}
 */
function testFolders(project) {
  const names = project === 'libs/runtime' ? ['runtime', 'website', 'database'] : [basename(project)];
  return names.map((name) => `test/${name}`).filter((folder) => existsSync(join(root, folder)));
}

/**
 * @param {string} project
 * @returns {Record<string, Target>}
 */
function targetsOf(project) {
  const name = basename(project);
  const tests = testFolders(project);
  const folders = [project, ...tests];
  const reads = READS.get(project) ?? ['charts/common/**/*', `charts/${name}/**/*`, `docs/${name}/**/*`];
  const around =
    tests.length === 0 ? [] : ['harness', ...[...tests.map((folder) => `${folder}/**/*`), ...reads].map(inWorkspace)];
  const inputs = ['default', '^source', 'settings', ...around];
  const filters = folders.map((folder) => `${folder}/`).join(' ');
  return {
    build: { command: project.startsWith('apps/') ? `${RUN} bundle --clean ${name}` : `${RUN} build-library ${name}` },
    lint: {
      command: `${RUN} check lint ${folders.join(' ')}`,
      cache: true,
      inputs: [...inputs, inWorkspace('eslint.config.js')],
    },
    typecheck: { command: `${RUN} check typecheck ${folders.join(' ')}`, cache: true, inputs },
    test: {
      command: tests.length > 0 ? `${RUN} test ${filters}` : `${RUN} with-node vitest run --passWithNoTests ${filters}`,
      cache: true,
      inputs: [...inputs, inWorkspace('vitest.config.ts'), { env: 'FLOTILLA_KUBERNETES' }],
      // Two control planes at once starve each other on a small machine.
      parallelism: tests.length === 0,
    },
  };
}

/**
 * The root project is tools/, and the tests that take in several projects.
 * @returns {Record<string, Target>}
 */
function rootTargets() {
  /** @type {(parent: string) => string[]} */
  const inside = (parent) => readdirSync(join(root, parent)).map((name) => `${parent}/${name}`);
  const taken = [...inside('apps'), ...inside('libs')].flatMap(testFolders);
  const shared = inside('test').filter((folder) => !taken.includes(folder));
  const folders = ['tools', ...shared, 'eslint.config.js', 'vitest.config.ts'].join(' ');
  const exclusions = taken.map((folder) => `--exclude='${folder}/**'`).join(' ');
  const code = { cache: true, inputs: ['code'] };
  return {
    lint: { command: `${RUN} check lint ${folders}`, ...code },
    typecheck: { command: `${RUN} check typecheck ${folders}`, ...code },
    test: { command: `${RUN} with-node vitest run --project=unit tools/`, cache: true, inputs: ['code', 'default'] },
    e2e: {
      command: `${RUN} test --project=cluster --project=alone ${exclusions} && ${RUN} test test/argocd`,
      parallelism: false,
    },
    // One pass over everything is several times quicker than one for each project, so `npm test` uses these.
    'lint-all': { command: 'eslint --max-warnings=0 .', ...code },
    'typecheck-all': { command: 'tsc -p tsconfig.source.json', ...code },
    formatting: { command: 'prettier --check .' },
  };
}

/** @type {import('nx/src/devkit-exports.js').CreateNodes} */
export const createNodes = [
  '{package.json,apps/*/package.json,libs/*/package.json}',
  (files) =>
    files.map((file) => {
      const project = dirname(file);
      return [file, { projects: { [project]: { targets: project === '.' ? rootTargets() : targetsOf(project) } } }];
    }),
];
