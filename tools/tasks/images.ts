import { parseArgs } from 'node:util';
import { bundleOperator } from '../bundle.ts';
import { step } from '../foreground.ts';
import { operatorImage, parseRegistry } from '../image-names.ts';
import { findOnPath, quietly } from '../install/packages.ts';
import { UserError, chooseOperators, command, root, version } from '../workspace.ts';

const USAGE = `Usage: npm run images -- [operator...] [options]
Builds the image flotilla-<operator>:<version> of each operator named, or of all.

  --registry=HOST/PATH   put this in front of each name
  --push                 push each image to that registry
  --platform=OS/ARCH     the platform of the cluster's nodes, if it is not this machine's
  --base-image=IMAGE     a base with Node 24, in place of distroless
  --builder=PROGRAM      buildah, docker or podman; by default the first of them on PATH`;

await command(async () => {
  const text = { type: 'string' } as const;
  const flag = { type: 'boolean' } as const;
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { registry: text, push: flag, platform: text, 'base-image': text, builder: text, help: flag },
  });
  if (values.help) {
    console.log(USAGE);
    return;
  }
  const operators = chooseOperators(positionals);
  const registry = parseRegistry(values.registry);
  if (values.push && registry === '') throw new UserError('--push needs --registry, as in --registry=example.com/team');
  const builder = values.builder ?? ['buildah', 'docker', 'podman'].find(findOnPath);
  if (builder === undefined) throw new UserError('Building images needs buildah, docker or podman on PATH.');

  const revision = (await quietly('git', ['rev-parse', 'HEAD'], root).catch(() => '')).trim();
  for (const operator of operators) {
    await bundleOperator(operator, { clean: true, version: version(operator) });
    const image = operatorImage(operator, registry);
    const settings = {
      OPERATOR: operator,
      VERSION: version(operator),
      REVISION: revision,
      BASE_IMAGE: values['base-image'],
    };
    const buildArgs = Object.entries(settings).flatMap(([name, value]) =>
      value ? `--build-arg=${name}=${value}` : [],
    );
    const platform = values.platform ? [`--platform=${values.platform}`] : [];
    await step(builder, ['build', `--tag=${image}`, ...platform, ...buildArgs, '.']);
    if (values.push) await step(builder, ['push', image]);
  }
  for (const operator of operators)
    console.log(`${values.push ? 'Pushed' : 'Built'} ${operatorImage(operator, registry)}`);
});
