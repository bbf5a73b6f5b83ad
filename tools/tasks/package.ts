import { globSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { packCharts, packCommands, packLibrary } from '../archives.ts';
import { writeChecksums } from '../checksums.ts';
import { deliver } from '../deliver.ts';
import { type Digests, pinning, readDigests, refuseUnknown } from '../digests.ts';
import { writeSchemas } from '../editor-schemas.ts';
import { defaultImages, parseRegistry } from '../image-names.ts';
import { PUBLIC_LIBRARIES } from '../library.ts';
import { scratchFolder } from '../local/processes.ts';
import { catalogImages, packBundles } from '../olm/index.ts';
import { chooseOperators, command } from '../workspace.ts';

const USAGE = `Usage: npm run package -- [operator...] [options]
Writes the archives of the charts, the commands and the two public libraries; JSON schemas for editors; images.txt, the
list of images to mirror; and SHA256SUMS. If operators are named, it writes only the schemas and what is theirs.

  --registry=HOST/PATH   where the operators' images are; it becomes the charts' default
  --digests=FILE         pins images: on each line, a name from images.txt and its digest, as name:tag@sha256:...
  --output=FOLDER        default: dist/packages`;

await command(async () => {
  const text = { type: 'string' } as const;
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { registry: text, digests: text, output: text, help: { type: 'boolean' } },
  });
  if (values.help) {
    console.log(USAGE);
    return;
  }
  const registry = parseRegistry(values.registry);
  const output = resolve(values.output ?? 'dist/packages');
  const operators = chooseOperators(positionals);
  const whole = positionals.length === 0;
  const digests: Digests = values.digests === undefined ? new Map() : readDigests(values.digests);
  const { pin, asked } = pinning(digests);

  // The output gets nothing from a run that fails, and the checksums cover nothing from an earlier one.
  const draft = scratchFolder('packages');
  const images = defaultImages(operators, registry).map(pin);
  await writeFile(join(draft, 'images.txt'), `${images.join('\n')}\n`);
  await packBundles(operators, draft, { registry, pin });
  refuseUnknown(digests, [...defaultImages(chooseOperators(), registry), ...catalogImages(registry)]);
  await Promise.all([
    // The umbrella's archive and the npm tarball have the same name, so the charts get a folder.
    packCharts(whole ? [...operators, 'flotilla'] : operators, join(draft, 'charts'), { registry, pin }),
    writeSchemas(join(draft, 'schemas')),
    ...(whole ? [packCommands(draft), ...PUBLIC_LIBRARIES.map((library) => packLibrary(library, draft))] : []),
  ]);
  writeChecksums(draft);
  const contexts = deliver(draft, output);

  const written = [...globSync(['**/*.tgz', 'images.txt', 'schemas', 'SHA256SUMS'], { cwd: draft }), ...contexts];
  console.log([`Wrote to ${output}:`, ...written.sort()].join('\n  '));
  console.log(['Images to mirror:', ...images].join('\n  '));
  const unpinned = [...asked].filter((image) => !digests.has(image));
  if (digests.size > 0 && unpinned.length > 0) console.log(['Left without a digest:', ...unpinned].join('\n  '));
});
