// node tools/run.js with-node node tools/tasks/publish.ts TAG --registry=HOST/PATH [--revision=COMMIT] [--source=URL]
// Pushes and signs what the tag releases, and writes the files for its page to dist/release.
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { docker } from '../docker.ts';
import { parseRegistry } from '../image-names.ts';
import { putOnPath } from '../install/install.ts';
import { packBundles } from '../olm/index.ts';
import { publish } from '../publish.ts';
import { declaredRelease } from '../release.ts';
import { UserError, command, root } from '../workspace.ts';

await command(async () => {
  const text = { type: 'string', default: '' } as const;
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { registry: text, revision: text, source: text },
  });
  const release = declaredRelease(positionals[0] ?? '');
  const registry = parseRegistry(values.registry);
  if (registry === '') throw new UserError('A release needs --registry, as in --registry=example.com/team');
  if (process.env.FLOTILLA_VERSION) throw new UserError("A release has its tag's version. Unset FLOTILLA_VERSION.");

  await putOnPath('helm', 'cosign');
  await publish({
    ...release,
    registry,
    output: join(root, 'dist/release'),
    builder: docker,
    buildArgs: { REVISION: values.revision, SOURCE: values.source },
    packBundles,
  });
});
