// nx's targets and the generator, in a copy of the checkout.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, matchesGlob } from 'node:path';
import { build } from 'esbuild';
import { beforeAll, expect, test } from 'vitest';
import { createNodes } from '../../tools/nx-plugin.js';
import { chooseOperators } from '../../tools/workspace.ts';
import { attempt, root, run, scratchFolder } from '../harness/index.ts';

const NAME = 'generated-sample';
const cwd = scratchFolder('checkout');
// Under `nx run`, these would point the inner nx at the outer one's workspace.
const inherited = Object.keys(process.env).filter((name) => /^(NX_|VITEST)/.test(name));
const env = { ...Object.fromEntries(inherited.map((name) => [name, undefined])), NO_COLOR: '1' };
const inCopy = (program: string, ...args: string[]) => run(program, args, { cwd, env });

beforeAll(async () => {
  const files = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: root });
  for (const file of files.split('\0').filter((path) => path && existsSync(join(root, path)))) {
    cpSync(join(root, file), join(cwd, file), { verbatimSymlinks: true, recursive: true });
  }
  // Links to the installed packages. Those of the workspaces are relative, and so lead into the copy.
  mkdirSync(join(cwd, 'node_modules'));
  for (const name of readdirSync(join(root, 'node_modules'))) {
    const [from, to] = [join(root, 'node_modules', name), join(cwd, 'node_modules', name)];
    if (['@flotilla', 'openstack-client-ts', '.package-lock.json'].includes(name))
      cpSync(from, to, { recursive: true, verbatimSymlinks: true });
    else symlinkSync(from, to);
  }
});

test.each([
  ['apps/ocm-agent/src/pod.ts', ['ocm-agent']],
  ['charts/interconnect/values.yaml', ['interconnect']],
  ['libs/runtime/src/index.ts', chooseOperators()],
])('a change to %s affects the tests of %j, and of no other operator', async (file, operators) => {
  const affected = JSON.parse(
    await inCopy('nx', 'show', 'projects', '--affected', `--files=${file}`, '--with-target=test', '--json'),
  );
  expect(chooseOperators().filter((name) => affected.includes(`@flotilla/${name}`))).toEqual(operators);
});

test.each([...chooseOperators().map((name) => `apps/${name}`), 'libs/runtime'])(
  "the inputs of %s's tests hold every file of test/ and tools/ that they import",
  async (project) => {
    const [[, { projects }]] = await createNodes[1]([`${project}/package.json`]);
    const { command, inputs } = projects[project].targets.test;
    const { namedInputs } = JSON.parse(readFileSync(join(root, 'nx.json'), 'utf8'));
    const patterns = inputs
      .flatMap((input) => namedInputs[input] ?? input)
      .filter((input) => typeof input === 'string');
    const globs = patterns.map((pattern) => pattern.replace('{workspaceRoot}/', '').replace('{projectRoot}', project));
    const entryPoints = command.match(/test\/\S+/g).map((folder) => `${folder}*.test.ts`);
    const options = {
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'esm',
      write: false,
      metafile: true,
    };
    const { metafile } = await build({ ...options, entryPoints, absWorkingDir: root, outdir: 'unused' });
    const imported = Object.keys(metafile.inputs).filter((file) => !file.startsWith('libs/'));
    expect(imported).toContain('test/harness/index.ts');
    expect(imported.filter((file) => !globs.some((glob) => matchesGlob(file, glob)))).toEqual([]);
  },
);

test(
  'a new operator passes its targets at once, and the second time they come from the cache',
  { timeout: 300_000 },
  async () => {
    await inCopy('node', 'tools/tasks/new.ts', NAME);
    expect(await attempt('node', ['tools/tasks/new.ts', NAME], { cwd, env })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('exists already'),
    });
    await inCopy(
      'prettier',
      '--check',
      'package.json',
      ...['apps', 'docs', 'test'].map((folder) => `${folder}/${NAME}`),
    );
    expect(await inCopy('helm', 'template', 'x', 'charts/flotilla')).toContain(`name: "x-${NAME}"`);

    // In place of the `npm install` that the next script would run, which would replace the links above.
    symlinkSync(`../../apps/${NAME}`, join(cwd, 'node_modules/@flotilla', NAME));
    cpSync(join(cwd, 'package-lock.json'), join(cwd, 'node_modules/.package-lock.json'));
    const targets = () =>
      inCopy(
        'nx',
        'run-many',
        '--targets=build,lint,typecheck,test',
        `--projects=@flotilla/${NAME}`,
        '--output-style=static',
      );
    expect(await targets()).toContain('4 passed, 0 failed');
    expect(await targets()).toMatch(/4 out of 4 tasks|4\/4/);
  },
);
