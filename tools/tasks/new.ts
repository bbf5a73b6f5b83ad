import { existsSync, globSync } from 'node:fs';
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import * as z from 'zod';
import { step } from '../foreground.ts';
import { OPERATORS, loadOperator } from '../generate/project.ts';
import { type Names, namesOf } from '../new-operator/names.ts';
import { UserError, command, manifest, root } from '../workspace.ts';

const USAGE = `Usage: npm run new -- NAME [options]
Writes a working operator with its chart, example, guide and tests, and adds it to the suite.

  --kind=KIND       the custom resource; by default MessageQueue for the name message-queue
  --plural=PLURAL   by default the kind in lower case, with an English ending
  --group=DOMAIN    its API group; by default NAME.flotilla.io`;

const TEMPLATE = join(root, 'tools/new-operator/template');
const Strings = z.record(z.string(), z.string());

await command(async () => {
  const text = { type: 'string' } as const;
  const options = { kind: text, plural: text, group: text, help: { type: 'boolean' } } as const;
  const { values, positionals } = parseArgs({ allowPositionals: true, options });
  if (values.help) {
    console.log(USAGE);
    return;
  }
  const [name, ...more] = positionals;
  if (name === undefined || more.length > 0) throw new UserError(USAGE);
  const names = namesOf(name, values);
  await refuseIfTaken(names);

  const written = await copyTemplate({
    ...names,
    version: manifest.version,
    zod: Strings.parse(manifest.devDependencies).zod,
  });
  await mkdir(join(root, 'charts', name, 'charts'));
  await symlink('../../common', join(root, 'charts', name, 'charts/common'));
  await symlink('../common/.helmignore', join(root, 'charts', name, '.helmignore'));
  await symlink(`../../${name}`, join(root, 'charts/flotilla/charts', name));
  await addCommand(name);
  await step('prettier', ['--write', '--log-level=warn', '--ignore-unknown', 'package.json', ...written]);
  await step('node', ['tools/generate.ts', name, 'flotilla']);
  // The next npm script links the new workspace.
  await step('npm', ['install', '--package-lock-only', '--ignore-scripts', '--prefer-offline', '--loglevel=error']);

  console.log(`
The operator is in apps/${name}: start with src/api.ts and src/controller.ts.

  npm test -- apps/${name} test/${name}
  npm start -- ${name}
  npm run generate      after a change to its API or to what it uses`);
});

async function refuseIfTaken({ name, Kind, plural, group }: Names): Promise<void> {
  const paths = ['apps', 'libs', 'charts', 'docs', 'test'].map((folder) => `${folder}/${name}`);
  const existing = paths.find((path) => existsSync(join(root, path)));
  if (existing !== undefined) throw new UserError(`${existing} exists already. Choose another name.`);
  if (['global', 'enabled'].includes(name))
    throw new UserError(`"${name}" is a value of the suite's chart. Choose another name.`);
  for (const operator of await Promise.all(OPERATORS.map(loadOperator))) {
    const clash = operator.apis.find(
      (api) => api.apiVersion.startsWith(`${group}/`) && (api.plural === plural || api.kind === Kind),
    );
    if (clash)
      throw new UserError(
        `The ${operator.name} operator has ${clash.plural}.${group} already. Choose another --kind or --group.`,
      );
  }
}

/** Returns the paths that it wrote. */
async function copyTemplate(words: Readonly<Record<string, string | undefined>>): Promise<string[]> {
  const fill = (text: string): string => text.replace(/__([a-zA-Z]+)__/g, (whole, key: string) => words[key] ?? whole);
  const written: string[] = [];
  for (const file of globSync('**/*.tmpl', { cwd: TEMPLATE })) {
    const path = fill(file.replace(/\.tmpl$/, ''));
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), fill(await readFile(join(TEMPLATE, file), 'utf8')));
    written.push(path);
  }
  return written;
}

async function addCommand(name: string): Promise<void> {
  const file = join(root, 'package.json');
  // Parsed again as a plain record, which keeps the order of its keys.
  const whole = z.record(z.string(), z.unknown()).parse(JSON.parse(await readFile(file, 'utf8')));
  const bin = { ...Strings.parse(whole.bin), [`flotilla-${name}`]: `dist/apps/${name}/main.mjs` };
  await writeFile(file, `${JSON.stringify({ ...whole, bin }, undefined, 2)}\n`);
}
