import { globSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { packCharts, packCommands, packLibrary } from '../archives.ts';
import { operatorImage, parseRegistry, reference, workloadImages } from '../image-names.ts';
import { PUBLIC_LIBRARIES } from '../library.ts';
import { chooseOperators, command } from '../workspace.ts';

const USAGE = `Usage: npm run package -- [operator...] [options]
Writes the archives of the charts, the commands and the two public libraries, and images.txt, the list of images to mirror.
If operators are named, it writes only their charts and their images.txt.

  --registry=HOST/PATH   where the operators' images are; it becomes the charts' default
  --output=FOLDER        default: dist/packages`;

await command(async () => {
  const text = { type: 'string' } as const;
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { registry: text, output: text, help: { type: 'boolean' } },
  });
  if (values.help) {
    console.log(USAGE);
    return;
  }
  const registry = parseRegistry(values.registry);
  const output = resolve(values.output ?? 'dist/packages');

  const operators = chooseOperators(positionals);
  const whole = positionals.length === 0;
  const started = Date.now();

  await Promise.all([
    // The umbrella's archive and the npm tarball have the same name, so the charts get a folder.
    packCharts(whole ? [...operators, 'flotilla'] : operators, join(output, 'charts'), registry),
    ...(whole ? [packCommands(output), ...PUBLIC_LIBRARIES.map((library) => packLibrary(library, output))] : []),
  ]);
  const workloads = new Set(operators.flatMap(workloadImages).map(reference));
  const images = [...operators.map((operator) => operatorImage(operator, registry)), ...workloads];
  await writeFile(join(output, 'images.txt'), `${images.join('\n')}\n`);

  const written = globSync('**/*.tgz', { cwd: output }).filter(
    (file) => statSync(join(output, file)).mtimeMs >= started,
  );
  console.log([`Wrote to ${output}:`, ...written.sort(), 'images.txt'].join('\n  '));
  console.log(['Images to mirror:', ...images].join('\n  '));
});
